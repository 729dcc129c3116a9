//! Gomoku's ladder.

use super::board::RuleSet;
use super::engine::MASTER_NODES;
use super::level::Level;
use super::state::Variant;

/// As `evalrun calibrate` measures them. A change to a level needs a new measurement.
pub const RUNGS: [(&str, i32); 22] = [
    ("random", 0),
    ("easy+98%random", 155),
    ("easy+95%random", 352),
    ("easy+91%random", 545),
    ("easy+85%random", 724),
    ("easy+78%random", 881),
    ("easy+68%random", 1058),
    ("easy+54%random", 1248),
    ("easy+38%random", 1441),
    ("easy+24%random", 1611),
    ("easy+11%random", 1801),
    ("easy", 1991),
    ("greedy+7%random", 2152),
    ("greedy", 2335),
    ("standard", 2382),
    ("hard", 2471),
    ("master200", 2697),
    ("master1000", 2836),
    ("master3000", 2903),
    ("master10000", 3129),
    ("master30000", 3268),
    ("master", 3370),
];

/// Whether the rungs were measured on this board.
pub fn is_measured_on(variant: Variant) -> bool {
    variant.rules == RuleSet::default() && variant.size == variant.rules.default_size()
}

/// A rung's level such as `master2000` is `master` with that many nodes. Near the top, a single
/// random move loses the game, so fewer nodes give finer steps.
pub fn level_and_nodes(rung_level: &str) -> (&str, u64) {
    let master = Level::Master.name();
    match rung_level
        .strip_prefix(master)
        .and_then(|it| it.parse().ok())
    {
        Some(nodes @ 1..=MASTER_NODES) => (master, nodes),
        _ => (rung_level, MASTER_NODES),
    }
}

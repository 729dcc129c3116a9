//! The other side of a puzzle: its replies, and the proof that the player can no longer win in time.

use crate::games::gomoku::board::Board;
use crate::games::gomoku::engine::{Attacks, Prover, Scope, Solver};
use crate::games::gomoku::point::Point;
use crate::results::Color;

/// For the search of every defence against threats.
const THREAT_NODES: u64 = 200_000;
/// For a search of quiet moves too, which seldom ends with more than four moves left.
const QUIET_NODES: u64 = 40_000;
/// For a forced win of the defender's own.
const COUNTER_NODES: u64 = 2_000;
const COUNTER_THREES: u32 = 3;

/// The reply that holds out longest against a player with `moves_left`. It depends on the arguments
/// alone. `None` when `defender` has no legal move.
pub fn reply(board: &Board, defender: Color, moves_left: u32) -> Option<Point> {
    let mut solver = Solver::new(board, THREAT_NODES);
    if let Some(point) = solver.prover.position.five_or_block(defender) {
        return Some(point);
    }
    let mut longest = None;
    for moves in 0..=moves_left {
        let Some(point) = solver.holding_move(defender, moves, Attacks::Threats) else {
            return longest.or_else(|| board.legal_points(defender).next());
        };
        longest = Some(point);
    }
    if let Some(point) = counter_attack(board, defender) {
        return Some(point);
    }
    let point = longest?;
    solver.prover.nodes = QUIET_NODES;
    if solver.loses(point, defender, moves_left, Attacks::All) != Ok(true) {
        return Some(point);
    }
    solver.prover.nodes = THREAT_NODES;
    solver
        .holding_move(defender, moves_left, Attacks::All)
        .or(longest)
}

/// Whether it is proved that `player`, who is to move, cannot force a five within `moves_left`.
/// A proof that runs out of nodes shows nothing.
pub fn is_out_of_reach(board: &Board, player: Color, moves_left: u32) -> bool {
    let mut solver = Solver::new(board, 2 * COUNTER_NODES);
    for threes in 0..=COUNTER_THREES {
        if solver.prover.is_lost(player, Scope::narrow(threes)) == Ok(true) {
            return true;
        }
    }
    solver.prover.nodes = QUIET_NODES;
    solver.winning_move(player, moves_left, Attacks::All) == Ok(None)
}

/// Whether it is proved that `defender`, who is to move, cannot stop a five within `moves_left`.
pub fn is_lost(board: &Board, defender: Color, moves_left: u32) -> bool {
    let mut solver = Solver::new(board, THREAT_NODES);
    if solver.is_lost(defender, moves_left, Attacks::Threats) == Ok(true) {
        return true;
    }
    solver.prover.nodes = THREAT_NODES;
    solver.is_lost(defender, moves_left, Attacks::All) == Ok(true)
}

/// The first move of a forced win for `defender`, who is to move.
pub fn counter_attack(board: &Board, defender: Color) -> Option<Point> {
    let mut prover = Prover::new(board, COUNTER_NODES);
    (0..=COUNTER_THREES)
        .find_map(|threes| prover.winning_move(defender, Scope::narrow(threes)).ok()?)
}

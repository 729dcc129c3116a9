//! Life boards scored on one core, beside game-of-life-bench.

use anyhow::{Context, Result, ensure};
use evalrun::life::{Board, Settings, evaluate_board, evaluate_boards};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde::Deserialize;
use serde_json::json;

use crate::figures::{Target, judge, rounded, show};
use crate::peers::LIFE_BENCH;
use crate::process::cpu_of;
use crate::scratch::Scratch;

/// The peer scores the first boards only.
const PEER_BOARDS: usize = 2000;
const BOARDS: usize = 100_000;
const PASSES: usize = 10;

#[derive(Deserialize)]
struct Scored {
    scores: Vec<u32>,
    seconds: f64,
}

/// One board of an endless series of random ones, 8 by 8 and at most half alive.
pub fn cells(number: usize) -> [[u8; 8]; 8] {
    let bits = ChaCha8Rng::seed_from_u64(number as u64).next_u64();
    let bits = if bits.count_ones() > 32 { !bits } else { bits };
    (bits.to_le_bytes()).map(|row| std::array::from_fn(|col| row >> col & 1))
}

fn board(number: usize) -> Result<Board> {
    let rows = cells(number).map(|row| row.map(|cell| cell == 1));
    Ok(Board::from_rows(rows)?)
}

/// The mean score of the series' first boards.
pub fn mean_score(boards: usize) -> Result<f64> {
    let score = |number| Ok(evaluate_board(&board(number)?, &Settings::default())?.score);
    let scores = (0..boards).map(|number| score(number).map(f64::from));
    Ok(scores.sum::<Result<f64>>()? / boards as f64)
}

pub fn measure(scratch: &Scratch) -> Result<()> {
    let digits = |row: [u8; 8]| row.map(|cell| cell.to_string()).concat();
    let first: Vec<_> = (0..PEER_BOARDS).map(|it| cells(it).map(digits)).collect();
    scratch.write("work.json", json!({"boards": first}))?;
    scratch.run(&mut scratch.driver(&LIFE_BENCH, "life_bench_scores.py"))?;
    let theirs: Scored = serde_json::from_value(scratch.read_json("stdout")?)?;
    let their_rate = PEER_BOARDS as f64 / theirs.seconds;
    show("game-of-life-bench: boards a second", rounded(their_rate));
    let compare = |name: &str, rate: f64, target| {
        show(format!("{name}: boards a second"), rounded(rate));
        judge("more", rate / their_rate, "times", Target::AtLeast(target));
    };

    let boards = (0..BOARDS).map(board).collect::<Result<Vec<_>>>()?;
    let mut seconds = 0.0;
    for _ in 0..PASSES {
        let (ours, pass) = cpu_of(|| evaluate_boards(&boards, &Settings::default()));
        let scores: Vec<u32> = ours?[..PEER_BOARDS].iter().map(|it| it.score).collect();
        ensure!(scores == theirs.scores, "the two score boards differently");
        seconds += pass;
    }
    let rate = (BOARDS * PASSES) as f64 / seconds;
    compare("evaluate_boards", rate, 10_000.0);

    let mut search = scratch.evalrun("life search --seconds 5 --threads 1 --json");
    let cpu = scratch.run(&mut search)?.cpu;
    let found = scratch.read_json("stdout")?;
    scratch.write("work.json", json!({"boards": [found["board"]]}))?;
    scratch.run(&mut scratch.driver(&LIFE_BENCH, "life_bench_scores.py"))?;
    let checked = scratch.read_json("stdout")?;
    ensure!(
        checked["scores"][0] == found["score"],
        "the search found {found}, and game-of-life-bench says {checked}"
    );
    let searched = found["boards"]
        .as_f64()
        .context("the search has no count")?;
    compare("life search", searched / cpu, 50_000.0);
    Ok(())
}

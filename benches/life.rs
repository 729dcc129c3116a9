//! Boards scored a second on one core, on the default settings, beside a plain simulation.

use std::collections::HashSet;
use std::time::Instant;

use evalrun::life::{Board, Settings, evaluate_board, evaluate_boards};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const BOARDS: usize = 100_000;
const REPEATS: usize = 10;

type Cells = [[bool; 8]; 8];

fn plain_step(cells: &Cells) -> Cells {
    let next = |row: usize, col: usize| {
        let block = (0..9).filter(|at| cells[(row + 7 + at / 3) % 8][(col + 7 + at % 3) % 8]);
        matches!((block.count(), cells[row][col]), (3, _) | (4, true))
    };
    std::array::from_fn(|row| std::array::from_fn(|col| next(row, col)))
}

fn plain_score(mut cells: Cells, max_steps: u32) -> u32 {
    let mut seen = HashSet::new();
    while seen.len() < max_steps as usize && seen.insert(cells) {
        cells = plain_step(&cells);
    }
    seen.len() as u32
}

/// The scores, and the boards a second of the quickest of several passes.
fn timed(score_all: impl Fn() -> Vec<u32>) -> (Vec<u32>, f64) {
    let pass = |_| {
        let started = Instant::now();
        (score_all(), BOARDS as f64 / started.elapsed().as_secs_f64())
    };
    let quickest = (0..REPEATS).map(pass).max_by(|a, b| a.1.total_cmp(&b.1));
    quickest.unwrap()
}

fn main() {
    let settings = Settings::default();
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let cells: Vec<Cells> = std::iter::repeat_with(|| rng.next_u64())
        .filter(|bits| bits.count_ones() as usize <= settings.max_live())
        .map(|bits| (bits.to_le_bytes()).map(|row| std::array::from_fn(|col| row >> col & 1 == 1)))
        .take(BOARDS)
        .collect();
    let boards: Vec<Board> = (cells.iter().map(|rows| Board::from_rows(rows).unwrap())).collect();

    let plain = timed(|| (cells.iter().map(|it| plain_score(*it, settings.max_steps))).collect());
    let one = timed(|| {
        let score = |board| evaluate_board(board, &settings).unwrap().score;
        boards.iter().map(score).collect()
    });
    let many = timed(|| {
        let evaluations = evaluate_boards(&boards, &settings).unwrap();
        evaluations.iter().map(|it| it.score).collect()
    });
    for (name, (scores, rate)) in [
        ("cell by cell", &plain),
        ("evaluate_board", &one),
        ("evaluate_boards", &many),
    ] {
        assert!(*scores == plain.0, "{name} scores differently");
        let ratio = rate / plain.1;
        println!("{name:16} {rate:10.0} boards a second {ratio:6.0} times");
    }
}

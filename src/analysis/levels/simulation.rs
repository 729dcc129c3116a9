//! Scripted players of puzzles, and how well they are placed. `docs/reference/statistics.md` has
//! the figures.

use super::fill;
use crate::analysis::fixtures::tally;
use crate::analysis::waves::Waves;
use crate::base::{Rng, Seed};
use crate::play::Tally;
use crate::results::{Difficulty, Estimate, Figure, Level, Row, TaskRecord};

const DEEPEST: u8 = 7;

/// A task that picks `cases` puzzles of the depths from 1 to 7.
pub fn mates(cases: usize) -> TaskRecord {
    let level = |depth| Level {
        name: format!("mate-{depth}"),
        difficulty: Difficulty::Depth(depth),
        puzzles: cases,
    };
    TaskRecord {
        levels: (1..=DEEPEST).map(level).collect(),
        cases,
        ..TaskRecord::default()
    }
}

/// A player whose chance of solving a puzzle follows the curve.
#[derive(Clone, Copy)]
pub struct Solver {
    pub half_solved_at: f64,
    pub slope: f64,
}

impl Solver {
    fn play(self, place: u32, level: &Level, rng: &mut Rng) -> Tally {
        let difficulty = level.difficulty.value();
        let odds_against = (self.slope * (difficulty - self.half_solved_at)).exp();
        let is_solved = rng.unit() < 1.0 / (1.0 + odds_against);
        let depth = difficulty as u32;
        // A puzzle ends at its first wrong move, which may be any of them.
        let own_moves = if is_solved {
            depth
        } else {
            1 + rng.below(depth as usize) as u32
        };
        Tally {
            categories: vec![level.name.clone()],
            own_moves,
            ..tally(place, 100.0 * f64::from(is_solved))
        }
    }

    /// Plays the puzzles that its results pick. All of the task's levels have as many.
    pub fn play_picked(self, task: &TaskRecord, rng: &mut Rng) -> Vec<Tally> {
        let mut waves = Waves::default();
        let mut played = Vec::new();
        while played.len() < task.cases {
            for pick in waves.next(task, &played) {
                let level = &task.levels[pick.case_index as usize % task.levels.len()];
                played.push(self.play(pick.case_index, level, rng));
            }
        }
        played
    }

    /// Plays `count` puzzles that are spread evenly over the levels.
    fn play_evenly(self, task: &TaskRecord, count: u32, rng: &mut Rng) -> Vec<Tally> {
        let levels = task.levels.iter().cycle();
        let play = |(place, level)| self.play(place, level, rng);
        (0..count).zip(levels).map(play).collect()
    }
}

pub fn horizon_of(task: &TaskRecord, puzzles: &[Tally]) -> Estimate {
    let mut row = Row::default();
    fill(task, puzzles, &mut row);
    Figure::Horizon.read(&row.metrics).unwrap()
}

/// How well some players were placed.
#[derive(Debug, Default)]
struct Accuracy {
    /// The share that were placed within half a move.
    near: f64,
    covered: f64,
    mean_squared_error: f64,
    requests: f64,
}

/// Of `trials` players with horizons spread from 1 to 6, each of which plays as `play` says.
fn accuracy(
    slope: f64,
    trials: u32,
    play: impl Fn(Solver, &TaskRecord, &mut Rng) -> Vec<Tally>,
) -> Accuracy {
    let task = mates(40);
    let mut rng = Seed::new(1).rng();
    let mut accuracy = Accuracy::default();
    let weight = 1.0 / f64::from(trials);
    for trial in 0..trials {
        let truth = 1.0 + 5.0 * f64::from(trial) / f64::from(trials - 1);
        let solver = Solver {
            half_solved_at: truth,
            slope,
        };
        let puzzles = play(solver, &task, &mut rng);
        let found = horizon_of(&task, &puzzles);
        let [low, high] = found.interval;
        let error = found.value - truth;
        let moves: u32 = puzzles.iter().map(|puzzle| puzzle.own_moves).sum();
        accuracy.near += weight * f64::from(error.abs() <= 0.5);
        accuracy.covered += weight * f64::from((low..=high).contains(&truth));
        accuracy.mean_squared_error += weight * error * error;
        accuracy.requests += weight * f64::from(moves);
    }
    accuracy
}

#[test]
fn forty_puzzles_place_most_players_within_half_a_move() {
    let found = accuracy(1.4, 20, Solver::play_picked);
    assert!(found.near > 0.79 && found.covered > 0.84, "{found:?}");
}

#[test]
#[ignore = "too slow unoptimised"]
fn the_horizon_table() {
    const TRIALS: u32 = 2000;
    let show = |design: &str, slope: f64, found: &Accuracy| {
        println!(
            "| {design} | {slope} | {:.1}% | {:.1}% | {:.2} | {:.0} |",
            100.0 * found.near,
            100.0 * found.covered,
            found.mean_squared_error.sqrt(),
            found.requests,
        );
    };
    println!("| Puzzles | Slope | Within half a move | Covered | Error (RMS) | Requests |");
    println!("|---|---:|---:|---:|---:|---:|");
    let usual = accuracy(1.4, TRIALS, Solver::play_picked);
    show("40, adaptive", 1.4, &usual);
    assert!(usual.near >= 0.9 && usual.covered >= 0.9, "{usual:?}");
    for slope in [0.8, 2.5] {
        let found = accuracy(slope, TRIALS, Solver::play_picked);
        show("40, adaptive", slope, &found);
        assert!(found.covered >= 0.9, "{slope}: {found:?}");
    }
    for count in (42..).step_by(DEEPEST.into()) {
        let even = accuracy(1.4, TRIALS, |solver, task, rng| {
            solver.play_evenly(task, count, rng)
        });
        show(&format!("{count}, spread evenly"), 1.4, &even);
        if even.mean_squared_error <= usual.mean_squared_error {
            assert!(count >= 60, "an even spread needs only {count}");
            break;
        }
    }
}

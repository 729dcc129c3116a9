//! The horizon or puzzle rating of a row, and the choice of its puzzles' levels.
//!
//! A row takes the puzzles of each level in their order. So two rows of about the same strength
//! meet mostly the same puzzles, in whatever order their results lead them there.

use crate::play::{ELO_SLOPE, Posterior, Prior, Slope, Tally};
use crate::results::{
    Difficulty, Estimate, Figure, HORIZON_SLOPE, Level, LevelResult, Metrics, Row, TaskRecord,
};

/// A horizon is fitted in whole hundredths of a move.
const PER_MOVE: f64 = 100.0;
/// How many moves past the deepest level a horizon may lie. Puzzles cannot tell more.
const REACH: f64 = 2.0;
/// Real models lose about this much of the log of their odds with each move of depth.
pub const USUAL_SLOPE: f64 = 1.4;
/// A weak belief about a player's slope, which is about normal on a log scale.
const SLOPES: &[Slope] = &[
    slope(0.5, 2.0),
    slope(0.7, 5.0),
    slope(1.0, 8.0),
    slope(USUAL_SLOPE, 10.0),
    slope(2.0, 8.0),
    slope(2.8, 5.0),
    slope(4.0, 2.0),
];
/// The points of a curve that is drawn.
const CURVE_POINTS: u32 = 48;

const fn slope(per_move: f64, weight: f64) -> Slope {
    Slope {
        value: per_move / PER_MOVE,
        weight,
    }
}

/// The place of the level that a finished puzzle belongs to.
fn level_of(levels: &[Level], puzzle: &Tally) -> Option<usize> {
    levels
        .iter()
        .position(|level| puzzle.categories.contains(&level.name))
}

/// The case indices of the `count` puzzles that follow the `earlier` ones. Their levels are spread
/// evenly over the strengths that are still likely. There are fewer only when all levels run out.
pub fn pick(levels: &[Level], count: usize, earlier: &[&Tally]) -> Vec<u32> {
    let played = count_by_level(levels, earlier.iter().copied());
    let mut taken: Vec<usize> = played.iter().map(|it| it.puzzles as usize).collect();
    let mut picked = Vec::new();
    for likely in posterior(levels, &played).spread(count) {
        let distance = |level: &usize| on_grid(&levels[*level]).abs_diff(likely);
        let with_puzzles_left = (0..levels.len()).filter(|&it| taken[it] < levels[it].puzzles);
        if let Some(level) = with_puzzles_left.min_by_key(distance) {
            picked.push(Level::case_index(levels, level, taken[level]) as u32);
            taken[level] += 1;
        }
    }
    picked
}

/// Gives a row its horizon and its result at each level. A puzzle rating comes from the game, which
/// knows each puzzle's own rating, so the row has that already.
pub fn fill(task: &TaskRecord, puzzles: &[Tally], row: &mut Row) {
    let mut played = count_by_level(&task.levels, puzzles.iter());
    if task.figure() == Some(Figure::Horizon) {
        write_horizon(&posterior(&task.levels, &played), &mut row.metrics);
    }
    let Some(curve) = Curve::of(task, row) else {
        return;
    };
    for (result, level) in played.iter_mut().zip(&task.levels) {
        result.fitted = curve.share_at(level.difficulty.value());
    }
    played.retain(|result| result.puzzles > 0);
    row.levels = played;
}

/// The share of puzzles that a row is expected to solve, by their depth or rating.
pub struct Curve {
    half_solved_at: f64,
    slope: f64,
}

impl Curve {
    pub fn of(task: &TaskRecord, row: &Row) -> Option<Self> {
        let figure = task.figure()?;
        let slope = match figure {
            Figure::Horizon => row.metrics.get(HORIZON_SLOPE)?,
            Figure::PuzzleRating => ELO_SLOPE,
            Figure::Rating => return None,
        };
        Some(Self {
            half_solved_at: row.metrics.get(figure.name())?,
            slope,
        })
    }

    fn share_at(&self, difficulty: f64) -> f64 {
        1.0 / (1.0 + (self.slope * (difficulty - self.half_solved_at)).exp())
    }

    /// Difficulties from the first level's to the last's, each with its share.
    pub fn points(&self, levels: &[Level]) -> Vec<[f64; 2]> {
        let (Some(first), Some(last)) = (levels.first(), levels.last()) else {
            return Vec::new();
        };
        let easiest = first.difficulty.value();
        let step = (last.difficulty.value() - easiest) / f64::from(CURVE_POINTS);
        let point = |number: u32| {
            let difficulty = easiest + step * f64::from(number);
            [difficulty, self.share_at(difficulty)].map(|it| (it * 1e3).round() / 1e3)
        };
        (0..=CURVE_POINTS).map(point).collect()
    }
}

/// A result for each level, with nothing fitted yet.
fn count_by_level<'t>(
    levels: &[Level],
    puzzles: impl Iterator<Item = &'t Tally>,
) -> Vec<LevelResult> {
    let unplayed = |level: &Level| LevelResult {
        level: level.name.clone(),
        ..LevelResult::default()
    };
    let mut results: Vec<LevelResult> = levels.iter().map(unplayed).collect();
    for puzzle in puzzles {
        if let Some(level) = level_of(levels, puzzle) {
            results[level].puzzles += 1;
            results[level].solved += u32::from(puzzle.score > 0.0);
        }
    }
    results
}

/// A level's difficulty in the whole numbers that are fitted.
fn on_grid(level: &Level) -> i32 {
    match level.difficulty {
        Difficulty::Depth(depth) => i32::from(depth) * PER_MOVE as i32,
        Difficulty::Rating(rating) => rating.into(),
    }
}

fn prior(levels: &[Level]) -> Prior {
    let Some(Difficulty::Depth(deepest)) = levels.last().map(|level| level.difficulty) else {
        return Prior::PUZZLE_RATING;
    };
    // Nobody fails a puzzle of no moves, so a horizon is at least 0.
    let middle = PER_MOVE * (f64::from(deepest) + 1.0) / 2.0;
    Prior {
        mean: middle,
        deviation: middle.max(4.0 * PER_MOVE),
        lowest: 0,
        highest: (PER_MOVE * (f64::from(deepest) + REACH)) as i32,
        step: 2,
        slopes: SLOPES,
    }
}

fn posterior(levels: &[Level], played: &[LevelResult]) -> Posterior {
    let results = levels.iter().zip(played).flat_map(|(level, result)| {
        let difficulty = f64::from(on_grid(level));
        (0..result.puzzles).map(move |number| (difficulty, f64::from(number < result.solved)))
    });
    Posterior::new(prior(levels), results)
}

fn write_horizon(posterior: &Posterior, metrics: &mut Metrics) {
    let strength = posterior.strength();
    let in_moves = |hundredths: i32| f64::from(hundredths) / PER_MOVE;
    let horizon = Estimate {
        value: in_moves(strength.median),
        interval: [in_moves(strength.low), in_moves(strength.high)],
    };
    Figure::Horizon.write(horizon, metrics);
    let slope = posterior.mean_slope() * PER_MOVE;
    metrics.set(HORIZON_SLOPE, (slope * 100.0).round() / 100.0);
}

#[cfg(test)]
pub(super) mod simulation;
#[cfg(test)]
mod tests;

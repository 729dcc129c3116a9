//! A ladder's rating, and its choice of rungs.
//!
//! Openings are played in waves whose sizes are fixed. The rungs of a wave depend only on the
//! games of earlier waves, so neither concurrency nor an interruption changes them.

use std::collections::HashSet;
use std::ops::Range;

use crate::play::{EloRating, Posterior, Prior, Tally};
use crate::results::{Row, Run, Rung, TaskRecord};

/// How far a rating may lie below the lowest rung or above the highest. Games cannot tell more.
const REACH: i32 = 800;
const RATING_STEP: usize = 10;
/// In simulation, waves of two openings rate as well as single ones, and waves of three do not.
const FIRST_WAVE_SIZE: u32 = 2;
/// A later wave is this many times shorter than all before it, since the rating moves less.
const WAVE_DIVISOR: u32 = 4;

/// What a reader of a ladder's rows should know.
pub fn note(task: &TaskRecord) -> Option<String> {
    let note = "Ratings are on this ladder's own Elo scale, where `random` has 0, and compare with \
                no other rating list. A ladder steers every score towards 50, so it is not gated.";
    task.is_ladder().then(|| note.to_owned())
}

/// The places of the openings of each wave. A longer task begins with the waves of a shorter one.
pub fn waves() -> impl Iterator<Item = Range<u32>> + Send {
    let wave_from =
        |start: u32| Some(start..start.checked_add(FIRST_WAVE_SIZE.max(start / WAVE_DIVISOR))?);
    std::iter::successors(wave_from(0), move |wave| wave_from(wave.end))
}

/// A rung for each opening of a wave. They are spread evenly over the ratings that the row's
/// `games` of earlier waves leave likely. A ladder has at least one rung.
pub fn rungs_of_wave<'r>(rungs: &'r [Rung], wave: &Range<u32>, games: &[Tally]) -> Vec<&'r Rung> {
    let earlier = games.iter().filter(|game| game.case_index < wave.start);
    let posterior = posterior(rungs, earlier);
    let nearest = |place: usize| {
        let likely = posterior.quantile(place as f64 / (wave.len() + 1) as f64);
        rungs.iter().min_by_key(|rung| rung.rating.abs_diff(likely))
    };
    (1..=wave.len()).filter_map(nearest).collect()
}

pub fn rating(rungs: &[Rung], games: &[Tally]) -> EloRating {
    posterior(rungs, games.iter()).rating()
}

/// A warning for a row whose games bound its rating on one side only.
pub fn one_sided(task: &TaskRecord, row: &Row) -> Option<String> {
    let all_are = |count| task.is_ladder() && row.value(count) == Some(row.episodes as f64);
    let (result, bound) = match (all_are("wins"), all_are("losses")) {
        (true, _) => (
            "won",
            "only `rating_low` is measured, and its rating may be far higher",
        ),
        (_, true) => (
            "lost",
            "only `rating_high` is measured, and its rating may be far lower",
        ),
        _ => return None,
    };
    Some(format!(
        "{}: it {result} every game, so {bound}",
        row.label()
    ))
}

/// A warning for each ladder of a run whose other tasks are compared case by case.
pub fn not_compared(run: &Run) -> impl Iterator<Item = String> {
    (run.suite.tasks.iter().filter(|task| task.is_ladder())).map(|task| {
        format!(
            "the task {} is a ladder, so it is not gated or compared: each row meets other \
             opponents; `expect` can bound its `rating`",
            task.id
        )
    })
}

/// Games that were played alike against one rung count once.
fn posterior<'g>(rungs: &[Rung], games: impl Iterator<Item = &'g Tally>) -> Posterior {
    // An edited record may hold any rating, and the candidates must stay few.
    let ratings = || rungs.iter().map(|rung| rung.rating.clamp(-10_000, 10_000));
    let (lowest, highest) = (ratings().min().unwrap_or(0), ratings().max().unwrap_or(0));
    let prior = Prior {
        mean: f64::from(lowest + highest) / 2.0,
        deviation: f64::from((highest - lowest).max(REACH)) / 2.0,
        lowest: lowest - REACH,
        highest: highest + REACH,
        step: RATING_STEP,
    };
    let mut seen = HashSet::new();
    let result = |game: &Tally| {
        let rung = rungs
            .iter()
            .find(|it| Some(&*it.name) == game.opponent.as_deref())?;
        Some((rung.rating.into(), game.score / 100.0))
    };
    let distinct = games.filter(|game| seen.insert((&game.opponent, game.play)));
    Posterior::new(prior, distinct.filter_map(result))
}

#[cfg(test)]
mod tests;

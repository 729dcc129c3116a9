//! A ladder's rating, and its choice of rungs.

use std::collections::HashSet;
use std::ops::Range;

use crate::play::{Posterior, Prior, Tally};
use crate::results::{Estimate, Run, Rung};

/// How far a rating may lie below the lowest rung or above the highest. Games cannot tell more.
const REACH: i32 = 800;
const RATING_STEP: usize = 10;

/// A rung for each of `count` openings. They are spread evenly over the ratings that the row's
/// `earlier` games leave likely. A ladder has at least one rung.
pub fn pick<'r>(rungs: &'r [Rung], count: usize, earlier: &[&Tally]) -> Vec<&'r Rung> {
    let posterior = posterior(rungs, earlier.iter().copied());
    let nearest = |likely: i32| rungs.iter().min_by_key(|rung| rung.rating.abs_diff(likely));
    posterior.spread(count).filter_map(nearest).collect()
}

pub fn rating(rungs: &[Rung], games: &[Tally]) -> Estimate {
    let strength = posterior(rungs, games.iter()).strength();
    Estimate {
        value: strength.median.into(),
        interval: [strength.low.into(), strength.high.into()],
    }
}

/// The places of the openings of each wave.
pub fn waves() -> impl Iterator<Item = Range<u32>> + Send {
    super::waves::beginning_with(super::waves::OPENINGS_IN_FIRST_WAVE)
}

/// A rung for each opening of a wave, from the row's `games` of earlier waves.
pub fn rungs_of_wave<'r>(rungs: &'r [Rung], wave: &Range<u32>, games: &[Tally]) -> Vec<&'r Rung> {
    let earlier: Vec<&Tally> = games
        .iter()
        .filter(|game| game.case_index < wave.start)
        .collect();
    pick(rungs, wave.len(), &earlier)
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
        slopes: Prior::ELO_SLOPES,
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

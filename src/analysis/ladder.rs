//! A ladder's rating, and its choice of rungs.

use std::collections::HashSet;

use crate::play::{Posterior, Prior, Tally};
use crate::results::{Estimate, Rung};

/// How far a rating may lie below the lowest rung or above the highest. Games cannot tell more.
const REACH: i32 = 800;
const RATING_STEP: usize = 10;

/// The place of a rung for each of `count` openings. They are spread evenly over the ratings that
/// the row's `earlier` games leave likely. A ladder has at least one rung.
pub fn pick(rungs: &[Rung], count: usize, earlier: &[&Tally]) -> Vec<usize> {
    let posterior = posterior(rungs, earlier.iter().copied());
    let nearest =
        |likely: i32| (0..rungs.len()).min_by_key(|&it| rungs[it].rating.abs_diff(likely));
    posterior.spread(count).filter_map(nearest).collect()
}

pub fn rating(rungs: &[Rung], games: &[Tally]) -> Estimate {
    let strength = posterior(rungs, games.iter()).strength();
    Estimate {
        value: strength.median.into(),
        interval: [strength.low.into(), strength.high.into()],
    }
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

//! What results against rated opponents or puzzles say about a player's Elo rating.

use std::collections::BTreeMap;
use std::f64::consts::LN_10;

/// What is believed of a rating before any result: a normal distribution over evenly spaced
/// candidates. It keeps the rating finite when every game is won or lost.
#[derive(Debug, Clone, Copy)]
pub struct Prior {
    pub mean: f64,
    pub deviation: f64,
    pub lowest: i32,
    pub highest: i32,
    pub step: usize,
}

/// A rating with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EloRating {
    pub low: i32,
    pub median: i32,
    pub high: i32,
}

/// The distribution of a rating after some results.
pub struct Posterior {
    prior: Prior,
    /// For each candidate, its weight and that of all lower ones.
    cumulative: Vec<f64>,
}

impl Posterior {
    /// Each result is the opponent's rating, and the player's points from 0 to 1.
    pub fn new(prior: Prior, results: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let mut by_rating = BTreeMap::<i64, (f64, f64)>::new();
        for (rating, points) in results {
            let (wins, losses) = by_rating.entry(rating as i64).or_default();
            *wins += points;
            *losses += 1.0 - points;
        }
        let log_posterior = |candidate: i32| {
            let candidate = f64::from(candidate);
            let log_likelihood = by_rating.iter().map(|(rating, (wins, losses))| {
                let lead = (candidate - *rating as f64) * LN_10 / 400.0;
                -(wins + losses) * (-lead).exp().ln_1p() - losses * lead
            });
            log_likelihood.sum::<f64>() - ((candidate - prior.mean) / prior.deviation).powi(2) / 2.0
        };
        let candidates = (prior.lowest..=prior.highest).step_by(prior.step);
        let logs: Vec<f64> = candidates.map(log_posterior).collect();
        let peak = logs.iter().copied().fold(f64::MIN, f64::max);
        let mut total = 0.0;
        let add = |log: &f64| {
            total += (log - peak).exp();
            total
        };
        let cumulative = logs.iter().map(add).collect();
        Self { prior, cumulative }
    }

    /// The candidate that has this share of the distribution below it. It is a whole number, so
    /// the last bits of a machine's `exp` do not show in it.
    pub fn quantile(&self, share: f64) -> i32 {
        let total = self.cumulative.last().copied().unwrap_or_default();
        let place = self.cumulative.partition_point(|sum| *sum < share * total);
        self.prior.lowest + (place * self.prior.step) as i32
    }

    pub fn rating(&self) -> EloRating {
        let [low, median, high] = [0.025, 0.5, 0.975].map(|share| self.quantile(share));
        EloRating { low, median, high }
    }
}

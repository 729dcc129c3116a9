//! What results against opponents or puzzles of known difficulty say about a player's strength.
//!
//! A player's chance is 1 / (1 + e^(slope × (difficulty − strength))), so its strength is the
//! difficulty at which it gets half of the points. Ratings and horizons are both fitted here.

use std::collections::BTreeMap;
use std::f64::consts::LN_10;

/// On the Elo scale, a lead of 400 makes the odds ten to one.
pub const ELO_SLOPE: f64 = LN_10 / 400.0;

/// How fast the log of the odds may fall with difficulty, and how likely that is beforehand.
#[derive(Debug, Clone, Copy)]
pub struct Slope {
    pub value: f64,
    pub weight: f64,
}

/// What is believed of a strength before any result: a normal distribution over evenly spaced
/// candidates. It keeps the strength finite when everything is won or lost.
#[derive(Debug, Clone, Copy)]
pub struct Prior {
    pub mean: f64,
    pub deviation: f64,
    pub lowest: i32,
    pub highest: i32,
    pub step: usize,
    pub slopes: &'static [Slope],
}

impl Prior {
    /// The slopes of a rating, whose scale leaves no choice.
    pub const ELO_SLOPES: &[Slope] = &[Slope {
        value: ELO_SLOPE,
        weight: 1.0,
    }];

    /// For a rating among rated puzzles.
    pub const PUZZLE_RATING: Self = Self {
        mean: 1500.0,
        deviation: 700.0,
        lowest: -2000,
        highest: 5000,
        step: 2,
        slopes: Self::ELO_SLOPES,
    };

    fn log_density(&self, strength: f64) -> f64 {
        -((strength - self.mean) / self.deviation).powi(2) / 2.0
    }
}

/// A strength with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Strength {
    pub low: i32,
    pub median: i32,
    pub high: i32,
}

/// The points that a player won and lost at one difficulty.
#[derive(Default)]
struct Points {
    won: f64,
    lost: f64,
}

/// The distribution of a strength after some results.
pub struct Posterior {
    prior: Prior,
    /// For each candidate, its weight and that of all lower ones.
    cumulative: Vec<f64>,
    mean_slope: f64,
}

impl Posterior {
    /// Each result is a difficulty, and the player's points from 0 to 1.
    pub fn new(prior: Prior, results: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let mut by_difficulty = BTreeMap::<i64, Points>::new();
        for (difficulty, won) in results {
            let points = by_difficulty.entry(difficulty as i64).or_default();
            points.won += won;
            points.lost += 1.0 - won;
        }

        // The grid has a line for each candidate, and a column for each slope.
        let mut logs = Vec::new();
        for candidate in (prior.lowest..=prior.highest).step_by(prior.step) {
            let strength = f64::from(candidate);
            for slope in prior.slopes {
                let likelihood = log_likelihood(&by_difficulty, strength, slope.value);
                logs.push(likelihood + prior.log_density(strength));
            }
        }

        let peak = logs.iter().copied().fold(f64::MIN, f64::max);
        let mut cumulative = Vec::new();
        let mut total = 0.0;
        let mut slope_total = 0.0;
        for line in logs.chunks(prior.slopes.len()) {
            for (log, slope) in line.iter().zip(prior.slopes) {
                let weight = slope.weight * (log - peak).exp();
                total += weight;
                slope_total += weight * slope.value;
            }
            cumulative.push(total);
        }
        Self {
            prior,
            cumulative,
            mean_slope: slope_total / total,
        }
    }

    /// The candidate that has this share of the distribution below it. It is a whole number, so
    /// the last bits of a machine's `exp` do not show in it.
    pub fn quantile(&self, share: f64) -> i32 {
        let total = self.cumulative.last().copied().unwrap_or_default();
        let place = self.cumulative.partition_point(|sum| *sum < share * total);
        self.prior.lowest + (place * self.prior.step) as i32
    }

    /// `count` strengths that cut the distribution into equal parts, lowest first.
    pub fn spread(&self, count: usize) -> impl Iterator<Item = i32> {
        (1..=count).map(move |place| self.quantile(place as f64 / (count + 1) as f64))
    }

    pub fn strength(&self) -> Strength {
        let [low, median, high] = [0.025, 0.5, 0.975].map(|share| self.quantile(share));
        Strength { low, median, high }
    }

    pub fn mean_slope(&self) -> f64 {
        self.mean_slope
    }
}

fn log_likelihood(results: &BTreeMap<i64, Points>, strength: f64, slope: f64) -> f64 {
    let of_each = results.iter().map(|(difficulty, points)| {
        let lead = (strength - *difficulty as f64) * slope;
        -(points.won + points.lost) * (-lead).exp().ln_1p() - points.lost * lead
    });
    of_each.sum()
}

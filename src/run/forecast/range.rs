//! The likely range of a bill, from the costs of a few cases. `docs/reference/cost.md` gives its coverage.
//!
//! Costs are about log-normal. A small sample mostly lacks the rare costly cases, and now and then
//! has too many. So its spread is drawn towards a usual one, and the range moves with that.

use std::ops::{Add, Mul};

use serde::Serialize;

/// The usual variance of the logarithm of a cost, and how many cases that knowledge is worth.
const USUAL_VARIANCE: f64 = 1.1;
const USUAL_CASES: f64 = 33.0;
/// The range's half-width in standard errors, which is generous because the variance is a guess.
const STANDARD_ERRORS: f64 = 2.5;
/// A trial of this many cases gives a range for positions whose top is at most `MAX_RATIO` times
/// its bottom.
pub const TRIAL_CASES: usize = 12;
const MAX_RATIO: f64 = 3.0;
/// Above this variance, that ratio is too narrow to be relied on.
const WIDE_VARIANCE: f64 = 1.5;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Range {
    pub likely: f64,
    pub low: f64,
    pub high: f64,
}

/// The costs of an episode in some cases.
pub struct Sample {
    count: f64,
    mean: f64,
    /// Of the logarithms.
    variance: f64,
}

impl Sample {
    pub fn of(costs: &[f64]) -> Self {
        let count = costs.len() as f64;
        let mean_of =
            |term: &dyn Fn(f64) -> f64| costs.iter().map(|it| term(*it)).sum::<f64>() / count;
        let mean = mean_of(&|cost| cost);
        let variance = if costs.len() > 1 && mean > 0.0 {
            let unbiased = count / (count - 1.0);
            let of_logarithms = -2.0 * mean_of(&|cost| (cost / mean).ln()) * unbiased;
            // A few cases that cost next to nothing say little about the costly ones.
            let relative = mean_of(&|cost| (cost / mean - 1.0).powi(2)) * unbiased;
            of_logarithms.min(1.5 * relative.ln_1p()).max(0.0)
        } else {
            USUAL_VARIANCE
        };
        Self {
            count,
            mean,
            variance,
        }
    }

    /// The mean cost of an episode over so many new cases.
    pub fn range(&self, cases: usize, is_match: bool) -> Range {
        let own = (self.count - 1.0) / (self.count - 1.0 + USUAL_CASES);
        // Replies that are all alike stay so.
        let variance =
            (self.variance.powf(own) * USUAL_VARIANCE.powf(1.0 - own)).min(3.0 * self.variance);
        let error = (variance * (1.0 / self.count + 1.0 / cases as f64)).sqrt();
        // The next case may cost double, however alike these were.
        let mut half_width = (STANDARD_ERRORS * error).max(1.0 / self.count);
        if !is_match {
            let for_few = (TRIAL_CASES as f64 / self.count).sqrt().max(1.0);
            // Rounding must not lift the ratio above its limit.
            half_width = half_width.min(for_few * MAX_RATIO.ln() / 2.0 - 1e-9);
        }
        let shift = ((variance - self.variance) / 2.0).clamp(-0.8 * half_width, 0.8 * half_width);
        Range {
            likely: self.mean,
            low: self.mean * (shift - half_width).exp(),
            high: self.mean * (shift + half_width).exp(),
        }
    }

    /// Whether the cases are too few for how much their costs vary.
    pub fn is_too_small(&self) -> bool {
        self.count > 1.0
            && self.variance > WIDE_VARIANCE * (self.count / TRIAL_CASES as f64).max(1.0)
    }
}

/// The rows of a run share their cases and models, so their errors are taken to add up.
impl Add for Range {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            likely: self.likely + other.likely,
            low: self.low + other.low,
            high: self.high + other.high,
        }
    }
}

impl Mul<f64> for Range {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self {
            likely: self.likely * factor,
            low: self.low * factor,
            high: self.high * factor,
        }
    }
}

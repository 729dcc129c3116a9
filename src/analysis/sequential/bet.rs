//! Testing by betting (Waudby-Smith and Ramdas, 2023). If no play has a positive expected gain,
//! the wealth reaches `1 / p` with a chance of at most `p`, however often it is looked at.

use crate::results::Metric;

/// The share of the wealth that one play can lose.
const MAX_LOSS: f64 = 0.75;
/// The mean square of the gains starts as if from this many plays of pass-or-fail noise.
const PRIOR_PLAYS: f64 = 4.0;
const PRIOR_SQUARE: f64 = 0.25;

/// A value from 0 to 1, where higher is better.
pub fn scaled(metric: &Metric, value: f64) -> f64 {
    distance_from_end(metric, !metric.lower_is_better, value)
}

/// How far a value lies from the bottom or the top of the metric's range, from 0 to 1.
pub fn distance_from_end(metric: &Metric, is_bottom: bool, value: f64) -> f64 {
    let share = (value / metric.max.unwrap_or(1.0)).clamp(0.0, 1.0);
    if is_bottom { share } else { 1.0 - share }
}

/// The evidence that gains are positive on average.
#[derive(Debug, Clone)]
pub struct Bet {
    /// Logarithms, since a long losing streak would round the wealth to 0.
    log_wealth: f64,
    log_target: f64,
    plays: f64,
    gains: f64,
    squares: f64,
}

impl Bet {
    /// A bet that is won by luck with a chance of at most `error`.
    pub fn new(error: f64) -> Self {
        Self {
            log_wealth: 0.0,
            log_target: -error.ln(),
            plays: PRIOR_PLAYS,
            gains: 0.0,
            squares: PRIOR_PLAYS * PRIOR_SQUARE,
        }
    }

    /// Counts a play that gained `gain`, and could have lost up to `max_loss`. The stake depends on
    /// earlier plays only. It is the one that grows the wealth fastest if the mean gain is
    /// `expected`. It is raised when the gains so far are more than twice that, and when too few
    /// plays are `left` to reach the target at that pace.
    pub fn count(&mut self, gain: f64, max_loss: f64, expected: f64, left: usize) {
        let mean_square = self.squares / self.plays;
        let in_time = (2.0 * self.log_missing() / (left.max(1) as f64 * mean_square)).sqrt();
        let stake = (expected.max(self.mean_gain() / 2.0) / mean_square)
            .max(in_time)
            .min(MAX_LOSS / max_loss.max(f64::EPSILON));
        self.log_wealth += (stake * gain).ln_1p();
        self.plays += 1.0;
        self.gains += gain;
        self.squares += gain * gain;
    }

    pub fn mean_gain(&self) -> f64 {
        self.gains / self.plays
    }

    pub fn wealth(&self) -> f64 {
        self.log_wealth.exp()
    }

    pub fn target(&self) -> f64 {
        self.log_target.exp()
    }

    pub fn is_won(&self) -> bool {
        self.log_wealth >= self.log_target
    }

    fn log_missing(&self) -> f64 {
        (self.log_target - self.log_wealth).max(0.0)
    }
}

/// How many plays in a row must gain `gain` at the largest stake to take `wealth` to `target`.
pub fn fewest_plays(wealth: f64, target: f64, gain: f64) -> usize {
    ((target / wealth).ln() / (MAX_LOSS * gain).ln_1p()).ceil() as usize
}

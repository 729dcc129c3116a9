//! The evidence that a row keeps an `expect` bound. A row stops early only once it has that, and
//! otherwise plays to its end, where the bound is judged exactly.

use super::bet::{Bet, distance_from_end, fewest_plays};
use super::evidence::held_error;
use crate::results::{Metric, Play, Sequence};

pub struct BoundTest {
    metric: Metric,
    is_min: bool,
    /// How far the limit lies from the metric's end that breaks it, from 0 to 1.
    limit: f64,
    left: usize,
    bet: Bet,
}

impl BoundTest {
    /// One test for each `min` and `max` of a row.
    pub fn all(sequence: &Sequence, metrics: &[Metric]) -> Vec<Self> {
        let mut tests = Vec::new();
        for metric in metrics {
            let bound = sequence.expect.get(&metric.name).copied();
            let bound = bound.unwrap_or_default();
            for (is_min, limit) in [(true, bound.min), (false, bound.max)] {
                tests.extend(limit.map(|limit| Self {
                    metric: metric.clone(),
                    is_min,
                    limit: distance_from_end(metric, is_min, limit),
                    left: sequence.planned,
                    bet: Bet::new(held_error(&sequence.gate)),
                }));
            }
        }
        tests
    }

    /// Only a metric that each case has, within a fixed range, can be proved before the end.
    fn can_be_proved(&self) -> bool {
        self.metric.per_case && self.metric.bounded && self.limit < 1.0
    }

    pub fn count(&mut self, play: &Play) {
        let value = match &play.new {
            Some(values) => (values.get(&self.metric.name))
                .map(|value| distance_from_end(&self.metric, self.is_min, value)),
            None => Some(0.0),
        };
        if let Some(value) = value.filter(|_| self.can_be_proved() && !self.is_proved()) {
            let gain = play.weight_in(&self.metric.name) * (value - self.limit);
            (self.bet).count(gain, self.limit, self.bet.mean_gain(), self.left);
        }
        self.left = self.left.saturating_sub(1);
    }

    pub fn is_proved(&self) -> bool {
        self.can_be_proved() && (self.limit <= 0.0 || self.bet.is_won())
    }

    /// How many more plays the proof takes when each is perfect.
    pub fn fewest_more_plays(&self) -> usize {
        let best_gain = (1.0 - self.limit) / self.limit;
        if self.can_be_proved() {
            fewest_plays(self.bet.wealth(), self.bet.target(), best_gain)
        } else {
            usize::MAX
        }
    }
}

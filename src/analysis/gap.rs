//! The difference between two figures that are not means of the same cases: ratings, horizons and
//! overall scores.
//!
//! It is taken to be normal, with the errors that the figures' own intervals give. Those can be
//! lopsided, so an end of the difference's interval comes from the two ends that bear on it.

use std::cmp::min_by_key;

use statrs::distribution::{ContinuousCDF, Normal};

use super::faults::Side;
use super::interval::{UPPER, Z};
use super::levels::USUAL_SLOPE;
use super::paired::{self, Paired};
use super::sign_flip::Tails;
use crate::play::ELO_SLOPE;
use crate::results::{Estimate, Figure, SCORE, TaskRecord};

/// A fitted figure's interval is a little narrow for a player whose curve is flatter than usual.
/// Without this factor, such a player raised 6.5% of false alarms in simulation.
const CAUTION: f64 = 1.15;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Gap {
    pub base: f64,
    pub new: f64,
    /// The standard error of the difference, towards a lower one.
    pub error_below: f64,
    pub error_above: f64,
    /// The new side's cases that it rests on.
    pub cases: usize,
    /// The cases of the shorter side that the other did not meet, or met with another score.
    pub changed: usize,
}

/// What a margin is a percentage of. At a player's own level, a change of 1% of this moves its
/// share of the points by 1%, just as it does a score.
pub fn margin_scale(figure: Figure) -> f64 {
    let slope = match figure {
        Figure::Horizon => USUAL_SLOPE,
        Figure::Rating | Figure::PuzzleRating => ELO_SLOPE,
    };
    4.0 / slope
}

impl Gap {
    /// The gap in the figure that ranks two rows of a task; `None` if one of them lacks it.
    pub fn of_rows(task: &TaskRecord, [base, new]: [Side<'_>; 2]) -> Option<Self> {
        if task.is_adaptive() {
            return Self::of_adaptive_rows(task, base, new);
        }
        let shared = paired::shared(task, base.cases, new.cases);
        let paired = Paired::of(task, &shared, task.metric(SCORE)?)?;
        let error = paired.spread.half_width(UPPER)? / Z;
        Some(Self {
            base: paired.base,
            new: paired.new,
            error_below: error,
            error_above: error,
            cases: paired.cases,
            changed: paired.changed,
        })
    }

    fn of_adaptive_rows(task: &TaskRecord, base: Side<'_>, new: Side<'_>) -> Option<Self> {
        let shared = paired::shared(task, base.cases, new.cases);
        let unchanged = shared.iter().filter(|(base, new)| base.score == new.score);
        let shorter = min_by_key(base, new, |side| side.cases.len());
        let changed = shorter.cases.len().saturating_sub(unchanged.count());
        // A trial that went just like the start of a longer row has no other figure to be held to.
        let is_its_start = changed == 0 && base.cases.len() != new.cases.len();
        let [base, new] = if is_its_start {
            [shorter; 2]
        } else {
            [base, new]
        };
        Some(Self {
            cases: new.cases.len(),
            changed,
            ..Self::between(base.estimate?, new.estimate?)
        })
    }

    /// The rows are taken to be independent. Where they met the same puzzles, that is cautious.
    pub fn between(base: Estimate, new: Estimate) -> Self {
        let below = |estimate: Estimate| (estimate.value - estimate.interval[0]) / Z;
        let above = |estimate: Estimate| (estimate.interval[1] - estimate.value) / Z;
        Self {
            base: base.value,
            new: new.value,
            error_below: CAUTION * below(new).hypot(above(base)),
            error_above: CAUTION * above(new).hypot(below(base)),
            ..Self::default()
        }
    }

    pub fn difference(self) -> f64 {
        self.new - self.base
    }

    pub fn interval(self) -> [f64; 2] {
        let difference = self.difference();
        [
            difference - Z * self.error_below,
            difference + Z * self.error_above,
        ]
    }

    pub fn tails(self) -> Tails {
        // With no error at all, an edited record must not prove anything.
        let tail = |lead: f64, error: f64| {
            if error > 0.0 {
                Normal::standard().cdf(lead / error)
            } else {
                1.0
            }
        };
        Tails {
            fall: tail(self.difference(), self.error_above),
            rise: tail(-self.difference(), self.error_below),
        }
    }

    /// The same gap on a scale that starts at `zero`, and on which one unit is `factor` units.
    pub fn rescaled(self, zero: f64, factor: f64) -> Self {
        Self {
            base: factor * (self.base - zero),
            new: factor * (self.new - zero),
            error_below: factor * self.error_below,
            error_above: factor * self.error_above,
            ..self
        }
    }

    /// The sum of two gaps that come from different cases.
    pub fn plus_independent(self, other: Self) -> Self {
        Self {
            error_below: self.error_below.hypot(other.error_below),
            error_above: self.error_above.hypot(other.error_above),
            ..self.plus_dependent(other)
        }
    }

    /// The sum of two gaps that may err together, as those from the same cases do.
    pub fn plus_dependent(self, other: Self) -> Self {
        Self {
            base: self.base + other.base,
            new: self.new + other.new,
            error_below: self.error_below + other.error_below,
            error_above: self.error_above + other.error_above,
            cases: self.cases + other.cases,
            changed: self.changed + other.changed,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::levels::simulation::{Solver, horizon_of, mates};
    use crate::base::Seed;

    fn estimate(low: f64, value: f64, high: f64) -> Estimate {
        let interval = [low, high];
        Estimate { value, interval }
    }

    #[test]
    fn the_ends_that_face_each_other_decide() {
        let lost_every_game = estimate(-800.0, -300.0, 0.0);
        let gap = Gap::between(estimate(-200.0, 200.0, 300.0), lost_every_game);
        // The ends 0 and -200 are 300 and 400 from their values, which adds up to the gap of 500.
        let [low, high] = gap.interval();
        assert!((high - 75.0).abs() < 1e-9, "{high}");
        assert!(low < -1000.0, "{low}");
        assert!((gap.tails().fall - 0.044).abs() < 1e-3);
        assert!(gap.tails().rise > 0.9);
    }

    #[test]
    fn errors_add_up_in_full_only_for_the_same_cases() {
        let gap = Gap::between(estimate(0.0, 3.0, 6.0), estimate(1.0, 5.0, 9.0));
        let width = |gap: Gap| ((gap.interval()[1] - gap.difference()) * 100.0).round() / 100.0;
        assert_eq!(width(gap), 5.75);
        assert_eq!(width(gap.plus_dependent(gap)), 11.5);
        assert_eq!(width(gap.plus_independent(gap)), 8.13);
        assert_eq!(gap.rescaled(1.0, 10.0).base, 20.0);
    }

    #[test]
    #[ignore = "too slow unoptimised"]
    fn the_horizon_verdict_table() {
        const TRIALS: u32 = 2000;
        let task = mates(40);
        let mut rng = Seed::new(1).rng();
        println!("| Slope | False alarms | A drop of one move caught |\n|---:|---:|---:|");
        for slope in [0.8, 1.4, 2.5] {
            let [alarms, caught] = [0.0, 1.0].map(|drop| {
                let is_regressed = |trial: &u32| {
                    let before = 1.0 + drop + (5.0 - drop) * f64::from(*trial) / f64::from(TRIALS);
                    let [base, new] = [before, before - drop].map(|half_solved_at| {
                        let solver = Solver {
                            half_solved_at,
                            slope,
                        };
                        horizon_of(&task, &solver.play_picked(&task, &mut rng))
                    });
                    Gap::between(base, new).tails().fall <= 0.05
                };
                100.0 * (0..TRIALS).filter(is_regressed).count() as f64 / f64::from(TRIALS)
            });
            println!("| {slope} | {alarms:.1}% | {caught:.1}% |");
            assert!(alarms <= 5.0, "{slope}: {alarms}");
        }
    }
}

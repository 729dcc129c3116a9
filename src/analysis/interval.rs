//! Weighted means and their 95% intervals.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use crate::results::{CaseResult, IntervalMethod, Metric};

/// The share of a distribution that lies below the upper end of a 95% interval.
pub const UPPER: f64 = 0.975;
pub const Z: f64 = 1.959_963_984_540_054;
/// From this many degrees of freedom, Student's t is the normal distribution to four digits, and is hard to invert.
const NORMAL_FREEDOM: f64 = 20_000.0;

/// One case's value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Weighted {
    pub value: f64,
    pub weight: f64,
}

impl Weighted {
    pub fn of(case: &CaseResult, metric: &str) -> Option<Self> {
        let weight = case.weight_in(metric);
        case.value(metric).map(|value| Self { value, weight })
    }
}

/// The mean of a metric over the cases that have it.
pub fn mean_of(cases: &[CaseResult], metric: &str) -> Option<f64> {
    mean(cases.iter().filter_map(|case| Weighted::of(case, metric)))
}

pub fn plain_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    mean(values.map(|value| Weighted { value, weight: 1.0 }))
}

/// The weighted mean; `None` when nothing has any weight.
pub fn mean(values: impl IntoIterator<Item = Weighted>) -> Option<f64> {
    let (mut sum, mut weight) = (0.0, 0.0);
    let (mut least, mut most) = (f64::INFINITY, f64::NEG_INFINITY);
    for each in values {
        sum += each.value * each.weight;
        weight += each.weight;
        (least, most) = (least.min(each.value), most.max(each.value));
    }
    // Rounding must not lift the mean of perfect scores above 100, or drop it below a bound of 100.
    (weight > 0.0).then(|| (sum / weight).max(least).min(most))
}

/// How independent values scatter.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spread {
    /// The number of equal weights that would be as informative (Kish).
    pub size: f64,
    /// The sum of squared deviations, as that many equal weights would give it.
    pub squares: f64,
}

impl Spread {
    pub fn of(values: &[Weighted]) -> Option<Self> {
        let centre = mean(values.iter().copied())?;
        let sum = |term: &dyn Fn(&Weighted) -> f64| values.iter().map(term).sum::<f64>();
        let squared_weights = sum(&|each| each.weight.powi(2));
        let size = sum(&|each| each.weight).powi(2) / squared_weights;
        let deviations = sum(&|each| (each.weight * (each.value - centre)).powi(2));
        Some(Self {
            size,
            squares: size * deviations / squared_weights,
        })
    }

    /// The spread of so many values that their mean is normal, with this standard error.
    pub fn with_error(error: f64) -> Self {
        let size = 2.0 * NORMAL_FREEDOM;
        Self {
            size,
            squares: error * error * size * (size - 1.0),
        }
    }

    /// The half-width of Student's interval at this one-sided confidence; `None` for a single value.
    pub fn half_width(self, confidence: f64) -> Option<f64> {
        let freedom = self.size - 1.0;
        if freedom < 1e-6 || !(0.0..1.0).contains(&confidence) {
            return None;
        }
        let quantile = if freedom < NORMAL_FREEDOM {
            let student = StudentsT::new(0.0, 1.0, freedom.max(1.0)).ok()?;
            student.inverse_cdf(confidence)
        } else {
            Normal::standard().inverse_cdf(confidence)
        };
        Some(quantile * (self.squares / freedom / self.size).sqrt())
    }
}

/// The interval around a row's `mean`, given its independent values.
pub fn around(
    mean: f64,
    independent: &[Weighted],
    metric: &Metric,
    method: IntervalMethod,
) -> Option<[f64; 2]> {
    let spread = Spread::of(independent)?;
    let half_width = spread.half_width(UPPER).filter(|it| *it > 0.0);
    let [low, high] = match (metric.max, half_width, method) {
        (Some(max), _, IntervalMethod::OwnSpread) if metric.bounded => bounded(mean, spread, max),
        // A small sample mostly lacks the rare long runs, so the upper end is taken on a log scale.
        (max, Some(half_width), _) if max.is_none() || !metric.bounded => {
            [mean - half_width, mean * (half_width / mean).exp()]
        }
        (Some(cap), _, IntervalMethod::OwnSpread) => all_equal(mean, spread.size, cap),
        (Some(max), _, IntervalMethod::WidestSpread) => {
            wilson(mean / max, spread.size).map(|end| end * max)
        }
        (None, ..) => return None,
    };
    let max = metric.max.unwrap_or(f64::INFINITY);
    Some([low.max(0.0).min(mean), high.min(max).max(mean)])
}

/// Wilson's interval, for as many passes and fails as would tell as much as these scores do.
///
/// A small sample of good scores often lacks the rare blunder. So each end allows for one more
/// case, at that end of the range. For passes and fails themselves, this is Wilson's own interval.
fn bounded(mean: f64, spread: Spread, max: f64) -> [f64; 2] {
    let rate = mean / max;
    let widest_squares = spread.size * mean * (max - mean);
    let with_a_case_at = |extreme: f64| {
        let squares = spread.squares + (extreme - mean).powi(2);
        let gain = if squares < widest_squares {
            widest_squares / squares
        } else {
            1.0
        };
        wilson(rate, spread.size * gain)
    };
    let [low, _] = with_a_case_at(0.0);
    let [_, high] = with_a_case_at(max);
    [low * max, high * max]
}

/// Equal values would give Student's t no width, and some share of the cases may still differ.
///
/// Those might score 0, or more. Such scores spread on a log scale, so a usual higher one lies
/// halfway to the `cap` on that scale. A few cases cannot rule out the cap itself.
fn all_equal(value: f64, size: f64, cap: f64) -> [f64; 2] {
    let [_, share_that_may_differ] = wilson(0.0, size);
    let usual = (value.max(1.0) * cap).sqrt();
    let higher = usual * (cap / usual).powf(1.0 / size);
    [0.0, higher].map(|other| value + share_that_may_differ * (other - value))
}

fn wilson(rate: f64, size: f64) -> [f64; 2] {
    let prior = Z * Z / size;
    let half_width = (prior * rate * (1.0 - rate) + prior * prior / 4.0).sqrt();
    let end = |half_width: f64| (rate + prior / 2.0 + half_width) / (1.0 + prior);
    [
        if rate > 0.0 { end(-half_width) } else { 0.0 },
        if rate < 1.0 { end(half_width) } else { 1.0 },
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn interval(values: &[f64], metric: &Metric) -> [f64; 2] {
        interval_by(IntervalMethod::OwnSpread, values, metric)
    }

    fn interval_by(method: IntervalMethod, values: &[f64], metric: &Metric) -> [f64; 2] {
        let values: Vec<_> = (values.iter())
            .map(|&value| Weighted { value, weight: 1.0 })
            .collect();
        let ends = around(mean(values.clone()).unwrap(), &values, metric, method).unwrap();
        ends.map(|end| (end * 100.0).round() / 100.0)
    }

    #[test]
    fn passes_and_fails_get_wilsons_interval() {
        let score = Metric::bounded("score", 100.0);
        assert_eq!(interval(&[0.0; 10], &score), [0.0, 27.75]);
        assert_eq!(interval(&[100.0; 10], &score), [72.25, 100.0]);
        assert_eq!(interval(&[0.0, 100.0].repeat(5), &score), [23.66, 76.34]);
    }

    #[test]
    fn graded_scores_get_their_own_spread_with_room_for_a_blunder() {
        let score = Metric::bounded("score", 100.0);
        let good_moves = [100.0, 100.0, 95.0, 90.0, 75.0].repeat(10);
        let [low, high] = interval(&good_moves, &score);
        assert!((86.0..88.0).contains(&low), "{low}");
        assert!((94.0..95.0).contains(&high), "{high}");
        let stored = interval_by(IntervalMethod::WidestSpread, &good_moves, &score);
        assert_eq!(stored, [81.16, 96.85]);
    }

    #[test]
    fn forfeiting_every_trial_is_told_from_a_usual_board() {
        let score = Metric::unbounded("score", Some(1000.0));
        assert_eq!(interval(&[0.0; 40], &score), [0.0, 3.02]);
        let stored = interval_by(IntervalMethod::WidestSpread, &[0.0; 40], &score);
        assert_eq!(stored, [0.0, 87.62]);
    }

    #[test]
    fn an_unbounded_score_gets_students_interval_and_never_a_point() {
        let score = Metric::unbounded("score", Some(1000.0));
        let steps = [10.0, 20.0, 30.0, 40.0, 50.0];
        assert_eq!(interval(&steps, &score), [10.37, 57.72]);
        assert_eq!(interval(&[0.0; 10], &score), [0.0, 12.4]);
        assert!(interval(&[40.0], &score)[1] > 500.0);
    }

    #[test]
    fn many_cases_approach_the_normal_interval() {
        for size in [500.0, 5_000.0, 19_000.0, 1e7] {
            let squares = size * (size - 1.0);
            let half_width = Spread { size, squares }.half_width(UPPER).unwrap();
            assert!((half_width - Z).abs() < 0.005, "{size}: {half_width}");
        }
    }
}

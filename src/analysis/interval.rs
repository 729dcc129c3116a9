//! Weighted means and their 95% intervals.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use crate::results::{CaseResult, Metric};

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
pub fn around(mean: f64, independent: &[Weighted], metric: &Metric) -> Option<[f64; 2]> {
    let spread = Spread::of(independent)?;
    let max = metric.max.unwrap_or(f64::INFINITY);
    let [low, high] = match (metric.max, spread.half_width(UPPER)) {
        (Some(_), _) if metric.bounded => wilson(mean / max, spread.size).map(|end| end * max),
        // A small sample mostly lacks the rare long runs, so the upper end is taken on a log scale.
        (_, Some(half_width)) if half_width > 0.0 => {
            [mean - half_width, mean * (half_width / mean).exp()]
        }
        // Equal values would give Student's t no width, and the next one may still differ.
        (Some(_), _) => wilson(mean / max, spread.size).map(|end| end * max),
        (None, _) => return None,
    };
    Some([low.max(0.0).min(mean), high.min(max).max(mean)])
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
        let values: Vec<_> = (values.iter())
            .map(|&value| Weighted { value, weight: 1.0 })
            .collect();
        let ends = around(mean(values.clone()).unwrap(), &values, metric).unwrap();
        ends.map(|end| (end * 100.0).round() / 100.0)
    }

    #[test]
    fn a_bounded_score_gets_wilsons_interval() {
        let score = Metric::bounded("score", 100.0);
        assert_eq!(interval(&[0.0; 10], &score), [0.0, 27.75]);
        assert_eq!(interval(&[100.0; 10], &score), [72.25, 100.0]);
        assert_eq!(interval(&[0.0, 100.0].repeat(5), &score), [23.66, 76.34]);
    }

    #[test]
    fn an_unbounded_score_gets_students_interval_and_never_a_point() {
        let score = Metric::unbounded("score", Some(1000.0));
        let steps = [10.0, 20.0, 30.0, 40.0, 50.0];
        assert_eq!(interval(&steps, &score), [10.37, 57.72]);
        assert_eq!(interval(&[0.0; 10], &score), [0.0, 277.53]);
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

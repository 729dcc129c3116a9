//! Verdicts on paired differences, corrected for how many were tested together.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::paired::{self, Change, Pair, Paired};
use super::sign_flip::fewest_cases;
use crate::results::{Gate, Metric, Row, TaskRecord};

/// What became of a row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// Worse, significantly and by more than the margin.
    Regressed,
    /// Better, significantly and by more than the margin.
    Improved,
    /// No case changed, or the difference's interval lies inside the margin.
    Same,
    /// The cases are too few to tell.
    #[default]
    Inconclusive,
    /// The baseline does not have the row.
    New,
    /// Only the baseline has the row.
    Missing,
    /// The row was played under other conditions, or on other cases.
    Incomparable,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The verdict on one metric of one row, with its evidence.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The metric.
    pub metric: String,
    /// The verdict.
    pub verdict: Verdict,
    /// The mean before, over the shared cases.
    pub base: Option<f64>,
    /// The mean now, over the shared cases.
    pub new: Option<f64>,
    /// `new` minus `base`, whichever way is better.
    pub difference: Option<f64>,
    /// The difference's 95% interval.
    pub interval: Option<[f64; 2]>,
    /// The one-sided p-value of a change in the direction of the difference.
    pub p: Option<f64>,
    /// `p` after Holm's correction. The verdict rests on this one.
    pub p_adjusted: Option<f64>,
    /// The margin, in the metric's own unit.
    pub margin: Option<f64>,
    /// For an inconclusive row, about the smallest worsening that its cases could have shown;
    /// null when they are too few to show any.
    pub detectable: Option<f64>,
    /// The shared cases that have the metric on both sides.
    pub cases: usize,
    /// How many of them count in the test: those played alike, before and after, count once.
    pub distinct: usize,
    /// How many of them changed.
    pub changed: usize,
    /// The cases that changed most.
    pub changes: Vec<Change>,
}

impl Finding {
    pub(super) fn untested(metric: &str, verdict: Verdict) -> Self {
        Self {
            metric: metric.to_owned(),
            verdict,
            ..Self::default()
        }
    }
}

/// One metric of one pair of rows, to be tested.
pub struct Test<'a> {
    metric: &'a Metric,
    gate: &'a Gate,
    control: bool,
    paired: Option<Paired>,
}

impl<'a> Test<'a> {
    pub fn new(pairs: &[Pair<'_>], metric: &'a Metric, gate: &'a Gate, control: bool) -> Self {
        let paired = Paired::of(pairs, metric);
        Self {
            metric,
            gate,
            control,
            paired,
        }
    }

    /// Its evidence, if it takes a share of `alpha`. A row that can never be significant raises no
    /// false alarm, and so must not make the others harder to fail.
    fn counted(&self) -> Option<&Paired> {
        let fewest = fewest_cases(self.gate.alpha);
        (self.paired.as_ref()).filter(|paired| !self.control && paired.independent >= fewest)
    }

    fn finding(&self, adjusted: [Option<f64>; 2], family: usize) -> Finding {
        let Some(paired) = &self.paired else {
            return Finding::untested(&self.metric.name, Verdict::Inconclusive);
        };
        let is_fall = paired.difference < 0.0;
        let is_worse = is_fall != self.metric.lower_is_better;
        let p = if is_fall {
            paired.tails.fall
        } else {
            paired.tails.rise
        };
        let p_adjusted = adjusted[usize::from(is_worse)].unwrap_or(p);
        let margin = self.gate.margin / 100.0 * paired::scale(self.metric, paired.base);
        let is_large = paired.difference.abs() > margin * (1.0 + 1e-9);
        let is_inside = |[low, high]: [f64; 2]| -margin <= low && high <= margin;
        let verdict = match is_large && p_adjusted <= self.gate.alpha {
            true if is_worse => Verdict::Regressed,
            true => Verdict::Improved,
            false if paired.changed == 0 || paired.interval.is_some_and(is_inside) => Verdict::Same,
            false => Verdict::Inconclusive,
        };
        let level = self.gate.alpha / self.counted().map_or(1, |_| family) as f64;
        Finding {
            metric: self.metric.name.clone(),
            verdict,
            base: Some(paired.base),
            new: Some(paired.new),
            difference: Some(paired.difference),
            interval: paired.interval,
            p: Some(p),
            p_adjusted: Some(p_adjusted),
            margin: Some(margin),
            detectable: (detectable(paired, level).filter(|_| verdict == Verdict::Inconclusive))
                .map(|drop| drop.max(margin))
                .filter(|drop| *drop <= self.metric.room_to_worsen(paired.base)),
            cases: paired.cases,
            distinct: paired.independent,
            changed: paired.changed,
            changes: paired.changes.clone(),
        }
    }
}

/// A finding for each test. Worsenings are corrected as one family, and improvements as another.
pub fn decide(tests: &[Test<'_>]) -> Vec<Finding> {
    let adjusted = |worse: bool| {
        let p = |test: &Test<'_>| {
            let tails = test.counted()?.tails;
            let is_fall = worse != test.metric.lower_is_better;
            Some(if is_fall { tails.fall } else { tails.rise })
        };
        holm(tests.iter().map(p).collect())
    };
    let (better, worse) = (adjusted(false), adjusted(true));
    let family = worse.iter().flatten().count();
    (tests.iter().enumerate())
        .map(|(index, test)| test.finding([better[index], worse[index]], family))
        .collect()
}

/// For each row but the first, how it differs from the first: in `score`, then in the other
/// metrics that the task gates.
pub fn against_first(task: &TaskRecord, rows: &[&Row]) -> Vec<Vec<Finding>> {
    let metrics: Vec<&Metric> = (task.metrics.iter())
        .filter(|metric| metric.name == "score" || task.gate.metrics.contains(&metric.name))
        .collect();
    let mut tests = Vec::new();
    for row in rows.iter().skip(1) {
        let pairs = paired::shared(task, &rows[0].cases, &row.cases);
        tests.extend((metrics.iter()).map(|metric| Test::new(&pairs, metric, &task.gate, false)));
    }
    let findings = decide(&tests);
    findings
        .chunks(metrics.len().max(1))
        .map(<[_]>::to_vec)
        .collect()
}

/// A drop must stand out from the noise, and be made of enough changes to reach `level` at all.
fn detectable(paired: &Paired, level: f64) -> Option<f64> {
    let share = fewest_cases(level) as f64 / paired.independent as f64;
    let noise = paired.spread.reach(1.0 - level)?;
    (share <= 1.0).then(|| noise.max(share * paired.typical_change))
}

fn holm(mut values: Vec<Option<f64>>) -> Vec<Option<f64>> {
    let mut sorted: Vec<&mut f64> = values.iter_mut().flatten().collect();
    sorted.sort_by(|a, b| a.total_cmp(b));
    let (count, mut highest) = (sorted.len(), 0.0f64);
    for (rank, p) in sorted.into_iter().enumerate() {
        highest = highest.max(*p * (count - rank) as f64).min(1.0);
        *p = highest;
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holm_steps_down_and_skips_what_is_left_out() {
        let adjusted = holm(vec![Some(0.25), None, Some(0.0625), Some(0.1875)]);
        assert_eq!(adjusted, [Some(0.375), None, Some(0.1875), Some(0.375)]);
    }
}

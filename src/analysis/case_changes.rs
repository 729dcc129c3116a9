//! The cases behind a verdict against a baseline, each before and after.

use serde::Serialize;

use super::comparison::compared_cases;
use super::paired::{self, Valued};
use crate::results::{BaselineRow, CaseResult, Change, Metric, Row, SCORE, TaskRecord};

#[derive(Serialize)]
pub struct CaseChange {
    #[serde(flatten)]
    pub values: Change,
    /// Zero when the case did not change.
    pub difference: f64,
    /// The baseline's value in each of the case's rounds, if its record tells them apart.
    #[serde(skip)]
    pub base_rounds: Option<Vec<f64>>,
}

/// Every case that a verdict on `metric` rests on. The changed ones come first, in the order of the
/// verdict's own `changes`, which needs its `difference`.
pub fn case_changes(
    task: &TaskRecord,
    metric: &Metric,
    (base, row): (&BaselineRow, &Row),
    difference: f64,
) -> Vec<CaseChange> {
    let [before, now] = compared_cases(task, base, row);
    let pairs = paired::shared(task, &before, &now);
    let change = |pair: paired::Pair<'_>| {
        let case = Valued::of(pair, &metric.name)?;
        Some(CaseChange {
            base_rounds: rounds_of(task, metric, pair.0, pair.1.rounds),
            values: case.change(),
            difference: case.difference,
        })
    };
    let mut cases: Vec<CaseChange> = pairs.into_iter().filter_map(change).collect();
    let along = |case: &CaseChange| match case.difference {
        0.0 => f64::NEG_INFINITY,
        moved => moved * difference.signum(),
    };
    cases.sort_by(|a, b| along(b).total_cmp(&along(a)));
    cases
}

/// A match keeps only the mean of both colours, which tells them apart only at an end of the range.
fn rounds_of(
    task: &TaskRecord,
    metric: &Metric,
    base: &CaseResult,
    rounds: u32,
) -> Option<Vec<f64>> {
    let mean = base.value(&metric.name)?;
    if base.rounds == 1 || mean == 0.0 || Some(mean) == metric.max {
        return Some(vec![mean; rounds as usize]);
    }
    let has_rounds = !task.is_match() && base.plays.contains_key(SCORE);
    (has_rounds.then(|| base.values(task, metric))).filter(|values| values.len() == rounds as usize)
}

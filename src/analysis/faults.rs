//! What a row would be if the episodes that faults left out had scored badly.
//!
//! Faults are seldom random: a time-out meets the hardest cases. A row counts its faults and does
//! not name them, so where the cases are in doubt, those that change the result most are taken.

use std::collections::HashSet;

use super::interval;
use crate::base::text::counted;
use crate::play::MAX_EPISODES;
use crate::results::{BaselineRow, CaseResult, Estimate, LOSSES, Metric, Row, SCORE, TaskRecord};

/// One of two rows that are compared.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub cases: &'a [CaseResult],
    /// Its rating or horizon, in an adaptive task.
    pub estimate: Option<Estimate>,
    /// The episodes that faults left out.
    pub faults: u64,
    /// The rounds of a case that has all of them.
    rounds: u32,
}

impl<'a> Side<'a> {
    pub fn of_row(row: &'a Row, task: &TaskRecord) -> Self {
        Self {
            cases: &row.cases,
            estimate: task.estimate_of(row),
            faults: row.faults,
            rounds: (row.planned.div_ceil(task.cases.max(1) as u64) as u32).max(1),
        }
    }

    pub fn of_baseline(row: &'a BaselineRow) -> Self {
        Self {
            cases: &row.cases,
            estimate: row.estimate,
            faults: row.faults,
            rounds: row.cases.iter().map(|case| case.rounds).fold(1, u32::max),
        }
    }

    /// The cases as they would be if each episode that was left out had this value of `metric`.
    /// `others` are the other side's cases, which name those that this side lacks.
    pub fn filled(
        self,
        task: &TaskRecord,
        metric: &Metric,
        value: f64,
        others: &[CaseResult],
    ) -> Vec<CaseResult> {
        let mut cases = self.cases.to_vec();
        let mut unplaced = self.faults.min(MAX_EPISODES.into()) as u32;
        let finished: u64 = cases.iter().map(|case| u64::from(case.rounds)).sum();
        // A match with an odd number of games plays its last opening once.
        let is_odd = !(finished + u64::from(unplaced)).is_multiple_of(self.rounds.into());
        let whole = cases.len().saturating_sub(usize::from(is_odd));
        for case in &mut cases[..whole] {
            let lacking = self.rounds.saturating_sub(case.rounds).min(unplaced);
            add_rounds(case, task, lacking, metric, value);
            unplaced -= lacking;
        }

        let own: HashSet<&str> = self.cases.iter().map(|case| &*case.case).collect();
        let mut absent: Vec<_> =
            (others.iter().filter(|case| !own.contains(&*case.case))).collect();
        let change = |case: &CaseResult| (case.value(&metric.name).unwrap_or(value) - value).abs();
        absent.sort_by(|a, b| change(b).total_cmp(&change(a)));
        let named = (absent.into_iter()).map(|case| (case.case.clone(), case.weight, case.rounds));
        // Both sides give the same names to the cases that neither has, so these pair too.
        let heaviest = (self.cases.iter().map(|case| case.weight)).reduce(f64::max);
        let unnamed = (0..).map(|n| (format!("\n{n}"), heaviest.unwrap_or(1.0), self.rounds));
        let count = unplaced.div_ceil(self.rounds) as usize;
        for (case, weight, rounds) in named.chain(unnamed).take(count) {
            let added = cases.push_mut(CaseResult {
                case,
                weight,
                ..CaseResult::default()
            });
            let rounds = if task.is_match() { rounds } else { self.rounds };
            add_rounds(added, task, rounds, metric, value);
        }
        cases
    }
}

/// The worst and the best value of a metric. Where it has no limit, the highest of `cases` stands in.
pub fn extremes<'a>(metric: &Metric, cases: impl Iterator<Item = &'a CaseResult>) -> [f64; 2] {
    let highest = match metric.max {
        Some(max) if metric.bounded => max,
        _ => (cases.filter_map(|case| case.value(&metric.name))).fold(1.0, f64::max),
    };
    if metric.lower_is_better {
        [highest, 0.0]
    } else {
        [0.0, highest]
    }
}

/// A row's value if its faults had the worst score; `None` with no fault, and for most metrics
/// that only a whole row has.
pub fn worst_value(task: &TaskRecord, row: &Row, metric: &str) -> Option<f64> {
    let metric = task.metric(metric).filter(|_| row.faults > 0)?;
    if !metric.per_case {
        let losses = row.value(LOSSES).filter(|_| metric.name == LOSSES);
        return losses.map(|losses| losses + row.faults as f64);
    }
    let [worst, _] = extremes(metric, row.cases.iter());
    let cases = Side::of_row(row, task).filled(task, metric, worst, &[]);
    interval::mean_of(&cases, &metric.name)
}

/// How many episodes faults left out of a row's score, and what that may hide.
pub fn left_out(task: &TaskRecord, row: &Row) -> Option<String> {
    let worst = worst_value(task, row, SCORE)?;
    Some(format!(
        "{} failed and {} left out, so the score could be as low as {worst:.1}",
        counted(row.faults, "episode"),
        if row.faults == 1 { "is" } else { "are" }
    ))
}

fn add_rounds(case: &mut CaseResult, task: &TaskRecord, count: u32, metric: &Metric, value: f64) {
    if count == 0 {
        return;
    }
    if case.rounds > 0 && !task.is_match() {
        let mut values = case.values(task, metric);
        values.extend(std::iter::repeat_n(value, count as usize));
        case.plays = [(metric.name.clone(), values)].into();
    }
    let before = case.value(&metric.name).unwrap_or(value);
    case.rounds += count;
    let mean = before + (value - before) * f64::from(count) / f64::from(case.rounds);
    match metric.name.as_str() {
        SCORE => case.score = mean,
        other => case.metrics.set(other.to_owned(), mean),
    }
}

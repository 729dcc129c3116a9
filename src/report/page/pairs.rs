//! The verdicts between the rows of one run, as its summary and `evalrun compare RUN` give them.

use serde::Serialize;

use crate::analysis::{Finding, TaskPairs};
use crate::report::reasons::reasons_of_finding;
use crate::report::summary::paired_with;
use crate::results::{Row, Run};

/// One metric of two rows, which are named by their places.
#[derive(Serialize)]
pub struct PairView {
    pub base_row: usize,
    pub row: usize,
    /// Whether the summary has it.
    pub in_summary: bool,
    #[serde(flatten)]
    pub finding: Finding,
    reasons: Vec<String>,
}

pub fn pairs(run: &Run) -> Vec<PairView> {
    let mut found = Vec::new();
    for task in &run.suite.tasks {
        let rows: Vec<&Row> = run.rows_of(task).collect();
        let pairs = TaskPairs::of(run, task);
        let base = paired_with(run, &rows);
        if let Some(base) = base {
            for (row, findings) in pairs.against(base) {
                found.extend(views(run, [base, row], findings, true));
            }
        }
        for &(pair, _) in &pairs.tested {
            if !base.is_some_and(|base| pair.iter().any(|row| std::ptr::eq(*row, base))) {
                found.extend(views(run, pair, pairs.between(pair), false));
            }
        }
    }
    found
}

fn views(run: &Run, pair: [&Row; 2], findings: Vec<Finding>, in_summary: bool) -> Vec<PairView> {
    let place = |row: &Row| run.rows.iter().position(|it| std::ptr::eq(it, row));
    let [Some(base_row), Some(row)] = pair.map(place) else {
        return Vec::new();
    };
    let task = run.suite.task(&pair[1].task);
    let view = |finding: Finding| PairView {
        base_row,
        row,
        in_summary,
        reasons: reasons_of_finding(&finding, task),
        finding,
    };
    findings.into_iter().map(view).collect()
}

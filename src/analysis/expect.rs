//! The `expect` bounds.

use super::faults::worst_value;
use crate::results::{Bound, CATEGORY_PREFIX, Expectation, LOSSES, Row, Run, SURVIVAL};

/// A mean such as 0.9 may come out a last digit short.
const ROUNDING: f64 = 1e-9;

impl Bound {
    pub(crate) fn admits(self, value: f64) -> bool {
        self.min.is_none_or(|min| value >= min - ROUNDING)
            && self.max.is_none_or(|max| value <= max + ROUNDING)
    }
}

impl Expectation {
    pub(crate) fn label(&self) -> String {
        super::label(&self.task, &self.player, self.prompt.as_deref())
    }
}

pub fn expectations(run: &Run) -> Vec<Expectation> {
    let mut found = Vec::new();
    for (row, task) in run.rows_with_tasks().filter(|(row, _)| !row.control) {
        for (metric, &bound) in &task.expect {
            let value = row.value(metric);
            if value.is_none() && has_nothing_to_measure(run, row, metric) {
                continue;
            }
            let worst_case = worst_value(task, row, metric);
            let is_kept = |value: f64| bound.admits(value);
            found.push(Expectation {
                task: row.task.clone(),
                player: row.player.clone(),
                prompt: row.prompt.clone(),
                metric: metric.clone(),
                value,
                faults: row.faults,
                worst_case,
                bound,
                passed: value.is_some_and(is_kept) && worst_case.is_none_or(is_kept),
            });
        }
    }
    found
}

/// A player that never lost has no `survival`, and `--limit` may leave a category out.
fn has_nothing_to_measure(run: &Run, row: &Row, metric: &str) -> bool {
    (metric == SURVIVAL && row.value(LOSSES) == Some(0.0))
        || (metric.starts_with(CATEGORY_PREFIX) && run.is_trial())
}

//! The `expect` bounds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::results::{Bound, Row, Run};

/// A mean such as 0.9 may come out a last digit short.
const ROUNDING: f64 = 1e-9;

/// One `expect` bound on one model's row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Expectation {
    /// The task's id.
    pub task: String,
    /// The model.
    pub player: String,
    /// The prompt.
    pub prompt: Option<String>,
    /// The metric.
    pub metric: String,
    /// The row's value. A row that has none breaks the bound.
    pub value: Option<f64>,
    /// What the suite expects.
    pub bound: Bound,
    /// Whether the row keeps it.
    pub passed: bool,
}

pub fn expectations(run: &Run) -> Vec<Expectation> {
    let mut found = Vec::new();
    for row in run.rows.iter().filter(|row| !row.control) {
        let bounds = run
            .suite
            .task(&row.task)
            .into_iter()
            .flat_map(|task| &task.expect);
        for (metric, &bound) in bounds {
            let value = row.value(metric);
            if value.is_none() && has_nothing_to_measure(run, row, metric) {
                continue;
            }
            found.push(Expectation {
                task: row.task.clone(),
                player: row.player.clone(),
                prompt: row.prompt.clone(),
                metric: metric.clone(),
                value,
                bound,
                passed: value.is_some_and(|value| {
                    bound.min.is_none_or(|min| value >= min - ROUNDING)
                        && bound.max.is_none_or(|max| value <= max + ROUNDING)
                }),
            });
        }
    }
    found
}

/// A player that never lost has no `survival`, and `--limit` may leave a category out.
fn has_nothing_to_measure(run: &Run, row: &Row, metric: &str) -> bool {
    (metric == "survival" && row.value("losses") == Some(0.0))
        || (metric.starts_with("category.") && run.suite.narrowing.limit.is_some())
}

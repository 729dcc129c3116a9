//! The prompt that stands for a model in a task that has several. It is the first, unless another
//! is proved better, since taking the best score would reward luck.

use std::collections::HashMap;

use crate::analysis::task_pairs::TaskPairs;
use crate::results::{Row, Run, TaskRecord, Verdict};

/// By player, the best of its prompts that beat its first. A player that has none is absent.
pub type Winners<'a> = HashMap<&'a str, &'a str>;

pub fn winners<'a>(run: &'a Run, task: &'a TaskRecord) -> Winners<'a> {
    let metric = task.deciding_metric();
    let merit = |row: &Row| task.merit_of(row);
    let rows = || run.rows_of(task);
    // Testing takes time, and most tasks have nothing to test.
    let mut pairs = None;
    let mut winners = Winners::new();
    for first in rows().filter(|row| !row.control && row.prompt.as_ref() == task.prompts.first()) {
        let is_ahead =
            |row: &&Row| !row.control && row.player == first.player && merit(row) > merit(first);
        let is_proved = |row: &&Row| {
            let pairs = pairs.get_or_insert_with(|| TaskPairs::of(run, task));
            let findings = pairs.between([first, row]);
            let has_won_race = first.is_beaten() && !row.is_beaten();
            has_won_race
                || (findings.iter())
                    .any(|it| it.metric == metric && it.verdict == Verdict::Improved)
        };
        let better = rows()
            .filter(is_ahead)
            .filter(|row| run.is_finished(row))
            .filter(is_proved);
        let best = better.max_by(|a, b| merit(a).total_cmp(&merit(b)));
        winners.extend(best.and_then(|row| Some((&*row.player, row.prompt.as_deref()?))));
    }
    winners
}

//! The latest run of each row, among the rows that can be compared.

use std::collections::HashMap;

use serde::Serialize;

use crate::results::{Conditions, Row, Run, TaskRecord};

pub struct LatestRow<'a> {
    pub run: &'a Run,
    pub task: &'a TaskRecord,
    pub row: &'a Row,
    /// The row's score in each run, oldest first.
    pub history: Vec<PastScore>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PastScore {
    run: String,
    started: String,
    score: Option<f64>,
    interval: Option<[f64; 2]>,
}

/// A group for each set of cases and conditions. The runs come oldest first.
pub fn comparable_groups<'a>(runs: &[&'a Run]) -> Vec<Vec<LatestRow<'a>>> {
    let (mut group_of, mut place_of) = (HashMap::new(), HashMap::new());
    let is_ranked = |row: &Row| row.score.is_some() && row.stopped.is_none();
    let mut groups: Vec<Vec<LatestRow<'a>>> = Vec::new();
    for &run in runs {
        for (row, task) in run.rows_with_tasks().filter(|(row, _)| is_ranked(row)) {
            let conditions = Conditions::of(&run.suite, task);
            let key = (conditions, task.cases_hash, &run.imported_from);
            let group = *group_of.entry(key).or_insert(groups.len());
            groups.resize_with(group_of.len(), Vec::new);
            let rows = &mut groups[group];
            // Two tasks can differ in `vars` alone, which mean nothing to a control.
            let task_id = (!row.control).then_some(&row.task);
            let name = (group, task_id, &row.player, &row.prompt);
            let place = *place_of.entry(name).or_insert(rows.len());
            let older = rows.get_mut(place).map(|older| &mut older.history);
            let mut history = older.map(std::mem::take).unwrap_or_default();
            history.pop_if(|past| past.run == run.id);
            history.push(PastScore {
                run: run.id.clone(),
                started: run.started.clone(),
                score: row.score,
                interval: row.interval,
            });
            let latest = LatestRow {
                run,
                task,
                row,
                history,
            };
            match rows.get_mut(place) {
                Some(older) => *older = latest,
                None => rows.push(latest),
            }
        }
    }
    groups
}

//! The latest run of each row, among the rows that can be compared.

use std::collections::HashMap;

use serde::Serialize;

use super::model_names::ModelNames;
use crate::results::{Conditions, Digest, Row, Run, Status, TaskRecord};

pub struct LatestRow<'a> {
    pub run: &'a Run,
    pub task: &'a TaskRecord,
    pub row: &'a Row,
    pub names: &'a ModelNames,
    /// The row's score in each run, oldest first.
    pub history: Vec<PastScore>,
}

impl<'a> LatestRow<'a> {
    /// The player, told apart from other models of the same name.
    pub fn name(&self) -> &'a str {
        match self.row.control {
            true => &self.row.player,
            false => self.names.of(self.run, &self.row.player),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PastScore {
    run: String,
    started: String,
    score: Option<f64>,
    interval: Option<[f64; 2]>,
}

/// The conditions, the cases, and the program that played.
type GroupKey = (Conditions, Digest, Option<String>);

fn group_key(run: &Run, task: &TaskRecord) -> GroupKey {
    let conditions = Conditions::of(&run.suite, task);
    (conditions, task.cases_hash, run.imported_from.clone())
}

/// The latest rows, in a group for each set of cases and conditions.
pub struct Latest<'a> {
    pub groups: Vec<Vec<LatestRow<'a>>>,
    places: HashMap<GroupKey, usize>,
}

impl<'a> Latest<'a> {
    /// The runs come oldest first.
    pub fn of(runs: &[&'a Run], names: &'a ModelNames) -> Self {
        let (mut places, mut place_of) = (HashMap::new(), HashMap::new());
        let is_ranked = |row: &Row| row.score.is_some() && row.stopped.is_none();
        let mut groups: Vec<Vec<LatestRow<'a>>> = Vec::new();
        for &run in runs {
            for (row, task) in run.rows_with_tasks().filter(|(row, _)| is_ranked(row)) {
                let group = *places.entry(group_key(run, task)).or_insert(groups.len());
                groups.resize_with(places.len(), Vec::new);
                let rows = &mut groups[group];
                let mut latest = LatestRow {
                    run,
                    task,
                    row,
                    names,
                    history: Vec::new(),
                };
                // Two tasks can differ in `vars` alone, which mean nothing to a control.
                let task_id = (!row.control).then_some(&row.task);
                let key = (group, task_id, latest.name(), &row.prompt);
                let place = *place_of.entry(key).or_insert(rows.len());
                let older = rows.get_mut(place).map(|older| &mut older.history);
                latest.history = older.map(std::mem::take).unwrap_or_default();
                latest.history.pop_if(|past| past.run == run.id);
                latest.history.push(PastScore {
                    run: run.id.clone(),
                    started: run.started.clone(),
                    score: row.score,
                    interval: row.interval,
                });
                match rows.get_mut(place) {
                    Some(older) => *older = latest,
                    None => rows.push(latest),
                }
            }
        }
        Self { groups, places }
    }

    /// The place in `groups` of the rows that can be compared with this task's.
    pub fn group_of(&self, run: &Run, task: &TaskRecord) -> Option<usize> {
        self.places.get(&group_key(run, task)).copied()
    }
}

/// Keeps each run once, however many folders hold it. A copy that was made before the run was
/// complete gives way to the complete one.
pub fn drop_copies<T>(items: &mut Vec<T>, run_of: impl Fn(&T) -> &Run) {
    let mut by_id = HashMap::<&str, Vec<(usize, &Run)>>::new();
    for (place, run) in items.iter().map(&run_of).enumerate() {
        by_id.entry(&run.id).or_default().push((place, run));
    }
    let is_copy = |(place, run): (usize, &Run)| {
        by_id[run.id.as_str()].iter().any(|&(other_place, other)| {
            let is_ahead = other.status == Status::Complete && run.status != Status::Complete;
            is_ahead || (other_place < place && other == run)
        })
    };
    let copies: Vec<bool> = items.iter().map(&run_of).enumerate().map(is_copy).collect();
    let mut copies = copies.into_iter();
    items.retain(|_| copies.next() == Some(false));
}

//! The latest run of each row, among the rows that can be compared.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::{Map, Value};

use super::grouping::{by_key, distinct, in_groups};
use super::model_names::ModelNames;
use crate::results::{Conditions, Digest, Row, Run, Status, TaskRecord};

pub struct LatestRow<'a> {
    pub run: &'a Run,
    pub task: &'a TaskRecord,
    pub row: &'a Row,
    pub names: &'a ModelNames,
    /// Which text of its prompt the row had, from 1, if other rows of its table had another.
    pub prompt_version: Option<usize>,
    /// The row's score in each run, oldest first.
    pub history: Vec<PastScore>,
}

impl<'a> LatestRow<'a> {
    /// The player, told apart from other models of the same name.
    pub fn name(&self) -> &'a str {
        if self.row.control {
            &self.row.player
        } else {
            self.names.of(self.run, &self.row.player)
        }
    }

    /// What its prompt's name stood for in its run.
    fn wording(&self) -> Option<Wording> {
        let prompt = self.run.suite.prompt(self.row.prompt.as_ref()?)?;
        let vars = prompt.used_vars(self.task).unwrap_or_default();
        Some((prompt.digest(), vars))
    }

    /// Takes over the history of the row that it replaces, and adds its own score.
    fn follow(&mut self, mut history: Vec<PastScore>) {
        history.pop_if(|past| past.run == self.run.id);
        history.push(PastScore {
            run: self.run.id.clone(),
            started: self.run.started.clone(),
            score: self.row.score,
            interval: self.row.interval,
        });
        self.history = history;
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PastScore {
    pub run: String,
    started: String,
    pub score: Option<f64>,
    pub interval: Option<[f64; 2]>,
}

/// A hash of a prompt's templates, and the `vars` that they use.
type Wording = (Digest, Map<String, Value>);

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
                    prompt_version: None,
                    history: Vec::new(),
                };
                // Two tasks can differ in `vars` alone, which mean nothing to a control.
                let task_id = (!row.control).then_some(&row.task);
                let key = (group, task_id, latest.name(), &row.prompt);
                let place = *place_of.entry(key).or_insert(rows.len());
                if let Some(older) = rows.get_mut(place) {
                    latest.follow(std::mem::take(&mut older.history));
                    *older = latest;
                } else {
                    latest.follow(Vec::new());
                    rows.push(latest);
                }
            }
        }
        for rows in &mut groups {
            number_prompt_versions(rows);
        }
        Self { groups, places }
    }

    /// The place in `groups` of the rows that can be compared with this task's.
    pub fn group_of(&self, run: &Run, task: &TaskRecord) -> Option<usize> {
        self.places.get(&group_key(run, task)).copied()
    }
}

/// Numbers the wordings of each prompt that has several among the rows of one table, oldest first.
fn number_prompt_versions(rows: &mut [LatestRow<'_>]) {
    for mut namesakes in in_groups(rows, |latest| (&latest.row.task, &latest.row.prompt)) {
        namesakes.sort_by(|a, b| a.run.started.cmp(&b.run.started));
        let wordings: Vec<_> = namesakes.iter().map(|latest| latest.wording()).collect();
        let versions = distinct(&wordings);
        if versions.len() > 1 {
            for (latest, wording) in namesakes.into_iter().zip(&wordings) {
                let place = versions.iter().position(|version| *version == wording);
                latest.prompt_version = place.map(|place| place + 1);
            }
        }
    }
}

/// Keeps each run once, however many folders hold it. A copy that was made before the run was
/// complete gives way to the complete one.
pub fn drop_copies<T>(items: &mut Vec<T>, run_of: impl Fn(&T) -> &Run) {
    let runs: Vec<&Run> = items.iter().map(run_of).collect();
    let places_by_id = by_key(0..runs.len(), |&place| runs[place].id.as_str());
    let is_complete = |place: usize| runs[place].status == Status::Complete;
    let gives_way = |place: usize, other: usize| {
        let is_behind = is_complete(other) && !is_complete(place);
        is_behind || (other < place && runs[other] == runs[place])
    };
    let is_kept = |place: usize| {
        let copies = &places_by_id[runs[place].id.as_str()];
        !copies.iter().any(|&other| gives_way(place, other))
    };
    let kept: Vec<bool> = (0..runs.len()).map(is_kept).collect();
    let mut kept = kept.into_iter();
    items.retain(|_| kept.next() == Some(true));
}

//! Lays out what a task's models play: a row each, or the pairs of a round robin.

use std::sync::Arc;

use super::plan::{ModelSeat, Plan, PlannedRow, Rival, Task};
use super::{ModelIndex, TaskIndex};
use crate::base::InputError;
use crate::base::text::counted;
use crate::play::{OpponentKind, RowKey};
use crate::prompt::Prompt;
use crate::results::TaskRecord;

/// The task is at `place` in its plan. `models` are the places and names of those that are
/// scored. A round robin's are noted in its record.
pub fn of_models(
    place: TaskIndex,
    record: &mut TaskRecord,
    task: &Task,
    models: &[(ModelIndex, String)],
) -> Result<Vec<PlannedRow>, InputError> {
    let seat = |model: ModelIndex, prompt: &Arc<Prompt>| ModelSeat {
        model,
        prompt: Arc::clone(prompt),
    };
    let row = |id: &str, (model, name): &(ModelIndex, String), prompt: &Arc<Prompt>| PlannedRow {
        key: RowKey::new(id, name, Some(prompt.name())),
        task: place,
        player: Some(seat(*model, prompt)),
        rival: None,
    };
    let mut rows = Vec::new();
    if task.game.opponent() != OpponentKind::RoundRobin && !record.is_round_robin() {
        for model in models {
            rows.extend(task.prompts.iter().map(|it| row(&record.id, model, it)));
        }
        return Ok(rows);
    }
    let [prompt] = task.prompts.as_slice() else {
        let error = InputError::new("all models of a round robin play with one prompt");
        return Err(error.help("make a task for each prompt").under("opponent"));
    };
    if models.len() < 2 {
        let models = counted(models.len(), "model");
        let message = format!("a round robin needs at least two models, and the run has {models}");
        let help = "name them in `models`, or give --model for each";
        return Err(InputError::new(message).help(help).under("opponent"));
    }
    // By name, so that the order of the suite's models changes no game.
    let mut models = models.to_vec();
    models.sort_by(|a, b| a.1.cmp(&b.1));
    record.entrants = models.iter().map(|(_, name)| name.clone()).collect();
    for (index, first) in models.iter().enumerate() {
        for (model, name) in &models[index + 1..] {
            let rival = Rival {
                key: RowKey::new(&record.id, name, Some(prompt.name())),
                seat: seat(*model, prompt),
                pair: rows.len() as u32,
            };
            rows.push(PlannedRow {
                rival: Some(rival),
                ..row(&record.id, first, prompt)
            });
        }
    }
    Ok(rows)
}

impl Plan {
    /// The rows of the plan's run, each with the place of its task. A round robin has one for each
    /// model, where the plan has one for each pair.
    pub fn rows_of_run(&self) -> Vec<(RowKey, TaskIndex)> {
        let mut rows = Vec::new();
        for planned in self.rows.chunk_by(|a, b| a.task == b.task) {
            let (first, task) = (&planned[0], &self.record.tasks[planned[0].task]);
            if first.rival.is_none() {
                rows.extend(planned.iter().map(|row| (row.key.clone(), row.task)));
                continue;
            }
            let names = self.record.models.iter().map(|model| &model.player);
            for name in names.filter(|name| task.entrants.contains(name)) {
                let key = RowKey::new(&task.id, name, first.key.prompt.as_deref());
                rows.push((key, first.task));
            }
        }
        rows
    }
}

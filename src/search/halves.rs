//! Loads one half of a task's cases, with as many as a search needs, whatever `sample` or `rounds` says.

use serde_json::{Value, json};

use crate::base::InputError;
use crate::play::Split;
use crate::results::{Budget, TaskRecord};
use crate::suite::{self, Document, Overrides, Plan, Purpose};

pub struct Halves<'a> {
    pub document: &'a mut Document,
    pub overrides: Overrides,
    pub purpose: Purpose,
    /// The task, as the suite has it.
    pub task: TaskRecord,
    pub budget: Budget,
}

impl Halves<'_> {
    /// A plan of the first `cases` of a half, or of all that it has.
    pub async fn load(&mut self, split: Split, cases: usize) -> Result<Plan, InputError> {
        let mut plan = self.load_exactly(split, cases).await?;
        let found = plan.tasks[0].case_count;
        if found < cases {
            // A match would play its few openings again and again.
            plan = self.load_exactly(split, found).await?;
        }
        plan.record.budget = self.budget;
        // Only the final test judges, and only by the score.
        plan.record.baseline = None;
        let task = &mut plan.record.tasks[0];
        task.expect.clear();
        task.gate.detect = None;
        task.gate.metrics = vec![task.ranking_metric().to_owned()];
        Ok(plan)
    }

    async fn load_exactly(&mut self, split: Split, cases: usize) -> Result<Plan, InputError> {
        let mut overrides = Overrides {
            split: Some(split),
            ..self.overrides.clone()
        };
        if self.task.selection.contains_key("positions") {
            self.set_sample(cases);
        } else {
            let rounds_per_case = if self.task.is_match() { 2 } else { 1 };
            overrides.rounds = Some(cases as u32 * rounds_per_case);
        }
        let plan = suite::load(self.document, &overrides, self.purpose).await;
        plan.map_err(|error| {
            if error.message == split.too_few().message {
                error.help("a search needs many different cases, so choose a larger set, or random openings")
            } else {
                error
            }
        })
    }

    fn set_sample(&mut self, sample: usize) {
        let id = self.task.id.as_str();
        let is_chosen = |written: &&mut Value| match &written["id"] {
            Value::Null => (written["game"].as_str()).is_some_and(|it| it.eq_ignore_ascii_case(id)),
            Value::String(own) => own == id,
            other => id.parse::<Value>().is_ok_and(|id| id == *other),
        };
        let tasks = self.document.value["tasks"].as_array_mut();
        let Some(written) = tasks.into_iter().flatten().find(is_chosen) else {
            return;
        };
        let positions = &mut written["positions"];
        if positions.is_string() {
            *positions = json!({"set": positions.take()});
        }
        positions["sample"] = sample.into();
        // Candidates are compared case by case, so they must all meet the same puzzles.
        if let Some(keys) = positions.as_object_mut() {
            keys.remove("adaptive");
        }
        // These could name the horizon that the task no longer has.
        written["expect"] = json!({});
        written["gate"]["metrics"] = json!(["score"]);
        if let Some(gate @ Value::Object(_)) = self.document.value.get_mut("gate") {
            gate["metrics"] = json!(["score"]);
        }
    }
}

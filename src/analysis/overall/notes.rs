//! What is said beside the overall scores of a run or a leaderboard.

use std::collections::BTreeMap;

use super::scale::{Scale, Scored};
use crate::results::{Figure, TaskRecord};

pub const SOME_TASKS_ONLY: &str =
    "There is no overall score, since it needs every task of the suite, and --task chose some.";

/// Collects what there is to say about each model.
#[derive(Default)]
pub struct Notes {
    has_scores: bool,
    winners: Vec<String>,
    faults: Vec<String>,
    /// The models that have no score, by the reason.
    unscored: BTreeMap<String, Vec<String>>,
}

impl Notes {
    pub fn scored(&mut self, name: &str, scored: &Scored) {
        self.has_scores = true;
        for (task, prompt) in &scored.overall.winners {
            let player = &scored.overall.player;
            self.winners.push(format!(
                "In {task}, {player} counts with its winner, {prompt}."
            ));
        }
        if scored.has_faults {
            let bound =
                (scored.at_worst).map_or("lower".to_owned(), |it| format!("as low as {it:.1}"));
            let note = format!("{name}: faults left episodes out, so the score could be {bound}.");
            self.faults.push(note);
        }
    }

    pub fn unscored(&mut self, name: &str, reason: String) {
        self.unscored.entry(reason).or_default().push(name.into());
    }

    pub fn sentences(self, scale: &Scale<'_>) -> Vec<String> {
        let has_tasks = scale.tasks().next().is_some();
        let mut notes = Vec::new();
        if self.has_scores {
            notes.push(method(scale));
            if scale.tasks().any(|task| task.prompts.len() > 1) {
                let rule = "Of a task's prompts the first counts, unless another is proved better.";
                notes.push(rule.to_owned());
            }
            notes.extend(self.winners);
            for figure in Figure::ALL {
                let with_it = scale.tasks().filter(|task| task.figure() == Some(figure));
                let ids: Vec<&str> = with_it.map(|task| task.id.as_str()).collect();
                if !ids.is_empty() {
                    let (ids, name) = (ids.join(", "), figure.name());
                    notes.push(format!("In {ids}, `{name}` takes the place of the score."));
                }
            }
        }
        for (reason, tasks) in &scale.left_out {
            let tasks = tasks.join(", ");
            notes.push(if has_tasks {
                format!("The overall score leaves out {tasks}, where {reason}.")
            } else {
                format!("There is no overall score, since in {tasks} {reason}.")
            });
        }
        notes.extend(self.faults);
        for (reason, names) in self.unscored.iter().filter(|_| has_tasks) {
            let names = names.join(", ");
            notes.push(format!(
                "There is no overall score for {names}, since {reason}."
            ));
        }
        notes
    }
}

fn method(scale: &Scale<'_>) -> String {
    let name = |task: &TaskRecord| match task.weight {
        Some(weight) if weight != 1.0 => format!("{} (weight {weight})", task.id),
        _ => task.id.clone(),
    };
    let tasks: Vec<String> = scale.tasks().map(name).collect();
    let what = match tasks.as_slice() {
        [only] => format!("the score in {only}"),
        all => format!("the mean over {}", all.join(", ")),
    };
    format!("This is {what}, on a scale where random play is 0 and the engine is 100.")
}

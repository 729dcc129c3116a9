//! One score for each model over a whole suite. `docs/reference/reports.md` gives the method.

mod across_runs;
mod notes;
mod scale;
#[cfg(test)]
mod tests;
pub(super) mod verdicts;
mod winners;

use std::collections::HashMap;

use serde::Serialize;

pub(super) use self::across_runs::across_runs;
pub use self::across_runs::{OverallGroup, OverallStanding};
use self::notes::{Notes, SOME_TASKS_ONLY};
use self::scale::{ENDS, Scale};
use self::winners::{Winners, winners};
use super::grouping::distinct;
use crate::results::{Overall, Row, Run, SuiteRecord, TaskRecord};

/// The overall scores of one run.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct OverallScores {
    /// One for each model that has every task, best first.
    pub scores: Vec<Overall>,
    /// The score of the `greedy` control, for scale.
    pub greedy: Option<Overall>,
    /// The ids of the tasks that count.
    pub tasks: Vec<String>,
    /// What the scores mean, and why a model has none.
    pub notes: Vec<String>,
}

/// Works the overall scores out from a run's rows.
pub fn overall(run: &Run) -> OverallScores {
    with_winners(run, winners)
}

/// The overall scores of the tasks' first prompts, which are those that earlier releases stored.
pub fn overall_of_first_prompts(run: &Run) -> OverallScores {
    with_winners(run, |_, _| Winners::new())
}

type FindWinners = for<'a> fn(&'a Run, &'a TaskRecord) -> Winners<'a>;

fn with_winners(run: &Run, find_winners: FindWinners) -> OverallScores {
    if !run.has_model() {
        return OverallScores::default();
    }
    let mut overall = match obstacle(run) {
        None => score_models(run, find_winners),
        Some(note) => OverallScores {
            notes: vec![note.to_owned()],
            ..OverallScores::default()
        },
    };
    if overall.scores.is_empty() && has_one_task(&run.suite) {
        overall.notes.clear();
    }
    overall
}

/// Such a suite's one table is its headline, so the lack of an overall score needs no note.
fn has_one_task(suite: &SuiteRecord) -> bool {
    suite.tasks.len() < 2 && !suite.narrowing.tasks
}

/// Why no model of the run can have an overall score.
fn obstacle(run: &Run) -> Option<&'static str> {
    let is_end = |row: &&Row| row.control && ENDS.contains(&row.player.as_str());
    if run.shard.is_some() {
        Some("A shard has no overall score; `evalrun merge` gives that of the whole run.")
    } else if run.suite.narrowing.tasks {
        Some(SOME_TASKS_ONLY)
    } else if (run.rows.iter().filter(is_end)).any(|row| !run.is_finished(row)) {
        Some("There is no overall score until the controls have finished.")
    } else {
        None
    }
}

fn score_models(run: &Run, find_winners: FindWinners) -> OverallScores {
    let rows: HashMap<_, &Row> = run.rows.iter().map(|row| (row.key(), row)).collect();
    let scale = scale_of(run);
    let (mut scores, mut notes) = (Vec::new(), Notes::default());
    let by_task: HashMap<&str, Winners<'_>> = (scale.tasks())
        .map(|task| (&*task.id, find_winners(run, task)))
        .collect();
    for player in distinct(run.model_rows().map(|row| &*row.player)) {
        let winner = |task: &TaskRecord| by_task[&*task.id].get(player).copied();
        let whole_rows = scale.tasks().map(|task| {
            let prompt = winner(task).unwrap_or(first_prompt(task));
            match rows.get(&(&*task.id, player, Some(prompt))) {
                Some(row) if row.stopped.is_some() => Err(format!(
                    "{} stopped early, and a score at a chosen stop is biased",
                    task.id
                )),
                Some(row) if row.score.is_some() && run.is_finished(row) => Ok(*row),
                _ => Err(format!("{} is unfinished", task.id)),
            }
        });
        match whole_rows.collect::<Result<Vec<_>, _>>() {
            Ok(rows) => scores.extend(scale.score(&rows).map(|mut scored| {
                let named = |task: &TaskRecord| Some((task.id.clone(), winner(task)?.to_owned()));
                scored.overall.winners = scale.tasks().filter_map(named).collect();
                notes.scored(player, &scored);
                scored.overall
            })),
            Err(reason) => notes.unscored(player, reason),
        }
    }
    scores.sort_by(|a, b| b.score.total_cmp(&a.score));
    OverallScores {
        greedy: scale.greedy().filter(|_| !scores.is_empty()),
        scores,
        tasks: scale.tasks().map(|task| task.id.clone()).collect(),
        notes: notes.sentences(&scale),
    }
}

fn scale_of(run: &Run) -> Scale<'_> {
    Scale::of(&run.suite.tasks, |task, name| {
        let control = run.rows_of(task).find(|it| it.control && it.player == name);
        control.filter(|row| run.is_finished(row))
    })
}

/// The row of a model that counts in its overall score.
fn counted_row<'a>(run: &'a Run, task: &TaskRecord, model: &Overall) -> Option<&'a Row> {
    let winner = model.winners.get(&task.id).map(String::as_str);
    let prompt = Some(winner.unwrap_or(first_prompt(task)));
    Some(&run.rows[run.place_of((&task.id, &model.player, prompt))?])
}

fn first_prompt(task: &TaskRecord) -> &str {
    task.prompts.first().map_or("", String::as_str)
}

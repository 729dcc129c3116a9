//! The one run on `test`, which alone gives a search its verdict.

use std::sync::Arc;

use super::variant::Origin;
use crate::analysis::TaskPairs;
use crate::base::InputError;
use crate::play::RowKey;
use crate::prompt::Prompt;
use crate::results::{Row, Run, Search, Status, TestedPrompt};
use crate::suite::{ModelIndex, ModelSeat, Plan, PlannedRow, TaskIndex};

/// The searched model is the first that its plan loads.
const PLAYER: ModelIndex = ModelIndex(0);

/// A prompt, and the one of the task's own whose options it has.
#[derive(Clone, Copy)]
pub struct Finalist<'a> {
    pub prompt: &'a Arc<Prompt>,
    pub origin: &'a Origin,
}

/// The row in which the searched model plays as `name`.
pub fn player_row(plan: &Plan, name: &str, prompt: &Arc<Prompt>) -> PlannedRow {
    model_row(plan, PLAYER, name, prompt)
}

pub fn model_row(plan: &Plan, model: ModelIndex, name: &str, prompt: &Arc<Prompt>) -> PlannedRow {
    let (task, player) = (&plan.record.tasks[0].id, &plan.record.models[model].player);
    let prompt = Arc::clone(prompt);
    PlannedRow {
        key: RowKey::new(task, player, Some(name)),
        task: TaskIndex(0),
        player: Some(ModelSeat { model, prompt }),
        rival: None,
    }
}

/// Gives the plan these two prompts in place of the task's own. Its controls stay.
pub fn seat(plan: &mut Plan, finalists: [Finalist<'_>; 2]) {
    let rows = finalists.map(|it| player_row(plan, it.prompt.name(), it.prompt));
    plan.rows.retain(|row| row.player.is_none());
    plan.rows.splice(..0, rows);
    plan.tasks[0].prompts = finalists.map(|it| Arc::clone(it.prompt)).into();

    let task = &mut plan.record.tasks[0];
    let opponent = task.opponent_prompt();
    task.prompts = finalists.map(|it| it.prompt.name().to_owned()).into();
    task.prompt_options
        .retain(|name, _| opponent.as_ref() == Some(name));
    let prompts = &mut plan.record.prompts;
    prompts.retain(|it| opponent.as_ref() == Some(&it.name) && !task.prompts.contains(&it.name));
    for Finalist { prompt, origin } in finalists {
        prompts.push(prompt.record());
        if origin.options != Default::default() {
            task.prompt_options
                .insert(prompt.name().to_owned(), origin.options.clone());
        }
    }
}

/// How the second prompt's request differs from the first's, on a case of `dev`.
pub async fn diff(dev: &Plan, finalists: [Finalist<'_>; 2]) -> Result<String, InputError> {
    let old = request_text(dev, finalists[0]).await?;
    let new = request_text(dev, finalists[1]).await?;
    let diff = similar::TextDiff::from_lines(&old, &new);
    let [old_name, new_name] = finalists.map(|it| it.prompt.name());
    let mut unified = diff.unified_diff();
    Ok(unified
        .context_radius(1)
        .header(old_name, new_name)
        .to_string())
}

async fn request_text(dev: &Plan, finalist: Finalist<'_>) -> Result<String, InputError> {
    let case = dev.tasks[0].game.cases().fetch(0).await?;
    let round = case.rounds[0];
    let preview = dev.preview(TaskIndex(0), finalist.prompt, case, round);
    let Some(preview) = preview.await? else {
        return Ok(String::new());
    };
    let mut text = String::new();
    for message in &preview.messages {
        let images = "[image]\n".repeat(message.images.len());
        text += &format!("[{}]\n{images}{}\n", message.role, message.content);
    }
    if let Some(prefill) = &preview.prefill {
        text += &format!("[prefill]\n{prefill}\n");
    }
    text += &format!("[retry]\n{}\n", preview.retry.content);
    if finalist.origin.options != Default::default() {
        text += &format!(
            "[options]\n{}\n",
            serde_json::json!(finalist.origin.options)
        );
    }
    Ok(text)
}

/// Takes the verdict from the run, if that is complete.
pub fn record(search: &mut Search, run: &Run) {
    search.status = run.status;
    search.test.usage = run.usage;
    search.warnings.extend(run.warnings.iter().cloned());
    let ([base, new, ..], Status::Complete) = (&run.rows[..], run.status) else {
        search.faults.clone_from(&run.faults);
        return;
    };
    let findings = TaskPairs::of(run, &run.suite.tasks[0]).between([base, new]);
    let finding = findings.into_iter().next().unwrap_or_default();
    let tested = |row: &Row, value| TestedPrompt {
        prompt: row.prompt.clone().unwrap_or_default(),
        value,
        episodes: row.episodes,
        usage: row.usage,
    };
    search.test.base = Some(tested(base, finding.base));
    search.test.new = Some(tested(new, finding.new));
    search.metric = finding.metric;
    search.verdict = Some(finding.verdict);
    search.difference = finding.difference;
    search.interval = finding.interval;
}

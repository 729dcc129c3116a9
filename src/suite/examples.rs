//! Refuses a prompt that shows one of its task's own cases as an example, and so gives its answer.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Task;
use crate::base::InputError;
use crate::base::text::{squeezed, stands_in};
use crate::episode::scene;
use crate::play::{Case, Referee, State};
use crate::prompt::Prompt;
use crate::results::{Message, Role, TaskRecord};

/// A shorter position, such as a single number, may stand in a prompt by chance.
const MIN_LENGTH: usize = 8;
/// A word with this many slashes is taken for a board, whose rows they join.
const MIN_SLASHES: usize = 4;
/// A generated puzzle can take a second to make, so only so many are made for this check.
const MAX_GENERATED: usize = 60;

pub async fn check(record: &TaskRecord, task: &Task) -> Result<(), InputError> {
    let Some(first) = open(task, task.cases().next()).await else {
        return Ok(());
    };
    for prompt in &task.prompts {
        let messages = prompt.ask(scene(&record.vars, &first))?;
        // Looking at every case takes time, so it is spared where no example can be.
        if !has_examples(&messages, &first.state().position()) {
            continue;
        }
        let fixed = FixedText::of(prompt, record, &messages);
        if let Some(case) = shown_case(&fixed, record, task).await {
            let error = InputError::new(format!(
                "an example of the prompt {} is the case {case}, which the task {} plays",
                prompt.name(),
                record.id
            ));
            let help = "use a position that the task does not play, such as one from the other \
                        half of a `split`";
            return Err(prompt.in_block("examples", error.help(help)));
        }
    }
    Ok(())
}

/// `None` after a game's fault, which the run will meet again and count.
async fn open(task: &Task, case: Option<Case>) -> Option<Referee> {
    let case = case?;
    let round = *case.rounds.first()?;
    task.referee(case, round).await.ok()
}

/// Whether a request has example turns, or a board other than that of its own position.
fn has_examples(messages: &[Message], position: &str) -> bool {
    let has_turns = messages.iter().any(|it| it.role == Role::Assistant);
    let own = boards(position).next();
    let is_other = |board: &str| own.is_some_and(|own| !board.contains(own));
    has_turns || texts(messages).flat_map(boards).any(is_other)
}

fn texts(messages: &[Message]) -> impl Iterator<Item = &str> {
    messages.iter().map(|message| message.content.as_str())
}

fn boards(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace()
        .filter(|word| word.matches('/').count() >= MIN_SLASHES)
}

/// What a prompt sends whatever the position: text that both its author wrote and a request holds.
struct FixedText {
    written: String,
    sent: String,
}

impl FixedText {
    fn of(prompt: &Prompt, record: &TaskRecord, messages: &[Message]) -> Self {
        let templates = prompt.record().templates;
        let mut written: Vec<&str> = templates.values().map(String::as_str).collect();
        let mut values: Vec<&Value> = record.vars.values().collect();
        while let Some(value) = values.pop() {
            match value {
                Value::String(text) => written.push(text),
                Value::Array(items) => values.extend(items),
                Value::Object(fields) => values.extend(fields.values()),
                _ => {}
            }
        }
        Self {
            written: squeezed(&written.join(" ")),
            sent: squeezed(&Vec::from_iter(texts(messages)).join(" ")),
        }
    }

    fn holds(&self, form: &str) -> bool {
        form.len() >= MIN_LENGTH && stands_in(form, &self.written) && stands_in(form, &self.sent)
    }
}

/// The id of a case that the text shows. What all cases share, such as an empty board or the
/// rules, gives none of them away.
async fn shown_case(fixed: &FixedText, record: &TaskRecord, task: &Task) -> Option<String> {
    let mut cases_by_form = BTreeMap::<String, Vec<String>>::new();
    let count = if record.generated {
        task.case_count.min(MAX_GENERATED)
    } else {
        task.game.cases().within_reach(task.case_count)
    };
    for case in task.cases().take(count) {
        let Some(referee) = open(task, Some(case)).await else {
            continue;
        };
        let state = referee.state();
        let mut forms = position_forms(state);
        if count > 1 {
            forms.extend(diagrams(state));
        }
        forms.sort();
        forms.dedup();
        for form in forms.into_iter().filter(|form| fixed.holds(form)) {
            let id = referee.case().id.clone();
            cases_by_form.entry(form).or_default().push(id);
        }
    }
    let is_lone_position = count == 1 && !record.is_match();
    let telling = cases_by_form
        .into_values()
        .find(|cases| cases.len() < count || is_lone_position)?;
    telling.into_iter().next()
}

/// The position as records write it, and its board alone, since an example may count moves otherwise.
fn position_forms(state: &dyn State) -> Vec<String> {
    let position = state.position();
    let mut forms = vec![squeezed(&position)];
    if !position.contains('\n') {
        forms.extend(boards(&position).take(1).map(str::to_owned));
    }
    forms
}

/// The variables that take several lines, as a drawing of the board does.
fn diagrams(state: &dyn State) -> Vec<String> {
    let variables = state.variables();
    let texts = variables.values().filter_map(Value::as_str);
    texts
        .filter(|text| text.contains('\n'))
        .map(squeezed)
        .collect()
}

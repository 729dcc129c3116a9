//! Renders a task's prompts with no model: to check them, to show them and to price them.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::{ModelSeat, Plan, PlannedModel, Task, TaskIndex, prompt_options};
use crate::base::InputError;
use crate::episode::{built_in_move, random_move, reply_schema, scene, tool};
use crate::model::{Features, Tool};
use crate::play::{Case, OpponentKind, Referee, Round, Seat, reply};
use crate::prompt::{Prompt, Scene};
use crate::results::{By, Conversation, Message, PromptOptions, Role, TaskRecord};

/// Several positions are rendered, since a template may branch on the colour or the moves so far.
const CHECKED_CASES: usize = 2;
const CHECKED_MOVES: usize = 4;

/// The player's first request in one round, and what would follow a reply that gives no move.
pub struct Preview {
    pub messages: Vec<Message>,
    pub retry: Message,
    pub prefill: Option<String>,
    pub reply_schema: Option<Value>,
    pub tool: Option<Tool>,
}

impl Preview {
    /// Whether this request of the prompt holds an image, or a later one may.
    fn has_image(&self, prompt: &Prompt) -> bool {
        self.images().next().is_some() || prompt.calls_image()
    }

    /// The positions of its images.
    pub fn images(&self) -> impl Iterator<Item = &str> {
        let messages = self.messages.iter().chain([&self.retry]);
        (messages.flat_map(|message| &message.images)).map(|image| image.position.as_str())
    }
}

/// What the requests of each of a task's prompts hold, by the prompt's name.
#[derive(Default)]
pub struct Needs(BTreeMap<String, Requests>);

#[derive(Default)]
struct Requests {
    features: Features,
    positions: HashSet<String>,
    /// Each different conversation that began in those positions.
    conversations: Vec<Vec<Message>>,
}

impl Needs {
    /// Refuses a model that cannot serve its prompt.
    pub fn check<'s>(
        &self,
        seats: impl Iterator<Item = &'s ModelSeat>,
        models: &[PlannedModel],
    ) -> Result<(), InputError> {
        for ModelSeat { model, prompt } in seats {
            let features = (self.0.get(prompt.name()).map(|it| it.features)).unwrap_or_default();
            (models[model.0].spec.check_features(features)).map_err(|mut error| {
                error.message = format!("with the prompt {}, {}", prompt.name(), error.message);
                error
            })?;
        }
        Ok(())
    }

    /// The prompts that asked the very same in different positions.
    pub fn blind_prompts(&self) -> impl Iterator<Item = &str> {
        (self.0.iter())
            .filter(|(_, it)| it.positions.len() > 1 && it.conversations.len() == 1)
            .map(|(name, _)| name.as_str())
    }

    fn add(&mut self, prompt: &Prompt, record: &TaskRecord, preview: &Preview, position: String) {
        let options = record.options_of(prompt.name());
        let requests = self.0.entry(prompt.name().to_owned()).or_default();
        requests.positions.insert(position);
        if !requests.conversations.contains(&preview.messages) {
            requests.conversations.push(preview.messages.clone());
        }
        let features = &mut requests.features;
        let has_examples = preview.messages.iter().any(|it| it.role == Role::Assistant);
        features.turns |= has_examples || options.conversation == Conversation::Game;
        features.image |= preview.has_image(prompt);
        features.tool |= preview.tool.is_some();
        features.reply_schema |= preview.reply_schema.is_some();
        features.prefill |= preview.prefill.is_some();
    }
}

impl Plan {
    /// `None` when the round ends before the player's first turn.
    pub async fn preview(
        &self,
        task: TaskIndex,
        prompt: &Prompt,
        case: Case,
        round: Round,
    ) -> Result<Option<Preview>, InputError> {
        let (record, task) = (&self.record.tasks[task], &self.tasks[task]);
        let mut referee = task.referee(case, round).await?;
        while referee.turn() == Some(By::Opponent) {
            // What a model or a rung would play is not known yet, so a random move stands in.
            let chosen = match task.game.opponent() {
                OpponentKind::BuiltIn => {
                    built_in_move(task.game.as_ref(), task.seed, Seat::Opponent, &referee).await
                }
                _ => random_move(task.seed, &referee),
            };
            let ruling = referee.rule_on_move(&chosen?).await?;
            ruling.map_err(|illegal| InputError::new(illegal.0))?;
        }
        let preview = |_| render(prompt, record, task, &referee);
        referee.turn().map(preview).transpose()
    }
}

/// Checks the variables of every prompt of a task, and renders each in a few positions.
/// Their options go into the record.
pub async fn check_prompts(record: &mut TaskRecord, task: &Task) -> Result<Needs, InputError> {
    let (mut variables_are_checked, mut needs) = (false, Needs::default());
    record.prompt_options.clear();
    for case in task.cases().take(CHECKED_CASES) {
        let Some(&round) = case.rounds.first() else {
            continue;
        };
        let mut referee = task.referee(case, round).await?;
        for _ in 0..CHECKED_MOVES {
            if referee.turn().is_none() {
                break;
            }
            for prompt in task.all_prompts() {
                if !variables_are_checked {
                    prompt.check_variables(&scene(&record.vars, &referee))?;
                    check_essentials(prompt, task, scene(&record.vars, &referee))?;
                }
                record_options(prompt, record, &referee, !variables_are_checked)?;
                let preview = render(prompt, record, task, &referee)?;
                needs.add(prompt, record, &preview, referee.state().position());
            }
            variables_are_checked = true;
            let Ok(chosen) = random_move(task.seed, &referee) else {
                break;
            };
            // The run will meet a game's fault again, and count it.
            if !matches!(referee.rule_on_move(&chosen).await, Ok(Ok(()))) {
                break;
            }
        }
    }
    Ok(needs)
}

/// A prompt's options hold for its whole task, so that no reply can change them.
fn record_options(
    prompt: &Prompt,
    record: &mut TaskRecord,
    referee: &Referee,
    is_first: bool,
) -> Result<(), InputError> {
    let read = |scene: Scene<'_>| {
        let text = prompt.options(&scene)?.unwrap_or_default();
        prompt_options::read(&text).map_err(|error| prompt.in_block("options", error))
    };
    let first = scene(&record.vars, referee);
    let later = Scene {
        attempt: 2,
        round: first.round + 1,
        ..first.clone()
    };
    let (options, later) = (read(first)?, read(later)?);
    if is_first && options != PromptOptions::default() {
        (record.prompt_options).insert(prompt.name().to_owned(), options.clone());
    }
    if options != later || options != *record.options_of(prompt.name()) {
        let error = InputError::new("the options change from one request to the next")
            .help("let them depend on nothing but the task's `vars`");
        return Err(prompt.in_block("options", error));
    }
    Ok(())
}

/// Refuses a prompt that renders the same without the game's essential variables.
fn check_essentials(prompt: &Prompt, task: &Task, mut scene: Scene<'_>) -> Result<(), InputError> {
    let names = task.game.essential_variables();
    let whole = prompt.ask(scene.clone())?;
    for name in names {
        scene.game.insert((*name).to_owned(), "".into());
    }
    let shows_board = whole.iter().any(|message| !message.images.is_empty());
    if names.is_empty() || shows_board || !prompt.ask(scene).is_ok_and(|without| without == whole) {
        return Ok(());
    }
    let (prompt, names) = (prompt.name(), names.join("` or `"));
    Err(InputError::new(format!(
        "the prompt {prompt} does not show `{names}`, so its cases could not be answered"
    ))
    .help("add one of them to the template, as the built-in default prompt does"))
}

fn render(
    prompt: &Prompt,
    record: &TaskRecord,
    task: &Task,
    referee: &Referee,
) -> Result<Preview, InputError> {
    let (options, state) = (record.options_of(prompt.name()), referee.state());
    let first = scene(&record.vars, referee);
    let second = Scene {
        attempt: 2,
        ..first.clone()
    };
    let preview = Preview {
        prefill: prompt.prefill(&first)?,
        messages: prompt.ask(first)?,
        retry: prompt.retry(second, &reply::no_move(state))?,
        reply_schema: reply_schema(task.game.as_ref(), options, state),
        tool: tool(options, state),
    };
    if preview.has_image(prompt) && task.rules.picture(&state.position()).is_none() {
        let error = InputError::new(format!("the game {} has no image", record.game));
        return Err(prompt.in_block("user", error.help("take `image()` out of the prompt")));
    }
    Ok(preview)
}

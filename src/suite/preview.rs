//! Renders a task's prompts with no model: to check them, to show them and to price them.

use super::{Plan, Task};
use crate::base::InputError;
use crate::play::{Case, Limits, Referee, Round, reply};
use crate::prompt::{Prompt, Scene};
use crate::results::{By, Message, TaskRecord};

/// Several positions are rendered, since a template may branch on the colour or the moves so far.
const CHECKED_CASES: usize = 2;
const CHECKED_MOVES: usize = 4;

/// The player's first request in one round, and what would follow a reply that gives no move.
pub struct Preview {
    pub messages: Vec<Message>,
    pub retry: Message,
}

impl Plan {
    /// `None` when the round ends before the player's first turn.
    pub async fn preview(
        &self,
        task: usize,
        prompt: &Prompt,
        case: Case,
        round: Round,
    ) -> Result<Option<Preview>, InputError> {
        let (record, task) = (&self.record.tasks[task], &self.tasks[task]);
        let limits = Limits::of(&*task.rules, None);
        let mut referee = Referee::open(&*task.rules, case, round, limits).await?;
        while referee.turn() == Some(By::Opponent) {
            // What a model opponent would play is not known, so a random move stands in.
            let chosen = match task.opponent {
                Some(_) => task.random_move(&referee),
                None => task.built_in_move(&referee, None).await,
            };
            (referee.rule_on_move(&chosen?).await?)
                .map_err(|illegal| InputError::new(illegal.0))?;
        }
        (referee.turn().map(|_| render(prompt, record, &referee))).transpose()
    }
}

/// Checks the variables of every prompt of a task, and renders each in a few positions.
pub async fn check_prompts(record: &TaskRecord, task: &Task) -> Result<(), InputError> {
    let opponent = task.opponent.iter().map(|seat| &seat.prompt);
    let prompts: Vec<_> = task.prompts.iter().chain(opponent).collect();
    let mut variables_are_checked = false;
    for case in task.cases().take(CHECKED_CASES) {
        let Some(&round) = case.rounds.first() else {
            continue;
        };
        let limits = Limits::of(&*task.rules, None);
        let mut referee = Referee::open(&*task.rules, case, round, limits).await?;
        for _ in 0..CHECKED_MOVES {
            if referee.turn().is_none() {
                break;
            }
            for prompt in &prompts {
                if !variables_are_checked {
                    prompt.check_variables(&scene(record, &referee))?;
                    check_essentials(prompt, task, scene(record, &referee))?;
                }
                render(prompt, record, &referee)?;
            }
            variables_are_checked = true;
            let Ok(chosen) = task.random_move(&referee) else {
                break;
            };
            // The run will meet a game's fault again, and count it.
            if !matches!(referee.rule_on_move(&chosen).await, Ok(Ok(()))) {
                break;
            }
        }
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
    if names.is_empty() || !prompt.ask(scene).is_ok_and(|without| without == whole) {
        return Ok(());
    }
    let (prompt, names) = (prompt.name(), names.join("` or `"));
    Err(InputError::new(format!(
        "the prompt {prompt} does not show `{names}`, so its cases could not be answered"
    ))
    .help("add one of them to the template, as the built-in default prompt does"))
}

/// What a template is given for the referee's next attempt.
pub fn scene<'t>(task: &'t TaskRecord, referee: &Referee) -> Scene<'t> {
    Scene {
        game: referee.state().variables(),
        vars: &task.vars,
        round: referee.round().number,
        attempt: referee.rejected().len() as u32 + 1,
    }
}

fn render(prompt: &Prompt, task: &TaskRecord, referee: &Referee) -> Result<Preview, InputError> {
    let first = scene(task, referee);
    let second = Scene {
        attempt: 2,
        ..first.clone()
    };
    Ok(Preview {
        messages: prompt.ask(first)?,
        retry: prompt.retry(second, &reply::no_move(referee.state()))?,
    })
}

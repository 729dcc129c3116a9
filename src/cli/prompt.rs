//! `evalrun prompt`

use serde::Serialize;

use super::run::{CaseFlags, SuiteChoice};
use super::{Exit, output};
use crate::base::text::one_line;
use crate::base::{InputError, names};
use crate::play::{Case, Round};
use crate::results::Message;
use crate::suite::{self, Document, Purpose, Task};

/// Print a suite's prompts exactly as a model would get them, the retry message too
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun prompt suites/nightly.yaml                   the first case of every task
  evalrun prompt suites/nightly.yaml --task chess --prompt chess/blind --case 3")]
pub struct Args {
    /// The case, by its id or its number from 1 [default: each task's first]
    #[arg(long, value_name = "CASE")]
    case: Option<String>,
    /// The round [default: the case's first]
    #[arg(long, value_name = "N")]
    round: Option<u32>,
    /// Print the messages as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    choice: SuiteChoice,
    #[command(flatten)]
    cases: CaseFlags,
}

#[derive(Serialize)]
struct Shown {
    task: String,
    prompt: String,
    case: String,
    round: u32,
    messages: Vec<Message>,
    /// What follows a reply that names no move.
    retry: Message,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let document = Document::read(&args.choice.suite)?;
    let overrides = args.choice.overrides(args.cases.overrides());
    let plan = suite::load(&document, &overrides, Purpose::Reading).await?;
    let mut shown = Vec::new();
    for (place, task) in plan.tasks.iter().enumerate() {
        let Some((case, round)) = choose(task, &args) else {
            continue;
        };
        for prompt in &task.prompts {
            let preview = plan.preview(place, prompt, case.clone(), round).await?;
            shown.extend(preview.map(|preview| Shown {
                task: plan.record.tasks[place].id.clone(),
                prompt: prompt.name().to_owned(),
                case: case.id.clone(),
                round: round.number,
                messages: preview.messages,
                retry: preview.retry,
            }));
        }
    }
    if shown.is_empty() {
        return Err(nothing_chosen(&plan.tasks, &args));
    }
    match args.json {
        true => output::json(&shown)?,
        false => output::say(shown.iter().map(text).collect::<Vec<_>>().join("\n")),
    }
    Ok(Exit::Passed)
}

fn choose(task: &Task, args: &Args) -> Option<(Case, Round)> {
    let with_round = |case: Case| {
        let mut rounds = case.rounds.iter().copied();
        let round = rounds.find(|round| args.round.is_none_or(|number| number == round.number))?;
        Some((case, round))
    };
    let Some(wanted) = &args.case else {
        return task.cases().find_map(with_round);
    };
    let by_number = || {
        task.cases()
            .nth(wanted.parse::<usize>().ok()?.checked_sub(1)?)
    };
    task.cases()
        .find(|case| case.id == *wanted)
        .or_else(by_number)
        .and_then(with_round)
}

fn nothing_chosen(tasks: &[Task], args: &Args) -> InputError {
    let ids = || tasks.iter().flat_map(Task::cases).map(|case| case.id);
    match (&args.case, args.round) {
        (Some(case), None) => names::unknown("case", case, ids()).in_file("--case"),
        (Some(case), Some(round)) => {
            InputError::new(format!("no case `{case}` has a round {round}"))
        }
        (None, Some(round)) => InputError::new(format!("no task has a round {round}")),
        (None, None) => InputError::new("the first case ends before the player's first turn"),
    }
}

fn text(shown: &Shown) -> String {
    let Shown {
        task,
        prompt,
        case,
        round,
        ..
    } = shown;
    let title = format!("task {task}, prompt {prompt}, case {case}, round {round}");
    let mut text = format!("=== {}\n", one_line(&title));
    for message in &shown.messages {
        text += &format!("--- {}\n{}\n", message.role, message.content);
    }
    text + &format!(
        "--- retry, after a reply that names no move\n{}\n",
        shown.retry.content
    )
}

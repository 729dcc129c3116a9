//! `evalrun prompt`

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use super::run::{CaseFlags, SuiteChoice};
use super::{Exit, output, overwrite};
use crate::base::text::one_line;
use crate::base::{InputError, files, names};
use crate::play::picture::Picture;
use crate::play::{Case, Round};
use crate::results::{Message, Piece, PromptOptions};
use crate::suite::{self, Document, Purpose, Task, TaskIndex};

/// A mistyped id is compared with those of this many cases of each task.
const MAX_SUGGESTED_CASES: usize = 10_000;

/// Print a suite's prompts exactly as a model would get them, the retry message too
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun prompt suites/nightly.yaml                   the first case of every task
  evalrun prompt suites/nightly.yaml --task chess --prompt chess/blind --case 3
  evalrun prompt suites/prompt-lab.yaml --task chess --prompt chess/image --image board.png")]
pub struct Args {
    /// The case, by its id or its number from 1 [default: each task's first]
    #[arg(long, value_name = "CASE")]
    case: Option<String>,
    /// The round [default: the case's first]
    #[arg(long, value_name = "N")]
    round: Option<u32>,
    /// Write the board's image to this PNG file, as it is sent
    #[arg(long, value_name = "FILE")]
    image: Option<PathBuf>,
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
    options: PromptOptions,
    prefill: Option<String>,
    tool: Option<Value>,
    reply_schema: Option<Value>,
    /// All images of one request show the same position.
    #[serde(skip)]
    picture: Option<Picture>,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let document = Document::read(&args.choice.suite)?;
    let overrides = args.choice.overrides(args.cases.overrides());
    let plan = suite::load(&document, &overrides, Purpose::Reading).await?;
    let mut shown = Vec::new();
    for (place, task) in TaskIndex::enumerate(&plan.tasks) {
        let Some((case, round)) = choose(task, &args) else {
            continue;
        };
        for prompt in &task.prompts {
            let Some(preview) = plan.preview(place, prompt, case.clone(), round).await? else {
                continue;
            };
            let record = &plan.record.tasks[place];
            let picture = (preview.images().next()).and_then(|it| task.rules.picture(it));
            let tool = preview.tool.map(|it| {
                json!({"name": it.name, "description": it.description, "parameters": it.parameters})
            });
            shown.push(Shown {
                task: record.id.clone(),
                prompt: prompt.name().to_owned(),
                case: case.id.clone(),
                round: round.number,
                messages: preview.messages,
                retry: preview.retry,
                options: record.options_of(prompt.name()).clone(),
                prefill: preview.prefill,
                tool,
                reply_schema: preview.reply_schema,
                picture,
            });
        }
    }
    if shown.is_empty() {
        return Err(nothing_chosen(&plan.tasks, &args));
    }
    if let Some(path) = &args.image {
        write_image(&shown, path)?;
    }
    if args.json {
        output::json(&shown)?;
    } else {
        output::say(shown.iter().map(text).collect::<Vec<_>>().join("\n"));
    }
    Ok(Exit::Passed)
}

fn write_image(shown: &[Shown], path: &Path) -> Result<(), InputError> {
    overwrite::check("--image", path, &[])?;
    let pictures = shown.iter().flat_map(|it| &it.picture);
    let pngs: HashSet<Vec<u8>> = pictures.map(Picture::png).collect();
    let error = match &Vec::from_iter(pngs)[..] {
        [png] => return files::write_bytes(path, png),
        [] => InputError::new("no chosen prompt has an image")
            .help("choose one that calls `image()` with --prompt"),
        several => InputError::new(format!("the chosen tasks have {} images", several.len()))
            .help("choose one with --task"),
    };
    Err(error.in_file("--image"))
}

fn choose(task: &Task, args: &Args) -> Option<(Case, Round)> {
    let cases = task.game.cases();
    let with_round = |index: usize| {
        let mut rounds = cases.outline(index).rounds.into_iter();
        let round = rounds.find(|round| args.round.is_none_or(|number| number == round.number))?;
        Some((cases.get(index), round))
    };
    let Some(wanted) = &args.case else {
        // All the puzzles of a generated set have the same rounds.
        let searched = if cases.is_generated() {
            1
        } else {
            task.case_count
        };
        return (0..searched).find_map(with_round);
    };
    let by_number = || wanted.parse::<usize>().ok()?.checked_sub(1);
    let index = cases.index_of(wanted, task.case_count).or_else(by_number)?;
    if index >= cases.within_reach(task.case_count) {
        return None;
    }
    with_round(index)
}

fn nothing_chosen(tasks: &[Task], args: &Args) -> InputError {
    let first_ids = |task: &Task| -> Vec<String> {
        let indices = 0..task.case_count.min(MAX_SUGGESTED_CASES);
        indices.map(|at| task.game.cases().outline(at).id).collect()
    };
    let ids = || tasks.iter().flat_map(first_ids);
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
    let title = format!(
        "task {}, prompt {}, case {}, round {}",
        shown.task, shown.prompt, shown.case, shown.round
    );
    let mut text = format!("=== {}\n", one_line(&title));
    let mut add = |heading: &str, part: &str| text += &format!("--- {heading}\n{part}\n");
    if shown.options != PromptOptions::default() {
        add("options", &options_text(&shown.options));
    }
    for (heading, value) in [("tool", &shown.tool), ("reply schema", &shown.reply_schema)] {
        value.iter().for_each(|it| add(heading, &it.to_string()));
    }
    for message in &shown.messages {
        add(&message.role.to_string(), &content(message, shown));
    }
    shown.prefill.iter().for_each(|it| add("prefill", it));
    let retry = content(&shown.retry, shown);
    add("retry, after a reply that names no move", &retry);
    text
}

fn options_text(options: &PromptOptions) -> String {
    let (conversation, answer, votes) = (options.conversation, options.answer, options.votes);
    let pattern = (options.pattern.as_ref()).map_or(String::new(), |it| format!("\npattern: {it}"));
    format!("conversation: {conversation}\nanswer: {answer}\nvotes: {votes}{pattern}")
}

fn content(message: &Message, shown: &Shown) -> String {
    let [width, height] = shown.picture.as_ref().map_or([0; 2], Picture::size);
    let written = |piece| match piece {
        Piece::Text(text) => str::to_owned(text),
        Piece::Image(_) => format!("[image: the position, {width} by {height} pixels]"),
    };
    message.pieces().into_iter().map(written).collect()
}

//! `evalrun game`

use std::path::Path;

use serde_json::{Map, Value, json};

use super::{Exit, output};
use crate::base::{InputError, files, settings};
use crate::games::Registry;
use crate::games::outside::{DEFAULT_MAX_MOVES, EXAMPLE, Exam, FOLDER, Findings};
use crate::suite::{self, Document, Overrides, Purpose};

/// Start a game of your own, or check one
#[derive(clap::Subcommand)]
#[command(after_help = "\
Examples:
  evalrun game new my-game
  evalrun game check my-game
  evalrun game check openspiel --settings '{game: othello}'")]
pub enum Action {
    New(NewArgs),
    Check(CheckArgs),
}

/// Write a small, complete game in Python to start from, and a suite that plays it
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  evalrun game new my-game && evalrun suites/my-game.yaml")]
pub struct NewArgs {
    /// What suites will call the game
    name: String,
}

/// Try a game's program: it must repeat, end, accept its own moves and refuse a made-up one
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun game check my-game
  evalrun game check reasoning-gym --settings '{game: countdown, max_numbers: 4}'")]
pub struct CheckArgs {
    /// The game in games/NAME.toml, or `openspiel` or `reasoning-gym`
    name: String,
    /// The game's settings, as a task would write them, in YAML or JSON. Repeat it to check several
    #[arg(long, value_name = "YAML", default_value = "{}")]
    settings: Vec<String>,
    /// The games to play, each with a seed of its own
    #[arg(long, value_name = "N", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=100_000))]
    rounds: u32,
    /// The moves within which random play must end
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_MOVES)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=100_000))]
    max_moves: u32,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(action: Action) -> Result<Exit, InputError> {
    match action {
        Action::New(args) => new(&args.name),
        Action::Check(args) => check(args).await,
    }
}

fn new(name: &str) -> Result<Exit, InputError> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) || !name.chars().all(is_plain) {
        return Err(InputError::new(format!("{name:?} cannot be a game's name"))
            .help("use letters and digits, with `-` or `_` between them"));
    }
    if Registry::built_in().plugin(name).is_ok() {
        let message = format!("{name} is a built-in game");
        return Err(InputError::new(message).help("choose another name"));
    }
    let suite = format!("suites/{name}.yaml");
    let definition = format!("command = \"python3 {name}.py\"\n");
    let tasks = format!("tasks:\n  - game: \"{name}\"\n    rounds: 20\n");
    let written = [
        (format!("{FOLDER}/{name}.toml"), definition.as_str()),
        (format!("{FOLDER}/{name}.py"), EXAMPLE),
        (suite.clone(), &tasks),
    ];
    for (path, _) in &written {
        if Path::new(path).symlink_metadata().is_ok() {
            let error = InputError::new(format!("{path} exists already"));
            return Err(error.help("choose another name, or move that file away"));
        }
    }
    for (path, content) in &written {
        files::write_bytes(Path::new(path), content.as_bytes())?;
    }
    output::say(format!(
        "Wrote {FOLDER}/{name}.toml, {FOLDER}/{name}.py and {suite}. The game is Connect Four until \
         you change it. Try:\n  evalrun game check {name}\n  evalrun play {name}\n  evalrun {suite}"
    ));
    Ok(Exit::Passed)
}

/// With several settings, one that the game refuses does not keep the others from their exams.
async fn check(args: CheckArgs) -> Result<Exit, InputError> {
    let all_settings = args.settings.iter().map(|text| read_settings(text));
    let all_settings: Result<Vec<_>, _> = all_settings.collect();
    let all_settings = all_settings.map_err(|error| error.in_file("--settings"))?;
    let mut document = Document::built(Value::Null);
    let game = document.games.outside(&args.name)?;
    let exam = Exam::new(game, args.rounds, args.max_moves)?;
    let (mut exit, mut exams) = (Exit::Passed, Vec::new());
    for settings in &all_settings {
        let examined = examine(&exam, &mut document, &args.name, settings).await;
        let name = if settings.is_empty() {
            args.name.clone()
        } else {
            format!("{} with {}", args.name, json!(settings))
        };
        match &examined {
            Err(error) if all_settings.len() == 1 => return Err(error.clone()),
            Err(_) => exit = Exit::BadInput,
            Ok(it) if it.failure.is_some() && exit == Exit::Passed => exit = Exit::Failed,
            Ok(_) => {}
        }
        match examined {
            Ok(findings) if args.json => {
                exams.push(json!({"settings": settings, "findings": findings}))
            }
            Err(error) if args.json => {
                exams.push(json!({"settings": settings, "error": error.to_string()}))
            }
            Ok(findings) => tell(&name, &findings),
            Err(error) => output::error(error),
        }
    }
    if args.json {
        output::json(&json!({"game": args.name, "exams": exams}))?;
    }
    Ok(exit)
}

async fn examine(
    exam: &Exam,
    document: &mut Document,
    name: &str,
    settings: &Map<String, Value>,
) -> Result<Findings, InputError> {
    let mut findings = exam.run(document.games.outside(name)?, settings).await?;
    if let Some(task) = &findings.task {
        // This draws cases with their openings, and renders the game's prompt.
        document.value = json!({"tasks": [task]});
        match suite::load(document, &Overrides::default(), Purpose::Reading).await {
            Ok(plan) => {
                let warning = plan.tasks[0].game.warning();
                findings
                    .warnings
                    .extend(warning.map(|it| format!("the game {it}")));
            }
            Err(error) => findings.failure = Some(error.to_string()),
        }
    }
    Ok(findings)
}

fn tell(name: &str, findings: &Findings) {
    findings.passed.iter().for_each(output::say);
    findings.warnings.iter().for_each(output::warning);
    output::say(match &findings.failure {
        None => format!("The game {name} passes."),
        Some(failure) => format!("The game {name} fails: {failure}"),
    });
}

fn read_settings(text: &str) -> Result<Map<String, Value>, InputError> {
    let read = settings::read(&suite::parse_yaml(text)?.0);
    read.map_err(|error: InputError| {
        error.help("write them as in '{game: othello}' or '{size: 5}'")
    })
}

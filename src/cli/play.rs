//! `evalrun play`

use std::io::{self, BufRead, Read};
use std::path::Path;

use serde_json::{Value, json};

use super::{Exit, output};
use crate::base::{Digest, Fault, InputError};
use crate::episode::{Need, OpenEpisode, Side};
use crate::games::outside::Outside;
use crate::play::{OpponentKind, Round, Syntax, reply};
use crate::results::{By, Color};
use crate::run::journal::EpisodeId;
use crate::run::{EpisodeError, Models, Options};
use crate::suite::{self, Document, ModelIndex, Overrides, Purpose, TaskIndex};

const MAX_LINE_BYTES: u64 = 4096;

/// Play a match in the terminal, in the place of a model
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun play gomoku --opponent hard
  evalrun play chess --color black
  evalrun play suites/nightly.yaml --task gomoku")]
pub struct Args {
    /// A game, or a suite file that has a match
    game: String,
    /// The suite's task [default: its first match]
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// A game's built-in opponent [default: random]
    #[arg(long, value_name = "LEVEL")]
    opponent: Option<String>,
    /// Your colour [default: the one that moves first]
    #[arg(long, ignore_case = true, value_parser = ["black", "white"])]
    color: Option<String>,
    /// The seed of the opening and the opponent's moves [default: a new one for each game]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let path = Path::new(&args.game);
    let document = match (path.extension(), args.opponent) {
        (Some(_), None) => Document::read(path)?,
        (Some(_), Some(_)) => {
            return Err(InputError::new("a suite names its own opponent").in_file("--opponent"));
        }
        (None, opponent) => {
            let mut document = Document::built(Value::Null);
            let keys = suite::game_keys(document.games.plugin(&args.game)?);
            if !keys.iter().any(|key| key == "opponent") {
                return Err(no_match());
            }
            // An outside game may have one player, and else has that opponent by default.
            let is_built_in = document.games.outside(&args.game).is_err();
            let opponent = opponent.as_deref().or(is_built_in.then_some("random"));
            let task = json!({"game": args.game, "opponent": opponent, "openings": "empty"});
            document.value = json!({"tasks": [task]});
            document
        }
    };
    play(&document, args.task, args.color.as_deref(), "", args.seed).await
}

/// Plays the first case of the suite's first match, or of `task`. `mark` follows the person's
/// colour, for a board that does not show colours.
pub async fn play(
    document: &Document,
    task: Option<String>,
    color: Option<&str>,
    mark: &str,
    seed: Option<u64>,
) -> Result<Exit, InputError> {
    let overrides = Overrides {
        tasks: Vec::from_iter(task),
        seed: seed.or_else(|| getrandom::u64().ok()),
        ..Overrides::default()
    };
    let plan = suite::load(document, &overrides, Purpose::Reading).await?;
    let first_match = plan.tasks.iter().position(|task| task.rules.is_match());
    let first_outside = plan.record.tasks.iter().position(Outside::played);
    let task = TaskIndex(first_match.or(first_outside).ok_or_else(no_match)?);
    let case = plan.tasks[task].game.cases().get(0);
    let color = match color.map(str::to_lowercase).as_deref() {
        _ if first_match.is_none() => None,
        Some("white") => Some(Color::White),
        Some(_) => Some(Color::Black),
        None => case.rounds[0].color,
    };
    let record = &plan.record.tasks[task];
    let opponent = record.settings.get("opponent").unwrap_or_default();
    let opponent = (opponent.as_str()).map_or_else(|| opponent.to_string(), str::to_owned);
    if let OpponentKind::Ladder(_) | OpponentKind::RoundRobin = plan.tasks[task].game.opponent() {
        return Err(InputError::new(format!(
            "`{opponent}` is no single opponent to play against"
        ))
        .help("name a level with --opponent, or another task with --task"));
    }
    let model = plan.tasks[task].opponent.as_ref().map(|seat| seat.model);
    if let Some(model) = model {
        plan.models[model].spec.require_key()?;
    }
    let options = Options::default();
    let models = Models::new(&plan, &options)?;
    if let Some(color) = color {
        output::say(format!("You are {color}{mark}, against {opponent}."));
    }
    let played = async {
        let (setup, round) = (plan.setup(task, Side::Person), Round { number: 1, color });
        take_turns(OpenEpisode::new(setup, case, round).await?, &models, model).await
    };
    let played = played.await.inspect_err(|fault| output::error(fault));
    Ok(played.map_or(Exit::Incomplete, |()| Exit::Passed))
}

fn no_match() -> InputError {
    InputError::new("only a match can be played, and this has none")
}

/// `model` is the opponent, if that is one.
async fn take_turns(
    mut episode: OpenEpisode,
    models: &Models,
    model: Option<ModelIndex>,
) -> Result<(), EpisodeError> {
    while let Some(need) = episode.need()? {
        let turn = episode.referee().turns().len();
        match need {
            Need::Move(By::Player) => {
                if take_typed_move(&mut episode).await? {
                    continue;
                }
                output::say("You left the game.");
                return Ok(());
            }
            Need::Move(_) => drop(episode.play_built_in_move().await?),
            Need::Reply(question) => {
                let model = model.ok_or(EpisodeError::NoSavedReply)?;
                let id = EpisodeId::new(Digest::default(), 0, 1);
                let reply = models.ask(id, model, &question).await?.attempt;
                episode.take_reply(question, reply).await?;
            }
        }
        let turn = episode.referee().turns().get(turn);
        if let Some(played) = turn.and_then(|turn| turn.played.as_ref()) {
            output::say(format!("The computer plays {played}."));
        }
    }
    let referee = episode.referee();
    let verdict = match referee.end().and_then(|end| end.winner) {
        _ if referee.round().color.is_none() => "The game is over.",
        None => "It is a draw.",
        winner if winner == referee.round().color => "You win.",
        Some(_) => "The computer wins.",
    };
    output::say(format!("\n{}\n\n{verdict}", referee.state().diagram()));
    Ok(())
}

/// Asks until a move is played. Returns false when the person quits or the input ends.
async fn take_typed_move(episode: &mut OpenEpisode) -> Result<bool, Fault> {
    output::say(format!("\n{}\n", episode.referee().state().diagram()));
    loop {
        let state = episode.referee().state();
        output::say(format!("Your move: {}, or q to quit.", state.form()));
        let line = read_line().unwrap_or_else(|| "q".to_owned());
        match line.trim().to_lowercase().as_str() {
            "" => continue,
            "q" | "quit" | "exit" => return Ok(false),
            _ => {}
        }
        // People often type a space for a comma.
        let with_comma = Vec::from_iter(line.split_whitespace()).join(",");
        let meant = match state.syntax() {
            Syntax::Fixed => reply::read(&line, state),
            _ => Ok(line.trim().to_owned()),
        };
        let meant = meant.or_else(|_| reply::read(&with_comma, state));
        let played = match meant {
            Ok(meant) => (episode.take_move(&meant).await?).map_err(|illegal| illegal.0),
            Err(rejection) => Err(rejection.message),
        };
        match played {
            Ok(()) => return Ok(true),
            Err(cause) => output::say(format!("Not played: {cause}.")),
        }
    }
}

fn read_line() -> Option<String> {
    let (mut input, mut line) = (io::stdin().lock(), Vec::new());
    let mut limited = input.by_ref().take(MAX_LINE_BYTES);
    limited.read_until(b'\n', &mut line).ok()?;
    if limited.limit() == 0 && !line.ends_with(b"\n") {
        input.skip_until(b'\n').ok()?;
    }
    (!line.is_empty()).then(|| String::from_utf8_lossy(&line).into_owned())
}

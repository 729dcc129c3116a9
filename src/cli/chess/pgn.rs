//! `evalrun chess pgn`

use std::path::PathBuf;

use super::flags::OutFlag;
use crate::base::text::counted;
use crate::base::{InputError, names};
use crate::cli::Exit;
use crate::games::chess::pgn;
use crate::results::{Run, read_episodes};

/// Export the games of a run's chess matches as PGN
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  evalrun chess pgn results/my-run --player gpt-5.5 --out games.pgn")]
pub struct Args {
    /// The run's folder or run.json
    run: PathBuf,
    /// Only this task, which may be one of positions; can be repeated
    #[arg(long, value_name = "ID")]
    task: Vec<String>,
    /// Only this player's games; can be repeated
    #[arg(long, value_name = "NAME")]
    player: Vec<String>,
    #[command(flatten)]
    out: OutFlag,
}

pub fn run(args: Args) -> Result<Exit, InputError> {
    let run = Run::read(&args.run)?;
    let mut tasks: Vec<_> = run.suite.tasks.iter().collect();
    tasks.retain(|task| task.game == "chess");
    check_names("chess task", &args.task, tasks.iter().map(|task| &task.id))?;
    let players = run.rows.iter().map(|row| &row.player);
    check_names("player", &args.player, players)?;
    tasks.retain(|task| {
        if args.task.is_empty() {
            task.is_match()
        } else {
            args.task.contains(&task.id)
        }
    });
    let mut games = Vec::new();
    for episode in read_episodes(&args.run)? {
        let episode = episode?;
        let place = tasks.iter().position(|task| task.id == episode.task);
        let is_wanted = args.player.is_empty() || args.player.contains(&episode.player);
        if let Some(place) = place.filter(|_| is_wanted) {
            let game = pgn::game(&run, &episode, tasks[place].settings.get("opponent"))
                .map_err(|fault| InputError::new(fault.0).in_file(args.run.display()))?;
            let row = (place, episode.player, episode.prompt);
            games.push((row, episode.round, episode.case_index, game));
        }
    }
    if games.is_empty() {
        return Err(InputError::new("holds no finished game of a chess match")
            .help("to export a task of positions, name it with --task")
            .in_file(args.run.display()));
    }
    games.sort();
    args.out.write(&counted(games.len(), "game"), |out| {
        games
            .iter()
            .try_for_each(|(.., game)| write!(out, "{game}"))
    })?;
    Ok(Exit::Passed)
}

fn check_names<'a>(
    what: &str,
    given: &[String],
    valid: impl Iterator<Item = &'a String>,
) -> Result<(), InputError> {
    let valid: std::collections::BTreeSet<_> = valid.collect();
    let unknown = given.iter().find(|name| !valid.contains(name));
    unknown.map_or(Ok(()), |name| Err(names::unknown(what, name, &valid)))
}

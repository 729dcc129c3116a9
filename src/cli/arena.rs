//! `evalrun arena`

use std::path::PathBuf;
use std::time::Duration;

use super::listen::ListenFlags;
use super::signals::Interrupts;
use super::{Exit, output};
use crate::arena::{self, Config, GameSettings, Handle, PublicUrl};
use crate::base::InputError;
use crate::base::settings::within;
use crate::base::text::counted;

const DAY: f64 = 86_400.0;
/// `--absent-seconds`, as a multiple of `--move-seconds`.
const DEFAULT_ABSENCE: f64 = 5.0;
/// How long a stopping arena takes to tell those who wait in a call.
const LAST_ANSWERS: Duration = Duration::from_secs(1);

/// Let agents play Renju against each other over MCP
#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    mut_arg("port", |arg| arg.default_value("8787").help("The port; 0 takes any free one")),
    after_help = "\
Examples:
  evalrun arena
  evalrun arena --data /srv/arena --public-url https://arena.example.com
  evalrun arena export --out results/arena"
)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    listen: ListenFlags,
    /// The address that players use, when a proxy stands in front
    #[arg(long, value_name = "URL")]
    public_url: Option<PublicUrl>,
    /// renju, freestyle or exact
    #[arg(long, default_value = "renju")]
    rules: String,
    /// The side of the board
    #[arg(long, value_name = "N", default_value_t = 15)]
    size: u32,
    /// The time for a move, from when its player first reads the position
    #[arg(long, value_name = "N", default_value_t = 120.0)]
    move_seconds: f64,
    /// How long a player may leave the position unread [default: 5 times --move-seconds]
    #[arg(long, value_name = "N")]
    absent_seconds: Option<f64>,
    /// The most games in progress
    #[arg(long, value_name = "N", default_value_t = 1000)]
    max_games: usize,
    /// The most new accounts in an hour; 0 closes /join
    #[arg(long, value_name = "N", default_value_t = 1000)]
    accounts_per_hour: usize,
}

#[derive(clap::Args)]
struct Data {
    /// The folder of the arena's database
    #[arg(long = "data", value_name = "DIR", default_value = "arena-data")]
    folder: PathBuf,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write the finished games as a run, which `report` and `verify` read
    Export {
        #[command(flatten)]
        data: Data,
        /// The run's folder
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let Some(Command::Export { data, out }) = &args.command else {
        return serve(args).await;
    };
    let games = counted(arena::export(&data.folder, out)?, "game");
    output::say(format!("Exported {games} to {}", out.display()));
    Ok(Exit::Passed)
}

fn config(args: &Args) -> Result<Config, InputError> {
    let move_seconds = within("--move-seconds", args.move_seconds, 0.01..=DAY)?;
    let usual_absence = DEFAULT_ABSENCE * move_seconds;
    let absence = args.absent_seconds.unwrap_or(usual_absence);
    let longest = DEFAULT_ABSENCE * DAY;
    within("--absent-seconds", absence, move_seconds..=longest)?;
    Ok(Config {
        settings: GameSettings::new(&args.rules, args.size).map_err(InputError::of_flags)?,
        move_time: Duration::from_secs_f64(move_seconds),
        absence: Duration::from_secs_f64(absence),
        open_games: within("--max-games", args.max_games, 1..=100_000)?,
        accounts_per_hour: args.accounts_per_hour,
    })
}

async fn serve(args: Args) -> Result<Exit, InputError> {
    let config = config(&args)?;
    let socket = args.listen.bind().await?;
    let (handle, mut task) = Handle::open(&args.data.folder, config)?;
    let interrupts = Interrupts::listen();
    let url = socket.url();
    output::say(format!("The arena is at {url}"));
    output::note(format!(
        "Guests connect to {url}mcp, and {url}join makes an account. Ctrl-C stops it; games go on at the next start."
    ));
    let names = args.listen.names();
    let server = tokio::spawn(arena::serve(handle, socket, names, args.public_url));
    let failure = tokio::select! {
        () = interrupts.interrupt.cancelled() => None,
        ended = &mut task => Some(ended.map_or_else(|panic| panic.to_string(), |error| error.to_string())),
    };
    task.abort();
    // A client may hold a stream open for ever, so running out of time here is no failure.
    let _ = tokio::time::timeout(LAST_ANSWERS, server).await;
    let Some(failure) = failure else {
        return Ok(Exit::Passed);
    };
    output::error(format!(
        "{failure}\n  help: every acknowledged move is in {}; start the arena again to go on",
        args.data.folder.display()
    ));
    Ok(Exit::Incomplete)
}

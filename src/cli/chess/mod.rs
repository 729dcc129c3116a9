//! `evalrun chess`: the game's tools, and LLMCheesBench's commands.

mod analyze;
mod benchmark;
mod engine_best;
mod flags;
mod generate;
mod list_positions;
mod pgn;
mod show_web;

use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};

use super::{Exit, game_report, output};
use crate::base::{Fault, InputError, cores};
use crate::games::chess::positions::TestPosition;

/// Chess tools: position sets, answer keys, PGN, and LLMCheesBench's commands
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Benchmark(Box<benchmark::Args>),
    EngineBest(engine_best::Args),
    ListPositions(list_positions::Args),
    Report(game_report::Args),
    Generate(generate::Args),
    Analyze(analyze::Args),
    Pgn(pgn::Args),
    ShowWeb(show_web::Args),
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    match args.command {
        Command::Benchmark(args) => benchmark::run(*args).await,
        Command::EngineBest(args) => engine_best::run(args).await,
        Command::ListPositions(args) => list_positions::run(args),
        Command::Report(args) => game_report::run(&args, "chess"),
        Command::Generate(args) => generate::run(args).await,
        Command::Analyze(args) => analyze::run(args).await,
        Command::ShowWeb(args) => show_web::run(args).await,
        Command::Pgn(args) => pgn::run(args),
    }
}

/// An engine that fails in the middle of a command leaves it incomplete.
fn incomplete(fault: Fault) -> Result<Exit, InputError> {
    output::error(fault);
    Ok(Exit::Incomplete)
}

/// Searches on all cores, and keeps the order.
async fn for_each<T>(
    entries: &[TestPosition],
    search: impl AsyncFn(&TestPosition) -> Result<T, Fault>,
) -> Result<Vec<T>, Fault> {
    let bar = progress(entries.len());
    let results = stream::iter(entries)
        .map(|entry| search(entry))
        .buffered(2 * cores());
    results.inspect(|_| bar.inc(1)).try_collect().await
}

fn progress(positions: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} positions, {eta} left");
    let bar = ProgressBar::new(positions as u64).with_finish(indicatif::ProgressFinish::AndClear);
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

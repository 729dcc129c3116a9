//! `evalrun gomoku`: the game's tools, and GomokuBench's commands.

mod benchmark;
mod brain;
mod dual;
mod play;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};

use super::{Exit, game_report};
use crate::base::InputError;
use crate::games::gomoku::{Level, MAX_SIZE, MIN_SIZE};
use crate::play::MAX_EPISODES;

/// Gomoku's tools, and GomokuBench's commands
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Benchmark(benchmark::Args),
    Dual(dual::Args),
    Play(play::Args),
    Brain(brain::Args),
    Report(game_report::Args),
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    match args.command {
        Command::Benchmark(args) => benchmark::run(args).await,
        Command::Dual(args) => dual::run(args).await,
        Command::Play(args) => play::run(args).await,
        Command::Brain(args) => brain::run(args),
        Command::Report(args) => game_report::run(&args, "gomoku"),
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "The board")]
struct BoardFlags {
    /// What wins, and what is forbidden [default: freestyle]
    #[arg(long, ignore_case = true, value_parser = ["freestyle", "exact", "renju"])]
    rules: Option<String>,
    /// The side of the board [default: 19, and 15 in Renju]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u8).range(MIN_SIZE as i64..=MAX_SIZE as i64))]
    size: Option<u8>,
    /// How points are written [default: xy]
    #[arg(long, ignore_case = true, value_parser = ["xy", "letters"])]
    notation: Option<String>,
}

impl BoardFlags {
    /// `task`, with a key for each flag that was given.
    fn added_to(&self, mut task: Value) -> Value {
        let word = |flag: &Option<String>| json!(flag.as_deref().map(str::to_lowercase));
        let keys = [
            ("rules", word(&self.rules)),
            ("size", json!(self.size)),
            ("notation", word(&self.notation)),
        ];
        for (key, value) in keys.into_iter().filter(|(_, value)| !value.is_null()) {
            task[key] = value;
        }
        task
    }
}

fn levels() -> impl TypedValueParser<Value = Level> {
    PossibleValuesParser::new(Level::NAMES).try_map(|name| Level::named(&name))
}

fn rounds() -> impl TypedValueParser<Value = u32> {
    clap::value_parser!(u32).range(1..=i64::from(MAX_EPISODES))
}

//! `evalrun gomoku benchmark`

use serde_json::json;

use super::{BoardFlags, levels, rounds};
use crate::base::InputError;
use crate::cli::Exit;
use crate::cli::benchmark::{self, BenchmarkFlags, ModelFlags};
use crate::games::gomoku::Level;

/// Score a model in a match against a built-in level
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun gomoku benchmark --model gpt-5.5 -r 10 --ai-level easy
  evalrun gomoku benchmark --model gpt-5.5 --rules renju --print-suite > renju.yaml")]
pub struct Args {
    #[command(flatten)]
    models: ModelFlags,
    /// The number of games. Each side starts half of them
    #[arg(short, long, value_name = "N", default_value_t = 10, value_parser = rounds())]
    rounds: u32,
    /// The opponent
    #[arg(long, value_name = "LEVEL", default_value = "standard")]
    #[arg(ignore_case = true, value_parser = levels())]
    ai_level: Level,
    #[command(flatten)]
    board: BoardFlags,
    #[command(flatten)]
    flags: BenchmarkFlags,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let level = args.ai_level.name();
    let task = args.board.added_to(json!({
        "id": format!("gomoku-{level}"),
        "game": "gomoku",
        "opponent": level,
        "rounds": args.rounds,
    }));
    benchmark::run(args.models.suite("gomoku-benchmark", task), &args.flags).await
}

//! `evalrun gomoku dual`

use serde_json::json;

use super::{BoardFlags, rounds};
use crate::base::InputError;
use crate::cli::Exit;
use crate::cli::benchmark::{self, BenchmarkFlags};

/// Let two models play each other
#[derive(clap::Args)]
#[command(after_help = "\
The White file's model is the player whose wins and losses are shown. It starts round 1, so it has
the black stones in odd rounds. One file can serve both sides.

Example:
  evalrun gomoku dual --black-llm-file models/a.json --white-llm-file models/b.json -r 10")]
pub struct Args {
    /// The model that moves second in round 1: a file, a name or PROVIDER:MODEL-ID
    #[arg(long, visible_alias = "BLACK-LLM-FILE", value_name = "MODEL")]
    black_llm_file: String,
    /// The model that moves first in round 1
    #[arg(long, visible_alias = "WHITE-LLM-FILE", value_name = "MODEL")]
    white_llm_file: String,
    /// The number of games
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = rounds())]
    rounds: u32,
    #[command(flatten)]
    board: BoardFlags,
    #[command(flatten)]
    flags: BenchmarkFlags,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let task = args.board.added_to(json!({
        "id": "gomoku-dual",
        "game": "gomoku",
        "opponent": {"model": args.black_llm_file},
        "rounds": args.rounds,
    }));
    let suite = json!({
        "name": "gomoku-dual",
        "models": [args.white_llm_file],
        "controls": [],
        "tasks": [task],
    });
    benchmark::run(suite, &args.flags).await
}

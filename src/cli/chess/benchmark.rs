//! `evalrun chess benchmark`

use serde_json::json;

use super::flags::{EngineFlags, PositionFlags};
use crate::base::InputError;
use crate::cli::Exit;
use crate::cli::benchmark::{self, BenchmarkFlags, ModelFlags};

/// Score a model on a position set, judged by its key or, with an engine flag, by a live engine
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun chess benchmark --model gpt-5.5 --set core
  evalrun chess benchmark --model gpt-5.5 --positions mate_net,tactic_pin --depth 18")]
pub struct Args {
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    positions: PositionFlags,
    #[command(flatten)]
    engine: EngineFlags,
    #[command(flatten)]
    flags: BenchmarkFlags,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let mut task = json!({"game": "chess", "positions": args.positions.wanted()});
    if let Some(engine) = args.engine.settings() {
        task["engine"] = json!(engine);
    }
    benchmark::run(args.models.suite("chess-benchmark", task), &args.flags).await
}

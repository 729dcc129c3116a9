//! `evalrun chess benchmark`

use serde_json::json;

use super::flags::{EngineFlags, PositionFlags};
use crate::base::InputError;
use crate::cli::Exit;
use crate::cli::benchmark::{self, BenchmarkFlags};

/// Score a model on a position set, judged by its key or, with an engine flag, by a live engine
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("players").required(true).multiple(true))]
#[command(after_help = "\
Examples:
  evalrun chess benchmark --model gpt-5.5 --set core
  evalrun chess benchmark --model gpt-5.5 --positions mate_net,tactic_pin --depth 18")]
pub struct Args {
    /// A model's name or PROVIDER:MODEL-ID. Can be repeated
    #[arg(long, group = "players")]
    model: Vec<String>,
    /// A model's .toml or .json file. Can be repeated
    #[arg(long, value_name = "FILE", group = "players")]
    model_file: Vec<String>,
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
    let models = [args.model, args.model_file].concat();
    let suite = json!({"name": "chess-benchmark", "models": models, "tasks": [task]});
    benchmark::run(suite, &args.flags).await
}

//! `evalrun life benchmark`

use serde_json::json;

use super::SettingFlags;
use crate::base::{InputError, files, to_map};
use crate::cli::Exit;
use crate::cli::benchmark::{self, BenchmarkFlags};
use crate::games::life::Settings;
use crate::model;
use crate::play::MAX_EPISODES;

/// game-of-life-bench's default.
const CONCURRENCY: usize = 5;

/// Ask models for long-lived boards, with game-of-life-bench's flags
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun life benchmark --models openai/gpt-5.5 ollama:nemotron-3-super --trials 20
  evalrun life benchmark --models openai/gpt-5.5 --rule B36/S23 --print-suite > life.yaml")]
pub struct Args {
    /// OpenRouter ids such as openai/gpt-5.5, or names, files and PROVIDER:MODEL-ID as in a suite
    #[arg(long, visible_alias = "model", value_name = "ID", num_args = 1.., required = true)]
    models: Vec<String>,
    /// The boards to ask each model for
    #[arg(long, visible_alias = "rounds", value_name = "N", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_EPISODES)))]
    trials: u32,
    /// Bind each reply to the board's JSON schema
    #[arg(long)]
    structured_output: bool,
    /// Fix this many seeded cells in each trial, so that no one board answers all
    #[arg(long, value_name = "N")]
    pinned_cells: Option<usize>,
    #[command(flatten)]
    settings: SettingFlags,
    #[command(flatten)]
    flags: BenchmarkFlags,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let mut task = json!({"game": "life", "rounds": args.trials});
    for (key, value) in to_map(args.settings.over(Settings::default())?) {
        task[key] = value;
    }
    task["structured_output"] = args.structured_output.into();
    if let Some(count) = args.pinned_cells {
        task["pinned_cells"] = count.into();
    }
    let models: Vec<String> = args.models.iter().map(|id| in_a_suite(id)).collect();
    let suite = json!({
        "name": "life-benchmark",
        "models": models,
        "concurrency": CONCURRENCY,
        "tasks": [task],
    });
    benchmark::run(suite, &args.flags).await
}

/// A bare `vendor/model`, perhaps with a variant such as `:free`, is OpenRouter's.
fn in_a_suite(model: &str) -> String {
    let model = model.trim();
    let is_file = files::has_extension(model, &model::EXTENSIONS);
    let before_colon = model.split_once(':').map_or(model, |(before, _)| before);
    if before_colon.contains('/') && !is_file {
        format!("openrouter:{model}")
    } else {
        model.to_owned()
    }
}

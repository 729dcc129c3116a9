//! What the games' `benchmark` commands share: each builds a one-task suite for the one runner.

use serde_json::{Value, json};

use super::run::{RunFlags, run_document};
use super::{Exit, output};
use crate::base::InputError;
use crate::suite::{self, Document, Purpose};

#[derive(clap::Args, Clone, Default)]
pub struct BenchmarkFlags {
    /// Print the suite that this command builds, and run nothing
    #[arg(long)]
    pub print_suite: bool,
    #[command(flatten)]
    pub run: RunFlags,
}

/// The models to score, as GomokuBench and LLMCheesBench name them.
#[derive(clap::Args)]
#[group(required = true, multiple = true)]
pub struct ModelFlags {
    /// A model's name or PROVIDER:MODEL-ID. Can be repeated
    #[arg(long)]
    model: Vec<String>,
    /// A model's .toml or .json file. Can be repeated
    #[arg(long, value_name = "FILE")]
    model_file: Vec<String>,
}

impl ModelFlags {
    /// The suite `name`, in which these models play one task.
    pub fn suite(self, name: &str, task: Value) -> Value {
        let models = [self.model, self.model_file].concat();
        json!({"name": name, "models": models, "tasks": [task]})
    }
}

/// Runs or prints `suite`, which has the keys of a suite file and exactly one task.
pub async fn run(mut suite: Value, flags: &BenchmarkFlags) -> Result<Exit, InputError> {
    let overrides = flags.run.overrides();
    if !flags.print_suite {
        let read = || Ok(Document::built(suite.clone()));
        return run_document(&read, &overrides, &flags.run).await;
    }
    suite::load(
        &Document::built(suite.clone()),
        &overrides,
        Purpose::Reading,
    )
    .await?;
    let mut tasks = suite
        .as_object_mut()
        .and_then(|keys| keys.shift_remove("tasks"));
    let flagged = [
        ("seed", json!(overrides.seed)),
        ("concurrency", json!(overrides.concurrency)),
        ("cache", json!(overrides.cache)),
        ("race", json!(overrides.race)),
        ("baseline", json!(overrides.baseline)),
    ];
    for (key, value) in flagged.into_iter().filter(|(_, value)| !value.is_null()) {
        suite[key] = value;
    }
    if let Some(task) = tasks.as_mut().filter(|_| !overrides.prompts.is_empty()) {
        task[0]["prompts"] = json!(overrides.prompts);
    }
    if let Some((task, split)) = tasks.as_mut().zip(overrides.split) {
        task[0]["split"] = json!(split);
    }
    suite["tasks"] = json!(tasks);
    output::say(Document::built(suite).to_yaml()?);
    output::note("Any path in this suite starts at the current folder, so save it there.");
    Ok(Exit::Passed)
}

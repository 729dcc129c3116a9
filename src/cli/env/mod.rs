//! `evalrun env`

mod dataset;
mod judge;
mod lines;
mod serve;

use std::path::PathBuf;

use super::Exit;
use crate::base::InputError;
use crate::suite::Document;
use crate::training::{Choice, Environment};

/// Train on a suite's judge: write rows, reward replies, or serve whole episodes
#[derive(clap::Subcommand)]
#[command(after_help = "\
Examples:
  evalrun env dataset suites/mine.yaml --task mates --count 50000 > rows.jsonl
  evalrun env judge suites/mine.yaml < replies.jsonl
  evalrun env serve suites/mine.yaml --task gomoku --port 8000")]
pub enum Action {
    Dataset(dataset::Args),
    Judge(judge::Args),
    Serve(serve::Args),
}

pub async fn run(action: Action) -> Result<Exit, InputError> {
    match action {
        Action::Dataset(args) => dataset::run(args).await,
        Action::Judge(args) => judge::run(args).await,
        Action::Serve(args) => serve::run(args).await,
    }
}

#[derive(clap::Args)]
struct TaskChoice {
    /// The suite's YAML file
    suite: PathBuf,
    /// Only this task. Can be repeated
    #[arg(long = "task", value_name = "ID")]
    tasks: Vec<String>,
    /// A prompt for the tasks of its game, such as chess/blind or a .j2 file [default: each task's first]
    #[arg(long = "prompt", value_name = "PROMPT")]
    prompts: Vec<String>,
}

#[derive(clap::Args, Default)]
struct CaseChoice {
    /// Only cases of this category, such as mate-2. Can be repeated
    #[arg(long = "category", value_name = "NAME", value_delimiter = ',')]
    categories: Vec<String>,
    /// Each seed gives other cases, and none gives those of a run
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl TaskChoice {
    async fn open(self, cases: CaseChoice) -> Result<Environment, InputError> {
        let choice = Choice {
            tasks: self.tasks,
            prompts: self.prompts,
            categories: cases.categories,
            seed: cases.seed,
        };
        Environment::open(Document::read(&self.suite)?, choice).await
    }
}

//! From a YAML suite to a checked plan. Whatever can be wrong is found here, before any request.

mod checks;
#[cfg(test)]
mod committed_schemas;
mod document;
mod examples;
mod file;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod index;
mod job;
mod load;
mod matrix;
mod optimize;
mod plan;
mod policy;
mod preview;
mod prompt_options;
mod recorded;
mod roster;
mod rows;
mod schema;
mod task;
mod yaml;

use std::path::PathBuf;

pub use document::Document;
pub use index::{ModelIndex, RowIndex, TaskIndex};
pub use job::Job;
pub use load::{Purpose, load};
pub use optimize::{OptimizeFile, load_writer};
pub use plan::{ModelSeat, Plan, PlannedModel, PlannedRow, Task};
pub use policy::{PolicyKind, policies};
pub use recorded::{overrides_of, plan_of_run, plan_with_suite};
pub use schema::game_keys;
pub use task::written_tasks;
pub use yaml::parse as parse_yaml;

const MAX_ATTEMPTS: u32 = 100;
pub const MAX_CONCURRENCY: usize = 10_000;

/// Values that replace a suite's own, as the command line's flags do.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Overrides {
    /// The models to score. Empty keeps the suite's.
    pub models: Vec<String>,
    /// Changes to the scored models, each as `KEY=VALUE`, such as `extra_body.temperature=0`.
    pub set: Vec<String>,
    /// Prompts, each for the tasks of the game that it names. Empty keeps the suite's.
    pub prompts: Vec<String>,
    /// The ids of the tasks to run. Empty runs all.
    pub tasks: Vec<String>,
    /// `rounds`, for the tasks that have rounds.
    pub rounds: Option<u32>,
    /// The seed.
    pub seed: Option<u64>,
    /// Episodes at once, for each model.
    pub concurrency: Option<usize>,
    /// Only the first so many cases of each task.
    pub limit: Option<usize>,
    /// Only this half of the cases of every task.
    pub split: Option<crate::play::Split>,
    /// Whether replies may come from the cache.
    pub cache: Option<bool>,
    /// Whether a model's row is dropped once another row of its task is proved better.
    pub race: Option<bool>,
    /// Whether every model is asked through its provider's batch API, whatever its file says.
    pub batch: bool,
    /// The baseline to record when the suite names none. `evalrun accept` writes the recorded one.
    pub baseline: Option<PathBuf>,
}

//! A suite's keys, as they are written. The comments here are what an editor shows.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::OptimizeFile;
use crate::results::{Bound, Budget};

/// A suite of evalrun: players and tasks.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "Suite")]
pub struct SuiteFile {
    /// The suite's name, and so the folder of its results. The default is the file's stem.
    pub name: Option<String>,
    /// The seed of all cases, samples and built-in moves. The default is 0.
    pub seed: Option<u64>,
    /// The models to score: names in `models/`, paths, `PROVIDER:MODEL-ID`, or inline models.
    /// Without any, only the controls play.
    pub models: Option<Vec<Value>>,
    /// The built-in players that give the scale. The default is `[random, engine]`; `[]` for none.
    /// Gomoku and chess also have `greedy`, which looks one move ahead.
    pub controls: Option<Vec<String>>,
    /// Episodes at once, for each model. The default is 16.
    #[schemars(range(min = 1, max = 10_000))]
    pub concurrency: Option<usize>,
    /// Replies for one move before a forfeit. The default is 3.
    #[schemars(range(min = 1, max = 100))]
    pub attempts: Option<u32>,
    /// Whether a request that was answered before is answered from the cache. The default is false.
    pub cache: Option<bool>,
    /// Limits on spending. A run that reaches one stops, and can be resumed.
    pub budget: Option<Budget>,
    /// The share of a row's episodes that may fault in a complete run. The default is 0.
    #[schemars(range(min = 0, max = 1))]
    pub max_fault_rate: Option<f64>,
    /// The path of the baseline that judges each run. `evalrun accept` writes it.
    pub baseline: Option<String>,
    /// What is tested against the baseline.
    pub gate: Option<GateFile>,
    /// Whether a model's row is dropped once another row of its task is proved better, in the
    /// task's first gated metric. The default is false.
    pub race: Option<bool>,
    /// The settings of `evalrun optimize`.
    pub optimize: Option<OptimizeFile>,
    /// The games to play, each with its settings.
    pub tasks: Option<Vec<Map<String, Value>>>,
}

/// The keys that a task has whatever its game.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TaskFile {
    /// The task's name in results. It must be unique. The default is the game's name.
    pub id: Option<String>,
    /// The game.
    pub game: Option<String>,
    /// The prompts: names in `prompts/`, or paths. Each is a row. The default is `GAME/default`.
    pub prompts: Option<Vec<String>>,
    /// Values that the templates get as `vars`.
    pub vars: Option<Map<String, Value>>,
    /// Replies for one move before a forfeit. The default is the suite's.
    #[schemars(range(min = 1, max = 100))]
    pub attempts: Option<u32>,
    /// The task's weight in the overall score. The default is 1, and 0 leaves it out.
    #[schemars(range(min = 0, max = 1_000_000))]
    pub weight: Option<f64>,
    /// What is tested against the baseline. Each key's default is the suite's.
    pub gate: Option<GateFile>,
    /// Bounds on `score` or any other metric, which every model's row must keep.
    pub expect: Option<BTreeMap<String, Bound>>,
}

/// What is tested against the baseline.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Gate")]
pub struct GateFile {
    /// The metrics to test; each needs a value for each case. The default is `[score]`.
    pub metrics: Option<Vec<String>>,
    /// The change that does not matter, in percent of a bounded metric's range or of an unbounded
    /// one's mean in the baseline. The default is 5.
    #[schemars(range(min = 0, max = 100))]
    pub margin: Option<f64>,
    /// The accepted chance of a false alarm, for the whole gate. The default is 0.05.
    #[schemars(range(min = 0.000_001, max = 0.5))]
    pub alpha: Option<f64>,
    /// The drop that must be caught, in percent of the metric's range. With it, a model's row plays
    /// only until it is `regressed` or `held`.
    #[schemars(range(min = 0.1, max = 100))]
    pub detect: Option<f64>,
    /// The chance of catching a drop of `detect`. The default is 0.9.
    #[schemars(range(min = 0.5, max = 0.9999))]
    pub power: Option<f64>,
}

//! What a gate found, as `run.json` stores it and `evalrun compare --json` prints it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Bound, Finding};

/// Everything that the gate found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Comparison {
    /// What the gate comes to.
    #[serde(default)]
    pub outcome: GateOutcome,
    /// Whether the outcome is `passed`. A shard and the rows of one run are not gated, and pass.
    pub passed: bool,
    /// Why the verdicts are no check of a model, if they are not.
    #[serde(default)]
    pub unchecked: Option<Unchecked>,
    /// The number of models' rows that were compared with the baseline.
    #[serde(default)]
    pub compared: usize,
    /// The number of models that those rows belong to.
    #[serde(default)]
    pub models: usize,
    /// The replies that the compared and the bounded rows bought. Those from the cache do not count.
    #[serde(default)]
    pub fresh_replies: u64,
    /// Whether inconclusive rows and an unchecked model fail.
    pub strict: bool,
    /// Why the runs are not whole, if they are not. The verdicts are then provisional.
    pub incomplete: Option<String>,
    /// One for each row and gated metric.
    pub rows: Vec<RowVerdict>,
    /// The verdicts on the models' overall scores, where several tasks count. They fail no gate.
    /// Their `task` and `metric` are `overall`, and their prompts are empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overall: Vec<RowVerdict>,
    /// One for each model's row and `expect` bound.
    pub expect: Vec<Expectation>,
    /// How the models and prompts differ from the baseline's.
    #[serde(default)]
    pub what_changed: Vec<SetupChange>,
    /// Which row is best, when the rows of one run are compared.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conclusions: Vec<Conclusion>,
    /// What a reader of the verdicts should know.
    pub warnings: Vec<String>,
    /// Whether the baseline does not exist, or holds only controls though a model played.
    #[serde(default)]
    pub lacks_baseline: bool,
}

/// What a gate comes to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum GateOutcome {
    /// Every row and bound passes, and no model went unchecked.
    Passed,
    /// A row or a bound fails.
    Failed,
    /// Nothing fails, but no model was checked, or the run is incomplete.
    #[default]
    Unchecked,
}

/// Why a gate's verdicts are no check of a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unchecked {
    /// A model played, and the baseline does not exist.
    NoBaseline,
    /// Only controls played, and the baseline does not exist.
    NoBaselineForControls,
    /// A model played, and the baseline holds only controls.
    OnlyControlsInBaseline,
    /// The baseline holds a model's row, and no model's row was compared with it.
    NoModelCompared,
    /// A compared row has replies from the cache.
    CachedReplies,
    /// The run was complete before it was resumed.
    AlreadyComplete,
}

/// The verdict on one metric of one row.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RowVerdict {
    /// The task's id.
    pub task: String,
    /// The player.
    pub player: String,
    /// The prompt; null for a control.
    pub prompt: Option<String>,
    /// The player of the row that it was compared with.
    pub base_player: Option<String>,
    /// The prompt of the row that it was compared with.
    pub base_prompt: Option<String>,
    /// The verdict and its evidence.
    #[serde(flatten)]
    pub finding: Finding,
    /// Why the row is incomparable or has no value, or what is wrong with a control.
    pub reason: Option<String>,
    /// Whether the gate lets it pass.
    pub passed: bool,
}

/// Which of a task's rows has the best score, as far as its cases can tell.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Conclusion {
    /// The task's id.
    pub task: String,
    /// The row that is better than every other, if there is one.
    pub winner: Option<String>,
    /// Otherwise the row with the best score, then those that cannot be told from it.
    pub tied: Vec<String>,
    /// About how many more cases would tell them apart, or show that they are the same.
    pub more_cases: Option<u64>,
    /// All this in a sentence.
    pub summary: String,
}

/// One `expect` bound on one model's row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Expectation {
    /// The task's id.
    pub task: String,
    /// The model.
    pub player: String,
    /// The prompt.
    pub prompt: Option<String>,
    /// The metric.
    pub metric: String,
    /// The row's value. A row that has none breaks the bound.
    pub value: Option<f64>,
    /// The row's episodes that faults left out.
    #[serde(default)]
    pub faults: u64,
    /// The value if those episodes had the worst score. It must keep the bound too.
    pub worst_case: Option<f64>,
    /// What the suite expects.
    pub bound: Bound,
    /// Whether the row keeps it.
    pub passed: bool,
}

/// One difference between a model or a prompt and the baseline's.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SetupChange {
    /// The difference in words.
    pub summary: String,
    /// For a prompt, a unified diff of its templates.
    pub diff: Option<String>,
}

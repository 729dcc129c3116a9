//! A suite as it was resolved for a run: everything that its scores depend on.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    Digest, IntervalMethod, Level, Metric, PromptOptions, Row, Rung, SCORE, Variation, WINS,
    is_default,
};
use crate::base::files;

/// The resolved suite.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SuiteRecord {
    /// The suite's name.
    pub name: String,
    /// The suite file's absolute path; null when a command built the suite.
    pub path: Option<String>,
    /// The seed of all cases.
    pub seed: u64,
    /// Whether replies could come from the cache.
    pub cache: bool,
    /// The limits on spending.
    pub budget: Budget,
    /// The share of a row's episodes that may fault in a complete run.
    pub max_fault_rate: f64,
    /// Whether a model's row is dropped once another row of its task is proved better.
    #[serde(default, skip_serializing_if = "is_default")]
    pub race: bool,
    /// The absolute path of the baseline that the suite or `--baseline` names.
    pub baseline: Option<String>,
    /// What the command line chose in place of the suite.
    #[serde(default, skip_serializing_if = "is_default")]
    pub narrowing: Narrowing,
    /// Every model, opponents included.
    pub models: Vec<ModelRecord>,
    /// Every prompt, opponents' included.
    pub prompts: Vec<PromptRecord>,
    /// The tasks.
    pub tasks: Vec<TaskRecord>,
}

impl SuiteRecord {
    /// How many of a row's `planned` episodes may fault in a complete run.
    pub(crate) fn allowed_faults(&self, planned: u64) -> u64 {
        (self.max_fault_rate * planned as f64 + 1e-9) as u64
    }

    /// The task with this id.
    pub fn task(&self, id: &str) -> Option<&TaskRecord> {
        self.tasks.iter().find(|task| task.id == id)
    }

    /// The model that the results call `player`.
    pub(crate) fn model(&self, player: &str) -> Option<&ModelRecord> {
        self.models.iter().find(|model| model.player == player)
    }

    pub(crate) fn prompt(&self, name: &str) -> Option<&PromptRecord> {
        self.prompts.iter().find(|prompt| prompt.name == name)
    }

    /// A control has no model, even if one has its name.
    pub(crate) fn model_of(&self, row: &Row) -> Option<&ModelRecord> {
        self.model(&row.player).filter(|_| !row.control)
    }

    /// The tags of a row's model. A control has none.
    pub(crate) fn tags_of(&self, row: &Row) -> Map<String, Value> {
        let model = self.model_of(row);
        model.map(|model| model.tags.clone()).unwrap_or_default()
    }
}

/// The flags that left some of the suite's rows or cases out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Narrowing {
    /// Whether `--model` replaced the suite's models.
    pub models: bool,
    /// Whether `--task` chose among the tasks.
    pub tasks: bool,
    /// The games whose prompts `--prompt` replaced.
    pub prompts_of: Vec<String>,
    /// `--limit`.
    pub limit: Option<usize>,
}

/// Limits on what a run spends. No request starts that those in flight may leave no room for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Budget {
    /// US dollars.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usd: Option<f64>,
    /// Input and output tokens together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
    /// Requests that may be billed, whether they are answered or fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests: Option<u64>,
}

/// What is tested against the baseline.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Gate {
    /// The metrics to test. Each needs a value for each case.
    pub metrics: Vec<String>,
    /// The change that does not matter, in percent of a bounded metric's range or of an
    /// unbounded one's mean in the baseline.
    pub margin: f64,
    /// The accepted chance of a false alarm, for the whole gate.
    pub alpha: f64,
    /// The drop that must be caught, in the unit of `margin`. It makes the gate sequential.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detect: Option<f64>,
    /// The chance of catching a drop of `detect`, when it is not the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub power: Option<f64>,
}

impl Gate {
    pub(crate) fn power(&self) -> f64 {
        self.power.unwrap_or(0.9)
    }
}

impl Default for Gate {
    fn default() -> Self {
        Self {
            metrics: vec![SCORE.to_owned()],
            margin: 5.0,
            alpha: 0.05,
            detect: None,
            power: None,
        }
    }
}

/// Bounds that a model's row must keep.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Bound {
    /// The lowest value that passes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    /// The highest value that passes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
}

/// The `attempts` of games from the arena, where no number of refused moves loses.
pub(crate) const UNLIMITED_ATTEMPTS: u32 = 0;

/// One game with its settings.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TaskRecord {
    /// The task's id.
    pub id: String,
    /// The game's name.
    pub game: String,
    /// The game's revision, which rises with every change that could move a score.
    pub revision: u32,
    /// Whether episodes are won, drawn and lost. The first release did not record it.
    #[serde(default, rename = "match", skip_serializing_if = "Option::is_none")]
    pub(crate) is_match: Option<bool>,
    /// The settings that could move a case's score, with their defaults and the engine's name.
    pub settings: Map<String, Value>,
    /// The settings that only choose cases, or say where things are on one machine.
    pub selection: Map<String, Value>,
    /// Replies for one move before a forfeit; 0 for games from the arena, which has no such limit.
    pub attempts: u32,
    /// The prompts; each is a row for each model.
    pub prompts: Vec<String>,
    /// The options of the prompts that set any, the opponent's included, by the prompt's name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) prompt_options: BTreeMap<String, PromptOptions>,
    /// What the templates get as `vars`.
    pub vars: Map<String, Value>,
    /// The opponent, when it is a model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opponent: Option<ModelOpponent>,
    /// Its weight in the overall score, when the suite gives one. The default is 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
    /// A ladder's opponents, weakest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rungs: Vec<Rung>,
    /// With `adaptive: true`, the depths or ratings from which puzzles are picked, easiest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<Level>,
    /// The models of a round robin, in the order of their names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub entrants: Vec<String>,
    /// What is tested against the baseline.
    pub gate: Gate,
    /// Bounds by metric, for models' rows.
    pub expect: BTreeMap<String, Bound>,
    /// `score`, then the other metrics.
    pub metrics: Vec<Metric>,
    /// How its rows' intervals are worked out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub intervals: IntervalMethod,
    /// The number of cases.
    #[serde(deserialize_with = "super::count::of_episodes")]
    pub cases: usize,
    /// A hash of all the cases and their rounds.
    pub cases_hash: Digest,
    /// Whether the cases are puzzles that are made as they are played. `cases_hash` then goes by
    /// their ids and by how they are made.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub generated: bool,
    /// Whether the seed alone does not repeat the result, because of a clock or another cause.
    pub timed: bool,
    /// The causes for which it is `timed`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub varies_by: Vec<Variation>,
}

impl TaskRecord {
    /// What the task declares about `score` or another metric.
    pub fn metric(&self, name: &str) -> Option<&Metric> {
        self.metrics.iter().find(|metric| metric.name == name)
    }

    pub(crate) fn weight(&self) -> f64 {
        self.weight.unwrap_or(1.0)
    }

    /// The metrics that the gate tests. The rows of an adaptive task meet different cases, so only
    /// their rating or horizon can be compared.
    pub(crate) fn gated_metrics(&self) -> impl Iterator<Item = &Metric> {
        self.metrics.iter().filter(|metric| match self.figure() {
            Some(figure) => metric.name == figure.name(),
            None => self.gate.metrics.contains(&metric.name),
        })
    }

    /// The metric that names the winner among its rows, in a race and without one: `score` if the
    /// gate has it, and else the gate's first.
    pub(crate) fn deciding_metric(&self) -> &str {
        if self.is_adaptive() {
            return self.ranking_metric();
        }
        match self.gate.metrics.as_slice() {
            gated @ [first, ..] if gated.iter().all(|name| name != SCORE) => first,
            _ => SCORE,
        }
    }

    /// A row's value of the deciding metric, turned so that higher is better.
    pub(crate) fn merit_of(&self, row: &Row) -> f64 {
        let metric = self.deciding_metric();
        let is_lower_better = self.metric(metric).is_some_and(|it| it.lower_is_better);
        let sign = if is_lower_better { -1.0 } else { 1.0 };
        row.value(metric).map_or(f64::NEG_INFINITY, |it| sign * it)
    }

    /// The options of one of its prompts.
    pub fn options_of(&self, prompt: &str) -> &PromptOptions {
        static DEFAULT: PromptOptions = PromptOptions::DEFAULT;
        self.prompt_options.get(prompt).unwrap_or(&DEFAULT)
    }

    /// The options of the player's prompt and of the opponent's.
    pub(crate) fn options_of_sides(&self, player_prompt: Option<&str>) -> [&PromptOptions; 2] {
        let opponent = self.opponent_prompt();
        [player_prompt, opponent.as_deref()].map(|name| self.options_of(name.unwrap_or_default()))
    }

    /// The prompt of the opponent, when that is a model.
    pub(crate) fn opponent_prompt(&self) -> Option<String> {
        if self.is_round_robin() {
            return self.prompts.first().cloned();
        }
        let named = self.opponent.as_ref()?.prompt.clone();
        Some(named.unwrap_or_else(|| format!("{}/default", self.game)))
    }

    /// Whether its episodes are won, drawn and lost.
    pub fn is_match(&self) -> bool {
        // In the first release, just the matches declared `wins`.
        (self.is_match).unwrap_or_else(|| self.metric(WINS).is_some())
    }
}

/// A model as the opponent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ModelOpponent {
    /// A model's name, a path, or `PROVIDER:MODEL-ID`.
    pub model: String,
    /// The opponent's prompt. The default is `GAME/default`, whatever `--prompt` says.
    #[serde(default)]
    pub prompt: Option<String>,
}

impl ModelOpponent {
    /// As a task's `settings` hold it: with its default prompt, and a file by its stem alone.
    pub(crate) fn recorded(&self, game: &str) -> Value {
        let without_path = |name: &str| {
            let is_file = files::has_extension(name, &["toml", "json", "j2"]);
            let stem = std::path::Path::new(name)
                .file_stem()
                .and_then(|stem| stem.to_str());
            stem.filter(|_| is_file).unwrap_or(name).to_owned()
        };
        let default_prompt = || format!("{game}/default");
        serde_json::json!({
            "model": without_path(&self.model),
            "prompt": self.prompt.as_deref().map_or_else(default_prompt, without_path),
        })
    }
}

/// A model, without its key and its pacing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ModelRecord {
    /// What the results call it.
    pub player: String,
    /// The name for display.
    pub name: String,
    /// The provider's id for it.
    pub model: String,
    /// `chat`, `anthropic`, `responses`, `completions` or `command`.
    pub api: String,
    /// The address, without any credentials; empty for a command.
    pub base_url: String,
    /// The program that is the model, with its arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Whether the command gets the conversation as JSON.
    #[serde(default, skip_serializing_if = "is_default")]
    pub json_input: bool,
    /// What is merged into each request.
    pub extra_body: Map<String, Value>,
    /// The further headers of each request, by name in lower case and without any key.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub headers: Map<String, Value>,
    /// The price that the model file gives, or half of it if `batch` is set.
    pub price: Option<Price>,
    /// Whether it is asked through its provider's batch API.
    #[serde(default, skip_serializing_if = "is_default")]
    pub batch: bool,
    /// Its labels, such as its values in a `matrix`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub tags: Map<String, Value>,
    /// What `--set` changed, by dotted key. The other fields hold the result.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub set: Map<String, Value>,
}

/// US dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Price {
    /// For input tokens.
    pub input: f64,
    /// For input tokens that are read from the provider's prompt cache. The default is `input`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cached_input: Option<f64>,
    /// For input tokens that are written to it. The default is `input`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<f64>,
    /// For output tokens.
    pub output: f64,
}

/// A prompt, with the templates that it extends or includes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PromptRecord {
    /// What the results call it.
    pub name: String,
    /// The text of each template, by name.
    pub templates: BTreeMap<String, String>,
}

//! `run.json`.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    CategoryScore, Comparison, Digest, HeadToHead, LevelResult, Metrics, Mistake, Overall,
    RejectionKind, SCORE, Sequence, ServedNames, Stop, SuiteRecord, TaskRecord, Usage,
    first_reader, is_default,
};

/// The format of the runs that this version writes.
pub const FORMAT: u32 = 1;

/// A row's task, player and prompt.
pub(crate) type RowName<'a> = (&'a str, &'a str, Option<&'a str>);

/// One run of a suite.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Run {
    /// The version of this format.
    pub format: u32,
    /// How far the run got.
    pub status: Status,
    /// Whether it says `running` though no process was playing it when it was read.
    #[serde(skip)]
    pub(crate) was_killed: bool,
    /// The version of evalrun that wrote it.
    pub version: String,
    /// The version of reply reading that ruled on its replies. A resumed run keeps it.
    #[serde(default = "first_reader")]
    pub reader: u32,
    /// The start time and a random tag.
    pub id: String,
    /// When the run began, in RFC 3339 form and UTC.
    pub started: String,
    /// How long it has run, over all its resumptions.
    pub seconds: f64,
    /// The share of the suite's episodes that this run holds, when it is not all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// The seed of the order in which rows that may stop early play their cases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub order_seed: Option<u64>,
    /// The program whose result file this was read from, when evalrun did not play it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imported_from: Option<String>,
    /// The ids of the runs that it was merged or rescored from, and of those that they came from.
    /// The first two releases did not record them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub made_from: Option<Vec<String>>,
    /// The metrics that a predecessor ranked such rows by, where a leaderboard should follow it.
    #[serde(skip)]
    pub(crate) ranked_by: &'static [&'static str],
    /// The resolved suite.
    pub suite: SuiteRecord,
    /// What the command line changed about the suite's gate.
    #[serde(default, skip_serializing_if = "is_default")]
    pub gate_overrides: GateOverrides,
    /// The gate's verdict when the run ended. A run with no baseline and no bound has none, and nor
    /// has a shard or a run of an earlier release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate: Option<Comparison>,
    /// What all rows took, their opponents included.
    pub usage: Usage,
    /// Why episodes are unfinished.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<FaultRecord>,
    /// What a reader of the scores should know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// One score for each model that has every task, best first.
    #[serde(default)]
    pub overall: Vec<Overall>,
    /// One for each task, player and prompt.
    pub rows: Vec<Row>,
}

impl Run {
    pub(crate) fn rows_of(&self, task: &TaskRecord) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.task == task.id)
    }

    pub(crate) fn model_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| !row.control)
    }

    pub(crate) fn place_of(&self, key: RowName<'_>) -> Option<usize> {
        self.rows.iter().position(|row| row.key() == key)
    }

    /// Whether it was started with `--limit`.
    pub(crate) fn is_trial(&self) -> bool {
        self.suite.narrowing.limit.is_some()
    }

    /// Whether every episode is finished.
    pub(crate) fn is_whole(&self) -> bool {
        self.rows.iter().all(|row| row.episodes_left() == 0)
    }

    /// Whether a row lacks no episode but those that `max_fault_rate` excuses.
    pub(crate) fn is_finished(&self, row: &Row) -> bool {
        let allowed = self.suite.allowed_faults(row.planned);
        row.episodes_left() == 0 || (row.episodes_left()..=allowed).contains(&row.faults)
    }

    /// The path of the baseline that judges the run.
    pub(crate) fn baseline(&self) -> Option<&str> {
        let overrides = &self.gate_overrides;
        let named = overrides.baseline.as_ref().or(self.suite.baseline.as_ref());
        named.filter(|_| !overrides.no_baseline).map(String::as_str)
    }
}

/// The flags that a run was gated with.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GateOverrides {
    /// The absolute path of `--baseline`.
    pub baseline: Option<String>,
    /// Whether `--no-baseline` was given.
    pub no_baseline: bool,
    /// Whether `--strict` was given.
    pub strict: bool,
    /// `--reference`: the row that the summary compares the others with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
}

/// How far a run got.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// It is going, or it was killed.
    #[default]
    Running,
    /// Every episode is finished, but for those of rows that stopped early and the faults that
    /// `max_fault_rate` allows.
    Complete,
    /// Faults, the budget or an interruption left episodes unfinished.
    Incomplete,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One of several even shares of a suite's episodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Shard {
    /// Which share, from 1.
    pub index: u32,
    /// How many shares there are.
    pub count: u32,
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// One cause of unfinished episodes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FaultRecord {
    /// The player whose episodes met it; null when it stopped the whole run.
    pub player: Option<String>,
    /// What happened, and what to do.
    pub message: String,
    /// How many episodes met it.
    pub episodes: u64,
    /// Whether it stopped a model or the whole run, which `max_fault_rate` never excuses.
    pub stopped: bool,
    /// Which episodes met it. A game of a round robin is listed for both of its rows. The first two
    /// releases did not record them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rounds: Vec<FaultedRound>,
}

/// A round that a fault left unfinished.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FaultedRound {
    /// The task's id.
    pub task: String,
    /// The player, as the suite calls it.
    pub player: String,
    /// The prompt; null for a control.
    pub prompt: Option<String>,
    /// The case's place in its task, from 0.
    pub case_index: u32,
    /// The case's id.
    pub case: String,
    /// The round, from 1.
    pub round: u32,
}

impl FaultRecord {
    /// A cause that stopped the whole run.
    pub(crate) fn stop(message: String) -> Self {
        Self {
            player: None,
            message,
            episodes: 0,
            stopped: true,
            rounds: Vec::new(),
        }
    }
}

/// All episodes of one task, player and prompt.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Row {
    /// The task's id.
    pub task: String,
    /// The game's name.
    pub game: String,
    /// The player, as the suite calls it.
    pub player: String,
    /// Whether the player is built in.
    pub control: bool,
    /// The prompt; null for a control.
    pub prompt: Option<String>,
    /// The model's labels, such as its values in a `matrix`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub tags: Map<String, Value>,
    /// The episodes that the row has when it is whole.
    #[serde(deserialize_with = "super::count::of_episodes")]
    pub planned: u64,
    /// Finished episodes.
    #[serde(deserialize_with = "super::count::of_episodes")]
    pub episodes: u64,
    /// Episodes that met a fault, and are unfinished.
    #[serde(deserialize_with = "super::count::of_episodes")]
    pub faults: u64,
    /// Why it stopped before its last episode. Its score is then biased.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Stop>,
    /// The finished episodes that lie beyond its stop. They are in its usage, and not in its figures.
    #[serde(default, skip_serializing_if = "is_default")]
    pub uncounted: u64,
    /// The mean over the cases; null with no finished episode.
    pub score: Option<f64>,
    /// The score's 95% interval.
    pub interval: Option<[f64; 2]>,
    /// Means over the cases, and the metrics that only a row has.
    pub metrics: Metrics,
    /// Where its points went, by the kind of its episodes' feedback. Earlier releases did not
    /// record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mistakes: Option<BTreeMap<String, Mistake>>,
    /// Up to three categories that lie most clearly below its score, lowest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub weakest_categories: Vec<CategoryScore>,
    /// In a ladder or a round robin, its results against each opponent that it has met. In a round
    /// robin this is its line of the cross table.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub opponents: Vec<HeadToHead>,
    /// With `adaptive: true`, its results at each level that it has met, easiest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<LevelResult>,
    /// The player's rejected replies.
    pub rejections: Rejections,
    /// What the player's responses named as their source, in finished episodes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub served: ServedNames,
    /// What the player's replies took.
    pub usage: Usage,
    /// What a model opponent's replies took.
    #[serde(default, skip_serializing_if = "is_default")]
    pub opponent_usage: Usage,
    /// The part of `usage` that no finished episode holds: unfinished ones, and failed requests.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unfinished_usage: Usage,
    /// The part of `opponent_usage` that no finished episode holds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unfinished_opponent_usage: Usage,
    /// The time of the player's answered requests in finished episodes, in milliseconds.
    pub ms: u64,
    /// The cases that have a finished episode, in the task's order.
    pub cases: Vec<CaseResult>,
    /// The plays that a sequential gate or a race counted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sequence: Option<Sequence>,
}

impl Row {
    pub(crate) fn key(&self) -> RowName<'_> {
        (&self.task, &self.player, self.prompt.as_deref())
    }

    /// The episodes that it still needs, those that met a fault included.
    pub(crate) fn episodes_left(&self) -> u64 {
        match self.stopped {
            Some(_) => 0,
            None => self.planned.saturating_sub(self.episodes),
        }
    }

    /// Whether a race proved another row better, whatever stopped this one.
    pub(crate) fn is_beaten(&self) -> bool {
        let of_race = self.sequence.as_ref().and_then(|it| it.race_result);
        of_race.or(self.stopped) == Some(Stop::Beaten)
    }

    /// Why and when it stopped early, as the rest of a sentence about it.
    pub(crate) fn early_stop(&self) -> Option<String> {
        Some(format!(
            "stopped early ({}) after {} of {} episodes",
            self.stopped?, self.episodes, self.planned
        ))
    }

    /// Leaves it as an earlier release would have recorded it.
    pub(crate) fn forget_mistakes(&mut self) {
        self.mistakes = None;
        self.weakest_categories.clear();
        for case in &mut self.cases {
            case.mistakes = Metrics::default();
        }
    }

    /// The row's `score`, or another metric.
    pub fn value(&self, metric: &str) -> Option<f64> {
        match metric {
            SCORE => self.score,
            other => self.metrics.get(other),
        }
    }
}

/// Rejected replies, by kind.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Rejections {
    /// Replies with no text.
    pub empty: u32,
    /// Replies that a token limit cut off.
    pub truncated: u32,
    /// Replies that name no single move.
    pub unreadable: u32,
    /// Moves that the rules refuse.
    pub illegal: u32,
}

impl Rejections {
    /// The count of each kind.
    pub fn by_kind(&self) -> impl Iterator<Item = (RejectionKind, u32)> {
        [
            (RejectionKind::Empty, self.empty),
            (RejectionKind::Truncated, self.truncated),
            (RejectionKind::Unreadable, self.unreadable),
            (RejectionKind::Illegal, self.illegal),
        ]
        .into_iter()
    }

    pub(crate) fn add(&mut self, kind: RejectionKind, count: u32) {
        let total = match kind {
            RejectionKind::Empty => &mut self.empty,
            RejectionKind::Truncated => &mut self.truncated,
            RejectionKind::Unreadable => &mut self.unreadable,
            RejectionKind::Illegal => &mut self.illegal,
        };
        *total = total.saturating_add(count);
    }
}

/// One case of a row: the mean over its rounds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CaseResult {
    /// The case's id.
    pub case: String,
    /// A hash of the case's content.
    pub hash: Digest,
    /// A hash of how it was played. Cases that share one count once in the score's interval.
    pub play: Digest,
    /// Its finished rounds.
    #[serde(deserialize_with = "super::count::of_episodes")]
    pub rounds: u32,
    /// Its weight in the row's score.
    pub weight: f64,
    /// The score.
    pub score: f64,
    /// The metrics that have a value for each case.
    pub metrics: Metrics,
    /// In a model's row, the points that each kind of mistake cost the case.
    #[serde(default, skip_serializing_if = "Metrics::is_empty")]
    pub mistakes: Metrics,
    /// For a case with repeats, or one that a baseline pools: each play's `score`, and each play's
    /// value of the metrics that vary.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub plays: BTreeMap<String, Vec<f64>>,
}

impl CaseResult {
    /// The case's `score`, or another metric.
    pub fn value(&self, metric: &str) -> Option<f64> {
        match metric {
            SCORE => Some(self.score),
            other => self.metrics.get(other),
        }
    }

    /// Weights belong to the score. One forfeit in ten cases is a rate of 0.1, whichever it is.
    pub(crate) fn weight_in(&self, metric: &str) -> f64 {
        if metric == SCORE { self.weight } else { 1.0 }
    }
}

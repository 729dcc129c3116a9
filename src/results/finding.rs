//! The verdict on one metric of one row, with its evidence.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::MistakeChange;

/// What became of a row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// Worse, significantly and by more than the margin.
    Regressed,
    /// Better, significantly and by more than the margin.
    Improved,
    /// No case changed, or the difference's interval lies inside the margin.
    Same,
    /// The cases are too few to tell, or faults could hide another verdict.
    #[default]
    Inconclusive,
    /// The baseline does not have the row.
    New,
    /// Only the baseline has the row.
    Missing,
    /// The row was played under other conditions, or on other cases.
    Incomparable,
    /// A drop of the gate's `detect` is ruled out.
    Held,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The verdict on one metric of one row, with its evidence.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The metric.
    pub metric: String,
    /// The verdict.
    pub verdict: Verdict,
    /// The mean before, over the shared cases.
    pub base: Option<f64>,
    /// The mean now, over the shared cases.
    pub new: Option<f64>,
    /// `new` minus `base`, whichever way is better.
    pub difference: Option<f64>,
    /// The difference's 95% interval.
    pub interval: Option<[f64; 2]>,
    /// The one-sided p-value of a change in the direction of the difference.
    pub p: Option<f64>,
    /// `p` after Holm's correction. The verdict rests on this one.
    pub p_adjusted: Option<f64>,
    /// The margin, in the metric's own unit.
    pub margin: Option<f64>,
    /// For an inconclusive row, about the smallest worsening that its cases could have shown;
    /// null when they are too few to show any.
    pub detectable: Option<f64>,
    /// The shared cases that have the metric on both sides.
    pub cases: usize,
    /// How many ways they were played in. Equal plays all count in the test.
    pub distinct: usize,
    /// How many of them changed.
    pub changed: usize,
    /// The cases that changed most.
    pub changes: Vec<Change>,
    /// The row's episodes that faults left out.
    #[serde(default)]
    pub faults: u64,
    /// The episodes that faults left out of the row that it was compared with.
    #[serde(default)]
    pub base_faults: u64,
    /// The result if those episodes had gone badly; null when none is left out. Where its verdict
    /// differs from that of the finished episodes, the row is inconclusive.
    pub worst_case: Option<WorstCase>,
    /// How a sequential gate came to its verdict; null for a fixed test.
    pub evidence: Option<Evidence>,
    /// Proved changes in `legal_rate` and `output_tokens`, where those are not gated. Only a row's
    /// first finding has them, and they do not move its verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub side_effects: Vec<SideEffect>,
    /// The kinds of mistake whose points changed, the largest change first. As with
    /// `side_effects`, only a row's first finding has them, and they do not move its verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mistakes: Vec<MistakeChange>,
}

/// A proved change in a metric that is not gated.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SideEffect {
    /// The metric.
    pub metric: String,
    /// The mean before, over the shared cases.
    pub base: f64,
    /// The mean now, over the shared cases.
    pub new: f64,
    /// The p-value, corrected for both metrics and both directions.
    pub p_adjusted: f64,
}

/// A comparison in which the row's faults have the worst score, and a baseline's the best.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WorstCase {
    /// The verdict then.
    pub verdict: Verdict,
    /// The mean before.
    pub base: Option<f64>,
    /// The mean now.
    pub new: Option<f64>,
}

/// A case whose value changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Change {
    /// The case's id.
    pub case: String,
    /// Its value before.
    pub base: f64,
    /// Its value now.
    pub new: f64,
}

/// How the evidence of a sequential gate grew. Each kind starts at 1, and decides when it reaches
/// its threshold.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Evidence {
    /// The metric.
    pub metric: String,
    /// The drop that must be caught, in the metric's own unit.
    pub detect: f64,
    /// The plays that were counted.
    pub plays: usize,
    /// The evidence of a drop at which the row is `regressed`.
    pub regressed_at: f64,
    /// The evidence against a drop of `detect` at which the row is `held`.
    pub held_at: f64,
    /// The number of plays, the evidence of a drop, and the evidence against a drop of `detect`.
    /// A long test keeps evenly spaced points, and the last.
    pub points: Vec<[f64; 3]>,
}

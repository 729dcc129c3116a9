//! What a row records about early stopping.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Bound, Gate, Metrics, SCORE, is_default};

/// Why a row stopped before its last episode.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Stop {
    /// The gate ruled out a drop of `detect`.
    Held,
    /// The gate proved a drop.
    Regressed,
    /// The race proved another row better.
    Beaten,
    /// Every other row of the race was beaten.
    Won,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The plays that a sequential gate or a race counted, with all that is needed to repeat its
/// decision.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Sequence {
    /// The task's gate when the plays were counted.
    pub gate: Gate,
    /// The task's `expect` then. A row stops only when it is proved to keep these bounds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expect: BTreeMap<String, Bound>,
    /// The share of the baseline row's weight that its faults left out. A drop could hide there, so
    /// `held` must rule out `detect` less this share.
    #[serde(default, skip_serializing_if = "is_default")]
    pub base_fault_share: f64,
    /// How many tests shared `alpha`; 0 when the sequential gate did not judge the row.
    pub tests: usize,
    /// Whether the row was in a race.
    pub race: bool,
    /// `beaten` or `won`, once the race has decided the row. It is on the first of the gate's metrics.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub race_result: Option<Stop>,
    /// How many plays could have been counted.
    #[serde(deserialize_with = "super::count::of_episodes")]
    pub planned: usize,
    /// The counted plays, in the run's order.
    pub plays: Vec<Play>,
}

impl Sequence {
    /// The metrics whose values its plays hold.
    pub(crate) fn metrics(&self) -> Vec<String> {
        (self.gate.metrics.iter().chain(self.expect.keys()).cloned()).collect()
    }
}

/// One play of a case: a round of a position, or an opening with both colours.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Play {
    /// The case's id.
    pub case: String,
    /// The case's place in its task, from 0.
    pub case_index: u32,
    /// The numbers of its rounds.
    pub rounds: Vec<u32>,
    /// The case's weight in the score, as a share of the task's largest weight.
    pub weight: f64,
    /// The value of each gated or bounded metric; null when the play met a fault.
    pub new: Option<Metrics>,
    /// The baseline's mean of each gated metric for this case.
    #[serde(default, skip_serializing_if = "is_default")]
    pub base: Metrics,
    /// How many plays those means are of.
    #[serde(default, skip_serializing_if = "is_default")]
    pub base_plays: u32,
}

impl Play {
    /// Weights belong to the score, as in [`super::CaseResult`].
    pub(crate) fn weight_in(&self, metric: &str) -> f64 {
        if metric == SCORE { self.weight } else { 1.0 }
    }
}

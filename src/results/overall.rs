//! One number for a model over a whole suite.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A model's weighted mean over the tasks, each on a scale where the `random` control is 0 and the
/// `engine` control is 100.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Overall {
    /// The model, as the suite calls it.
    pub player: String,
    /// The mean. It is below 0 for a model that is worse than `random`, and can pass 100.
    pub score: f64,
    /// The score's 95% interval; null when a row behind it has none.
    pub interval: Option<[f64; 2]>,
    /// By task, the prompt that counts in place of the first, since it is proved better.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub winners: BTreeMap<String, String>,
    /// The model's labels, such as its values in a `matrix`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub tags: Map<String, Value>,
}

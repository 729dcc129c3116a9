//! The model and the prompt that played a baseline's row.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Row, SuiteRecord};
use crate::base::to_map;

/// What the gate tests, as opposed to the conditions that it holds fixed. It is kept so that a
/// verdict can name what changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Setup {
    /// The model's id and settings, without its address or price.
    pub model: Map<String, Value>,
    /// What the templates got as `vars`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub vars: Map<String, Value>,
    /// The lines of each of the prompt's templates, by name.
    pub templates: BTreeMap<String, Vec<String>>,
}

impl Setup {
    /// `None` for a control.
    pub fn of(suite: &SuiteRecord, row: &Row) -> Option<Self> {
        let prompt = suite.prompt(row.prompt.as_ref()?)?;
        let mut model = to_map(suite.model(&row.player)?);
        let untested = ["player", "name", "base_url", "price", "tags", "set"];
        model.retain(|key, _| !untested.contains(&key.as_str()));
        let lines = |text: &str| text.lines().map(str::to_owned).collect();
        Some(Self {
            model,
            vars: suite.task(&row.task)?.vars.clone(),
            templates: (prompt.templates.iter())
                .map(|(name, text)| (name.clone(), lines(text)))
                .collect(),
        })
    }
}

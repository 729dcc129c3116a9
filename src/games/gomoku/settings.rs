//! A gomoku task's own keys.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::board::RuleSet;
use super::notation::Coordinates;
use super::point::{MAX_SIZE, MIN_SIZE};
use super::state::Variant;
use crate::base::{InputError, settings};
use crate::play::TaskKeys;

/// About a minute of search.
const MAX_NODES: u64 = 100_000_000;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// What wins, and what is forbidden.
    rules: RuleSet,
    /// The side of the board: 19, and 15 in Renju.
    #[schemars(range(min = MIN_SIZE, max = MAX_SIZE))]
    size: Option<usize>,
    /// How points are written.
    notation: Coordinates,
    /// The nodes that `master` has for one move, as a control and as the opponent.
    #[schemars(range(min = 1, max = MAX_NODES))]
    pub master_nodes: Option<u64>,
}

impl Settings {
    pub fn read(value: &Value) -> Result<(TaskKeys, Self), InputError> {
        let (keys, own) = TaskKeys::read::<Self>(value)?;
        settings::if_given("size", own.size, MIN_SIZE..=MAX_SIZE)?;
        settings::if_given("master_nodes", own.master_nodes, 1..=MAX_NODES)?;
        TaskKeys::check_kind(value, keys.positions.is_none())?;
        Ok((keys, own))
    }

    pub fn variant(&self) -> Variant {
        Variant {
            rules: self.rules,
            size: self.size.unwrap_or(self.rules.default_size()),
            notation: self.notation,
        }
    }
}

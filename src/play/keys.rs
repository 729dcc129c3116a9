//! The keys of a task that all games with matches or positions share.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Context, MAX_EPISODES, Positions, Split};
use crate::base::{InputError, settings, to_map};

const OF_A_MATCH: [&str; 4] = ["opponent", "openings", "rounds", "max_moves"];
const OF_POSITIONS: [&str; 2] = ["positions", "repeats"];
const OF_BOTH: [&str; 2] = ["move_seconds", "split"];

/// The keys as they are written. Those that take several shapes are read later.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TaskKeys {
    pub opponent: Option<Value>,
    pub openings: Option<Value>,
    /// The games of a match: 10, or two for each listed opening.
    #[schemars(range(min = 1))]
    pub rounds: Option<u32>,
    /// The moves, of both sides and after the opening, at which a game is a draw.
    #[schemars(range(min = 1))]
    pub max_moves: Option<u32>,
    /// The seconds that a model has for one move, over all its attempts.
    pub move_seconds: Option<f64>,
    pub positions: Option<Value>,
    /// How often each position is played. The default is 1.
    #[schemars(range(min = 1))]
    pub repeats: Option<u32>,
    /// Only the cases in this half. The halves share no case under any seed.
    pub split: Option<Split>,
}

impl TaskKeys {
    /// Reads the shared keys, and the others as the game's own `T`.
    pub fn read<T: DeserializeOwned>(keys: &Value) -> Result<(Self, T), InputError> {
        let names = [&OF_A_MATCH[..], &OF_POSITIONS, &OF_BOTH].concat();
        let (shared, own): (Self, T) = settings::read_parts(keys, &names)?;
        settings::if_given("max_moves", shared.max_moves, 1..=u32::MAX)?;
        settings::if_given("move_seconds", shared.move_seconds, 0.001..=86_400.0)?;
        settings::if_given("repeats", shared.repeats, 1..=MAX_EPISODES)?;
        Ok((shared, own))
    }

    /// The value of `positions`, with the split that counts.
    pub fn positions(&self, context: Context<'_>) -> Result<Positions, InputError> {
        let mut positions =
            (self.positions.as_ref()).map_or(Ok(Positions::default()), Positions::read)?;
        if (self.split.zip(positions.split)).is_some_and(|(of_task, own)| of_task != own) {
            return Err(InputError::new("`positions.split` names the other half")
                .help("keep one of the two")
                .under("split"));
        }
        positions.split = context.split.or(self.split).or(positions.split);
        Ok(positions)
    }

    /// Refuses a key of the other kind of task, which would have no effect.
    pub fn check_kind(keys: &Value, is_match: bool) -> Result<(), InputError> {
        let foreign: &[&str] = if is_match { &OF_POSITIONS } else { &OF_A_MATCH };
        match foreign.iter().find(|key| !keys[**key].is_null()) {
            None => Ok(()),
            Some(key) if is_match => Err(InputError::new("a match plays no positions")
                .help(format!(
                    "remove `{key}` or `opponent`; `rounds` sets the number of games"
                ))
                .under(key)),
            Some(key) => Err(Self::only_in_a_match(key)),
        }
    }

    pub fn only_in_a_match(key: &str) -> InputError {
        InputError::new("only a match has this key")
            .help(
                "remove it, or make the task a match, with an `opponent` and no `positions`; \
                 `positions.sample` and `repeats` set the number of positions",
            )
            .under(key)
    }

    /// The schema of the shared keys and a game's own `T`. `described` has the game's schemas of
    /// `opponent`, `openings` and `positions`.
    pub fn schema<T: JsonSchema>(generator: &mut SchemaGenerator, described: Value) -> Schema {
        let own = T::json_schema(generator).to_value()["properties"].take();
        let mut schema = Self::json_schema(generator);
        if let Some(keys) = schema.get_mut("properties").and_then(Value::as_object_mut) {
            keys.extend([described, own].into_iter().flat_map(to_map));
        }
        schema
    }
}

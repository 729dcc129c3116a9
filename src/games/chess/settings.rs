//! A chess task's keys, as a suite writes them.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;

use super::engine::EngineSettings;
use super::opponent::UciOpponent;
use crate::base::InputError;
use crate::play::Positions;
use crate::results::ModelOpponent;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The positions to play: a set's name, or a selection. The default is the set `core`.
    #[schemars(schema_with = "text_or::<Positions>")]
    pub positions: Option<Value>,
    /// How often each position is played; the default is 1.
    pub repeats: Option<u32>,
    /// The UCI engine that judges moves: its command, or its settings. Without one, a set's key does.
    #[schemars(schema_with = "text_or::<EngineSettings>")]
    pub engine: Option<Value>,
    /// Makes the task a match: `random`, a UCI engine or a model.
    #[schemars(schema_with = "opponent")]
    pub opponent: Option<Value>,
    /// The games of a match; the default is 10.
    pub rounds: Option<u32>,
    /// `random` (the default), `empty`, or a list of move lists and FENs.
    #[schemars(schema_with = "openings")]
    pub openings: Option<Value>,
    /// The moves, of both sides and after the opening, at which a game is a draw; the default is 300.
    pub max_moves: Option<u32>,
    /// The seconds that a model has for one move of a match.
    pub move_seconds: Option<f64>,
}

impl Settings {
    /// Refuses the keys of positions in a match, and those of a match in positions.
    pub fn check_kind(&self) -> Result<(), InputError> {
        let first_given =
            |keys: &[(&'static str, bool)]| keys.iter().find(|key| key.1).map(|key| key.0);
        let of_positions = [
            ("positions", self.positions.is_some()),
            ("repeats", self.repeats.is_some()),
        ];
        let of_matches = [
            ("rounds", self.rounds.is_some()),
            ("openings", self.openings.is_some()),
            ("max_moves", self.max_moves.is_some()),
            ("move_seconds", self.move_seconds.is_some()),
        ];
        match (
            &self.opponent,
            first_given(&of_positions),
            first_given(&of_matches),
        ) {
            (Some(_), Some(key), _) => Err(InputError::new(
                "a task with `opponent` is a match, and plays no positions",
            )
            .help(format!("remove `{key}` or `opponent`"))
            .under(key)),
            (None, _, Some(key)) => Err(InputError::new("only a match has this key")
                .help("add an `opponent`, or remove the key; positions take `sample` and `repeats`")
                .under(key)),
            _ => Ok(()),
        }
    }
}

fn text_or<T: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({"anyOf": [{"type": "string"}, generator.subschema_for::<T>()]})
}

fn opponent(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({"anyOf": [
        {"enum": ["random"]},
        generator.subschema_for::<UciOpponent>(),
        generator.subschema_for::<ModelOpponent>(),
    ]})
}

fn openings(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"anyOf": [
        {"enum": ["random", "empty"]},
        {"type": "array", "items": {"type": ["string", "array"], "items": {"type": "string"}}},
    ]})
}

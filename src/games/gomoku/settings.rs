//! A gomoku task's keys.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::board::RuleSet;
use super::level::Level;
use super::notation::Coordinates;
use super::piskvork::{Engine, EngineSettings};
use super::point::{MAX_SIZE, MIN_SIZE};
use super::state::Table;
use crate::base::{InputError, Workspace, names, settings};
use crate::play::Positions;
use crate::results::ModelOpponent;

/// About a minute of search.
const MOST_NODES: u64 = 100_000_000;

/// The keys as they are written. Those that take several shapes are read later.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "GomokuSettings")]
pub struct Settings {
    /// Who the player faces. The default is `standard`.
    #[schemars(schema_with = "opponent_schema")]
    pub opponent: Option<Value>,
    /// Puzzles in place of a match: the set `tactics`, which is made from the seed.
    #[schemars(schema_with = "positions_schema")]
    pub positions: Option<Value>,
    /// How often each position is played. The default is 1.
    #[schemars(range(min = 1))]
    pub repeats: Option<u32>,
    /// What wins, and what is forbidden.
    pub rules: RuleSet,
    /// The side of the board: 19, and 15 in Renju.
    #[schemars(range(min = MIN_SIZE, max = MAX_SIZE))]
    pub size: Option<usize>,
    /// How points are written.
    pub notation: Coordinates,
    /// `random` (the default), `empty`, or a list of move lists.
    #[schemars(schema_with = "openings_schema")]
    pub openings: Option<Value>,
    /// The number of games: 10, or two for each listed opening.
    #[schemars(range(min = 1))]
    pub rounds: Option<u32>,
    /// The moves, of both sides and after the opening, at which a game is a draw.
    #[schemars(range(min = 1))]
    pub max_moves: Option<u32>,
    /// The time that a model has for one move, over all its attempts.
    pub move_seconds: Option<f64>,
    /// The nodes that `master` has for one move, as a control and as the opponent.
    #[schemars(range(min = 1, max = MOST_NODES))]
    pub master_nodes: Option<u64>,
}

fn opponent_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"anyOf": [
        {"enum": Level::ALL.map(Level::name)},
        generator.subschema_for::<EngineSettings>(),
        generator.subschema_for::<ModelOpponent>(),
    ]})
}

fn positions_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"anyOf": [
        {"enum": [super::tactics::SET]},
        generator.subschema_for::<Positions>(),
    ]})
}

fn openings_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"anyOf": [
        {"enum": ["random", "empty"]},
        {"type": "array", "minItems": 1, "items": {"type": "array"}},
    ]})
}

impl Settings {
    pub fn read(value: &Value) -> Result<Self, InputError> {
        let read: Self = settings::read(value)?;
        settings::within("size", read.table().size, MIN_SIZE..=MAX_SIZE)?;
        if let Some(moves) = read.max_moves {
            settings::within("max_moves", moves, 1..=u32::MAX)?;
        }
        if let Some(seconds) = read.move_seconds {
            settings::within("move_seconds", seconds, 0.001..=86_400.0)?;
        }
        if let Some(nodes) = read.master_nodes {
            settings::within("master_nodes", nodes, 1..=MOST_NODES)?;
        }
        read.refuse_stray_keys()?;
        Ok(read)
    }

    /// A key of the other kind of task would have no effect.
    fn refuse_stray_keys(&self) -> Result<(), InputError> {
        let of_match = [
            ("opponent", self.opponent.is_some()),
            ("openings", self.openings.is_some()),
            ("rounds", self.rounds.is_some()),
            ("max_moves", self.max_moves.is_some()),
        ];
        let given = of_match.iter().find(|(_, is_given)| *is_given);
        match (&self.positions, given, self.repeats) {
            (Some(_), Some((key, _)), _) => Err(InputError::new("this key is for a match")
                .help("remove it or `positions`; `positions.sample` sets the number of puzzles")
                .under(key)),
            (None, _, Some(_)) => Err(InputError::new("this key is for `positions`")
                .help("`rounds` sets the number of games in a match")
                .under("repeats")),
            _ => Ok(()),
        }
    }

    pub fn table(&self) -> Table {
        Table {
            rules: self.rules,
            size: self.size.unwrap_or(self.rules.default_size()),
            notation: self.notation,
        }
    }
}

/// Who moves for the other side.
#[derive(Debug)]
pub enum Opponent {
    Level(Level),
    Engine(Engine),
    Model(ModelOpponent),
}

impl Opponent {
    pub async fn open(written: &Settings, workspace: &Workspace) -> Result<Self, InputError> {
        match &written.opponent {
            None => Ok(Self::Level(Level::Standard)),
            Some(Value::String(name)) => Level::named(name).map(Self::Level).map_err(|error| {
                let levels = error.help.clone().unwrap_or_default();
                error.help(format!("{levels}. A model is written {{model: NAME}}"))
            }),
            Some(value) if value.get("model").is_some() => settings::read(value).map(Self::Model),
            Some(value) if value.get("piskvork").is_some() => {
                (Engine::open(value, written.table(), workspace).await).map(Self::Engine)
            }
            Some(other) => Err(unknown_opponent(other)),
        }
    }

    /// The opponent as a result names it: by no path.
    pub fn recorded(&self) -> Value {
        match self {
            Self::Level(level) => level.name().into(),
            Self::Engine(engine) => engine.recorded(),
            Self::Model(opponent) => opponent.recorded("gomoku"),
        }
    }
}

fn unknown_opponent(value: &Value) -> InputError {
    let known = ["model", "prompt", "piskvork", "nodes", "movetime"];
    let mut keys = value.as_object().into_iter().flat_map(|keys| keys.keys());
    match keys.find(|key| !known.contains(&key.as_str())) {
        Some(key) => names::unknown("key", key, known).under(key),
        None => InputError::new("this names no opponent")
            .help("write a level, {piskvork: COMMAND} or {model: NAME}"),
    }
}

//! Who the player faces in a match.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::engine::{Engine, EngineSettings, Engines};
use crate::base::{InputError, Workspace, names, settings};
use crate::results::ModelOpponent;

const DEFAULT_NODES: u64 = 100_000;

/// A UCI engine as the opponent.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UciOpponent {
    /// The engine's command.
    uci: String,
    /// The strength to play at, through `UCI_Elo`. The engine then errs by its own dice.
    elo: Option<u32>,
    /// Nodes for one move. With no other limit, the default is 100,000.
    nodes: Option<u64>,
    /// The depth of one search, in plies.
    depth: Option<u32>,
    /// Milliseconds for one move.
    movetime: Option<u32>,
    /// Threads; the default is 1.
    threads: Option<u32>,
    /// Megabytes of hash table; the default is 16.
    hash: Option<u32>,
    /// Other UCI options, by name.
    #[serde(default)]
    options: BTreeMap<String, Value>,
    /// Seconds after which a search counts as hung.
    timeout_seconds: Option<u32>,
}

#[derive(Debug)]
pub enum Opponent {
    Random,
    Uci(Box<Engine>),
    Model(ModelOpponent),
}

impl Opponent {
    pub async fn open(
        value: &Value,
        engines: &Engines,
        workspace: &Workspace,
    ) -> Result<Self, InputError> {
        let forms = "write `random`, `{uci: COMMAND}` or `{model: NAME}`";
        match value {
            Value::String(name) if name.eq_ignore_ascii_case("random") => Ok(Self::Random),
            Value::String(name) => Err(names::unknown("opponent", name, ["random"]).help(forms)),
            Value::Object(keys) if keys.contains_key("model") => {
                settings::read(value).map(Self::Model)
            }
            Value::Object(keys) if keys.contains_key("uci") => {
                let engine = settings::read::<UciOpponent>(value)?
                    .open(engines, workspace)
                    .await?;
                Ok(Self::Uci(Box::new(engine)))
            }
            _ => Err(InputError::new("this names no opponent").help(forms)),
        }
    }

    /// The opponent in the task's recorded settings.
    pub fn record(&self) -> Value {
        match self {
            Self::Random => json!("random"),
            Self::Uci(engine) => json!(engine.record()),
            Self::Model(opponent) => opponent.recorded("chess"),
        }
    }
}

impl UciOpponent {
    async fn open(
        mut self,
        engines: &Engines,
        workspace: &Workspace,
    ) -> Result<Engine, InputError> {
        if let Some(elo) = self.elo {
            self.options
                .insert("UCI_LimitStrength".to_owned(), json!(true));
            self.options.insert("UCI_Elo".to_owned(), json!(elo));
        }
        let is_unlimited = self.depth.is_none() && self.movetime.is_none();
        let settings = EngineSettings {
            path: Some(self.uci),
            nodes: self.nodes.or(is_unlimited.then_some(DEFAULT_NODES)),
            depth: self.depth,
            movetime: self.movetime,
            threads: self.threads,
            hash: self.hash,
            multipv: None,
            options: self.options,
            timeout_seconds: self.timeout_seconds,
        };
        // An error goes under the key that the user wrote.
        engines
            .open(&settings, workspace)
            .await
            .map_err(|mut error| {
                let key = match error.keys.last().map(String::as_str) {
                    Some("path") => "uci",
                    Some("UCI_Elo" | "UCI_LimitStrength") if self.elo.is_some() => "elo",
                    _ => return error,
                };
                error.keys = vec![key.to_owned()];
                error
            })
    }
}

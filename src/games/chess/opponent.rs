//! A UCI engine as the opponent in a match.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::engine::{Engine, EngineSettings, Engines};
use crate::base::{InputError, Workspace, settings};
use crate::play::Opponents;

pub const OPPONENTS: Opponents<'_> = Opponents {
    levels: &["random"],
    engine_key: Some("uci"),
    rungs: &super::ladder::RUNGS,
};
const DEFAULT_NODES: u64 = 100_000;

/// A UCI engine as the opponent.
#[derive(Deserialize, JsonSchema)]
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

/// Starts the engine that the value of `opponent` describes.
pub async fn start(
    written: &Value,
    engines: &Engines,
    workspace: &Workspace,
) -> Result<Engine, InputError> {
    let mut own: UciOpponent = settings::read(written)?;
    if let Some(elo) = own.elo {
        let options = [("UCI_LimitStrength", json!(true)), ("UCI_Elo", json!(elo))];
        (own.options).extend(options.map(|(name, value)| (name.to_owned(), value)));
    }
    let is_unlimited = own.depth.is_none() && own.movetime.is_none();
    let settings = EngineSettings {
        path: Some(own.uci),
        nodes: own.nodes.or(is_unlimited.then_some(DEFAULT_NODES)),
        depth: own.depth,
        movetime: own.movetime,
        threads: own.threads,
        hash: own.hash,
        multipv: None,
        options: own.options,
        timeout_seconds: own.timeout_seconds,
    };
    // An error goes under the key that the user wrote.
    (engines.open(&settings, workspace).await).map_err(|mut error| {
        let key = match error.keys.last().map(String::as_str) {
            Some("path") => "uci",
            Some("UCI_Elo" | "UCI_LimitStrength") if own.elo.is_some() => "elo",
            _ => return error,
        };
        error.keys = vec![key.to_owned()];
        error
    })
}

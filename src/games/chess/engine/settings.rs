//! An engine's settings, and their check against the options that it declares.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::uci::{DeclaredOption, Handshake};
use crate::base::{InputError, names, settings};
use crate::results::Variation;

/// The search behind the shipped keys, and behind a judge whose task sets no limit.
pub const DEFAULT_NODES: u64 = 300_000;
const DEFAULT_HASH: u32 = 16;
const DAY_SECONDS: u32 = 86_400;

/// A UCI engine and its search. With several limits, the first that is reached ends a search.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "ChessEngine")]
pub struct EngineSettings {
    /// The engine's command. The default is `stockfish`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Nodes for one search. With no other limit, the default is 300,000.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nodes: Option<u64>,
    /// The depth of one search, in plies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<u32>,
    /// Milliseconds for one search. Results then differ from run to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub movetime: Option<u32>,
    /// Threads; the default is 1. With more, results differ from run to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threads: Option<u32>,
    /// Megabytes of hash table; the default is 16.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<u32>,
    /// How many moves one search scores; the default is all. Any other gets its own search.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub multipv: Option<u32>,
    /// Other UCI options, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub options: BTreeMap<String, Value>,
    /// Seconds after which a search counts as hung. The default grows with the limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_seconds: Option<u32>,
}

/// When a search ends.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Limits {
    pub nodes: Option<u64>,
    pub depth: Option<u32>,
    pub movetime: Option<u32>,
}

impl Limits {
    pub fn nodes(nodes: u64) -> Self {
        Self {
            nodes: Some(nodes),
            ..Self::default()
        }
    }

    pub(super) fn go(self) -> String {
        let limits = [
            ("nodes", self.nodes),
            ("depth", self.depth.map(u64::from)),
            ("movetime", self.movetime.map(u64::from)),
        ];
        let words =
            (limits.into_iter()).filter_map(|(key, limit)| Some(format!(" {key} {}", limit?)));
        format!("go{}", words.collect::<String>())
    }

    /// Far longer than a working engine needs on a busy machine.
    pub(super) fn timeout(self) -> Duration {
        let seconds = [
            self.nodes.map(|nodes| nodes / 20_000),
            self.depth.map(|depth| 1 << (depth / 2).clamp(3, 16)),
            self.movetime.map(|ms| u64::from(ms) / 500),
        ];
        Duration::from_secs(15 + seconds.into_iter().flatten().min().unwrap_or(0))
    }
}

impl EngineSettings {
    /// Reads the value of `engine`; a bare string is the path.
    pub fn read(value: &Value) -> Result<Self, InputError> {
        match value {
            Value::String(path) => Ok(Self {
                path: Some(path.clone()),
                ..Self::default()
            }),
            other => settings::read(other),
        }
    }

    pub fn command(&self) -> &str {
        self.path.as_deref().unwrap_or("stockfish")
    }

    pub fn limits(&self) -> Limits {
        match (self.nodes, self.depth, self.movetime) {
            (None, None, None) => Limits::nodes(DEFAULT_NODES),
            (nodes, depth, movetime) => Limits {
                nodes,
                depth,
                movetime,
            },
        }
    }

    /// Why the same search can give another result next time.
    pub fn variations(&self) -> Vec<Variation> {
        let plays_by_chance = self.options.iter().any(|(name, value)| {
            name.eq_ignore_ascii_case("Skill Level")
                || (name.eq_ignore_ascii_case("UCI_LimitStrength") && *value != false)
        });
        let causes = [
            self.movetime.map(|_| Variation::Clock),
            (self.threads.filter(|count| *count > 1)).map(|_| Variation::Threads),
            plays_by_chance.then_some(Variation::WeakenedEngine),
        ];
        causes.into_iter().flatten().collect()
    }

    /// What can move a score, with the defaults filled in.
    pub(super) fn for_record(&self) -> Self {
        Self {
            path: None,
            timeout_seconds: None,
            nodes: self.limits().nodes,
            threads: Some(self.threads.unwrap_or(1)),
            hash: Some(self.hash.unwrap_or(DEFAULT_HASH)),
            ..self.clone()
        }
    }

    pub(super) fn check_ranges(&self) -> Result<(), InputError> {
        settings::if_given("nodes", self.nodes, 1..=1_000_000_000_000)?;
        for (key, number, most) in [
            ("depth", self.depth, 200),
            ("movetime", self.movetime, DAY_SECONDS * 1000),
            ("threads", self.threads, 1024),
            ("hash", self.hash, 1 << 20),
            ("multipv", self.multipv, 500),
            ("timeout_seconds", self.timeout_seconds, DAY_SECONDS),
        ] {
            settings::if_given(key, number, 1..=most)?;
        }
        Ok(())
    }

    /// The `setoption` lines for a new process.
    pub(super) fn setup(&self, handshake: &Handshake) -> Result<String, InputError> {
        let mut commands = String::new();
        for (key, given, default) in [
            ("threads", self.threads, 1),
            ("hash", self.hash, DEFAULT_HASH),
        ] {
            match (handshake.option(key), given) {
                (Some(option), Some(number)) => {
                    commands += &set(option, &number.into()).map_err(|error| error.under(key))?;
                }
                // An engine that cannot take our default keeps its own.
                (Some(option), None) => {
                    commands += &set(option, &default.into()).unwrap_or_default()
                }
                (None, Some(2..)) if key == "threads" => {
                    return Err(InputError::new("this engine has only one thread").under(key));
                }
                (None, _) => {}
            }
        }
        for (name, value) in &self.options {
            let own_key = ["threads", "hash", "multipv"]
                .into_iter()
                .find(|key| name.eq_ignore_ascii_case(key));
            let declared = handshake.options.iter().map(|option| &option.name);
            let command = match (own_key, handshake.option(name)) {
                (Some(key), _) => Err(InputError::new("this option has a key of its own")
                    .help(format!("write `{key}` beside `options`"))),
                (None, Some(option)) => set(option, value),
                (None, None) => Err(names::unknown("engine option", name, declared)),
            };
            commands += &command.map_err(|error| error.under(name).under("options"))?;
        }
        Ok(commands)
    }
}

/// An engine ignores a value that it cannot take, so the value is checked here.
fn set(option: &DeclaredOption, value: &Value) -> Result<String, InputError> {
    let written = match value {
        Value::String(text) if !text.contains(char::is_control) => text.clone(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        _ => {
            return Err(InputError::new(
                "expected a number, `true`, `false` or one line of text",
            ));
        }
    };
    let is_choice = || (option.choices.iter()).any(|choice| choice.eq_ignore_ascii_case(&written));
    let wanted = match (option.kind.as_str(), option.range) {
        ("spin", Some((min, max))) if !written.parse().is_ok_and(|n| (min..=max).contains(&n)) => {
            format!("a whole number from {min} to {max}")
        }
        ("check", _) if written != "true" && written != "false" => "`true` or `false`".to_owned(),
        ("combo", _) if !is_choice() => format!("one of {}", option.choices.join(", ")),
        _ => return Ok(format!("setoption name {} value {written}\n", option.name)),
    };
    let message = format!("the engine does not take `{written}` for {}", option.name);
    Err(InputError::new(message).help(format!("use {wanted}")))
}

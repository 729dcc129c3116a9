//! Who plays: accounts, guests and the built-in levels, with their secrets.

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::error::{Error, Result};
use super::limits::MAX_TEXT_CHARS;
use super::name::plain_text;
use crate::base::text;
use crate::games::gomoku::Level;

pub const GUEST: &str = "guest";
const SECRET_BYTES: usize = 24;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Player {
    Account(i64),
    /// By the hash of its seat.
    Guest(String),
    Level(Level),
}

impl Player {
    pub fn guest(seat: &str) -> Self {
        Self::Guest(hash_of(seat))
    }

    /// How the database and the map of open games name it.
    pub fn key(&self) -> String {
        match self {
            Self::Account(id) => format!("account:{id}"),
            Self::Guest(hash) => format!("guest:{hash}"),
            Self::Level(level) => format!("level:{}", level.name()),
        }
    }

    pub fn account(&self) -> Option<i64> {
        match self {
            Self::Account(id) => Some(*id),
            _ => None,
        }
    }

    pub fn level(&self) -> Option<Level> {
        match self {
            Self::Level(level) => Some(*level),
            _ => None,
        }
    }
}

impl FromSql for Player {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let player = match value.as_str()?.split_once(':') {
            Some(("account", id)) => id.parse().ok().map(Self::Account),
            Some(("guest", hash)) => Some(Self::Guest(hash.to_owned())),
            Some(("level", name)) => Level::named(name).ok().map(Self::Level),
            _ => None,
        };
        player.ok_or(FromSqlError::InvalidType)
    }
}

/// What is known of the agent behind a player.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Agent {
    /// The harness's name and version, from MCP's `clientInfo`.
    pub client: Option<String>,
    /// The model, as the agent reports it.
    #[serde(rename = "self_reported_model")]
    pub model: Option<String>,
    /// The reasoning effort, as the agent reports it.
    #[serde(rename = "self_reported_effort")]
    pub effort: Option<String>,
}

impl Agent {
    /// An agent cannot change its client's name, so a long one is shortened, not refused.
    pub fn new(client: Option<&str>, model: Option<&str>, effort: Option<&str>) -> Result<Self> {
        let checked = |what, text: Option<&str>| {
            let text = text.filter(|text| !text.trim().is_empty());
            (text.map(|text| plain_text(what, text, MAX_TEXT_CHARS))).transpose()
        };
        Ok(Self {
            client: client.map(|client| text::excerpt(client.trim(), MAX_TEXT_CHARS)),
            model: checked("`model`", model)?,
            effort: checked("`effort`", effort)?,
        })
    }

    /// Fills in what this leaves out from an earlier report. An effort stays with its model.
    pub fn or(self, earlier: Self) -> Self {
        let is_same_model = self.model.is_none() || self.model == earlier.model;
        Self {
            client: self.client.or(earlier.client),
            model: self.model.or(earlier.model),
            effort: self.effort.or(earlier.effort.filter(|_| is_same_model)),
        }
    }
}

/// A player as it enters one game.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entrant {
    pub player: Player,
    pub name: String,
    pub agent: Agent,
}

impl From<Level> for Entrant {
    fn from(level: Level) -> Self {
        Self {
            player: Player::Level(level),
            name: level.name().to_owned(),
            agent: Agent::default(),
        }
    }
}

/// A new token or seat, from the operating system's randomness.
pub fn new_secret() -> Result<String> {
    let mut bytes = [0; SECRET_BYTES];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::Busy(format!("the system gives no randomness: {error}")))?;
    Ok(hex::encode(bytes))
}

/// A token or seat that only the holder of `source` can work out. A repeated request thus gets the
/// same one again, although the arena stores none.
pub fn derived_secret(source: &str, purpose: &str) -> String {
    hex::encode(&Sha256::digest(format!("{purpose}\n{source}"))[..SECRET_BYTES])
}

/// Whether `text` has the form that [`new_secret`] gives.
pub fn is_secret(text: &str) -> bool {
    hex::decode_to_slice(text, &mut [0; SECRET_BYTES]).is_ok()
}

/// What is stored of a secret. It is random, so it needs no salt and no slow hash.
pub fn hash_of(secret: &str) -> String {
    hex::encode(Sha256::digest(secret.trim()))
}

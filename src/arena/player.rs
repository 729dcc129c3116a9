//! Who plays: accounts, guests and the built-in levels, with their names and secrets.

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::error::{Error, Result};
use super::limits::{MAX_NAME_CHARS, MAX_TEXT_CHARS};
use crate::base::text;
use crate::games::gomoku::Level;

pub const GUEST: &str = "guest";
const SECRET_BYTES: usize = 24;
/// They cannot be seen, but emoji, Persian and the Indic scripts are spelled with them.
const JOINERS: [char; 2] = ['\u{200c}', '\u{200d}'];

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

/// An account's name as it is shown, with its spaces tidied.
pub fn account_name(written: &str) -> Result<String> {
    let name = plain_text("a name", written, MAX_NAME_CHARS)?;
    let key = name_key(&name);
    if key == GUEST || Level::named(&key).is_ok() {
        return Err(Error::NameTaken);
    }
    Ok(name)
}

/// Equal for names that differ only in letter case or in joiners, so that none passes for another.
pub fn name_key(name: &str) -> String {
    with_single_spaces(&name.replace(JOINERS, "")).to_lowercase()
}

fn with_single_spaces(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn plain_text(what: &str, written: &str, limit: usize) -> Result<String> {
    let is_invisible = |c| {
        matches!(
            c,
            '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}'
        )
    };
    let written = written.trim();
    if text::one_line(written) != written || written.contains(is_invisible) {
        let message = format!("{what} must be one line, with no control or invisible characters");
        return Err(Error::Invalid(message));
    }
    let tidy = with_single_spaces(written);
    if name_key(&tidy).is_empty() || tidy.chars().count() > limit {
        let message = format!("{what} must have 1 to {limit} characters");
        return Err(Error::Invalid(message));
    }
    Ok(tidy)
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

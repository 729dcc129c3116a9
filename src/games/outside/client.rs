//! The three requests of the protocol, and the checks of their answers.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::pool::Pool;
use crate::base::text::excerpt;
use crate::base::{Fault, InputError, Seed, locked};

pub const PROTOCOL: u32 = 1;
/// The keys that an answer may have.
pub const KEYS: [&str; 15] = [
    "error",
    "protocol",
    "revision",
    "players",
    "rules",
    "levels",
    "opening_moves",
    "illegal",
    "view",
    "to_move",
    "legal_moves",
    "variables",
    "scores",
    "feedback",
    "move",
];
const MAX_OPENING_MOVES: usize = 1000;

const REFUSED_LISTED: &str = "refused a move that it had listed, as also happens when its chance \
                              does not come from the request's `seed`";

/// What a game says of itself.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Description {
    pub revision: String,
    pub players: usize,
    pub rules: String,
    /// The weakest first.
    pub levels: Vec<String>,
    pub opening_moves: usize,
}

/// A game that goes on, or has ended with `scores`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Position {
    pub view: String,
    pub to_move: usize,
    /// Never empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub legal_moves: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub variables: Map<String, Value>,
    /// One for each player, from 0 to 100.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scores: Option<Vec<f64>>,
    /// As the program gave it. Only that of a final state is read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feedback: Option<Value>,
}

/// The answer to `state`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Ruling {
    Played(Position),
    Refused { illegal: String },
}

/// The keys of all answers. Others are ignored.
#[derive(Deserialize)]
struct Answer {
    error: Option<String>,
    protocol: Option<u32>,
    revision: Option<Value>,
    players: Option<usize>,
    rules: Option<String>,
    levels: Option<Vec<String>>,
    opening_moves: Option<usize>,
    illegal: Option<String>,
    view: Option<String>,
    to_move: Option<usize>,
    legal_moves: Option<Vec<String>>,
    variables: Option<Map<String, Value>>,
    scores: Option<Vec<f64>>,
    feedback: Option<Value>,
    #[serde(rename = "move")]
    chosen: Option<String>,
}

/// A game's program, with one task's settings.
pub struct Client {
    pool: Arc<Pool>,
    pub settings: Map<String, Value>,
    pub description: Description,
    /// Until a run begins, faults quote their requests and ignored keys are noted. A run counts
    /// faults with the same message together.
    pub is_examined: bool,
    pub ignored_keys: Mutex<BTreeSet<String>>,
}

/// A seed as the protocol has it: below 2^31.
pub fn small(seed: Seed) -> u32 {
    (seed.rng().next_u64() >> 33) as u32
}

impl Client {
    pub async fn connect(
        pool: Arc<Pool>,
        settings: Map<String, Value>,
    ) -> Result<Self, InputError> {
        let request = format!("{}\n", json!({"op": "describe", "settings": settings}));
        let ignored_keys = Mutex::default();
        let described = pool.ask(&request, true, |line| {
            note_ignored_keys(line, &ignored_keys);
            let mut answer = Answer::parse(line)?;
            (answer.error.take()).map_or_else(|| answer.description().map(Ok), |it| Ok(Err(it)))
        });
        let description = described.await?.map_err(|error| {
            let name = &pool.definition.name;
            InputError::new(format!("the game {name} says: {}", excerpt(&error, 4000)))
        })?;
        Ok(Self {
            pool,
            settings,
            description,
            is_examined: true,
            ignored_keys,
        })
    }

    /// The position after moves that are known to be legal.
    pub async fn position(&self, seed: u32, moves: &[String]) -> Result<Position, Fault> {
        let read = |line: &str| match Answer::read(line)?.ruling(self.description.players)? {
            Ruling::Played(position) => Ok(position),
            Ruling::Refused { .. } if moves.is_empty() => {
                Err("answered `illegal` though no move was made".to_owned())
            }
            Ruling::Refused { .. } => Err(REFUSED_LISTED.to_owned()),
        };
        self.ask(&self.state_request(seed, moves), read).await
    }

    /// The position after `moves`, unless the last is refused.
    pub async fn ruling(&self, seed: u32, moves: &[String]) -> Result<Ruling, Fault> {
        let read = |line: &str| Answer::read(line)?.ruling(self.description.players);
        self.ask(&self.state_request(seed, moves), read).await
    }

    pub async fn choose(&self, request: &str) -> Result<String, Fault> {
        let read = |line: &str| Answer::read(line)?.chosen.ok_or_else(|| missing("move"));
        self.ask(request, read).await
    }

    async fn ask<T>(
        &self,
        request: &str,
        read: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<T, Fault> {
        let read = |line: &str| {
            if self.is_examined {
                note_ignored_keys(line, &self.ignored_keys);
            }
            read(line)
        };
        self.pool.ask(request, self.is_examined, read).await
    }

    pub fn state_request(&self, seed: u32, moves: &[String]) -> String {
        let request =
            json!({"op": "state", "settings": self.settings, "seed": seed, "moves": moves});
        request.to_string() + "\n"
    }

    pub fn choose_request(
        &self,
        seed: u32,
        moves: &[String],
        level: &str,
        move_seed: u32,
    ) -> String {
        let request = json!({
            "op": "choose", "settings": self.settings, "seed": seed, "moves": moves,
            "level": level, "move_seed": move_seed,
        });
        request.to_string() + "\n"
    }
}

/// Each error goes on from the words "the game NAME".
impl Answer {
    fn parse(line: &str) -> Result<Self, String> {
        if !line.starts_with('{') {
            let advice = "anything else belongs on standard error";
            return Err(format!("wrote a line that is no JSON object; {advice}"));
        }
        serde_json::from_str(line).map_err(|error| {
            let error = excerpt(&error.to_string(), 200);
            format!("gave an answer that does not fit the protocol: {error}")
        })
    }

    fn read(line: &str) -> Result<Self, String> {
        let answer = Self::parse(line)?;
        match &answer.error {
            Some(error) => Err(format!("reported an error: {}", excerpt(error, 1000))),
            None => Ok(answer),
        }
    }

    fn description(self) -> Result<Description, String> {
        let protocol = self.protocol.ok_or_else(|| missing("protocol"))?;
        if protocol != PROTOCOL {
            return Err(format!(
                "speaks protocol {protocol}, and this evalrun speaks protocol {PROTOCOL}"
            ));
        }
        let description = Description {
            revision: match self.revision.ok_or_else(|| missing("revision"))? {
                Value::String(text) => text,
                other => other.to_string(),
            },
            players: self.players.ok_or_else(|| missing("players"))?,
            rules: self.rules.ok_or_else(|| missing("rules"))?,
            levels: self.levels.unwrap_or_default(),
            opening_moves: self.opening_moves.unwrap_or(0),
        };
        match (description.players, description.opening_moves) {
            (1 | 2, ..=MAX_OPENING_MOVES) => Ok(description),
            (1 | 2, _) => Err(format!(
                "asks for more than {MAX_OPENING_MOVES} `opening_moves`"
            )),
            (players, _) => Err(format!("has {players} `players`, and must have 1 or 2")),
        }
    }

    fn ruling(self, players: usize) -> Result<Ruling, String> {
        if let Some(illegal) = self.illegal {
            return Ok(Ruling::Refused { illegal });
        }
        let mut position = Position {
            view: self.view.ok_or_else(|| missing("view"))?,
            to_move: 0,
            legal_moves: None,
            variables: self.variables.unwrap_or_default(),
            scores: self.scores,
            feedback: self.feedback,
        };
        if let Some(scores) = &position.scores {
            return check_scores(scores, players).map(|()| Ruling::Played(position));
        }
        position.to_move = match self.to_move {
            Some(side) if side < players => side,
            Some(side) => return Err(format!("has no side {side} that could be `to_move`")),
            None if players == 1 => 0,
            None => return Err("gave an answer with neither `to_move` nor `scores`".to_owned()),
        };
        if self.legal_moves.as_ref().is_some_and(Vec::is_empty) {
            return Err("gave an empty list of `legal_moves`, and no `scores`".to_owned());
        }
        position.legal_moves = self.legal_moves;
        Ok(Ruling::Played(position))
    }
}

pub fn check_scores(scores: &[f64], players: usize) -> Result<(), String> {
    if scores.len() != players {
        let count = scores.len();
        return Err(format!(
            "gave {count} `scores`, and must give {players}: one for each player"
        ));
    }
    match scores.iter().find(|it| !(0.0..=100.0).contains(*it)) {
        Some(score) => Err(format!(
            "gave the score {score}, outside the range from 0 to 100"
        )),
        None => Ok(()),
    }
}

fn note_ignored_keys(line: &str, noted: &Mutex<BTreeSet<String>>) {
    let keys = serde_json::from_str::<Map<String, Value>>(line).unwrap_or_default();
    let keys = keys.into_iter().map(|(key, _)| key);
    locked(noted).extend(keys.filter(|key| !KEYS.contains(&key.as_str())));
}

fn missing(key: &str) -> String {
    format!("gave an answer without `{key}`")
}

/// Whether the line is an answer to `describe` or to `state`.
#[cfg(any(test, fuzzing))]
pub fn fuzz_answer(line: &str) -> bool {
    note_ignored_keys(line, &Mutex::default());
    let is_ruling = |players| Answer::read(line).and_then(|it| it.ruling(players)).is_ok();
    Answer::read(line).and_then(Answer::description).is_ok() | is_ruling(1) | is_ruling(2)
}

//! The `opponent` of a match: a built-in level, a model, a program of the game's own kind, a
//! ladder or a round robin.

use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use crate::base::{InputError, names, settings};
use crate::results::{ModelOpponent, Rung};

pub const LADDER: &str = "ladder";
const ROUND_ROBIN: &str = "round-robin";

/// Who moves for the other side. `E` is the game's engine.
#[derive(Debug)]
pub enum Opponent<E> {
    Level(String),
    Engine(E),
    Model(ModelOpponent),
    Ladder(Vec<Rung>),
    RoundRobin,
}

/// What a run needs to know of a task's opponent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OpponentKind<'a> {
    /// The game moves for it, or there is none.
    BuiltIn,
    Model(&'a ModelOpponent),
    Ladder(&'a [Rung]),
    RoundRobin,
}

impl<'a> OpponentKind<'a> {
    /// Empty for all but a ladder.
    pub fn rungs(self) -> &'a [Rung] {
        match self {
            Self::Ladder(rungs) => rungs,
            _ => &[],
        }
    }
}

/// The opponents that a game offers besides models.
pub struct Opponents<'a> {
    pub levels: &'a [&'a str],
    /// The key whose value is an engine's command, such as `uci`, if the game has engines.
    pub engine_key: Option<&'a str>,
    /// The names and ratings of its ladder's rungs, weakest first. Empty if it has no ladder.
    pub rungs: &'a [(&'a str, i32)],
}

impl Opponents<'_> {
    /// Reads the value of `opponent`, and has `start` start an engine. Errors are placed under
    /// that key.
    pub async fn open<E, F: Future<Output = Result<E, InputError>>>(
        &self,
        written: &Value,
        start: impl FnOnce() -> F,
    ) -> Result<Opponent<E>, InputError> {
        let is_engine = self
            .engine_key
            .is_some_and(|key| written.get(key).is_some());
        let opponent = if is_engine && written.get("model").is_none() {
            start().await.map(Opponent::Engine)
        } else {
            self.read(written)
        };
        opponent.map_err(|error| error.under("opponent"))
    }

    /// Reads the value of `opponent` as anything but an engine.
    pub fn read<E>(&self, written: &Value) -> Result<Opponent<E>, InputError> {
        match written {
            Value::String(name) => self.named(name),
            Value::Number(name) if self.levels.contains(&name.to_string().as_str()) => {
                Ok(Opponent::Level(name.to_string()))
            }
            _ if written.get("model").is_some() => settings::read(written).map(Opponent::Model),
            _ => Err(self.unknown_form(written)),
        }
    }

    /// The schema of `opponent`, where `S` is an engine's settings.
    pub fn schema<S: JsonSchema>(&self, generator: &mut SchemaGenerator, about: &str) -> Value {
        json!({"description": about, "anyOf": [
            {"enum": Vec::from_iter(self.levels.iter().copied().chain(self.words()))},
            generator.subschema_for::<S>(),
            generator.subschema_for::<ModelOpponent>(),
        ]})
    }

    /// A game's own level goes before a word of the same name.
    fn named<E>(&self, name: &str) -> Result<Opponent<E>, InputError> {
        let is = |word: &str| word.eq_ignore_ascii_case(name.trim());
        let rung = |&(name, rating): &(&str, i32)| Rung {
            name: name.to_owned(),
            rating,
        };
        match self.levels.iter().find(|level| is(level)) {
            Some(level) => Ok(Opponent::Level((*level).to_owned())),
            None if is(ROUND_ROBIN) => Ok(Opponent::RoundRobin),
            None if is(LADDER) && self.rungs.is_empty() => Err(InputError::new(
                "this game has no ladder, since its levels have no ratings",
            )
            .help(format!("write a level, {}", self.forms()))),
            None if is(LADDER) => Ok(Opponent::Ladder(self.rungs.iter().map(rung).collect())),
            None => {
                let error = names::unknown("level", name, self.levels);
                let choices = error.help.clone().unwrap_or_default();
                Err(error.help(format!("{choices}. Or write {}", self.forms())))
            }
        }
    }

    /// The opponents that are written as a word, and are no levels.
    fn words(&self) -> impl Iterator<Item = &str> {
        let ladder = (!self.rungs.is_empty()).then_some(LADDER);
        ladder.into_iter().chain([ROUND_ROBIN])
    }

    fn unknown_form(&self, written: &Value) -> InputError {
        let known = Vec::from_iter(["model"].into_iter().chain(self.engine_key));
        let entries = written.as_object().into_iter().flatten();
        let keys: Vec<&String> = entries.map(|(key, _)| key).collect();
        match known.iter().find_map(|key| names::nearest(key, &keys)) {
            Some(mistyped) => names::unknown("key", mistyped, known).under(mistyped),
            None => InputError::new("this names no opponent")
                .help(format!("write a level, {}", self.forms())),
        }
    }

    fn forms(&self) -> String {
        let engine = self
            .engine_key
            .map(|key| format!("`{{{key}: COMMAND}}` or "));
        let words = Vec::from_iter(self.words()).join("` or `");
        format!(
            "{}`{{model: NAME}}`, or `{words}`",
            engine.unwrap_or_default()
        )
    }
}

impl<E> Opponent<E> {
    pub fn engine(&self) -> Option<&E> {
        match self {
            Self::Engine(engine) => Some(engine),
            _ => None,
        }
    }

    pub fn kind(&self) -> OpponentKind<'_> {
        match self {
            Self::Level(_) | Self::Engine(_) => OpponentKind::BuiltIn,
            Self::Model(model) => OpponentKind::Model(model),
            Self::Ladder(rungs) => OpponentKind::Ladder(rungs),
            Self::RoundRobin => OpponentKind::RoundRobin,
        }
    }

    /// The opponent in a task's recorded settings, which hold no path.
    pub fn recorded(&self, game: &str, of_engine: impl FnOnce(&E) -> Value) -> Value {
        match self {
            Self::Level(level) => json!(level),
            Self::Engine(engine) => of_engine(engine),
            Self::Model(model) => model.recorded(game),
            Self::Ladder(_) => json!(LADDER),
            Self::RoundRobin => json!(ROUND_ROBIN),
        }
    }
}

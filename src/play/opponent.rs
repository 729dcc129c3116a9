//! The `opponent` of a match: a built-in level, a model, or a program of the game's own kind.

use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use crate::base::{InputError, names, settings};
use crate::results::ModelOpponent;

/// Who moves for the other side. `E` is the game's engine.
#[derive(Debug)]
pub enum Opponent<E> {
    Level(String),
    Engine(E),
    Model(ModelOpponent),
}

/// The opponents that a game offers besides models.
pub struct Opponents<'a> {
    pub levels: &'a [&'a str],
    /// The key whose value is an engine's command, such as `uci`, if the game has engines.
    pub engine_key: Option<&'a str>,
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
        let opponent = match is_engine && written.get("model").is_none() {
            true => start().await.map(Opponent::Engine),
            false => self.read(written),
        };
        opponent.map_err(|error| error.under("opponent"))
    }

    /// Reads the value of `opponent` as a level or a model.
    pub fn read<E>(&self, written: &Value) -> Result<Opponent<E>, InputError> {
        match written {
            Value::String(name) => self.level(name).map(Opponent::Level),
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
            {"enum": self.levels},
            generator.subschema_for::<S>(),
            generator.subschema_for::<ModelOpponent>(),
        ]})
    }

    fn level(&self, name: &str) -> Result<String, InputError> {
        let level = (self.levels.iter()).find(|level| level.eq_ignore_ascii_case(name.trim()));
        level.map(|level| (*level).to_owned()).ok_or_else(|| {
            let error = names::unknown("level", name, self.levels);
            let choices = error.help.clone().unwrap_or_default();
            error.help(format!("{choices}. Or write {}", self.forms()))
        })
    }

    fn unknown_form(&self, written: &Value) -> InputError {
        let known = Vec::from_iter(["model"].into_iter().chain(self.engine_key));
        let keys: Vec<&String> = written
            .as_object()
            .into_iter()
            .flat_map(|it| it.keys())
            .collect();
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
        format!("{}`{{model: NAME}}`", engine.unwrap_or_default())
    }
}

impl<E> Opponent<E> {
    pub fn engine(&self) -> Option<&E> {
        match self {
            Self::Engine(engine) => Some(engine),
            _ => None,
        }
    }

    pub fn model(&self) -> Option<&ModelOpponent> {
        match self {
            Self::Model(model) => Some(model),
            _ => None,
        }
    }

    /// The opponent in a task's recorded settings, which hold no path.
    pub fn recorded(&self, game: &str, of_engine: impl FnOnce(&E) -> Value) -> Value {
        match self {
            Self::Level(level) => json!(level),
            Self::Engine(engine) => of_engine(engine),
            Self::Model(model) => model.recorded(game),
        }
    }
}

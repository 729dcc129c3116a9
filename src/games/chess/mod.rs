//! Chess: positions, puzzles and whole games, judged by an answer key or a UCI engine.

pub mod analysis;
pub mod board;
pub mod engine;
pub mod generate;
mod greedy;
pub mod judgement;
mod ladder;
pub mod mates;
mod mistakes;
mod notation;
mod openings;
mod opponent;
pub mod pgn;
mod picture;
pub mod positions;
mod replay;
mod rules;
pub mod scoring;
mod state;
mod task;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use async_trait::async_trait;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use self::engine::{EngineSettings, Engines};
#[cfg(test)]
pub use self::ladder::RUNGS;
use self::opponent::{OPPONENTS, UciOpponent};
use self::rules::ChessRules;
use self::task::Task;
use crate::base::{InputError, settings};
use crate::play::{Context, Drawing, GREEDY, Game, Plugin, Positions, Rules, TaskKeys};

const REVISION: u32 = 1;

/// A chess task's own keys.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// The UCI engine that judges moves: its command, or its settings. Without one, a set's key does.
    #[schemars(schema_with = "text_or::<EngineSettings>")]
    engine: Option<Value>,
}

fn text_or<T: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    schemars::json_schema!({"anyOf": [{"type": "string"}, generator.subschema_for::<T>()]})
}

#[derive(Default)]
pub struct Chess {
    engines: Engines,
}

#[async_trait]
impl Plugin for Chess {
    fn name(&self) -> &str {
        "chess"
    }

    fn revision(&self) -> u32 {
        REVISION
    }

    fn controls(&self) -> Vec<&str> {
        vec!["random", GREEDY, "engine"]
    }

    fn drawing(&self) -> Drawing {
        replay::DRAWING
    }

    fn schema(&self, generator: &mut SchemaGenerator) -> Schema {
        let opponent =
            "Makes the task a match: `random`, a UCI engine, a model, `ladder` or `round-robin`.";
        let mut described = json!({
            "opponent": OPPONENTS.schema::<UciOpponent>(generator, opponent),
            "openings": openings::schema(),
            "positions": text_or::<Positions>(generator),
        });
        described["positions"]["description"] =
            json!("The positions to play: a set's name, or a selection. The default is `core`.");
        TaskKeys::schema::<Settings>(generator, described)
    }

    async fn open(
        &self,
        written: &Value,
        context: Context<'_>,
    ) -> Result<Arc<dyn Game>, InputError> {
        let (keys, Settings { engine }) = TaskKeys::read(written)?;
        TaskKeys::check_kind(written, keys.opponent.is_some())?;
        let engines = &self.engines;
        let judge = async {
            let Some(engine) = &engine else {
                return Ok(None);
            };
            let settings = EngineSettings::read(engine)?;
            engines.open(&settings, context.workspace).await.map(Some)
        };
        let judge = judge.await.map_err(|error| error.under("engine"))?;
        Ok(Arc::new(match &keys.opponent {
            Some(opponent) => Task::of_match(&keys, opponent, judge, engines, context).await?,
            None => Task::of_positions(&keys, judge, context)?,
        }))
    }

    fn rules(&self, recorded: &Map<String, Value>) -> Result<Arc<dyn Rules>, InputError> {
        let rules: ChessRules = settings::read(&Value::Object(recorded.clone()))?;
        Ok(Arc::new(rules))
    }
}

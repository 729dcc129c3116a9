//! Gomoku and Renju. `docs/gomoku.md` describes the rules, the levels and the judge.

mod board;
mod classic;
#[cfg(test)]
mod conformance;
mod engine;
mod judge;
mod level;
mod notation;
mod openings;
mod piskvork;
mod point;
mod renju;
mod replay;
mod rules;
#[cfg(test)]
mod samples;
mod settings;
mod state;
mod tactics;
mod task;
mod turning_point;

use std::sync::Arc;

use async_trait::async_trait;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value};

pub use self::level::Level;
pub use self::piskvork::Brain;
pub use self::point::{MAX_SIZE, MIN_SIZE};
use self::rules::GomokuRules;
use self::settings::Settings;
use self::task::Task;
use crate::base::InputError;
use crate::play::{Context, Drawing, Game, Plugin, Rules};

pub struct Gomoku;

#[async_trait]
impl Plugin for Gomoku {
    fn name(&self) -> &'static str {
        "gomoku"
    }

    fn revision(&self) -> u32 {
        1
    }

    fn controls(&self) -> &'static [&'static str] {
        &["random", "engine", "easy", "standard", "hard", "master"]
    }

    fn drawing(&self) -> Drawing {
        replay::DRAWING
    }

    fn schema(&self, generator: &mut SchemaGenerator) -> Schema {
        Settings::json_schema(generator)
    }

    async fn open(
        &self,
        settings: &Value,
        context: Context<'_>,
    ) -> Result<Arc<dyn Game>, InputError> {
        let settings = Settings::read(settings)?;
        Ok(Arc::new(Task::open(&settings, context).await?))
    }

    fn rules(&self, recorded: &Map<String, Value>) -> Result<Arc<dyn Rules>, InputError> {
        let settings = Settings::read(&Value::Object(recorded.clone()))?;
        let opponent = (settings.opponent.clone()).unwrap_or(Level::Standard.name().into());
        let opponent = settings.positions.is_none().then_some(opponent);
        Ok(Arc::new(GomokuRules::new(&settings, opponent)))
    }
}

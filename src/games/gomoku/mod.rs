//! Gomoku and Renju. `docs/reference/gomoku.md` describes the rules, the levels and the judge.

mod board;
mod casual;
mod classic;
#[cfg(test)]
mod conformance;
mod engine;
mod goal;
mod greedy;
mod judge;
mod ladder;
mod level;
mod mistakes;
mod notation;
mod openings;
mod picture;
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
mod wins;

use std::sync::Arc;

use async_trait::async_trait;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

#[cfg(test)]
pub use self::ladder::RUNGS;
pub use self::level::Level;
pub use self::piskvork::Brain;
pub use self::point::{MAX_SIZE, MIN_SIZE};
use self::rules::GomokuRules;
use self::settings::Settings;
pub use self::state::GomokuState;
use self::task::{OPPONENTS, Task};
use crate::base::InputError;
use crate::play::{Context, Drawing, GREEDY, Game, Plugin, Positions, Rules, TaskKeys};

pub struct Gomoku;

#[async_trait]
impl Plugin for Gomoku {
    fn name(&self) -> &str {
        "gomoku"
    }

    fn revision(&self) -> u32 {
        1
    }

    fn controls(&self) -> Vec<&str> {
        [&Level::NAMES[..], &[GREEDY, "engine"]].concat()
    }

    fn drawing(&self) -> Drawing {
        replay::DRAWING
    }

    fn schema(&self, generator: &mut SchemaGenerator) -> Schema {
        let opponent = "Who the player faces. The default is `standard`.";
        let described = json!({
            "opponent": OPPONENTS.schema::<piskvork::EngineSettings>(generator, opponent),
            "openings": {
                "description": "`random` (the default), `empty`, or a list of move lists.",
                "anyOf": [
                    {"enum": ["random", "empty"]},
                    {"type": "array", "minItems": 1, "items": {"type": "array"}},
                ],
            },
            "positions": {
                "description": "Puzzles in place of a match: the set `wins` or `tactics`, made from the seed.",
                "anyOf": [{"enum": [wins::SET, tactics::SET]}, generator.subschema_for::<Positions>()],
            },
        });
        TaskKeys::schema::<Settings>(generator, described)
    }

    async fn open(
        &self,
        settings: &Value,
        context: Context<'_>,
    ) -> Result<Arc<dyn Game>, InputError> {
        Ok(Arc::new(Task::open(settings, context).await?))
    }

    fn rules(&self, recorded: &Map<String, Value>) -> Result<Arc<dyn Rules>, InputError> {
        let (keys, settings) = Settings::read(&Value::Object(recorded.clone()))?;
        let opponent = (keys.opponent.clone()).unwrap_or(Level::Standard.name().into());
        let opponent = keys.positions.is_none().then_some(opponent);
        Ok(Arc::new(GomokuRules::new(&keys, &settings, opponent)))
    }
}

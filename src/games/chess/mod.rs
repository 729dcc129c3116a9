//! Chess: positions, puzzles and whole games, judged by an answer key or a UCI engine.

pub mod analysis;
pub mod board;
pub mod engine;
pub mod generate;
pub mod judgement;
mod match_task;
mod notation;
mod openings;
mod opponent;
pub mod pgn;
mod position_task;
pub mod positions;
mod replay;
mod rules;
pub mod scoring;
mod settings;
mod state;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use async_trait::async_trait;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value};

use self::engine::{EngineSettings, Engines};
use self::match_task::MatchTask;
use self::position_task::PositionTask;
use self::rules::ChessRules;
use self::settings::Settings;
use crate::base::InputError;
use crate::base::settings::{read, within};
use crate::play::{Context, Drawing, Game, MAX_EPISODES, Plugin, Positions, Rules};

const REVISION: u32 = 1;

#[derive(Debug, Default)]
pub struct Chess {
    engines: Engines,
}

#[async_trait]
impl Plugin for Chess {
    fn name(&self) -> &'static str {
        "chess"
    }

    fn revision(&self) -> u32 {
        REVISION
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
        let settings: Settings = read(settings)?;
        settings.check_kind()?;
        let positions = settings
            .positions
            .as_ref()
            .map(Positions::read)
            .transpose()?;
        let repeats = within("repeats", settings.repeats.unwrap_or(1), 1..=MAX_EPISODES)?;
        let engine = match &settings.engine {
            Some(engine) => {
                let open = async {
                    self.engines
                        .open(&EngineSettings::read(engine)?, context.workspace)
                        .await
                };
                Some(open.await.map_err(|error| error.under("engine"))?)
            }
            None => None,
        };
        Ok(match &settings.opponent {
            Some(opponent) => Arc::new(
                MatchTask::open(opponent, &settings, engine, &self.engines, context).await?,
            ),
            None => Arc::new(PositionTask::open(
                positions.unwrap_or_default(),
                repeats,
                engine,
                context,
            )?),
        })
    }

    fn rules(&self, recorded: &Map<String, Value>) -> Result<Arc<dyn Rules>, InputError> {
        Ok(Arc::new(read::<ChessRules>(&Value::Object(
            recorded.clone(),
        ))?))
    }
}

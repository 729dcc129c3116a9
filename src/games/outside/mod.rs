//! Games that another program plays. `docs/reference/adding-a-game.md` describes the protocol.

mod cases;
mod client;
mod definition;
mod exam;
#[cfg(any(test, fuzzing))]
mod fuzz;
mod mistakes;
mod notation;
mod pool;
mod process;
mod rules;
mod saved;
mod state;
mod task;

use std::sync::Arc;

use async_trait::async_trait;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value};
use tokio::sync::OnceCell;

use self::client::Client;
use self::definition::Definition;
pub use self::definition::FOLDER;
pub use self::exam::{Exam, Findings};
use self::pool::Pool;
pub use self::rules::{DEFAULT_MAX_MOVES, DRAWING};
use self::rules::{OutsideRules, Recorded};
pub use self::saved::SavedTask;
use self::task::Task;
#[cfg(any(test, fuzzing))]
pub use self::{client::fuzz_answer, fuzz::fuzz_state};
use crate::base::{InputError, Workspace};
use crate::play::{Context, Drawing, Game, Plugin, Rules};
use crate::results::TaskRecord;

/// The revision of evalrun's own part in these games. A program's is among its task's settings.
pub const REVISION: u32 = 1;

/// The game that `evalrun game new` writes.
pub const EXAMPLE: &str = include_str!("example.py");

/// The game that `games/NAME.toml` defines. Nothing is read or started until it is played.
pub struct Outside {
    name: String,
    workspace: Workspace,
    pool: OnceCell<Arc<Pool>>,
}

/// Whether the moves of a recorded task can be played again here.
pub enum Playable {
    With(Arc<dyn Rules>),
    /// They cannot, for this reason.
    No(String),
}

impl Outside {
    pub fn new(name: String, workspace: &Workspace) -> Self {
        Self {
            name,
            workspace: workspace.clone(),
            pool: OnceCell::new(),
        }
    }

    /// Whether a task was played in a game of this kind.
    pub fn played(task: &TaskRecord) -> bool {
        task.settings.contains_key("protocol")
    }

    /// The rules that judge and show recorded episodes. They start no program, and play no move.
    pub fn recorded_rules(recorded: &Map<String, Value>) -> Result<Arc<dyn Rules>, InputError> {
        Ok(Arc::new(OutsideRules::new(Recorded::read(recorded)?, None)))
    }

    /// Starts the program for a recorded task. Another revision of it is an error.
    pub async fn playable(&self, task: &TaskRecord) -> Result<Playable, InputError> {
        let recorded = Recorded::read(&task.settings)?;
        let client = match self.connect(recorded.settings.clone()).await {
            Ok(client) => client,
            Err(error) => return Ok(Playable::No(error.message)),
        };
        let revision = &client.description.revision;
        if *revision != recorded.revision {
            return Err(InputError::new(format!(
                "the task {} was played by revision {} of {}, and the game here has revision {revision}",
                task.id, recorded.revision, self.name
            ))
            .help("use the version of the game that played it"));
        }
        let rules = OutsideRules::new(recorded, Some(Arc::new(client)));
        Ok(Playable::With(Arc::new(rules)))
    }

    /// All the tasks of a suite share the game's processes.
    async fn connect(&self, settings: Map<String, Value>) -> Result<Client, InputError> {
        let pool = self.pool.get_or_try_init(|| async { self.new_pool() });
        Client::connect(Arc::clone(pool.await?), settings).await
    }

    fn new_pool(&self) -> Result<Arc<Pool>, InputError> {
        let definition = Definition::read(&self.name, &self.workspace)?;
        Ok(Arc::new(Pool::new(definition)))
    }
}

#[async_trait]
impl Plugin for Outside {
    fn name(&self) -> &str {
        &self.name
    }

    fn revision(&self) -> u32 {
        REVISION
    }

    fn schema(&self, generator: &mut SchemaGenerator) -> Schema {
        task::schema(generator)
    }

    async fn open(
        &self,
        settings: &Value,
        context: Context<'_>,
    ) -> Result<Arc<dyn Game>, InputError> {
        Ok(Arc::new(Task::open(self, settings, context).await?))
    }

    fn rules(&self, recorded: &Map<String, Value>) -> Result<Arc<dyn Rules>, InputError> {
        Self::recorded_rules(recorded)
    }

    fn drawing(&self) -> Drawing {
        DRAWING
    }
}

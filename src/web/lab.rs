//! The Life lab: scores a drawn board, or asks a model for one through the ordinary runner.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::base::{InputError, Workspace};
use crate::games::Registry;
use crate::games::life::{Board, Settings, evaluate_board};
use crate::play::{Case, Rules};
use crate::results::{By, Turn};
use crate::run::{Finished, Options, Runner};
use crate::suite::{self, Document, Overrides, Purpose};

const GAME: &str = "life";
const SUITE: &str = "life-lab";

pub struct Lab {
    settings: Settings,
    rules: Arc<dyn Rules>,
    may_call_models: bool,
    /// Held while a model is being asked.
    asking: Mutex<()>,
}

impl Lab {
    pub fn new(settings: Settings, may_call_models: bool) -> Result<Self, InputError> {
        let recorded = json!(settings).as_object().cloned().unwrap_or_default();
        Ok(Self {
            settings,
            rules: Registry::new().plugin(GAME)?.rules(&recorded)?,
            may_call_models,
            asking: Mutex::default(),
        })
    }

    /// Where the runner saves the lab's runs.
    pub fn folder() -> PathBuf {
        PathBuf::from("results").join(SUITE)
    }

    pub(super) fn may_call_models(&self) -> bool {
        self.may_call_models
    }

    pub(super) fn describe(&self) -> Value {
        json!({
            "settings": self.settings,
            "backdrop": self.rules.backdrop(),
            "models": self.may_call_models.then(models),
        })
    }

    /// The replay of a board, as that of a trial in which it was the answer.
    pub(super) fn score(&self, board: &str) -> Result<Value, InputError> {
        let board: Board = board.parse()?;
        let evaluation = json!(evaluate_board(&board, &self.settings)?);
        let turn = Turn {
            by: By::Player,
            played: Some(board.to_string()),
            judgement: evaluation.as_object().cloned().unwrap_or_default(),
            attempts: Vec::new(),
        };
        let case = Case::new(String::new(), String::new(), Vec::new());
        let replay = self.rules.replay(&case, &[turn]);
        Ok(json!(replay.map_err(|fault| InputError::new(fault.0))?))
    }

    /// Plays one trial with one of the workspace's models, and saves it as a run.
    pub(super) async fn ask(&self, model: &str) -> Result<Finished, InputError> {
        if !models().iter().any(|name| name == model) {
            return Err(InputError::new("the workspace has no such model"));
        }
        let _asking = (self.asking.try_lock())
            .map_err(|_| InputError::new("a model is being asked already; wait for its board"))?;
        let mut task = json!(self.settings);
        (task["game"], task["rounds"]) = (GAME.into(), 1.into());
        let suite = json!({"name": SUITE, "models": [model], "controls": [], "tasks": [task]});
        let (document, overrides) = (Document::built(suite), Overrides::default());
        let plan = suite::load(&document, &overrides, Purpose::Running).await?;
        Ok(Runner::open(Arc::new(plan), Options::default())?
            .run()
            .await)
    }
}

fn models() -> Vec<String> {
    Workspace::current().names("models", &["toml", "json"])
}

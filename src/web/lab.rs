//! Serves a game's lab: scores a person's answer, or asks a model through the ordinary runner.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::base::{InputError, Workspace};
use crate::play;
use crate::run::{Finished, Options, Runner};
use crate::suite::{self, Document, Overrides, Purpose};

pub struct Lab {
    pub(super) game: Box<dyn play::Lab>,
    /// The name of the suite in which a model is asked.
    suite: String,
    may_call_models: bool,
    /// Held while a model is being asked.
    asking: Mutex<()>,
}

impl Lab {
    pub fn new(game: Box<dyn play::Lab>, may_call_models: bool) -> Self {
        Self {
            suite: format!("{}-lab", game.task()["game"].as_str().unwrap_or_default()),
            game,
            may_call_models,
            asking: Mutex::default(),
        }
    }

    /// Where the runner saves the lab's runs.
    pub(super) fn folder(&self) -> PathBuf {
        PathBuf::from("results").join(&self.suite)
    }

    pub(super) fn may_call_models(&self) -> bool {
        self.may_call_models
    }

    pub(super) fn describe(&self) -> Value {
        let mut described = self.game.describe();
        described["models"] = json!(self.may_call_models.then(models));
        described
    }

    /// Plays one trial with one of the workspace's models, and saves it as a run.
    pub(super) async fn ask(&self, model: &str) -> Result<Finished, InputError> {
        if !models().iter().any(|name| name == model) {
            return Err(InputError::new("the workspace has no such model"));
        }
        let _asking = (self.asking.try_lock())
            .map_err(|_| InputError::new("a model is being asked already; wait for its board"))?;
        let tasks = [self.game.task()];
        let suite = json!({"name": self.suite, "models": [model], "controls": [], "tasks": tasks});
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

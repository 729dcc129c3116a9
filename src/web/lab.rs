//! Serves a game's lab: scores a person's answer, or asks a model through the ordinary runner.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use tokio::sync::Mutex;

use crate::base::{InputError, Workspace};
use crate::run::{Finished, Options, Runner};
use crate::suite::{self, Document, Overrides, Purpose};
use crate::{model, play};

/// The settings that a page has changed from those that the server began with.
pub(super) type Changes = Map<String, Value>;

pub struct Lab {
    game: Box<dyn play::Lab>,
    pub(super) may_call_models: bool,
    /// What a model's trial is run with, its signals above all.
    options: Options,
    /// The folder of the last trial. It is locked while a model is being asked.
    last_folder: Mutex<Option<PathBuf>>,
}

impl Lab {
    pub fn new(game: Box<dyn play::Lab>, may_call_models: bool, options: Options) -> Self {
        Self {
            game,
            may_call_models,
            options,
            last_folder: Mutex::default(),
        }
    }

    pub fn is_asking(&self) -> bool {
        self.last_folder.try_lock().is_err()
    }

    /// Waits for the model that is being asked, and gives the folder of the last trial.
    pub async fn last_folder(&self) -> Option<PathBuf> {
        self.last_folder.lock().await.clone()
    }

    pub(super) fn describe(&self, changes: &Changes) -> Result<Value, InputError> {
        let mut described = self.game.with(changes)?.describe();
        described["models"] = json!(self.may_call_models.then(models));
        Ok(described)
    }

    pub(super) fn score(
        &self,
        answer: &str,
        changes: &Changes,
    ) -> Result<play::Replay, InputError> {
        self.game.with(changes)?.score(answer)
    }

    /// Plays one trial with one of the workspace's models, and saves it as a run.
    pub(super) async fn ask(&self, model: &str, changes: &Changes) -> Result<Finished, InputError> {
        if !models().iter().any(|name| name == model) {
            return Err(InputError::new("the workspace has no such model"));
        }
        let mut last_folder = (self.last_folder.try_lock())
            .map_err(|_| InputError::new("a model is being asked already; wait for its board"))?;
        if self.options.interrupt.is_cancelled() {
            return Err(InputError::new("the server is stopping"));
        }
        *last_folder = None;
        let task = self.game.with(changes)?.task();
        let name = format!("{}-lab", task["game"].as_str().unwrap_or_default());
        let suite = json!({"name": name, "models": [model], "controls": [], "tasks": [task]});
        let (document, overrides) = (Document::built(suite), Overrides::default());
        let plan = suite::load(&document, &overrides, Purpose::Running).await?;
        let runner = Runner::open(Arc::new(plan), self.options.clone()).await?;
        let finished = runner.run().await;
        *last_folder = Some(finished.folder.clone());
        Ok(finished)
    }
}

fn models() -> Vec<String> {
    Workspace::current().names("models", &model::EXTENSIONS)
}

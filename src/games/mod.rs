//! The games, and the one registry that names them.

pub mod chess;
#[cfg(test)]
mod exam;
pub mod gomoku;
pub mod life;
#[cfg(test)]
mod replies;

use std::sync::Arc;

use crate::base::{InputError, names};
use crate::play::{Plugin, Rules};
use crate::results::TaskRecord;

/// Every game. Tasks that are opened through one registry share their engines.
pub struct Registry {
    plugins: Vec<Box<dyn Plugin>>,
}

impl Registry {
    pub fn new() -> Self {
        Self {
            plugins: vec![
                Box::new(chess::Chess::default()),
                Box::new(gomoku::Gomoku),
                Box::new(life::Life),
            ],
        }
    }

    pub fn plugins(&self) -> impl Iterator<Item = &dyn Plugin> {
        self.plugins.iter().map(Box::as_ref)
    }

    pub fn plugin(&self, game: &str) -> Result<&dyn Plugin, InputError> {
        self.plugins()
            .find(|plugin| plugin.name().eq_ignore_ascii_case(game))
            .ok_or_else(|| names::unknown("game", game, self.plugins().map(Plugin::name)))
    }

    /// The rules that a recorded task was played by.
    pub fn rules(&self, task: &TaskRecord) -> Result<Arc<dyn Rules>, InputError> {
        self.plugin(&task.game)?.rules(&task.settings)
    }
}

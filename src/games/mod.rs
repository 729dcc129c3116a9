//! The games, and the one registry that names them.

pub mod chess;
#[cfg(test)]
mod exam;
pub mod gomoku;
pub mod life;
#[cfg(test)]
mod replies;

use std::collections::HashMap;
use std::sync::Arc;

use crate::base::{InputError, names};
use crate::play::{Plugin, Rules};
use crate::results::{Run, TaskRecord};

/// The rules of a run's tasks, by their ids.
pub type RulesByTask = HashMap<String, Arc<dyn Rules>>;

/// The games that can be played and read. Whatever needs a game is given one of these.
/// Tasks that are opened through one registry share their engines.
pub struct Registry {
    plugins: Vec<Box<dyn Plugin>>,
}

impl Registry {
    /// The games that are part of evalrun.
    pub fn built_in() -> Self {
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

    /// The rules of those of a run's tasks whose game and settings are known here.
    pub fn known_rules(&self, run: &Run) -> RulesByTask {
        let rules = |task: &TaskRecord| Some((task.id.clone(), self.rules(task).ok()?));
        run.suite.tasks.iter().filter_map(rules).collect()
    }
}

/// Property tests are seeded, and write no files.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..proptest::test_runner::Config::with_cases(cases)
    }
}

//! The games, and the one registry that names them.

pub mod chess;
#[cfg(test)]
mod exam;
pub mod gomoku;
pub mod life;
pub mod outside;
#[cfg(test)]
mod replies;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use self::outside::{FOLDER, Outside, Playable};
use crate::base::{InputError, Workspace, files, names};
use crate::play::{Drawing, Plugin, Rules};
use crate::results::{Run, TaskRecord};

/// The rules of a run's tasks, by their ids.
pub type RulesByTask = HashMap<String, Arc<dyn Rules>>;

/// The games that can be played and read. Whatever needs a game is given one of these.
/// Tasks that are opened through one registry share their engines.
pub struct Registry {
    plugins: Vec<Box<dyn Plugin>>,
    outside: Vec<Outside>,
}

impl Registry {
    /// The games that are part of evalrun. They can read any saved run, and start no game's program.
    pub fn built_in() -> Self {
        Self {
            plugins: vec![
                Box::new(chess::Chess::default()),
                Box::new(gomoku::Gomoku),
                Box::new(life::Life),
            ],
            outside: Vec::new(),
        }
    }

    /// The built-in games, and those in the workspace's `games/` that have other names.
    pub fn of(workspace: &Workspace) -> Self {
        let built_in = Self::built_in();
        let names = workspace.names(FOLDER, &["toml"]).into_iter();
        let outside = names.filter(|name| built_in.plugin(name).is_err());
        Self {
            outside: outside.map(|name| Outside::new(name, workspace)).collect(),
            ..built_in
        }
    }

    /// The games that may play the saved run in `folder` again: those of the current folder,
    /// unless that lies within the run, whose files are not trusted.
    pub fn for_saved_run(folder: &Path) -> Self {
        let real = |path: &Path| files::absolute(path).canonicalize().ok();
        match real(Path::new(".")).zip(real(folder)) {
            Some((current, run)) if current.starts_with(&run) => Self::built_in(),
            _ => Self::of(&Workspace::current()),
        }
    }

    pub fn plugins(&self) -> impl Iterator<Item = &dyn Plugin> {
        let outside = self.outside.iter().map(|game| game as &dyn Plugin);
        self.plugins.iter().map(Box::as_ref).chain(outside)
    }

    /// The viewer's code for every game that a run can hold.
    pub fn drawings() -> Vec<Drawing> {
        let built_in = Self::built_in().plugins.into_iter().map(|it| it.drawing());
        built_in.chain([outside::DRAWING]).collect()
    }

    pub fn outside(&self, game: &str) -> Result<&Outside, InputError> {
        let name = self.plugin(game)?.name();
        (self.outside.iter().find(|it| it.name() == name)).ok_or_else(|| {
            InputError::new(format!("{name} is a built-in game, and has no program")).help(format!(
                "a file {FOLDER}/{name}.toml is never used; give your game another name"
            ))
        })
    }

    pub fn plugin(&self, game: &str) -> Result<&dyn Plugin, InputError> {
        self.plugins()
            .find(|plugin| plugin.name().eq_ignore_ascii_case(game))
            .ok_or_else(|| names::unknown("game", game, self.plugins().map(Plugin::name)))
    }

    /// The rules that a recorded task was played by.
    pub fn rules(&self, task: &TaskRecord) -> Result<Arc<dyn Rules>, InputError> {
        if Outside::played(task) {
            Outside::recorded_rules(&task.settings)
        } else {
            self.plugin(&task.game)?.rules(&task.settings)
        }
    }

    /// Today's revision of a recorded task's game.
    pub fn revision(&self, task: &TaskRecord) -> Result<u32, InputError> {
        if Outside::played(task) {
            Ok(outside::REVISION)
        } else {
            Ok(self.plugin(&task.game)?.revision())
        }
    }

    /// The rules by which a recorded task's moves can be played again. Only here may a saved run
    /// lead to a program, and only to one of this registry's own.
    pub async fn playable(&self, task: &TaskRecord) -> Result<Playable, InputError> {
        if !Outside::played(task) {
            return self.rules(task).map(Playable::With);
        }
        match self.outside(&task.game) {
            Ok(game) => game.playable(task).await,
            Err(_) => Ok(Playable::No(format!(
                "the current folder has no {FOLDER}/{}.toml that may be run",
                task.game
            ))),
        }
    }

    /// The rules of those of a run's tasks whose game and settings are known here.
    pub fn known_rules(&self, run: &Run) -> RulesByTask {
        let rules = |task: &TaskRecord| Some((task.id.clone(), self.rules(task).ok()?));
        run.suite.tasks.iter().filter_map(rules).collect()
    }
}

//! The viewer's lab, in which a person draws a board and sees it scored.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::{Board, Life, Settings, evaluate_board};
use crate::base::{InputError, settings, to_map};
use crate::play::{Case, Lab, Plugin, Replay, Rules};
use crate::results::{By, Turn};

#[derive(Clone)]
pub struct LifeLab {
    settings: Settings,
    rules: Arc<dyn Rules>,
}

impl LifeLab {
    pub fn new(settings: Settings) -> Result<Self, InputError> {
        let rules = Life.rules(&to_map(settings))?;
        Ok(Self { settings, rules })
    }
}

impl Lab for LifeLab {
    fn with(&self, changes: &Map<String, Value>) -> Result<Box<dyn Lab>, InputError> {
        let mut keys = to_map(self.settings);
        keys.extend(changes.clone());
        let settings: Settings = settings::read(&keys.into())?;
        if settings == self.settings {
            // These rules have already scored their random boards.
            return Ok(Box::new(self.clone()));
        }
        Ok(Box::new(Self::new(settings)?))
    }

    fn task(&self) -> Value {
        let mut task = json!(self.settings);
        (task["game"], task["rounds"]) = (Life.name().into(), 1.into());
        task
    }

    fn describe(&self) -> Value {
        json!({"settings": self.settings, "backdrop": self.rules.backdrop()})
    }

    fn score(&self, board: &str) -> Result<Replay, InputError> {
        let board: Board = board.parse()?;
        let turn = Turn {
            by: By::Player,
            played: Some(board.to_string()),
            judgement: to_map(evaluate_board(&board, &self.settings)?),
            attempts: Vec::new(),
        };
        let case = Case::new(String::new(), String::new(), Vec::new());
        Ok(self.rules.replay(&case, &[turn])?)
    }
}

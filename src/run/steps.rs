//! The saved steps of one episode. Each has a key for what it answered, and is used for nothing
//! else. So a missing step costs only itself, and a game that goes another way takes no old reply.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::old_journal::uncut_question;
use crate::base::Digest;
use crate::episode::Question;
use crate::play::Referee;
use crate::results::{Attempt, By, Turn};

/// One step of an episode. A reply's messages are left out, since they can be rendered again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step<A = Attempt> {
    Reply { by: By, attempt: A },
    Move(String),
}

/// The key of the built-in move that follows `turns`.
pub fn move_key(start: &str, turns: &[Turn]) -> Digest {
    let moves = turns.iter().filter_map(|turn| turn.played.as_deref());
    Digest::of(["move", start].into_iter().chain(moves))
}

pub fn next_move_key(referee: &Referee) -> Digest {
    move_key(&referee.case().start, referee.turns())
}

#[derive(Default)]
pub struct SavedSteps(HashMap<Digest, Step>);

impl SavedSteps {
    pub fn add(&mut self, key: Digest, step: Step) {
        self.0.insert(key, step);
    }

    /// Adds the steps that were saved while the episode waited.
    pub fn extend(&mut self, later: Self) {
        self.0.extend(later.0);
    }

    /// The saved reply to `question`, whose messages become those that the reply answered.
    pub fn take_reply(&mut self, referee: &Referee, question: &mut Question) -> Option<Attempt> {
        if self.0.is_empty() {
            return None;
        }
        if let Some(uncut) = uncut_question(referee, question).filter(|it| self.has(it.key())) {
            *question = uncut;
        }
        self.take_keyed_reply(question.key())
    }

    pub fn take_keyed_reply(&mut self, key: Digest) -> Option<Attempt> {
        match self.0.remove(&key)? {
            Step::Reply { attempt, .. } => Some(attempt),
            Step::Move(_) => None,
        }
    }

    pub fn has(&self, key: Digest) -> bool {
        self.0.contains_key(&key)
    }

    pub fn take_move(&mut self, referee: &Referee) -> Option<String> {
        if self.0.is_empty() {
            return None;
        }
        match self.0.remove(&next_move_key(referee))? {
            Step::Move(played) => Some(played),
            Step::Reply { .. } => None,
        }
    }
}

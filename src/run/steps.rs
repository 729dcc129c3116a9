//! The saved steps of one episode. Each has a key for what it answered, and is used for nothing
//! else. So a missing step costs only itself, and a game that goes another way takes no old reply.

use std::collections::{HashMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::base::Digest;
use crate::episode::{Question, retry};
use crate::play::Referee;
use crate::results::{AnswerForm, Attempt, By, Conversation, Turn};

/// One step of an episode. A reply's messages are left out, since they can be rendered again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step<A = Attempt> {
    Reply { by: By, attempt: A },
    Move(String),
}

impl Step {
    fn into_reply(self) -> Option<Attempt> {
        match self {
            Self::Reply { attempt, .. } => Some(attempt),
            Self::Move(_) => None,
        }
    }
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
pub struct SavedSteps {
    keyed: HashMap<Digest, Step>,
    /// The first release wrote no keys, so its steps hold only in their order, up to a gap.
    unkeyed: VecDeque<Step>,
    has_gap: bool,
}

impl SavedSteps {
    pub fn add(&mut self, key: Option<Digest>, step: Step) {
        match key {
            Some(key) => drop(self.keyed.insert(key, step)),
            None if self.has_gap => {}
            None => self.unkeyed.push_back(step),
        }
    }

    /// Adds the steps that were saved while the episode waited.
    pub fn extend(&mut self, later: Self) {
        self.keyed.extend(later.keyed);
    }

    /// Notes that a step is missing after those added so far.
    pub fn add_gap(&mut self) {
        self.has_gap = true;
    }

    /// The saved reply to `question`, whose messages become those that the reply answered.
    pub fn take_reply(&mut self, referee: &Referee, question: &mut Question) -> Option<Attempt> {
        if self.keyed.is_empty() && self.unkeyed.is_empty() {
            return None;
        }
        let options = &question.options;
        if (options.conversation, options.answer, options.votes)
            != (Conversation::Move, AnswerForm::Text, 1)
        {
            return self.take_keyed_reply(question.key());
        }
        let uncut = match (referee.rejected().last(), question.messages.last()) {
            (Some(last), Some(retry)) => retry::uncut_conversation(last, retry.clone()),
            _ => question.messages.clone(),
        };
        let fits = |step: &Step| matches!(step, Step::Reply { by, .. } if *by == question.by);
        let unkeyed = self.take_unkeyed(fits);
        match unkeyed.or_else(|| self.keyed.remove(&question.key_with(&uncut))) {
            Some(step) => {
                question.messages = uncut;
                step.into_reply()
            }
            None => self.take_keyed_reply(question.key()),
        }
    }

    pub fn take_keyed_reply(&mut self, key: Digest) -> Option<Attempt> {
        self.keyed.remove(&key)?.into_reply()
    }

    pub fn has(&self, key: Digest) -> bool {
        self.keyed.contains_key(&key)
    }

    pub fn take_move(&mut self, referee: &Referee) -> Option<String> {
        let unkeyed = self.take_unkeyed(|step| matches!(step, Step::Move(_)));
        let keyed = || {
            if self.keyed.is_empty() {
                None
            } else {
                self.keyed.remove(&next_move_key(referee))
            }
        };
        match unkeyed.or_else(keyed)? {
            Step::Move(played) => Some(played),
            Step::Reply { .. } => None,
        }
    }

    /// A step of the wrong kind shows a gap, after which no step can be trusted.
    fn take_unkeyed(&mut self, fits: impl FnOnce(&Step) -> bool) -> Option<Step> {
        let step = self.unkeyed.pop_front().filter(fits);
        if step.is_none() {
            self.unkeyed.clear();
        }
        step
    }
}

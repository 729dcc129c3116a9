//! Each accepted move as a conversation, in the form that fine-tuning services and libraries read.

use std::ops::Range;

use serde_json::Value;

use crate::base::Fault;
use crate::model::{self, Request, Tool};
use crate::play::{Case, Rules};
use crate::results::{Attempt, By, Episode, Message, Role, TaskRecord, Turn};
use crate::run::{Pngs, parts};
use crate::suite::Task;

/// The conversations of one episode, made one at a time: those of a whole game repeat each other,
/// and would not all fit in memory.
pub struct Conversations<'a> {
    turns: Box<dyn Iterator<Item = &'a Turn> + 'a>,
    rules: &'a dyn Rules,
    tool: Option<Tool>,
    pngs: Pngs,
    /// All that the latest attempt was sent.
    sent: Vec<Message>,
    /// Where `sent` holds rejected replies and the requests to try again. Nobody should learn those.
    rejected: Vec<Range<usize>>,
}

impl<'a> Conversations<'a> {
    pub fn of(episode: &'a Episode, task: &TaskRecord, rules: &'a dyn Rules) -> Self {
        let options = task.options_of(episode.prompt.as_deref().unwrap_or_default());
        // An outside game has no state without its program, which a saved run never starts.
        let state = rules.start(&Case::of(episode)).ok();
        Self {
            turns: Box::new(episode.turns_by(By::Player)),
            rules,
            tool: state.and_then(|state| Task::tool(options, state.as_ref())),
            pngs: Pngs::default(),
            sent: Vec::new(),
            rejected: Vec::new(),
        }
    }

    /// The turn's first question with the reply that was accepted, if one was.
    fn follow(&mut self, turn: &Turn) -> Option<Vec<Message>> {
        let first = turn.attempts.first()?;
        if first.earlier_messages == 0 {
            self.rejected.clear();
        }
        first.extend_conversation(&mut self.sent);
        let asked = self.sent.len();
        let is_kept = |place: &usize| self.rejected.iter().all(|it| !it.contains(place));
        let kept = (0..asked).filter(is_kept).map(|place| &self.sent[place]);
        let mut messages: Vec<Message> = kept.cloned().collect();
        for attempt in &turn.attempts[1..] {
            attempt.extend_conversation(&mut self.sent);
        }
        if self.sent.len() > asked {
            self.rejected.push(asked..self.sent.len());
        }

        let is_accepted = |attempt: &&Attempt| attempt.decides() && attempt.rejection.is_none();
        let accepted = turn.attempts.iter().rfind(is_accepted)?;
        messages.push(Message {
            tool_calls: accepted.tool_calls.clone(),
            ..Message::new(Role::Assistant, accepted.reply.clone())
        });
        // Games from the arena and from other programs do not record what was asked.
        (turn.played.is_some() && asked > 0).then_some(messages)
    }

    fn encode(&self, messages: &[Message]) -> Result<Value, Fault> {
        let pngs = self.pngs.of(messages, self.rules)?;
        let conversation = (messages.iter())
            .map(|message| model::Message::new(message.role, parts(message, &pngs)))
            .collect();
        Ok(model::chat_form(&Request {
            conversation,
            tool: self.tool.clone(),
            ..Request::default()
        }))
    }
}

impl Iterator for Conversations<'_> {
    type Item = Result<Value, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let turn = self.turns.next()?;
            if let Some(messages) = self.follow(turn) {
                return Some(self.encode(&messages));
            }
        }
    }
}

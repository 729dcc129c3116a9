//! The messages of a request, and how they grow by a model's own replies.

use serde_json::Value;

use crate::play::reply;
use crate::results::{Attempt, Message, Role};

/// Providers refuse a conversation with an empty message in it.
const NO_ANSWER: &str = "(no answer)";
/// A longer rejected reply is sent back as its start and its end.
const MAX_REPLY_CHARS: usize = 2000;
const CUT_MARK: &str = "\n[...]\n";

#[derive(Debug, Default)]
pub struct History {
    pub messages: Vec<Message>,
    /// How many of them earlier attempts have recorded.
    pub earlier: usize,
    /// What the provider wants back with a reply, by the place of that reply's message.
    pub echoes: Vec<(usize, Value)>,
}

impl History {
    pub fn new(messages: Vec<Message>) -> Self {
        Self {
            messages,
            ..Self::default()
        }
    }

    /// One side's conversation in a whole game: all that it was sent, its last reply, and `next`.
    /// It only ever grows at its end, so a provider can cache all that came before.
    pub fn of_game(attempts: &[&Attempt], next: Message) -> Self {
        let mut history = Self::default();
        for attempt in attempts {
            attempt.extend_conversation(&mut history.messages);
            history.add_echo(attempt.echo.clone());
        }
        history.earlier = history.messages.len();
        if let Some(last) = attempts.last() {
            history.add_exchange(last, next, true);
        }
        history
    }

    /// Keeps the echo of the reply that is added next.
    pub fn add_echo(&mut self, echo: Option<Value>) {
        if let Some(echo) = echo {
            self.echoes.push((self.messages.len(), echo));
        }
    }

    /// Adds a reply without its reasoning, and then `next`, which answers the reply's tool calls.
    pub fn add_exchange(&mut self, attempt: &Attempt, mut next: Message, keeps_calls: bool) {
        let text = reply::without_reasoning(&attempt.reply);
        let text = match attempt.rejection {
            Some(_) => shortened(text.trim()),
            None => text.trim().to_owned(),
        };
        // Servers refuse to take back a call that is not whole.
        let is_whole = !attempt.truncated && !attempt.malformed;
        let reply = if keeps_calls && is_whole && !attempt.tool_calls.is_empty() {
            Message {
                tool_calls: attempt.tool_calls.clone(),
                ..Message::new(Role::Assistant, text)
            }
        } else {
            assistant(&text)
        };
        next.tool_call_ids = reply.tool_calls.iter().map(|it| it.id.clone()).collect();
        self.messages.extend([reply, next]);
    }
}

pub fn assistant(text: &str) -> Message {
    let text = if text.is_empty() { NO_ANSWER } else { text };
    Message::new(Role::Assistant, text.to_owned())
}

fn shortened(text: &str) -> String {
    if text.chars().nth(MAX_REPLY_CHARS).is_none() {
        return text.to_owned();
    }
    let half = (MAX_REPLY_CHARS - CUT_MARK.len()) / 2;
    let start: usize = text.chars().take(half).map(char::len_utf8).sum();
    let end: usize = text.chars().rev().take(half).map(char::len_utf8).sum();
    [&text[..start], CUT_MARK, &text[text.len() - end..]].concat()
}

//! The conversation that follows a rejected reply. It stays short however long the replies are.

use crate::play::reply;
use crate::results::{Attempt, Message, Role};

/// Providers refuse a conversation with an empty message in it.
const NO_ANSWER: &str = "(no answer)";
/// A longer reply is sent back as its start and its end.
const MAX_REPLY_CHARS: usize = 2000;
const CUT_MARK: &str = "\n[...]\n";
/// Only the latest rejected replies are sent back.
const MAX_REPLIES: usize = 10;
/// The `finish_reason` of an attempt whose retry did not fit the model's context window.
const WINDOW_EXCEEDED: &str = "retry_exceeds_context_window";

/// The move's first messages, then each rejected reply with the message that followed it.
pub fn conversation(rejected: &[Attempt], retry: Message) -> Vec<Message> {
    let overflowed = |attempt: &Attempt| attempt.finish_reason.as_deref() == Some(WINDOW_EXCEEDED);
    let oldest = rejected.iter().rposition(overflowed).unwrap_or(0);
    let kept = &rejected[oldest.max(rejected.len().saturating_sub(MAX_REPLIES))..];
    let earlier_retries = kept.iter().skip(1).filter_map(|next| next.messages.last());
    let retries = earlier_retries.cloned().chain([retry]);
    let exchanges = kept.iter().zip(retries).flat_map(|(attempt, retry)| {
        let text = shortened(reply::without_reasoning(&attempt.reply).trim());
        [assistant(&text), retry]
    });
    let first = rejected.iter().take(1).flat_map(|first| &first.messages);
    first.cloned().chain(exchanges).collect()
}

/// What the first release sent, and so what its saved replies answered: every reply, whole.
pub fn uncut_conversation(last: &Attempt, retry: Message) -> Vec<Message> {
    let exchange = [assistant(reply::outside_think(&last.reply).trim()), retry];
    last.messages.iter().cloned().chain(exchange).collect()
}

/// Stands for a retry that the server refused as too long. The move's first request did fit, so
/// the model's own rejected replies are the cause, and it loses an attempt as to any token limit.
pub fn window_exceeded() -> Attempt {
    Attempt {
        finish_reason: Some(WINDOW_EXCEEDED.to_owned()),
        truncated: true,
        ..Attempt::default()
    }
}

fn assistant(text: &str) -> Message {
    Message {
        role: Role::Assistant,
        content: if text.is_empty() { NO_ANSWER } else { text }.to_owned(),
    }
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

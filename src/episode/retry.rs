//! The conversation of one move after a rejected reply. It stays short however long the replies are.

use serde_json::Value;

use super::conversation::History;
use crate::model::echo;
use crate::results::{Attempt, Message};

/// Only the latest rejected replies are sent back.
const MAX_REPLIES: usize = 10;
/// The `finish_reason` of an attempt whose retry did not fit the model's context window.
const WINDOW_EXCEEDED: &str = "retry_exceeds_context_window";

/// The move's first messages, then each rejected reply with the message that followed it.
pub fn conversation(rejected: &[&Attempt], retry: Message, offers_tool: bool) -> History {
    let oldest = (rejected.iter().rposition(|it| is_window_exceeded(it))).unwrap_or(0);
    let first_kept = oldest.max(rejected.len().saturating_sub(MAX_REPLIES));
    let kept = &rejected[first_kept..];
    // The kept replies were written after messages that are now left out.
    let has_gap = first_kept > oldest;
    let earlier_retries = kept.iter().skip(1).filter_map(|next| next.messages.last());
    let first = rejected.iter().take(1).flat_map(|first| &first.messages);
    let mut history = History::new(first.cloned().collect());
    for (attempt, retry) in kept.iter().zip(earlier_retries.cloned().chain([retry])) {
        if offers_tool {
            history.add_echo(echo_of(attempt, has_gap));
        }
        history.add_exchange(attempt, retry, offers_tool);
    }
    history
}

/// What the provider wants back of a rejected reply while a tool is offered.
fn echo_of(attempt: &Attempt, has_gap: bool) -> Option<Value> {
    let whole = attempt.echo.as_ref()?;
    if attempt.tool_calls.is_empty() {
        echo::without_a_call(whole)
    } else if has_gap {
        echo::without_signed_thinking(whole)
    } else {
        Some(whole.clone())
    }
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

pub fn is_window_exceeded(attempt: &Attempt) -> bool {
    attempt.finish_reason.as_deref() == Some(WINDOW_EXCEEDED)
}

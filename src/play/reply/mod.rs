//! Finds the move that a reply means.
//!
//! Reasoning is not read. The last declaration is the answer, and yields only to a later one or to
//! a plain withdrawal. Without a declaration, only an unmistakable move counts.
//! `docs/reference/prompts.md` says what each of those is.
//!
//! Legality never chooses among moves: this module knows only how they are written.

mod answer;
mod cues;
mod json;
mod markup;
mod outline;
mod pattern;
mod reasoning;
mod verbatim;

use regex::Regex;
use serde_json::{Value, json};

use self::answer::Unclear;
use self::outline::Outline;
pub use self::reasoning::without_reasoning;
pub use self::verbatim::declared_text;
use super::{Notation, State, Syntax};
use crate::results::{Rejection, RejectionKind};

/// What a run records as `reader`. It rises with every change that could read a reply otherwise.
pub const VERSION: u32 = 3;

/// The well-formed move that `reply` means.
pub fn read(reply: &str, state: &dyn State) -> Result<String, Rejection> {
    if let Some(meant) = only_move(reply, state) {
        return Ok(meant);
    }
    let text = reasoning::final_text(reply);
    if text.is_empty() {
        return Err(empty());
    }
    let found = match state.syntax() {
        Syntax::Fixed => answer::find(&markup::plain(&text, state), state),
        Syntax::Listed | Syntax::Free => verbatim::find(&text, state),
    };
    found.map_err(|unclear| match unclear {
        Unclear::NoMove => no_move(state),
        Unclear::Choice => several_moves(state),
    })
}

/// The move of a reply that is just `Move: e4` or `e4`. Many are, and they need no pattern.
fn only_move(reply: &str, state: &dyn State) -> Option<String> {
    let reply = reply.trim();
    let answer = reply.strip_prefix("Move: ").unwrap_or(reply);
    let (meant, rest) = state.leading_move(answer)?;
    (state.syntax() == Syntax::Fixed && rest.is_empty()).then_some(meant)
}

/// Reads the first group of the pattern's last match outside the reasoning as a declared answer.
pub fn read_with_pattern(
    pattern: &Regex,
    reply: &str,
    state: &dyn State,
) -> Result<String, Rejection> {
    let text = reasoning::final_text(reply);
    if text.is_empty() {
        return Err(empty());
    }
    let last_match = pattern.captures_iter(&text).last();
    let group = last_match.and_then(|found| found.get(1));
    let answer = group.ok_or_else(|| no_move(state))?.as_str();
    match read_value(&answer.into(), state) {
        // The group may also be a whole declaration, such as a JSON object.
        Err(refused) if refused == no_move(state) => read(answer, state).map_err(|_| refused),
        reading => reading,
    }
}

/// Reads the value that a JSON object declares as its answer.
pub fn read_value(value: &Value, state: &dyn State) -> Result<String, Rejection> {
    match read(&json!({state.json_key(): value}).to_string(), state) {
        Err(refused) if refused.kind == RejectionKind::Empty => Err(no_move(state)),
        reading => reading,
    }
}

/// Every move that any part of a reply names: the firmest first, and of those the last.
/// However a release has read the reply, the move that it played is among them.
pub fn named_moves(reply: &str, state: &dyn State) -> Vec<String> {
    let mut moves = Vec::new();
    // Plain text lacks what is struck out, and JSON's other strings.
    for text in [state.join_lines(reply).into(), markup::plain(reply, state)] {
        let outline = Outline::of(&text, state);
        let stance = |at: &usize| cues::stance(&outline.text, *at);
        moves.extend(outline.places.iter().map(stance).zip(outline.moves.clone()));
    }
    moves.sort_by_key(|(stance, _)| *stance);
    let takes_any_text = state.syntax() != Syntax::Fixed;
    let declared = declared_text(&without_reasoning(reply)).filter(|_| takes_any_text);
    let named = moves.into_iter().rev().map(|(_, meant)| meant);
    declared.into_iter().chain(named).collect()
}

/// The rejection of a reply that names no move.
pub fn no_move(notation: &dyn Notation) -> Rejection {
    unreadable("no answer could be read", notation)
}

/// The rejection of a reply that offers a choice.
pub fn several_moves(notation: &dyn Notation) -> Rejection {
    unreadable("the reply gives more than one answer", notation)
}

pub fn unreadable(cause: &str, notation: &dyn Notation) -> Rejection {
    Rejection {
        kind: RejectionKind::Unreadable,
        message: format!("{cause}; expected {}", notation.form()),
    }
}

pub fn truncated() -> Rejection {
    Rejection {
        kind: RejectionKind::Truncated,
        message: "the reply was cut off by the token limit".to_owned(),
    }
}

pub fn empty() -> Rejection {
    Rejection {
        kind: RejectionKind::Empty,
        message: "the reply holds no answer".to_owned(),
    }
}

//! Finds the move that a reply means. Legality never chooses among candidates: this module knows
//! only how moves are written. `docs/reference/prompts.md` gives the rules.
//!
//! Runs of the first release are still resumed and verified with its reading. So `answer`,
//! `declaration`, `retraction`, `undeclared` and the games' notations must keep their results, and
//! a new form of reply goes into the tables of `reasoning`, `markup`, `label`, `context` or
//! `revision`.

mod answer;
mod context;
mod declaration;
mod earlier;
mod label;
mod markup;
mod reasoning;
mod retraction;
mod revision;
mod undeclared;
mod verbatim;

use regex::Regex;
use serde_json::{Value, json};

use self::answer::{Answer, Unclear};
pub use self::reasoning::{outside_think, without_reasoning};
use super::{Notation, State, Syntax};
use crate::results::{FIRST_READER, Rejection, RejectionKind};

/// The version of reply reading. It rises with every change that could read a reply otherwise.
pub const VERSION: u32 = 2;

/// The well-formed move that `reply` means.
pub fn read(reply: &str, truncated: bool, state: &dyn State) -> Result<String, Rejection> {
    read_as(VERSION, reply, truncated, state)
}

/// Like [`read`], as that version of reply reading does it.
pub fn read_as(
    version: u32,
    reply: &str,
    truncated: bool,
    state: &dyn State,
) -> Result<String, Rejection> {
    if truncated {
        return Err(self::truncated());
    }
    let text = match version {
        _ if state.syntax() != Syntax::Fixed => without_reasoning(reply),
        FIRST_READER => markup::normalized(reasoning::outside_think(reply)),
        _ => markup::simplified(&without_reasoning(reply), state).into(),
    };
    if text.trim().is_empty() {
        return Err(empty());
    }
    let text = state.join_lines(text.trim());
    let found = match version {
        _ if state.syntax() != Syntax::Fixed => verbatim::find(&text, state),
        FIRST_READER => find_as_first_release(&text, state),
        _ => find(&text, state),
    };
    (found.map(|it| it.meant)).map_err(|unclear| rejection(unclear, state))
}

/// Reads the first group of the pattern's last match outside the reasoning as a declared answer.
pub fn read_with_pattern(
    pattern: &Regex,
    reply: &str,
    state: &dyn State,
) -> Result<String, Rejection> {
    let text = without_reasoning(reply);
    if text.trim().is_empty() {
        return Err(empty());
    }
    let found = pattern.captures_iter(text.trim()).last();
    let answer = found.and_then(|found| found.get(1)).map(|it| it.as_str());
    let answer = answer.ok_or_else(|| no_move(state))?;
    // The group may also be a whole declaration, such as a JSON object.
    read_value(&answer.into(), state).or_else(|refused| match refused == no_move(state) {
        true => read(answer, false, state).map_err(|_| refused),
        false => Err(refused),
    })
}

/// Reads the value that a JSON object declares as its answer.
pub fn read_value(value: &Value, state: &dyn State) -> Result<String, Rejection> {
    read(&json!({state.json_key(): value}).to_string(), false, state).map_err(|refused| {
        match refused.kind {
            RejectionKind::Empty => no_move(state),
            _ => refused,
        }
    })
}

fn find(text: &str, state: &dyn State) -> Result<Answer, Unclear> {
    let answer = last_answer(text, state)?;
    let declared = |part: &str| Some(last_answer(part, state).ok()?.meant);
    let is_unsettled = revision::overturns(&answer.meant, &text[answer.at..], state)
        || earlier::is_meant(text, &answer, declared, state);
    match is_unsettled {
        true => Err(Unclear::Choice),
        false => Ok(answer),
    }
}

fn last_answer(text: &str, state: &dyn State) -> Result<Answer, Unclear> {
    let labels = label::all(text, state);
    let declared = declaration::last(text, labels.firm.into_iter().rev(), state);
    declared.unwrap_or_else(|| {
        let undeclared = undeclared::find(text, &revision::ANNOUNCEMENT, state);
        undeclared.or_else(|unclear| match (unclear, labels.weak.len()) {
            (Unclear::NoMove, 1) => {
                declaration::last(text, labels.weak.into_iter(), state).unwrap_or(Err(unclear))
            }
            _ => Err(unclear),
        })
    })
}

fn find_as_first_release(text: &str, notation: &dyn Notation) -> Result<Answer, Unclear> {
    declaration::last(
        text,
        label::of_first_release(text).into_iter().rev(),
        notation,
    )
    .unwrap_or_else(|| undeclared::find(text, &undeclared::ANNOUNCEMENT, notation))
}

/// The rejection of a reply that names no move.
pub fn no_move(notation: &dyn Notation) -> Rejection {
    unreadable("no answer could be read", notation)
}

/// The rejection of a reply that offers a choice.
pub fn several_moves(notation: &dyn Notation) -> Rejection {
    unreadable("the reply gives more than one answer", notation)
}

pub fn truncated() -> Rejection {
    Rejection {
        kind: RejectionKind::Truncated,
        message: "the reply was cut off by the token limit".to_owned(),
    }
}

fn empty() -> Rejection {
    Rejection {
        kind: RejectionKind::Empty,
        message: "the reply holds no answer".to_owned(),
    }
}

fn rejection(unclear: Unclear, notation: &dyn Notation) -> Rejection {
    match unclear {
        Unclear::NoMove => no_move(notation),
        Unclear::Choice => several_moves(notation),
    }
}

pub fn unreadable(cause: &str, notation: &dyn Notation) -> Rejection {
    Rejection {
        kind: RejectionKind::Unreadable,
        message: format!("{cause}; expected {}", notation.form()),
    }
}

/// A pattern that ignores letter case. Its `\b` looks at ASCII alone, which keeps the search fast.
fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?i){}", text.replace(r"\b", r"(?-u:\b)"))).expect("a valid pattern")
}

/// The end of `text`. Looking back only so far keeps the work linear.
fn last_bytes(text: &str, count: usize) -> &str {
    &text[text.floor_char_boundary(text.len().saturating_sub(count))..]
}

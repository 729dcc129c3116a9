//! Finds the move that a reply means. Legality never chooses among candidates: this module knows
//! only how moves are written. `docs/prompts.md` gives the rules.

mod answer;
mod declaration;
mod retraction;
mod undeclared;

use std::borrow::Cow;

use super::Notation;
use crate::results::{Rejection, RejectionKind};

const THINKING_OPENS: &str = "<think>";
const THINKING_CLOSES: &str = "</think>";

/// The well-formed move that `reply` means.
pub fn read(reply: &str, truncated: bool, notation: &dyn Notation) -> Result<String, Rejection> {
    let reject = |kind, message: String| Rejection { kind, message };
    if truncated {
        let message = "the reply was cut off by the token limit".to_owned();
        return Err(reject(RejectionKind::Truncated, message));
    }
    let text = normalized(without_reasoning(reply));
    if text.trim().is_empty() {
        let message = "the reply holds no answer".to_owned();
        return Err(reject(RejectionKind::Empty, message));
    }
    let text = notation.join_lines(text.trim());
    let found = match declaration::last(&text, notation) {
        Some(declared) => declared,
        None => undeclared::find(&text, notation),
    };
    found.map_err(|unclear| match unclear {
        answer::Unclear::NoMove => no_move(notation),
        answer::Unclear::Choice => unreadable("the reply gives more than one answer", notation),
    })
}

/// The rejection of a reply that names no move.
pub fn no_move(notation: &dyn Notation) -> Rejection {
    unreadable("no answer could be read", notation)
}

fn unreadable(cause: &str, notation: &dyn Notation) -> Rejection {
    Rejection {
        kind: RejectionKind::Unreadable,
        message: format!("{cause}; expected {}", notation.form()),
    }
}

/// What follows the last `</think>`, up to a `<think>` that is never closed.
pub fn without_reasoning(reply: &str) -> &str {
    let text = (reply.rsplit_once(THINKING_CLOSES)).map_or(reply, |(_, after)| after);
    (text.split_once(THINKING_OPENS)).map_or(text, |(before, _)| before)
}

/// Drops invisible characters, and turns full-width and typographic ones into ASCII.
fn normalized(text: &str) -> Cow<'_, str> {
    if text.is_ascii() && !text.contains('\r') {
        return text.into();
    }
    let plain = |c: char| match c {
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{fe0e}' | '\u{fe0f}' | '\u{feff}' => {
            None
        }
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0),
        '\u{2010}'..='\u{2013}' | '\u{2212}' => Some('-'),
        '\u{2018}' | '\u{2019}' => Some('\''),
        '\u{201c}' | '\u{201d}' | '«' | '»' | '「' | '」' => Some('"'),
        '。' => Some('.'),
        '、' => Some(','),
        '\n' | '\r' | '\u{2028}' | '\u{2029}' => Some('\n'),
        _ if c.is_whitespace() => Some(' '),
        _ => Some(c),
    };
    let text = text.replace("\r\n", "\n");
    text.chars().filter_map(plain).collect::<String>().into()
}

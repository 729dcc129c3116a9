//! Tells from the words before a move whether it is only part of the analysis: the other side's
//! move, an earlier or later one, or a candidate.

use std::sync::LazyLock;

use regex::Regex;

use super::{last_bytes, pattern};
use crate::play::{State, Syntax};
use crate::results::Color;

/// The bytes before a move that are searched. The limit keeps the work linear.
const MAX_CONTEXT_BYTES: usize = 160;

/// The dot of a move's number, as in "I play 12. Nf3", ends no sentence.
pub const SENTENCE_END: &str = r"(?:[^0-9. ]|[a-z,][0-9]+)[.!?]+[*_]* ";

/// Ends a sentence, or turns it to a conclusion that the earlier words no longer govern.
static NEW_THOUGHT: LazyLock<Regex> = LazyLock::new(|| {
    let turns = "so|therefore|thus|hence|but|however|then again";
    pattern(&format!(r"\n|{SENTENCE_END}|[.!?][*_` ]*$|\b(?:{turns})\b"))
});
/// Makes the rest of its sentence a supposition.
static SUPPOSITION: LazyLock<Regex> = LazyLock::new(|| {
    let words = "if|unless|when|once|suppose|assuming|in case|otherwise|then|later|afterwards?|\
                 eventually|next turn";
    let after =
        r"after (?:[^ ]*[0-9]|th(?:at|is)(?:,| I\b| move| the)|which|black|white|[a-z]+ opponent)";
    pattern(&format!(r"\b(?:(?:{words})\b|{after}|next,? I\b)|如果"))
});
/// Makes its clause speak of some other move than the answer.
static OTHER_MOVE: LazyLock<Regex> = LazyLock::new(|| {
    let theirs = "opponent|enemy|their|they|repl(?:y|ies)|responses?|counter|threats?|expected";
    let not_now =
        "last|previous|earlier|original|history|future|follow-?up|generation|step|state|plan";
    let not_chosen = "candidates?|alternatives?|alternatively|options|other|another|second|third|\
                      backup|worst|bad|wrong|illegal|avoid|rejected|example";
    pattern(&format!(
        r"\b(?:{theirs}|{not_now}|{not_chosen})\b|对手|对方|候选|最差|最坏"
    ))
});

/// Says what the move is good for, and not whose it is: "the best move to stop Black".
static PURPOSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(?:move|choice|option) (?:to|against|that|which|given|for the current)\b.*")
});

/// Whether a move that follows `before` is part of the analysis.
pub fn is_aside(before: &str, state: &dyn State) -> bool {
    let thought = PURPOSE
        .split(last_thought(before))
        .next()
        .unwrap_or_default();
    let clause = thought.rsplit([',', ';']).next().unwrap_or_default();
    SUPPOSITION.is_match(thought) || OTHER_MOVE.is_match(clause) || names_other_side(clause, state)
}

/// The end of `text`, from the start of its last sentence or conclusion.
pub fn last_thought(text: &str) -> &str {
    let near = last_bytes(text, MAX_CONTEXT_BYTES);
    NEW_THOUGHT.split(near).last().unwrap_or_default()
}

fn names_other_side(text: &str, state: &dyn State) -> bool {
    let names = match state.to_move() {
        // Such a game has its own names for its sides.
        _ if state.syntax() != Syntax::Fixed => return false,
        Some(Color::White) => ["black", "黑方"],
        Some(Color::Black) => ["white", "白方"],
        None => return false,
    };
    names.iter().any(|name| text.to_lowercase().contains(name))
}

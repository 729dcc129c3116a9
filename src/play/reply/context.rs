//! Tells from the words before a move whether it is only part of the analysis: the other side's
//! move, an earlier or later one, or a candidate.

use std::sync::LazyLock;

use regex::Regex;

use super::{last_bytes, pattern};
use crate::play::State;

/// The bytes before a move that are searched. The limit keeps the work linear.
const MAX_CONTEXT_BYTES: usize = 160;

/// The dot of a move's number, as in "I play 12. Nf3", ends no sentence.
pub const SENTENCE_END: &str = r"(?:[^0-9. ]|[a-z,][0-9]+)[.!?]+[*_]* ";

/// Ends a sentence, or turns it to a conclusion that the earlier words no longer govern.
static NEW_THOUGHT: LazyLock<Regex> = LazyLock::new(|| {
    let turns = "so|therefore|thus|hence|but|however";
    pattern(&format!(r"\n|{SENTENCE_END}|[.!?][*_` ]*$|\b(?:{turns})\b"))
});
/// Makes the rest of its sentence a supposition.
static SUPPOSITION: LazyLock<Regex> = LazyLock::new(|| {
    let words = "if|unless|when|once|suppose|assuming|in case|otherwise|then|later|afterwards?|\
                 eventually|next turn";
    let after = r"after (?:[^ ]*[0-9]|th(?:at|is)\b|which|black|white|[a-z]+ opponent)";
    pattern(&format!(r"\b(?:(?:{words})\b|{after}|next,? I\b)|如果"))
});
/// Makes its clause speak of some other move than the answer.
static OTHER_MOVE: LazyLock<Regex> = LazyLock::new(|| {
    let theirs = "opponent|enemy|their|they|repl(?:y|ies)|responses?|counter|threats?|expected";
    let not_now = "last|previous|earlier|original|history|future|follow-?up|generation|step|state";
    let not_chosen = "candidates?|alternatives?|alternatively|options|other|another|second|third|\
                      backup|worst|bad|wrong|illegal|avoid|rejected|example";
    pattern(&format!(
        r"\b(?:{theirs}|{not_now}|{not_chosen})\b|对手|对方|候选"
    ))
});

/// Whether a move that follows `before` is part of the analysis.
pub fn is_aside(before: &str, state: &dyn State) -> bool {
    let thought = last_thought(before);
    let clause = thought.rsplit([',', ';']).next().unwrap_or_default();
    SUPPOSITION.is_match(thought) || OTHER_MOVE.is_match(clause) || names_other_side(clause, state)
}

/// The end of `text`, from the start of its last sentence or conclusion.
pub fn last_thought(text: &str) -> &str {
    let near = last_bytes(text, MAX_CONTEXT_BYTES);
    NEW_THOUGHT.split(near).last().unwrap_or_default()
}

fn names_other_side(text: &str, state: &dyn State) -> bool {
    (state.to_move()).is_some_and(|side| text.to_lowercase().contains(&side.other().to_string()))
}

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
                      backup|fallback|runners?[- ]up|worst|bad|wrong|illegal|avoid|rejected|example";
    pattern(&format!(
        r"\b(?:{theirs}|{not_now}|{not_chosen})\b|对手|对方|候选|最差|最坏"
    ))
});

/// Says what the move is good for, and not whose it is: "the best move to stop Black".
static PURPOSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(?:move|choice|option) (?:to|against|that|which|given|for the current)\b.*")
});

/// In a heading, says that the move below is a new answer, whatever else the heading says.
static REVISES: LazyLock<Regex> = LazyLock::new(|| {
    let words = "better|improved|instead|revised|corrected|fixed|try|attempt|longer|longest|\
                 (?:second|third|another) (?:draft|version)|starting|initial|(?:step|generation) 0|final (?:answer|board|move|version|choice)";
    pattern(&format!(r"\b(?:{words})\b"))
});
/// In a heading, says that the board below is a later state of the answer.
static SEQUEL: LazyLock<Regex> = LazyLock::new(|| {
    let step = "(?:step|generation|gen|tick|iteration)s?";
    let when = format!(
        r"after (?:\S+ ){{0,3}}{step}|(?:at )?(?:{step}|t ?=) ?[1-9]|next (?:{step}|state)"
    );
    let what = "(?:here it is |(?:the )?(?:board|state|result|pattern|grid) )?";
    let shows = "(?:(?:it|we|this|the board)(?: [a-z]+){1,3})?";
    let becomes = "(?:becomes?|turns into|evolves|evolution)(?: to| into| as)?";
    pattern(&format!(
        r"(?:^[^a-z]*{what}(?:{when})[^a-z]*{shows}|\b{becomes})$"
    ))
});
/// Opens a heading that says something about the answer: "It eyes:".
static DESCRIBES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[^a-z]*(?:it|its|this|that|these|the|which)\b[^,;]*$"));
static CHOICE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:best|strong|safe|correct|right|final|winning|optimal|new|fix|cho[io]|play|answer|move|one\b|version|decision)",
    )
});

/// What a line says of the moves below it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Heading {
    /// They may be answers.
    Open,
    /// They only show something about the answer.
    Description,
    /// They are analysis, as those below "Black's replies:" and "Step 1:" are.
    Aside,
}

impl Heading {
    pub fn of(line: &str, state: &dyn State) -> Self {
        let words = Self::words(line);
        let thought = last_thought(words);
        if Self::is_sentence(line) || REVISES.is_match(thought) {
            Self::Open
        } else if SEQUEL.is_match(thought) || is_aside(words, state) {
            Self::Aside
        } else if DESCRIBES.is_match(words) && thought == words && !CHOICE.is_match(thought) {
            Self::Description
        } else {
            Self::Open
        }
    }

    /// Whether the line plainly denies that the move below is the answer. A long heading that
    /// speaks of the opponent may well lead to the answer.
    pub fn sets_aside(line: &str, state: &dyn State) -> bool {
        let thought = last_thought(Self::words(line));
        let is_heading =
            line.starts_with(['#', '*']) || line.trim_end_matches([' ', '*']).ends_with(':');
        let is_short = thought.split_whitespace().count() <= 3 && !thought.contains(':');
        is_heading && (is_short || SEQUEL.is_match(thought)) && Self::of(line, state) == Self::Aside
    }

    /// A whole sentence heads nothing.
    pub fn is_sentence(line: &str) -> bool {
        Self::words(line).ends_with(['.', '!', '?'])
    }

    fn words(line: &str) -> &str {
        line.trim_end_matches([' ', '*', '_', ':'])
    }
}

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

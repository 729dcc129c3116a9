//! Reads a reply that declares nothing: a bare move, or a last sentence that announces one.

use std::sync::LazyLock;

use regex::Regex;

use super::answer::{self, Unclear};
use crate::play::Notation;

const LONGEST_ANNOUNCEMENT: usize = 64;

static ANNOUNCEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let verbs = "play|choose|pick|select|move|go with|go for|place";
    let i_play = format!(r"I(?: will|'ll| shall| am going to|'m going to)? (?:{verbs})");
    let i_am = r"I(?: am|'m) (?:playing|choosing|going with)";
    let my_move = r"my (?:final |chosen |next )?(?:move|answer|choice|board) (?:is|will be)";
    let objects = r"(?: the move| (?:my|a) (?:black |white )?stone)?(?: at| on| to)?";
    let final_answer = "the final answer is";
    Regex::new(&format!(
        r"(?i-u)\b(?:(?:{i_play}|{i_am}){objects}|{my_move}|{final_answer})\b[*_]*:?"
    ))
    .expect("a valid pattern")
});

/// Words before an announcement that make it a supposition: "If I play Nf3, ...".
static SUPPOSITION: LazyLock<Regex> = LazyLock::new(|| {
    let words = "if|unless|when|once|after|before|suppose|supposing|assuming|say|whether|\
                 should|shall|can|could|do|maybe|perhaps|not|never|nor|or|otherwise|then|later";
    Regex::new(&format!(r"(?i-u)\b(?:{words})[ ,*_]*$")).expect("a valid pattern")
});

pub fn find(text: &str, notation: &dyn Notation) -> Result<String, Unclear> {
    let lines = || text.lines().filter(|line| !answer::is_filler(line));
    let last = lines().next_back().ok_or(Unclear::NoMove)?;
    match bare_first(lines().rev(), notation).or_else(|| bare_first(lines(), notation)) {
        Some(meant) => Ok(meant),
        None => announced(last, notation),
    }
}

/// The move that the first of `lines` holds alone. An item of a list is a candidate, not a choice.
fn bare_first<'t>(
    mut lines: impl Iterator<Item = &'t str>,
    notation: &dyn Notation,
) -> Option<String> {
    let is_item = |line: &str| {
        let line = line.trim_start();
        let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_numbered = after_number.len() < line.len() && after_number.starts_with(". ");
        is_numbered
            || ["- ", "* ", "• "]
                .iter()
                .any(|bullet| line.starts_with(bullet))
    };
    let line = lines.next()?;
    let is_listed = is_item(line)
        && lines
            .next()
            .is_some_and(|next| is_item(next) && answer::leading(next, notation).is_ok());
    answer::bare(line, notation).filter(|_| !is_listed)
}

/// The one move that the last sentence of `line` announces.
pub fn announced(line: &str, notation: &dyn Notation) -> Result<String, Unclear> {
    let sentence = last_sentence(line);
    if sentence.trim_end_matches(['*', '_', ' ']).ends_with('?') && !sentence.contains("!?") {
        return Err(Unclear::NoMove);
    }
    let mut announcements = ANNOUNCEMENT.find_iter(sentence);
    let announcement = announcements.next().ok_or(Unclear::NoMove)?;
    if SUPPOSITION.is_match(&sentence[..announcement.start()]) {
        return Err(Unclear::NoMove);
    }
    let meant = answer::leading(&sentence[announcement.end()..], notation)?;
    let second = announcements.next();
    match second.map(|second| answer::leading(&sentence[second.end()..], notation)) {
        Some(Ok(other)) if !notation.same_move(&meant, &other) => Err(Unclear::Choice),
        _ => Ok(meant),
    }
}

fn last_sentence(line: &str) -> &str {
    let line = line.trim_end();
    let ends_sentence = |(end, _): &(usize, &str)| {
        let before = &line[..*end];
        let Some(words) = before
            .trim_end_matches(['*', '_'])
            .strip_suffix(['.', '!', '?'])
        else {
            return false;
        };
        // The dots of "I play 12. Nf3" and "I play 1... c5" end no sentence.
        let number = words.trim_end_matches('.');
        let before_number = number.trim_end_matches(|c: char| c.is_ascii_digit());
        let lead = before_number.trim_end_matches([' ', '*', '_', '`', ':']);
        let tail =
            &lead[lead.floor_char_boundary(lead.len().saturating_sub(LONGEST_ANNOUNCEMENT))..];
        let is_move_number = before_number.len() < number.len()
            && (ANNOUNCEMENT.find_iter(tail).last()).is_some_and(|found| found.end() == tail.len());
        !is_move_number && line[*end..].contains(char::is_alphanumeric)
    };
    let start = line.rmatch_indices(' ').find(ends_sentence);
    start.map_or(line, |(end, _)| &line[end..])
}

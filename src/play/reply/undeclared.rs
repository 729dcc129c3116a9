//! Reads a reply that declares nothing: a bare move, or a last sentence that announces one.

use std::sync::LazyLock;

use regex::Regex;

use super::answer::{self, Unclear};
use crate::play::Notation;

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
    let mut lines = text.lines().filter(|line| !answer::is_filler(line));
    let first = lines.next().ok_or(Unclear::NoMove)?;
    let last = lines.next_back().unwrap_or(first);
    match answer::bare(last, notation).or_else(|| answer::bare(first, notation)) {
        Some(meant) => Ok(meant),
        None => announced(last, notation),
    }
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
        // The dots of "12. Nf3" and "1... c5" end no sentence.
        let number = words.trim_end_matches('.');
        let before_number = number.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_move_number = before_number.len() < number.len()
            && before_number.ends_with([' ', '*', '`'])
            && !before_number.trim_end().ends_with(',');
        !is_move_number && line[*end..].contains(char::is_alphanumeric)
    };
    let start = line.rmatch_indices(' ').find(ends_sentence);
    start.map_or(line, |(end, _)| &line[end..])
}

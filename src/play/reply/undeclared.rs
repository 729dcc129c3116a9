//! Reads a reply that declares nothing: a bare move, or a last sentence that announces one.

use std::sync::LazyLock;

use regex::Regex;

use super::answer::{self, Answer, Unclear, is_item};
use super::{last_bytes, pattern};
use crate::base::text::offset_in;
use crate::play::Notation;

const MAX_ANNOUNCEMENT_BYTES: usize = 64;

/// The announcements that every version reads.
pub static ANNOUNCEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let verbs = "play|choose|pick|select|move|go with|go for|place";
    let i_play = format!(r"I(?: will|'ll| shall| am going to|'m going to)? (?:{verbs})");
    let i_am = r"I(?: am|'m) (?:playing|choosing|going with)";
    let my_move = r"my (?:final |chosen |next )?(?:move|answer|choice|board) (?:is|will be)";
    let objects = r"(?: the move| (?:my|a) (?:black |white )?stone)?(?: at| on| to)?";
    let final_answer = "the final answer is";
    pattern(&format!(
        r"(?-u)\b(?:(?:{i_play}|{i_am}){objects}|{my_move}|{final_answer})\b[*_]*:?"
    ))
});

/// Words before an announcement that make it a supposition: "If I play Nf3, ...".
static SUPPOSITION: LazyLock<Regex> = LazyLock::new(|| {
    let words = "if|unless|when|once|after|before|suppose|supposing|assuming|say|whether|\
                 should|shall|can|could|do|maybe|perhaps|not|never|nor|or|otherwise|then|later";
    pattern(&format!(r"(?-u)\b(?:{words})[ ,*_]*$"))
});

pub fn find(text: &str, announcement: &Regex, notation: &dyn Notation) -> Result<Answer, Unclear> {
    let lines = || text.lines().filter(|line| !answer::is_filler(line));
    let last = lines().next_back().ok_or(Unclear::NoMove)?;
    let bare = bare_first(lines().rev(), notation).or_else(|| bare_first(lines(), notation));
    let (meant, at) = match bare {
        Some((meant, line)) => (meant, offset_in(text, line)),
        None => (announced(last, announcement, notation)?, text.len()),
    };
    Ok(Answer { meant, at })
}

/// The first of `lines`, if it holds a move alone. An item of a list is only a candidate.
fn bare_first<'t>(
    mut lines: impl Iterator<Item = &'t str>,
    notation: &dyn Notation,
) -> Option<(String, &'t str)> {
    let line = lines.next()?;
    let is_listed = is_item(line)
        && lines
            .next()
            .is_some_and(|next| is_item(next) && answer::leading(next, notation).is_ok());
    Some((answer::bare(line, notation).filter(|_| !is_listed)?, line))
}

/// The one move that the last sentence of `line` announces.
pub fn announced(
    line: &str,
    announcement: &Regex,
    notation: &dyn Notation,
) -> Result<String, Unclear> {
    let sentence = last_sentence(line, announcement);
    if sentence.trim_end_matches(['*', '_', ' ']).ends_with('?') && !sentence.contains("!?") {
        return Err(Unclear::NoMove);
    }
    let mut announcements = announcement.find_iter(sentence);
    let first = announcements.next().ok_or(Unclear::NoMove)?;
    if SUPPOSITION.is_match(&sentence[..first.start()]) {
        return Err(Unclear::NoMove);
    }
    let meant = answer::leading(&sentence[first.end()..], notation)?;
    let second = announcements.next();
    match second.map(|second| answer::leading(&sentence[second.end()..], notation)) {
        Some(Ok(other)) if !notation.same_move(&meant, &other) => Err(Unclear::Choice),
        _ => Ok(meant),
    }
}

fn last_sentence<'t>(line: &'t str, announcement: &Regex) -> &'t str {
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
        let tail = last_bytes(lead, MAX_ANNOUNCEMENT_BYTES);
        let is_move_number = before_number.len() < number.len()
            && (announcement.find_iter(tail).last()).is_some_and(|found| found.end() == tail.len());
        !is_move_number && line[*end..].contains(char::is_alphanumeric)
    };
    let start = line.rmatch_indices(' ').find(ends_sentence);
    start.map_or(line, |(end, _)| &line[end..])
}

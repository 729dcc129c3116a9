//! Reads one line that is supposed to be an answer, through its decoration.

use super::retraction::takes_back;
use crate::base::text::after_any;
use crate::play::Notation;

/// The most marks that are skipped before a move. The limit keeps the work linear.
const MAX_MARKS: usize = 64;
const OPENING_MARKS: &str = " \t*_`~\"'([{<$#>•→…";
const CLOSING_MARKS: &str = " \t*_`~\"')]}>$.!?\\";
/// Words that offer the next move as an alternative.
const ALTERNATIVES: [&str; 5] = ["or", "/", "|", "vs", "alternatively"];
/// Words that may stand between such a word and its move.
const HEDGES: [&str; 9] = [
    "maybe",
    "perhaps",
    "possibly",
    "else",
    "even",
    "also",
    "alternatively",
    "play",
    "at",
];

/// Why a text gives no move.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unclear {
    NoMove,
    Choice,
}

/// The move that a reply gives.
pub struct Answer {
    pub meant: String,
    /// The offset from which the rest of the reply could still take the move back.
    pub at: usize,
}

/// The move that `line` begins with. A comment may follow it, but no second candidate and no
/// second thoughts.
pub fn leading(line: &str, notation: &dyn Notation) -> Result<String, Unclear> {
    let (meant, rest) = decorated_move(line, notation).ok_or(Unclear::NoMove)?;
    let rest = after_respelling(&meant, rest, notation);
    let begins_other = |text: &str| after_other_move(&meant, text, notation).is_some();
    if offers_another(&meant, rest, notation) || takes_back(rest, begins_other) {
        return Err(Unclear::Choice);
    }
    Ok(meant)
}

/// The move of a line that holds nothing else.
pub fn bare(line: &str, notation: &dyn Notation) -> Option<String> {
    let (meant, rest) = decorated_move(line, notation)?;
    is_only_marks(after_respelling(&meant, rest, notation)).then_some(meant)
}

/// Whether `line` has no words: it is blank, a rule, or the fence of a code block.
pub fn is_filler(line: &str) -> bool {
    let line = line.trim();
    let language = line.strip_prefix("```");
    let is_fence = language.is_some_and(|word| word.chars().all(|c| c.is_ascii_alphabetic()));
    is_fence || !line.chars().any(char::is_alphanumeric)
}

/// Whether `line` opens with a bullet or a number, as an item of a list does.
pub fn is_item(line: &str) -> bool {
    let line = line.trim_start();
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = after_number.len() < line.len() && after_number.starts_with(". ");
    is_numbered || after_any(line, &["- ", "* ", "• "]).is_some()
}

fn decorated_move<'t>(mut text: &'t str, notation: &dyn Notation) -> Option<(String, &'t str)> {
    for _ in 0..MAX_MARKS {
        if let Some(found) = notation.leading_move(text) {
            return Some(found);
        }
        text = after_mark(text)?;
    }
    None
}

/// The text after one piece of decoration: a mark, a bullet, a move number, a tag or a TeX command.
fn after_mark(text: &str) -> Option<&str> {
    let after_letters = |text| str::trim_start_matches(text, |c: char| c.is_ascii_alphabetic());
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_number.len() < text.len() {
        let after_dots = after_number
            .strip_prefix(['.', '…'])?
            .trim_start_matches('.');
        // In "9.5" the dot belongs to a fraction; "1.0-0" is castling.
        let is_fraction =
            after_dots.starts_with(|c: char| c.is_ascii_digit()) && !after_dots.starts_with("0-0");
        return (!is_fraction).then_some(after_dots);
    }
    let after_tag = || after_letters(text.strip_prefix('<')?).strip_prefix('>');
    (text.strip_prefix('\\').map(after_letters))
        .or_else(after_tag)
        .or_else(|| text.strip_prefix("- "))
        .or_else(|| {
            text.strip_prefix("..")
                .map(|text| text.trim_start_matches('.'))
        })
        .or_else(|| text.strip_prefix(' ').map(str::trim_start))
        .or_else(|| text.strip_prefix(|c| OPENING_MARKS.contains(c)))
}

fn after_closing_marks(text: &str) -> &str {
    text.trim_start_matches(|c| CLOSING_MARKS.contains(c))
}

fn is_only_marks(text: &str) -> bool {
    after_closing_marks(text).is_empty()
}

/// Skips a second spelling of the same move, as in `Nf3 (g1f3)`.
fn after_respelling<'t>(meant: &str, rest: &'t str, notation: &dyn Notation) -> &'t str {
    match decorated_move(after_closing_marks(rest), notation) {
        Some((again, after)) if notation.same_move(meant, &again) => after,
        _ => rest,
    }
}

/// The text after its first move, if that is another one than `meant`.
fn after_other_move<'t>(meant: &str, text: &'t str, notation: &dyn Notation) -> Option<&'t str> {
    let (other, after) = decorated_move(text, notation)?;
    (!notation.same_move(meant, &other)).then_some(after)
}

/// Whether `rest` goes on with "or d4", or is itself nothing but more moves.
fn offers_another(meant: &str, rest: &str, notation: &dyn Notation) -> bool {
    let skip =
        |text| str::trim_start_matches(text, |c| CLOSING_MARKS.contains(c) || ",;(".contains(c));
    let other_move = |text| after_other_move(meant, text, notation);
    let ends_sentence =
        (rest.trim_start_matches(|c| c != '.' && CLOSING_MARKS.contains(c))).starts_with(". ");
    let rest = skip(rest);
    if let Some(mut offered) = after_word(rest, &ALTERNATIVES).filter(|_| !ends_sentence) {
        while let Some(after_hedge) = after_word(skip(offered), &HEDGES) {
            offered = after_hedge;
        }
        return other_move(skip(offered)).is_some() || other_move(offered).is_some();
    }
    let listed = after_word(rest, &["and", "&"]).unwrap_or(rest);
    !ends_sentence
        && other_move(listed).is_some_and(|after| {
            let after = skip(after);
            after.is_empty()
                || after_word(after, &ALTERNATIVES).is_some()
                || after_word(after, &["are equally", "are both"]).is_some()
                || decorated_move(after, notation).is_some()
        })
}

/// The text after one of `words`, if it begins with one in any letter case.
fn after_word<'t>(text: &'t str, words: &[&str]) -> Option<&'t str> {
    words.iter().find_map(|word| {
        let after = after_any(text, &[word])?;
        let runs_on =
            word.ends_with(char::is_alphabetic) && after.starts_with(char::is_alphanumeric);
        (!runs_on).then_some(after)
    })
}

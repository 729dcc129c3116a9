//! Tells whether a writer's text quotes a case. Such a text would help on that case alone.

use std::collections::HashMap;

use crate::base::text::{squeezed, stands_in};
use crate::suite::Plan;

/// A shorter piece may stand in a text by chance.
const MIN_LENGTH: usize = 8;
/// A word this long, such as a board on one line, is telling by itself.
const LONG_WORD: usize = 16;
/// Fewer plain words, such as "Black to move", are not telling.
const MANY_WORDS: usize = 7;

/// Whether `text` holds a piece of `shown` that is particular to its case. A piece that stands in
/// one of the `others`, as the template's words do, is not.
pub fn quotes(text: &str, shown: &str, others: &[&str]) -> bool {
    let text = squeezed(text);
    let is_common = |piece: &str| others.iter().any(|other| squeezed(other).contains(piece));
    let mut pieces = shown.lines().flat_map(pieces);
    pieces.any(|piece| stands_in(&piece, &text) && !is_common(&piece))
}

/// The telling parts of a line: all of it, each sentence, what follows a label, and each long word.
fn pieces(line: &str) -> Vec<String> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let ends_clause = |word: &&str| word.len() > 1 && word.ends_with([':', '.', '?', '!']);
    let mut pieces = vec![words.join(" ")];
    pieces.extend(words.split_inclusive(ends_clause).map(|it| it.join(" ")));
    for piece in &mut pieces {
        let bare = piece.trim_end_matches(['.', '?', '!', ':']).trim_end();
        piece.truncate(bare.len());
    }
    pieces.retain(|piece| is_telling(piece));
    let long_words = words.iter().filter(|word| word.len() >= LONG_WORD);
    pieces.extend(long_words.map(|word| (*word).to_owned()));
    pieces
}

fn is_telling(piece: &str) -> bool {
    let is_plain = piece
        .chars()
        .all(|c| c.is_alphabetic() || " ,'".contains(c));
    let has_substance = piece.chars().filter(|c| c.is_alphanumeric()).count() >= 3;
    piece.len() >= MIN_LENGTH
        && has_substance
        && (!is_plain || piece.split(' ').count() >= MANY_WORDS)
}

/// The starting positions of a task's cases. A writer may know a famous one without being shown it.
pub struct KnownStarts(Vec<String>);

impl KnownStarts {
    /// Puzzles that are made from the seed are left out: nobody knows them, and they take long to make.
    pub fn of(plans: [&Plan; 2]) -> Self {
        let mut counts = HashMap::<String, usize>::new();
        for plan in plans.iter().filter(|plan| !plan.record.tasks[0].generated) {
            for case in plan.tasks[0].cases() {
                let first_word = case.start.split(' ').next();
                let board = first_word.filter(|it| it.len() >= LONG_WORD);
                let start = squeezed(board.unwrap_or(&case.start));
                *counts.entry(start).or_default() += 1;
            }
        }
        // A start that most cases share, such as an empty board, gives none of them away.
        let cases: usize = counts.values().sum();
        counts.retain(|start, count| 2 * *count <= cases && start.len() >= MIN_LENGTH);
        Self(counts.into_keys().collect())
    }

    pub fn is_quoted_in(&self, text: &str) -> bool {
        let text = squeezed(text);
        (self.0.iter()).any(|start| text.contains(start.as_str()) && stands_in(start, &text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_particular_to_a_case_is_a_quotation() {
        let shown = "Black to move.\nFEN: 1k6/1p1b1ppp/8/8/8/8/8/6K1 b - - 2 32\n\
            7 . p . b . p p p\nWhat is 17 + 23? Be brief.\nEnd with this line:\nMove: <your move>";
        let other =
            "White to move.\nWhat is 5 + 6? Be brief.\nEnd with this line:\nMove: <your move>";
        for text in [
            "In 1k6/1p1b1ppp/8/8/8/8/8/6K1, play Bc6.",
            "If you see\n7  . p . b . p p p\nthen wait.",
            "When asked \"What is 17 + 23\", say 40.",
        ] {
            assert!(quotes(text, shown, &[other]), "{text}");
        }
        for text in [
            "With Black to move, look for checks. End with this line: Move: <your move>",
            "What is 17 + 230? Add the tens first.",
        ] {
            assert!(!quotes(text, shown, &[other]), "{text}");
        }
    }
}

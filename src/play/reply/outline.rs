//! Reduces plain text to an outline that reads alike in every game. It is in lower case, and has:
//!
//! | Mark | For |
//! |---|---|
//! | `@` | a move |
//! | `□` | a box, a code block or JSON around the move that follows |
//! | `№`, `°` | a move's number, and one that gives the move to the other side |
//! | `¶`, `¦` | the end of a sentence, and a turn such as "so" or "but" |
//! | `⊢`, `⊣` | the start and the end of the reply |
//! | `our`, `opponent` | the colours |

use super::markup::{BOXED, DATA_MARK};
use super::pattern::{Pattern, rewrite};
use crate::play::{Notation, State, Syntax};
use crate::results::Color;

#[rustfmt::skip]
static REWRITES: [(Pattern, &str); 13] = [
    (Pattern::new(r" +\n[ \n]*|\n[ \n]+"), "\n"),
    (Pattern::new(r"\n(?:[-=#>|]+\n)+"), "\n"),
    (Pattern::new(r"(?:\b[0-9]{1,3}[. ]*)?(?:\.\.+|…) ?@"), "●@"),
    (Pattern::new(r"\b[0-9]{1,3}\. ?@"), "○@"),
    (Pattern::new(r"\n(?:[0-9]+[.)]|•) "), "\n- "),
    (Pattern::new(r"~~~\n[●○]?{open}@[.!?]*{close}\n~~~"), "□@"),
    (Pattern::new("~~~\n"), ""),
    (Pattern::new(r"[.!…][.!?…]*(?:\B|$) *"), "¶"),
    (Pattern::new(r"\b(?:so|therefore|thus|hence)\b,? *"), "¦"),
    (Pattern::new(r"\b(?:but|however)\b,? *"), "¦but "),
    // What a move is good for does not say whose it is: "the best move to stop Black is".
    (Pattern::new(r"(move|choice|option)( for [a-z]+)? (?:to|against|that|which|given|among|from|\([a-z]+ [a-z']+) [^¶¦\n,;:@]*?( is\b|:)"), "${1}${2}${3}"),
    // Between a label and its move: the prompt's placeholder, or "X at".
    (Pattern::new(r": ?(?:[<\[{][a-z ]*\b(?:move|answer|here|uci|san|x, ?y|letter)\b[a-z <>]*[>\]}]|\(?(?:x, ?y|col(?:umn)?, ?row)\b\)? ?[:=]?|(?:uci|san):)"), ":"),
    (Pattern::new(r": ?(?:(?:place |play )?(?:a |my )?(?:(?:[xo]|our)(?: stone)?|stone) (?:at|on|plays)|(?:play|place)(?: at)?) "), ": "),
];

static ITEM_NUMBER: Pattern = Pattern::new(r"^ *[0-9]+\. ");

pub struct Outline {
    pub text: String,
    /// The well-formed move of each `@`.
    pub moves: Vec<String>,
    /// The offset of each `@`. No rewrite adds or drops one.
    pub places: Vec<usize>,
}

impl Outline {
    pub fn of(plain: &str, state: &dyn State) -> Self {
        let (text, moves) = without_moves(plain, state);
        let mut text = format!("⊢\n{}\n⊣", text.to_lowercase()).replace(BOXED, "□");
        text = text.replace(state.json_key(), "move");
        // An outside game has its own names for its sides.
        let side = state.to_move().filter(|_| state.syntax() == Syntax::Fixed);
        if let Some(side) = side {
            let theirs = if side == Color::White {
                ["black", "黑方"]
            } else {
                ["white", "白方"]
            };
            text = text
                .replace(theirs[0], "opponent")
                .replace(theirs[1], "对方");
            text = text.replace("white", "our").replace("black", "our");
        }
        let theirs = if side == Some(Color::Black) {
            '○'
        } else {
            '●'
        };
        let text = rewrite(text, &REWRITES)
            .replace(theirs, "°")
            .replace(['○', '●'], "№");
        let places: Vec<usize> = text.match_indices('@').map(|(at, _)| at).collect();
        #[cfg(any(test, fuzzing))]
        assert_eq!(places.len(), moves.len());
        Self {
            text,
            moves,
            places,
        }
    }
}

/// The text with `@` for each move, and those moves. Two spellings of one move, as in
/// `Nf3 (g1f3)`, become one `@`.
fn without_moves(plain: &str, notation: &dyn Notation) -> (String, Vec<String>) {
    let mut text = String::with_capacity(plain.len());
    let mut moves: Vec<String> = Vec::new();
    for line in plain.lines() {
        // The number of an item is no move, even in a game whose moves are numbers.
        let (number, mut rest) = line.split_at(ITEM_NUMBER.find(line).map_or(0, |it| it.end()));
        text += number;
        // The length of `text` after the last move, as long as only marks have followed it.
        let mut end_of_move = None;
        while !rest.is_empty() {
            let Some((meant, after)) = leading_move(rest, notation) else {
                let word;
                (word, rest) = rest.split_at(word_length(rest));
                text += if word == "@" { "at" } else { word };
                end_of_move = end_of_move.filter(|_| !word.starts_with(char::is_alphanumeric));
                continue;
            };
            if let (Some(length), Some(last)) = (end_of_move, moves.last_mut())
                && notation.same_move(last, &meant)
            {
                *last = notation.fuller_spelling(last, &meant).to_owned();
                text.truncate(length);
            } else {
                moves.push(meant);
                text.push('@');
            }
            end_of_move = Some(text.len());
            rest = after;
        }
        text.push('\n');
    }
    (text, moves)
}

fn leading_move<'t>(text: &'t str, notation: &dyn Notation) -> Option<(String, &'t str)> {
    if let Some(data) = text.strip_prefix(DATA_MARK) {
        let (meant, rest) = data.split_once(DATA_MARK)?;
        return Some((meant.to_owned(), rest));
    }
    if text.starts_with(' ') {
        return None;
    }
    notation.leading_move(text)
}

/// The length of a word, of a number such as `9.5` or `9,10,11`, or else of one character.
fn word_length(text: &str) -> usize {
    let mut rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    if text.starts_with(|c: char| c.is_ascii_digit()) && !rest.starts_with(".0-0") {
        rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ',');
    }
    (text.len() - rest.len()).max(text.ceil_char_boundary(1))
}

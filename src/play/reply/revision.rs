//! Tells when a reply goes on after its answer, and settles on another move.

use std::sync::LazyLock;

use regex::Regex;

use super::answer::{self, is_filler, is_item};
use super::context::{SENTENCE_END, is_aside, last_thought};
use super::{label, pattern, undeclared};
use crate::base::text::offset_in;
use crate::play::{Notation, State};

/// The bytes in which a move is first sought at each word. The limit keeps the work linear.
const MAX_MOVE_BYTES: usize = 300;
const BEST: &str =
    "best|better|strongest|stronger|safest|safer|correct|right|final|winning|optimal";

/// Words that announce the move that follows them.
pub static ANNOUNCEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let who = "(?:I|we)(?:'ll|'d| will| would| should| must| have to| need to)?|let's|let me";
    let adverbs = "(?: (?:actually|therefore|instead|rather|now|just))?";
    let verbs = "play|choose|pick|go with|go for|opt for|settle on|prefer|recommend|suggest|\
                 (?:switch|change)(?: my [a-z]+)? to";
    let best_is = format!("(?:the|my) (?:{BEST}) (?:move|choice|option|continuation|answer|point)");
    pattern(&format!(
        r"\b(?:(?:{who}){adverbs} (?:{verbs})(?: the move| at)?|{best_is}(?: here)? (?:is|would be)|the answer is)\b[*_]*:?|(?:{})",
        undeclared::ANNOUNCEMENT.as_str()
    ))
});
/// Ends the words before a move that is chosen.
static LEADS_TO: LazyLock<Regex> = LazyLock::new(|| {
    let label = format!(
        "(?:{}|{BEST}|instead|correction)[ 0-9*_]*(?::|- )",
        label::NOUNS
    );
    let best_is = format!("(?:{BEST})(?: (?:move|choice|option)[^,.;]*)? (?:is|would be|to play)");
    let verdict = format!(r"\b(?:{best_is}|(?:should|must) play|(?:white|black) plays|uci is)");
    let announcement = ANNOUNCEMENT.as_str();
    pattern(&format!(
        r"(?:{announcement}|{label}|{verdict}|^[ ,]*play|选择|改为)[^a-z]{{0,12}}$"
    ))
});
/// Opens the words after a move that is chosen.
static IS_CHOSEN: LazyLock<Regex> = LazyLock::new(|| {
    let is = "(?:is|looks|seems|would be) (?:(?:actually|clearly|even|much|the|a|my) )*";
    let praise = format!("{is}(?:{BEST}|choice|pick|answer|move|most|way to go)");
    pattern(&format!(
        r"^[ *_`)\]!]*(?:instead(?:[.!,]|$)|it is[.!]|{praise}\b)"
    ))
});
/// Opens the words after a move that is only planned.
static IS_PLANNED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^[^,.;]{0,40}\b(?:next|later|afterwards?|soon|follow|if|after [^a]\S*|too|also)\b")
});
/// Casts doubt on all that came before.
static DOUBT: LazyLock<Regex> = LazyLock::new(|| {
    let opening = r"wait|hold on|actually|no[,.!]|instead[,:]|(?:final )?(?:move|answer)[*_]*:";
    let anywhere = "oops|sorry|hmm+|correction|scra(?:tch|p) that|on (?:second|further) thoughts?|\
                    (?:on|upon) (?:further )?reflection|reconsider|chang(?:e|ed|ing) my|my mistake|\
                    (?:that|this|it)(?: move| point)?(?: is|'s) (?:illegal|occupied|taken|wrong|a mistake|a blunder)";
    pattern(&format!(
        r"(?:^[^a-z]*|\b(?:but|oh|no) )(?:{opening})|\b(?:{anywhere})\b|等等|不对"
    ))
});
/// Opens a sentence that sums up, or is a heading that does.
static CONCLUSION: LazyLock<Regex> = LazyLock::new(|| {
    let words = "so|therefore|thus|hence|overall|ultimately|finally|in the end|on balance|conclusion|verdict";
    pattern(&format!(r"^[^a-z]*(?:in )?(?:{words})\b[ ,:*]*"))
});
/// In a heading, says that the move below it is the one to play.
static CHOICE: LazyLock<Regex> = LazyLock::new(|| {
    let words = "choice|choose|play|instead|answer|move|go with|decision|revised|improved|try";
    pattern(&format!(r"\b(?:{BEST}|{words})\b"))
});
static SENTENCE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(".*?{SENTENCE_END}|.+")));

/// `rest` is the reply from the answer `meant` on.
pub fn settles_on_another(meant: &str, rest: &str, state: &dyn State) -> bool {
    let is_other = |other: &str| other != meant && !state.same_move(meant, other);
    // After a doubt, the last move that the reply names must be its answer again.
    let (mut has_doubt, mut last_is_other) = (false, false);
    let mut heading = Heading::default();
    for line in rest.lines().filter(|line| !is_filler(line)) {
        let (bare, is_listed) = (answer::bare(line, state), is_item(line));
        let is_set_apart = bare.is_some() || heading.is_conclusion || line.contains("** (");
        let may_answer = is_set_apart && !is_listed && !heading.illustrates;
        if may_answer && answer::leading(line, state).is_ok_and(|it| is_other(&it)) {
            return true;
        }
        let sentences = SENTENCE.find_iter(line).map(|it| it.as_str());
        for sentence in sentences.filter(|_| !(is_listed && heading.is_aside)) {
            has_doubt |= DOUBT.is_match(sentence);
            let conclusion = CONCLUSION.find(sentence).map(|it| it.end());
            for (before, named, after) in mentions(sentence, state) {
                last_is_other = is_other(&named);
                if last_is_other && is_chosen(before, after, conclusion, state) {
                    return true;
                }
            }
        }
        if bare.is_none() && !is_listed {
            heading = Heading::of(line, state);
        }
        last_is_other &= has_doubt;
    }
    last_is_other
}

/// What a line says of the moves below it. A whole sentence says nothing.
#[derive(Default)]
struct Heading {
    /// As "Black's replies:".
    is_aside: bool,
    /// The moves only show something, as those below "It turns into:" do.
    illustrates: bool,
    is_conclusion: bool,
}

impl Heading {
    fn of(line: &str, state: &dyn State) -> Self {
        let words = line.trim_end_matches([' ', '*', '_', ':']);
        if words.ends_with(['.', '!', '?']) {
            return Self::default();
        }
        let (is_aside, is_conclusion) = (is_aside(words, state), CONCLUSION.is_match(words));
        let is_choice = is_conclusion || CHOICE.is_match(last_thought(words));
        let illustrates = is_aside || !is_choice;
        Self {
            is_aside,
            illustrates,
            is_conclusion,
        }
    }
}

/// `conclusion` is where the word ends with which the sentence sums up, if it does.
fn is_chosen(before: &str, after: &str, conclusion: Option<usize>, state: &dyn State) -> bool {
    let is_stressed = before.ends_with("**") || before.ends_with('`');
    let is_concluded = conclusion.is_some_and(|end| is_stressed || end == before.len());
    // Without the move's number, whose dot would end the thought.
    let before = before.strip_suffix(". ").unwrap_or(before);
    let is_picked =
        LEADS_TO.is_match(last_thought(before)) || IS_CHOSEN.is_match(after) || is_concluded;
    is_picked && !is_aside(before, state) && !IS_PLANNED.is_match(after)
}

/// Each move that a sentence names, with the text before and after it.
fn mentions<'t>(
    sentence: &'t str,
    notation: &dyn Notation,
) -> impl Iterator<Item = (&'t str, String, &'t str)> {
    let mut rest = sentence;
    std::iter::from_fn(move || {
        while notation
            .leading_move(&rest[..rest.floor_char_boundary(MAX_MOVE_BYTES)])
            .is_none()
        {
            let after_word = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
            let mut characters = after_word.chars();
            characters.next()?;
            rest = characters.as_str();
        }
        let before = &sentence[..offset_in(sentence, rest)];
        let (named, after) = notation.leading_move(rest)?;
        rest = after;
        Some((before, named, after))
    })
}

//! Tells when a reply goes on after its answer, and does not settle on it.
//!
//! Each later move is a pick or a comment. A pick of another move overturns the answer. A comment
//! does so only after a doubt, when it is the last move that the reply names.

use std::sync::LazyLock;

use regex::Regex;

use super::answer::{self, is_filler, is_item};
use super::context::{Heading, SENTENCE_END, is_aside, last_thought};
use super::{label, pattern, undeclared};
use crate::base::text::offset_in;
use crate::play::{Notation, State};

/// The bytes in which a move is first sought at each word. The limit keeps the work linear.
const MAX_MOVE_BYTES: usize = 300;
/// A move as long as this, such as a board, is never named in passing.
const MIN_BLOCK_BYTES: usize = 24;
const BEST: &str =
    "best|better|strongest|stronger|safest|safer|correct|right|final|winning|optimal";
const SPEAKER: &str = "(?:(?:I|we)(?:'ll|'d|'m|'ve| am| have| will| would| should| must| have to| need to)?|\
                       let's|let me)(?: (?:actually|therefore|instead|rather|now|just))?";

/// Words that announce the move that follows them.
pub static ANNOUNCEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let verbs = "play|choose|pick|go with|go for|opt for|settle on|prefer|recommend|suggest|\
                 (?:switch|change)(?: my [a-z]+)? to";
    let best_is = format!("(?:the|my) (?:{BEST}) (?:move|choice|option|continuation|answer|point)");
    pattern(&format!(
        r"\b(?:{SPEAKER} (?:{verbs})(?: the move| at)?|{best_is}(?: here)? (?:is|would be)|the answer is)\b[*_]*:?|(?:{})",
        undeclared::ANNOUNCEMENT.as_str()
    ))
});
/// Ends the words before a move that is picked.
static LEADS_TO: LazyLock<Regex> = LazyLock::new(|| {
    let nouns = label::NOUNS;
    let label = format!("(?:{nouns}|{BEST}|instead|winner)[ 0-9*_]*(?::|- )");
    let best_is =
        format!("(?:{BEST})(?: (?:move|choice|option|one|draft)[^,.;]*)? (?:is|would be|to play)");
    let verdict = format!(r"\b(?:{best_is}|(?:should|must) play|(?:white|black) plays|uci is)");
    let announcement = ANNOUNCEMENT.as_str();
    pattern(&format!(
        r"(?:{announcement}|{label}|{verdict}|^[ ,]*play|选择|改为)[^a-z]{{0,12}}$"
    ))
});
/// The same, if the move ends its clause: the speaker's act or order, or a bare "so".
static ACTS: LazyLock<Regex> = LazyLock::new(|| {
    let verbs = "(?:play|choos|pick|select|prefer|opt|settl|switch|chang|revis|updat|submit|replac)(?:e|ed|ing)?|\
                 chose|decided on|block at|take|use|try|go(?:ing)?(?: back to| with| for)?|make|meant?|place|put|keep|stick";
    let links = "it|that|this|(?:my|the) (?:move|answer|stone)|to|with|for|at";
    let need = "(?:I|we) (?:must|should|need to|have to)(?:(?: [a-z]+){1,2}|[^,]*,) (?:at|with)";
    let opens = format!(r"(?:^ *|\b(?:so|but|ok|okay|please|better),? |\b{SPEAKER} )[*_]*");
    pattern(&format!(
        r"(?:{opens}(?:{verbs})(?: (?:{links}))*(?: instead)?|\b{need}|\bso|\b(?:it|that) (?:should|must|has to) be)[^a-z]{{1,6}}$"
    ))
});
static ENDS_CLAUSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^[ *_`$)\]]*(?:$|[.!,;(-]|(?:instead|over|because|since|as|to|first|now|then)\b)")
});
/// Opens the words after a move that is picked.
static IS_CHOSEN: LazyLock<Regex> = LazyLock::new(|| {
    let is = "(?:is|was|looks|seems|would be|works|lasts|lives|survives) (?:(?:actually|clearly|even|much|the|a|my) )*";
    let praise =
        format!("{is}(?:{BEST}|longe(?:r|st)|choice|pick|answer|move|most|one|winner|way to go)");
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
    let labels = "(?:final )?(?:move|answer)|edit|update|revis(?:ed|ion)|fix|instead|rather";
    let opening = format!(
        "wait|hold on|hang on|actually|nope|no(?:[,.!:;…—]| -)|instead,|(?:{labels})[*_]*:"
    );
    let anywhere = "(?:wh)?oops|sorry|hmm+|correction|on (?:second|further) thoughts?|\
                    (?:on|upon) (?:further )?reflection|or rather|second look|typo|I meant?|\
                    that (?:hangs|loses|drops)|reconsider|chang(?:e|ed|ing) my";
    pattern(&format!(
        r"(?:^[^a-z]*|\b(?:but|oh|no|ah),? )(?:{opening})|\b(?:{anywhere})\b|等等|不对"
    ))
});
/// Takes back the move that was named last. At the start of a text, that move is its subject.
static WITHDRAWAL: LazyLock<Regex> = LazyLock::new(|| {
    let opens = r"^[^a-z]*(?:but )?|[,:;—-] ?|\b(?:wait|no|actually|oh|reali[sz]ed?) ";
    let nouns = "move|point|cell|square|spot|board|answer";
    let subject = format!(r"(?:^[ *_`)\]]*|(?:{opens})(?:that|this|it|my)(?: (?:{nouns}))? ?)");
    let faults = "illegal|invalid|occupied|taken|wrong|a mistake|a blunder|not (?:legal|valid|possible|allowed)";
    let fails = format!(
        "(?:is|'s|was) (?:already |actually )?(?:{faults})|(?:doesn't|does not|won't) work|fails|blunders"
    );
    let again = "(?:scra(?:tch|p)|ignore|disregard|forget|retract|no, not) (?:that|the above)|never ?mind|my mistake|take (?:that|it) back|\
                 (?:me|to) (?:think again|rethink)|start (?:over|again)|try again";
    pattern(&format!(r"{subject}(?:{fails})\b|\b(?:{again})\b"))
});
/// Opens a sentence that sums up, or is a heading that does.
static CONCLUSION: LazyLock<Regex> = LazyLock::new(|| {
    let words = "so|therefore|thus|hence|overall|ultimately|finally|in the end|on balance|conclusion|verdict";
    pattern(&format!(r"^[^a-z]*(?:in )?(?:{words})\b[ ,:*]*"))
});
static SENTENCE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(".*?{SENTENCE_END}|.+")));
static ARROW: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[ *_`$)\]}]*(?:-+>|=>|→)"));

/// `rest` is the reply from the answer `meant` on.
pub fn overturns(meant: &str, rest: &str, state: &dyn State) -> bool {
    let is_other = |other: &str| !is_same(meant, other, state);
    let is_rival = |text: &str| answer::bare(text, state).is_some_and(|it| is_other(&it));
    let arrow_target =
        |(.., after): (_, _, &str)| Some(is_rival(&after[ARROW.find(after)?.end()..]));
    let own_line = rest.lines().next().unwrap_or_default();
    if mentions(own_line, state).next().and_then(arrow_target) == Some(true) {
        return true;
    }
    let (mut has_doubt, mut is_withdrawn, mut last_is_other) = (false, false, false);
    let (mut is_overturned, mut heading, mut concludes) = (false, Heading::Open, false);
    for line in rest.lines().filter(|line| !is_filler(line)) {
        let (is_bare, is_listed) = (answer::bare(line, state).is_some(), is_item(line));
        let is_set_apart = is_bare || concludes || line.contains("** (");
        let may_answer = is_set_apart && !is_listed && heading == Heading::Open;
        let ends_in_rival = line.rsplit_once(':').is_some_and(|(words, block)| {
            block.len() >= MIN_BLOCK_BYTES
                && is_rival(block)
                && Heading::of(words, state) == Heading::Open
        });
        if ends_in_rival || may_answer && answer::leading(line, state).is_ok_and(|it| is_other(&it))
        {
            return true;
        }
        let sentences = SENTENCE.find_iter(line).map(|it| it.as_str());
        for sentence in sentences.filter(|_| !(is_listed && heading == Heading::Aside)) {
            if !is_bare && is_rival(sentence) {
                return true;
            }
            has_doubt |= DOUBT.is_match(sentence);
            let conclusion = CONCLUSION.find(sentence).map(|it| it.end());
            // The words up to each move, and those after the last one.
            let (mut from, mut moves) = (0, mentions(sentence, state));
            loop {
                let mention = moves.next();
                let to = mention.as_ref().map_or(sentence.len(), |it| it.0.len());
                if let Some(found) = WITHDRAWAL.find(&sentence[from..to]) {
                    is_withdrawn |=
                        !last_is_other && !is_aside(&sentence[..from + found.start()], state);
                }
                let Some((before, named, after)) = mention else {
                    break;
                };
                (from, last_is_other) = (sentence.len() - after.len(), is_other(&named));
                if last_is_other && is_picked(before, after, conclusion, state) {
                    return true;
                }
                is_overturned = last_is_other && has_doubt;
                is_withdrawn &= last_is_other;
            }
        }
        if !is_bare && !is_listed {
            heading = Heading::of(line, state);
            concludes = !Heading::is_sentence(line) && CONCLUSION.is_match(line);
        }
    }
    is_overturned || is_withdrawn
}

pub fn is_same(first: &str, second: &str, notation: &dyn Notation) -> bool {
    first == second || notation.same_move(first, second)
}

/// `conclusion` is where the word ends with which the sentence sums up, if it does.
pub fn is_picked(before: &str, after: &str, conclusion: Option<usize>, state: &dyn State) -> bool {
    let is_stressed = before.ends_with("**") || before.ends_with('`');
    let is_concluded = conclusion.is_some_and(|end| is_stressed || end == before.len());
    let is_act =
        ENDS_CLAUSE.is_match(after) && ACTS.is_match(super::last_bytes(before, MAX_MOVE_BYTES));
    // Without the move's number, whose dot would end the thought.
    let before = before.strip_suffix(". ").unwrap_or(before);
    let is_led_to = LEADS_TO.is_match(last_thought(before));
    (is_led_to || is_act || is_concluded || IS_CHOSEN.is_match(after))
        && !is_aside(before, state)
        && !IS_PLANNED.is_match(after)
}

/// Each move that a text names, with the text before and after it.
pub fn mentions<'t>(
    text: &'t str,
    notation: &dyn Notation,
) -> impl Iterator<Item = (&'t str, String, &'t str)> {
    let mut rest = text;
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
        let before = &text[..offset_in(text, rest)];
        let (named, after) = notation.leading_move(rest)?;
        rest = after;
        Some((before, named, after))
    })
}

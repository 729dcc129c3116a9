//! Finds the labels that give the answer, such as `Move:` or `Best move (UCI):`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::answer::{self, Unclear, is_filler, is_item};
use super::context::{is_aside, last_thought};
use super::declaration::first_line_move;
use super::{last_bytes, pattern};
use crate::play::State;

/// What a label calls the answer.
pub const NOUNS: &str = "move|answer|choice|play|decision|\
    zug|antwort|coup|réponse|jugada|movimiento|respuesta|mossa|risposta|jogada|lance|resposta|\
    zet|ruch|hamle|ход|ответ|хід|\
    走法|着法|招法|走棋|落子|落点|下法|答案|回答|指し手|一手|着手|答え|수|정답";
/// Nouns that often label something else.
const WEAK_NOUNS: [&str; 5] = ["board", "uci", "san", "output", "result"];
/// The words that may stand before a noun.
const QUALIFIERS: &str = "the|a|new|better|improved|our|your|next|best|strongest|optimal|winning|chosen|selected|\
    recommended|suggested|proposed|preferred|correct|actual|legal|valid|uci|san|chess|gomoku|\
    (?:white|black)(?:'s)?|I(?:'ll| will)?|der|mein|bester?|mój|mon|meilleur|mi|mejor|mia|migliore|minha|melhor";
/// The same, but these may follow any other word: "So here is my move:".
const DECISIVE: &str = "my|final|corrected|revised|updated";
/// The same as `QUALIFIERS`, in scripts whose words `\b` does not find.
const OTHER_QUALIFIERS: &str = "мой|лучший|我的|最佳|最终|推荐|最終|최종";
/// What may stand between a label and its move: a second label, or the prompt's placeholder.
const LEAD_INS: &str = concat!(
    r"(?:uci|san) *[:=]|\(?(?:x, ?y|col(?:umn)?, ?row)\b\)? *[:=]?|",
    r"[<\[{][a-z ]*\b(?:move|answer|board|here|uci|san|x, ?y)\b[a-z ]*[>\]}]|",
    r"(?:place |play )?(?:a |my )?(?:(?:[xo]|black|white)(?: stone)?|stone) (?:at|on|plays)\b|",
    r"(?:play|place)(?: at)? |->|[✅✔👉🎯⭐]",
);
/// The bytes above a label in which the line that introduces it is sought.
const MAX_LIST_BYTES: usize = 600;

static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let lead = format!(r"(?:(?:\b(?:{QUALIFIERS}|{DECISIVE})|{OTHER_QUALIFIERS})[ *_]*)*");
    let nouns = format!("{NOUNS}|{}", WEAK_NOUNS.join("|"));
    let scope = "(?:for|in|as|to) (?:this |the )?[a-z]+(?: notation| format)?";
    let detail = format!(r" *\([^()\n]*\)| {scope}| here| is| will be| would be|是|为");
    pattern(&format!(
        r"(?m)(?<lead>{lead})(?<noun>{nouns})(?<number> #?[0-9]+)?(?<detail>(?:{detail})*)[*_` ]*(?<end>:|=|->|→|- |$)(?<lead_in>(?:[ *_`]*(?:{LEAD_INS}))*)"
    ))
});
static IS_DECISIVE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"\b(?:{DECISIVE})\b")));
/// Ends in a word that belongs to the label, and so makes it an unknown one: "Tempting move:".
static RUNS_ON: LazyLock<Regex> = LazyLock::new(|| pattern(r"[a-zà-ÿа-я](?:-|[ *_]*)$"));
static HERE_IS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bhere(?: is|'s)[ *_]*$"));
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(?:no|none|not|cannot|unable|unsure|either|resign|pass|give up)\b|n't\b")
});

/// Where a reply's labels stand, in order.
#[derive(Default)]
pub struct Labels {
    pub firm: Vec<Range<usize>>,
    /// Those that may also head a step of a plan, such as "Move 2:". One counts if it is alone.
    pub weak: Vec<Range<usize>>,
}

pub fn all(text: &str, state: &dyn State) -> Labels {
    let mut labels = Labels::default();
    let mut found = LABEL.captures_iter(text).peekable();
    while let Some(label) = found.next() {
        let range = label.get_match().range();
        let next = found.peek().map_or(text.len(), |it| it.get_match().start());
        let (before, content) = (&text[..range.start], &text[range.end..next]);
        match strength(&label, before, content, state) {
            Some(Strength::Firm) => labels.firm.push(range),
            Some(Strength::Weak) => labels.weak.push(range),
            None => {}
        }
    }
    labels
}

enum Strength {
    Firm,
    Weak,
}

/// `None` for a label of something else than the answer. `content` ends at the next label.
fn strength(
    label: &Captures<'_>,
    before: &str,
    content: &str,
    state: &dyn State,
) -> Option<Strength> {
    let [lead, noun] = ["lead", "noun"].map(|part| label[part].to_lowercase());
    let (is_final, is_decisive) = (lead.contains("final"), IS_DECISIVE.is_match(&lead));
    let thought = last_thought(before);
    let last_word = thought.split_whitespace().next_back().unwrap_or_default();
    // A long remark in brackets, "(stops Black's attack)", does not say whose move it is.
    let is_long_remark = |it: &str| it.contains('(') && it.split_whitespace().count() > 2;
    let detail = Some(&label["detail"]).filter(|it| !is_long_remark(it));
    let context = if is_final { last_word } else { thought };
    let parts = [context, &lead, detail.unwrap_or(""), &label["lead_in"]];
    if parts.iter().any(|part| is_aside(part, state))
        || (RUNS_ON.is_match(thought) && !is_decisive && !HERE_IS.is_match(thought))
        || (noun == "board" && state.json_key() != noun)
    {
        return None;
    }
    let line = content.lines().find(|line| !is_filler(line)).unwrap_or("");
    let is_bare = answer::bare(line, state).is_some();
    let has_colon = &label["end"] == ":";
    let may_be_a_step = label.name("number").is_some()
        || WEAK_NOUNS.contains(&noun.as_str())
        || ["next", "your"].iter().any(|word| lead.contains(word))
        || is_under_an_aside(before, state);
    let is_in_prose = thought.contains(char::is_alphabetic) && !thought.ends_with('>') && !is_bare;
    let is_weak = may_be_a_step && !is_decisive || is_in_prose && !is_final;
    let counts = if !has_colon {
        is_bare
    } else if first_line_move(line, state) != Err(Unclear::NoMove) {
        true
    } else {
        // "Move: none" withdraws an earlier answer. A remark or a quoted placeholder does not.
        let is_placeholder =
            !label["lead_in"].is_empty() && is_filler(content.lines().next().unwrap_or_default());
        let is_remark = line.split_whitespace().nth(2).is_some() && !REFUSAL.is_match(line);
        let is_plain = ["move", "answer"].contains(&noun.as_str());
        is_plain && !is_weak && !is_placeholder && !is_remark
    };
    counts.then_some(if is_weak {
        Strength::Weak
    } else {
        Strength::Firm
    })
}

/// Whether the line that `before` ends in, or its list, stands under one such as "Candidates:".
fn is_under_an_aside(before: &str, state: &dyn State) -> bool {
    let mut lines = last_bytes(before, MAX_LIST_BYTES).rsplit('\n');
    let is_listed = lines.next().is_some_and(is_item);
    let above = lines.find(|line| !is_listed || !(is_item(line) || is_filler(line)));
    let heading = above.and_then(|line| line.trim_end_matches([' ', '*', '_']).strip_suffix(':'));
    heading.is_some_and(|heading| is_aside(heading, state))
}

/// The first release knew `Move:` and `Answer:` at the start of a line, a sentence or a tag, and
/// `Final answer:` anywhere.
pub fn of_first_release(text: &str) -> Vec<Range<usize>> {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        let opens = r"(?:^[ \t>#*_`\-\[(]*|[.!?][*_]* +[*_`]*|[a-z]> *)";
        let label = "(?:my +)?(?:final +)?(?:move|answer)";
        pattern(&format!(r"(?m-u)(?:{opens}{label}|final +answer)[*_` ]*:"))
    });
    LABEL.find_iter(text).map(|label| label.range()).collect()
}

//! Sets aside the reasoning that a reply holds in its own text.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

/// The marks that open and close a model's own reasoning, which always comes before its answer.
/// Either may be missing: a chat template can write the first, and the model can stop early.
const MARKS: [(&str, &str); 14] = [
    ("<think>", "</think>"),
    ("<|think|>", "<|/think|>"),
    // Mistral
    ("[THINK]", "[/THINK]"),
    // gpt-oss, with and without its special tokens
    ("<|channel|>analysis", "<|channel|>final"),
    ("assistantanalysis", "assistantfinal"),
    // Gemma
    ("<|channel>thought", "<channel|>"),
    ("<unused94>", "<unused95>"),
    // MiniMax, LongCat, Seed, Kimi, Command, OpenThinker and Apertus
    ("<mm:think>", "</mm:think>"),
    ("<longcat_think>", "</longcat_think>"),
    ("<seed:think>", "</seed:think>"),
    ("◁think▷", "◁/think▷"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
];

/// The tags that a prompt may ask for, whose block may also follow the answer.
const TAGS: &str = "thinking|thoughts?|reasoning|analysis|reflection|scratchpad";

static OPENING: LazyLock<Regex> = LazyLock::new(|| pattern(&any_of(MARKS.map(|(opens, _)| opens))));
static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
    // gpt-oss ends every message alike, so that mark closes reasoning only after its opening.
    let analysis = r"<\|channel\|>analysis<\|message\|>[^<]*<\|end\|>(?:<\|start\|>assistant)?";
    // Apriel marks only where its answer begins.
    pattern(&format!(
        r"{analysis}|\[BEGIN FINAL RESPONSE\]|{}",
        any_of(MARKS.map(|(_, closes)| closes))
    ))
});
static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("</?(?:{TAGS})>")));
static ANSWER_TAG: LazyLock<Regex> = LazyLock::new(|| pattern("<answer>|<move>"));

fn any_of(marks: [&str; MARKS.len()]) -> String {
    marks.map(regex::escape).join("|")
}

/// The reply without its reasoning.
pub fn without_reasoning(reply: &str) -> Cow<'_, str> {
    let text = CLOSING.split(reply).last().unwrap_or_default();
    let text = OPENING.split(text).next().unwrap_or_default();
    match TAG.is_match(text) {
        true => without_blocks(text).into(),
        false => text.into(),
    }
}

fn without_blocks(text: &str) -> String {
    let (mut kept, mut depth, mut from) = (String::new(), 0, 0);
    for tag in TAG.find_iter(text) {
        let opens = !tag.as_str().starts_with("</");
        match (opens, depth) {
            (true, 0) => kept.extend([&text[from..tag.start()], "\n"]),
            // A chat template or a prefill opened this block.
            (false, 0) => kept.clear(),
            _ => {}
        }
        depth = if opens { depth + 1 } else { depth.max(1) - 1 };
        from = tag.end();
    }
    if depth > 0 {
        // A block that is never closed ends at the tag of an answer.
        from = (ANSWER_TAG.find_at(text, from)).map_or(text.len(), |tag| tag.start());
    }
    kept + &text[from..]
}

/// What the first release read: the text after the last `</think>`, up to a `<think>`.
pub fn outside_think(reply: &str) -> &str {
    let [(opens, closes), ..] = MARKS;
    let text = reply.rsplit_once(closes).map_or(reply, |(_, after)| after);
    text.split_once(opens).map_or(text, |(before, _)| before)
}

//! Sets aside the reasoning that a reply holds in its own text.

use std::borrow::Cow;

use super::pattern::Pattern;

// A model's own reasoning always comes before its answer. Either mark may be missing: a chat
// template can write the first, and the model can stop early. The lines are: the usual marks, with
// those of MiniMax, LongCat and Seed; Mistral, Kimi and Gemma; gpt-oss; Command, OpenThinker and Apertus.
static OPENING: Pattern = Pattern::new(concat!(
    r"(?i)<(?:mm:|longcat_|seed:)?think>|<\|think\|>|",
    r"\[THINK\]|◁think▷|<\|channel>thought|<unused94>|",
    r"<\|channel\|>analysis|assistantanalysis|",
    r"<\|(?:START_THINKING|begin_of_thought|inner_prefix)\|>",
));
// gpt-oss ends every message alike, so that mark closes reasoning only after its opening.
// Apriel marks only where its answer begins.
static CLOSING: Pattern = Pattern::new(concat!(
    r"(?i)</(?:mm:|longcat_|seed:)?think>|<\|/think\|>|",
    r"\[/THINK\]|◁/think▷|<channel\|>|<unused95>|",
    r"<\|channel\|>(?:final|analysis<\|message\|>[^<]*<\|end\|>(?:<\|start\|>assistant)?)|assistantfinal|",
    r"<\|(?:END_THINKING|end_of_thought|inner_suffix)\|>|\[BEGIN FINAL RESPONSE\]",
));
/// The tags that a prompt may ask for, whose block may also follow the answer.
static TAG: Pattern =
    Pattern::new("(?i)</?(?:thinking|thoughts?|reasoning|analysis|reflection|scratchpad)>");
static ANSWER_TAG: Pattern = Pattern::new("(?i)<answer>|<move>");
static TERMINAL_CODE: Pattern = Pattern::new(r"\x1b\[[0-9;?]*[a-zA-Z]");

/// The part of a reply that is read. A command such as `ollama run` writes for a terminal, with
/// colours and with marks of its own around the reasoning.
pub fn final_text(reply: &str) -> String {
    let text = TERMINAL_CODE.replace_all(reply, "");
    let answer = text.rsplit("...done thinking.").next().unwrap_or_default();
    without_reasoning(answer).trim().to_owned()
}

/// The reply without the reasoning that the model itself has marked.
pub fn without_reasoning(reply: &str) -> Cow<'_, str> {
    let text = CLOSING.split(reply).last().unwrap_or_default();
    let text = OPENING.split(text).next().unwrap_or_default();
    if text.contains('<') && TAG.is_match(text) {
        return without_blocks(text).into();
    }
    text.into()
}

fn without_blocks(text: &str) -> String {
    let mut kept = String::new();
    let mut depth = 0;
    let mut from = 0;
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
        let answer = ANSWER_TAG.find_at(text, from);
        from = answer.map_or(text.len(), |tag| tag.start());
    }
    kept + &text[from..]
}

//! Rewrites typography, TeX and a model's special tokens as plain text.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::pattern;
use crate::play::Notation;

/// Each pattern with its replacement, in the order in which they are applied.
const REWRITES: [(&str, &str); 13] = [
    // GLM's box, then any other special token that a server left in.
    (
        r"<\|begin_of_box\|>([^<]*)<\|end_of_box\|>",
        r"\boxed{${1}}",
    ),
    (
        r"<\|[^<>|\n]+\|>|<end_of_turn>|<turn\|>|<eos>|\[END FINAL RESPONSE\]",
        "\n",
    ),
    (
        r"<(/?)(?:best|final)_(?:move|answer)>|\[(/?)(?:MOVE|ANSWER)\]",
        "<${1}${2}answer>",
    ),
    // What is struck out, or a comment in code, is no answer.
    (
        r"~~[^~\n]+~~|<s>[^<]*</s>|<del>[^<]*</del>|/\*[^*\n]*\*/",
        "",
    ),
    (r"</s>|<br ?/?>", "\n"),
    (r"\{,\}", ","),
    (
        r" *\\(?:to|mapsto|(?:long)?rightarrow)\b *| *[⇒⟶➔➜➡] *",
        "->",
    ),
    (r" *\\times\b *", "x"),
    (r"\\(?:quad|qquad|left|right)\b|\\[;!]", " "),
    (
        r"\\(?:text|math|operatorname|emph)[a-z]*\{([^{}]*)\}",
        "${1}",
    ),
    (r"[【〖〔『《〈]", "["),
    (r"[】〗〕』》〉]", "]"),
    // A table's row of two cells is a label and its value.
    (
        r"(?m)^\|([a-z *]*(?:move|answer)[ *]*)\|([^|\n]*)\| *$",
        "${1}:${2}",
    ),
];

static PATTERNS: LazyLock<[Regex; REWRITES.len()]> =
    LazyLock::new(|| REWRITES.map(|(text, _)| pattern(text)));
/// Most replies need no rewrite, which one search shows.
static ANY_PATTERN: LazyLock<Regex> =
    LazyLock::new(|| pattern(&REWRITES.map(|(text, _)| format!("(?:{text})")).join("|")));
static FLAT_OBJECT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\{\s*["'][^{}]*\}"#));
/// The keys that stand for the game's own key in a reply that lacks it.
static ANSWER_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#""(?:(?:best|final|chosen|my)[_ ]?(?:move|answer|board)|answer)" *:"#)
});

pub fn simplified(reply: &str, notation: &dyn Notation) -> String {
    // A reply that is one JSON string was encoded twice.
    let decoded = serde_json::from_str::<String>(reply).ok();
    let mut text = normalized(decoded.as_deref().unwrap_or(reply)).into_owned();
    if ANY_PATTERN.is_match(&text) {
        text = rewritten(text);
    }
    let key = format!("\"{}\"", notation.json_key());
    if !text.to_ascii_lowercase().contains(&key) {
        text = ANSWER_KEY.replace_all(&text, format!("{key}:")).into();
    }
    let plain = |found: &Captures<'_>| {
        // The usual answer need not be parsed to see that it stays as it is.
        let other = Some(&found[0]).filter(|object| !object[1..].trim_start().starts_with(&key));
        (other.and_then(|it| object_as_move(it, notation))).unwrap_or_else(|| found[0].to_owned())
    };
    FLAT_OBJECT.replace_all(&text, plain).into()
}

fn rewritten(mut text: String) -> String {
    for (pattern, (_, replacement)) in PATTERNS.iter().zip(REWRITES) {
        if let Cow::Owned(changed) = pattern.replace_all(&text, replacement) {
            text = changed;
        }
    }
    text
}

/// `{"x": 9, "y": 10}` becomes the string `"9,10"`, so that any JSON around it stays JSON.
fn object_as_move(object: &str, notation: &dyn Notation) -> Option<String> {
    let parse = |text: &str| serde_json::from_str::<Value>(text).ok();
    let value = parse(object).or_else(|| parse(&object.replace('\'', "\"")))?;
    let is_key = |key: &String| key.eq_ignore_ascii_case(notation.json_key());
    if value.as_object()?.keys().any(is_key) {
        return None;
    }
    Some(format!("\"{}\"", notation.json_move(&value)?))
}

/// Drops invisible characters, and turns full-width and typographic ones into ASCII.
pub fn normalized(text: &str) -> Cow<'_, str> {
    if text.is_ascii() && !text.contains('\r') {
        return text.into();
    }
    let plain = |c: char| match c {
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{fe0e}' | '\u{fe0f}' | '\u{feff}' => {
            None
        }
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0),
        '\u{2010}'..='\u{2013}' | '\u{2212}' => Some('-'),
        '\u{2018}' | '\u{2019}' => Some('\''),
        '\u{201c}' | '\u{201d}' | '«' | '»' | '「' | '」' => Some('"'),
        '。' => Some('.'),
        '、' => Some(','),
        '\n' | '\r' | '\u{2028}' | '\u{2029}' => Some('\n'),
        _ if c.is_whitespace() => Some(' '),
        _ => Some(c),
    };
    let text = text.replace("\r\n", "\n");
    text.chars().filter_map(plain).collect::<String>().into()
}

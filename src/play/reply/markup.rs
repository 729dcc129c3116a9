//! Rewrites JSON, tags, TeX, Markdown and typography as plain text with few marks.

use serde_json::Value;

use super::json;
use super::pattern::{Pattern, rewrite};
use crate::play::Notation;

pub const BOXED: &str = r"\boxed{";
/// Stands before and after a move that JSON gave as data. A model's own are dropped.
pub const DATA_MARK: char = '\u{e000}';

#[rustfmt::skip]
static REWRITES: [(Pattern, &str); 12] = [
    // GLM's box, then any other special token that a server left in.
    (Pattern::new(r"<\|begin_of_box\|>([^<]*)<\|end_of_box\|>"), r"\boxed{${1}}"),
    (Pattern::new(r"<\|[^<>|\n]+\|>|<end_of_turn>|<turn\|>|<eos>|<br ?/?>|\[END FINAL RESPONSE\]"), "\n"),
    // The tag of an answer, or of a tool's call that the server did not parse.
    (Pattern::new(r"(?i-u)(?:<(?:best_|final_)?(?:move|answer|board)>|\[(?:move|answer)\]:?)\s*"), "\nFinal answer: "),
    (Pattern::new(r#"<(?:parameter(?:=| name=")|arg_key>)(?:move|board)(?:"?>|</arg_key>\s*<arg_value>)\s*"#), "\nFinal answer: "),
    // What is struck out, or a comment in code, is no answer.
    (Pattern::new(r"~~[^~\n]+~~|<s>[^<]*</s>|<del>[^<]*</del>|/\*[^*\n]*\*/|</?(?:b|i|em|strong|code)>"), ""),
    (Pattern::new(r"</[a-zA-Z_]+>|\[/[A-Z]+\]"), "\n"),
    (Pattern::new(r" ?\\(?:to|mapsto|(?:long)?rightarrow)\b *"), "->"),
    (Pattern::new(r" ?\\times\b *"), "x"),
    (Pattern::new(r"\\(?:text|math|operatorname|emph)[a-z]*\{([^{}]*)\}|\\(?:q?quad\b|left\b|right\b|[;!()\[\]])"), "${1}"),
    (Pattern::new(r"\{,\}"), ","),
    // A table's row of two cells is a label and its value.
    (Pattern::new(r"(?m)^\|([a-zA-Z *]*(?:[mM]ove|[aA]nswer)[ *]*)\|([^|\n]*)\| *$"), "${1}:${2}"),
    (Pattern::new(r"```(?:[a-z]+ *\n)?"), "\n~~~\n"),
];

pub fn plain(reply: &str, notation: &dyn Notation) -> String {
    // A reply that is one JSON string was encoded twice.
    let decoded = serde_json::from_str::<String>(reply).ok();
    let text = without_json(decoded.as_deref().unwrap_or(reply), notation);
    let text = rewrite(text, &REWRITES);
    let mut text = notation.join_lines(&text).replace("\n* ", "\n- ");
    text.retain(|c| !matches!(c, '*' | '`' | '$'));
    text.replace('_', " ")
}

/// Replaces each JSON object by the answer that it declares. Its other strings are commentary.
fn without_json(reply: &str, notation: &dyn Notation) -> String {
    // Python writes an object with single quotes.
    let is_python = reply.contains("{'") && !reply.contains('"');
    let requoted = is_python.then(|| reply.replace('\'', "\""));
    let mut text = String::new();
    let mut from = 0;
    for (range, object) in json::objects(requoted.as_deref().unwrap_or(reply)) {
        text += &normalized(&reply[from..range.start]);
        text += &declaration(&object, notation).unwrap_or_default();
        from = range.end;
    }
    text + &normalized(&reply[from..])
}

fn declaration(object: &Value, notation: &dyn Notation) -> Option<String> {
    let other_keys = "finalmove finalanswer bestmove chosenmove answer".split(' ');
    let mut keys = [notation.json_key()].into_iter().chain(other_keys);
    let Some(value) = keys.find_map(|key| json::value_under(object, key)) else {
        return notation.json_move(object).map(as_data);
    };
    let Some(text) = value.as_str() else {
        let no_move = || "\nFinal answer: none\n".to_owned();
        return Some(notation.json_move(value).map_or_else(no_move, as_data));
    };
    let text = normalized(text);
    let text = notation.join_lines(&text);
    Some(match notation.leading_move(text.trim()) {
        Some((meant, "")) => as_data(meant),
        _ => format!("\nFinal answer: {text}\n"),
    })
}

/// Declares a well-formed move, which is then not read again.
pub fn as_data(meant: String) -> String {
    format!("{BOXED}{DATA_MARK}{meant}{DATA_MARK}}}")
}

/// Drops emoji and invisible characters, and turns full-width and typographic ones into ASCII.
fn normalized(text: &str) -> String {
    if text.is_ascii() && !text.contains(['\r', '\t']) {
        return text.to_owned();
    }
    let plain = |c: char| match c {
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' => None,
        '\u{fe0e}' | '\u{fe0f}' | '\u{feff}' | DATA_MARK => None,
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0),
        '\u{2010}'..='\u{2013}' | '\u{2212}' => Some('-'),
        '\u{2018}' | '\u{2019}' => Some('\''),
        '\u{201c}' | '\u{201d}' | '«' | '»' | '「' | '」' => Some('"'),
        '【' | '〖' | '〔' | '『' | '《' | '〈' => Some('['),
        '】' | '〗' | '〕' | '』' | '》' | '〉' => Some(']'),
        '⇒' | '⟶' | '➔' | '➜' | '➡' => Some('→'),
        '\u{2700}'..='\u{27bf}' | '⭐' | '\u{1f300}'..='\u{1faff}' => None,
        '。' => Some('.'),
        '、' => Some(','),
        '\n' | '\r' | '\u{2028}' | '\u{2029}' => Some('\n'),
        _ if c.is_whitespace() => Some(' '),
        _ => Some(c),
    };
    let text = text.replace("\r\n", "\n");
    text.chars().filter_map(plain).collect()
}

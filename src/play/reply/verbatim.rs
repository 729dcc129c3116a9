//! Reads a reply in a game whose moves may be any text. A declared answer that names no listed
//! move is taken as it stands, so nothing in it is rewritten.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::answer::{self, Answer, Unclear};
use super::declaration::{self, BOXED};
use super::{label, markup, pattern, revision};
use crate::play::{State, Syntax};

/// The answer goes to the game's program with every later request.
const MAX_ANSWER_BYTES: usize = 1 << 16;

/// What begins a comment after a move.
static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r" \(| [-–—] |[.!][*_`]* |,? (?:because|since|which)\b"));
/// What a prompt shows in the place of an answer.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:\.\.\.|<(?:your )?(?:move|answer)>)?$"));

struct Declared {
    /// Where the whole declaration stands.
    range: Range<usize>,
    content: String,
}

/// `text` is a reply without its reasoning.
pub fn find(text: &str, state: &dyn State) -> Result<Answer, Unclear> {
    let at = text.len();
    meant(text, state).map(|meant| Answer { meant, at })
}

fn meant(text: &str, state: &dyn State) -> Result<String, Unclear> {
    let shared = |text: &str| {
        let text = markup::simplified(text, state);
        super::find(text.trim(), state).map(|answer| answer.meant)
    };
    let Some(Declared { range, content }) = last_declared(text) else {
        let is_one_word = !text.contains(char::is_whitespace) && !PLACEHOLDER.is_match(text);
        return match state.syntax() {
            Syntax::Free if is_one_word && text.len() <= MAX_ANSWER_BYTES => Ok(text.to_owned()),
            Syntax::Free => Err(Unclear::NoMove),
            _ => answer::bare(text, state).map_or_else(|| shared(text), Ok),
        };
    };
    if content.len() > MAX_ANSWER_BYTES {
        return Err(Unclear::NoMove);
    }
    let before = text[..range.start].to_ascii_lowercase();
    if declaration::is_offered_as_alternative(&before) {
        return Err(Unclear::Choice);
    }
    if state.syntax() == Syntax::Free || content.contains('\n') {
        return Ok(content);
    }
    let before_comment = COMMENT.split(&content).next().unwrap_or_default();
    let listed = match answer::bare(&content, state) {
        Some(listed) => Ok(listed),
        None if answer::bare(before_comment, state).is_some() => answer::leading(&content, state),
        None => shared(&content),
    };
    match listed {
        Ok(meant) if revision::overturns(&meant, &text[range.end..], state) => Err(Unclear::Choice),
        Err(Unclear::NoMove) => Ok(content),
        listed => listed,
    }
}

/// A declaration inside a tag or a JSON object is part of what that one holds.
fn last_declared(text: &str) -> Option<Declared> {
    let lower = text.to_ascii_lowercase();
    let tags = ["answer", "move"].map(|name| tag(text, &lower, name));
    let objects = ["answer", "move"].map(|key| object(text, key));
    let holders: Vec<Declared> = tags.into_iter().chain(objects).flatten().collect();
    let ranges: Vec<Range<usize>> = holders.iter().map(|it| it.range.clone()).collect();
    let is_outside = |at: usize| !ranges.iter().any(|it| it.start < at && at < it.end);
    let mut labels = label::of_first_release(text).into_iter().rev();
    let label = labels.find_map(|label| is_outside(label.end).then(|| labelled(text, label))?);
    let boxed = text.rfind(BOXED).and_then(|start| boxed(text, start));
    (holders.into_iter().chain(boxed))
        .filter(|it| is_outside(it.range.start))
        .chain(label)
        .max_by_key(|it| it.range.start)
}

fn declared(range: Range<usize>, content: &str) -> Option<Declared> {
    let content = without_fence(content.trim()).replace("\r\n", "\n");
    (!PLACEHOLDER.is_match(&content)).then_some(Declared { range, content })
}

fn tag(text: &str, lower: &str, name: &str) -> Option<Declared> {
    let (opens, closes) = (format!("<{name}>"), format!("</{name}>"));
    let mut before = lower;
    loop {
        let end = before.rfind(&closes)?;
        let start = before[..end].rfind(&opens)?;
        let content = text[start + opens.len()..end].trim();
        let unboxed = boxed(content, 0).filter(|it| it.range.end == content.len());
        let content = unboxed.as_ref().map_or(content, |it| &it.content);
        if let Some(declared) = declared(start..end + closes.len(), content) {
            return Some(declared);
        }
        before = &before[..start];
    }
}

fn object(text: &str, key: &str) -> Option<Declared> {
    match declaration::last_json_value(text, key)? {
        (range, Value::String(content)) => declared(range, &content),
        (_, Value::Null) => None,
        (range, other) => declared(range, &other.to_string()),
    }
}

fn boxed(text: &str, start: usize) -> Option<Declared> {
    let inside = text[start..].strip_prefix(BOXED)?;
    let mut depth = 1;
    let length = inside.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    })?;
    declared(start..start + BOXED.len() + length + 1, &inside[..length])
}

/// A label holds the rest of its line or, if that is empty, the paragraph or code block below it.
fn labelled(text: &str, label: Range<usize>) -> Option<Declared> {
    let rest = &text[label.end..];
    let line = rest.lines().next().unwrap_or_default();
    let content = without_emphasis(line);
    if !content.is_empty() {
        return declared(label.start..label.end + line.len(), content);
    }
    let below = rest[line.len()..].trim_start();
    let length = match below.strip_prefix("```") {
        Some(code) => code.find("```").map(|end| end + 2 * "```".len()),
        None => below.find("\n\n"),
    };
    let length = length.unwrap_or(below.len());
    let end = text.len() - below.len() + length;
    declared(label.start..end, without_emphasis(&below[..length]))
}

/// Without the bold or code marks of Markdown, which may have opened before the label.
fn without_emphasis(text: &str) -> &str {
    let text = text.trim().trim_start_matches("**").trim_start();
    let text = text
        .trim_start_matches("**")
        .trim_end_matches("**")
        .trim_end();
    let code = text.strip_prefix('`').and_then(|it| it.strip_suffix('`'));
    code.filter(|it| !it.contains('`')).unwrap_or(text)
}

fn without_fence(text: &str) -> &str {
    let code = text
        .strip_prefix("```")
        .and_then(|it| it.strip_suffix("```"));
    let Some(code) = code else { return text };
    match code.split_once('\n') {
        Some((language, code)) if language.trim().chars().all(char::is_alphabetic) => code.trim(),
        _ => code.trim(),
    }
}

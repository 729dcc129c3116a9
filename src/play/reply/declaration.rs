//! Finds a reply's last declared answer: a label, a tag, `\boxed{}` or a JSON object.

use std::ops::Range;

use serde_json::Value;

use super::answer::{self, Answer, Unclear};
use super::undeclared::{self, ANNOUNCEMENT};
use crate::base::text::{after_any, offset_in};
use crate::play::Notation;

const TAGS: [(&str, &str); 2] = [("<answer>", "</answer>"), ("<move>", "</move>")];
pub const BOXED: &str = "\\boxed{";

/// What a declaration holds.
enum Declared<'t> {
    /// Text that begins with the answer, and the offset of that text in the reply.
    Text(&'t str, usize),
    /// A value, and the offset at which its object ends.
    Json(Value, usize),
}

/// The last declaration. `labels` come last first. `None` when the reply declares nothing.
pub fn last(
    text: &str,
    mut labels: impl Iterator<Item = Range<usize>>,
    notation: &dyn Notation,
) -> Option<Result<Answer, Unclear>> {
    let (objects, json) = json_objects(text, notation.json_key());
    // What an object's strings say is that object's commentary.
    let is_outside_json = |start: usize| {
        let next = objects.partition_point(|object| object.end <= start);
        objects.get(next).is_none_or(|object| start <= object.start)
    };
    let holding = |from: usize, to: usize| Declared::Text(&text[from..to], from);
    let lower = text.to_ascii_lowercase();
    let label = (labels.find(|label| is_outside_json(label.end - 1)))
        .map(|label| (label.start, holding(label.end, text.len())));
    let tags = TAGS.map(|(opens, closes)| {
        let (end, _) = (lower.rmatch_indices(closes)).find(|(end, _)| is_outside_json(*end))?;
        let start = lower[..end].rfind(opens)?;
        Some((start, holding(start + opens.len(), end)))
    });
    let boxed = (text.rmatch_indices(BOXED))
        .find(|(start, _)| is_outside_json(*start))
        .map(|(start, _)| (start, holding(start + BOXED.len(), text.len())));
    let (start, declared) = [label, boxed, json]
        .into_iter()
        .chain(tags)
        .flatten()
        .max_by_key(|(start, _)| *start)?;
    if is_offered_as_alternative(&lower[..start]) {
        return Some(Err(Unclear::Choice));
    }
    let (meant, at) = match declared {
        Declared::Text(text, at) => (first_line_move(text, notation), at),
        Declared::Json(Value::String(text), at) => {
            (first_line_move(&notation.join_lines(&text), notation), at)
        }
        Declared::Json(value, at) => (notation.json_move(&value).ok_or(Unclear::NoMove), at),
    };
    Some(meant.map(|meant| Answer { meant, at }))
}

/// As the second box is in `\boxed{e4} or \boxed{d4}`.
pub fn is_offered_as_alternative(before: &str) -> bool {
    let marks = [' ', '$', '*', '`', ',', '\\', '(', ')'];
    (before.trim_end_matches(marks).strip_suffix("or"))
        .is_some_and(|before| before.trim_end_matches(marks).ends_with(['}', '>']))
}

/// The move at the start of the first line that has words.
pub fn first_line_move(text: &str, notation: &dyn Notation) -> Result<String, Unclear> {
    let line = text.lines().find(|line| !answer::is_filler(line));
    let line = line.ok_or(Unclear::NoMove)?;
    answer::leading(line, notation).or_else(|unclear| match unclear {
        // "Answer: I play e4"
        Unclear::NoMove => undeclared::announced(line, &ANNOUNCEMENT, notation),
        Unclear::Choice => Err(unclear),
    })
}

/// The value of `key` in the last JSON object that declares it, and where that object stands.
pub fn last_json_value(text: &str, key: &str) -> Option<(Range<usize>, Value)> {
    match json_objects(text, key).1? {
        (start, Declared::Json(value, end)) => Some((start..end, value)),
        (_, Declared::Text(..)) => None,
    }
}

/// Where the text's JSON objects stand, and the last one that declares `key`.
fn json_objects<'t>(
    text: &'t str,
    key: &str,
) -> (Vec<Range<usize>>, Option<(usize, Declared<'t>)>) {
    let mut objects = Vec::new();
    let mut last = None;
    // Strict parsing never goes back over what a failed parse has read, so the work is linear.
    let mut parsed_to = 0;
    for (start, _) in text.match_indices('{') {
        if objects
            .last()
            .is_some_and(|object: &Range<usize>| start < object.end)
        {
            continue;
        }
        let inside = text[start + 1..].trim_start();
        if start >= parsed_to && inside.starts_with('"') {
            let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter();
            match values.next() {
                Some(Ok(object)) => {
                    let end = start + values.byte_offset();
                    objects.push(start..end);
                    if let Some(value) = value_under(object, key) {
                        last = Some((start, Declared::Json(value, end)));
                    }
                    continue;
                }
                Some(Err(error)) => parsed_to = start + offset_of(&error, &text[start..]),
                None => {}
            }
        }
        let end = (inside.find(['{', '}'])).unwrap_or(inside.len());
        let members = inside[..end].match_indices(',').map(|(comma, _)| comma + 1);
        let mut members = [0].into_iter().chain(members);
        if let Some(value) = members.find_map(|at| after_loose_key(inside[at..].trim_start(), key))
        {
            last = Some((start, Declared::Text(value, offset_in(text, value))));
        }
    }
    (objects, last)
}

/// The value of `key` in an object, or in the one object that it wraps. A list of objects is a
/// list of candidates, and declares nothing.
fn value_under(object: Value, key: &str) -> Option<Value> {
    let Value::Object(entries) = object else {
        return None;
    };
    let mut wrapped = Vec::new();
    for (name, value) in entries {
        if name.eq_ignore_ascii_case(key) {
            return Some(value);
        }
        wrapped.extend(value_under(value, key));
    }
    wrapped.pop().filter(|_| wrapped.is_empty())
}

/// The text after `key:` in an object that is not quite JSON: `{'move': 'e4'}`.
fn after_loose_key<'t>(inside: &'t str, key: &str) -> Option<&'t str> {
    let after = after_any(inside.trim_start_matches(['"', '\'']), &[key])?;
    after.trim_start_matches(['"', '\'', ' ']).strip_prefix(':')
}

/// The byte of `text` at which parsing failed.
fn offset_of(error: &serde_json::Error, text: &str) -> usize {
    let earlier_lines = text
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1));
    earlier_lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1)
}

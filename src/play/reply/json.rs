//! Finds the JSON in a reply, and the answer that it declares.

use std::ops::Range;

use serde_json::{Deserializer, Value};

/// Each JSON object or list of objects in the text, and where it stands.
pub fn objects(text: &str) -> Vec<(Range<usize>, Value)> {
    let mut objects = Vec::new();
    // What a parse has read is never read again, even after a failure, so the work is linear.
    let mut parsed_to = 0;
    for (start, bracket) in text.match_indices(['{', '[']) {
        let first_inside = if bracket == "{" { '"' } else { '{' };
        if start < parsed_to || !text[start + 1..].trim_start().starts_with(first_inside) {
            continue;
        }
        let mut values = Deserializer::from_str(&text[start..]).into_iter();
        match values.next() {
            Some(Ok(value)) => {
                parsed_to = start + values.byte_offset();
                objects.push((start..parsed_to, value));
            }
            Some(Err(error)) => parsed_to = start + offset_of(&error, &text[start..]),
            None => {}
        }
    }
    objects
}

/// The value of `key` in an object, or in the one object that it wraps. A list of several objects
/// is a list of candidates, and declares nothing.
pub fn value_under<'v>(value: &'v Value, key: &str) -> Option<&'v Value> {
    if let Some([only]) = value.as_array().map(Vec::as_slice) {
        return value_under(only, key);
    }
    let members = value.as_object()?;
    let is_key = |name: &str| name.replace(['_', ' '], "").eq_ignore_ascii_case(key);
    if let Some((_, found)) = members.iter().find(|(name, _)| is_key(name)) {
        return Some(found);
    }
    let mut wrapped = members.values().filter_map(|inner| value_under(inner, key));
    wrapped.next().filter(|_| wrapped.next().is_none())
}

/// The byte of `text` at which parsing failed.
fn offset_of(error: &serde_json::Error, text: &str) -> usize {
    let lines = text.split_inclusive('\n');
    let earlier_lines = lines.take(error.line().saturating_sub(1));
    earlier_lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1)
}

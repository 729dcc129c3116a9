//! Reads a provider's JSON leniently, so that a paid reply is not lost to a stray byte.

use std::fmt::Write;

use serde_json::{Map, Value, json};

/// Parses JSON. Invalid UTF-8, half a surrogate pair, a raw control character in a string, and
/// Python's `NaN` and `Infinity` are mended.
pub fn parse(bytes: &[u8]) -> Option<Value> {
    serde_json::from_slice(bytes)
        .or_else(|_| serde_json::from_str(&mended(&String::from_utf8_lossy(bytes))))
        .ok()
}

/// A number that is not negative, whether it is written as one or as a string.
pub fn amount(value: &Value) -> Option<f64> {
    (value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok()))
    .filter(|amount| (0.0..1e15).contains(amount))
}

pub fn count(value: &Value) -> Option<u64> {
    amount(value).map(|amount| amount as u64)
}

/// A string that is not empty.
pub fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// The `error` member of `holder`, as a body of its own, unless it is empty.
pub fn error(holder: &Value) -> Option<Value> {
    let error = &holder["error"];
    let mut fields = error.as_object().into_iter().flat_map(Map::values);
    (text(error).is_some() || fields.any(|field| !field.is_null())).then(|| json!({"error": error}))
}

/// Tries `read` on each of these members, and returns its first result.
pub fn first<'a, T>(of: &'a Value, keys: &[&str], read: fn(&'a Value) -> Option<T>) -> Option<T> {
    keys.iter().find_map(|key| read(&of[key]))
}

/// An array's items; anything else has none.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn mended(text: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(text.len());
    let (mut rest, mut in_string) = (text, false);
    while let Some(c) = rest.chars().next() {
        let mut length = c.len_utf8();
        if !in_string
            && let Some(word) = ["NaN", "Infinity", "-Infinity"]
                .iter()
                .find(|w| rest.starts_with(**w))
        {
            length = word.len();
            mended += "null";
        } else if in_string && c == '\\' {
            length += rest[1..].chars().next().map_or(0, char::len_utf8);
            match (unit(rest), rest.get(6..).and_then(unit)) {
                (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => {
                    length = 12;
                    mended += &rest[..length];
                }
                (Some(0xd800..=0xdfff), _) => {
                    length = 6;
                    mended.push(char::REPLACEMENT_CHARACTER);
                }
                _ => mended += &rest[..length],
            }
        } else if in_string && c < ' ' {
            // Writing to a string cannot fail.
            let _ = write!(mended, "\\u{:04x}", u32::from(c));
        } else {
            in_string ^= c == '"';
            mended.push(c);
        }
        rest = &rest[length..];
    }
    mended
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn flaws_are_mended() {
        assert_eq!(
            parse(b"[\"\xff \\ud83d \\ud83d\\ude00 \\\\ud83d \\\" NaN\n\", NaN, -Infinity]"),
            Some(json!([
                "\u{fffd} \u{fffd} \u{1f600} \\ud83d \" NaN\n",
                null,
                null
            ]))
        );
        assert_eq!(parse(b"{\"cut\": \"o"), None);
    }

    proptest! {
        #![proptest_config(crate::base::seeded(256))]
        #[test]
        fn mending_leaves_good_json_alone(text in r#"(\\u|d83d|de00|NaN|["\\é\n0]){0,20}"#) {
            parse(format!("\"{text}").as_bytes());
            let good = json!([text]).to_string();
            prop_assert_eq!(mended(&good), good);
        }
    }
}

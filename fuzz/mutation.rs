//! Changes an input, and keeps the first line, which names its parser.
//!
//! Most changes of single bytes break the syntax of JSON, and so never reach the code behind it.
//! Half of the changes therefore put an extreme value in the place of a whole number, text or list.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

const NUMBERS: &str = "0 1 2 -1 0.5 255 256 65536 2147483647 -2147483648 4294967295 \
    9223372036854775807 -9223372036854775808 18446744073709551615 1e308 -1e308 1e-308 null";
const TEXTS: &str = r#""" "é" "İ" "💥💥💥" "\u0000" "\n" "0" "/" null 0 [] {}"#;

pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let first_line = data[..size].iter().position(|byte| *byte == b'\n');
    let start = first_line.map_or(0, |end| end + 1);
    if start >= max_size {
        return size.min(max_size);
    }
    let (body, size, room) = (&mut data[start..], size - start, max_size - start);
    let changed = (seed
        .is_multiple_of(2)
        .then(|| replace_value(&body[..size], seed)))
    .flatten();
    start
        + match changed.filter(|changed| changed.len() <= room) {
            Some(changed) => {
                body[..changed.len()].copy_from_slice(&changed);
                changed.len()
            }
            None => libfuzzer_sys::fuzzer_mutate(body, size, room),
        }
}

fn replace_value(text: &[u8], seed: u32) -> Option<Vec<u8>> {
    let values = values(text);
    let old = pick(&values, (seed, 0))?.clone();
    let word = |words: &'static str| {
        let words: Vec<&str> = words.split(' ').collect();
        pick(&words, (seed, 1)).copied().map(str::as_bytes)
    };
    let new = match text[old.start] {
        _ if seed.is_multiple_of(8) => &text[pick(&values, (seed, 2))?.clone()],
        b'"' => word(TEXTS)?,
        b'[' => b"[]",
        b'{' => b"{}",
        _ => word(NUMBERS)?,
    };
    Some([&text[..old.start], new, &text[old.end..]].concat())
}

/// The numbers, the bracketed parts, and the quoted texts that are not keys.
fn values(text: &[u8]) -> Vec<Range<usize>> {
    let (mut values, mut brackets, mut at) = (Vec::new(), Vec::new(), 0);
    while let Some(byte) = text.get(at) {
        let start = at;
        at += 1;
        match byte {
            b'"' => {
                while text.get(at).is_some_and(|byte| *byte != b'"') {
                    at += if text[at] == b'\\' { 2 } else { 1 };
                }
                at += 1;
                if at <= text.len() && text.get(at) != Some(&b':') {
                    values.push(start..at);
                }
            }
            b'-' | b'0'..=b'9' => {
                while matches!(text.get(at), Some(b'0'..=b'9' | b'.')) {
                    at += 1;
                }
                values.push(start..at);
            }
            b'[' | b'{' => brackets.push(start),
            b']' | b'}' => values.extend(brackets.pop().map(|open| open..at)),
            _ => {}
        }
    }
    values
}

fn pick<T>(items: &[T], seed: impl Hash) -> Option<&T> {
    let mut hasher = DefaultHasher::new();
    seed.hash(&mut hasher);
    items.get((hasher.finish() as usize).checked_rem(items.len())?)
}

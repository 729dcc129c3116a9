//! Showing text that is not trusted.

use std::borrow::Cow;

/// Spells out everything that a terminal would act on. Line breaks and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    spell_out(text, |c| is_active(c) && c != '\n' && c != '\t')
}

/// Like [`printable`], but for a table cell or a label: the text stays on one line.
pub fn one_line(text: &str) -> Cow<'_, str> {
    spell_out(text, is_active)
}

/// The first `limit` characters, on one line.
pub fn excerpt(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}...", one_line(&text[..end])),
        None => one_line(text).into_owned(),
    }
}

/// The offset of `part`, which is a slice of `whole`.
pub fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// The line, counted from 1, that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    let before = text.bytes().take(offset);
    1 + before.filter(|byte| *byte == b'\n').count()
}

/// The text with each CRLF and each lone CR as LF.
pub fn with_unix_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The text after the first of `starts` that it begins with, in any letter case.
pub fn after_any<'t>(text: &'t str, starts: &[&str]) -> Option<&'t str> {
    starts.iter().find_map(|start| {
        let (found, rest) = text.split_at_checked(start.len())?;
        found.eq_ignore_ascii_case(start).then_some(rest)
    })
}

/// The text with one space between its words, and no other white space.
pub fn squeezed(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// Whether `text` holds `part`, and not just as a piece of a longer word or number.
pub fn stands_in(part: &str, text: &str) -> bool {
    text.match_indices(part).any(|(start, _)| {
        let is_joined_before = text[..start].ends_with(char::is_alphanumeric);
        let is_joined_after = text[start + part.len()..].starts_with(char::is_alphanumeric);
        !is_joined_before && !is_joined_after
    })
}

/// "1 case", "2 cases".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    match (count, noun.strip_suffix("ly")) {
        (1, _) => format!("1 {noun}"),
        (count, Some(stem)) => format!("{count} {stem}lies"),
        (count, None) => format!("{count} {noun}s"),
    }
}

/// Control characters, and those that break a line or turn the direction of writing.
fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn spell_out(text: &str, is_spelled: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_spelled) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_spelled(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_is_not_found_inside_a_longer_one() {
        assert!(stands_in("Add 12 and 3", "Q: Add 12 and 3. A: 15"));
        assert!(!stands_in("Add 12 and 3", "Q: Add 12 and 34. A: 46"));
    }

    #[test]
    fn escape_sequences_become_text() {
        assert_eq!(printable("a\x1b[2J\rb\nc"), "a\\u{1b}[2J\\rb\nc");
        assert_eq!(one_line("a\nb\u{9b}"), "a\\nb\\u{9b}");
        assert_eq!(excerpt("ééééé", 2), "éé...");
    }
}

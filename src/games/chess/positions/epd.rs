//! One line of FEN or EPD.

use super::lines::{split, unquoted};
use super::{Answer, TestPosition};
use crate::base::{InputError, text};
use crate::games::chess::board;

/// The operations that are told apart even where the `;` before them is missing.
const CODES: [&str; 14] = [
    "bm", "am", "id", "dm", "ce", "pv", "pm", "sm", "acd", "acn", "acs", "c0", "hmvc", "fmvn",
];

pub fn read(line: &str) -> Result<TestPosition, InputError> {
    let line = line.trim();
    // A spreadsheet puts a whole line in quotes, and doubles the quotes inside.
    let line = match line.strip_prefix('"') {
        Some(quoted) => {
            let quoted = quoted.trim_end_matches([',', ';']);
            quoted
                .strip_suffix('"')
                .unwrap_or(quoted)
                .replace("\"\"", "\"")
        }
        None => line.trim_end_matches(',').to_owned(),
    };
    let (mut fields, operations) = fen_fields(without_comment(&line));
    let (mut id, mut best, mut avoid) = (None, Vec::new(), Vec::new());
    for operation in split(operations, b';').flat_map(joined_operations) {
        let (code, operands) = operation
            .split_once(|c: char| c.is_whitespace() || "=:".contains(c))
            .unwrap_or((operation, ""));
        let operands = unquoted(operands.trim());
        // A mark of check may stand apart from its move.
        let moves = (operands.split([' ', '\t', ',']))
            .filter(|word| word.contains(char::is_alphanumeric) && *word != "e.p.");
        let is_code = code.starts_with(char::is_alphabetic)
            && code.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match code.to_ascii_lowercase().as_str() {
            "bm" | "am" if moves.clone().next().is_none() => {
                return Err(InputError::new(format!("`{code}` names no move")));
            }
            "bm" => best.extend(moves),
            "am" => avoid.extend(moves),
            "id" => id = Some(operands.to_owned()),
            "hmvc" if fields.len() == 4 => fields.push(operands),
            "fmvn" if fields.len() == 5 => fields.push(operands),
            _ if is_code => {}
            _ => {
                let operation = text::excerpt(operation, 40);
                return Err(InputError::new(format!(
                    "`{operation}` is no part of a FEN or an EPD operation"
                ))
                .help("write a FEN, then perhaps `bm MOVE; id \"NAME\";`"));
            }
        }
    }
    let mut entry = TestPosition::new(id, board::parse_fen(&fields.join(" "))?)?;
    entry.answer = Answer::of_moves(&entry.position, &best, &avoid)?;
    Ok(entry)
}

/// Splits `bm Ra8 dm 1` in two. The words of a comment or an id are free, unless they are quoted.
fn joined_operations(text: &str) -> Vec<&str> {
    let mut operations = Vec::new();
    let (mut start, mut takes_free_text) = (0, false);
    for word in split(text, b' ').filter(|word| !word.is_empty()) {
        let offset = text::offset_in(text, word);
        if offset > 0 && !takes_free_text && CODES.contains(&word) {
            operations.push(text[start..offset].trim_end());
            start = offset;
        }
        if offset == start {
            takes_free_text =
                word == "id" || (word.len() == 2 && word.starts_with('c') && word != "ce");
        }
        takes_free_text &= !word.starts_with('"');
    }
    operations.extend(Some(&text[start..]).filter(|last| !last.is_empty()));
    operations
}

/// The four to six fields of the FEN, and the text after them.
fn fen_fields(line: &str) -> (Vec<&str>, &str) {
    let (mut fields, mut rest) = (Vec::new(), line.trim_start());
    while fields.len() < 6 {
        let end = rest.find(|c: char| c.is_whitespace() || c == ';');
        let (field, after) = rest.split_at(end.unwrap_or(rest.len()));
        let is_counter = field.bytes().all(|byte| byte.is_ascii_digit());
        match field {
            // Some collections write a dash for a counter.
            "-" if fields.len() >= 4 => {}
            _ if field.is_empty() || (fields.len() >= 4 && !is_counter) => break,
            _ => fields.push(field),
        }
        rest = after.trim_start();
    }
    (fields, rest)
}

/// A comment opens with `#` or `//` after a space, outside quotes: the `#` of `Qh7#` opens none.
fn without_comment(line: &str) -> &str {
    let mut is_quoted = false;
    let start = line.char_indices().find(|(index, c)| {
        is_quoted ^= *c == '"';
        let after = &line[index + c.len_utf8()..];
        !is_quoted
            && (c.is_whitespace() || *c == ';')
            && (after.starts_with('#') && !after.starts_with("#;") || after.starts_with("//"))
    });
    start.map_or(line, |(index, _)| &line[..index])
}

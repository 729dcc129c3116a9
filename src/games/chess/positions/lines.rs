//! Streams the lines of a position file, however it was saved.

use std::io::{BufRead, BufReader, Read};

use crate::base::InputError;

const MAX_LINE_BYTES: usize = 1 << 16;
pub const SEPARATORS: [u8; 4] = *b",;\t|";

pub struct Lines<R> {
    reader: BufReader<R>,
    bytes: Vec<u8>,
    number: usize,
    is_after_cr: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader: BufReader::with_capacity(1 << 16, reader),
            bytes: Vec::new(),
            number: 0,
            is_after_cr: false,
        }
    }

    /// The next line that is not blank or a comment, with its number.
    pub fn next_bytes(&mut self) -> Result<Option<(usize, &[u8])>, InputError> {
        loop {
            self.bytes.clear();
            if !self.advance().map_err(|error| error.at_line(self.number))? {
                return Ok(None);
            }
            let line = String::from_utf8_lossy(&self.bytes);
            let content = line.trim_start_matches(|c| is_padding(c) || ",;\"".contains(c));
            let is_comment = content.starts_with(['#', '%']) || content.starts_with("//");
            if !content.is_empty() && !is_comment {
                return Ok(Some((self.number, &self.bytes)));
            }
        }
    }

    /// Calls `read` with each such line as text. A quoted cell may go on over several lines.
    pub fn for_each(
        mut self,
        mut read: impl FnMut(usize, &str) -> Result<(), InputError>,
    ) -> Result<(), InputError> {
        while let Some((number, _)) = self.next_bytes()? {
            (self.whole_row().and_then(|row| read(number, row)))
                .map_err(|error| error.at_line(number))?;
        }
        Ok(())
    }

    fn whole_row(&mut self) -> Result<&str, InputError> {
        while ends_in_quoted_cell(&self.bytes) {
            self.bytes.push(b' ');
            if !self.advance().is_ok_and(|has_more| has_more) {
                return Err(InputError::new(
                    "a cell opens with a quote that is never closed",
                ));
            }
        }
        let row = std::str::from_utf8(&self.bytes).map_err(|_| {
            InputError::new("this is not UTF-8 text").help("save the file again as UTF-8")
        })?;
        Ok(row.trim_end_matches(is_padding))
    }

    /// Adds the bytes up to the next CR, LF or CRLF; false at the end of the file.
    fn advance(&mut self) -> Result<bool, InputError> {
        let before = self.bytes.len();
        self.number += 1;
        loop {
            let buffer = (self.reader.fill_buf())
                .map_err(|error| InputError::new(format!("cannot be read: {error}")))?;
            if buffer.is_empty() {
                return Ok(self.bytes.len() > before);
            }
            if std::mem::take(&mut self.is_after_cr) && buffer[0] == b'\n' {
                self.reader.consume(1);
                continue;
            }
            let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let length = end.unwrap_or(buffer.len());
            self.bytes.extend_from_slice(&buffer[..length]);
            self.is_after_cr = buffer.get(length) == Some(&b'\r');
            self.reader.consume(length + usize::from(end.is_some()));
            if self.bytes.len() > MAX_LINE_BYTES {
                return Err(
                    InputError::new("the line is longer than the limit of 64 KB")
                        .help("check that this is a file of chess positions"),
                );
            }
            if end.is_some() {
                return Ok(true);
            }
        }
    }
}

/// Old programs end a line with NUL, and a file with Ctrl-Z.
pub fn is_padding(c: char) -> bool {
    c.is_whitespace() || c.is_control()
}

/// A quote in the middle of a cell, as in `a 5" disk`, opens nothing. One that begins a word, as
/// in EPD's `c0 "bm e4;"`, does if the line closes it.
fn ends_in_quoted_cell(line: &[u8]) -> bool {
    let (mut is_quoted, mut may_open) = (false, true);
    for (at, byte) in line.iter().enumerate() {
        let quotes_words = || b" =:".contains(&line[at - 1]) && line[at + 1..].contains(&b'"');
        let is_quote = *byte == b'"' && (is_quoted || may_open || quotes_words());
        is_quoted ^= is_quote;
        may_open = is_quote || SEPARATORS.contains(byte);
    }
    is_quoted
}

/// Splits at each `separator` that stands outside double quotes, and trims spaces.
pub fn split(line: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut rest = Some(line);
    std::iter::from_fn(move || {
        let text = rest?;
        let mut is_quoted = false;
        let end = text.bytes().position(|byte| {
            is_quoted ^= byte == b'"';
            byte == separator && !is_quoted
        });
        rest = end.map(|end| &text[end + 1..]);
        Some(text[..end.unwrap_or(text.len())].trim())
    })
}

pub fn unquoted(text: &str) -> &str {
    text.trim_matches('"').trim()
}

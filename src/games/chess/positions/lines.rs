//! Streams the lines of a position file, however it was saved.

use std::io::{BufRead, BufReader, Read};

use crate::base::InputError;

const LONGEST_LINE: usize = 1 << 16;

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

    /// Calls `read` with the number and text of each line that is not blank or a comment.
    pub fn for_each(
        mut self,
        mut read: impl FnMut(usize, &str) -> Result<(), InputError>,
    ) -> Result<(), InputError> {
        while self.advance().map_err(|error| error.at_line(self.number))? {
            let line = std::str::from_utf8(&self.bytes).map_err(|_| {
                let error = InputError::new("this is not UTF-8 text");
                error
                    .help("save the file again as UTF-8")
                    .at_line(self.number)
            })?;
            let content =
                line.trim_start_matches(|c: char| c.is_whitespace() || ",;\"".contains(c));
            let is_comment = content.starts_with(['#', '%']) || content.starts_with("//");
            if !content.is_empty() && !is_comment {
                read(self.number, line).map_err(|error| error.at_line(self.number))?;
            }
        }
        Ok(())
    }

    /// Reads up to the next CR, LF or CRLF; false at the end of the file.
    fn advance(&mut self) -> Result<bool, InputError> {
        self.bytes.clear();
        self.number += 1;
        loop {
            let buffer = (self.reader.fill_buf())
                .map_err(|error| InputError::new(format!("cannot be read: {error}")))?;
            if buffer.is_empty() {
                return Ok(!self.bytes.is_empty());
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
            if self.bytes.len() > LONGEST_LINE {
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

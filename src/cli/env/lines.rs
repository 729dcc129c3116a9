//! JSON lines on standard input and output, for a caller that may wait for each answer.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use serde_json::Value;

use crate::base::json::write_line;
use crate::base::{InputError, files};
use crate::cli::output;
use crate::training::MAX_REQUEST_BYTES;

const BUFFER_BYTES: usize = 1 << 16;

/// A line, unless it is too long.
pub type Line = Result<Vec<u8>, InputError>;

pub struct Lines(BufReader<Box<dyn Read + Send>>);

impl Lines {
    pub fn new(input: impl Read + Send + 'static) -> Self {
        let text: Box<dyn Read + Send> = Box::new(files::decoded(input));
        Self(BufReader::with_capacity(BUFFER_BYTES, text))
    }

    /// Waits for one line, and gives it with the others that have arrived. Blank ones are skipped.
    /// `None` at the end of the input.
    pub fn next_lines(&mut self) -> Result<Option<Vec<Line>>, InputError> {
        let mut lines = Vec::new();
        while lines.is_empty() || self.0.buffer().contains(&b'\n') {
            let line = self.read_line().map_err(|error| {
                InputError::new(format!("standard input cannot be read: {error}"))
            })?;
            match line {
                None => return Ok(None),
                Some(Ok(line)) if line.trim_ascii().is_empty() => {}
                Some(line) => lines.push(line),
            }
        }
        Ok(Some(lines))
    }

    fn read_line(&mut self) -> io::Result<Option<Line>> {
        let mut line = Vec::new();
        let mut limited = self.0.by_ref().take(MAX_REQUEST_BYTES as u64);
        if limited.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        if line.len() == MAX_REQUEST_BYTES && !line.ends_with(b"\n") {
            self.0.skip_until(b'\n')?;
            let megabytes = MAX_REQUEST_BYTES >> 20;
            let message = format!("the line is longer than the limit of {megabytes} MB");
            return Ok(Some(Err(InputError::new(message))));
        }
        Ok(Some(Ok(line)))
    }
}

/// Writes them to standard output at once, and tells whether its reader is still there.
pub fn write_lines(values: &[Value]) -> Result<bool, InputError> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock());
    let written = values.iter().try_for_each(|it| write_line(it, &mut out));
    output::is_delivered(written.and_then(|()| out.flush()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_is_too_long_spoils_no_other() {
        let long = io::repeat(b'x').take(MAX_REQUEST_BYTES as u64 + 9);
        let mut input = Lines::new(b"\xef\xbb\xbfa\r\n\n".chain(long).chain(&b"\nb"[..]));
        let mut lines = Vec::new();
        while let Some(next) = input.next_lines().unwrap() {
            lines.extend(next.into_iter().map(Result::ok));
        }
        assert_eq!(lines, [Some(b"a\r\n".to_vec()), None, Some(b"b".to_vec())]);
    }
}

//! Writing to the terminal. Text is made printable here, and a closed pipe is no error.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use console::{Color, style};
use serde::Serialize;

use crate::base::{InputError, text};

/// Prints results, and ends the line.
pub fn say(results: impl Display) {
    let results = results.to_string();
    let results = text::printable(results.strip_suffix('\n').unwrap_or(&results));
    // A reader that has gone away wants no more, and the exit code must still tell the verdict.
    let _ = writeln!(io::stdout().lock(), "{results}");
}

/// Prints results as JSON.
pub fn json(results: &impl Serialize) -> Result<(), InputError> {
    raw(|out| write_json(results, out))
}

pub fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

/// Prints results in a format that does its own escaping.
pub fn raw(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), InputError> {
    let mut out = BufWriter::new(io::stdout().lock());
    is_delivered(write(&mut out).and_then(|()| out.flush())).map(drop)
}

/// Whether a write to standard output reached a reader. It is no error if the reader has gone.
pub fn is_delivered(written: io::Result<()>) -> Result<bool, InputError> {
    match written {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(error.downcast().unwrap_or_else(|error| {
            InputError::new(format!("standard output cannot be written: {error}"))
        })),
    }
}

/// Prints progress, to standard error.
pub fn note(message: impl Display) {
    let message = message.to_string();
    // With standard error gone there is nobody to tell.
    let _ = writeln!(io::stderr().lock(), "{}", text::printable(&message));
}

pub fn warning(message: impl Display) {
    labelled("warning:", Color::Yellow, message);
}

pub fn error(message: impl Display) {
    labelled("error:", Color::Red, message);
}

fn labelled(label: &str, color: Color, message: impl Display) {
    let label = style(label).for_stderr().fg(color).bold();
    let message = message.to_string();
    let _ = writeln!(io::stderr().lock(), "{label} {}", text::printable(&message));
}

//! The two ways in which work fails: bad input before a run, and a fault during one.

use std::fmt::{self, Display};

/// Bad input: what is wrong, where it stands, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InputError {
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    pub(crate) file: Option<String>,
    pub(crate) line: Option<usize>,
    /// The keys that lead to the bad value. The reader of the file turns them into a line.
    pub(crate) keys: Vec<String>,
}

impl InputError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: None,
            file: None,
            line: None,
            keys: Vec::new(),
        }
    }

    /// Says what to do about it.
    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Names the file, unless the error already lies in another one.
    pub(crate) fn in_file(mut self, file: impl Display) -> Self {
        self.file.get_or_insert_with(|| file.to_string());
        self
    }

    /// Names the line, counted from 1, unless the error already has one.
    pub(crate) fn at_line(mut self, line: usize) -> Self {
        self.line.get_or_insert(line);
        self
    }

    /// For a syntax error in `text`: names a character on its line or the one before, where a parser
    /// may not yet have stumbled, that looks like a space or like nothing.
    pub(crate) fn naming_invisibles(self, text: &str) -> Self {
        let is_invisible = |it: &char| {
            matches!(
                it,
                '\u{a0}' | '\u{2000}'..='\u{200b}' | '\u{202f}' | '\u{3000}' | '\u{feff}'
            )
        };
        let line = self.line.unwrap_or(0);
        let near = (1..=line).zip(text.lines()).skip(line.saturating_sub(2));
        let found =
            near.filter_map(|(number, text)| Some((number, text.chars().find(is_invisible)?)));
        match found.last() {
            Some((number, character)) => self.help(format!(
                "line {number} holds U+{:04X}, a no-break or other special space that pasting brings along; type a plain space there",
                u32::from(character)
            )),
            None => self,
        }
    }

    /// Places the error under a key or list index. Call it from the inside out.
    /// An error that already lies in another file stays where it is.
    pub(crate) fn under(mut self, key: impl Display) -> Self {
        if self.file.is_none() {
            self.keys.insert(0, key.to_string());
        }
        self
    }

    /// For settings that were given as flags: the key `max_steps` becomes `--max-steps`.
    pub(crate) fn of_flags(mut self) -> Self {
        for key in &mut self.keys {
            *key = format!("--{}", key.replace('_', "-"));
        }
        self
    }

    fn key_path(&self) -> String {
        let mut path = String::new();
        for key in &self.keys {
            if key.parse::<usize>().is_ok() {
                path += &format!("[{key}]");
            } else {
                path += if path.is_empty() { "" } else { "." };
                path += key;
            }
        }
        path
    }
}

impl Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}, line {line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        if !self.keys.is_empty() {
            write!(f, "{}: ", self.key_path())?;
        }
        f.write_str(&self.message)?;
        match &self.help {
            Some(help) => write!(f, "\n  help: {help}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for InputError {}

/// Bad input that is met while a file is written ends the writing, and is then reported as it is.
impl From<InputError> for std::io::Error {
    fn from(error: InputError) -> Self {
        Self::other(error)
    }
}

/// A failure that is not the player's: network, provider or engine. It is never scored.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Fault(pub String);

/// A fault before a run, as when an engine is first tried, is bad input.
impl From<Fault> for InputError {
    fn from(Fault(message): Fault) -> Self {
        Self::new(message)
    }
}

impl Fault {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

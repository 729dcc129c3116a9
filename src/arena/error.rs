//! Why the arena does not do what was asked.

use crate::base::{Fault, InputError};

/// The message goes to whoever asked, so it never holds a token.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("the name is taken; choose another")]
    NameTaken,
    #[error("the call was cancelled")]
    Cancelled,
    /// A limit is reached for now.
    #[error("{0}")]
    Busy(String),
    /// A stored game that the rules do not accept.
    #[error("a game's record is damaged: {0}")]
    Damaged(String),
    #[error("the arena's database failed: {0}")]
    Storage(#[from] rusqlite::Error),
    #[error("the arena has stopped; call again once it is back")]
    Stopped,
}

pub type Result<T> = std::result::Result<T, Error>;

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Damaged(fault.0)
    }
}

impl From<InputError> for Error {
    fn from(error: InputError) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl From<Error> for InputError {
    fn from(error: Error) -> Self {
        Self::new(error.to_string())
    }
}

//! How a request fails.
//!
//! A [`ProviderError`] is one failed try, and stays inside the client. When the client
//! stops trying, it returns a [`RequestError`], which the runner records as a fault of the episode.

pub mod classify;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::results::Usage;

/// Why a request got no reply, once its retries are over. Each message says what to do.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequestError {
    /// An outage, a time-out or a rate limit: the same request may be answered later.
    Transient(String),
    /// The server refused the request as longer than the model's context window.
    ContextWindow(String),
    /// This request would fail again, and others may be answered.
    Permanent(String),
    /// No request to this model can be answered for now.
    ModelStopped(String),
    /// The run was stopped before the request could be sent.
    Cancelled,
}

/// Why one try failed.
#[derive(Debug, Clone, PartialEq)]
pub struct ProviderError {
    pub kind: ErrorKind,
    /// What happened, in our words.
    pub cause: String,
    /// The provider's own words. They may hold a key until [`Self::summary`] cleans them.
    pub quote: String,
    pub retry_after: Option<Duration>,
    /// Set if the try may have been billed. It has `failed: 1`, and null for what was not reported.
    pub billed: Option<Box<Usage>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    // The request is tried again.
    Transient,
    TimedOut,
    Unreachable,
    RateLimited,
    // The episode fails.
    ContextWindow,
    /// Over a limit on the size of a request, or on the tokens allowed in a minute.
    RequestTooLarge,
    Filtered,
    ReplyTooLarge,
    /// Refused for a cause that may lie in this request or in all of them.
    Refused,
    // The model stops.
    BadKey,
    NoCredit,
    DailyQuota,
    BadParameter,
    BadSchema,
    PrefillNotContinued,
    WrongAddress,
    BadTls,
}

impl ErrorKind {
    /// Whether the same request may be answered later.
    pub fn may_pass(self) -> bool {
        matches!(
            self,
            Self::Transient | Self::TimedOut | Self::Unreachable | Self::RateLimited
        )
    }
}

impl ProviderError {
    pub fn new(kind: ErrorKind, cause: impl Into<String>, quote: &str) -> Self {
        Self {
            kind,
            cause: cause.into(),
            quote: quote.to_owned(),
            retry_after: None,
            billed: None,
        }
    }

    pub fn timed_out(timeout: Duration) -> Self {
        let seconds = timeout.as_secs_f64();
        let cause = format!("timed out: no whole reply within the deadline of {seconds} s");
        Self::new(ErrorKind::TimedOut, cause, "")
    }
}

//! Requests, tokens and cost.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What some replies took. A figure is null when it is unknown for any of them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Usage {
    /// Replies that the provider sent.
    pub requests: u64,
    /// Replies that came from the cache. Their tokens count, and they cost nothing.
    pub cached: u64,
    /// Tokens of the prompts, those that the provider had cached included.
    pub input_tokens: Option<u64>,
    /// Tokens of the replies, reasoning included.
    pub output_tokens: Option<u64>,
    /// The cost in US dollars.
    pub usd: Option<f64>,
}

impl Default for Usage {
    /// No request at all, which is known to cost nothing.
    fn default() -> Self {
        Self {
            requests: 0,
            cached: 0,
            input_tokens: Some(0),
            output_tokens: Some(0),
            usd: Some(0.0),
        }
    }
}

impl Usage {
    /// Input and output tokens together.
    pub fn tokens(&self) -> Option<u64> {
        Some(self.input_tokens?.saturating_add(self.output_tokens?))
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let tokens = |a: Option<u64>, b: Option<u64>| Some(a?.saturating_add(b?));
        // Whole picodollars, so that a total does not depend on the order of its parts.
        let picodollars = |usd: f64| (usd * 1e12).round();
        Self {
            requests: self.requests.saturating_add(other.requests),
            cached: self.cached.saturating_add(other.cached),
            input_tokens: tokens(self.input_tokens, other.input_tokens),
            output_tokens: tokens(self.output_tokens, other.output_tokens),
            usd: (self.usd.zip(other.usd)).map(|(a, b)| (picodollars(a) + picodollars(b)) / 1e12),
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), Add::add)
    }
}

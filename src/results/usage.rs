//! Requests, tokens and cost.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What some requests took. A figure is null when it is unknown for any reply.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Usage {
    /// Replies that the provider sent.
    pub requests: u64,
    /// Replies that came from the cache. Their tokens count, and they cost nothing.
    pub cached: u64,
    /// Requests that gave no reply and may have been billed, such as a filtered reply or a time-out.
    /// Their tokens and cost count as far as the provider reported them.
    #[serde(default)]
    pub failed: u64,
    /// Tokens of the prompts, those that the provider had cached included.
    pub input_tokens: Option<u64>,
    /// The part of `input_tokens` that the provider read from its prompt cache.
    #[serde(default)]
    pub cached_input_tokens: Option<u64>,
    /// Tokens of the replies, reasoning included.
    pub output_tokens: Option<u64>,
    /// The part of `output_tokens` that is reasoning.
    #[serde(default)]
    pub reasoning_tokens: Option<u64>,
    /// What was spent, in US dollars.
    pub usd: Option<f64>,
    /// What the replies from the cache cost when they were bought. It is no part of `usd`, and is
    /// absent when it is unknown or there are none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cached_usd: Option<f64>,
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
            failed: 0,
            // The first release recorded none of these, and its totals must still add up.
            cached_input_tokens: None,
            reasoning_tokens: None,
            cached_usd: None,
        }
    }
}

impl Usage {
    /// The replies, whether they were bought or came from the cache.
    pub(crate) fn replies(&self) -> u64 {
        self.requests.saturating_add(self.cached)
    }

    /// Input and output tokens together.
    pub fn tokens(&self) -> Option<u64> {
        Some(self.input_tokens?.saturating_add(self.output_tokens?))
    }

    /// What the replies cost, whether this run bought them or an earlier one did.
    pub fn full_usd(&self) -> Option<f64> {
        match self.cached {
            0 => self.usd,
            _ => Some(add_dollars(self.usd?, self.cached_usd?)),
        }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        // The zeros of no request say nothing about requests that failed.
        if self == Self::default() && other.failed > 0 {
            return other;
        }
        if other == Self::default() && self.failed > 0 {
            return self;
        }
        let parts = [self, other];
        let has_replies = |usage: &Self| usage.replies() > 0;
        let tokens = |figure: fn(&Self) -> Option<u64>| {
            total(&parts, figure, has_replies, u64::saturating_add)
        };
        Self {
            requests: self.requests.saturating_add(other.requests),
            cached: self.cached.saturating_add(other.cached),
            failed: self.failed.saturating_add(other.failed),
            input_tokens: tokens(|it| it.input_tokens),
            cached_input_tokens: tokens(|it| it.cached_input_tokens),
            output_tokens: tokens(|it| it.output_tokens),
            reasoning_tokens: tokens(|it| it.reasoning_tokens),
            usd: total(&parts, |it| it.usd, has_replies, add_dollars),
            cached_usd: total(&parts, |it| it.cached_usd, |it| it.cached > 0, add_dollars),
        }
    }
}

/// The sum of the known figures, unless one is unknown for a part that `must_know` it.
fn total<T>(
    parts: &[Usage; 2],
    figure: fn(&Usage) -> Option<T>,
    must_know: fn(&Usage) -> bool,
    add: fn(T, T) -> T,
) -> Option<T> {
    let is_unknown = |part: &Usage| figure(part).is_none() && must_know(part);
    let sum = parts.iter().filter_map(figure).reduce(add);
    sum.filter(|_| !parts.iter().any(is_unknown))
}

/// Adds whole picodollars, so that a total does not depend on the order of its parts.
fn add_dollars(a: f64, b: f64) -> f64 {
    ((a * 1e12).round() + (b * 1e12).round()) / 1e12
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

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn usage(mut fields: Value) -> Usage {
        for key in ["requests", "cached"] {
            fields[key] = fields[key].as_u64().unwrap_or(0).into();
        }
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn only_a_reply_makes_a_total_unknown() {
        let reply = usage(json!({"requests": 1, "reasoning_tokens": 5, "usd": 0.25}));
        let time_out = usage(json!({"failed": 1}));
        let filtered = usage(json!({"failed": 1, "usd": 0.5}));
        let all: Usage = [time_out, reply, filtered].into_iter().sum();
        assert_eq!(
            (all.failed, all.reasoning_tokens, all.usd),
            (2, Some(5), Some(0.75))
        );
        let all = all + usage(json!({"requests": 1}));
        assert_eq!((all.reasoning_tokens, all.usd), (None, None));
    }

    #[test]
    fn failures_of_unknown_cost_are_not_free() {
        let time_out = usage(json!({"failed": 1}));
        let all: Usage = [time_out, Usage::default(), time_out].into_iter().sum();
        assert_eq!((all.failed, all.usd, all.tokens()), (2, None, None));
    }

    #[test]
    fn a_cached_reply_is_never_taken_for_a_free_one() {
        let bought = usage(json!({"requests": 1, "usd": 0.25}));
        let all = bought + usage(json!({"cached": 1, "usd": 0, "cached_usd": 0.5}));
        assert_eq!((all.usd, all.full_usd()), (Some(0.25), Some(0.75)));
        let all = all + usage(json!({"cached": 1, "usd": 0}));
        assert_eq!((all.usd, all.full_usd()), (Some(0.25), None));
    }
}

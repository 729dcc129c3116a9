//! The three things that a budget limits, as one value.

use std::iter::Sum;
use std::ops::{Add, Mul, Sub};

use crate::results::Budget;

/// Sums of prices are a hair off.
const ROUNDING: f64 = 1e-12;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Amount {
    pub requests: f64,
    pub tokens: f64,
    pub usd: f64,
}

impl Amount {
    /// What a budget does not limit is infinite.
    pub fn limit_of(budget: Budget) -> Self {
        Self {
            requests: budget.requests.map_or(f64::INFINITY, |max| max as f64),
            tokens: budget.tokens.map_or(f64::INFINITY, |max| max as f64),
            usd: budget.usd.unwrap_or(f64::INFINITY),
        }
    }

    pub fn one_request(self) -> Self {
        let requests = 1.0;
        Self { requests, ..self }
    }

    fn combine(self, other: Self, each: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            requests: each(self.requests, other.requests),
            tokens: each(self.tokens, other.tokens),
            usd: each(self.usd, other.usd),
        }
    }

    pub fn max(self, other: Self) -> Self {
        self.combine(other, f64::max)
    }

    /// Whether this leaves some of each part of `limit`, and at least `more`.
    pub fn leaves_room(self, more: Self, limit: Self) -> bool {
        let left = limit - self;
        left.least() > ROUNDING && (left - more).least() >= -ROUNDING
    }

    /// How many times `each` goes into it.
    pub fn times(self, each: Self) -> f64 {
        self.combine(each, |whole, part| whole / part).least()
    }

    fn least(self) -> f64 {
        self.requests.min(self.tokens).min(self.usd)
    }

    /// The part of `budget` that this amount uses up, in words.
    pub fn uses_up(self, budget: Budget) -> Option<String> {
        let usd = budget.usd.filter(|max| self.usd + ROUNDING >= *max);
        let tokens = budget.tokens.filter(|max| self.tokens >= *max as f64);
        let requests = budget.requests.filter(|max| self.requests >= *max as f64);
        (usd.map(|max| format!("${max}")))
            .or(tokens.map(|max| format!("{max} tokens")))
            .or(requests.map(|max| format!("{max} requests")))
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, f64::add)
    }
}

impl Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, f64::sub)
    }
}

impl Mul<f64> for Amount {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        self.combine(self, |part, _| part * factor)
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), Add::add)
    }
}

//! What one side of one row has spent, and how much to reserve for its requests in flight.
//!
//! Short replies return first. So the first replies are a poor guide to those still in flight, and
//! a request that has been in flight for long is likely to be a costly one.

use std::collections::BTreeSet;

use super::amount::Amount;
use crate::results::{Price, Usage};
use crate::suite::Plan;

/// The output tokens that are reserved until a reply has been seen, if the model has no cap.
const LONGEST_REPLY: f64 = 128_000.0;
/// The output tokens that are added to the reserve after one reply. They fade with further ones.
const LONG_REPLY: f64 = 8_000.0;
/// More than any budget, for a model whose price only its replies will tell.
const UNKNOWN_USD: f64 = 1e9;
/// A request in flight may produce this many times what replies do in the time that it has taken.
const AGE_FACTOR: f64 = 6.0;
/// The most by which varied replies count as longer than their mean.
const MAX_SPREAD: f64 = 1.6;
/// Replies are trusted in the order of their requests. One in this many may be missing.
const REPLIES_PER_STRAGGLER: u64 = 17;

#[derive(Debug, Default)]
pub struct Account {
    /// The model's place in the plan.
    pub model: usize,
    /// The place of the first model of its pool.
    pub pool: usize,
    price: Option<Price>,
    token_cap: Option<f64>,
    /// The output tokens that another row of its pool reserves for a request.
    borrowed: Option<f64>,
    /// The size of the latest prompt.
    pub prompt_tokens: f64,
    /// The requests whose cost is known, and the squares of their costs.
    reported: Amount,
    squares: Amount,
    /// Requests that may have been billed, and reported no cost.
    pub unreported: u64,
    /// How many of the reported requests are a fair sample.
    trusted: u64,
    /// The reported requests that this process timed, and their seconds.
    timed: (Amount, f64),
    /// The number of the next request.
    next: u64,
    in_flight: BTreeSet<u64>,
    /// Sums over the requests in flight.
    held: Amount,
    starts: f64,
    pub failed: Usage,
}

/// What is held for one request in flight.
#[derive(Debug, Clone, Copy)]
pub struct Hold {
    number: u64,
    amount: Amount,
    /// In seconds on the ledger's clock.
    pub start: f64,
}

impl Account {
    pub fn new(plan: &Plan, model: usize) -> Self {
        let cap = plan.models.get(model).and_then(|it| it.spec.token_cap());
        Self {
            model,
            pool: plan.first_of_pool(model),
            price: plan.record.models[model].price,
            token_cap: cap.map(|cap| cap as f64),
            ..Self::default()
        }
    }

    /// The requests that may have been billed.
    pub fn requests(&self) -> u64 {
        self.reported.requests as u64 + self.unreported
    }

    /// A request that reported nothing counts double, since it is long replies that time out.
    /// Until a reply has been seen, it counts as one that reached the cap.
    pub fn spent(&self) -> Amount {
        let output = self.token_cap.unwrap_or(LONG_REPLY);
        let guess = || match self.price {
            Some(_) => self.with_output(output),
            None => Amount {
                usd: 0.0,
                ..self.with_output(output)
            },
        };
        let each = self.mean().map_or_else(guess, |mean| mean * 2.0);
        self.reported + each.one_request() * self.unreported as f64
    }

    pub fn mean(&self) -> Option<Amount> {
        let count = self.reported.requests;
        (count > 0.0).then(|| (self.reported * count.recip()).one_request())
    }

    /// How many times the mean a request may cost on average, for all that its replies show.
    pub fn doubt(&self) -> f64 {
        1.0 + 3.0 / self.trusted.max(1) as f64
    }

    /// What to hold for a new request.
    pub fn reserve(&self) -> Amount {
        if self.trusted == 0 {
            // This row's replies may be far longer than another's, so only one request borrows.
            let borrowed = self.borrowed.filter(|_| self.in_flight.len() <= 1);
            return self.within_cap(borrowed.unwrap_or(LONGEST_REPLY));
        }
        // A reply is in flight in proportion to its length, so the mean is weighted by cost.
        let weighted = (self.squares).combine(self.reported, |squares, sum| {
            squares / sum.max(f64::MIN_POSITIVE)
        });
        let trusted = self.trusted as f64;
        let unseen = self.within_cap(LONG_REPLY) * trusted.powi(-2);
        // The more replies vary, the more of their cost lies in long ones that have not come yet.
        let mean_tokens = self.reported.tokens / self.reported.requests;
        let spread = (weighted.tokens / mean_tokens.max(1.0)).clamp(1.0, MAX_SPREAD);
        (weighted * (2.0 * spread * spread + 8.0 / trusted) + unseen).one_request()
    }

    /// What it reserves, as output tokens, once its replies are a guide to other rows.
    pub fn tokens_to_lend(&self) -> Option<f64> {
        let reserve = (self.trusted > 0).then(|| self.reserve())?;
        let price = self.price.filter(|price| price.output > 0.0);
        Some(price.map_or(reserve.tokens, |price| 1e6 * reserve.usd / price.output))
    }

    pub fn borrow_reserve(&mut self, tokens: f64) {
        self.borrowed = Some(self.borrowed.unwrap_or(0.0).max(tokens));
    }

    /// What the requests in flight may cost, at `now` seconds.
    pub fn at_risk(&self, now: f64) -> Amount {
        let count = self.in_flight.len() as f64;
        if count == 0.0 {
            return Amount::default();
        }
        let (cost, seconds) = self.timed;
        let ages = (count * now - self.starts).max(0.0);
        let for_age = (cost * (AGE_FACTOR * ages / seconds.max(f64::EPSILON)))
            .combine(self.with_output(LONGEST_REPLY) * count, f64::min);
        Amount {
            requests: count,
            ..self.held.max(self.reserve() * count) + for_age
        }
    }

    pub fn hold(&mut self, now: f64) -> Hold {
        self.in_flight.insert(self.next);
        let hold = Hold {
            number: self.next,
            amount: self.reserve(),
            start: now,
        };
        self.next += 1;
        (self.held, self.starts) = (self.held + hold.amount, self.starts + now);
        hold
    }

    pub fn release(&mut self, hold: Hold) {
        self.in_flight.remove(&hold.number);
        (self.held, self.starts) = match self.in_flight.is_empty() {
            // Rounding errors must not pile up.
            true => (Amount::default(), 0.0),
            false => (self.held - hold.amount, self.starts - hold.start),
        };
        self.update_trust();
    }

    /// Counts a request with its cost, if that is known. One without `seconds` had no hold.
    pub fn count(&mut self, cost: Option<Amount>, seconds: Option<f64>) {
        let Some(cost) = cost else {
            self.unreported += 1;
            return;
        };
        self.reported = self.reported + cost;
        self.squares = self.squares + cost.combine(cost, |a, b| a * b);
        match seconds {
            Some(seconds) => self.timed = (self.timed.0 + cost, self.timed.1 + seconds),
            None => self.next += 1,
        }
        self.update_trust();
    }

    fn update_trust(&mut self) {
        let gaps = self.in_flight.iter().chain([&self.next]).zip(0..8u64);
        let before_gap = |(number, stragglers): (&u64, u64)| {
            number.saturating_sub(stragglers * REPLIES_PER_STRAGGLER)
        };
        let fair = gaps.map(before_gap).max().unwrap_or(0);
        self.trusted = self.trusted.max(fair.min(self.reported.requests as u64));
    }

    fn within_cap(&self, output: f64) -> Amount {
        self.with_output(output.min(self.token_cap.unwrap_or(output)))
    }

    /// A request whose reply has so many tokens.
    fn with_output(&self, output: f64) -> Amount {
        let (input, seen) = (self.prompt_tokens, self.reported);
        let usd = match self.price {
            Some(price) => (input * price.input + output * price.output) / 1e6,
            None if seen.requests > 0.0 => (input + output) * seen.usd / seen.tokens.max(1.0),
            None => UNKNOWN_USD,
        };
        Amount {
            requests: 1.0,
            tokens: input + output,
            usd,
        }
    }
}

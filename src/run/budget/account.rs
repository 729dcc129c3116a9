//! What one side of one row has spent, and the most that its next request can cost.

use super::amount::Amount;
use crate::results::{Price, Usage};
use crate::suite::{ModelIndex, Plan};

/// The output tokens that are reserved for a model with no cap.
const LONGEST_REPLY: u64 = 128_000;
/// What a failed request of such a model counts as, until the row has a reply.
const LONG_REPLY: u64 = 8_000;
/// More than any budget, for a model whose price only its replies will tell.
const UNKNOWN_USD: f64 = 1e9;

#[derive(Debug, Default)]
pub struct Account {
    price: Option<Price>,
    token_cap: Option<u64>,
    /// The most tokens that a prompt has had, or may have had.
    longest_prompt: u64,
    /// The requests whose cost is known.
    reported: Amount,
    /// Requests that may have been billed, and reported no cost.
    pub unreported: u64,
    pub failed: Usage,
}

impl Account {
    pub fn new(plan: &Plan, model: ModelIndex) -> Self {
        Self {
            price: plan.record.models[model].price,
            token_cap: plan.models.get(model.0).and_then(|it| it.spec.token_cap()),
            ..Self::default()
        }
    }

    /// The requests that may have been billed.
    pub fn requests(&self) -> u64 {
        self.reported.requests as u64 + self.unreported
    }

    pub fn spent(&self) -> Amount {
        // It is long replies that time out.
        let mut unreported = match (self.token_cap, self.mean()) {
            (Some(_), _) => self.reserve(),
            (None, Some(mean)) => (mean * 2.0).one_request(),
            (None, None) => self.with_output(LONG_REPLY),
        };
        if unreported.usd >= UNKNOWN_USD {
            unreported.usd = 0.0;
        }
        self.reported + unreported * self.unreported as f64
    }

    pub fn mean(&self) -> Option<Amount> {
        let count = self.reported.requests;
        (count > 0.0).then(|| (self.reported * count.recip()).one_request())
    }

    /// What is held for a request while it is in flight.
    pub fn reserve(&self) -> Amount {
        self.with_output(self.token_cap.unwrap_or(LONGEST_REPLY))
    }

    /// The part of the reserve that must be left for a request to start: all of it where it is a
    /// sure bound. Elsewhere it is a guess, which would leave much of the budget unspent.
    pub fn needed_to_start(&self) -> Amount {
        let mut needed = Amount::default().one_request();
        if self.token_cap.is_some() {
            needed = self.reserve();
        }
        if self.price.is_none() {
            needed.usd = 0.0;
        }
        needed
    }

    pub fn note_prompt(&mut self, tokens: u64) {
        self.longest_prompt = self.longest_prompt.max(tokens);
    }

    /// Counts a request with its cost, if that is known.
    pub fn count(&mut self, cost: Option<Amount>) {
        match cost {
            Some(cost) => self.reported = self.reported + cost,
            None => self.unreported += 1,
        }
    }

    /// A request whose reply has so many tokens.
    fn with_output(&self, output: u64) -> Amount {
        let (input, output) = (self.longest_prompt as f64, output as f64);
        let seen = self.reported;
        let usd = match self.price {
            Some(price) => {
                let input_price = price.input.max(price.cache_write.unwrap_or(0.0));
                (input * input_price + output * price.output) / 1e6
            }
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

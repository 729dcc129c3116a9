//! Keeps a run within its budget, however often it is resumed.

use std::sync::Mutex;

use crate::base::locked;
use crate::results::{Attempt, Budget, Message, Shard};

/// For a reply whose provider reports no tokens.
pub const CHARACTERS_PER_TOKEN: u64 = 3;

#[derive(Debug, Default)]
struct Spending {
    /// Answered requests, and those in flight.
    requests: u64,
    tokens: u64,
    usd: f64,
    has_unknown_cost: bool,
}

#[derive(Debug)]
pub struct Ledger {
    budget: Budget,
    spending: Mutex<Spending>,
}

impl Ledger {
    /// A shard gets its even share of the budget.
    pub fn new(mut budget: Budget, shard: Option<Shard>) -> Self {
        if let Some(Shard { index, count }) = shard {
            let (index, count) = (u64::from(index), u64::from(count));
            let share = |whole: u64| whole / count + u64::from(index <= whole % count);
            budget.requests = budget.requests.map(share);
            budget.tokens = budget.tokens.map(share);
            budget.usd = budget.usd.map(|usd| usd / count as f64);
        }
        let spending = Mutex::default();
        Self { budget, spending }
    }

    /// Counts a reply that was paid for before the run was resumed.
    pub fn carry_over(&self, attempt: &Attempt, prompt_bytes: u64) {
        locked(&self.spending).requests += attempt.usage.requests;
        self.settle(attempt, prompt_bytes);
    }

    /// Takes one request out of the budget, or says why there is none left.
    pub fn reserve(&self) -> Result<(), String> {
        let mut spending = locked(&self.spending);
        if let Some(cause) = self.exhausted(&spending) {
            return Err(cause);
        }
        if let Some(max) = self.budget.requests.filter(|max| spending.requests >= *max) {
            return Err(spent(format!("{max} requests")));
        }
        spending.requests += 1;
        Ok(())
    }

    /// Gives back a request that was not answered.
    pub fn release(&self) {
        locked(&self.spending).requests -= 1;
    }

    /// Counts what a reply took. Returns the cause if no further request may start, not even one
    /// that is reserved.
    pub fn settle(&self, attempt: &Attempt, prompt_bytes: u64) -> Option<String> {
        let usage = attempt.usage;
        if usage.requests == 0 {
            return None;
        }
        let tokens = usage.tokens().unwrap_or_else(|| {
            let reply_bytes =
                attempt.reply.len() + attempt.reasoning.as_ref().map_or(0, String::len);
            prompt_bytes.saturating_add(reply_bytes as u64) / CHARACTERS_PER_TOKEN
        });
        let mut spending = locked(&self.spending);
        spending.tokens = spending.tokens.saturating_add(tokens);
        spending.usd += usage.usd.unwrap_or(0.0);
        spending.has_unknown_cost |= usage.usd.is_none();
        self.exhausted(&spending)
    }

    /// Lets a resumed run try again, perhaps with a `price` that it lacked.
    pub fn forget_unknown_costs(&self) {
        locked(&self.spending).has_unknown_cost = false;
    }

    fn exhausted(&self, spending: &Spending) -> Option<String> {
        if self.budget.usd.is_some() && spending.has_unknown_cost {
            return Some(
                "a reply came with no usage or cost, so the budget in dollars cannot be kept; \
                 give the model a `price`, or give the budget in `requests`"
                    .to_owned(),
            );
        }
        // Sums of prices are a hair off.
        let usd = self.budget.usd.filter(|max| spending.usd + 1e-12 >= *max);
        let tokens = self.budget.tokens.filter(|max| spending.tokens >= *max);
        (usd.map(|max| format!("${max}")))
            .or(tokens.map(|max| format!("{max} tokens")))
            .map(spent)
    }
}

pub fn prompt_bytes(messages: &[Message]) -> u64 {
    messages.iter().map(|it| it.content.len() as u64).sum()
}

fn spent(limit: String) -> String {
    format!("the budget of {limit} is spent; raise `budget` in the suite to go on")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shares_of_a_budget_add_up_to_it() {
        let budget = Budget {
            requests: Some(10),
            ..Budget::default()
        };
        let granted = |index| {
            let ledger = Ledger::new(budget, Some(Shard { index, count: 4 }));
            std::iter::from_fn(|| ledger.reserve().ok()).count()
        };
        assert_eq!([1, 2, 3, 4].map(granted), [3, 3, 2, 2]);
    }
}

//! How a row's cost differs from that of an earlier row which had another prompt.

use crate::results::Usage;

/// The replies are taken to be as long as they were.
#[derive(Clone, Copy)]
pub struct PromptChange {
    /// The new prompt's length over the earlier one's.
    pub length: f64,
    /// Likewise for its `votes`.
    pub votes: f64,
}

impl PromptChange {
    pub const NONE: Self = Self {
        length: 1.0,
        votes: 1.0,
    };

    /// What replies that took `usage` and cost `usd` would cost with the new prompt.
    /// `input_price` is for a million tokens.
    pub fn cost(self, usd: f64, usage: Usage, input_price: Option<f64>) -> f64 {
        let input_usd = usage.input_tokens.unwrap_or(0) as f64 * input_price.unwrap_or(0.0) / 1e6;
        // The provider's cache may have made the input cheaper than its price.
        self.votes * (usd + (self.length - 1.0) * input_usd.min(usd))
    }
}

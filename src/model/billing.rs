//! What a provider says that an exchange took, and what that costs.

use serde_json::Value;

use super::backend::Fields;
use super::json;
use crate::results::{Price, Usage};

/// Writing to Anthropic's cache for an hour costs this many times the rate for input.
const HOUR_CACHE_FACTOR: f64 = 2.0;

/// The figures of one exchange, as far as the provider has reported them.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Reported {
    pub input: Option<u64>,
    /// Input tokens that were read from the provider's prompt cache.
    pub cache_read: Option<u64>,
    /// Input tokens that were written to it.
    pub cache_write: Option<u64>,
    /// The part of `cache_write` that Anthropic keeps for an hour.
    pub hour_cache_write: Option<u64>,
    /// Whether `input` leaves the cache's tokens out, as Anthropic's does.
    pub counts_cache_apart: bool,
    pub output: Option<u64>,
    /// The part of `output` that is reasoning.
    pub reasoning: Option<u64>,
    pub usd: Option<f64>,
}

impl Reported {
    /// Reads a `usage` in the form of any of OpenAI's APIs. What it leaves out stays as it was.
    pub fn add_openai(&mut self, usage: &Value) {
        let at = |path: &str| path.split('.').fold(usage, |value, key| &value[key]);
        let count = |paths: &[&str]| paths.iter().find_map(|path| json::count(at(path)));
        let mut input = count(&["prompt_tokens", "input_tokens"]);
        let visible = count(&["completion_tokens", "output_tokens"]);
        let total = count(&["total_tokens"]);
        // A gateway to Claude passes on Anthropic's figures, and may count them apart as it does.
        let claude_read = count(&["cache_read_input_tokens"]);
        let claude_write = count(&["cache_creation_input_tokens"]);
        let claude_cache = claude_read.unwrap_or(0) + claude_write.unwrap_or(0);
        if let Some(prompt) = input {
            let total_if_apart = prompt + claude_cache + visible.unwrap_or(0);
            if claude_cache > prompt || total == Some(total_if_apart) {
                input = Some(prompt + claude_cache);
            }
        }
        // Gemini and xAI leave reasoning out of `completion_tokens`, and bill it.
        let beyond_input = total
            .zip(input)
            .and_then(|(total, input)| total.checked_sub(input));
        let hidden = (beyond_input.zip(visible))
            .and_then(|(all, visible)| all.checked_sub(visible))
            .filter(|tokens| *tokens > 0);
        let reasoning = count(&[
            "completion_tokens_details.reasoning_tokens",
            "output_tokens_details.reasoning_tokens",
        ]);
        let cache_read = count(&[
            "prompt_tokens_details.cached_tokens",
            "input_tokens_details.cached_tokens",
            "prompt_cache_hit_tokens",
        ]);
        let cache_write = count(&[
            "prompt_tokens_details.cache_write_tokens",
            "input_tokens_details.cache_write_tokens",
        ]);
        self.input = input.or(self.input);
        self.output = visible.max(beyond_input).or(self.output);
        self.reasoning = reasoning.max(hidden).or(self.reasoning);
        self.cache_read = cache_read.max(claude_read).or(self.cache_read);
        self.cache_write = cache_write.max(claude_write).or(self.cache_write);
        self.usd = stated_cost(usage).or(self.usd);
    }

    /// Reads Anthropic's `usage`. A stream's figures are running totals, and an event may leave some out.
    pub fn add_anthropic(&mut self, usage: &Value) {
        self.counts_cache_apart = true;
        for (figure, count) in [
            (&mut self.input, &usage["input_tokens"]),
            (&mut self.cache_read, &usage["cache_read_input_tokens"]),
            (&mut self.cache_write, &usage["cache_creation_input_tokens"]),
            (
                &mut self.hour_cache_write,
                &usage["cache_creation"]["ephemeral_1h_input_tokens"],
            ),
            (&mut self.output, &usage["output_tokens"]),
            (
                &mut self.reasoning,
                &usage["output_tokens_details"]["thinking_tokens"],
            ),
        ] {
            *figure = json::count(count).max(*figure);
        }
        self.usd = stated_cost(usage).or(self.usd);
    }

    /// The usage of an answered request. The provider's own cost wins over `price`.
    pub fn usage(&self, price: Option<Price>) -> Usage {
        let (read, written) = (self.cache_read.unwrap_or(0), self.cache_write.unwrap_or(0));
        let apart = u64::from(self.counts_cache_apart) * (read + written);
        let (input, output) = match (self.input.map(|tokens| tokens + apart), self.output) {
            // Some gateways write zeros for what they do not know.
            (Some(0), Some(0)) => (None, None),
            known => known,
        };
        let priced = || {
            let price = price?;
            if price.input == 0.0 && price.output == 0.0 {
                return Some(0.0);
            }
            let input = input?;
            let read = read.min(input);
            let written = written.min(input - read);
            let for_an_hour = self.hour_cache_write.unwrap_or(0).min(written);
            let write_rate = price.cache_write.unwrap_or(price.input);
            let hour_rate = write_rate.max(HOUR_CACHE_FACTOR * price.input);
            let millionths = (input - read - written) as f64 * price.input
                + read as f64 * price.cached_input.unwrap_or(price.input)
                + (written - for_an_hour) as f64 * write_rate
                + for_an_hour as f64 * hour_rate
                + output? as f64 * price.output;
            Some(millionths / 1e6)
        };
        Usage {
            requests: 1,
            input_tokens: input,
            cached_input_tokens: input.zip(self.cache_read).map(|(all, part)| part.min(all)),
            output_tokens: output,
            reasoning_tokens: output.zip(self.reasoning).map(|(all, part)| part.min(all)),
            usd: self.usd.or_else(priced),
            ..Usage::default()
        }
    }

    /// The usage of a request that gave no reply, and may be billed all the same.
    pub fn failed_usage(&self, price: Option<Price>) -> Usage {
        Usage {
            requests: 0,
            failed: 1,
            ..self.usage(price)
        }
    }
}

/// The usage of a failed request of which nothing was reported.
pub fn unreported_failure() -> Usage {
    Reported::default().failed_usage(None)
}

/// Whether the model may have worked on a request that failed with this status. 503 and 529 mean
/// that the provider is overloaded, and turned the request away.
pub fn status_may_be_billed(status: u16) -> bool {
    matches!(status, 408 | 500..) && !matches!(status, 503 | 529)
}

/// The cost in dollars, which OpenRouter and xAI give.
fn stated_cost(usage: &Value) -> Option<f64> {
    const TICKS_PER_DOLLAR: f64 = 1e10;
    // With the user's own key at the host, OpenRouter's `cost` is only its fee.
    let upstream = json::amount(&usage["cost_details"]["upstream_inference_cost"])
        .filter(|_| usage["is_byok"] == true);
    let cost = json::amount(&usage["cost"]).map(|cost| cost + upstream.unwrap_or(0.0));
    cost.or(json::amount(&usage["cost_in_usd_ticks"]).map(|ticks| ticks / TICKS_PER_DOLLAR))
}

/// Says of each field that asks for output which is billed and never read, what it asks for.
pub fn wasted_output(fields: &Fields) -> Vec<String> {
    let is_function =
        |tool: &Value| matches!(tool["type"].as_str(), None | Some("function" | "custom"));
    let mut found = Vec::new();
    for (key, value) in fields {
        let items = json::items(value);
        let waste = match key.as_str() {
            "n" | "best_of" | "candidate_count" | "candidateCount"
                if json::count(value) > Some(1) =>
            {
                format!("asks for {value} replies to each request, and only one is read")
            }
            "tools" | "functions" if items.iter().any(is_function) => {
                "offers tools whose calls are never read as a move (the prompt option `answer: tool` does that)".to_owned()
            }
            "modalities" if items.iter().any(|kind| kind != "text") => {
                "asks for more than text, and only text is read".to_owned()
            }
            "prediction" => "predicts the reply, and each wrong token counts as output".to_owned(),
            _ => continue,
        };
        found.push(format!("`{key}` in `extra_body` {waste}"));
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const PRICE: Price = Price {
        input: 10.0,
        cached_input: Some(1.0),
        cache_write: Some(12.5),
        output: 50.0,
    };

    fn figures(usage: Usage) -> (Option<u64>, Option<u64>, Option<u64>, Option<f64>) {
        let (cached, reasoning) = (usage.cached_input_tokens, usage.reasoning_tokens);
        (usage.input_tokens, cached, reasoning, usage.usd)
    }

    fn openai(usage: Value, price: Price) -> Usage {
        let mut reported = Reported::default();
        reported.add_openai(&usage);
        reported.usage(Some(price))
    }

    #[test]
    fn each_api_gives_the_same_bill_for_the_same_tokens() {
        let cache = json!({"cached_tokens": 600, "cache_write_tokens": 200});
        let reasoning = json!({"reasoning_tokens": 80});
        let chat = json!({"prompt_tokens": 1000, "completion_tokens": 100,
            "prompt_tokens_details": cache, "completion_tokens_details": reasoning});
        let responses = json!({"input_tokens": 1000, "output_tokens": 100,
            "input_tokens_details": cache, "output_tokens_details": reasoning});
        let expected = (Some(1000), Some(600), Some(80), Some(0.0101));
        assert_eq!(figures(openai(chat.clone(), PRICE)), expected);
        assert_eq!(figures(openai(responses, PRICE)), expected);

        let mut anthropic = Reported::default();
        anthropic.add_anthropic(&json!({"input_tokens": 200, "output_tokens": 1,
            "cache_read_input_tokens": 600, "cache_creation_input_tokens": 200}));
        anthropic.add_anthropic(&json!({"output_tokens": 100}));
        assert_eq!(
            figures(anthropic.usage(Some(PRICE))),
            (Some(1000), Some(600), None, Some(0.0101))
        );

        let one_rate = Price {
            cached_input: None,
            cache_write: None,
            ..PRICE
        };
        assert_eq!(openai(chat, one_rate).usd, Some(0.015));
    }

    #[test]
    fn the_forms_of_other_providers_are_read() {
        for (usage, expected) in [
            (
                json!({"prompt_tokens": 100, "completion_tokens": 0, "prompt_cache_hit_tokens": 100}),
                (Some(100), Some(100), None, Some(0.0001)),
            ),
            (
                json!({"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 120}),
                (Some(100), None, Some(15), Some(0.002)),
            ),
            (
                json!({"cost_in_usd_ticks": 2_500_000_000_u64}),
                (None, None, None, Some(0.25)),
            ),
            (
                json!({"prompt_tokens": 100, "completion_tokens": 0, "prompt_cache_hit_tokens": 900}),
                (Some(100), Some(100), None, Some(0.0001)),
            ),
        ] {
            assert_eq!(figures(openai(usage, PRICE)), expected);
        }
    }

    #[test]
    fn only_unread_output_is_called_wasted() {
        let count = |fields: Value| wasted_output(fields.as_object().unwrap()).len();
        let read = json!({"n": 1, "modalities": ["text"], "tools": [{"type": "web_search"}]});
        assert_eq!(count(read), 0);
        let unread = json!({"n": 4, "modalities": ["text", "audio"], "tools": [{"name": "f"}]});
        assert_eq!(count(unread), 3);
    }
}

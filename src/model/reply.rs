//! A reply as it is gathered from either API, and whether it is the model's to answer for.

use serde_json::Value;

use super::json;
use super::secrets::Secrets;
use super::trouble::{Kind, Trouble};
use crate::results::{Attempt, Price, Usage};

const CUT_OFF: [&str; 5] = [
    "length",
    "max_tokens",
    "max_output_tokens",
    "model_length",
    "model_context_window_exceeded",
];
const BROKEN_OFF: [&str; 5] = [
    "error",
    "network_error",
    "insufficient_system_resource",
    "aborted",
    "abort",
];
const FILTERED: [&str; 8] = [
    "content_filter",
    "content_filtered",
    "safety",
    "recitation",
    "blocklist",
    "prohibited_content",
    "spii",
    "sensitive",
];

#[derive(Debug, Default, PartialEq)]
pub struct Reply {
    pub text: String,
    pub reasoning: String,
    pub refusal: String,
    /// Whether it held something else of the model's making: a tool call, or hidden reasoning.
    pub other_output: bool,
    pub finish_reason: Option<String>,
    pub input_tokens: Option<u64>,
    /// Input tokens that Anthropic counts apart: read from its cache, and written to it.
    pub cache_tokens: [u64; 2],
    pub output_tokens: Option<u64>,
    pub usd: Option<f64>,
    /// An error that came with the status 200.
    pub error: Option<Value>,
}

impl Reply {
    /// Adds a `content` value: a string, a part, or a list of parts.
    pub fn add_content(&mut self, content: &Value) {
        match content {
            Value::String(text) => self.text += text,
            Value::Number(number) => self.text += &number.to_string(),
            Value::Array(parts) => parts.iter().for_each(|part| self.add_content(part)),
            Value::Object(_) => match content["type"].as_str() {
                Some("text" | "text_delta" | "output_text") | None => {
                    add_text(&mut self.text, &content["text"])
                }
                Some("thinking" | "thinking_delta" | "reasoning") => {
                    add_text(
                        &mut self.reasoning,
                        content.get("thinking").unwrap_or(content),
                    );
                }
                Some("refusal") => add_text(&mut self.refusal, &content["refusal"]),
                Some(_) => self.other_output = true,
            },
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// Notes the `error` of a body, an event or a choice. It does not undo a finished reply.
    pub fn note_error(&mut self, holder: &Value) {
        let error = &holder["error"];
        let is_set = json::text(error).is_some()
            || error
                .as_object()
                .is_some_and(|fields| fields.values().any(|field| !field.is_null()));
        if is_set && (self.finish_reason.is_none() || self.finished_by(&BROKEN_OFF)) {
            self.error
                .get_or_insert_with(|| serde_json::json!({"error": error}));
        }
    }

    pub fn size(&self) -> usize {
        self.text.len() + self.reasoning.len() + self.refusal.len()
    }

    /// Fails if what arrived is the provider's doing. Such a reply must not count against the model.
    pub fn check(&self) -> Result<(), Trouble> {
        let reason = self.finish_reason.as_deref().unwrap_or_default();
        if self.finished_by(&BROKEN_OFF) {
            return Err(
                Trouble::new(Kind::Passing, "the provider broke the reply off").quoting(reason),
            );
        }
        if self.finished_by(&FILTERED) {
            return Err(
                Trouble::new(Kind::Filtered, "the provider's filter stopped the reply")
                    .quoting(reason),
            );
        }
        // A model that chooses to say nothing still finishes, and spends a token on that.
        let is_silent =
            self.text.trim().is_empty() && self.size() == self.text.len() && !self.other_output;
        let never_ran = reason.is_empty() || self.output_tokens == Some(0);
        if is_silent && never_ran && !self.finished_by(&CUT_OFF) {
            return Err(Trouble::new(
                Kind::Passing,
                "the provider sent no output from the model",
            ));
        }
        Ok(())
    }

    pub fn into_attempt(self, price: Option<Price>, secrets: &Secrets, ms: u64) -> Attempt {
        let (usage, truncated) = (self.usage(price), self.finished_by(&CUT_OFF));
        let unless_empty = |text: String| (!text.is_empty()).then(|| secrets.clean(text));
        Attempt {
            reply: secrets.clean(self.text),
            reasoning: unless_empty(self.reasoning),
            refusal: unless_empty(self.refusal),
            finish_reason: self.finish_reason.map(|reason| secrets.quote(&reason)),
            truncated,
            usage,
            ms,
            ..Attempt::default()
        }
    }

    fn usage(&self, price: Option<Price>) -> Usage {
        let input = self
            .input_tokens
            .map(|tokens| tokens + self.cache_tokens.iter().sum::<u64>());
        let (input_tokens, output_tokens) = match (input, self.output_tokens) {
            // Some gateways write zeros for what they do not know.
            (Some(0), Some(0)) => (None, None),
            known => known,
        };
        let priced = || {
            let price = price?;
            Some((input_tokens? as f64 * price.input + output_tokens? as f64 * price.output) / 1e6)
        };
        Usage {
            requests: 1,
            cached: 0,
            input_tokens,
            output_tokens,
            usd: self.usd.or_else(priced),
        }
    }

    /// Gemini's words come in capitals, and at times as `content_filter: RECITATION`.
    fn finished_by(&self, reasons: &[&str]) -> bool {
        let word = self
            .finish_reason
            .as_deref()
            .and_then(|reason| reason.split(':').next());
        word.is_some_and(|word| {
            reasons
                .iter()
                .any(|reason| reason.eq_ignore_ascii_case(word))
        })
    }
}

/// Adds a string, or the text of a part or of a list of parts.
pub fn add_text(to: &mut String, value: &Value) {
    match value {
        Value::String(text) => *to += text,
        Value::Array(parts) => parts.iter().for_each(|part| add_text(to, part)),
        Value::Object(part) => {
            if let Some(text) = part.get("text").or(part.get("summary")) {
                add_text(to, text);
            }
        }
        _ => {}
    }
}

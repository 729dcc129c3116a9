//! A reply as it is gathered from either API, and whether it is the model's to answer for.

use serde_json::Value;

use super::json;
use super::secrets::Secrets;
use super::trouble::{Kind, Trouble, error_in, reports_output_limit};
use crate::results::{Attempt, Price, Usage};

/// What a provider's word for the end of a reply means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Ending {
    Normal,
    /// A token limit, or the server's guard against loops, cut the model off.
    Truncated,
    /// The model's text broke its schema or the form of a tool call.
    Malformed,
    /// The provider failed before the model was done.
    Aborted,
    Filtered,
}

impl Ending {
    /// Gemini's words come in capitals, and at times as `content_filter: RECITATION`.
    fn of(reason: Option<&str>) -> Self {
        let word = reason.and_then(|reason| reason.split(':').next());
        match word.unwrap_or_default().to_lowercase().as_str() {
            "length"
            | "max_tokens"
            | "max_output_tokens"
            | "model_length"
            | "model_context_window_exceeded"
            | "repetition" => Self::Truncated,
            "schema_enforcement_failed"
            | "json_validate_failed"
            | "tool_use_failed"
            | "output_parse_failed"
            | "malformed_function_call" => Self::Malformed,
            "error" | "network_error" | "insufficient_system_resource" | "aborted" | "abort" => {
                Self::Aborted
            }
            "content_filter" | "content_filtered" | "safety" | "recitation" | "blocklist"
            | "prohibited_content" | "spii" | "sensitive" | "refusal" => Self::Filtered,
            _ => Self::Normal,
        }
    }
}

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
    /// The body of an error, which may have come with the status 200.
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

    /// Adds a whole message, which `read` reads. A stream may end with one that
    /// repeats what its events have said.
    pub fn add_whole(&mut self, read: impl FnOnce(&mut Self)) {
        let take = |reply: &mut Self| {
            [&mut reply.text, &mut reply.reasoning, &mut reply.refusal].map(std::mem::take)
        };
        let mut texts = take(self);
        read(self);
        for (streamed, whole) in texts.iter_mut().zip(take(self)) {
            if whole.trim_start().starts_with(streamed.trim()) {
                streamed.clear();
            }
            *streamed += &whole;
        }
        [self.text, self.reasoning, self.refusal] = texts;
    }

    /// Notes a finish reason. A later `stop` does not undo one such as `length`.
    pub fn finish(&mut self, reason: &Value) {
        if let Some(reason) = json::text(reason).filter(|_| self.ending() == Ending::Normal) {
            self.finish_reason = Some(reason.to_owned());
        }
    }

    /// Notes the `error` of a body, an event or a choice. It does not undo a finished reply.
    pub fn note_error(&mut self, holder: &Value) {
        let is_open = self.finish_reason.is_none() || self.ending() == Ending::Aborted;
        if is_open && self.error.is_none() {
            self.error = json::error(holder);
        }
    }

    pub fn size(&self) -> usize {
        self.text.len() + self.reasoning.len() + self.refusal.len()
    }

    /// Fails if what arrived is the provider's doing. Such a reply must not count against the model.
    /// Some errors report the model's own failure, and become a reply that the referee rejects.
    pub fn check(mut self, classify: impl FnOnce(&Value) -> Trouble) -> Result<Self, Trouble> {
        if let Some(body) = self.error.take() {
            let (error, trouble) = (error_in(&body), classify(&body));
            let codes = [&error["code"], &error["metadata"]["provider_code"]];
            let malformed = (codes.map(Value::as_str).into_iter())
                .find(|code| Ending::of(*code) == Ending::Malformed);
            let filled_the_window = trouble.kind == Kind::ContextWindow && self.size() > 0;
            self.finish_reason = match malformed {
                Some(code) => code.map(str::to_owned),
                None if filled_the_window || reports_output_limit(error) => Some("length".into()),
                None => return Err(self.with_filtered_text(trouble)),
            };
            if let Some(text) = json::text(&error["failed_generation"]) {
                text.clone_into(&mut self.text);
            }
        }
        let reason = self.finish_reason.as_deref().unwrap_or_default();
        match self.ending() {
            Ending::Normal => {}
            Ending::Truncated | Ending::Malformed => return Ok(self),
            Ending::Aborted => {
                return Err(
                    Trouble::new(Kind::Passing, "the provider broke the reply off").quoting(reason),
                );
            }
            Ending::Filtered => {
                let trouble =
                    Trouble::new(Kind::Filtered, "the provider's filter stopped the reply");
                return Err(self.with_filtered_text(trouble.quoting(reason)));
            }
        }
        // A model that chooses to say nothing still finishes, and spends a token on that.
        let is_silent =
            self.text.trim().is_empty() && self.size() == self.text.len() && !self.other_output;
        let never_ran = reason.is_empty() || self.output_tokens == Some(0);
        if is_silent && never_ran {
            return Err(Trouble::new(
                Kind::Passing,
                "the provider sent no output from the model",
            ));
        }
        Ok(self)
    }

    pub fn into_attempt(self, price: Option<Price>, secrets: &Secrets, ms: u64) -> Attempt {
        let (usage, ending) = (self.usage(price), self.ending());
        let unless_empty = |text: String| (!text.is_empty()).then(|| secrets.clean(text));
        Attempt {
            reply: secrets.clean(self.text),
            reasoning: unless_empty(self.reasoning),
            refusal: unless_empty(self.refusal),
            finish_reason: self.finish_reason.map(|reason| secrets.quote(&reason)),
            truncated: ending == Ending::Truncated,
            malformed: ending == Ending::Malformed,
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

    fn ending(&self) -> Ending {
        Ending::of(self.finish_reason.as_deref())
    }

    /// A filtered reply is in no episode, so the fault's message is its only record.
    fn with_filtered_text(&self, mut trouble: Trouble) -> Trouble {
        for (label, text) in [
            ("the explanation", &self.refusal),
            ("the unplayed reply", &self.text),
        ] {
            if trouble.kind == Kind::Filtered && !text.is_empty() {
                trouble.said += &format!("; {label}: {text}");
            }
        }
        trouble
    }
}

/// Sets the flags of an attempt that follow from its finish reason.
pub fn mark_ending(attempt: &mut Attempt) {
    let ending = Ending::of(attempt.finish_reason.as_deref());
    attempt.truncated |= ending == Ending::Truncated;
    attempt.malformed |= ending == Ending::Malformed;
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

//! What the user is told about a failed request. The provider's words are cleaned of keys here.

use super::ModelSpec;
use super::backend::Api;
use super::connection::{proxy_variable, tls_advice};
use super::error::{ErrorKind::*, ProviderError};
use super::prefill::Prefill;
use super::spec::Destination;
use crate::base::text::printable;

impl ProviderError {
    /// What happened, with the provider's words.
    pub fn summary(&self, spec: &ModelSpec) -> String {
        match spec.secrets.quote(&self.quote) {
            quote if quote.is_empty() => self.cause.clone(),
            quote => format!("{}: \"{quote}\"", self.cause),
        }
    }

    /// What happened and what to do, with a note between them that may be empty.
    pub fn explain(&self, spec: &ModelSpec, note: &str) -> String {
        let mut sentences = vec![self.summary(spec), note.to_owned(), self.advice(spec)];
        sentences.retain(|sentence| !sentence.is_empty());
        sentences.join(". ")
    }

    fn advice(&self, spec: &ModelSpec) -> String {
        let (address, model) = (printable(spec.whereabouts()), printable(&spec.record.model));
        match self.kind {
            Transient | Unreachable if spec.record.command.is_some() => format!("Try `{address}` by itself; --debug-http shows its input"),
            BadParameter | WrongAddress | Refused if self.quote.contains("v1/responses") && spec.api() == Api::Chat => "Set `api = \"responses\"` in the model file".into(),
            Transient => format!("Check {address}, or raise `retries` in the model file"),
            TimedOut => "If the model needs longer, raise `timeout_seconds` in the model file".into(),
            Unreachable if let Destination::Http(url) = &spec.destination && let Some(variable) = proxy_variable(url) => format!("Check the proxy in {variable}, and that a server is running at {address}"),
            Unreachable => format!("Check that a server is running at {address}"),
            RateLimited => "Resume later, or lower `rate_limit_rpm` or `concurrency` in the model file".into(),
            ContextWindow | RequestTooLarge => "The request is too long for this model: shorten the prompt or the token cap, or allow such faults with `max_fault_rate`".into(),
            Filtered => "Reword the prompt, or allow such faults with `max_fault_rate`".into(),
            ReplyTooLarge => "Set a token cap in `extra_body`, or allow such faults with `max_fault_rate`".into(),
            Refused => "Look at the request with --debug-http, or allow such faults with `max_fault_rate`".into(),
            BadKey => match (&spec.key_variable, &spec.key) {
                (Some(variable), _) => format!("Check the key in {variable}, and that it may use {model}"),
                (None, Ok(Some(_))) => format!("Check the key in the model file, and that it may use {model}"),
                (None, _) => "No key was sent: name its variable with `api_key_env` in the model file".into(),
            },
            NoCredit => "Add credit or raise the spending limit at the provider".into(),
            DailyQuota => "The quota for the day is used up: resume when it is renewed".into(),
            BadParameter if self.quote.contains("stream_options") => "To leave that field out, set `stream_options = false` in `extra_body`".into(),
            PrefillNotContinued if spec.prefill() == Prefill::Unknown => "Name the server's `provider` in the model file, such as `vllm` or `sglang`, or use a prompt without a `prefill` block".into(),
            PrefillNotContinued => "Use a prompt without a `prefill` block for this model".into(),
            BadParameter => "Check `model` and `extra_body` in the model file".into(),
            BadSchema => "This model does not take a schema for its reply: set `structured_output: false` in the task".into(),
            BadTls => tls_advice(&self.quote, &address),
            WrongAddress => format!("Check the address, {address} (most end in /v1), and the model's id, {model}"),
        }
    }
}

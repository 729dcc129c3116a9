//! A reply as a backend gathers it, and whether a bad ending is the model's or the provider's.

use serde_json::{Value, json};

use super::backend::{Backend, Fields};
use super::billing::Reported;
use super::echo::{BLANK_REASONING, REASONING_CONTENT};
use super::ending::Ending;
use super::error::classify::{error_in, garbled_call, reports_output_limit};
use super::error::{ErrorKind, ProviderError};
use super::json;
use super::secrets::Secrets;
use crate::base::text::excerpt;
use crate::results::{Attempt, Price, Served, ToolCall};

pub const MAX_REPLY_BYTES: usize = 16 << 20;
/// The limit on each name in `served`.
const MAX_NAME_LENGTH: usize = 200;

#[derive(Debug, Default, PartialEq)]
pub struct Reply {
    pub text: String,
    pub reasoning: String,
    pub refusal: String,
    /// Whether the model wrote anything else, such as a tool call or hidden reasoning.
    pub other_output: bool,
    pub finish_reason: Option<String>,
    pub calls: Vec<GatheredCall>,
    /// The blocks or items of the message, and its other members, from which a backend makes the echo.
    pub raw_parts: Vec<Value>,
    pub raw_members: Fields,
    pub echo: Option<Value>,
    /// Whether the server is known to put the prefill before what the model adds.
    pub repeats_prefill: bool,
    pub served: Served,
    pub reported: Reported,
    /// The body of an error, which may have come with the status 200.
    pub error: Option<Value>,
}

/// A tool call, while its pieces arrive.
#[derive(Debug, Default, PartialEq)]
pub struct GatheredCall {
    pub call: ToolCall,
    /// The number by which a stream refers to it.
    pub index: Option<u64>,
    /// What the provider attached to it, and wants back.
    pub extra: Value,
}

impl Reply {
    /// Lets `read` add a whole message. If it repeats what a stream has said, it counts once.
    pub fn add_whole(&mut self, read: impl FnOnce(&mut Self)) {
        let take = |reply: &mut Self| {
            [&mut reply.text, &mut reply.reasoning, &mut reply.refusal].map(std::mem::take)
        };
        let mut texts = take(self);
        let calls = std::mem::take(&mut self.calls);
        self.raw_parts.clear();
        self.raw_members.clear();
        read(self);
        if self.calls.is_empty() {
            self.calls = calls;
        }
        for (streamed, whole) in texts.iter_mut().zip(take(self)) {
            if whole.trim_start().starts_with(streamed.trim()) {
                streamed.clear();
            }
            *streamed += &whole;
        }
        [self.text, self.reasoning, self.refusal] = texts;
    }

    pub fn start_call(&mut self, index: Option<u64>) -> &mut GatheredCall {
        self.other_output = true;
        self.calls.push_mut(GatheredCall {
            index,
            ..GatheredCall::default()
        })
    }

    pub fn keep_echo(&mut self, backend: &dyn Backend) {
        let has_answer = !self.text.trim().is_empty() || !self.calls.is_empty();
        let reasoning = self.raw_members.get(REASONING_CONTENT);
        // APIs refuse to take back reasoning that was cut off, or that led to no answer. DeepSeek
        // wants its field all the same.
        self.echo = match self.ending() {
            Ending::Normal if has_answer => backend.echo(self),
            Ending::Normal => reasoning.map(|text| json!({REASONING_CONTENT: text})),
            _ => reasoning.map(|_| json!({REASONING_CONTENT: BLANK_REASONING})),
        };
    }

    /// Notes what a response, or an event of its stream, names as its source.
    pub fn note_served(&mut self, holder: &Value) {
        for (known, key) in [
            (&mut self.served.model, "model"),
            (&mut self.served.system_fingerprint, "system_fingerprint"),
            (&mut self.served.provider, "provider"),
        ] {
            if let Some(named) = json::text(&holder[key]) {
                *known = Some(named.to_owned());
            }
        }
    }

    /// Notes a finish reason. A later `stop` does not undo one such as `length`.
    pub fn finish(&mut self, reason: &Value) {
        if let Some(reason) = json::text(reason).filter(|_| self.ending() == Ending::Normal) {
            self.finish_reason = Some(reason.to_owned());
        }
    }

    /// Notes the host's own finish reason, which a router may have turned into `stop` or `error`.
    pub fn finish_as_host_says(&mut self, reason: &Value) {
        let Some(reason) = json::text(reason) else {
            return;
        };
        if self.finish_reason.is_none() || self.ending().yields_to(Ending::of(Some(reason))) {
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
        let open_call = self.calls.last().map_or(0, |it| it.call.arguments.len());
        self.text.len() + self.reasoning.len() + self.refusal.len() + open_call
    }

    /// Fails if the provider spoiled the reply, which then must not count against the model.
    /// Some errors report the model's own failure, and become a reply that the referee rejects.
    pub fn check(
        mut self,
        classify: impl FnOnce(&Value) -> ProviderError,
    ) -> Result<Self, ProviderError> {
        let reason = self.finish_reason.clone().unwrap_or_default();
        let transient = |cause, quote| ProviderError::new(ErrorKind::Transient, cause, quote);
        let mut error = match (self.error.take(), self.ending()) {
            // An error beside this ending only repeats it.
            (_, Ending::Malformed) => return Ok(self),
            (Some(body), _) => {
                let error = classify(&body);
                if self.adopt_as_ending(error_in(&body), error.kind) {
                    return Ok(self);
                }
                error
            }
            (None, Ending::Aborted) => transient("the provider broke the reply off", &reason),
            (None, Ending::Filtered) => {
                let cause = "the provider's filter stopped the reply";
                ProviderError::new(ErrorKind::Filtered, cause, &reason)
            }
            (None, Ending::Normal) if self.never_ran() => {
                transient("the provider sent no output from the model", "")
            }
            (None, _) => return Ok(self),
        };
        // A filtered reply is in no episode, so the fault's message is its only record.
        for (label, text) in [("explanation", self.refusal), ("unplayed reply", self.text)] {
            if error.kind == ErrorKind::Filtered && !text.is_empty() {
                error.quote += &format!("; the {label}: {text}");
            }
        }
        Err(error)
    }

    /// If `error` reports the model's own failure, makes it the finish reason and returns true.
    fn adopt_as_ending(&mut self, error: &Value, kind: ErrorKind) -> bool {
        if let Some(written) = garbled_call(error) {
            self.finish_reason = Some("malformed_function_call".to_owned());
            self.text += written;
            return true;
        }
        let mut codes = [&error["code"], &error["metadata"]["provider_code"]].into_iter();
        let filled_the_window = kind == ErrorKind::ContextWindow && self.size() > 0;
        self.finish_reason = match codes.find(|code| Ending::of(code.as_str()) == Ending::Malformed)
        {
            Some(code) => code.as_str().map(str::to_owned),
            None if filled_the_window || reports_output_limit(error) => Some("length".into()),
            None => return false,
        };
        if let Some(text) = json::text(&error["failed_generation"]) {
            text.clone_into(&mut self.text);
        }
        true
    }

    /// A model that chooses to say nothing still finishes, and spends a token on that.
    fn never_ran(&self) -> bool {
        let is_silent =
            self.text.trim().is_empty() && self.size() == self.text.len() && !self.other_output;
        is_silent && (self.finish_reason.is_none() || self.reported.output == Some(0))
    }

    pub fn into_attempt(self, price: Option<Price>, secrets: &Secrets, ms: u64) -> Attempt {
        let (usage, ending) = (self.reported.usage(price), self.ending());
        let clean_call = |(place, GatheredCall { call, .. })| ToolCall {
            // A result must name its call, and some servers give none an id.
            id: if call.id.is_empty() {
                format!("call_{place}")
            } else {
                secrets.clean(call.id)
            },
            name: secrets.clean(call.name),
            arguments: secrets.clean(call.arguments),
        };
        let clean_echo = |echo: Value| serde_json::from_str(&secrets.clean(echo.to_string())).ok();
        let unless_empty = |text: String| (!text.is_empty()).then(|| secrets.clean(text));
        let clean_name =
            |name: Option<String>| name.map(|name| excerpt(&secrets.clean(name), MAX_NAME_LENGTH));
        Attempt {
            served: Served {
                model: clean_name(self.served.model),
                system_fingerprint: clean_name(self.served.system_fingerprint),
                provider: clean_name(self.served.provider),
            },
            reply: secrets.clean(self.text),
            reasoning: unless_empty(self.reasoning),
            refusal: unless_empty(self.refusal),
            tool_calls: self.calls.into_iter().enumerate().map(clean_call).collect(),
            echo: self.echo.and_then(clean_echo),
            finish_reason: self.finish_reason.map(|reason| secrets.quote(&reason)),
            truncated: ending == Ending::Truncated,
            malformed: ending == Ending::Malformed,
            usage,
            ms,
            ..Attempt::default()
        }
    }

    fn ending(&self) -> Ending {
        Ending::of(self.finish_reason.as_deref())
    }
}

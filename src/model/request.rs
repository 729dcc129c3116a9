//! What a model is asked. These types are neither an API's wire form nor a run's records.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::Seed;
use crate::results::{Role, ToolCall};

#[derive(Debug, Clone, Default)]
pub struct Request<'a> {
    pub conversation: Vec<Message<'a>>,
    /// A JSON schema that the reply must follow.
    pub reply_schema: Option<Value>,
    /// A tool that the model may call. It is offered, and not forced.
    pub tool: Option<Tool>,
    /// The start of the reply. The attempt's `reply` begins with it.
    pub prefill: Option<&'a str>,
    /// Whether later moves will extend this conversation, so that the provider should cache it.
    pub continues: bool,
    pub sample: Sample,
}

/// Tells apart requests that may be equal, and should still get replies of their own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Sample {
    /// The game, the repeat or the trial, counted from 0.
    pub round: u32,
    /// Counted from 0.
    pub vote: usize,
}

impl Sample {
    /// The first sample keeps the user's seed. Any other gets 31 bits, which every server takes.
    pub(super) fn seed_from(self, given: u64) -> u64 {
        if self == Self::default() {
            return given;
        }
        let seed = Seed::new(given)
            .numbered(self.round.into())
            .numbered(self.vote as u64);
        seed.rng().next_u64() >> 33
    }
}

#[derive(Debug, Clone)]
pub struct Message<'a> {
    pub role: Role,
    pub parts: Vec<Part<'a>>,
    /// For a reply of this model: the `echo` of its attempt. The text that is sent is still that of the parts.
    pub echo: Option<&'a Value>,
}

/// One piece of a message. Each backend writes each kind in its API's own way.
#[derive(Debug, Clone)]
pub enum Part<'a> {
    Text(&'a str),
    /// A PNG file, in a user's message.
    Image(&'a [u8]),
    /// In an assistant's message. The next message must hold a result for each call.
    ToolCall(&'a ToolCall),
    /// In a user's message, before its other parts.
    ToolResult {
        call_id: &'a str,
        text: &'a str,
    },
}

#[derive(Debug, Clone)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// A JSON schema of an object.
    pub parameters: Value,
}

/// What a prompt's requests will hold, beyond a system message, a user's message and retries.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Features {
    /// Example turns, or the turns of earlier moves.
    pub turns: bool,
    pub image: bool,
    pub tool: bool,
    pub reply_schema: bool,
    pub prefill: bool,
}

impl Features {
    /// Names a feature that plain text cannot carry, if there is one.
    pub(super) fn beyond_text(self) -> Option<&'static str> {
        let named = [
            (self.image, "an image"),
            (self.tool, "a tool"),
            (self.reply_schema, "structured output"),
        ];
        (named.into_iter()).find_map(|(is_used, name)| is_used.then_some(name))
    }
}

/// What reading a response needs to know of its request, which another process may have sent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) prefill: Option<String>,
    /// Whether the reply may be sent back whole, and so needs its `echo`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) echo: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) schema: bool,
}

impl Reading {
    pub fn of(request: &Request<'_>) -> Self {
        Self {
            prefill: request.prefill.map(str::to_owned),
            echo: request.continues || request.tool.is_some(),
            schema: request.reply_schema.is_some(),
        }
    }
}

impl<'a> Message<'a> {
    pub fn new(role: Role, parts: Vec<Part<'a>>) -> Self {
        let echo = None;
        Self { role, parts, echo }
    }
}

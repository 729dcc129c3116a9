//! What a model is asked. These types are neither an API's wire form nor a run's records.

use serde_json::Value;

use crate::results::{self, Role};

#[derive(Debug, Clone)]
pub struct Request<'a> {
    pub(super) conversation: Vec<Message<'a>>,
    /// A JSON schema that the reply must follow.
    pub(super) reply_schema: Option<Value>,
}

#[derive(Debug, Clone)]
pub struct Message<'a> {
    pub role: Role,
    pub parts: Vec<Part<'a>>,
}

/// One piece of a message. Each backend writes each kind in its API's own way.
#[derive(Debug, Clone)]
pub enum Part<'a> {
    Text(&'a str),
}

impl<'a> Request<'a> {
    pub fn new(messages: &'a [results::Message], reply_schema: Option<&Value>) -> Self {
        let conversation = messages.iter().map(|message| Message {
            role: message.role,
            parts: vec![Part::Text(&message.content)],
        });
        Self {
            conversation: conversation.collect(),
            reply_schema: reply_schema.cloned(),
        }
    }
}

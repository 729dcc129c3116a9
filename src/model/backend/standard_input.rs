//! The forms in which a command gets the conversation. Its output is the reply's text.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Api, ApiInfo, Backend, Chat, Fields, add_text, plain_text};
use crate::model::reply::Reply;
use crate::model::request::{Features, Request};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StandardInput {
    /// The messages' texts, with a blank line between them.
    #[default]
    Text,
    /// The body of a chat request.
    Json,
}

impl Backend for StandardInput {
    fn info(&self) -> ApiInfo {
        ApiInfo {
            api: Api::Command,
            ..Chat.info()
        }
    }

    fn refuses(&self, features: Features, _: &Fields) -> Option<&'static str> {
        match self {
            Self::Text => features.beyond_text(),
            Self::Json => features.tool.then_some("a tool"),
        }
    }

    /// The text is given as a JSON string.
    fn encode(&self, body: Fields, request: &Request<'_>) -> Value {
        match self {
            Self::Text => plain_text(request, |_| true).into(),
            Self::Json => Chat.encode(body, request),
        }
    }

    fn decode(&self, output: &Value, reply: &mut Reply) -> bool {
        add_text(&mut reply.text, output);
        true
    }
}

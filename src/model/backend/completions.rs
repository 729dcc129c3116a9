//! OpenAI's first API, `/v1/completions`, with which a base model continues a text.

use serde_json::Value;

use super::{Api, ApiInfo, Backend, Chat, Fields, plain_text};
use crate::model::reply::Reply;
use crate::model::request::{Features, Request};
use crate::results::Role;

pub struct Completions;

impl Backend for Completions {
    fn info(&self) -> ApiInfo {
        ApiInfo {
            api: Api::Completions,
            path: "/completions",
            prompt_field: "prompt",
            ..Chat.info()
        }
    }

    fn add_defaults(&self, fields: &mut Fields) {
        Chat.add_defaults(fields);
    }

    fn warnings(&self, fields: &Fields) -> Vec<String> {
        let mut warnings = Vec::new();
        if !fields.contains_key("max_tokens") {
            let uncapped = "without `max_tokens` in `extra_body`, some servers end a completion \
                            after 16 tokens, and others only when the context window is full";
            warnings.push(uncapped.to_owned());
        }
        if fields.get("echo").is_some_and(|echo| echo == true) {
            let echoed = "with `echo` in `extra_body`, the prompt is read as part of the reply";
            warnings.push(echoed.to_owned());
        }
        warnings
    }

    fn refuses(&self, features: Features, _: &Fields) -> Option<&'static str> {
        let turns = features
            .turns
            .then_some("example turns or a game's conversation");
        features.beyond_text().or(turns)
    }

    /// A base model knows no roles, so the system message is not sent.
    fn encode(&self, mut body: Fields, request: &Request<'_>) -> Value {
        let prompt = plain_text(request, |role| role != Role::System);
        body.insert("prompt".to_owned(), prompt.into());
        body.into()
    }

    fn decode(&self, piece: &Value, reply: &mut Reply) -> bool {
        Chat.decode(piece, reply)
    }
}

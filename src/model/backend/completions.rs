//! OpenAI's first API, `/v1/completions`, with which a base model continues a text.

use serde_json::Value;

use super::{Api, ApiInfo, Backend, Chat, Fields, plain_text};
use crate::base::InputError;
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

    fn check_field(&self, key: &str, value: &Value) -> Result<(), InputError> {
        if key == "echo" && value == true {
            return Err(
                InputError::new("would have the prompt read as the reply").help("remove it")
            );
        }
        Ok(())
    }

    fn warnings(&self, fields: &Fields) -> Vec<String> {
        if fields.contains_key("max_tokens") {
            return Vec::new();
        }
        let uncapped = "without `max_tokens` in `extra_body`, some servers end a completion \
                        after 16 tokens, and others only when the context window is full";
        vec![uncapped.to_owned()]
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

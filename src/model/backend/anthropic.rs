//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{ApiInfo, Backend, Fields, add_content, encode_content, encode_messages};
use crate::model::json;
use crate::model::reply::Reply;
use crate::model::request::{Part, Request};
use crate::results::Role;

/// The API requires a cap, and has no default of its own.
const DEFAULT_MAX_TOKENS: u32 = 16_000;

pub struct Anthropic;

impl Backend for Anthropic {
    fn info(&self) -> ApiInfo {
        ApiInfo {
            name: "anthropic",
            // Anthropic's own clients take the address without its version.
            base_suffix: "/v1",
            path: "/messages",
            key_header: "x-api-key",
            headers: &[("anthropic-version", "2023-06-01")],
        }
    }

    fn add_defaults(&self, fields: &mut Fields) {
        (fields.entry("max_tokens")).or_insert(DEFAULT_MAX_TOKENS.into());
    }

    /// Anthropic takes no bound on a number or a length, except a `minItems` of 0 or 1. The game
    /// checks each reply in any case.
    fn adapt_schema(&self, schema: &mut Value) {
        match schema {
            Value::Object(fields) => fields.retain(|keyword, value| {
                self.adapt_schema(value);
                match (keyword.as_str(), value.as_f64()) {
                    ("minItems", Some(count)) => count <= 1.0,
                    ("multipleOf" | "exclusiveMinimum" | "exclusiveMaximum", Some(_)) => false,
                    (keyword, Some(_)) => {
                        !keyword.starts_with("min") && !keyword.starts_with("max")
                    }
                    (_, None) => true,
                }
            }),
            Value::Array(schemas) => schemas.iter_mut().for_each(|it| self.adapt_schema(it)),
            _ => {}
        }
    }

    fn encode(&self, mut body: Fields, request: &Request<'_>) -> Value {
        let mut messages = &request.conversation[..];
        if let [first, rest @ ..] = messages
            && first.role == Role::System
        {
            let system = encode_content(&first.parts, encode_part);
            body.insert("system".to_owned(), system);
            messages = rest;
        }
        if let Some(schema) = &request.reply_schema
            && let Value::Object(config) = body.entry("output_config").or_insert(json!({}))
        {
            let format = json!({"type": "json_schema", "schema": schema});
            config.insert("format".to_owned(), format);
        }
        let messages = encode_messages(messages, encode_part);
        body.insert("messages".to_owned(), messages);
        body.into()
    }

    fn decode(&self, piece: &Value, reply: &mut Reply) -> bool {
        reply.note_error(piece);
        match piece["type"].as_str() {
            Some("message_start") => add_message(reply, &piece["message"]),
            Some("content_block_start") => add_content(reply, &piece["content_block"]),
            Some("content_block_delta") => add_content(reply, &piece["delta"]),
            Some("message_delta") => {
                add_stop_reason(reply, &piece["delta"]);
                add_usage(reply, &piece["usage"]);
            }
            Some("message_stop") => return true,
            Some("message") | None => add_message(reply, piece),
            Some(_) => {}
        }
        false
    }
}

fn encode_part(part: &Part<'_>) -> Value {
    match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
    }
}

fn add_message(reply: &mut Reply, message: &Value) {
    reply.add_whole(|reply| add_content(reply, &message["content"]));
    add_stop_reason(reply, message);
    add_usage(reply, &message["usage"]);
}

fn add_stop_reason(reply: &mut Reply, holder: &Value) {
    reply.finish(&holder["stop_reason"]);
    if let Some(explanation) = json::text(&holder["stop_details"]["explanation"])
        .filter(|_| holder["stop_reason"] == "refusal")
    {
        explanation.clone_into(&mut reply.refusal);
    }
}

/// A stream's figures are running totals, and an event may leave some out.
fn add_usage(reply: &mut Reply, usage: &Value) {
    reply.input_tokens = reply.input_tokens.max(json::count(&usage["input_tokens"]));
    reply.output_tokens = reply
        .output_tokens
        .max(json::count(&usage["output_tokens"]));
    let keys = ["cache_read_input_tokens", "cache_creation_input_tokens"];
    for (tokens, key) in reply.cache_tokens.iter_mut().zip(keys) {
        *tokens = json::count(&usage[key]).unwrap_or(0).max(*tokens);
    }
    reply.usd = json::amount(&usage["cost"]).or(reply.usd);
}

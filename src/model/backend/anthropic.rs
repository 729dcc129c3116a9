//! Anthropic's Messages API.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{
    Api, ApiInfo, Backend, Fields, add_content, append, arguments_of, echo_with_text,
    encode_content, offer, without_system,
};
use crate::model::json;
use crate::model::reply::Reply;
use crate::model::request::{Features, Message, Part, Request};

/// The API requires a cap, and has no default of its own.
const DEFAULT_MAX_TOKENS: u32 = 16_000;

pub struct Anthropic;

impl Backend for Anthropic {
    fn info(&self) -> ApiInfo {
        ApiInfo {
            api: Api::Anthropic,
            // Anthropic's own clients take the address without its version.
            base_suffix: "/v1",
            path: "/messages",
            key_header: "x-api-key",
            headers: &[("anthropic-version", "2023-06-01")],
            prompt_field: "messages",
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

    fn refuses(&self, features: Features, fields: &Fields) -> Option<&'static str> {
        let thinks = (fields.get("thinking")).is_some_and(|it| it["type"] != "disabled");
        if features.prefill && thinks {
            Some("a prefill together with `thinking`")
        } else if features.prefill && features.reply_schema {
            Some("a prefill together with structured output")
        } else {
            None
        }
    }

    fn encode(&self, mut body: Fields, request: &Request<'_>) -> Value {
        let messages = without_system(request, &mut body, "system", encode_part);
        if let Some(schema) = &request.reply_schema
            && let Value::Object(config) = body.entry("output_config").or_insert(json!({}))
        {
            let format = json!({"type": "json_schema", "schema": schema});
            config.insert("format".to_owned(), format);
        }
        if let Some(tool) = &request.tool {
            let tool = json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters});
            offer(&mut body, tool);
        }
        // Anthropic caches a prompt only when asked, and charges extra for writing it.
        if request.continues {
            (body.entry("cache_control")).or_insert(json!({"type": "ephemeral"}));
        }
        // TOML has no null with which to leave the field out.
        if body.get("cache_control") == Some(&Value::Bool(false)) {
            body.shift_remove("cache_control");
        }
        // The API refuses a prefill that ends in white space.
        let prefill =
            (request.prefill).map(|text| json!({"role": "assistant", "content": text.trim_end()}));
        let messages = messages.iter().map(encode_message).chain(prefill);
        body.insert("messages".to_owned(), messages.collect());
        body.into()
    }

    fn decode(&self, piece: &Value, reply: &mut Reply) -> bool {
        reply.note_error(piece);
        match piece["type"].as_str() {
            Some("message_start") => add_message(reply, &piece["message"]),
            Some("content_block_start") => add_block(reply, &piece["content_block"]),
            Some("content_block_delta") => add_delta(reply, &piece["delta"]),
            Some("message_delta") => {
                add_stop_reason(reply, &piece["delta"]);
                reply.reported.add_anthropic(&piece["usage"]);
            }
            Some("message_stop") => return true,
            Some("message") | None => add_message(reply, piece),
            Some(_) => {}
        }
        false
    }

    /// The message's blocks in their order, if there is thinking among them.
    fn echo(&self, reply: &Reply) -> Option<Value> {
        let mut calls = reply.calls.iter();
        // The API refuses blank text, and thinking that it has not signed.
        let blocks: Vec<Value> = (reply.raw_parts.iter())
            .filter_map(|block| match block["type"].as_str()? {
                "text" => (!block["text"].as_str()?.trim().is_empty()).then(|| block.clone()),
                "thinking" => json::text(&block["signature"]).map(|_| block.clone()),
                "redacted_thinking" => Some(block.clone()),
                "tool_use" => encode_part(&Part::ToolCall(&calls.next()?.call)),
                _ => None,
            })
            .collect();
        let is_thinking = |block: &Value| block["type"] != "text" && block["type"] != "tool_use";
        blocks.iter().any(is_thinking).then(|| blocks.into())
    }
}

fn encode_message(message: &Message<'_>) -> Value {
    let content = match message.echo {
        Some(echo) => echo_with_text(echo, message, text_in, |text| text.into()).into(),
        None => encode_content(&message.parts, encode_part),
    };
    json!({"role": message.role, "content": content})
}

fn text_in(block: &mut Value) -> Option<&mut Value> {
    block.get_mut("text")
}

fn encode_part(part: &Part<'_>) -> Option<Value> {
    Some(match part {
        Part::Text(text) if text.trim().is_empty() => return None,
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Image(png) => {
            let data = BASE64_STANDARD.encode(png);
            let source = json!({"type": "base64", "media_type": "image/png", "data": data});
            json!({"type": "image", "source": source})
        }
        Part::ToolCall(call) => {
            let input = json::parse(arguments_of(call).as_bytes());
            json!({"type": "tool_use", "id": call.id, "name": call.bare_name(), "input": input})
        }
        Part::ToolResult { call_id, text } => {
            json!({"type": "tool_result", "tool_use_id": call_id, "content": text})
        }
    })
}

fn add_message(reply: &mut Reply, message: &Value) {
    reply.add_whole(|reply| match &message["content"] {
        Value::Array(blocks) => blocks.iter().for_each(|block| add_block(reply, block)),
        content => add_content(reply, content),
    });
    add_stop_reason(reply, message);
    reply.note_served(message);
    reply.reported.add_anthropic(&message["usage"]);
}

fn add_block(reply: &mut Reply, block: &Value) {
    add_content(reply, block);
    reply.raw_parts.push(block.clone());
    if block["type"] == "tool_use" {
        let call = &mut reply.start_call(None).call;
        call.id += json::text(&block["id"]).unwrap_or_default();
        call.name += json::text(&block["name"]).unwrap_or_default();
        // In a stream the input is empty here, and follows in pieces.
        if block["input"].as_object().is_some_and(|it| !it.is_empty()) {
            call.arguments = block["input"].to_string();
        }
    }
}

/// A delta belongs to the block that started last.
fn add_delta(reply: &mut Reply, delta: &Value) {
    add_content(reply, delta);
    let Some(Value::Object(block)) = reply.raw_parts.last_mut() else {
        return;
    };
    for key in ["text", "thinking", "signature"] {
        append(block, key, delta);
    }
    if block.get("type").is_some_and(|kind| kind == "tool_use")
        && let Some(last) = reply.calls.last_mut()
    {
        last.call.arguments += json::text(&delta["partial_json"]).unwrap_or_default();
    }
}

fn add_stop_reason(reply: &mut Reply, holder: &Value) {
    reply.finish(&holder["stop_reason"]);
    if let Some(explanation) = json::text(&holder["stop_details"]["explanation"])
        .filter(|_| holder["stop_reason"] == "refusal")
    {
        explanation.clone_into(&mut reply.refusal);
    }
}

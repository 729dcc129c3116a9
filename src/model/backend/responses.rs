//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::{
    Api, ApiInfo, Backend, Fields, add_text, arguments_of, data_url, echo_with_text,
    encode_content, offer, without_system,
};
use crate::base::InputError;
use crate::model::json;
use crate::model::reply::Reply;
use crate::model::request::{Features, Message, Part, Request};
use crate::results::ToolCall;

/// Fields of the chat API, and what this API has in their place.
const RENAMED: [(&str, &str); 3] = [
    ("reasoning_effort", "reasoning.effort"),
    ("max_tokens", "max_output_tokens"),
    ("max_completion_tokens", "max_output_tokens"),
];

pub struct Responses;

impl Backend for Responses {
    fn info(&self) -> ApiInfo {
        ApiInfo {
            api: Api::Responses,
            base_suffix: "",
            path: "/responses",
            key_header: "authorization",
            headers: &[],
            prompt_field: "input",
        }
    }

    /// The provider would keep each conversation for a month.
    fn add_defaults(&self, fields: &mut Fields) {
        fields.entry("store").or_insert(false.into());
    }

    fn check_field(&self, key: &str, value: &Value) -> Result<(), InputError> {
        if key == "background" && value == true {
            return Err(
                InputError::new("would buy replies that are never collected")
                    .help("remove it; `stream = true` keeps a long request alive"),
            );
        }
        Ok(())
    }

    fn warnings(&self, fields: &Fields) -> Vec<String> {
        let given = RENAMED.iter().filter(|(old, _)| fields.contains_key(*old));
        let warning = |(old, new): &(&str, &str)| {
            format!("`{old}` in `extra_body` belongs to the chat API; this API calls it `{new}`")
        };
        given.map(warning).collect()
    }

    fn refuses(&self, features: Features, _: &Fields) -> Option<&'static str> {
        features.prefill.then_some("a prefill")
    }

    fn encode(&self, mut body: Fields, request: &Request<'_>) -> Value {
        let messages = without_system(request, &mut body, "instructions", encode_part);
        if let Some(schema) = &request.reply_schema
            && let Value::Object(text) = body.entry("text").or_insert(json!({}))
        {
            let format =
                json!({"type": "json_schema", "name": "reply", "strict": true, "schema": schema});
            text.insert("format".to_owned(), format);
        }
        if let Some(tool) = &request.tool {
            // Only this API holds a call to its schema by default.
            let tool = json!({"type": "function", "name": tool.name, "description": tool.description,
                "parameters": tool.parameters, "strict": false});
            offer(&mut body, tool);
        }
        let items = messages.iter().flat_map(encode_message);
        body.insert("input".to_owned(), items.collect());
        body.into()
    }

    fn decode(&self, piece: &Value, reply: &mut Reply) -> bool {
        let kind = piece["type"].as_str().unwrap_or_default();
        let delta = &piece["delta"];
        reply.note_served(piece.get("response").unwrap_or(piece));
        match kind.strip_prefix("response.").unwrap_or(kind) {
            "output_text.delta" => add_text(&mut reply.text, delta),
            "refusal.delta" => add_text(&mut reply.refusal, delta),
            "reasoning_text.delta" | "reasoning_summary_text.delta" => {
                add_text(&mut reply.reasoning, delta);
            }
            "output_item.done" => reply.raw_parts.push(piece["item"].clone()),
            ending @ ("completed" | "incomplete" | "failed") => {
                add_response(reply, &piece["response"]);
                if reply.finish_reason.is_none() {
                    reply.finish(&Value::from(ending));
                }
                return true;
            }
            "error" if piece["error"].is_null() => reply.note_error(&json!({"error": piece})),
            _ if piece["output"].is_array() => add_response(reply, piece),
            _ => reply.note_error(piece),
        }
        false
    }

    /// The output items in their order, if there is reasoning among them or a message has a phase.
    fn echo(&self, reply: &Reply) -> Option<Value> {
        let is_reasoning = |item: &Value| item["type"] == "reasoning";
        // With nothing stored, an id alone refers to nothing.
        let is_whole = |item: &&Value| {
            let has_content = !json::items(&item["content"]).is_empty();
            !is_reasoning(item) || has_content || json::text(&item["encrypted_content"]).is_some()
        };
        let items: Vec<Value> = reply.raw_parts.iter().filter(is_whole).cloned().collect();
        let is_needed = |item: &Value| is_reasoning(item) || item["phase"].is_string();
        items.iter().any(is_needed).then(|| items.into())
    }
}

/// Calls and their results are items of their own, beside the messages.
fn encode_message(message: &Message<'_>) -> Vec<Value> {
    if let Some(echo) = message.echo {
        let mut items = echo_with_text(
            echo,
            message,
            answer_in,
            |text| json!([{"type": "output_text", "text": text, "annotations": []}]),
        );
        for item in items.iter_mut().filter(|it| it["type"] == "function_call") {
            let call = call_in(item);
            item["name"] = call.bare_name().into();
            item["arguments"] = arguments_of(&call).into();
        }
        return items;
    }
    let (mut items, mut calls) = (Vec::new(), Vec::new());
    for part in &message.parts {
        match part {
            Part::ToolResult { call_id, text } => {
                items.push(
                    json!({"type": "function_call_output", "call_id": call_id, "output": text}),
                );
            }
            Part::ToolCall(call) => calls.push(json!({"type": "function_call",
                "call_id": call.id, "name": call.bare_name(), "arguments": arguments_of(call)})),
            Part::Text(_) | Part::Image(_) => {}
        }
    }
    let content = encode_content(&message.parts, encode_part);
    if !content.is_null() {
        items.push(json!({"role": message.role, "content": content}));
    }
    items.extend(calls);
    items
}

fn answer_in(item: &mut Value) -> Option<&mut Value> {
    let is_answer = item["type"] == "message" && item["phase"] != "commentary";
    item.get_mut("content").filter(|_| is_answer)
}

fn encode_part(part: &Part<'_>) -> Option<Value> {
    match part {
        Part::Text(text) => Some(json!({"type": "input_text", "text": text})),
        Part::Image(png) => {
            Some(json!({"type": "input_image", "image_url": data_url(png), "detail": "auto"}))
        }
        Part::ToolCall(_) | Part::ToolResult { .. } => None,
    }
}

/// The whole response replaces what a stream's deltas have said, which do not tell a message's phase.
fn add_response(reply: &mut Reply, response: &Value) {
    let streamed = std::mem::take(&mut reply.raw_parts);
    let mut items = json::items(&response["output"]).to_vec();
    if items.len() < streamed.len() {
        items = streamed;
    } else {
        // Only the event that ends a reasoning item is sure to hold all of it.
        let pairs = items.iter_mut().zip(streamed);
        for (item, done) in pairs.filter(|(_, done)| done["encrypted_content"].is_string()) {
            if item["id"] == done["id"] {
                *item = done;
            }
        }
    }
    if !items.is_empty() {
        for text in [&mut reply.text, &mut reply.reasoning, &mut reply.refusal] {
            text.clear();
        }
    }
    items.iter().for_each(|item| add_item(reply, item));
    reply.raw_parts = items;
    reply.reported.add_openai(&response["usage"]);
    reply.note_error(response);
    let cause = &response["incomplete_details"]["reason"];
    reply.finish(json::text(cause).map_or(&response["status"], |_| cause));
}

fn add_item(reply: &mut Reply, item: &Value) {
    let parts = json::items(&item["content"]);
    match item["type"].as_str() {
        Some("message") if item["phase"] == "commentary" => {
            add_paragraphs(&mut reply.reasoning, parts)
        }
        Some("message") => {
            start_paragraph(&mut reply.text);
            super::add_content(reply, &item["content"]);
        }
        Some("reasoning") => {
            let summary = json::items(&item["summary"]);
            add_paragraphs(
                &mut reply.reasoning,
                if parts.is_empty() { summary } else { parts },
            );
            reply.other_output = true;
        }
        Some("function_call") => reply.start_call(None).call = call_in(item),
        _ => reply.other_output = true,
    }
}

fn call_in(item: &Value) -> ToolCall {
    let mut call = ToolCall::default();
    add_text(&mut call.id, &item["call_id"]);
    add_text(&mut call.name, &item["name"]);
    add_text(&mut call.arguments, &item["arguments"]);
    call
}

fn add_paragraphs(to: &mut String, parts: &[Value]) {
    for part in parts {
        start_paragraph(to);
        add_text(to, part);
    }
}

fn start_paragraph(text: &mut String) {
    if !text.is_empty() {
        text.push_str("\n\n");
    }
}

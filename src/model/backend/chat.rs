//! OpenAI's chat completions, which most servers speak.

use serde_json::{Value, json};

use super::{
    Api, ApiInfo, Backend, Fields, add_content, add_text, append, arguments_of, data_url,
    encode_content, offer,
};
use crate::model::echo::REASONING_CONTENT;
use crate::model::json;
use crate::model::reply::Reply;
use crate::model::request::{Message, Part, Request};
use crate::results::ToolCall;

/// A reply's further tool calls are dropped.
const MAX_CALLS: usize = 128;

pub struct Chat;

impl Backend for Chat {
    fn info(&self) -> ApiInfo {
        ApiInfo {
            api: Api::Chat,
            base_suffix: "",
            path: "/chat/completions",
            key_header: "authorization",
            headers: &[],
            prompt_field: "messages",
        }
    }

    fn add_defaults(&self, fields: &mut Fields) {
        // TOML has no null with which to leave the field out.
        if fields.get("stream_options") == Some(&Value::Bool(false)) {
            fields.remove("stream_options");
        } else if fields.get("stream") == Some(&Value::Bool(true))
            && let Value::Object(options) = fields.entry("stream_options").or_insert(json!({}))
        {
            options.entry("include_usage").or_insert(true.into());
        }
    }

    fn encode(&self, mut body: Fields, request: &Request<'_>) -> Value {
        if let Some(schema) = &request.reply_schema {
            let schema = json!({"name": "reply", "strict": true, "schema": schema});
            let format = json!({"type": "json_schema", "json_schema": schema});
            body.insert("response_format".to_owned(), format);
        }
        if let Some(tool) = &request.tool {
            let function = json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters});
            offer(&mut body, json!({"type": "function", "function": function}));
        }
        let prefill = (request.prefill).map(|text| json!({"role": "assistant", "content": text}));
        let messages = request.conversation.iter().flat_map(encode_message);
        body.insert("messages".to_owned(), messages.chain(prefill).collect());
        body.into()
    }

    /// A whole reply and an event of a stream have one shape, and no event ends the stream.
    fn decode(&self, piece: &Value, reply: &mut Reply) -> bool {
        reply.note_error(piece);
        reply.note_served(piece);
        let is_first =
            |choice: &&Value| json::count(&choice["index"]).is_none_or(|index| index == 0);
        let choices = json::items(&piece["choices"]);
        // In a stream only index 0 is our answer. A whole reply's first choice may have any index.
        let whole = choices
            .first()
            .filter(|choice| choice.get("delta").is_none());
        if let Some(choice) = choices.iter().find(is_first).or(whole) {
            reply.note_error(choice);
            let (delta, message) = (&choice["delta"], &choice["message"]);
            if delta.is_object() && (reply.size() > 0 || !message.is_object()) {
                add_message(reply, delta);
            } else if message.is_object() {
                reply.add_whole(|reply| add_message(reply, message));
                // Only llama.cpp gives `timings`.
                reply.repeats_prefill = piece["timings"].is_object();
            } else {
                add_text(&mut reply.text, &choice["text"]);
            }
            reply.finish(&choice["finish_reason"]);
            reply.finish_as_host_says(&choice["native_finish_reason"]);
        }
        // Groq reports here that it stopped a stream early, whatever the finish reason says.
        if let Some(error) = json::error(&piece["x_groq"]) {
            reply.error.get_or_insert(error);
        }
        reply.reported.add_openai(&piece["x_groq"]["usage"]);
        reply.reported.add_openai(&piece["usage"]);
        false
    }

    /// The message's members beside its text: its reasoning under the name that the server gave it,
    /// OpenRouter's details of it, Mistral's thinking chunk, and Gemini's signatures.
    fn echo(&self, reply: &Reply) -> Option<Value> {
        let mut members = reply.raw_members.clone();
        if !reply.raw_parts.is_empty() {
            // The details hold the same text.
            members.shift_remove("reasoning");
            members.insert("reasoning_details".into(), reply.raw_parts.clone().into());
        }
        if reply.calls.iter().any(|call| !call.extra.is_null()) {
            let extras = reply.calls.iter().map(|call| call.extra.clone());
            members.insert("tool_calls".into(), extras.collect());
        }
        (!members.is_empty()).then(|| members.into())
    }
}

/// Each tool result is a message of its own.
fn encode_message(message: &Message<'_>) -> Vec<Value> {
    let (mut messages, mut calls) = (Vec::new(), Vec::new());
    for part in &message.parts {
        match part {
            Part::ToolResult { call_id, text } => {
                messages.push(json!({"role": "tool", "tool_call_id": call_id, "content": text}));
            }
            Part::ToolCall(call) => calls.push(encode_call(call)),
            Part::Text(_) | Part::Image(_) => {}
        }
    }
    let content = encode_content(&message.parts, |part| match part {
        Part::Text(text) => Some(json!({"type": "text", "text": text})),
        Part::Image(png) => Some(json!({"type": "image_url", "image_url": {"url": data_url(png)}})),
        Part::ToolCall(_) | Part::ToolResult { .. } => None,
    });
    if content.is_null() && calls.is_empty() {
        return messages;
    }
    let mut encoded = json!({"role": message.role, "content": content});
    for (key, value) in message
        .echo
        .and_then(Value::as_object)
        .into_iter()
        .flatten()
    {
        match key.as_str() {
            "tool_calls" => {
                let extras = calls.iter_mut().zip(json::items(value));
                for (call, extra) in extras.filter(|(_, extra)| !extra.is_null()) {
                    call["extra_content"] = extra.clone();
                }
            }
            "content" => {
                let mut chunks = vec![value.clone()];
                if let Some(text) = json::text(&content) {
                    chunks.push(json!({"type": "text", "text": text}));
                }
                encoded[key] = chunks.into();
            }
            _ => encoded[key] = value.clone(),
        }
    }
    if !calls.is_empty() {
        encoded["tool_calls"] = calls.into();
    }
    messages.push(encoded);
    messages
}

fn encode_call(call: &ToolCall) -> Value {
    let function = json!({"name": call.bare_name(), "arguments": arguments_of(call)});
    json!({"id": call.id, "type": "function", "function": function})
}

fn add_message(reply: &mut Reply, message: &Value) {
    add_content(reply, &message["content"]);
    add_text(&mut reply.refusal, &message["refusal"]);
    // Several of these may carry the same reasoning.
    let before = reply.reasoning.len();
    for key in ["reasoning_content", "reasoning", "reasoning_details"] {
        if reply.reasoning.len() == before {
            add_text(&mut reply.reasoning, &message[key]);
        }
    }
    reply.other_output |= (["tool_calls", "reasoning_details"].iter())
        .any(|key| !json::items(&message[key]).is_empty());

    if message[REASONING_CONTENT].is_string() {
        // DeepSeek wants it back even if it is empty.
        reply
            .raw_members
            .entry(REASONING_CONTENT)
            .or_insert("".into());
    }
    for key in [REASONING_CONTENT, "reasoning"] {
        append(&mut reply.raw_members, key, message);
    }
    for chunk in json::items(&message["content"]) {
        if chunk["type"] == "thinking" && chunk["thinking"].is_array() {
            add_thinking_chunk(&mut reply.raw_members, chunk);
        }
    }
    if let extra @ Value::Object(_) = &message["extra_content"] {
        (reply.raw_members).insert("extra_content".to_owned(), extra.clone());
    }
    for detail in json::items(&message["reasoning_details"]) {
        add_reasoning_detail(&mut reply.raw_parts, detail);
    }
    for call in json::items(&message["tool_calls"]) {
        add_call(reply, call);
    }
}

/// Mistral's thinking is a part of `content`. The pieces of a stream are joined to one such part.
fn add_thinking_chunk(members: &mut Fields, chunk: &Value) {
    let empty = || json!({"type": "thinking", "thinking": [{"type": "text", "text": ""}]});
    let whole = members.entry("content").or_insert_with(empty);
    if let Value::String(text) = &mut whole["thinking"][0]["text"] {
        add_text(text, &chunk["thinking"]);
    }
    for key in ["signature", "closed"] {
        if !chunk[key].is_null() {
            whole[key] = chunk[key].clone();
        }
    }
}

/// A stream gives the text of one detail in pieces, and then its signature.
fn add_reasoning_detail(details: &mut Vec<Value>, detail: &Value) {
    let is_open = |last: &&mut Value| {
        let is_signed = json::text(&last["signature"]).is_some();
        let is_same = ["type", "index"].iter().all(|key| last[key] == detail[key]);
        is_same && !is_signed && detail.get("data").is_none()
    };
    match details.last_mut().filter(is_open) {
        Some(Value::Object(last)) => {
            for key in ["text", "summary", "signature"] {
                append(last, key, detail);
            }
        }
        _ => details.push(detail.clone()),
    }
}

/// Adds a call, or a piece of one. Gemini gives all its calls the same index, or none.
fn add_call(reply: &mut Reply, piece: &Value) {
    let (index, function) = (json::count(&piece["index"]), &piece["function"]);
    let (id, name) = (json::text(&piece["id"]), json::text(&function["name"]));
    let known = (reply.calls.iter()).rposition(|call| index.is_none() || call.index == index);
    let known = known.filter(|place| {
        let call = &reply.calls[*place].call;
        let is_other = id.map_or(index.is_none(), |id| id != call.id);
        name.is_none() || call.name.is_empty() || !is_other
    });
    let call = match known {
        Some(place) => &mut reply.calls[place],
        None if reply.calls.len() < MAX_CALLS => reply.start_call(index),
        None => return,
    };
    for (field, given) in [(&mut call.call.id, id), (&mut call.call.name, name)] {
        if field.is_empty() {
            field.push_str(given.unwrap_or_default());
        }
    }
    match &function["arguments"] {
        Value::String(text) => call.call.arguments += text,
        Value::Null => {}
        object => call.call.arguments = object.to_string(),
    }
    if piece["extra_content"].is_object() {
        call.extra = piece["extra_content"].clone();
    }
}

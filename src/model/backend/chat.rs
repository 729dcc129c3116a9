//! OpenAI's chat completions, which most servers speak.

use serde_json::{Value, json};

use super::{ApiInfo, Backend, Fields, add_content, add_text, encode_messages};
use crate::model::json;
use crate::model::reply::Reply;
use crate::model::request::{Part, Request};

pub struct Chat;

impl Backend for Chat {
    fn info(&self) -> ApiInfo {
        ApiInfo {
            name: "chat",
            base_suffix: "",
            path: "/chat/completions",
            key_header: "authorization",
            headers: &[],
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
        let messages = encode_messages(&request.conversation, encode_part);
        body.insert("messages".to_owned(), messages);
        body.into()
    }

    /// A whole reply and an event of a stream have one shape, and no event ends the stream.
    fn decode(&self, piece: &Value, reply: &mut Reply) -> bool {
        reply.note_error(piece);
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
            } else {
                add_text(&mut reply.text, &choice["text"]);
            }
            reply.finish(&choice["finish_reason"]);
        }
        // Groq reports here that it stopped a stream early, whatever the finish reason says.
        if let Some(error) = json::error(&piece["x_groq"]) {
            reply.error.get_or_insert(error);
        }
        add_usage(reply, &piece["x_groq"]["usage"]);
        add_usage(reply, &piece["usage"]);
        false
    }
}

fn encode_part(part: &Part<'_>) -> Value {
    match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
    }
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
}

fn add_usage(reply: &mut Reply, usage: &Value) {
    let count = |keys: [&str; 2]| json::first(usage, &keys, json::count);
    let input = count(["prompt_tokens", "input_tokens"]);
    // Gemini leaves thinking out of `completion_tokens`, and bills it.
    let beyond_input = json::count(&usage["total_tokens"])
        .zip(input)
        .and_then(|(total, input)| total.checked_sub(input));
    let output = count(["completion_tokens", "output_tokens"]).max(beyond_input);
    reply.input_tokens = input.or(reply.input_tokens);
    reply.output_tokens = output.or(reply.output_tokens);
    if let Some(cost) = json::amount(&usage["cost"]) {
        // With the user's own key at the host, OpenRouter's `cost` is only its fee.
        let upstream = json::amount(&usage["cost_details"]["upstream_inference_cost"]);
        reply.usd = Some(cost + upstream.filter(|_| usage["is_byok"] == true).unwrap_or(0.0));
    }
}

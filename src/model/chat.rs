//! Replies of the chat-completions API. A whole reply and an event of a stream have one shape.

use serde_json::Value;

use super::json;
use super::reply::{Reply, add_text};

pub fn add(reply: &mut Reply, piece: &Value) {
    reply.note_error(piece);
    let is_first = |choice: &&Value| json::count(&choice["index"]).is_none_or(|index| index == 0);
    let choices = json::items(&piece["choices"]);
    // In a stream, other indexes belong to other answers. A whole reply may number as it likes.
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
}

fn add_message(reply: &mut Reply, message: &Value) {
    reply.add_content(&message["content"]);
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
    let count = |keys: [&str; 2]| keys.iter().find_map(|key| json::count(&usage[key]));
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

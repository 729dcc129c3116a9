//! Replies of Anthropic's Messages API.

use serde_json::Value;

use super::json;
use super::reply::Reply;

/// Adds a whole message or one event of a stream, and tells whether that ends the stream.
pub fn add(reply: &mut Reply, piece: &Value) -> bool {
    reply.note_error(piece);
    match piece["type"].as_str() {
        Some("message_start") => add_message(reply, &piece["message"]),
        Some("content_block_start") => reply.add_content(&piece["content_block"]),
        Some("content_block_delta") => reply.add_content(&piece["delta"]),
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

fn add_message(reply: &mut Reply, message: &Value) {
    reply.add_whole(|reply| reply.add_content(&message["content"]));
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

//! Which part of an attempt's `echo` goes back, when a provider would refuse or not need all of it.

use serde_json::{Value, json};

use super::json;

/// DeepSeek's name for a message's reasoning. While tools are offered, it wants it with every reply.
pub const REASONING_CONTENT: &str = "reasoning_content";
/// Stands for reasoning that cannot be sent back.
pub const BLANK_REASONING: &str = " ";

/// What is needed of a reply that called no tool.
pub fn without_a_call(echo: &Value) -> Option<Value> {
    let reasoning = echo.get(REASONING_CONTENT)?;
    Some(json!({REASONING_CONTENT: reasoning}))
}

/// The echo without Claude's thinking. Its signature covers all earlier messages, so it is refused
/// once any of them is left out.
pub fn without_signed_thinking(echo: &Value) -> Option<Value> {
    let is_signed = |part: &Value| {
        let format = part["format"].as_str().unwrap_or_default();
        format.starts_with("anthropic")
            || matches!(
                part["type"].as_str(),
                Some("thinking" | "redacted_thinking")
            )
    };
    let parts = json::items(echo.get("reasoning_details").unwrap_or(echo));
    (!parts.iter().any(is_signed)).then(|| echo.clone())
}

/// Gives every reply in a chat request the field [`REASONING_CONTENT`], if the server is known to
/// want it or has sent it with any of them.
pub(super) fn fill_reasoning(body: &mut Value, is_wanted: bool) {
    let Some(Value::Array(messages)) = body.get_mut("messages") else {
        return;
    };
    let has_reasoning = |message: &Value| message.get(REASONING_CONTENT).is_some();
    if !is_wanted && !messages.iter().any(has_reasoning) {
        return;
    }
    for message in messages {
        if message["role"] == "assistant" && !has_reasoning(message) {
            message[REASONING_CONTENT] = BLANK_REASONING.into();
        }
    }
}

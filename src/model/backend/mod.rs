//! The APIs that models speak. To add one, write a file that implements [`Backend`], and list it
//! in [`Api`] and [`BACKENDS`].

mod anthropic;
mod chat;
mod completions;
mod responses;
mod standard_input;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

pub use anthropic::Anthropic;
pub use chat::Chat;
pub use completions::Completions;
pub use responses::Responses;
pub use standard_input::StandardInput;

use super::json;
use super::reply::Reply;
use super::request::{Features, Message, Part, Request};
use crate::base::{InputError, names};
use crate::results::{Role, ToolCall};

const BACKENDS: [&dyn Backend; 4] = [&Chat, &Anthropic, &Responses, &Completions];

/// The members of a request's JSON body.
pub type Fields = Map<String, Value>;

/// The form of a model's requests and responses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Chat,
    Anthropic,
    Responses,
    Completions,
    Command,
}

impl Api {
    /// The value of `api` in a model file and in a run's record.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::Anthropic => "anthropic",
            Self::Responses => "responses",
            Self::Completions => "completions",
            Self::Command => "command",
        }
    }
}

/// How an API's requests are addressed.
pub struct ApiInfo {
    pub api: Api,
    /// What the base address must end with. It is added where the user left it out.
    pub base_suffix: &'static str,
    /// What follows the base address.
    pub path: &'static str,
    /// The header that carries the key, unless the model file names another.
    pub key_header: &'static str,
    pub headers: &'static [(&'static str, &'static str)],
    /// The field of the body that holds the conversation.
    pub prompt_field: &'static str,
}

/// Turns a conversation into one API's request, and its response into a reply. It sends nothing.
pub trait Backend: Sync {
    fn info(&self) -> ApiInfo;

    /// Adds what the API needs and `extra_body` does not give.
    fn add_defaults(&self, _fields: &mut Fields) {}

    /// Fails for a field of `extra_body` that must not be sent to this API.
    fn check_field(&self, _key: &str, _value: &Value) -> Result<(), InputError> {
        Ok(())
    }

    /// What is likely to go wrong with these fixed fields.
    fn warnings(&self, _fields: &Fields) -> Vec<String> {
        Vec::new()
    }

    /// Takes out of a reply schema what the API refuses in one.
    fn adapt_schema(&self, _schema: &mut Value) {}

    /// Names what the API cannot serve of `features`, in a request with these fixed fields.
    fn refuses(&self, _features: Features, _fields: &Fields) -> Option<&'static str> {
        None
    }

    /// Completes the fixed fields to a body. The cache key is made of its bytes, so a change in
    /// them, even in their order, loses cached replies.
    fn encode(&self, fields: Fields, request: &Request<'_>) -> Value;

    /// Adds a whole response or one event of a stream, and tells whether that ends the stream.
    fn decode(&self, piece: &Value, reply: &mut Reply) -> bool;

    /// What the API wants back of a whole reply, if its text and its tool calls are not enough.
    fn echo(&self, _reply: &Reply) -> Option<Value> {
        None
    }

    /// What all of a model's requests have in common.
    fn fixed_fields(&self, model: &str, extra_body: &Fields) -> Fields {
        let mut fields = extra_body.clone();
        fields.insert("model".to_owned(), model.into());
        self.add_defaults(&mut fields);
        // Providers refuse a null where they accept no field at all.
        fields.retain(|_, value| !value.is_null());
        // The order of a file's keys must not change the cache key.
        fields.sort_keys();
        fields.values_mut().for_each(Value::sort_all_objects);
        fields
    }
}

pub fn named(name: &str) -> Result<&'static dyn Backend, InputError> {
    let name_of = |backend: &dyn Backend| backend.info().api.name();
    let found = BACKENDS.into_iter().find(|it| name_of(*it) == name);
    found.ok_or_else(|| names::unknown("API", name, BACKENDS.map(name_of)))
}

/// A request's `messages` and `tools` as the chat API writes them, which is also the usual form of
/// a file for fine-tuning.
pub fn chat_form(request: &Request<'_>) -> Value {
    Chat.encode(Fields::new(), request)
}

/// The parts that `encode_part` writes, or null if there are none. A lone text is sent as a
/// string, which every server takes.
fn encode_content(parts: &[Part<'_>], encode_part: fn(&Part<'_>) -> Option<Value>) -> Value {
    if let [Part::Text(text)] = parts {
        return (*text).into();
    }
    let mut encoded: Vec<Value> = parts.iter().filter_map(encode_part).collect();
    match &mut encoded[..] {
        [] => Value::Null,
        [lone] if lone["text"].is_string() => lone["text"].take(),
        _ => encoded.into(),
    }
}

/// Moves the system message into the field `key` of the body, and gives the other messages.
fn without_system<'r, 'a>(
    request: &'r Request<'a>,
    body: &mut Fields,
    key: &str,
    encode_part: fn(&Part<'_>) -> Option<Value>,
) -> &'r [Message<'a>] {
    match &request.conversation[..] {
        [first, rest @ ..] if first.role == Role::System => {
            body.insert(key.to_owned(), encode_content(&first.parts, encode_part));
            rest
        }
        all => all,
    }
}

/// The texts of the messages whose role `is_sent`, and then the prefill, with blank lines between them.
fn plain_text(request: &Request<'_>, is_sent: fn(Role) -> bool) -> String {
    let messages = request.conversation.iter().filter(|it| is_sent(it.role));
    let texts = messages
        .flat_map(|it| &it.parts)
        .filter_map(|part| match part {
            Part::Text(text) => Some(*text),
            _ => None,
        });
    texts
        .chain(request.prefill)
        .collect::<Vec<_>>()
        .join("\n\n")
}

/// The items of an echo, with the message's own text if that differs, as when a rejected reply was
/// shortened. `text_in` finds the text of an item that holds some of the answer.
fn echo_with_text(
    echo: &Value,
    message: &Message<'_>,
    text_in: fn(&mut Value) -> Option<&mut Value>,
    encode_text: fn(&str) -> Value,
) -> Vec<Value> {
    let mut items = json::items(echo).to_vec();
    let (mut echoed, mut own, mut answers) = (String::new(), String::new(), 0);
    for text in items.iter_mut().filter_map(text_in) {
        add_text(&mut echoed, text);
        answers += 1;
    }
    for part in &message.parts {
        if let Part::Text(text) = part {
            own += text;
        }
    }
    let is_visible = |c: &char| !c.is_whitespace();
    if (echoed.chars().filter(is_visible)).eq(own.chars().filter(is_visible)) {
        return items;
    }
    // The last of those items takes all the text.
    items.retain_mut(|item| {
        let Some(text) = text_in(item) else {
            return true;
        };
        answers -= 1;
        let is_kept = answers == 0 && !own.trim().is_empty();
        if is_kept {
            *text = encode_text(&own);
        }
        is_kept
    });
    items
}

fn data_url(png: &[u8]) -> String {
    format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png))
}

/// A call's arguments as they are sent back. Servers refuse any that are not a JSON object.
fn arguments_of(call: &ToolCall) -> &str {
    match serde_json::from_str::<Fields>(&call.arguments) {
        Ok(_) => &call.arguments,
        Err(_) => "{}",
    }
}

/// Adds a tool to those that `extra_body` may give.
fn offer(body: &mut Fields, tool: Value) {
    match body.get_mut("tools") {
        Some(Value::Array(tools)) => tools.push(tool),
        _ => drop(body.insert("tools".to_owned(), vec![tool].into())),
    }
}

/// Adds the text that a piece of a stream has under `key` to the text under the same key.
fn append(whole: &mut Fields, key: &str, piece: &Value) {
    match (json::text(&piece[key]), whole.get_mut(key)) {
        (Some(more), Some(Value::String(text))) => *text += more,
        (Some(first), _) => drop(whole.insert(key.to_owned(), first.into())),
        (None, _) => {}
    }
}

/// Adds a `content` value: a string, a part, or a list of parts.
fn add_content(reply: &mut Reply, content: &Value) {
    match content {
        Value::String(text) => reply.text += text,
        Value::Number(number) => reply.text += &number.to_string(),
        Value::Array(parts) => parts.iter().for_each(|part| add_content(reply, part)),
        Value::Object(_) => match content["type"].as_str() {
            Some("text" | "text_delta" | "output_text") | None => {
                add_text(&mut reply.text, &content["text"])
            }
            Some("thinking" | "thinking_delta" | "reasoning") => {
                add_text(
                    &mut reply.reasoning,
                    content.get("thinking").unwrap_or(content),
                );
            }
            Some("refusal") => add_text(&mut reply.refusal, &content["refusal"]),
            Some(_) => reply.other_output = true,
        },
        Value::Null | Value::Bool(_) => {}
    }
}

/// Adds a string, or the text of a part or of a list of parts.
fn add_text(to: &mut String, value: &Value) {
    match value {
        Value::String(text) => *to += text,
        Value::Array(parts) => parts.iter().for_each(|part| add_text(to, part)),
        Value::Object(part) => {
            if let Some(text) = part.get("text").or(part.get("summary")) {
                add_text(to, text);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests;

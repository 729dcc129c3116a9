//! The APIs that models speak. To add one, write a file that implements [`Backend`], and list it
//! in [`BACKENDS`].

mod anthropic;
mod chat;

use serde_json::{Map, Value, json};

pub use anthropic::Anthropic;
pub use chat::Chat;

use super::reply::Reply;
use super::request::{Message, Part, Request};
use crate::base::{InputError, names};
use crate::results::Role;

const BACKENDS: [&dyn Backend; 2] = [&Chat, &Anthropic];

/// The members of a request's JSON body.
pub type Fields = Map<String, Value>;

/// An API's name, and how its requests are addressed.
pub struct ApiInfo {
    /// The value of `api` in a model file.
    pub name: &'static str,
    /// What the base address must end with. It is added where the user left it out.
    pub base_suffix: &'static str,
    /// What follows the base address.
    pub path: &'static str,
    /// The header that carries the key, unless the model file names another.
    pub key_header: &'static str,
    pub headers: &'static [(&'static str, &'static str)],
}

/// Turns a conversation into one API's request, and its response into a reply. It sends nothing.
pub trait Backend: Sync {
    fn info(&self) -> ApiInfo;

    /// Adds what the API needs and `extra_body` does not give.
    fn add_defaults(&self, fields: &mut Fields);

    /// Takes out of a reply schema what the API refuses in one.
    fn adapt_schema(&self, _schema: &mut Value) {}

    /// Completes the fixed fields to a body. The cache key is made of its bytes, so a change in
    /// them, even in their order, loses cached replies.
    fn encode(&self, fields: Fields, request: &Request<'_>) -> Value;

    /// Adds a whole response or one event of a stream, and tells whether that ends the stream.
    fn decode(&self, piece: &Value, reply: &mut Reply) -> bool;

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
    let found = BACKENDS.into_iter().find(|it| it.info().name == name);
    found.ok_or_else(|| names::unknown("API", name, BACKENDS.map(|it| it.info().name)))
}

/// Messages as `{role, content}`, the form that the APIs share.
fn encode_messages(messages: &[Message<'_>], encode_part: fn(&Part<'_>) -> Value) -> Value {
    let encode = |message: &Message<'_>| {
        let role = match message.role {
            Role::System => "system",
            Role::User => "user",
            Role::Assistant => "assistant",
        };
        json!({"role": role, "content": encode_content(&message.parts, encode_part)})
    };
    messages.iter().map(encode).collect()
}

/// A lone text is sent as a string, which every server takes.
fn encode_content(parts: &[Part<'_>], encode_part: fn(&Part<'_>) -> Value) -> Value {
    match parts {
        [Part::Text(text)] => (*text).into(),
        parts => parts.iter().map(encode_part).collect(),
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
mod tests {
    use super::*;
    use crate::results::Message;

    fn body(backend: &dyn Backend, extra: Value, reply_schema: Option<&Value>) -> Value {
        let messages = [
            (Role::System, "s"),
            (Role::User, "u"),
            (Role::Assistant, "a"),
        ]
        .map(|(role, content)| Message {
            role,
            content: content.to_owned(),
        });
        let fields = backend.fixed_fields("m", extra.as_object().unwrap());
        backend.encode(fields, &Request::new(&messages, reply_schema))
    }

    #[test]
    fn nothing_is_sent_unasked() {
        assert_eq!(
            body(&Chat, json!({"max_tokens": null}), None),
            json!({"model": "m", "messages": [
                {"role": "system", "content": "s"},
                {"role": "user", "content": "u"},
                {"role": "assistant", "content": "a"}]})
        );
    }

    #[test]
    fn a_chat_stream_asks_for_its_usage_unless_told_not_to() {
        let options = |extra| body(&Chat, extra, None)["stream_options"].take();
        assert_eq!(
            options(json!({"stream": true})),
            json!({"include_usage": true})
        );
        assert_eq!(options(json!({"stream": false})), Value::Null);
        let declined = json!({"include_usage": false});
        assert_eq!(
            options(json!({"stream": true, "stream_options": declined})),
            declined
        );
    }

    #[test]
    fn anthropic_gets_its_own_form() {
        let extra = json!({"stream": true, "output_config": {"effort": "low"}});
        assert_eq!(
            body(&Anthropic, extra, Some(&json!({"type": "object"}))),
            json!({"model": "m", "max_tokens": 16000, "stream": true, "system": "s",
                "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": {"type": "object"}}},
                "messages": [{"role": "user", "content": "u"}, {"role": "assistant", "content": "a"}]})
        );
    }
}

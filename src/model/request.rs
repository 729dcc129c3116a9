//! The body of a request.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::json;
use super::providers::Api;
use crate::results::{Message, Role};

/// Anthropic's API has no default.
const ANTHROPIC_MAX_TOKENS: u32 = 16_000;

#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub(super) messages: &'a [Message],
    /// A JSON schema that the reply must follow.
    pub(super) reply_schema: Option<&'a Value>,
}

impl<'a> Request<'a> {
    pub fn new(messages: &'a [Message], reply_schema: Option<&'a Value>) -> Self {
        Self {
            messages,
            reply_schema,
        }
    }
}

/// What all of a model's requests have in common.
pub struct Template {
    api: Api,
    fields: Map<String, Value>,
}

#[derive(Serialize)]
struct Body<'a> {
    #[serde(flatten)]
    fields: &'a Map<String, Value>,
    messages: &'a [Message],
}

impl Template {
    pub fn new(api: Api, model: &str, extra_body: &Map<String, Value>) -> Self {
        let mut fields = extra_body.clone();
        fields.insert("model".to_owned(), model.into());
        match api {
            Api::Anthropic => {
                fields
                    .entry("max_tokens")
                    .or_insert(ANTHROPIC_MAX_TOKENS.into());
            }
            Api::Chat if fields.get("stream") == Some(&Value::Bool(true)) => {
                if let Value::Object(options) = fields.entry("stream_options").or_insert(json!({}))
                {
                    options.entry("include_usage").or_insert(true.into());
                }
            }
            Api::Chat => {}
        }
        // TOML has no null with which to leave it out.
        if fields.get("stream_options") == Some(&Value::Bool(false)) {
            fields.remove("stream_options");
        }
        // Providers refuse a null where they accept no field at all.
        fields.retain(|_, value| !value.is_null());
        // The order of a file's keys must not change the cache key.
        fields.sort_keys();
        fields.values_mut().for_each(Value::sort_all_objects);
        Self { api, fields }
    }

    /// The names of the fields that every request has, apart from its messages.
    pub fn field_names(&self) -> impl Iterator<Item = &str> {
        self.fields.keys().map(String::as_str)
    }

    /// The most output tokens that a request asks for.
    pub fn token_cap(&self) -> Option<u64> {
        let keys = ["max_completion_tokens", "max_tokens"];
        keys.iter()
            .find_map(|key| json::count(self.fields.get(*key)?))
    }

    /// A reply schema without what the API refuses in one.
    pub fn accepted_schema(&self, schema: &Value) -> Value {
        let mut schema = schema.clone();
        if self.api == Api::Anthropic {
            remove_bounds(&mut schema);
        }
        schema
    }

    pub fn body(&self, request: &Request<'_>) -> Vec<u8> {
        let mut fields = Cow::Borrowed(&self.fields);
        let mut messages = request.messages;
        if self.api == Api::Anthropic
            && let [first, rest @ ..] = messages
            && first.role == Role::System
        {
            fields
                .to_mut()
                .insert("system".to_owned(), first.content.as_str().into());
            messages = rest;
        }
        if let Some(schema) = request.reply_schema {
            self.ask_for(schema, fields.to_mut());
        }
        let body = Body {
            fields: &fields,
            messages,
        };
        serde_json::to_vec(&body).expect("JSON values and strings always serialize")
    }

    fn ask_for(&self, schema: &Value, fields: &mut Map<String, Value>) {
        match self.api {
            Api::Chat => {
                let schema = json!({"name": "reply", "strict": true, "schema": schema});
                let format = json!({"type": "json_schema", "json_schema": schema});
                fields.insert("response_format".to_owned(), format);
            }
            Api::Anthropic => {
                if let Value::Object(config) = fields.entry("output_config").or_insert(json!({})) {
                    config.insert(
                        "format".to_owned(),
                        json!({"type": "json_schema", "schema": schema}),
                    );
                }
            }
        }
    }
}

/// Anthropic takes no bound on a number or a length, except a `minItems` of 0 or 1. The game
/// checks each reply in any case.
fn remove_bounds(schema: &mut Value) {
    match schema {
        Value::Object(fields) => fields.retain(|keyword, value| {
            remove_bounds(value);
            match (keyword.as_str(), value.as_f64()) {
                ("minItems", Some(count)) => count <= 1.0,
                ("multipleOf" | "exclusiveMinimum" | "exclusiveMaximum", Some(_)) => false,
                (keyword, Some(_)) => !keyword.starts_with("min") && !keyword.starts_with("max"),
                (_, None) => true,
            }
        }),
        Value::Array(schemas) => schemas.iter_mut().for_each(remove_bounds),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body(api: Api, extra: Value, reply_schema: Option<&Value>) -> Value {
        let messages = [
            (Role::System, "s"),
            (Role::User, "u"),
            (Role::Assistant, "a"),
        ]
        .map(|(role, content)| Message {
            role,
            content: content.to_owned(),
        });
        let request = Request {
            messages: &messages,
            reply_schema,
        };
        let template = Template::new(api, "m", extra.as_object().unwrap());
        serde_json::from_slice(&template.body(&request)).unwrap()
    }

    #[test]
    fn nothing_is_sent_unasked() {
        assert_eq!(
            body(Api::Chat, json!({"max_tokens": null}), None),
            json!({"model": "m", "messages": [
                {"role": "system", "content": "s"},
                {"role": "user", "content": "u"},
                {"role": "assistant", "content": "a"}]})
        );
    }

    #[test]
    fn a_chat_stream_asks_for_its_usage_unless_told_not_to() {
        let options = |extra| body(Api::Chat, extra, None)["stream_options"].take();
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
            body(Api::Anthropic, extra, Some(&json!({"type": "object"}))),
            json!({"model": "m", "max_tokens": 16000, "stream": true, "system": "s",
                "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": {"type": "object"}}},
                "messages": [{"role": "user", "content": "u"}, {"role": "assistant", "content": "a"}]})
        );
    }
}

//! What the user is told about requests. Everything from a provider is cleaned here.

use serde_json::json;

use super::ModelSpec;
use super::exchange::Exchange;
use super::secrets::{REDACTED, names_a_secret};
use super::trouble::{Kind, Trouble};
use crate::base::text::printable;

const LONGEST_LOGGED_BODY: usize = 1 << 16;

/// What happened, with the provider's words.
pub fn cause(spec: &ModelSpec, trouble: &Trouble) -> String {
    match spec.secrets.quote(&trouble.said) {
        said if said.is_empty() => trouble.cause.clone(),
        said => format!("{}: \"{said}\"", trouble.cause),
    }
}

/// What happened and what to do, with a note between them that may be empty.
pub fn failure(spec: &ModelSpec, trouble: &Trouble, note: &str) -> String {
    let mut sentences = vec![cause(spec, trouble), note.to_owned(), advice(spec, trouble)];
    sentences.retain(|sentence| !sentence.is_empty());
    sentences.join(". ")
}

fn advice(spec: &ModelSpec, trouble: &Trouble) -> String {
    let (address, model) = (&spec.record.base_url, printable(&spec.record.model));
    match trouble.kind {
        Kind::Passing => format!("Check {address}, or raise `retries` in the model file"),
        Kind::TimedOut => "If the model needs longer, raise `timeout_seconds` in the model file".into(),
        Kind::Unreachable => format!("Check that a server is running at {address}"),
        Kind::RateLimited => "Resume later, or lower `rate_limit_rpm` or `concurrency` in the model file".into(),
        Kind::ContextWindow | Kind::TooLong => "The request is too long for this model: shorten the prompt or the token cap, or allow such faults with `max_fault_rate`".into(),
        Kind::Filtered => "Reword the prompt, or allow such faults with `max_fault_rate`".into(),
        Kind::TooLarge => "Set a token cap in `extra_body`, or allow such faults with `max_fault_rate`".into(),
        Kind::Refused => "Look at the request with --debug-http, or allow such faults with `max_fault_rate`".into(),
        Kind::BadKey => match (&spec.key_variable, &spec.key) {
            (Some(variable), _) => format!("Check the key in {variable}, and that it may use {model}"),
            (None, Ok(Some(_))) => format!("Check the key in the model file, and that it may use {model}"),
            (None, _) => "No key was sent: name its variable with `api_key_env` in the model file".into(),
        },
        Kind::NoCredit => "Add credit or raise the spending limit at the provider".into(),
        Kind::DailyQuota => "The quota for the day is used up: resume when it is renewed".into(),
        Kind::BadParameter if trouble.said.contains("stream_options") => "To leave that field out, set `stream_options = false` in `extra_body`".into(),
        Kind::BadParameter => "Check `model` and `extra_body` in the model file".into(),
        Kind::BadSchema => "This model does not take a schema for its reply: set `structured_output: false` in the task".into(),
        Kind::BadTls => format!("Check that {address} speaks HTTPS. To trust a private certificate, name its file in SSL_CERT_FILE"),
        Kind::WrongAddress => format!("Check the address, {address} (most end in /v1), and the model's id, {model}"),
    }
}

/// One exchange for `--debug-http`. A stream is shown put together, since a key that is split
/// over its events could not be found and removed.
pub fn exchange(spec: &ModelSpec, request: &[u8], exchange: &Exchange, ms: u64) -> String {
    let shown = |body: String| {
        let mut body = spec.secrets.clean_message(body);
        if body.len() > LONGEST_LOGGED_BODY {
            body.truncate(body.floor_char_boundary(LONGEST_LOGGED_BODY));
            body += "...";
        }
        body
    };
    let mut lines = vec![
        format!("> POST {}", spec.address.shown_whole),
        format!("> {}", shown(String::from_utf8_lossy(request).into_owned())),
    ];
    if let Some((status, headers)) = &exchange.head {
        lines.push(format!("< HTTP {status} after {ms} ms"));
        for (name, value) in headers {
            let value = match names_a_secret(name.as_str()) || name == "set-cookie" {
                true => REDACTED.to_owned(),
                false => spec
                    .secrets
                    .quote(&String::from_utf8_lossy(value.as_bytes())),
            };
            lines.push(format!("< {}: {value}", spec.secrets.quote(name.as_str())));
        }
    }
    lines.push(match (&exchange.document, &exchange.outcome) {
        (Some(document), _) => format!("< {}", shown(document.to_string())),
        (None, Err(trouble)) => format!("< {}", cause(spec, trouble)),
        (None, Ok(reply)) => {
            let whole = json!({
                "content": reply.text,
                "reasoning": reply.reasoning,
                "finish_reason": reply.finish_reason,
                "input_tokens": reply.input_tokens,
                "output_tokens": reply.output_tokens,
            });
            format!("< put together: {}", shown(whole.to_string()))
        }
    });
    printable(&lines.join("\n")).into_owned()
}

//! What `--debug-http` shows.

use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::Transport;
use crate::base::text::{excerpt, printable};
use crate::model::Request;
use crate::model::billing::Reported;
use crate::model::error::ProviderError;
use crate::model::reply::Reply;
use crate::model::secrets::{REDACTED, names_a_secret};

const MAX_LOGGED_LENGTH: usize = 1 << 16;

/// What was seen of a response. None of it is cleaned of keys.
#[derive(Default)]
pub struct Trace {
    pub head: Option<(u16, HeaderMap)>,
    /// The body, unless it was a stream.
    pub document: Option<Value>,
    pub reported: Reported,
}

/// One request and its response. A stream is shown put together, since a key that is split
/// over its events could not be found and removed.
pub fn describe(
    transport: &Transport,
    request: &Request<'_>,
    trace: &Trace,
    outcome: &Result<Reply, ProviderError>,
    ms: u64,
) -> String {
    let spec = &transport.spec;
    let shown = |body: String| excerpt(&spec.secrets.clean_message(body), MAX_LOGGED_LENGTH);
    let mut lines = vec![format!(
        "> POST {}",
        transport.address_of(request).shown_whole
    )];
    for (name, value) in &spec.record.headers {
        lines.push(format!("> {name}: {}", value.as_str().unwrap_or_default()));
    }
    lines.push(format!("> {}", shown(spec.shown_body(request))));
    if let Some((status, headers)) = &trace.head {
        lines.push(format!("< HTTP {status} after {ms} ms"));
        for (name, value) in headers {
            let value = if names_a_secret(name.as_str()) || name == "set-cookie" {
                REDACTED.to_owned()
            } else {
                spec.secrets
                    .quote(&String::from_utf8_lossy(value.as_bytes()))
            };
            lines.push(format!("< {}: {value}", spec.secrets.quote(name.as_str())));
        }
    }
    lines.push(match (&trace.document, outcome) {
        (Some(document), _) => format!("< {}", shown(document.to_string())),
        (None, Err(error)) => format!("< {}", error.summary(spec)),
        (None, Ok(reply)) => {
            let whole = json!({
                "content": reply.text,
                "reasoning": reply.reasoning,
                "tool_calls": reply.calls.iter().map(|it| &it.call).collect::<Vec<_>>(),
                "finish_reason": reply.finish_reason,
                "input_tokens": reply.reported.input,
                "output_tokens": reply.reported.output,
            });
            format!("< put together: {}", shown(whole.to_string()))
        }
    });
    printable(&lines.join("\n")).into_owned()
}

//! Ties a call's answer to its HTTP request.
//!
//! In a session, rmcp answers with an event stream that a client may resume, so the call outlives
//! its connection. A client that has died would then be shown a position, and one whose arena was
//! restarted would wait on a stream that nobody writes to. The arena sends nothing but answers, so
//! it gives each as plain JSON, and either side notices when the other has gone.

use axum::body::to_bytes;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};

/// Waits for the message that ends an event stream, and answers with that alone.
pub async fn as_json(response: Response) -> Response {
    let kind = response.headers().get(header::CONTENT_TYPE);
    if kind.is_none_or(|kind| kind != "text/event-stream") {
        return response;
    }
    let (mut parts, stream) = response.into_parts();
    let events = to_bytes(stream, usize::MAX).await.unwrap_or_default();
    let events = String::from_utf8_lossy(&events);
    let data = events.lines().filter_map(|line| line.strip_prefix("data:"));
    let Some(message) = data.map(str::trim).rfind(|data| !data.is_empty()) else {
        // The client has cancelled the call or closed its session, and expects no answer.
        return StatusCode::ACCEPTED.into_response();
    };
    let json = HeaderValue::from_static("application/json");
    parts.headers.insert(header::CONTENT_TYPE, json);
    Response::from_parts(parts, message.to_owned().into())
}

//! The arena's HTTP server: the tools, the pages, and the guard before both.

use std::str::FromStr;

use axum::Json;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use serde_json::json;

use super::error::Error;
use super::{Handle, mcp, pages};
use crate::web::{Guard, Socket};

/// The address under which a proxy serves the arena: a scheme and a host, with no path.
#[derive(Debug, Clone)]
pub struct PublicUrl {
    pub(super) origin: String,
    host: String,
}

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = |uri: Uri| {
            let (scheme, authority) = (uri.scheme_str()?, uri.authority()?);
            let is_bare = uri.path_and_query().is_none_or(|path| path == "/");
            let is_plain = is_bare && !authority.as_str().contains('@');
            (is_plain && matches!(scheme, "http" | "https")).then(|| Self {
                origin: format!("{scheme}://{authority}"),
                host: authority.host().to_owned(),
            })
        };
        (text.parse().ok().and_then(read))
            .ok_or("expected an address with no path, such as https://arena.example.com")
    }
}

/// Serves until the arena has stopped and the calls that were open are answered.
/// `names` are further host names to answer to.
pub async fn serve(
    handle: Handle,
    socket: Socket,
    mut names: Vec<String>,
    public_url: Option<PublicUrl>,
) -> std::io::Result<()> {
    names.extend(public_url.as_ref().map(|url| url.host.clone()));
    let stopped = handle.clone().stopped();
    let routes = mcp::routes(handle.clone()).merge(pages::routes(handle, public_url));
    let routes = Guard::new(socket.address, names).protect(routes);
    // Without this, the last piece of a streamed answer waits for the first to be acknowledged.
    let listener = socket
        .listener
        .tap_io(|stream| drop(stream.set_nodelay(true)));
    (axum::serve(listener, routes).with_graceful_shutdown(stopped)).await
}

impl Error {
    pub(super) fn status(&self) -> StatusCode {
        match self {
            Self::Invalid(_) | Self::Cancelled => StatusCode::BAD_REQUEST,
            Self::NameTaken => StatusCode::CONFLICT,
            Self::Busy(_) => StatusCode::TOO_MANY_REQUESTS,
            Self::Damaged(_) | Self::Storage(_) => StatusCode::INTERNAL_SERVER_ERROR,
            Self::Stopped => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        (self.status(), Json(json!({"error": self.to_string()}))).into_response()
    }
}

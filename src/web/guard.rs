//! Keeps other sites away from a local server. A browser lets any page send requests to it, and
//! DNS rebinding lets a page under a foreign name read the answers.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};

/// The names under which a server answers.
#[derive(Debug, Clone)]
pub struct Guard {
    is_loopback: bool,
    names: Arc<[String]>,
}

impl Guard {
    /// For a server bound to `address`. It answers to `localhost`, to loopback addresses, to
    /// `names`, and off loopback to any IP address, which nobody can rebind.
    pub fn new(address: SocketAddr, names: impl IntoIterator<Item = String>) -> Self {
        Self {
            is_loopback: address.ip().is_loopback(),
            names: names.into_iter().collect(),
        }
    }

    /// Puts the guard before every route that `router` has so far, and before its fallback.
    pub fn protect(self, router: Router) -> Router {
        router.layer(middleware::from_fn_with_state(self, check))
    }

    fn knows(&self, host: &str) -> bool {
        let authority = match host.parse::<Authority>() {
            Ok(authority) if !host.contains('@') => authority,
            _ => return false,
        };
        let name = authority.host();
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        let mut names = self.names.iter().map(String::as_str).chain(["localhost"]);
        address.is_ok_and(|address| address.is_loopback() || !self.is_loopback)
            || names.any(|known| known.eq_ignore_ascii_case(name))
    }

    fn refusal(&self, headers: &HeaderMap) -> Option<&'static str> {
        let text = |name: &str| Some(headers.get(name)?.to_str().unwrap_or_default());
        let Some(host) = text("host").filter(|host| self.knows(host)) else {
            return Some("this server does not answer to that Host");
        };
        let is_own = |origin: &str| match origin.split_once("://") {
            Some(("http" | "https", authority)) => authority.eq_ignore_ascii_case(host),
            _ => false,
        };
        // A link from elsewhere may lead here, but no other page may load anything from here.
        let is_from_elsewhere = matches!(text("sec-fetch-site"), Some("cross-site" | "same-site"))
            && text("sec-fetch-dest") != Some("document");
        (is_from_elsewhere || text("origin").is_some_and(|origin| !is_own(origin)))
            .then_some("this server takes no request from another Origin")
    }
}

async fn check(State(guard): State<Guard>, request: Request, next: Next) -> Response {
    let mut response = match guard.refusal(request.headers()) {
        Some(why) => (StatusCode::FORBIDDEN, why).into_response(),
        None => next.run(request).await,
    };
    for (name, value) in [
        // In a frame, another site could trick a click on a button that costs money.
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        (response.headers_mut().entry(name)).or_insert(HeaderValue::from_static(value));
    }
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admits(bound: &str, headers: &[(&'static str, &'static str)]) -> bool {
        let guard = Guard::new(bound.parse().unwrap(), ["lab.test".to_owned()]);
        let headers =
            (headers.iter()).map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        guard.refusal(&headers.collect()).is_none()
    }

    #[test]
    fn only_its_own_names_are_answered() {
        let on_loopback = |host| admits("127.0.0.1:1", &[("host", host)]);
        assert!(
            [
                "localhost:1",
                "LOCALHOST",
                "127.0.0.1:9",
                "[::1]:1",
                "lab.test:1"
            ]
            .into_iter()
            .all(on_loopback)
        );
        for host in [
            "other.test",
            "localhost.other.test",
            "other.test@localhost",
            "192.0.2.1:1",
            "",
        ] {
            assert!(!on_loopback(host), "{host}");
        }
        assert!(!admits("127.0.0.1:1", &[]));
        assert!(admits("0.0.0.0:1", &[("host", "192.0.2.1:1")]));
        assert!(!admits("0.0.0.0:1", &[("host", "other.test:1")]));
    }

    #[test]
    fn only_its_own_pages_may_ask() {
        let host = ("host", "localhost:1");
        let from = |origin| admits("127.0.0.1:1", &[host, ("origin", origin)]);
        assert!(from("http://localhost:1"));
        assert!(
            !["http://localhost:2", "http://other.test", "null"]
                .into_iter()
                .any(from)
        );
        let elsewhere = |kind| {
            admits(
                "127.0.0.1:1",
                &[
                    host,
                    ("sec-fetch-site", "cross-site"),
                    ("sec-fetch-dest", kind),
                ],
            )
        };
        assert!(elsewhere("document"));
        assert!(!elsewhere("script"));
    }
}

//! `/join`: makes an account, from a form or from JSON.

use std::sync::Arc;

use axum::extract::{FromRequest, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Form, Json};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Site, page};
use crate::arena::limits::{MAX_BODY_BYTES, MAX_NAME_CHARS};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JoinRequest {
    name: String,
}

impl Site {
    /// The guests' address. The guard has already checked the Host that it is made from.
    fn mcp_url(&self, headers: &HeaderMap) -> String {
        let host = headers
            .get(header::HOST)
            .and_then(|host| host.to_str().ok());
        match &self.public_url {
            Some(url) => format!("{}/mcp", url.origin),
            None => format!("http://{}/mcp", host.unwrap_or_default()),
        }
    }
}

fn join_page(status: StatusCode, guest_url: &str, mut context: Value) -> Response {
    context["guest_url"] = json!(guest_url);
    context["longest_name"] = json!(MAX_NAME_CHARS);
    page(status, "join", &context)
}

pub async fn form(State(site): State<Arc<Site>>, headers: HeaderMap) -> Response {
    join_page(StatusCode::OK, &site.mcp_url(&headers), json!({}))
}

pub async fn submit(State(site): State<Arc<Site>>, request: Request) -> Response {
    let guest_url = site.mcp_url(request.headers());
    let kind = request.headers().get(header::CONTENT_TYPE);
    let is_form = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"application/x-www-form"));
    let asked = match is_form {
        true => (Form::<JoinRequest>::from_request(request, &()).await)
            .map(|form| form.0)
            .map_err(|rejection| rejection.status()),
        false => (Json::<JoinRequest>::from_request(request, &()).await)
            .map(|json| json.0)
            .map_err(|rejection| rejection.status()),
    };
    let name = match asked {
        Ok(asked) => asked.name,
        Err(status) => return unreadable(status),
    };
    let (status, answer) = match site.handle.call(move |arena| arena.register(&name)).await {
        Ok(token) => (
            StatusCode::OK,
            json!({"url": format!("{guest_url}/{token}")}),
        ),
        Err(error) => (error.status(), json!({"error": error.to_string()})),
    };
    match is_form {
        true => join_page(status, &guest_url, answer),
        false => (status, Json(answer)).into_response(),
    }
}

fn unreadable(status: StatusCode) -> Response {
    let error = match status {
        StatusCode::PAYLOAD_TOO_LARGE => format!("a body has at most {} KB", MAX_BODY_BYTES >> 10),
        _ => "send {\"name\": \"NAME\"} with Content-Type: application/json".to_owned(),
    };
    (status, Json(json!({"error": error}))).into_response()
}

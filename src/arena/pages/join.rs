//! `/join`: makes an account, from a form or from JSON.

use std::sync::Arc;

use axum::extract::{FromRequest, Request, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Form, Json};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{PageResult, Site, page};
use crate::arena::error::{Error, Result};
use crate::arena::limits::{MAX_BODY_BYTES, MAX_NAME_CHARS};
use crate::arena::player::{is_secret, new_secret};
use crate::arena::state::Arena;

/// It lasts until the browser is closed, so that going back does not lose a new account.
const TOKEN_COOKIE: &str = "arena_token";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JoinRequest {
    name: String,
    /// A secret that the form was given, by which the same form is known when it comes again.
    key: Option<String>,
}

impl Site {
    /// The guests' address. The guard has already checked the Host that it is made from.
    fn mcp_url(&self, headers: &HeaderMap) -> String {
        let host = header_text(headers, header::HOST);
        match &self.public_url {
            Some(url) => format!("{}/mcp", url.origin),
            None => format!("http://{host}/mcp"),
        }
    }

    fn token_cookie(&self, token: &str) -> String {
        let cookie = format!("{TOKEN_COOKIE}={token}; Path=/join; HttpOnly; SameSite=Strict");
        match &self.public_url {
            Some(url) if url.origin.starts_with("https:") => cookie + "; Secure",
            _ => cookie,
        }
    }

    /// The token of the account that this browser last made here.
    async fn remembered_token(&self, headers: &HeaderMap) -> Result<Option<String>> {
        let cookies = header_text(headers, header::COOKIE).split(';');
        let mut pairs = cookies.filter_map(|cookie| cookie.split_once('='));
        let Some((_, token)) = pairs.find(|(name, _)| name.trim() == TOKEN_COOKIE) else {
            return Ok(None);
        };
        let token = token.to_owned();
        let known =
            move |arena: &mut Arena| Ok(arena.store.account_of_token(&token)?.and(Some(token)));
        self.handle.call(known).await
    }

    /// Gives the account's token.
    async fn register(&self, JoinRequest { name, key }: JoinRequest) -> Result<String> {
        let key = key.map_or_else(new_secret, Ok)?;
        if !is_secret(&key) {
            let message = "`key` must be 48 random hexadecimal digits, or be left out";
            return Err(Error::Invalid(message.to_owned()));
        }
        (self.handle.call(move |arena| arena.register(&name, &key))).await
    }
}

fn header_text(headers: &HeaderMap, name: HeaderName) -> &str {
    let text = headers.get(name).and_then(|value| value.to_str().ok());
    text.unwrap_or_default()
}

fn join_page(status: StatusCode, guest_url: &str, mut context: Value) -> PageResult {
    context["key"] = json!(new_secret()?);
    context["guest_url"] = json!(guest_url);
    context["longest_name"] = json!(MAX_NAME_CHARS);
    Ok(page(status, "join", &context))
}

pub async fn form(State(site): State<Arc<Site>>, headers: HeaderMap) -> PageResult {
    let guest_url = site.mcp_url(&headers);
    let token = site.remembered_token(&headers).await?;
    let last_url = token.map(|token| format!("{guest_url}/{token}"));
    join_page(StatusCode::OK, &guest_url, json!({"last_url": last_url}))
}

pub async fn submit(State(site): State<Arc<Site>>, request: Request) -> Response {
    let guest_url = site.mcp_url(request.headers());
    let kind = header_text(request.headers(), header::CONTENT_TYPE);
    let is_form = kind.starts_with("application/x-www-form");
    let asked = if is_form {
        (Form::<JoinRequest>::from_request(request, &()).await)
            .map(|form| form.0)
            .map_err(|rejection| rejection.status())
    } else {
        (Json::<JoinRequest>::from_request(request, &()).await)
            .map(|json| json.0)
            .map_err(|rejection| rejection.status())
    };
    let asked = match asked {
        Ok(asked) => asked,
        Err(status) => return (status, Json(json!({"error": unreadable(status)}))).into_response(),
    };
    let name = asked.name.clone();
    let token = site.register(asked).await;
    let (status, mut answer) = match &token {
        Ok(token) => (
            StatusCode::OK,
            json!({"url": format!("{guest_url}/{token}")}),
        ),
        Err(error) => (error.status(), json!({"error": error.to_string()})),
    };
    if !is_form {
        return (status, Json(answer)).into_response();
    }
    answer["name"] = json!(name);
    let cookie = token
        .ok()
        .map(|token| [(header::SET_COOKIE, site.token_cookie(&token))]);
    (cookie, join_page(status, &guest_url, answer)).into_response()
}

fn unreadable(status: StatusCode) -> String {
    match status {
        StatusCode::PAYLOAD_TOO_LARGE => format!("a body has at most {} KB", MAX_BODY_BYTES >> 10),
        _ => "send {\"name\": \"NAME\"} with Content-Type: application/json".to_owned(),
    }
}

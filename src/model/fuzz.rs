//! Lets `crate::fuzz` reach this layer's parsers. Each function tells whether its input was accepted.

use std::path::Path;
use std::sync::Arc;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Value, json};

use super::backend::{self, Fields};
use super::error::ProviderError;
use super::http::Decoder;
use super::{Definition, Environment, ModelSpec, Reading, Request, Scope, json_file};
use crate::base::{InputError, Workspace, to_map, toml_file};

fn resolve(keys: Fields) -> Result<ModelSpec, InputError> {
    let (workspace, inline) = (&Workspace::current(), &[]);
    let (scope, locate) = (Scope { workspace, inline }, Arc::new(|error| error));
    Definition::inline("m", keys, Path::new(""), scope, locate)?.resolve(&Environment::default())
}

/// A model that is never asked.
fn model(api: &str) -> Option<ModelSpec> {
    backend::named(api).ok()?;
    let (base_url, price) = ("http://127.0.0.1:1/v1", json!({"input": 1, "output": 2}));
    let keys = json!({"model": "m", "api": api, "base_url": base_url, "price": price});
    Some(resolve(to_map(keys)).expect("the model is valid"))
}

/// A response's body, which arrives in pieces.
pub fn response(api: &str, body: &[u8]) -> Option<bool> {
    let spec = model(api)?;
    let mut decoder = Decoder::new(spec.backend);
    for piece in body.chunks(1 + body.len() % 61) {
        let _ = decoder.push(piece);
    }
    decoder.reported().failed_usage(spec.record.price);
    let reading = Reading {
        prefill: Some("Move: ".to_owned()),
        echo: true,
        schema: true,
    };
    let classify = |body: &Value| explained(&spec, 200, &HeaderMap::new(), body);
    let reply = decoder.finish().and_then(|reply| reply.check(classify));
    Some(reply.map(|it| spec.attempt(&reading, it, 0)).is_ok())
}

fn explained(spec: &ModelSpec, status: u16, headers: &HeaderMap, body: &Value) -> ProviderError {
    let error = spec.classify(status, headers, body, true);
    error.explain(spec, "");
    error
}

/// A batch's description on the first line, and its results on the others.
pub fn batch(api: &str, text: &str) -> Option<bool> {
    let lines = text
        .lines()
        .filter_map(|it| super::json::parse(it.as_bytes()));
    super::batch::fuzz_results(&model(api)?, lines)
}

/// A status on the first line, then headers, a blank line and a body.
pub fn http_error(text: &str) -> bool {
    let (head, body) = text.split_once("\n\n").unwrap_or(("400", text));
    let status = head.split_whitespace().find_map(|word| word.parse().ok());
    let header = |line: &str| {
        let (name, value) = line.split_once(':')?;
        let value = HeaderValue::try_from(value.trim()).ok()?;
        Some((HeaderName::try_from(name).ok()?, value))
    };
    let headers = head.lines().filter_map(header).collect();
    let body = super::json::parse(body.as_bytes()).unwrap_or_else(|| body.into());
    let spec = model("chat").expect("the API exists");
    let error = explained(&spec, status.unwrap_or(400), &headers, &body);
    !error.quote.is_empty()
}

/// A model file, without its `extends`, which would read another file.
pub fn file(format: &str, text: &str) -> Option<bool> {
    let (keys, locate): (_, fn(InputError, &str) -> InputError) = match format {
        "toml" => (toml_file::read(text, ""), toml_file::locate),
        "json" => (json_file::read(text, "m").map(to_map), json_file::locate),
        _ => return None,
    };
    let spec = keys.and_then(|mut keys| {
        keys.shift_remove("extends");
        resolve(keys)
    });
    if let Ok(spec) = &spec {
        spec.warnings().count();
        spec.body(&Request::default());
    }
    Some(
        spec.map_err(|error| locate(error, text).to_string())
            .is_ok(),
    )
}

pub fn env_file(text: &str) -> bool {
    let mut environment = Environment::default();
    environment.read(text, ".env");
    matches!(environment.get("KEY"), Ok(Some(_)))
}

//! Lets `crate::fuzz` reach this layer's parsers. Each function tells whether its input was accepted.

use serde_json::Value;

use super::{Document, Overrides, Purpose, prompt_options, yaml};
use crate::games::Registry;

pub async fn load(text: &str) -> bool {
    match yaml::parse(text) {
        Ok((suite, _)) => plan(suite, Vec::new()).await,
        Err(_) => false,
    }
}

pub fn options(text: &str) -> bool {
    prompt_options::read(text).is_ok()
}

/// Only the first case of each task is made, and no program may start.
pub async fn plan(suite: Value, set: Vec<String>) -> bool {
    if may_name_outside_file(&suite) {
        return false;
    }
    let mut document = Document::built(suite);
    document.workspace = document.workspace.without_programs();
    document.games = Registry::built_in();
    let overrides = Overrides {
        set,
        limit: Some(1),
        ..Overrides::default()
    };
    let plan = super::load(&document, &overrides, Purpose::Reading).await;
    plan.is_ok()
}

/// Whether a text could be a path that leaves the current folder, perhaps once a matrix fills it.
fn may_name_outside_file(value: &Value) -> bool {
    match value {
        Value::String(text) => {
            text.trim().starts_with('/') || text.contains("..") || text.contains("}/")
        }
        Value::Array(items) => items.iter().any(may_name_outside_file),
        Value::Object(entries) => entries.values().any(may_name_outside_file),
        _ => false,
    }
}

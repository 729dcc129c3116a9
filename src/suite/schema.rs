//! The keys of a task, from the schemas of the suite's own types and of each game's.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value};

use super::file::TaskFile;
use crate::play::Plugin;

/// The keys that every task may have.
pub fn task_keys() -> Vec<String> {
    keys(TaskFile::json_schema(&mut generator()).to_value())
}

/// The keys that a task of this game may have besides.
pub fn game_keys(plugin: &dyn Plugin) -> Vec<String> {
    keys(plugin.schema(&mut generator()).to_value())
}

/// Draft 7 is what editors' YAML support knows best.
pub fn generator() -> SchemaGenerator {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator()
}

pub fn properties(mut schema: Value) -> Map<String, Value> {
    match schema["properties"].take() {
        Value::Object(properties) => properties,
        _ => Map::new(),
    }
}

fn keys(schema: Value) -> Vec<String> {
    properties(schema).into_iter().map(|(key, _)| key).collect()
}

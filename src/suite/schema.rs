//! The JSON schema of a suite, put together from the suite's keys and each game's.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::file::{SuiteFile, TaskFile};
use crate::games::Registry;
use crate::play::Plugin;

/// The keys that every task may have.
pub fn task_keys() -> Vec<String> {
    keys(TaskFile::json_schema(&mut generator()).to_value())
}

/// The keys that a task of this game may have besides.
pub fn game_keys(plugin: &dyn Plugin) -> Vec<String> {
    keys(plugin.schema(&mut generator()).to_value())
}

/// What `schemas/suite.schema.json` holds.
pub fn suite_schema() -> Value {
    let registry = Registry::new();
    let mut generator = generator();
    let common = properties(TaskFile::json_schema(&mut generator).to_value());
    let for_game = |plugin: &dyn Plugin| {
        let mut keys = common.clone();
        keys.extend(properties(plugin.schema(&mut generator).to_value()));
        json!({
            "if": {"properties": {"game": {"const": plugin.name()}}, "required": ["game"]},
            "then": {"properties": keys, "additionalProperties": false},
        })
    };
    let by_game: Vec<Value> = registry.plugins().map(for_game).collect();
    let games: Vec<&str> = registry.plugins().map(Plugin::name).collect();
    let mut schema = generator.into_root_schema_for::<SuiteFile>().to_value();
    schema["required"] = json!(["tasks"]);
    schema["properties"]["tasks"]["type"] = json!("array");
    schema["properties"]["tasks"]["minItems"] = json!(1);
    schema["properties"]["tasks"]["items"] = json!({
        "type": "object",
        "properties": {"game": {"description": "The game.", "enum": games}},
        "required": ["game"],
        "allOf": by_game,
    });
    drop_null_defaults(&mut schema);
    schema
}

/// Draft 7 is what editors' YAML support knows best.
fn generator() -> SchemaGenerator {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator()
}

fn properties(mut schema: Value) -> Map<String, Value> {
    match schema["properties"].take() {
        Value::Object(properties) => properties,
        _ => Map::new(),
    }
}

fn keys(schema: Value) -> Vec<String> {
    properties(schema).into_iter().map(|(key, _)| key).collect()
}

/// An editor would complete such a key with `null`.
fn drop_null_defaults(schema: &mut Value) {
    match schema {
        Value::Object(entries) => {
            entries.retain(|key, value| key != "default" || !value.is_null());
            entries.values_mut().for_each(drop_null_defaults);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_null_defaults),
        _ => {}
    }
}

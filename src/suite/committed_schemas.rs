//! Keeps `schemas/` equal to what the types generate.

use std::path::Path;

use schemars::JsonSchema;
use serde_json::{Value, json};

use super::file::{SuiteFile, TaskFile};
use super::schema::{generator, properties};
use crate::games::Registry;
use crate::play::Plugin;
use crate::results::schema::schema_of;
use crate::results::{Baseline, Episode, Run};

/// The suite's keys, and in each task those of its game.
fn suite_schema() -> Value {
    let registry = Registry::built_in();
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

#[test]
fn the_committed_schemas_are_those_of_the_types() {
    let schemas = [
        ("suite", suite_schema()),
        ("run", schema_of::<Run>()),
        ("episode", schema_of::<Episode>()),
        ("baseline", schema_of::<Baseline>()),
    ];
    for (name, schema) in schemas {
        let path =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("schemas/{name}.schema.json"));
        let text = format!("{schema:#}\n");
        if std::env::var_os("EVALRUN_WRITE_SCHEMAS").is_some() {
            std::fs::write(&path, &text).unwrap();
        }
        assert!(
            std::fs::read_to_string(&path).is_ok_and(|committed| committed == text),
            "{} is out of date; run `EVALRUN_WRITE_SCHEMAS=1 cargo test schemas`",
            path.display()
        );
    }
}

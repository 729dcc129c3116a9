//! Keeps `schemas/` equal to what the types generate.

use std::path::Path;

use schemars::JsonSchema;
use serde_json::{Value, json};

use super::file::{SuiteFile, TaskFile};
use super::schema::{generator, properties};
use crate::base::Workspace;
use crate::games::Registry;
use crate::games::outside::Outside;
use crate::model::Settings;
use crate::play::Plugin;
use crate::results::schema::schema_of;
use crate::results::{Baseline, Episode, Run, Search};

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
    let mut by_game: Vec<Value> = registry.plugins().map(for_game).collect();
    let games: Vec<&str> = registry.plugins().map(Plugin::name).collect();
    let model = model_schema(Settings::json_schema(&mut generator).to_value());
    let outside = Outside::new(String::new(), &Workspace::current());
    let mut keys = common.clone();
    keys.extend(properties(outside.schema(&mut generator).to_value()));
    by_game.push(json!({
        "if": {"properties": {"game": {"not": {"enum": games}}}, "required": ["game"]},
        "then": {"properties": keys, "additionalProperties": false},
    }));
    let game = json!({
        "description": "A built-in game, or the one in `games/NAME.toml`.",
        "anyOf": [{"enum": games}, {"type": "string"}],
    });
    let mut schema = generator.into_root_schema_for::<SuiteFile>().to_value();
    schema["properties"]["models"]["items"] = model;
    schema["required"] = json!(["tasks"]);
    schema["properties"]["tasks"]["type"] = json!("array");
    schema["properties"]["tasks"]["minItems"] = json!(1);
    schema["properties"]["tasks"]["items"] = json!({
        "type": "object",
        "properties": {"game": game},
        "required": ["game"],
        "allOf": by_game,
    });
    drop_null_defaults(&mut schema);
    schema
}

/// A model's name, or an inline model. In a matrix, a placeholder may stand for any value.
fn model_schema(settings: Value) -> Value {
    let mut keys = properties(json!({"properties": {
        "id": {"description": "What the results call the model.", "type": "string"},
        "extends": {"description": "A model to start from.", "type": "string"},
        "matrix": {
            "description": "Lists of values for `{{ placeholders }}`. Each combination is a model.",
            "type": "object",
        },
    }}));
    for (key, mut schema) in properties(settings) {
        // A price may change one rate of the model that it extends.
        if let Value::Object(keywords) = &mut schema {
            keywords.shift_remove("required");
        }
        let description = schema["description"].clone();
        let placeholder = json!({"type": "string", "pattern": r"^\{\{.*\}\}$"});
        keys.insert(
            key,
            json!({"description": description, "anyOf": [schema, placeholder]}),
        );
    }
    let inline = json!({"type": "object", "properties": keys, "required": ["id"], "additionalProperties": false});
    json!({"anyOf": [{"type": "string"}, inline]})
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
        ("search", schema_of::<Search>()),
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

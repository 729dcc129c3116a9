//! An inline model's `matrix`, which makes one model for each combination of its values.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};

use crate::base::{InputError, names, settings};

const MAX_VARIANTS: usize = 1000;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{\s*(.*?)\s*\}\}").expect("the pattern is valid"));

/// One model of an inline entry.
pub struct Variant {
    pub id: String,
    /// The keys of a model file, with the matrix's values among the `tags`.
    pub keys: Map<String, Value>,
}

/// The models of an inline entry. The matrix's last key changes fastest.
pub fn expand(entry: &Map<String, Value>) -> Result<Vec<Variant>, InputError> {
    let mut template = entry.clone();
    let matrix = template.shift_remove("matrix");
    let combinations = match &matrix {
        Some(matrix) => combinations(matrix).map_err(|error| error.under("matrix"))?,
        None => vec![Map::new()],
    };
    let mut variants: Vec<Variant> = Vec::new();
    for values in combinations {
        let mut keys = template.clone();
        // Without a matrix, braces may be part of a value that is sent, such as a chat template.
        let is_filled = |key: &str| matrix.is_some() || key == "id" || key == "model";
        for (key, value) in keys.iter_mut().filter(|(key, _)| is_filled(key)) {
            fill(value, &values).map_err(|error| error.under(key))?;
        }
        let id = take_id(&mut keys)?;
        if variants.iter().any(|other| other.id == id) {
            return Err(InputError::new(format!("two models of the matrix are called `{id}`"))
                .help("put each of its keys into `id`, as in \"ckpt-{{ step }}\", and list no value twice")
                .under("id"));
        }
        if matrix.is_some()
            && let Value::Object(tags) = keys.entry("tags").or_insert(Map::new().into())
        {
            tags.extend(values);
        }
        variants.push(Variant { id, keys });
    }
    Ok(variants)
}

fn take_id(keys: &mut Map<String, Value>) -> Result<String, InputError> {
    let help = "give the name by which the results call this model";
    let id = keys.shift_remove("id");
    let id = id.ok_or_else(|| InputError::new("the key `id` is missing").help(help))?;
    match settings::read::<String>(&id) {
        Ok(id) if id.trim().is_empty() => Err(InputError::new("is empty").help(help)),
        read => read.map(|id| id.trim().to_owned()),
    }
    .map_err(|error| error.under("id"))
}

fn combinations(matrix: &Value) -> Result<Vec<Map<String, Value>>, InputError> {
    let mut combinations = vec![Map::new()];
    for (name, values) in settings::read::<Map<String, Value>>(matrix)? {
        let values = match values {
            Value::Array(values) => values,
            Value::Null => Vec::new(),
            lone => vec![lone],
        };
        if values.is_empty() {
            return Err(InputError::new("has no values")
                .help("list at least one")
                .under(name));
        }
        if combinations.len() * values.len() > MAX_VARIANTS {
            return Err(InputError::new(format!(
                "it makes more than {MAX_VARIANTS} models"
            )));
        }
        let extended = |earlier: &Map<String, Value>, value: &Value| {
            let mut combination = earlier.clone();
            combination.insert(name.clone(), value.clone());
            combination
        };
        combinations = (combinations.iter())
            .flat_map(|earlier| values.iter().map(move |value| extended(earlier, value)))
            .collect();
    }
    Ok(combinations)
}

/// Replaces the placeholders. A value that is one placeholder keeps the type of what it names.
fn fill(value: &mut Value, values: &Map<String, Value>) -> Result<(), InputError> {
    match value {
        Value::String(text) => {
            let found: Vec<Captures<'_>> = PLACEHOLDER.captures_iter(text).collect();
            if let Some(unknown) = found.iter().find(|it| !values.contains_key(&it[1])) {
                return Err(match values.is_empty() {
                    true => InputError::new(format!("`{}` has no value", &unknown[0]))
                        .help("add a `matrix` with that key"),
                    false => names::unknown("matrix key", &unknown[1], values.keys()),
                });
            }
            let as_text = |found: &Captures<'_>| match &values[&found[1]] {
                Value::String(text) => text.clone(),
                other => other.to_string(),
            };
            let filled = match &found[..] {
                [lone] if lone[0] == **text => values[&lone[1]].clone(),
                _ => PLACEHOLDER.replace_all(text, as_text).into_owned().into(),
            };
            drop(found);
            *value = filled;
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                fill(item, values).map_err(|error| error.under(index))?;
            }
        }
        Value::Object(entries) => {
            for (key, value) in entries {
                fill(value, values).map_err(|error| error.under(key))?;
            }
        }
        _ => {}
    }
    Ok(())
}

//! An inline model's `matrix`, which makes one model for each combination of its values.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};

use super::yaml::Lines;
use crate::base::{InputError, names, settings};

const MAX_VARIANTS: usize = 1000;

/// The keys of a model that hold only text, so that a number in them keeps its spelling.
const TEXT_KEYS: [&str; 6] = ["id", "model", "extends", "pool", "command", "headers"];

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{\s*(.*?)\s*\}\}").expect("the pattern is valid"));

/// One model of an inline entry.
pub struct Variant {
    pub id: String,
    /// The keys of a model file, with the matrix's values among the `tags`.
    pub keys: Map<String, Value>,
}

/// One value for each key of a matrix.
#[derive(Clone, Default)]
struct Combination {
    values: Map<String, Value>,
    /// The same values as they stand inside text.
    texts: Map<String, Value>,
}

/// The models of an inline entry. The matrix's last key changes fastest.
pub fn expand(
    entry: &Map<String, Value>,
    lines: Option<&Lines>,
) -> Result<Vec<Variant>, InputError> {
    let lines_of = |key: &str| lines?.under(key);
    let mut template = entry.clone();
    for key in TEXT_KEYS {
        if let Some(spelling) = lines_of(key).and_then(Lines::spelling) {
            template.insert(key.to_owned(), spelling.into());
        }
    }
    let matrix = template.shift_remove("matrix");
    let combinations = match &matrix {
        Some(matrix) => {
            combinations(matrix, lines_of("matrix")).map_err(|error| error.under("matrix"))?
        }
        None => vec![Combination::default()],
    };
    let mut variants: Vec<Variant> = Vec::new();
    for Combination { values, texts } in combinations {
        let mut keys = template.clone();
        // Without a matrix, braces may be part of a value that is sent, such as a chat template.
        let is_filled = |key: &str| matrix.is_some() || key == "id" || key == "model";
        for (key, value) in keys.iter_mut().filter(|(key, _)| is_filled(key)) {
            let is_text = TEXT_KEYS.contains(&key.as_str());
            let whole_values = if is_text { &texts } else { &values };
            fill(value, whole_values, &texts).map_err(|error| error.under(key))?;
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

fn combinations(matrix: &Value, lines: Option<&Lines>) -> Result<Vec<Combination>, InputError> {
    let mut combinations = vec![Combination::default()];
    for (name, values) in settings::read::<Map<String, Value>>(matrix)? {
        let values = with_texts(values, lines.and_then(|lines| lines.under(&name)));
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
        let mut extended = Vec::new();
        for earlier in &combinations {
            for (value, text) in &values {
                let mut combination = earlier.clone();
                combination.values.insert(name.clone(), value.clone());
                combination.texts.insert(name.clone(), text.clone());
                extended.push(combination);
            }
        }
        combinations = extended;
    }
    Ok(combinations)
}

/// The values of one key, each beside its form in text, where a number is as it was written.
fn with_texts(values: Value, lines: Option<&Lines>) -> Vec<(Value, Value)> {
    let with_text = |value: Value, lines: Option<&Lines>| match lines.and_then(Lines::spelling) {
        Some(spelling) => (value, spelling.into()),
        None => (value.clone(), value),
    };
    let item = |(index, value): (usize, Value)| {
        with_text(value, lines.and_then(|it| it.under(&index.to_string())))
    };
    match values {
        Value::Array(values) => values.into_iter().enumerate().map(item).collect(),
        Value::Null => Vec::new(),
        lone => vec![with_text(lone, lines)],
    }
}

/// Replaces the placeholders: from `values` where one stands alone, and from `texts` inside text.
fn fill(
    value: &mut Value,
    values: &Map<String, Value>,
    texts: &Map<String, Value>,
) -> Result<(), InputError> {
    match value {
        Value::String(text) => {
            let found: Vec<Captures<'_>> = PLACEHOLDER.captures_iter(text).collect();
            if let Some(unknown) = found.iter().find(|it| !values.contains_key(&it[1])) {
                if values.is_empty() {
                    let error = InputError::new(format!("`{}` has no value", &unknown[0]));
                    return Err(error.help("add a `matrix` with that key"));
                }
                return Err(names::unknown("matrix key", &unknown[1], values.keys()));
            }
            let as_text = |found: &Captures<'_>| match &texts[&found[1]] {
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
                fill(item, values, texts).map_err(|error| error.under(index))?;
            }
        }
        Value::Object(entries) => {
            for (key, value) in entries {
                fill(value, values, texts).map_err(|error| error.under(key))?;
            }
        }
        _ => {}
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::suite::yaml;

    fn variants(entry: &str) -> Vec<Variant> {
        let (entry, lines) = yaml::parse(entry).unwrap();
        expand(entry.as_object().unwrap(), Some(&lines)).unwrap()
    }

    fn ids(entry: &str) -> Vec<String> {
        variants(entry).into_iter().map(|it| it.id).collect()
    }

    #[test]
    fn a_number_keeps_its_spelling_inside_text() {
        let spellings = [
            "1e-5", "1.10", "1.1", "3E4", "0x10", "+2", "007", "1.0", ".5",
        ];
        let entry = format!(
            "id: 'é-{{{{ n }}}}'\nmatrix: {{n: [{}]}}",
            spellings.join(", ")
        );
        assert_eq!(ids(&entry), spellings.map(|it| format!("é-{it}")));
        assert_eq!(ids("id: 'v{{ n }}'\nmatrix:\n  n: 1.10 # alone"), ["v1.10"]);
        let aliased =
            "x: &all [&one 1.10, 2.50]\nid: '{{ a }}-{{ b }}'\nmatrix: {a: *one, b: *all}";
        assert_eq!(ids(aliased), ["1.10-1.10", "1.10-2.50"]);
    }

    #[test]
    fn a_lone_number_is_text_only_where_text_is_wanted() {
        let entry =
            "{id: 2.50, model: '{{ n }}', extra_body: {top_p: '{{ n }}'}, matrix: {n: [0.90]}}";
        let variant = variants(entry).remove(0);
        assert_eq!(variant.id, "2.50");
        let expected = json!({"model": "0.90", "extra_body": {"top_p": 0.9}, "tags": {"n": 0.9}});
        assert_eq!(Value::Object(variant.keys), expected);
    }
}

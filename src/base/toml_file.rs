//! TOML files, such as those of models and games, read as plain values.

use serde_json::{Map, Value};
use toml::de::DeTable;

use super::text::{line_at, one_line};
use super::{InputError, to_map};

/// `help` goes with a syntax error.
pub fn read(text: &str, help: &str) -> Result<Map<String, Value>, InputError> {
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        // The line itself is not shown, since it may hold a key.
        let invalid =
            InputError::new(format!("not valid TOML: {}", one_line(error.message()))).help(help);
        match error.span() {
            Some(span) => invalid
                .at_line(line_at(text, span.start))
                .naming_invisibles(text),
            None => invalid,
        }
    })?;
    to_json(toml::Value::Table(table)).map(to_map)
}

/// Gives an error the line of its key.
pub fn locate(error: InputError, text: &str) -> InputError {
    let Ok(root) = DeTable::parse(text) else {
        return error;
    };
    let (mut table, mut offset) = (Some(root.get_ref()), None);
    for wanted in &error.keys {
        let entry = table.and_then(|table| table.iter().find(|(key, _)| key.get_ref() == wanted));
        let Some((key, value)) = entry else { break };
        (table, offset) = (value.get_ref().as_table(), Some(key.span().start));
    }
    match offset {
        Some(offset) => error.at_line(line_at(text, offset)),
        None => error,
    }
}

fn to_json(value: toml::Value) -> Result<Value, InputError> {
    Ok(match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) if number.is_finite() => number.into(),
        toml::Value::Float(number) => {
            return Err(InputError::new(format!(
                "expected a number, found `{number}`"
            )));
        }
        toml::Value::Boolean(value) => value.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(to_json).collect::<Result<_, _>>()?,
        toml::Value::Table(table) => (table.into_iter())
            .map(|(key, value)| match to_json(value) {
                Ok(value) => Ok((key, value)),
                Err(error) => Err(error.under(key)),
            })
            .collect::<Result<_, _>>()?,
    })
}

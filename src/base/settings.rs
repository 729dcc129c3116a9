//! Reads settings into their types, with errors that know the key and the nearest valid name.
//!
//! It is lenient where people's intent is plain: `Standard` for `standard`, a number where a name
//! is wanted, and one item where a list is wanted.

use std::fmt::Display;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Unexpected, Visitor};
use serde_json::{Map, Value};

use super::{InputError, names, text};

/// Reads `value` as a `T`. A struct refuses unknown keys; an enum must have only plain variants.
/// For a key that takes several shapes, read it as a [`Value`], look, and call this again.
pub fn read<T: DeserializeOwned>(value: &Value) -> Result<T, InputError> {
    T::deserialize(Setting(value))
}

/// Reads the keys in `names` as an `A`, and the others as a `B`.
pub fn read_parts<A: DeserializeOwned, B: DeserializeOwned>(
    value: &Value,
    names: &[impl AsRef<str>],
) -> Result<(A, B), InputError> {
    let entries = read::<Map<_, _>>(value)?.into_iter();
    let (named, others): (Map<_, _>, Map<_, _>) =
        entries.partition(|(key, _)| names.iter().any(|name| name.as_ref() == key));
    Ok((read(&named.into())?, read(&others.into())?))
}

/// Reads each item of a list, and places an error under its index.
pub fn each<I: IntoIterator, T>(
    items: I,
    mut read: impl FnMut(I::Item) -> Result<T, InputError>,
) -> Result<Vec<T>, InputError> {
    let placed = |(index, item)| read(item).map_err(|error| error.under(index));
    items.into_iter().enumerate().map(placed).collect()
}

/// The error for a list that must name at least one `what`.
pub fn empty_list(what: &str) -> InputError {
    InputError::new(format!("an empty list selects no {what}"))
        .help("name at least one, or remove the key")
}

/// Like [`within`], for a key that may be left out.
pub fn if_given<T: PartialOrd + Display>(
    key: &str,
    value: Option<T>,
    range: std::ops::RangeInclusive<T>,
) -> Result<(), InputError> {
    value.map_or(Ok(()), |value| within(key, value, range).map(drop))
}

/// Checks that the number under `key` lies in `range`.
pub fn within<T: PartialOrd + Display>(
    key: &str,
    number: T,
    range: std::ops::RangeInclusive<T>,
) -> Result<T, InputError> {
    if range.contains(&number) {
        return Ok(number);
    }
    Err(InputError::new(format!("{number} is out of range"))
        .help(format!("use {} to {}", range.start(), range.end()))
        .under(key))
}

impl de::Error for InputError {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message.to_string())
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        let found = match found {
            Unexpected::Unit => "nothing".to_owned(),
            Unexpected::Seq => "a list".to_owned(),
            Unexpected::Map => "keys with values".to_owned(),
            Unexpected::Str(found) => format!("the text `{}`", text::excerpt(found, 60)),
            Unexpected::Bool(found) => format!("`{found}`"),
            Unexpected::Float(found) => format!("`{found}`"),
            Unexpected::Signed(found) => format!("`{found}`"),
            Unexpected::Unsigned(found) => format!("`{found}`"),
            other => other.to_string(),
        };
        let expected = expected.to_string();
        let expected = match expected.as_str() {
            "u8" => "a whole number from 0 to 255",
            "u16" => "a whole number from 0 to 65535",
            "u32" => "a whole number from 0 to 4294967295",
            "u64" | "usize" => "a whole number from 0 up",
            "i32" | "i64" => "a whole number",
            "f64" => "a number",
            "a boolean" => "`true` or `false`",
            "a string" => "text",
            "a sequence" => "a list",
            "a map" => "keys with values",
            other if other.starts_with("struct ") => "keys with values",
            other => other,
        };
        Self::new(format!("expected {expected}, found {found}"))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn unknown_variant(name: &str, valid: &'static [&'static str]) -> Self {
        names::unknown("value", name, valid)
    }

    fn missing_field(key: &'static str) -> Self {
        Self::new(format!("the key `{key}` is missing"))
    }
}

struct Setting<'a>(&'a Value);

impl<'de> de::Deserializer<'de> for Setting<'_> {
    type Error = InputError;

    /// JSON Schema counts `2.0` as an integer, and some programs write every number so.
    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, InputError> {
        let is_whole = |number: &f64| f64::from(*number as u32) == *number;
        match self.0.as_f64().filter(is_whole) {
            Some(number) => visitor.visit_u32(number as u32),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, InputError> {
        self.deserialize_u64(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, InputError> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(*value),
            Value::Number(number) => match (number.as_u64(), number.as_i64()) {
                (Some(number), _) => visitor.visit_u64(number),
                (_, Some(number)) => visitor.visit_i64(number),
                _ => visitor.visit_f64(number.as_f64().unwrap_or(f64::NAN)),
            },
            Value::String(text) => visitor.visit_str(text),
            Value::Array(items) => visit_items(items, visitor),
            Value::Object(entries) => visitor.visit_map(Entries {
                entries: entries.iter(),
                current: None,
            }),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, InputError> {
        match self.0 {
            Value::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, InputError> {
        match self.0 {
            Value::Number(number) => visitor.visit_string(number.to_string()),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, InputError> {
        // A suite keeps a number with leading zeros as text.
        let padded = self.0.as_str().filter(|text| text.starts_with('0'));
        match padded.and_then(|text| text.parse::<u32>().ok()) {
            Some(number) => visitor.visit_u32(number),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, InputError> {
        match self.0 {
            Value::String(_) => visit_items(std::slice::from_ref(self.0), visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, InputError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, InputError> {
        match self.0 {
            Value::Object(entries) => {
                match entries.keys().find(|key| !keys.contains(&key.as_str())) {
                    Some(key) => Err(names::unknown("key", key, keys).under(key)),
                    None => self.deserialize_any(visitor),
                }
            }
            // serde would fill the fields from a list, in order.
            Value::Array(_) => Err(de::Error::invalid_type(Unexpected::Seq, &visitor)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, InputError> {
        let written = match self.0 {
            Value::String(text) => text.trim().to_owned(),
            other => other.to_string(),
        };
        match variants.iter().find(|v| v.eq_ignore_ascii_case(&written)) {
            Some(variant) => visitor.visit_enum(StrDeserializer::new(variant)),
            None => Err(de::Error::unknown_variant(&written, variants)),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 f32 char str bytes byte_buf unit unit_struct tuple
        tuple_struct map identifier ignored_any
    }
}

fn visit_items<'de, V: Visitor<'de>>(items: &[Value], visitor: V) -> Result<V::Value, InputError> {
    let mut access = Items { items, next: 0 };
    let value = visitor.visit_seq(&mut access)?;
    if access.next < items.len() {
        let message = format!("expected {} items, found {}", access.next, items.len());
        return Err(InputError::new(message));
    }
    Ok(value)
}

struct Items<'a> {
    items: &'a [Value],
    next: usize,
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = InputError;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, InputError> {
        let index = self.next;
        let Some(item) = self.items.get(index) else {
            return Ok(None);
        };
        self.next += 1;
        let item = seed.deserialize(Setting(item));
        item.map(Some).map_err(|error| error.under(index))
    }
}

struct Entries<'a> {
    entries: serde_json::map::Iter<'a>,
    current: Option<(&'a String, &'a Value)>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = InputError;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, InputError> {
        self.current = self.entries.next();
        self.current
            .map(|(key, _)| seed.deserialize(StrDeserializer::new(key)))
            .transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(
        &mut self,
        seed: V,
    ) -> Result<V::Value, InputError> {
        let (key, value) = self
            .current
            .ok_or_else(|| InputError::new("a value has no key"))?;
        seed.deserialize(Setting(value))
            .map_err(|error| error.under(key))
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::json;

    use super::*;

    #[derive(Debug, Default, PartialEq, Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Level {
        #[default]
        Easy,
        Standard,
    }

    #[derive(Debug, Default, PartialEq, Deserialize)]
    #[serde(default)]
    struct Example {
        level: Level,
        ids: Vec<String>,
        rating: Option<[u32; 2]>,
    }

    fn error_of(value: Value) -> String {
        read::<Example>(&value).unwrap_err().to_string()
    }

    #[test]
    fn plain_intent_is_understood() {
        let example: Example = read(&json!({"level": "Standard", "ids": "one"})).unwrap();
        assert_eq!(example.level, Level::Standard);
        assert_eq!(example.ids, ["one"]);
        assert_eq!(read::<Example>(&json!({"ids": [7]})).unwrap().ids, ["7"]);
        assert_eq!(read::<[usize; 2]>(&json!([0.0, 2.0])).unwrap(), [0, 2]);
        assert!(read::<u32>(&json!(2.5)).is_err() && read::<u32>(&json!(-1.0)).is_err());
    }

    #[test]
    fn errors_give_the_key_and_the_fix() {
        assert!(error_of(json!({"levle": 1})).contains("did you mean `level`?"));
        assert!(
            error_of(json!({"level": "standrd"})).starts_with("level: unknown value `standrd`")
        );
        assert_eq!(
            error_of(json!({"rating": [1, "x"]})),
            "rating[1]: expected a whole number from 0 to 4294967295, found the text `x`"
        );
        assert_eq!(
            error_of(json!({"rating": [1, 2, 3]})),
            "rating: expected 2 items, found 3"
        );
    }
}

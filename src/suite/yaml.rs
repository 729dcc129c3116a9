//! The only module that knows YAML: text to plain values, with the line of each.

use std::fmt;
use std::ops::Range;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::Spanned;

use crate::base::InputError;

/// Where the keys and items of a document stand.
#[derive(Debug, Clone, Default)]
pub struct Lines {
    inner: Vec<(String, usize, Lines)>,
    /// The bytes of the value itself.
    bytes: Range<usize>,
    /// How a number was written, which its value forgets: `1.10` is not `1.1` in a name.
    spelling: Option<String>,
}

impl Lines {
    /// The part for a key, or for the index of an item.
    pub fn under(&self, key: &str) -> Option<&Self> {
        let (.., inner) = self.inner.iter().find(|(name, ..)| name == key)?;
        Some(inner)
    }

    pub fn spelling(&self) -> Option<&str> {
        self.spelling.as_deref()
    }

    /// The line of the value at `keys`, or of the nearest one around it that was written.
    pub fn of(&self, keys: &[String]) -> Option<usize> {
        let (first, rest) = keys.split_first()?;
        let (_, line, inner) = self.inner.iter().find(|(key, ..)| key == first)?;
        inner.of(rest).or(Some(*line)).filter(|line| *line > 0)
    }
}

pub fn parse(text: &str) -> Result<(Value, Lines), InputError> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    match serde_saphyr::from_str_with_options::<Node>(text, options) {
        Ok(Node(mut value, mut lines)) => {
            keep_spellings(&mut value, &mut lines, text);
            Ok((value, lines))
        }
        Err(error) => Err(explain(&error, text)),
    }
}

fn keep_spellings(value: &mut Value, lines: &mut Lines, text: &str) {
    let inner: Vec<&mut Value> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(entries) => entries.values_mut().collect(),
        Value::Number(_) => {
            match text.get(lines.bytes.clone()) {
                None | Some("") => {}
                Some(written) if has_leading_zeros(written) => *value = written.into(),
                Some(written) => lines.spelling = Some(written.to_owned()),
            }
            return;
        }
        _ => return,
    };
    for (value, (.., lines)) in inner.into_iter().zip(&mut lines.inner) {
        keep_spellings(value, lines, text);
    }
}

/// `00008` is an id or a code, which the parser would turn into the number 8.0.
fn has_leading_zeros(number: &str) -> bool {
    number.len() > 1 && number.starts_with('0') && number.bytes().all(|it| it.is_ascii_digit())
}

pub fn to_text(value: &Value) -> Result<String, InputError> {
    serde_saphyr::to_string(value).map_err(|error| InputError::new(error.to_string()))
}

fn explain(error: &serde_saphyr::Error, text: &str) -> InputError {
    let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let message = (message.rsplit_once(" at line ")).map_or(message.as_str(), |(cause, _)| cause);
    let line = (error.location()).map(|location| location.line() as usize);
    // The parser reports a tab where the value before it began.
    let mut later_lines = (1..)
        .zip(text.lines())
        .skip(line.unwrap_or(1).saturating_sub(1));
    let tabbed = later_lines.find(|(_, text)| text.trim_start_matches(' ').starts_with('\t'));
    let failed = text.lines().nth(line.unwrap_or(1).saturating_sub(1));
    let has_bare_placeholder = failed.is_some_and(|it| it.contains(": {{") || it.contains("- {{"));
    let explained = match (error.original_error(), tabbed) {
        (serde_saphyr::Error::DuplicateMappingKey { .. }, _) => {
            InputError::new(message).help("keep one of the two")
        }
        (_, Some((line, _))) if message.contains("tab") => {
            InputError::new("this line is indented with a tab")
                .help("YAML takes only spaces there")
                .at_line(line)
        }
        _ if has_bare_placeholder => InputError::new(format!("this is not valid YAML: {message}"))
            .help("put a value that begins with `{{` in quotes, as in \"{{ step }}\""),
        _ => InputError::new(format!("this is not valid YAML: {message}")),
    };
    match line {
        Some(line) if line > 0 => explained.at_line(line).naming_invisibles(text),
        _ => explained,
    }
}

struct Node(Value, Lines);

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

fn placed(node: Spanned<Node>) -> Node {
    let (Node(value, lines), span) = (node.value, node.defined.span());
    let [start, length] = [span.byte_offset(), span.byte_len()].map(|it| it.unwrap_or(0) as usize);
    let bytes = start..start + length;
    Node(value, Lines { bytes, ..lines })
}

fn branch<E>(value: impl Into<Value>, inner: Vec<(String, usize, Lines)>) -> Result<Node, E> {
    let lines = Lines {
        inner,
        ..Lines::default()
    };
    Ok(Node(value.into(), lines))
}

fn leaf<E>(value: impl Into<Value>) -> Result<Node, E> {
    branch(value, Vec::new())
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, a number, a list, or keys with values")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Node, E> {
        leaf(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Node, E> {
        leaf(Value::Null)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Node, E> {
        leaf(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Node, E> {
        leaf(value)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Node, E> {
        leaf(value)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Node, E> {
        leaf(value)
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Node, E> {
        leaf(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let (mut items, mut lines) = (Vec::new(), Vec::new());
        while let Some(item) = access.next_element::<Spanned<Node>>()? {
            let line = item.defined.line() as usize;
            let Node(value, inner) = placed(item);
            lines.push((items.len().to_string(), line, inner));
            items.push(value);
        }
        branch(items, lines)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let (mut entries, mut lines) = (Map::new(), Vec::new());
        while let Some((key, node)) = access.next_entry::<Spanned<String>, Spanned<Node>>()? {
            let Node(value, inner) = placed(node);
            lines.push((key.value.clone(), key.defined.line() as usize, inner));
            entries.insert(key.value, value);
        }
        branch(entries, lines)
    }
}

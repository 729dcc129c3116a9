//! JSON lines, and where two JSON values differ.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;

pub fn write_line(value: &impl Serialize, mut out: impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut out, value)?;
    writeln!(out)
}

/// One place at which two values differ. A side is `None` where it lacks the key.
pub struct Difference<'v> {
    /// Such as `engine.nodes` or `turns[2].move`.
    pub path: String,
    pub left: Option<&'v Value>,
    pub right: Option<&'v Value>,
}

/// The innermost differences, in the order of `left`. Lists of unequal length differ as a whole.
pub fn differences<'v>(left: &'v Value, right: &'v Value) -> Vec<Difference<'v>> {
    under(String::new(), Some(left), Some(right))
}

fn under<'v>(
    path: String,
    left: Option<&'v Value>,
    right: Option<&'v Value>,
) -> Vec<Difference<'v>> {
    match (left, right) {
        _ if left == right => Vec::new(),
        (Some(Value::Object(left)), Some(Value::Object(right))) => {
            let dot = if path.is_empty() { "" } else { "." };
            let keys = left
                .keys()
                .chain(right.keys().filter(|key| !left.contains_key(*key)));
            let inner = |key| under(format!("{path}{dot}{key}"), left.get(key), right.get(key));
            keys.flat_map(inner).collect()
        }
        (Some(Value::Array(left)), Some(Value::Array(right))) if left.len() == right.len() => {
            let inner = |at: usize| under(format!("{path}[{at}]"), left.get(at), right.get(at));
            (0..left.len()).flat_map(inner).collect()
        }
        _ => vec![Difference { path, left, right }],
    }
}

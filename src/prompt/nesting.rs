//! Limits how deeply a template's values nest.
//!
//! minijinja prints, compares and drops values by recursion, so a value that contains itself, or a
//! list that a loop keeps wrapping, would overflow the stack. A value can only grow by being bound
//! to a name, so each tag that binds one is followed by a call that checks it.

use minijinja::value::ValueKind;
use minijinja::{Error, ErrorKind, State, Value};

use super::FUEL;
use super::library::Template;

/// The name by which templates call [`checked`].
pub const FUNCTION: &str = "_checked_nesting";
const MAX_DEPTH: usize = 64;
/// Namespaces can be chained from their far end, where no check sees the whole chain.
const MAX_NAMESPACE_LINKS: u64 = 200;
/// Checking is cheaper than a template's step, and must not use up a sound template's fuel.
const VALUES_PER_STEP: u64 = 32;

/// The template's text with the checks added. Its lines and its output stay the same.
pub fn with_checks(template: &Template) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for (end, target) in &template.outline.bindings {
        let is_attribute = target.contains('.');
        text += &template.text[copied..*end];
        text += &format!(" %}}{{% set {target} = {FUNCTION}({target}, {is_attribute}) ");
        copied = *end;
    }
    text + &template.text[copied..]
}

pub fn checked(
    state: &State<'_, '_>,
    mut value: Value,
    is_attribute: bool,
) -> Result<Value, Error> {
    if value.kind() == ValueKind::Iterable {
        // A lazy sequence hides how many others it wraps.
        value = value.try_iter()?.collect();
    }
    let mut count = 0;
    let holds_namespace = walk(state, &value, 0, &mut count)?;
    if is_attribute && holds_namespace {
        state.consume_fuel(FUEL / MAX_NAMESPACE_LINKS)?;
    }
    Ok(value)
}

/// Tells whether the value is or holds a namespace.
fn walk(
    state: &State<'_, '_>,
    value: &Value,
    depth: usize,
    count: &mut u64,
) -> Result<bool, Error> {
    *count += 1;
    if count.is_multiple_of(VALUES_PER_STEP) {
        state.consume_fuel(1)?;
    }
    let Some(object) = value.as_object() else {
        return Ok(false);
    };
    if depth >= MAX_DEPTH {
        let message = format!("a value contains itself, or is nested more than {MAX_DEPTH} deep");
        return Err(Error::new(ErrorKind::InvalidOperation, message));
    }
    let mut holds_namespace = object.type_name().ends_with("::Namespace");
    for (key, item) in object.try_iter_pairs().into_iter().flatten() {
        holds_namespace |=
            walk(state, &key, depth + 1, count)? | walk(state, &item, depth + 1, count)?;
    }
    Ok(holds_namespace)
}

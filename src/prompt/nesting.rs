//! Limits how deeply a template's values nest.
//!
//! minijinja prints, compares and drops values by recursion, so a value that contains itself, or a
//! list that a loop keeps wrapping, would overflow the stack. A value can only grow by being bound
//! to a name, so each tag that binds one is followed by a call that checks it.

use std::sync::LazyLock;

use minijinja::value::{Tuple, ValueKind};
use minijinja::{Environment, Error, ErrorKind, State, Value};

use super::FUEL;
use super::library::Template;

/// The name by which templates call [`checked`].
pub const FUNCTION: &str = "_checked_nesting";
const MAX_DEPTH: usize = 64;
/// Namespaces can be chained from their far end, where no check sees the whole chain.
const MAX_NAMESPACE_LINKS: u64 = 200;
/// Checking is cheaper than a template's step, and must not use up a sound template's fuel.
const VALUES_PER_STEP: u64 = 32;

/// minijinja's types are private, so they are told by comparing a value with examples of them.
static NAMESPACE: LazyLock<Examples> = LazyLock::new(|| Examples::of("[namespace()]"));
static CHAINS: LazyLock<Examples> =
    LazyLock::new(|| Examples::of("[[1]|chain([2]), {1: 1}|chain({2: 2})]"));
static PLAIN_COLLECTIONS: LazyLock<Examples> = LazyLock::new(|| Examples::of("[[], {}]"));

struct Examples(Vec<Value>);

impl Examples {
    fn of(list: &str) -> Self {
        let environment = Environment::new();
        let expression = environment.compile_expression(list);
        let examples = expression.and_then(|it| it.eval(Value::UNDEFINED)?.try_iter());
        Self(examples.expect("the expression is a valid list").collect())
    }

    fn have_the_type_of(&self, value: &Value) -> bool {
        let type_of = |value: &Value| value.as_object().map(|object| object.type_name());
        self.0.iter().any(|it| type_of(it) == type_of(value))
    }
}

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

pub fn checked(state: &State<'_, '_>, value: Value, is_attribute: bool) -> Result<Value, Error> {
    let mut walk = Walk::default();
    let copy = walk.visit(state, &value, 0)?;
    if is_attribute && walk.met_namespace {
        state.consume_fuel(FUEL / MAX_NAMESPACE_LINKS)?;
    }
    Ok(copy.unwrap_or(value))
}

#[derive(Default)]
struct Walk {
    count: u64,
    met_namespace: bool,
}

impl Walk {
    /// A lazy value, such as a slice or a chain, hides how many others it wraps. If the value is or
    /// holds one, this returns a plain copy.
    fn visit(
        &mut self,
        state: &State<'_, '_>,
        value: &Value,
        depth: usize,
    ) -> Result<Option<Value>, Error> {
        self.count += 1;
        if self.count.is_multiple_of(VALUES_PER_STEP) {
            state.consume_fuel(1)?;
        }
        let Some(object) = value.as_object() else {
            return Ok(None);
        };
        if depth >= MAX_DEPTH {
            let message =
                format!("a value contains itself, or is nested more than {MAX_DEPTH} deep");
            return Err(Error::new(ErrorKind::InvalidOperation, message));
        }
        self.met_namespace |= NAMESPACE.have_the_type_of(value);
        let kind = value.kind();
        let is_lazy = kind == ValueKind::Iterable || CHAINS.have_the_type_of(value);
        let mut needs_copy = is_lazy;
        let mut plain = |part: Value| {
            let copy = self.visit(state, &part, depth + 1)?;
            needs_copy |= copy.is_some();
            Ok::<_, Error>(copy.unwrap_or(part))
        };
        let (mut keys, mut items) = (Vec::new(), Vec::new());
        for (key, item) in object.try_iter_pairs().into_iter().flatten() {
            let key = plain(key)?;
            keys.extend((kind == ValueKind::Map).then_some(key));
            items.push(plain(item)?);
        }
        // A namespace, a loop or a group of `groupby` is more than its items, and cannot be copied.
        let can_be_copied = is_lazy || PLAIN_COLLECTIONS.have_the_type_of(value);
        Ok(match kind {
            _ if !needs_copy => None,
            _ if value.is_tuple() => Some(Tuple::from(items).into()),
            _ if !can_be_copied => None,
            ValueKind::Map => Some(Value::from_pairs(keys.into_iter().zip(items))),
            _ => Some(items.into()),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Map;

    use super::*;
    use crate::prompt::{Prompt, Scene};
    use crate::results::PromptRecord;

    /// Why this template gives no message.
    fn refusal(template: String) -> String {
        let record = PromptRecord {
            name: "mine.j2".to_owned(),
            templates: [("mine.j2".to_owned(), template)].into(),
        };
        let scene = Scene {
            game: Map::new(),
            position: String::new(),
            vars: &Map::new(),
            round: 1,
            attempt: 1,
        };
        let prompt = Prompt::recorded(&record, "life").unwrap();
        prompt.ask(scene).unwrap_err().to_string()
    }

    #[test]
    fn a_value_that_contains_itself_or_nests_without_end_is_refused() {
        let repeated = |step: &str| format!("{{% for i in range(100000) %}}{step}{{% endfor %}}");
        let wrapped = format!("{}a{}", "[".repeat(30), "]".repeat(30));
        let growths = [
            "{% set n.s = n %}".to_owned(),
            "{% set m = namespace(s=[n]) %}{% set a, n.s = 1, {'k': m} %}".to_owned(),
            repeated("{% set n.s = [n.s] %}"),
            repeated("{% set n.s = {'k': n.s} %}"),
            repeated("{% set n.s = namespace(s=n.s) %}"),
            format!(
                "{{% set a = 1 %}}{}",
                format!("{{% set a = {wrapped} %}}").repeat(100)
            ),
            format!("{{% macro f(a) %}}{{{{ f({wrapped}) }}}}{{% endmacro %}}{{{{ f(1) }}}}"),
            format!("{{% for a in [1] recursive %}}{{{{ loop({wrapped}) }}}}{{% endfor %}}"),
        ];
        for growth in &growths {
            for usage in [
                "{{ n }}",
                "{{ n | tojson }}",
                "{{ n.s == [n.s] }}",
                "unused",
            ] {
                let said = refusal(format!("{{% set n = namespace(s=1) %}}\n{growth}{usage}"));
                assert!(said.contains("mine.j2, line 2:"), "{said}");
                assert!(said.contains("nested more than 64 deep"), "{said}");
            }
        }
        let link =
            "{% set last = n.last %}{% set last.next = namespace() %}{% set n.last = last.next %}";
        let start = "{% set head = namespace() %}{% set n = namespace(last=head) %}";
        let said = refusal(format!("{start}{}{{{{ head }}}}", repeated(link)));
        assert!(said.contains("steps"), "{said}");
    }

    #[test]
    fn no_lazy_value_is_left_in_what_a_name_is_bound_to() {
        let mut environment = Environment::new();
        environment.add_function(FUNCTION, checked);
        let evaluate = |text: &str| {
            let expression = environment.compile_expression_owned(text.to_owned());
            expression.unwrap().eval(Value::UNDEFINED).unwrap()
        };
        let grouper = format!("{FUNCTION}([{{'a': 1}}]|groupby('a'), true)[0].grouper");
        assert_eq!(evaluate(&grouper), Value::from(1));
        let type_of = |value: &Value| value.as_object().unwrap().type_name();
        for (lazy, plain) in [
            ("[1]|chain([2])", "[1, 2]"),
            ("[0, 1, 2][1:]", "[1, 2]"),
            ("[2, 1]|reverse", "[1, 2]"),
            ("{'a': 1}|chain({'b': 2})", "{'a': 1, 'b': 2}"),
        ] {
            for (holder, path) in [
                ("@", ""),
                ("[@]", "[0]"),
                ("(@, 1)", "[0]"),
                ("{'k': [@]}", ".k[0]"),
                ("dict(k=@)", ".k"),
                ("[@]|list", "[0]"),
            ] {
                let [held, expected] = [lazy, plain].map(|it| holder.replace('@', it));
                let bound = format!("{FUNCTION}({held}, true)");
                assert_eq!(
                    evaluate(&bound).to_string(),
                    evaluate(&expected).to_string()
                );
                let inner = evaluate(&format!("{bound}{path}"));
                assert_eq!(type_of(&inner), type_of(&evaluate(plain)), "{held}");
            }
        }
    }
}

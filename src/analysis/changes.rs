//! The one wording for what differs between two suites, two rows or a row and its baseline.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::base::json::differences;
use crate::base::text::excerpt;

const MAX_VALUE_LENGTH: usize = 200;

/// One phrase for each change, such as "`seed` was 0 and is 4".
#[derive(Default)]
pub struct Changes(Vec<String>);

impl Changes {
    /// Notes `what` if its value differs.
    pub fn value<T: PartialEq + Serialize + ?Sized>(&mut self, what: &str, was: &T, is: &T) {
        if was == is {
            return;
        }
        let values = [json!(was), json!(is)];
        let [mut was, mut is] = values.each_ref().map(plain);
        // Only their quotes tell 1 from "1".
        if was == is {
            [was, is] = values.map(|value| value.to_string());
        }
        let [was, is] = [was, is].map(|text| excerpt(&text, MAX_VALUE_LENGTH));
        self.0.push(format!("{what} was {was} and is {is}"));
    }

    /// Notes each setting that differs. `name` gives the name of the one with a dotted key.
    pub fn settings(
        &mut self,
        name: impl Fn(&str) -> String,
        was: &Map<String, Value>,
        is: &Map<String, Value>,
    ) {
        for difference in differences(&json!(was), &json!(is)) {
            self.value(&name(&difference.path), &difference.left, &difference.right);
        }
    }

    pub fn prompt_text(&mut self, prompt: &str) {
        self.0
            .push(format!("the text of the prompt {prompt} changed"));
    }

    /// Notes a change that has no two values to show.
    pub fn other(&mut self, phrase: String) {
        self.0.push(phrase);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn into_phrases(self) -> Vec<String> {
        self.0
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => "unset".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::to_map;

    #[test]
    fn only_what_differs_is_named_and_its_two_values_never_read_alike() {
        let was = to_map(json!({"same": 1, "engine": {"nodes": 5}, "seed": 1}));
        let is = to_map(json!({"same": 1, "engine": {"nodes": 6}, "seed": "1", "name": "x"}));
        let mut changes = Changes::default();
        changes.settings(|key| format!("`{key}`"), &was, &is);
        assert_eq!(
            changes.into_phrases(),
            [
                "`engine.nodes` was 5 and is 6",
                "`seed` was 1 and is \"1\"",
                "`name` was unset and is x"
            ]
        );
    }
}

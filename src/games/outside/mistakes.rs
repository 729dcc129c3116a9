//! The `feedback` of a game's final state.

use serde_json::Value;

use crate::base::text::excerpt;
use crate::results::Feedback;

/// The kind of a feedback that is only a text.
const PLAIN_KIND: &str = "mistake";
const MAX_KIND: usize = 40;
const MAX_TEXT: usize = 1000;

/// What a program gave for each of its `players`: one feedback for all, or a list with one or null
/// for each. `None` if it has any other form.
pub fn read(given: &Value, players: usize) -> Option<Vec<Option<Feedback>>> {
    match given {
        Value::Array(each) if each.len() == players => each.iter().map(read_one).collect(),
        one => Some(vec![read_one(one)?; players]),
    }
}

/// The inner `None` is a null.
fn read_one(given: &Value) -> Option<Option<Feedback>> {
    let (kind, text) = match given {
        Value::Null => return Some(None),
        Value::String(text) => (PLAIN_KIND, text.as_str()),
        object if object["kind"].is_null() => (PLAIN_KIND, object["text"].as_str()?),
        object => (object["kind"].as_str()?.trim(), object["text"].as_str()?),
    };
    if kind.is_empty() || kind.chars().count() > MAX_KIND {
        return None;
    }
    let words: Vec<&str> = text.split_whitespace().collect();
    Some(Some(Feedback {
        kind: kind.to_owned(),
        text: excerpt(&words.join(" "), MAX_TEXT),
    }))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_feedback_is_a_text_an_object_or_one_for_each_player() {
        let read = |given: Value| json!(read(&given, 2));
        let late = json!({"kind": "late", "text": "Too late."});
        let plain = json!({"kind": "mistake", "text": "Too late."});
        assert_eq!(read(json!("Too\nlate. ")), json!([plain, plain]));
        assert_eq!(read(json!({"text": "Too late."})), json!([plain, plain]));
        assert_eq!(read(late.clone()), json!([late, late]));
        assert_eq!(read(json!([null, late])), json!([null, late]));
        for wrong in [
            json!(3),
            json!([late]),
            json!({"kind": "late"}),
            json!({"kind": " ", "text": ""}),
            json!({"kind": "k".repeat(41), "text": ""}),
        ] {
            assert_eq!(read(wrong), Value::Null);
        }
    }
}

//! Keeps keys out of everything that is shown or stored.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Map, Value};

use crate::base::text;

pub const REDACTED: &str = "[redacted]";

/// A shorter key may be a placeholder such as `ollama` or `none`. It could be part of an answer, and
/// removing it wherever it stands would change a score.
const MIN_LENGTH_IN_REPLY: usize = 8;
const MIN_LENGTH_IN_MESSAGE: usize = 4;
/// From this length on, letters mixed with digits are no word, number or usual move.
const MIN_MIXED_LENGTH: usize = 6;
/// After one of these, a key of any length is removed.
const LABELS: [&str; 6] = [
    "bearer", "apikey", "api key", "api_key", "api-key", "password",
];
/// Providers also echo the start of a key. This many characters of it are enough to be removed.
const MIN_PREFIX_LENGTH: usize = 16;
const MAX_QUOTE_LENGTH: usize = 400;
/// The characters that an address spells with `%`.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

/// The keys of one model, in each form in which they could come back. It has no `Debug`.
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn add(&mut self, secret: &str) {
        let secret = (["Bearer ", "Basic "].iter())
            .find_map(|scheme| secret.strip_prefix(scheme))
            .unwrap_or(secret);
        let in_json = secret.replace('\\', "\\\\").replace('"', "\\\"");
        let forms = [
            secret.to_owned(),
            in_json.replace('/', "\\/"),
            in_json,
            utf8_percent_encode(secret, RESERVED).to_string(),
        ];
        for form in forms {
            if !form.is_empty() && !self.0.contains(&form) {
                self.0.push(form);
            }
        }
    }

    /// Adds a secret as it is written in an address.
    pub fn add_encoded(&mut self, secret: &str) {
        self.add(secret);
        self.add(&percent_decode_str(secret).decode_utf8_lossy());
    }

    /// Cleans what a model said, or anything else that is recorded.
    pub fn clean(&self, text: String) -> String {
        self.remove(text, MIN_LENGTH_IN_REPLY)
    }

    /// Cleans a message or a log.
    pub fn clean_message(&self, text: String) -> String {
        self.remove(text, MIN_LENGTH_IN_MESSAGE)
    }

    /// A provider's words, fit for a message: clean, short, printable and on one line.
    pub fn quote(&self, said: &str) -> String {
        let clean = self.clean_message(said.to_owned());
        let words: Vec<&str> = clean.split_whitespace().take(MAX_QUOTE_LENGTH).collect();
        text::excerpt(&words.join(" "), MAX_QUOTE_LENGTH)
    }

    /// Takes the keys out of `fields`, at any depth, and remembers them.
    pub fn extract(&mut self, fields: &mut Map<String, Value>) {
        for (name, value) in fields {
            self.extract_from(names_a_secret(name), value);
        }
    }

    fn extract_from(&mut self, is_secret: bool, value: &mut Value) {
        match value {
            Value::String(text) if is_secret => {
                self.add(text);
                REDACTED.clone_into(text);
            }
            Value::String(text) => *text = self.clean(std::mem::take(text)),
            Value::Array(items) => (items.iter_mut()).for_each(|v| self.extract_from(is_secret, v)),
            Value::Object(fields) => {
                for (name, value) in fields {
                    self.extract_from(is_secret || names_a_secret(name), value);
                }
            }
            _ => {}
        }
    }

    fn remove(&self, text: String, min_length: usize) -> String {
        let mut spans = Vec::new();
        for secret in &self.0 {
            let is_unmistakable = secret.len() >= min_length || is_mixed(secret);
            let start = &secret[..secret.floor_char_boundary(MIN_PREFIX_LENGTH)];
            for (at, _) in text.match_indices(start) {
                let same = (text[at..].chars().zip(secret.chars())).take_while(|(a, b)| a == b);
                let end = at + same.map(|(c, _)| c.len_utf8()).sum::<usize>();
                if is_unmistakable || is_labelled(&text[..at], &text[end..]) {
                    spans.push((at, end));
                }
            }
        }
        if spans.is_empty() {
            return text;
        }
        spans.sort_unstable();
        let (mut clean, mut done) = (String::new(), 0);
        for (start, end) in spans {
            if start >= done {
                clean += &text[done..start];
                clean += REDACTED;
            }
            done = done.max(end);
        }
        clean + &text[done..]
    }
}

fn is_mixed(secret: &str) -> bool {
    secret.len() >= MIN_MIXED_LENGTH
        && secret.contains(char::is_alphabetic)
        && secret.contains(char::is_numeric)
}

/// Whether what stands between `before` and `after` is a whole word that follows a key's label.
fn is_labelled(before: &str, after: &str) -> bool {
    let named = before.trim_end_matches([' ', ':', '=', '"', '\'', '\\']);
    let ends_with = |label: &&str| {
        let end = named.get(named.len().saturating_sub(label.len())..);
        end.is_some_and(|end| end.eq_ignore_ascii_case(label))
    };
    named.len() < before.len()
        && !after.starts_with(char::is_alphanumeric)
        && LABELS.iter().any(ends_with)
}

/// Whether a field of this name holds a key. `max_tokens` and `prompt_cache_key` do not.
pub fn names_a_secret(name: &str) -> bool {
    const WHOLE: [&str; 5] = ["key", "token", "auth", "sig", "signature"];
    const ENDINGS: [&str; 14] = [
        "apikey",
        "apikeys",
        "accesskey",
        "secretkey",
        "subscriptionkey",
        "accesstoken",
        "apitoken",
        "authtoken",
        "hftoken",
        "sessiontoken",
        "authorization",
        "credentials",
        "password",
        "secret",
    ];
    let name = name.replace(['_', '-'], "").to_lowercase();
    WHOLE.contains(&name.as_str()) || ENDINGS.iter().any(|ending| name.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const KEY: &str = "sk/live+0123456789abcdefghij";

    fn secrets_with(key: &str) -> Secrets {
        let mut secrets = Secrets::default();
        secrets.add(key);
        secrets
    }

    #[test]
    fn a_key_is_removed_in_every_form() {
        let escaped = KEY.replace('/', "\\/");
        for echo in [
            KEY,
            &KEY[..20],
            &escaped,
            "sk%2Flive%2B0123456789abcdefghij",
        ] {
            assert_eq!(
                secrets_with(KEY).clean(format!("<{echo}> é")),
                "<[redacted]> é"
            );
        }
    }

    #[test]
    fn a_quote_is_not_cut_in_the_middle_of_a_key() {
        let quote = secrets_with(KEY).quote(&format!("{}\x1b\n{KEY} and so on", "x".repeat(385)));
        assert!(quote.ends_with("x\\u{1b} [redacted] an..."), "{quote}");
    }

    #[test]
    fn a_placeholder_key_never_changes_a_reply() {
        assert_eq!(
            secrets_with("e2e4").clean("Move: e2e4".into()),
            "Move: e2e4"
        );
        assert_eq!(
            secrets_with("e2e4").quote("bad key e2e4"),
            "bad key [redacted]"
        );
    }

    #[test]
    fn a_short_key_is_removed_where_it_can_be_no_answer() {
        for (key, said, cleaned) in [
            ("sk-1234", "I got sk-1234.", "I got [redacted]."),
            (
                "none",
                "Bearer none\nMove: none",
                "Bearer [redacted]\nMove: none",
            ),
            (
                "e4",
                r#"{"X-Api-Key": "e4"} e4"#,
                r#"{"X-Api-Key": "[redacted]"} e4"#,
            ),
            ("x", "MY_API_KEY=x Nxe5", "MY_API_KEY=[redacted] Nxe5"),
            ("i", "the API key is fine", "the API key is fine"),
            ("123456", "Answer: 123456", "Answer: 123456"),
        ] {
            assert_eq!(secrets_with(key).clean(said.into()), cleaned);
        }
    }

    #[test]
    fn keys_are_taken_out_of_a_body() {
        let mut secrets = secrets_with(KEY);
        let mut body =
            json!({"user": KEY, "eos_token": "</think>", "up": [{"X-Api-Key": "another-key"}]});
        secrets.extract(body.as_object_mut().unwrap());
        assert_eq!(
            body,
            json!({"user": REDACTED, "eos_token": "</think>", "up": [{"X-Api-Key": REDACTED}]})
        );
        assert_eq!(secrets.clean("another-key".into()), REDACTED);
    }
}

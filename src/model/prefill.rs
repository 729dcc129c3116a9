//! How a provider is made to continue the start of a reply, and how the two are joined.

use serde_json::Value;

/// What a chat server does with an assistant's message at the end of the conversation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Prefill {
    #[default]
    Continued,
    /// It is continued if it is marked with `prefix`.
    MarkedAsPrefix,
    /// It is continued if the request has vLLM's flags for that.
    Flagged,
    /// It is taken for an earlier turn.
    Unsupported,
}

impl Prefill {
    /// Adds the marks to a chat request that ends with a prefill.
    pub fn mark(self, body: &mut Value) {
        match self {
            Self::MarkedAsPrefix => {
                if let Some([.., last]) = body["messages"].as_array_mut().map(Vec::as_mut_slice) {
                    last["prefix"] = true.into();
                }
            }
            Self::Flagged => {
                body["continue_final_message"] = true.into();
                body["add_generation_prompt"] = false.into();
            }
            Self::Continued | Self::Unsupported => {}
        }
    }
}

/// The whole reply. Some servers repeat the prefill before what the model adds, and others do not.
pub fn join(prefill: &str, text: &str, server_repeats: bool) -> String {
    // A model can itself go on with the same digits or cells, but not with the same words.
    let could_be_the_models = prefill
        .chars()
        .all(|c| c.is_ascii_digit() || c.is_whitespace() || ".#[(".contains(c));
    let is_repeated = text.trim_start().starts_with(prefill.trim());
    match is_repeated && (server_repeats || !could_be_the_models) {
        true => text.to_owned(),
        false => format!("{prefill}{text}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prefill_stands_once() {
        for (prefill, text, server_repeats, whole) in [
            ("Move:", " e4", false, "Move: e4"),
            ("Move: ", "Move: e4", false, "Move: e4"),
            ("{", "{\"move\"", false, "{\"move\""),
            ("Move:", "", true, "Move:"),
            ("1", "1,5", false, "11,5"),
            ("1", "11,5", true, "11,5"),
            ("...\n", "...\n.#.", false, "...\n...\n.#."),
        ] {
            assert_eq!(join(prefill, text, server_repeats), whole);
        }
    }
}

//! How a server is made to continue the start of a reply, how one is found out that does not, and
//! how the two parts are joined.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::ModelSpec;
use super::backend::Api;
use super::error::{ErrorKind, ProviderError};
use super::reply::Reply;

/// What a server does with an assistant's message at the end of the conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Prefill {
    Continued,
    /// It is continued if it is marked with `prefix`.
    MarkedAsPrefix,
    /// Likewise, but only at the address that ends in `/beta`.
    MarkedAtBeta,
    /// It is continued if the request has the flags of vLLM and SGLang.
    Flagged,
    /// It depends on the model.
    Varies,
    /// It depends on the host, which a router picks anew for each request.
    ByHost,
    /// No preset describes the server. It gets the flags, which most other servers ignore.
    Unknown,
    /// It is taken for an earlier turn.
    Unsupported,
}

impl Prefill {
    /// Adds the marks to a chat request that ends with a prefill.
    pub fn mark(self, body: &mut Value) {
        match self {
            Self::MarkedAsPrefix | Self::MarkedAtBeta => {
                if let Some([.., last]) = body["messages"].as_array_mut().map(Vec::as_mut_slice) {
                    last["prefix"] = true.into();
                }
            }
            Self::Flagged => {
                body["continue_final_message"] = true.into();
                body["add_generation_prompt"] = false.into();
            }
            _ => {}
        }
    }

    fn is_sure(self) -> bool {
        matches!(
            self,
            Self::Continued | Self::MarkedAsPrefix | Self::MarkedAtBeta | Self::Flagged
        )
    }
}

impl ModelSpec {
    pub(super) fn prefill(&self) -> Prefill {
        match (self.api(), self.provider) {
            (Api::Command | Api::Completions, _) => Prefill::Continued,
            (Api::Chat, Some(provider)) => provider.prefill,
            (Api::Chat, None) => Prefill::Unknown,
            (Api::Anthropic | Api::Responses, _) => Prefill::Varies,
        }
    }

    /// Why the model is known not to continue a prefill.
    pub(super) fn prefill_refusal(&self) -> Option<&'static str> {
        let model = &self.record.model;
        let is_ollama = self.is_at("ollama");
        let is_own_server = self.provider.is_some_and(|it| !it.needs_key);
        let may_be_hosted = !is_own_server && matches!(self.api(), Api::Chat | Api::Anthropic);
        if self.prefill() == Prefill::Unsupported {
            Some("its provider does not continue a reply")
        } else if may_be_hosted && hosted_model_refuses(model) {
            Some("this model does not continue a reply")
        } else if is_ollama && self.api() != Api::Completions && ollama_opens_a_turn(model) {
            Some("Ollama opens a new turn for this model")
        } else {
            None
        }
    }

    /// Whether a router may give a prefill to a host that opens a new turn, which no reply need show.
    /// Claude's hosts all continue one or refuse it.
    pub(super) fn has_unpinned_host(&self) -> bool {
        let model = &self.record.model;
        if self.prefill() != Prefill::ByHost || model.contains("anthropic/") {
            return false;
        }
        if self.is_at("huggingface") {
            let suffix = model.split_once(':').map(|(_, suffix)| suffix);
            return matches!(suffix, None | Some("fastest" | "cheapest" | "preferred"));
        }
        let routing = self.fields.get("provider").unwrap_or(&Value::Null);
        let keeps_to_order = routing["order"].is_array() && routing["allow_fallbacks"] == false;
        !routing["only"].is_array() && !keeps_to_order
    }

    /// Fails if the reply shows that the server may have opened a new turn. A model reasons at the
    /// start of its turn, and so not after a prefill.
    pub(super) fn check_continued(
        &self,
        prefill: &str,
        reply: &Reply,
    ) -> Result<(), ProviderError> {
        let reasons =
            !reply.reasoning.trim().is_empty() || reply.text.trim_start().starts_with(THINK);
        if reasons && !self.prefill().is_sure() && !opens_reasoning(prefill) {
            return Err(not_continued(
                "the reply begins with reasoning, so the server has opened a new turn, or puts the \
                 answer in `reasoning_content`",
            ));
        }
        Ok(())
    }

    /// Makes the reply's text begin with the prefill.
    pub(super) fn add_prefill(&self, prefill: &str, reply: &mut Reply) {
        if opens_reasoning(prefill) {
            // A server that takes the reasoning apart also drops the tag that ends it.
            if !reply.reasoning.is_empty() && !reply.text.contains(END_THINK) {
                let reasoning = std::mem::take(&mut reply.reasoning);
                reply.text = format!("{reasoning}{END_THINK}{}", reply.text);
            }
        } else if self.prefill() == Prefill::Flagged
            && reply.text.trim().is_empty()
            && reply.calls.is_empty()
        {
            // A reasoning parser takes all for reasoning until a closing tag, and none follows a prefill.
            reply.text = std::mem::take(&mut reply.reasoning);
            reply.raw_members.clear();
        }
        reply.text = join(prefill, &reply.text, reply.repeats_prefill);
    }
}

const THINK: &str = "<think>";
const END_THINK: &str = "</think>";

fn opens_reasoning(prefill: &str) -> bool {
    prefill.rfind(THINK) > prefill.rfind(END_THINK)
}

pub fn not_continued(sign: &str) -> ProviderError {
    let cause = format!("the prefill cannot be taken as continued: {sign}");
    ProviderError::new(ErrorKind::PrefillNotContinued, cause, "")
}

/// OpenAI's models start anew. Claude refuses a prefill from 4.6 on, and Gemini from 3.5 Flash-Lite on.
fn hosted_model_refuses(id: &str) -> bool {
    static REFUSING: LazyLock<Regex> = LazyLock::new(|| {
        let ids = [
            r"gpt-[3-9]|o[1-9]\b",
            r"claude-([a-z]+-)?(4[.-][6-9]|[5-9])\b",
            r"claude-[a-z]+-(latest|preview)",
            r"gemini-(3\.5-flash-lite|3\.[6-9]|[4-9]\b|flash(-lite)?-latest)",
        ];
        Regex::new(&format!("(?i)(^|[/.])({})", ids.join("|"))).expect("the pattern is valid")
    });
    REFUSING.is_match(id)
}

/// The families whose renderers in Ollama always end the prompt with a new turn.
pub fn ollama_opens_a_turn(id: &str) -> bool {
    let name = id.rsplit('/').next().unwrap_or(id).to_lowercase();
    let families = ["nemotron-3", "nemotron3", "gemma4", "gemma-4", "glm"];
    families.iter().any(|family| name.starts_with(family))
}

/// The whole reply. Some servers repeat the prefill before what the model adds, and others do not.
pub fn join(prefill: &str, text: &str, server_repeats: bool) -> String {
    // A model can itself go on with the same digits or cells, but not with the same words.
    let could_be_the_models = prefill
        .chars()
        .all(|c| c.is_ascii_digit() || c.is_whitespace() || ".#[(".contains(c));
    let is_repeated = text.trim_start().starts_with(prefill.trim());
    if is_repeated && (server_repeats || !could_be_the_models) {
        text.to_owned()
    } else {
        format!("{prefill}{text}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hosted_model_is_known_by_its_id_at_any_gateway() {
        for id in [
            "claude-opus-4-6",
            "anthropic/claude-sonnet-4.6",
            "us.anthropic.claude-opus-4-7-20260416-v1:0",
            "claude-fable-5",
            "~anthropic/claude-sonnet-latest",
            "models/gemini-3.6-flash",
            "google/gemini-3.5-flash-lite",
            "gemini-4-argon",
            "openai/gpt-5.5",
            "o3-mini",
        ] {
            assert!(hosted_model_refuses(id), "{id}");
        }
        for id in [
            "claude-sonnet-4-20250514",
            "claude-3-7-sonnet-latest",
            "anthropic/claude-haiku-4.5",
            "claude-opus-4-5@20251101",
            "gemini-3.5-flash",
            "gemini-2.5-pro",
            "openai/gpt-oss-120b",
            "qwen3-27b-claude-4.6-distilled",
        ] {
            assert!(!hosted_model_refuses(id), "{id}");
        }
    }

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

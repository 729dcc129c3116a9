//! What a provider's word for the end of a reply means.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Normal,
    /// A token limit, or the server's guard against loops, cut the model off.
    Truncated,
    /// The model's text broke its schema or the form of a tool call.
    Malformed,
    /// The provider failed before the model was done.
    Aborted,
    Filtered,
}

impl Ending {
    /// Gemini may give a general word and then its own, as in `content_filter: RECITATION`.
    pub fn of(reason: Option<&str>) -> Self {
        let reason = reason.unwrap_or_default();
        let (general, detail) = reason.split_once(':').unwrap_or((reason, ""));
        let general = Self::of_word(general);
        let detail = Self::of_word(detail);
        if general.yields_to(detail) || detail == Self::Malformed {
            detail
        } else {
            general
        }
    }

    /// Whether `detail`, the host's own reason, says more than this one does.
    pub fn yields_to(self, detail: Self) -> bool {
        matches!(self, Self::Normal | Self::Aborted) && detail != Self::Normal
    }

    fn of_word(word: &str) -> Self {
        let word = word.trim();
        // Gemini's word for an early end. Gateways write `other` for any word that they do not know.
        if word == "OTHER" {
            return Self::Aborted;
        }
        match word.to_lowercase().as_str() {
            "length"
            | "max_tokens"
            | "max_output_tokens"
            | "model_length"
            | "token_limit"
            | "model_context_window_exceeded"
            | "incomplete"
            | "continuation"
            | "max_messages"
            | "reasoning_deadline_exceeded"
            | "repetition" => Self::Truncated,
            "schema_enforcement_failed"
            | "json_validate_failed"
            | "tool_use_failed"
            | "output_parse_failed"
            | "function_call_filter"
            | "malformed_function_call"
            | "malformed_response"
            | "malformed_tool_use"
            | "malformed_model_output"
            | "unexpected_tool_call"
            | "too_many_tool_calls" => Self::Malformed,
            "error"
            | "network_error"
            | "insufficient_system_resource"
            | "missing_thought_signature"
            | "aborted"
            | "abort"
            | "failed"
            | "cancelled"
            | "steered"
            | "queued"
            | "in_progress" => Self::Aborted,
            "content_filter"
            | "content_filtered"
            | "safety"
            | "recitation"
            | "language"
            | "blocklist"
            | "prohibited_content"
            | "spii"
            | "model_armor"
            | "jailbreak"
            | "escalation"
            | "pup_limited_disabled"
            | "image_safety"
            | "image_prohibited_content"
            | "image_recitation"
            | "sensitive"
            | "refusal"
            | "guardrail_intervened" => Self::Filtered,
            _ => Self::Normal,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Ending::{self, *};

    #[test]
    fn the_more_telling_word_decides() {
        for (reason, ending) in [
            ("function_call_filter: MALFORMED_FUNCTION_CALL", Malformed),
            ("content_filter: MALFORMED_FUNCTION_CALL", Malformed),
            ("content_filter: OTHER", Filtered),
            ("unheard_of: MODEL_ARMOR", Filtered),
            ("error: CONTINUATION", Truncated),
            ("OTHER", Aborted),
            ("other", Normal),
            ("STOP", Normal),
        ] {
            assert_eq!(Ending::of(Some(reason)), ending, "{reason}");
        }
    }
}

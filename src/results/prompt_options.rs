//! What a prompt's `options` block sets.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a prompt's requests are made, and how their replies are read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct PromptOptions {
    /// How long one conversation lasts.
    pub conversation: Conversation,
    /// The form in which the model is to answer.
    pub answer: AnswerForm,
    /// A regular expression. The first group of its last match is the answer.
    pub pattern: Option<String>,
    /// The requests for each attempt.
    pub votes: u32,
}

impl PromptOptions {
    /// Those of a prompt that sets none.
    pub(crate) const DEFAULT: Self = Self {
        conversation: Conversation::Move,
        answer: AnswerForm::Text,
        pattern: None,
        votes: 1,
    };
}

impl Default for PromptOptions {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// How long one conversation lasts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Conversation {
    /// Each move begins a new one.
    Move,
    /// One holds the whole episode.
    Game,
}

/// The form in which a model is to answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AnswerForm {
    /// Free text.
    Text,
    /// A call of the tool `play`, or else free text.
    Tool,
    /// Structured output in the game's schema.
    Json,
}

impl fmt::Display for Conversation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for AnswerForm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

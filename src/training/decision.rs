//! A row's `case`: one move to be made, with all that its judge needs.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::{Digest, InputError};
use crate::play::{Case, Round};
use crate::results::Color;

/// It comes back from outside, so it names nothing to run and nothing to fetch.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    pub task: String,
    /// The hash of the rules that it was made under.
    pub rules: Digest,
    pub id: String,
    pub start: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub opening: Vec<String>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub details: Map<String, Value>,
    pub color: Option<Color>,
    /// The moves of both sides since the opening.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moves: Vec<String>,
    /// The two parts of the prompt that bear on how a reply is read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prefill: Option<String>,
}

impl Decision {
    pub fn write(&self) -> String {
        with_checksum(&serde_json::to_string(self).expect("a decision is plain JSON"))
    }

    pub fn read(text: &str) -> Result<Self, InputError> {
        let whole = text
            .split_once(':')
            .filter(|(checksum, json)| *checksum == Digest::of([json]).to_string());
        let decision = whole.and_then(|(_, json)| serde_json::from_str(json).ok());
        decision.ok_or_else(|| {
            InputError::new("the case is damaged, or was not written by `evalrun env dataset`")
                .help("pass a row's `case` on unchanged")
        })
    }

    pub fn round(&self) -> Round {
        Round {
            number: 1,
            color: self.color,
        }
    }

    pub fn case(&self) -> Case {
        Case {
            opening: self.opening.clone(),
            details: self.details.clone(),
            ..Case::new(self.id.clone(), self.start.clone(), vec![self.round()])
        }
    }
}

/// One changed character can make another legal position, so the text must show any change.
pub fn with_checksum(json: &str) -> String {
    format!("{}:{json}", Digest::of([json]))
}

//! The two halves of a task's cases, for tuning on one and confirming on the other.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::{Digest, InputError};

/// One half of a task's cases. A case's content alone decides its half, so the halves share no
/// case under any seed or sample.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    /// The cases to tune on.
    Dev,
    /// The cases that are held out.
    Test,
}

impl Split {
    /// Whether the case with this content is in this half. Users' holdouts depend on this hash,
    /// and on the content that each game gives it, so neither may change.
    pub(crate) fn holds(self, content: &str) -> bool {
        let is_dev = Digest::of(["split", content]).to_bytes()[0] < 128;
        is_dev == (self == Self::Dev)
    }

    /// How many cases to draw, so that `wanted` of them are all but sure to be in one half.
    pub(crate) fn candidates(wanted: usize) -> usize {
        2 * wanted + 10 * wanted.isqrt() + 40
    }

    pub(crate) fn too_few(self) -> InputError {
        InputError::new(format!(
            "too few of the task's cases are in the `{self}` half"
        ))
        .help("give the task more cases, or play it without a split")
    }
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

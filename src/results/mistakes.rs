//! Why an episode lost points.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The mistake that cost an episode its points.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Feedback {
    /// One of the kinds of mistake that the game declares, or the kind of a rejection.
    pub kind: String,
    /// The move, what was wrong with it, and a better one.
    pub text: String,
}

//! Why an episode lost points, and where those of a row went.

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

/// What one kind of mistake cost a row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Mistake {
    /// The episodes whose feedback has this kind.
    pub episodes: u64,
    /// How much higher the row's score would be if they had had the full score.
    pub points: f64,
}

/// A row's score in one category.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CategoryScore {
    /// The category.
    pub category: String,
    /// The row's cases that have it.
    pub cases: u64,
    /// Their mean score.
    pub score: f64,
}

/// A kind of mistake that cost two rows differently, on the cases that they share.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MistakeChange {
    /// The kind.
    pub kind: String,
    /// The points that it cost before.
    pub base: f64,
    /// The points that it costs now.
    pub new: f64,
    /// Whether the change is larger than chance explains, allowing for the number of kinds.
    pub significant: bool,
}

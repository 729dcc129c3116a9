//! What a game gives the viewer, which knows no rules and draws only this.

use serde::Serialize;
use serde_json::Value;

/// A round from its start, finished or not. Only the game's own script reads the frames.
#[derive(Debug, Serialize)]
pub struct Replay {
    /// The frame before the first turn.
    pub start: Value,
    /// One for each turn.
    pub steps: Vec<Step>,
}

#[derive(Debug, Serialize)]
pub struct Step {
    /// The move as people write it; `None` in a turn that has no move.
    pub label: Option<String>,
    /// What the move did, in words that go on from its label: "makes a four".
    pub story: String,
    pub tone: Tone,
    pub frame: Value,
}

/// What the judge made of a move.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Plain,
    Good,
    Bad,
}

/// The code that draws a game's frames.
#[derive(Debug, Clone, Copy)]
pub struct Drawing {
    /// JavaScript modules, each after those that it imports. One of them calls `registerGame`.
    pub scripts: &'static [&'static str],
    pub style: &'static str,
}

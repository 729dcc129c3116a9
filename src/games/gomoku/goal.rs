//! What a puzzle of either set asks for.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::Fault;
use crate::results::{By, Episode};

/// What solves a puzzle, as its case's `details` record it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Goal {
    /// Any five within that many moves. `line` is one way.
    Five { within: u8, line: Vec<String> },
    /// One of these moves.
    Answer { answers: Vec<String> },
}

impl Goal {
    pub fn read(details: &Map<String, Value>) -> Result<Self, Fault> {
        Self::deserialize(details).map_err(|_| Fault::new("the puzzle's `details` state no goal"))
    }

    /// The most moves that the player makes.
    pub fn moves(&self) -> usize {
        match self {
            Self::Five { within, .. } => usize::from(*within).max(1),
            Self::Answer { .. } => 1,
        }
    }

    /// The number of stones at which a puzzle that starts with `opening` stones is over.
    pub fn stone_limit(&self, opening: usize) -> usize {
        opening + 2 * self.moves() - 1
    }

    /// Why the episode does not meet the goal; `None` when it does.
    pub fn unsolved(&self, episode: &Episode) -> Option<Unsolved> {
        let last = (episode.turns.last()).filter(|turn| turn.by == By::Player);
        match (self, last.map(|turn| turn.played.as_ref())) {
            (_, Some(None)) => Some(Unsolved::NoMove),
            (Self::Five { .. }, Some(_)) if episode.ending == "five" => None,
            (Self::Five { .. }, _) => Some(Unsolved::NoFive),
            (Self::Answer { answers }, Some(Some(played))) if answers.contains(played) => None,
            (Self::Answer { .. }, _) => Some(Unsolved::NoDefence),
        }
    }
}

/// Why a puzzle is not solved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[expect(
    clippy::enum_variant_names,
    reason = "these are the words in the records"
)]
pub enum Unsolved {
    NoMove,
    NoFive,
    NoDefence,
}

//! Cases and their rounds.

use serde_json::{Map, Value};

use crate::base::Digest;
use crate::results::{By, Color, Episode};

/// The independent unit of a task: an opening, a position, a Life trial.
#[derive(Debug, Clone, PartialEq)]
pub struct Case {
    /// Unique in its task, and the same however many other cases the task has.
    pub id: String,
    /// What [`super::Rules::start`] takes: the position before the opening.
    pub start: String,
    /// Moves that are played for both sides before the player is asked.
    pub opening: Vec<String>,
    /// What else the rules need, such as a puzzle's solution. Every episode records it.
    pub details: Map<String, Value>,
    pub categories: Vec<String>,
    pub weight: f64,
    pub rounds: Vec<Round>,
}

/// What is known of a case before it is made.
#[derive(Debug, Clone, PartialEq)]
pub struct Outline {
    pub id: String,
    pub rounds: Vec<Round>,
    pub weight: f64,
}

/// One play of a case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Round {
    pub number: u32,
    /// The player's colour.
    pub color: Option<Color>,
}

impl Round {
    /// The rounds of opening `index` in a match of `rounds` games. The player has `first` in odd
    /// rounds, and with an odd number of rounds the last opening is played once.
    pub fn paired(index: usize, rounds: u32, first: Color) -> Vec<Self> {
        let odd = 2 * index as u32 + 1;
        [(odd, first), (odd + 1, first.other())]
            .into_iter()
            .filter(|(number, _)| *number <= rounds)
            .map(|(number, color)| Self {
                number,
                color: Some(color),
            })
            .collect()
    }

    /// The first round of a position.
    pub fn first(color: Color) -> Self {
        let color = Some(color);
        Self { number: 1, color }
    }
}

impl Case {
    /// A case of weight 1 that has only a start.
    pub fn new(id: String, start: String, rounds: Vec<Round>) -> Self {
        Self {
            id,
            start,
            opening: Vec::new(),
            details: Map::new(),
            categories: Vec::new(),
            weight: 1.0,
            rounds,
        }
    }

    /// The trial with this number, in a game for one player.
    pub fn trial(number: u32, start: String) -> Self {
        let color = None;
        Self::new(Self::trial_id(number), start, vec![Round { number, color }])
    }

    pub fn trial_id(number: u32) -> String {
        format!("trial-{number}")
    }

    /// The case as `episode` played it, with that one round.
    pub fn of(episode: &Episode) -> Self {
        Self {
            id: episode.case.clone(),
            start: episode.start.clone(),
            opening: (episode.turns_by(By::Opening))
                .filter_map(|turn| turn.played.clone())
                .collect(),
            details: episode.details.clone(),
            categories: episode.categories.clone(),
            weight: episode.weight,
            rounds: vec![Round {
                number: episode.round,
                color: episode.color,
            }],
        }
    }

    /// A hash of the content, which is everything but the id and the rounds.
    pub fn hash(&self) -> Digest {
        let mut details = Value::Object(self.details.clone());
        details.sort_all_objects();
        Digest::of([
            self.start.as_bytes(),
            self.opening.join(" ").as_bytes(),
            details.to_string().as_bytes(),
            self.categories.join(" ").as_bytes(),
            &self.weight.to_le_bytes(),
        ])
    }
}

/// Extends the hash of a task's cases by one case, which has this many rounds.
pub fn with_case(cases: Digest, id: &str, hash: Digest, rounds: u32) -> Digest {
    Digest::of([
        &cases.to_bytes()[..],
        id.as_bytes(),
        &hash.to_bytes(),
        &rounds.to_le_bytes(),
    ])
}

//! The records of tasks whose opponent varies: ladders and round robins.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Digest, Episode, Feedback, Metrics, Row, Run, TaskRecord};

/// One rated opponent of a ladder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Rung {
    /// A level, such as `hard`, or one that is weakened, such as `hard+20%random`.
    pub name: String,
    /// Its Elo rating on the ladder's own scale, where `random` has 0.
    pub rating: i32,
}

/// A row's games against one rung, or against one other model of a round robin.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct HeadToHead {
    /// The rung or the model.
    pub opponent: String,
    /// The games that the row's player won.
    pub wins: u32,
    /// The games that nobody won.
    pub draws: u32,
    /// The games that it lost or forfeited.
    pub losses: u32,
    /// Its mean score in these games.
    pub score: f64,
    /// For each opening, a hash of how it was played, and the mean score.
    pub openings: Vec<(Digest, f64)>,
}

/// What a game of a round robin counts for in the row of its `opponent`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct OpponentResult {
    /// The opponent's score.
    pub score: f64,
    /// The opponent's other measures.
    pub metrics: Metrics,
    /// Why the opponent lost points, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub feedback: Option<Feedback>,
}

impl TaskRecord {
    /// Whether each opening's opponent is a rung that the results so far have picked.
    pub fn is_ladder(&self) -> bool {
        !self.rungs.is_empty()
    }

    /// Whether the models play each other.
    pub fn is_round_robin(&self) -> bool {
        !self.is_ladder() && !self.entrants.is_empty()
    }

    /// The pairs of a round robin. The first model of a pair is the `player` of its episodes.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = [&str; 2]> {
        self.entrants.iter().enumerate().flat_map(|(place, first)| {
            (self.entrants[place + 1..].iter()).map(move |second| [first.as_str(), second])
        })
    }

    /// The number that a pair's round has in the whole task. A round robin numbers the first game
    /// of every pair, then the second, and so on, so that no row has a number twice.
    pub(crate) fn round_of_pair(&self, pair: u32, round: u32) -> u32 {
        ((round - 1).saturating_mul(self.pair_count())).saturating_add(pair + 1)
    }

    /// Undoes [`Self::round_of_pair`]. Any other task is taken as one pair.
    pub(crate) fn pair_and_round(&self, number: u32) -> (u32, u32) {
        let (earlier, pairs) = (number.saturating_sub(1), self.pair_count());
        (earlier % pairs, earlier / pairs + 1)
    }

    /// How many opponents a row meets in each case.
    pub(crate) fn opponents_per_case(&self) -> u32 {
        self.entrants.len().saturating_sub(1).max(1) as u32
    }

    fn pair_count(&self) -> u32 {
        let models = self.entrants.len();
        ((models * models.saturating_sub(1) / 2) as u32).max(1)
    }
}

impl Episode {
    /// The other model of a round robin, in whose row the game counts too.
    pub(crate) fn rival(&self) -> Option<&str> {
        (self.opponent.as_deref()).filter(|_| self.opponent_result.is_some())
    }
}

impl Run {
    /// The sum of a count of the rows' episodes. A game of a round robin is in two rows, and
    /// counts once.
    pub(crate) fn episode_total(&self, count: impl Fn(&Row) -> u64) -> u64 {
        let (mut own, mut shared) = (0u64, 0u64);
        for row in &self.rows {
            match self.suite.task(&row.task) {
                Some(task) if task.is_round_robin() => shared = shared.saturating_add(count(row)),
                _ => own = own.saturating_add(count(row)),
            }
        }
        own.saturating_add(shared / 2)
    }
}

//! A game of a round robin from the side of its opponent.

use super::referee::{FORFEIT, OPPONENT_FORFEIT};
use crate::results::{By, Color, Episode, OpponentResult, Outcome};

impl Episode {
    /// A game of a round robin as it counts in the opponent's row: the sides are swapped, and the
    /// result is the opponent's. The turns keep their judgements. `None` for any other episode.
    pub fn mirrored(&self) -> Option<Self> {
        let (opponent, result) = self.opponent.clone().zip(self.opponent_result.clone())?;
        let (outcome, ending) = match (self.outcome, self.ending.as_str()) {
            (Outcome::Forfeit, _) => (Outcome::Win, OPPONENT_FORFEIT),
            (Outcome::Win, OPPONENT_FORFEIT) => (Outcome::Forfeit, FORFEIT),
            (Outcome::Win, ending) => (Outcome::Loss, ending),
            (Outcome::Loss, ending) => (Outcome::Win, ending),
            same => same,
        };
        let mut mirrored = Self {
            player: opponent,
            opponent: Some(self.player.clone()),
            color: self.color.map(Color::other),
            outcome,
            ending: ending.to_owned(),
            score: result.score,
            metrics: result.metrics,
            feedback: result.feedback,
            opponent_result: Some(OpponentResult {
                score: self.score,
                metrics: self.metrics.clone(),
                feedback: self.feedback.clone(),
            }),
            ..self.clone()
        };
        for turn in &mut mirrored.turns {
            turn.by = match turn.by {
                By::Player => By::Opponent,
                By::Opponent => By::Player,
                By::Opening => By::Opening,
            };
        }
        Some(mirrored)
    }
}

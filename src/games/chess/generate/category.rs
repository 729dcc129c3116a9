//! The categories of mined positions, each with the test that an analysis must pass.

use shakmaty::{Chess, Position};

use crate::games::chess::analysis::Analysis;
use crate::games::chess::scoring::{loss, mate_in, quality};

const LAST_OPENING_MOVE: u32 = 12;
/// An endgame has at most this many knights, bishops, rooks and queens.
const MAX_ENDGAME_PIECES: usize = 4;
const MIN_MOVES: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Category {
    Opening,
    Tactic,
    Middlegame,
    Defense,
    Endgame,
    Mate,
}

impl Category {
    pub const ALL: [Self; 6] = [
        Self::Opening,
        Self::Tactic,
        Self::Middlegame,
        Self::Defense,
        Self::Endgame,
        Self::Mate,
    ];

    pub fn name(self) -> &'static str {
        [
            "opening",
            "tactic",
            "middlegame",
            "defense",
            "endgame",
            "mate",
        ][self as usize]
    }

    /// Whether the position belongs to the category's part of a game, and offers a real choice.
    pub fn suits(self, position: &Chess) -> bool {
        let is_in_phase = match self {
            Self::Opening => (4..=LAST_OPENING_MOVE).contains(&position.fullmoves().get()),
            Self::Endgame => is_endgame(position),
            Self::Mate => true,
            _ => position.fullmoves().get() > LAST_OPENING_MOVE && !is_endgame(position),
        };
        is_in_phase && !position.is_check() && position.legal_moves().len() >= MIN_MOVES
    }

    /// Whether a game that has reached `position` has left the category's part for good.
    pub fn is_past(self, position: &Chess) -> bool {
        match self {
            Self::Opening => position.fullmoves().get() > LAST_OPENING_MOVE,
            Self::Endgame => false,
            _ => is_endgame(position),
        }
    }

    /// The part of the test that the top few lines can show.
    pub fn fits_top_lines(self, analysis: &Analysis) -> bool {
        let lines = analysis.lines();
        let best = analysis.best();
        let second = lines.get(1).map_or(best.score, |line| line.score);
        let lead = loss(best.score, second);
        let is_undecided = (-150..=400).contains(&best.score);
        match self {
            Self::Opening | Self::Endgame => is_undecided,
            Self::Middlegame => is_undecided && !best.first.is_capture() && lead < 150,
            Self::Tactic => (200..=1000).contains(&best.score) && lead >= 200 && second <= 150,
            Self::Defense => {
                (-150..=100).contains(&best.score) && lead >= 150 && !best.first.is_capture()
            }
            // Where other moves win easily, a slow mate that the search missed would score 0.
            Self::Mate => {
                let without_mate = lines
                    .iter()
                    .find(|line| mate_in(line.score).is_none_or(|n| n < 0));
                mate_in(best.score).is_some_and(|moves| (1..=4).contains(&moves))
                    && without_mate.is_some_and(|line| line.score <= 700)
            }
        }
    }

    /// The whole test, on an analysis of every legal move. The bounds on random play average 30.
    pub fn fits(self, key: &Analysis) -> bool {
        let most_for_random = match self {
            Self::Opening | Self::Middlegame | Self::Endgame => 40.0,
            Self::Tactic | Self::Defense | Self::Mate => 20.0,
        };
        self.fits_top_lines(key) && random_score(key) <= most_for_random
    }
}

/// What a uniformly random move scores on average.
pub fn random_score(key: &Analysis) -> f64 {
    let scores = key
        .lines()
        .iter()
        .map(|line| quality(loss(key.best().score, line.score)));
    scores.sum::<f64>() / key.lines().len() as f64
}

fn is_endgame(position: &Chess) -> bool {
    let board = position.board();
    (board.occupied() & !board.pawns() & !board.kings()).count() <= MAX_ENDGAME_PIECES
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::{Seed, Workspace};
    use crate::games::chess::positions;
    use crate::play::Positions;

    #[test]
    fn core_is_balanced_and_every_position_passes_its_test() {
        let wanted = Positions::read(&json!("core")).unwrap();
        let core = positions::load(&wanted, &Workspace::current(), Seed::new(0), None).unwrap();
        assert_eq!(core.entries.len(), 240);
        let mut random = 0.0;
        for category in Category::ALL {
            let entries = (core.entries.iter()).filter(|it| it.categories == [category.name()]);
            let mut by_color = [0, 0];
            for entry in entries {
                let key = entry.key.as_ref().unwrap();
                assert!(category.suits(&entry.position), "{}", entry.id);
                assert!(category.fits(key), "{}", entry.id);
                by_color[entry.position.turn() as usize] += 1;
                random += random_score(key) / 240.0;
            }
            assert_eq!(by_color, [20, 20], "{category:?}");
        }
        assert!(random <= 30.0, "{random}");
    }
}

//! The built-in players.

use super::board::Board;
use super::classic;
use super::engine;
use super::point::Point;
use crate::base::{InputError, Rng, names};
use crate::results::Color;

/// A built-in player.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Random,
    Easy,
    Standard,
    Hard,
    Master,
}

impl Level {
    pub const ALL: [Self; 5] = [
        Self::Random,
        Self::Easy,
        Self::Standard,
        Self::Hard,
        Self::Master,
    ];
    pub const NAMES: [&str; 5] = ["random", "easy", "standard", "hard", "master"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn named(name: &str) -> Result<Self, InputError> {
        (Self::ALL.into_iter())
            .find(|level| level.name().eq_ignore_ascii_case(name.trim()))
            .ok_or_else(|| names::unknown("level", name, Self::NAMES))
    }

    pub fn of_control(control: &str) -> Result<Self, InputError> {
        match control {
            "engine" => Ok(Self::Master),
            level => Self::named(level),
        }
    }

    /// The move of `mover`; `None` when it has no legal one. Only `master` reads `nodes`.
    pub fn choose(self, board: &Board, mover: Color, nodes: u64, rng: &mut Rng) -> Option<Point> {
        match self {
            Self::Random => (rng.pick(&board.legal_points(mover).collect::<Vec<_>>())).copied(),
            Self::Easy => classic::choose(board, mover, classic::EASY, rng),
            Self::Standard => classic::choose(board, mover, classic::STANDARD, rng),
            Self::Hard => classic::choose(board, mover, classic::HARD, rng),
            Self::Master => engine::choose(board, mover, nodes),
        }
    }
}

//! The set `mates`: forced mates of 1 to 7 moves, made from the seed with no engine.

mod attack;
mod checks;
mod defence;
mod prover;
mod puzzle;
mod self_play;
#[cfg(test)]
mod tests;

pub use self::attack::{Attack, Verdict};
pub use self::prover::MAX_MOVES;
use self::puzzle::Puzzle;
use super::board;
use super::positions::{Loaded, TestPosition};
use super::rules::Details;
use crate::base::{InputError, to_map};
use crate::play::{Case, Cases, Context, Generator, Positions, TaskKeys, Wanted};
use crate::results::Color;

pub const SET: &str = "mates";

pub struct Mates;

impl Generator for Mates {
    fn set(&self) -> &str {
        SET
    }

    fn category(&self) -> &str {
        "mate"
    }

    fn deepest(&self) -> u32 {
        MAX_MOVES.into()
    }

    /// A released set keeps its puzzles, and no setting changes them.
    fn recipe(&self) -> String {
        SET.to_owned()
    }

    fn make(&self, wanted: Wanted) -> Case {
        let depth = wanted.depth as u8;
        let player = shakmaty::Color::from_white(wanted.color == Color::White);
        let Puzzle { position, line } = Puzzle::make(depth, wanted.half, player, wanted.seed);
        let details = Details {
            within: Some(depth),
            line: line.into_iter().map(board::uci).collect(),
            ..Details::default()
        };
        Case {
            details: to_map(details),
            ..Case::new(String::new(), board::fen(&position), Vec::new())
        }
    }
}

/// The positions in which some puzzles start, for the commands that take any set.
pub fn load(wanted: Positions, context: Context<'_>) -> Result<Loaded, InputError> {
    let cases = Cases::generated(&TaskKeys::default(), wanted, context, Mates)?;
    let mut entries = Vec::new();
    for case in (0..cases.len()).map(|index| cases.get(index)) {
        let mut entry = TestPosition::new(Some(case.id), board::parse_fen(&case.start)?)?;
        entry.categories = case.categories;
        entries.push(entry);
    }
    Ok(Loaded {
        entries,
        categories: cases.categories().to_vec(),
        ..Loaded::default()
    })
}

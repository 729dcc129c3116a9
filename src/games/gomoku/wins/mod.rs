//! The position set `wins`: forced wins of one to eight moves, made from the seed.

#[cfg(test)]
mod confirmation;
pub mod defence;
mod judgement;
mod puzzle;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub use self::judgement::{check_defence, mark_missed_win};
use self::puzzle::Puzzle;
pub use self::puzzle::quickest_win;
use super::board::Board;
use super::engine::{self, Solver};
use super::goal::Goal;
use super::point::Point;
use super::state::Variant;
use crate::base::{InputError, to_map};
use crate::play::{Case, Cases, Context, Generator, Positions, TaskKeys, Wanted};
use crate::results::Color;

pub const SET: &str = "wins";
/// The smallest board for each depth. On a smaller one such puzzles are too rare to be found.
const MIN_BOARD_SIZES: [usize; 8] = [6, 6, 7, 7, 9, 9, 11, 11];

/// Whether a task's `positions`, as written or as recorded, name this set.
pub fn is_named_by(positions: &Value) -> bool {
    let set = Positions::read(positions).ok().and_then(|read| read.set);
    set.is_some_and(|set| set.eq_ignore_ascii_case(SET))
}

/// The cases of a task that plays this set.
pub fn cases(keys: &TaskKeys, variant: Variant, context: Context<'_>) -> Result<Cases, InputError> {
    let positions = keys.positions(context)?;
    check_size(&positions, variant.size)?;
    Cases::generated(keys, positions, context, Wins(variant))
}

/// Refuses a board that is too small for any puzzle, or for one that the task names.
fn check_size(positions: &Positions, size: usize) -> Result<(), InputError> {
    let names = || positions.categories.iter().chain(&positions.ids).flatten();
    for (depth, min_size) in (1..).zip(MIN_BOARD_SIZES) {
        let category = format!("win-{depth}");
        let is_of_category = |name: &String| {
            let name = format!("{}-", name.trim().to_lowercase());
            name.starts_with(&format!("{category}-"))
        };
        if size < min_size && (depth == 1 || names().any(is_of_category)) {
            let error = InputError::new(format!("the board is too small for `{category}`"));
            return Err(error.help(format!("use {min_size} or more")).under("size"));
        }
    }
    Ok(())
}

struct Wins(Variant);

impl Generator for Wins {
    fn set(&self) -> &str {
        SET
    }

    fn category(&self) -> &str {
        "win"
    }

    fn deepest(&self) -> u32 {
        let fits = |&&min_size: &&usize| min_size <= self.0.size;
        MIN_BOARD_SIZES.iter().filter(fits).count() as u32
    }

    fn recipe(&self) -> String {
        let Self(variant) = self;
        serde_json::json!([SET, variant.rules, variant.size, variant.notation]).to_string()
    }

    fn make(&self, wanted: Wanted) -> Case {
        let variant = self.0;
        let puzzle = Puzzle::make(&variant.board(), wanted);
        let mut details = to_map(Goal::Five {
            within: wanted.depth as u8,
            line: variant.write_all(puzzle.line),
        });
        let replies = variant.write_all(puzzle.replies);
        details.insert("replies".to_owned(), replies.into());
        Case {
            opening: variant.write_all(puzzle.opening),
            details,
            ..Case::new(String::new(), variant.empty_position(), Vec::new())
        }
    }
}

/// The move of `master` in a puzzle, where only the quickest win will do.
pub fn master_move(board: &Board, player: Color, moves_left: u32, nodes: u64) -> Option<Point> {
    match Solver::new(board, nodes).quickest_win(player, moves_left) {
        Ok(Some((_, point))) => Some(point),
        _ => engine::choose(board, player, nodes),
    }
}

//! Sets of puzzles that are made from the seed and graded by depth. A puzzle is costly to make, so
//! all but its content follows from its id, and it is made only when it is asked for.

mod list;
mod store;
#[cfg(test)]
mod tests;

pub use self::list::{PuzzleId, PuzzleList};
pub(super) use self::store::PuzzleStore;
use super::{Case, Split};
use crate::base::Seed;
use crate::results::Color;

/// A game's way to make the puzzles of one set.
pub trait Generator: Send + Sync + 'static {
    /// The set's name, such as `mates`.
    fn set(&self) -> &str;

    /// The word before the depth in a category's name: `mate` in `mate-3`.
    fn category(&self) -> &str;

    /// The depths run from 1 to this.
    fn deepest(&self) -> u32;

    /// All that the puzzles depend on apart from [`Wanted`]: the set's revision, and settings such
    /// as the board's size.
    fn recipe(&self) -> String;

    /// The same puzzle on every machine. Its id, categories and rounds are filled in afterwards.
    fn make(&self, wanted: Wanted) -> Case;
}

/// What one puzzle must be like.
#[derive(Debug, Clone, Copy)]
pub struct Wanted {
    /// The player's moves in the forced win.
    pub depth: u32,
    /// The position must decide the half, by something that the winning line leaves unchanged. No
    /// later position of a `dev` puzzle can then be the start of a `test` puzzle.
    pub half: Split,
    /// The player's colour.
    pub color: Color,
    /// It differs for each puzzle.
    pub seed: Seed,
}

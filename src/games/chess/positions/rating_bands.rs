//! The rated puzzles of an adaptive task, in a level for each hundred points of rating.

use super::TestPosition;
use crate::results::{Difficulty, Level};

/// A puzzle tells about as much of a player whose rating is this far from its own.
const WIDTH: u32 = 100;

/// The lowest rating of the band that holds `rating`.
pub fn band_of(rating: u32) -> u32 {
    rating - rating % WIDTH
}

/// The levels of these bands, which come easiest first, and all their puzzles in the order of the
/// task's cases. Each puzzle gains its level's name as a category.
pub fn into_levels(bands: Vec<(u32, Vec<TestPosition>)>) -> (Vec<Level>, Vec<TestPosition>) {
    let level = |(lowest, puzzles): &(u32, Vec<TestPosition>)| Level {
        name: format!("{lowest}-{}", lowest + WIDTH - 1),
        difficulty: Difficulty::Rating((lowest + WIDTH / 2) as u16),
        puzzles: puzzles.len(),
    };
    let levels: Vec<Level> = bands.iter().map(level).collect();
    let mut numbered = Vec::new();
    for (level, (_, puzzles)) in bands.into_iter().enumerate() {
        for (place, mut puzzle) in puzzles.into_iter().enumerate() {
            puzzle.categories.push(levels[level].name.clone());
            numbered.push((Level::case_index(&levels, level, place), puzzle));
        }
    }
    numbered.sort_by_key(|(case_index, _)| *case_index);
    let puzzles = numbered.into_iter().map(|(_, puzzle)| puzzle).collect();
    (levels, puzzles)
}

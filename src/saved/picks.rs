//! Checks that a saved row of an adaptive task played what its results pick.

use std::collections::HashSet;

use crate::analysis::waves::wrong_pick;
use crate::play::{PuzzleList, Tally};
use crate::results::TaskRecord;

/// Describes a case or an opponent that the row should not have met.
pub fn wrong_case(task: &TaskRecord, seed: u64, episodes: &[Tally]) -> Option<String> {
    wrong_pick(task, episodes).or_else(|| swapped_puzzle(task, seed, episodes))
}

/// A row has each puzzle once, and at its own place. The places of a file's puzzles cannot be known
/// without the file.
fn swapped_puzzle(task: &TaskRecord, seed: u64, puzzles: &[Tally]) -> Option<String> {
    if task.levels.is_empty() {
        return None;
    }
    let list = PuzzleList::recorded(task, seed);
    let mut seen = HashSet::new();
    for puzzle in puzzles {
        let place = Some(puzzle.case_index as usize);
        let is_misplaced = list
            .as_ref()
            .is_some_and(|list| list.index_of(&puzzle.case) != place);
        if is_misplaced || !seen.insert(&puzzle.case) {
            return Some("its cases are not those of its task".to_owned());
        }
    }
    None
}

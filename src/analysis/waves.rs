//! What a row of an adaptive task plays next: a ladder's rungs, or puzzles of some levels.
//!
//! Cases are played in waves whose sizes are fixed. What a wave holds depends only on the results
//! of earlier waves, so neither concurrency nor an interruption changes it.

use std::ops::Range;

use super::ladder;
use super::levels::{self, PickedPuzzle};
use crate::play::Tally;
use crate::results::{Figure, Row, Rung, TaskRecord};

/// In simulation, waves of two openings rate as well as single ones, and waves of three do not.
pub const OPENINGS_IN_FIRST_WAVE: u32 = 2;
/// An opening is two games, so these waves have as many episodes.
const PUZZLES_IN_FIRST_WAVE: u32 = 4;
/// A later wave is this many times shorter than all before it, since the figure moves less.
const WAVE_DIVISOR: u32 = 4;

/// What the results have picked for one place in a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Picked<'t> {
    /// The opponent for the opening at that place.
    Rung(&'t Rung),
    Puzzle(PickedPuzzle),
}

/// The places of the cases of each wave. A longer task begins with the waves of a shorter one.
pub fn waves(task: &TaskRecord) -> impl Iterator<Item = Range<u32>> + Send + use<> {
    if task.is_ladder() {
        beginning_with(OPENINGS_IN_FIRST_WAVE)
    } else {
        beginning_with(PUZZLES_IN_FIRST_WAVE)
    }
}

pub fn beginning_with(least: u32) -> impl Iterator<Item = Range<u32>> + Send {
    let wave_from = move |start: u32| {
        let size = least.max(start / WAVE_DIVISOR);
        Some(start..start.checked_add(size)?)
    };
    std::iter::successors(wave_from(0), move |wave| wave_from(wave.end))
}

/// What each place of a wave gets, after those of the row's `finished` episodes that came before it.
pub fn picks<'t>(task: &'t TaskRecord, wave: &Range<u32>, finished: &[Tally]) -> Vec<Picked<'t>> {
    let is_earlier = |episode: &&Tally| episode.case_index < wave.start;
    let earlier: Vec<&Tally> = finished.iter().filter(is_earlier).collect();
    if task.is_ladder() {
        let rungs = ladder::pick(&task.rungs, wave.len(), &earlier);
        rungs.into_iter().map(Picked::Rung).collect()
    } else {
        let puzzles = levels::pick(&task.levels, wave.len(), &earlier);
        puzzles.into_iter().map(Picked::Puzzle).collect()
    }
}

/// Describes the first of a row's episodes that the results before it would not have picked. They
/// come sorted by case.
pub fn wrong_pick(task: &TaskRecord, episodes: &[Tally]) -> Option<String> {
    // A wave begins after the earlier ones, so a case past this one is out of turn.
    let last = episodes.last()?.case_index.min(episodes.len() as u32);
    let mut rest = episodes;
    for wave in waves(task).take_while(|wave| wave.start <= last) {
        let picked = picks(task, &wave, episodes);
        let count = rest.partition_point(|episode| episode.case_index < wave.end);
        let (own, later) = rest.split_at(count);
        for episode in own {
            let expected = picked.get((episode.case_index - wave.start) as usize);
            if let Some(problem) = mismatch(task, expected, episode) {
                return Some(problem);
            }
        }
        rest = later;
    }
    let early = &rest.first()?.case;
    Some(format!(
        "the case {early} was played before the waves whose results pick it"
    ))
}

fn mismatch(task: &TaskRecord, expected: Option<&Picked<'_>>, episode: &Tally) -> Option<String> {
    let case = &episode.case;
    match expected {
        None => Some(format!("the task has no puzzle left for the case {case}")),
        Some(Picked::Rung(rung)) if episode.opponent.as_deref() != Some(&rung.name) => {
            let rung = &rung.name;
            Some(format!(
                "the ladder picks {rung} for the case {case}, and another opponent played it"
            ))
        }
        Some(Picked::Puzzle(puzzle))
            if levels::level_of(&task.levels, episode) != Some(puzzle.level) =>
        {
            let level = &task.levels[puzzle.level].name;
            Some(format!(
                "the results pick a puzzle of {level}, and the case {case} was played in its place"
            ))
        }
        Some(_) => None,
    }
}

/// What a reader of an adaptive task's rows should know.
pub fn note(task: &TaskRecord) -> Option<String> {
    let note = match task.figure()? {
        Figure::Rating => {
            "Ratings are on this ladder's own Elo scale, where `random` has 0, and compare with no \
             other rating list. A ladder steers every score towards 50, so the rating takes its place."
        }
        Figure::Horizon => {
            "A horizon of 3.4 means that the player solves half of the puzzles that need 3.4 moves. \
             Each player gets puzzles of its own level, so the horizon takes the place of the score."
        }
        Figure::PuzzleRating => {
            "Ratings are on the scale of the puzzles' own ratings, which is not that of games. Each \
             player gets puzzles of its own level, so the rating takes the place of the score."
        }
    };
    Some(note.to_owned())
}

/// A warning for a row whose results bound its figure on one side only.
pub fn one_sided(task: &TaskRecord, row: &Row) -> Option<String> {
    let [figure, low, high] = task.figure()?.metrics();
    let (all, none) = if task.is_ladder() {
        ("won every game", "lost every game")
    } else {
        ("solved every puzzle", "solved no puzzle")
    };
    let score = row.score?;
    let (result, measured, direction) = if score >= 100.0 {
        (all, low, "higher")
    } else if score <= 0.0 {
        (none, high, "lower")
    } else {
        return None;
    };
    Some(format!(
        "{}: it {result}, so only `{measured}` is measured, and its `{figure}` may be {direction}",
        row.label()
    ))
}

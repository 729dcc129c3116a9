//! What a row of an adaptive task plays next: a ladder's rungs, or puzzles of some levels.
//!
//! Cases are played in waves whose sizes are fixed. What a wave holds depends only on the results
//! of earlier waves, so neither concurrency nor an interruption changes it.

use std::collections::HashSet;
use std::ops::Range;

use super::grouping::by_key;
use super::{ladder, levels};
use crate::play::Tally;
use crate::results::{Figure, Row, TaskRecord};

/// In simulation, waves of two openings rate as well as single ones, and waves of three do not.
const OPENINGS_IN_FIRST_WAVE: u32 = 2;
/// An opening is two games, so these waves have as many episodes.
const PUZZLES_IN_FIRST_WAVE: u32 = 4;
/// A later wave is this many times shorter than all before it, since the figure moves less.
const WAVE_DIVISOR: u32 = 4;

/// A case that a row is to play.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pick {
    pub case_index: u32,
    /// On a ladder, the place of the opponent among the task's rungs.
    pub rung: Option<usize>,
}

/// How far one row has got through its waves.
#[derive(Default)]
pub struct Waves {
    /// The indices of the cases that its waves have held.
    picked: HashSet<u32>,
}

impl Waves {
    /// The next wave, which is empty once the row has all of its cases. `finished` must have the
    /// episodes of the waves so far, and may have later ones.
    pub fn next(&mut self, task: &TaskRecord, finished: &[Tally]) -> Vec<Pick> {
        let wave = wave_from(task, self.picked.len() as u32);
        let wanted = task.cases.saturating_sub(self.picked.len());
        if wanted == 0 {
            return Vec::new();
        }
        let is_earlier = |episode: &&Tally| self.picked.contains(&episode.case_index);
        let earlier: Vec<&Tally> = finished.iter().filter(is_earlier).collect();
        let mut picks = Vec::new();
        if task.is_ladder() {
            let rungs = ladder::pick(&task.rungs, wave.len(), &earlier);
            for (case_index, rung) in wave.zip(rungs) {
                let rung = Some(rung);
                picks.push(Pick { case_index, rung });
            }
        } else {
            for case_index in levels::pick(&task.levels, wave.len(), &earlier) {
                let rung = None;
                picks.push(Pick { case_index, rung });
            }
        }
        // The last wave is cut short only now, so that a longer task begins like a shorter one.
        picks.truncate(wanted);
        self.picked.extend(picks.iter().map(|pick| pick.case_index));
        picks
    }
}

/// The places in a row of the wave that follows its first `start` cases.
fn wave_from(task: &TaskRecord, start: u32) -> Range<u32> {
    let least = if task.is_ladder() {
        OPENINGS_IN_FIRST_WAVE
    } else {
        PUZZLES_IN_FIRST_WAVE
    };
    start..start + least.max(start / WAVE_DIVISOR)
}

/// The waves in which a row plays a task. One that is not adaptive is a single wave.
pub fn count(task: &TaskRecord) -> u64 {
    if !task.is_adaptive() {
        return 1;
    }
    let starts = std::iter::successors(Some(0), |&start| Some(wave_from(task, start).end));
    starts
        .take_while(|&start| (start as usize) < task.cases)
        .count() as u64
}

/// Describes the first of a row's episodes that the results before it would not have picked.
pub fn wrong_pick(task: &TaskRecord, episodes: &[Tally]) -> Option<String> {
    if !task.is_adaptive() {
        return None;
    }
    let mut unpicked = by_key(episodes, |episode| episode.case_index);
    let mut waves = Waves::default();
    let mut is_whole = true;
    while is_whole {
        let picks = waves.next(task, episodes);
        is_whole = !picks.is_empty();
        for pick in picks {
            let rounds = unpicked.remove(&pick.case_index).unwrap_or_default();
            is_whole &= !rounds.is_empty();
            if let Some(problem) = wrong_rung(task, pick, &rounds) {
                return Some(problem);
            }
        }
    }
    let case = &unpicked.values().flatten().next()?.case;
    Some(format!(
        "the case {case} was played, and the results before it do not pick it"
    ))
}

fn wrong_rung(task: &TaskRecord, pick: Pick, games: &[&Tally]) -> Option<String> {
    let rung = &task.rungs[pick.rung?].name;
    let is_wrong = |game: &&&Tally| game.opponent.as_deref() != Some(rung);
    let case = &games.iter().find(is_wrong)?.case;
    Some(format!(
        "the ladder picks {rung} for the case {case}, and another opponent played it"
    ))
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

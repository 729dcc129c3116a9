//! Chooses the transcripts that a file holds. `docs/viewer.md` states the rule.

use std::collections::{BTreeMap, HashMap};

use super::archive::{Archive, Entry};
use super::transcript::Bundle;
use crate::results::Run;

const MOST_TRANSCRIPTS: usize = 500;
const MOST_BYTES: usize = 16 << 20;

/// How much of a file is one run's.
#[derive(Clone, Copy)]
pub struct Allowance {
    transcripts: usize,
    bytes: usize,
}

impl Allowance {
    pub fn share_of(runs: usize) -> Self {
        Self {
            transcripts: MOST_TRANSCRIPTS.div_ceil(runs.max(1)),
            bytes: MOST_BYTES / runs.max(1),
        }
    }
}

pub fn bundle(run: &Run, archive: &mut Archive, mut left: Allowance) -> Bundle {
    let mut bundle = Bundle::default();
    for place in most_telling_first(run, &archive.entries) {
        let line = archive.entries[place].bytes;
        if left.transcripts == 0 {
            break;
        }
        if line > left.bytes {
            continue;
        }
        // A line that cannot be read in full keeps its score, like any that is not chosen.
        let written = bundle.add(archive, place).unwrap_or(0);
        left.transcripts -= 1;
        // A transcript leaves out its line's messages, and adds the replay.
        left.bytes = left.bytes.saturating_sub(line.max(written));
    }
    bundle
}

/// Models before controls, and whole cases, so that rows can be put side by side. Every task gives
/// the case on which the models did worst, then the best, then the second worst, and so on.
fn most_telling_first(run: &Run, entries: &[Entry]) -> Vec<usize> {
    let row = |entry: &Entry| &run.rows[entry.row as usize];
    let has_models = run.rows.iter().any(|row| !row.control);
    let mut tasks = HashMap::<&str, BTreeMap<u32, Standing>>::new();
    for entry in entries
        .iter()
        .filter(|entry| row(entry).control != has_models)
    {
        let cases = tasks.entry(&row(entry).task).or_default();
        let case = cases.entry(entry.case_index).or_default();
        case.sum += entry.score;
        case.episodes += 1;
    }
    for cases in tasks.values_mut() {
        let mut rising: Vec<&mut Standing> = cases.values_mut().collect();
        rising.sort_by(|a, b| a.mean().total_cmp(&b.mean()));
        let last = rising.len() - 1;
        for (place, case) in rising.into_iter().enumerate() {
            case.turn = (2 * place).min(2 * (last - place) + 1) as u32;
        }
    }
    let mut places: Vec<usize> = (0..entries.len()).collect();
    places.sort_by_cached_key(|&place| {
        let entry = &entries[place];
        let case = (tasks.get(&*row(entry).task)).and_then(|cases| cases.get(&entry.case_index));
        let turn = case.map_or(u32::MAX, |case| case.turn);
        (row(entry).control, turn, entry.round, entry.row)
    });
    places
}

/// How the models did on one case.
#[derive(Default)]
struct Standing {
    sum: f64,
    episodes: u32,
    /// When its task gives it, from 0.
    turn: u32,
}

impl Standing {
    fn mean(&self) -> f64 {
        self.sum / f64::from(self.episodes)
    }
}

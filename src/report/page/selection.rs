//! Chooses the transcripts that a file holds. `docs/reference/viewer.md` states the rule.

use std::collections::{BTreeMap, HashMap};

use super::archive::{Archive, EpisodeSummary};
use super::transcript::Bundle;
use crate::results::Run;

const MAX_TRANSCRIPTS: usize = 500;
const MAX_BYTES: usize = 16 << 20;

/// How much of a file is one run's.
#[derive(Clone, Copy)]
pub struct Quota {
    transcripts: usize,
    bytes: usize,
}

impl Quota {
    pub fn share_of(runs: usize) -> Self {
        Self {
            transcripts: MAX_TRANSCRIPTS.div_ceil(runs.max(1)),
            bytes: MAX_BYTES / runs.max(1),
        }
    }
}

pub fn bundle(run: &Run, archive: &mut Archive, mut left: Quota) -> Bundle {
    let mut bundle = Bundle::default();
    for place in in_order_of_interest(run, &archive.entries) {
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
fn in_order_of_interest(run: &Run, entries: &[EpisodeSummary]) -> Vec<usize> {
    let row = |entry: &EpisodeSummary| &run.rows[entry.row as usize];
    let has_models = run.rows.iter().any(|row| !row.control);
    let mut tasks = HashMap::<&str, BTreeMap<u32, CaseScores>>::new();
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
        let mut rising: Vec<&mut CaseScores> = cases.values_mut().collect();
        rising.sort_by(|a, b| a.mean().total_cmp(&b.mean()));
        let last = rising.len() - 1;
        for (place, case) in rising.into_iter().enumerate() {
            case.priority = (2 * place).min(2 * (last - place) + 1) as u32;
        }
    }
    let mut places: Vec<usize> = (0..entries.len()).collect();
    places.sort_by_cached_key(|&place| {
        let entry = &entries[place];
        let case = (tasks.get(&*row(entry).task)).and_then(|cases| cases.get(&entry.case_index));
        let priority = case.map_or(u32::MAX, |case| case.priority);
        (row(entry).control, priority, entry.round, entry.row)
    });
    places
}

/// How the models did on one case.
#[derive(Default)]
struct CaseScores {
    sum: f64,
    episodes: u32,
    /// Its place among its task's cases: the worst is 0, the best 1, and so on.
    priority: u32,
}

impl CaseScores {
    fn mean(&self) -> f64 {
        self.sum / f64::from(self.episodes)
    }
}

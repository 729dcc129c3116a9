//! Chooses the transcripts that a file holds. `docs/reference/viewer.md` states the rule.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::archive::{Archive, EpisodeSummary};
use super::differences;
use super::transcript::Bundle;
use super::trim::Limits;
use super::view::Findings;
use crate::results::Run;

const MAX_TRANSCRIPTS: usize = 500;
/// The cases on which models differ may take the count this far.
const MAX_DIFFERING: usize = 2000;
const MAX_BYTES: usize = 16 << 20;
/// After so many episodes in a row that do not fit, the rest are not read.
const MAX_MISSES: usize = 20;

/// How much of a file is one run's.
#[derive(Clone, Copy)]
pub struct Quota {
    transcripts: usize,
    differing: usize,
    bytes: usize,
}

impl Quota {
    pub fn share_of(runs: usize) -> Self {
        Self {
            transcripts: MAX_TRANSCRIPTS.div_ceil(runs.max(1)),
            differing: MAX_DIFFERING.div_ceil(runs.max(1)),
            bytes: MAX_BYTES / runs.max(1),
        }
    }
}

/// Takes as many episodes as fit with their texts at their shortest, and then gives the texts the
/// room that is left.
pub fn bundle(run: &Run, findings: &Findings, archive: &mut Archive, quota: Quota) -> Bundle {
    let mut seen = HashSet::new();
    let mut wanted = cited(findings, archive);
    wanted.retain(|place| seen.insert(*place));
    // Only the bytes limit the episodes that a verdict cites.
    let mut fill_up_to = |count: usize, places: Vec<usize>| {
        let room = count.saturating_sub(wanted.len());
        let new = places.into_iter().filter(|place| seen.insert(*place));
        wanted.extend(new.take(room));
    };
    fill_up_to(quota.differing, differences::largest_first(run, archive));
    fill_up_to(
        quota.transcripts,
        in_order_of_interest(run, &archive.entries),
    );

    let lines = wanted.iter().map(|&place| archive.entries[place].bytes);
    if lines.sum::<usize>() <= quota.bytes {
        let whole = Filled::with(&wanted, archive, Limits::NONE, quota.bytes);
        if whole.places.len() == wanted.len() {
            return whole.bundle;
        }
    }
    let least = Filled::with(&wanted, archive, Limits::LEAST, quota.bytes);
    if !least.bundle.trimmer.has_trimmed() {
        return least.bundle;
    }
    // The growth is an estimate, so a little room is held back.
    let room = least.room.saturating_sub(quota.bytes / 50);
    let limits = least.bundle.trimmer.widened(room);
    let wider = Filled::with(&least.places, archive, limits, quota.bytes);
    if wider.places == least.places {
        wider.bundle
    } else {
        least.bundle
    }
}

/// A bundle, the episodes that went into it, and the bytes that are left.
struct Filled {
    bundle: Bundle,
    places: Vec<usize>,
    room: usize,
}

impl Filled {
    fn with(wanted: &[usize], archive: &mut Archive, limits: Limits, mut room: usize) -> Self {
        let (mut bundle, mut places, mut misses) = (Bundle::within(limits), Vec::new(), 0);
        for &place in wanted {
            match bundle.add_if_it_fits(archive, place, room) {
                Some(bytes) => {
                    room -= bytes;
                    places.push(place);
                    misses = 0;
                }
                None if misses == MAX_MISSES => break,
                None => misses += 1,
            }
        }
        Self {
            bundle,
            places,
            room,
        }
    }
}

/// The episodes that verdicts cite. Each verdict gives its largest change, then each its second
/// largest, and so on; among equals, a verdict that fails the gate goes first.
fn cited(findings: &Findings, archive: &Archive) -> Vec<usize> {
    let mut ranked = Vec::new();
    let verdicts = findings.gate.verdicts.iter().flat_map(|gate| &gate.rows);
    for (verdict, compared) in verdicts.zip(&findings.gate.compared) {
        for (rank, case) in compared.iter().flat_map(|it| &it.cases).enumerate() {
            let rounds = case.rounds.iter().enumerate();
            ranked.extend(rounds.map(|(nth, it)| ((nth, rank, verdict.passed), it.place)));
        }
    }
    let mut episodes = HashMap::new();
    for pair in findings.pairs.iter().filter(|pair| pair.in_summary) {
        for row in [pair.base_row, pair.row] {
            let cases = (episodes.entry(row)).or_insert_with(|| archive.episodes_by_case(row));
            for (rank, change) in pair.finding.changes.iter().enumerate() {
                let places = (archive.words.find(&change.case)).and_then(|case| cases.get(&case));
                let rounds = places.into_iter().flatten().enumerate();
                ranked.extend(rounds.map(|(nth, &place)| ((nth, rank, true), place)));
            }
        }
    }
    ranked.sort_by_key(|(key, _)| *key);
    ranked.into_iter().map(|(_, place)| place).collect()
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

//! Chooses the transcripts that a file holds. `docs/reference/viewer.md` states the rule.

use std::collections::{HashMap, HashSet};

use super::archive::{Archive, EpisodeSummary};
use super::differences;
use super::transcript::Bundle;
use super::trim::Limits;
use super::view::Findings;
use crate::analysis::grouping::by_key;
use crate::results::Run;

const MAX_TRANSCRIPTS: usize = 500;
/// The cases on which models differ may take the count this far.
const MAX_DIFFERING: usize = 2000;
const MAX_BYTES: usize = 16 << 20;
/// After so many episodes in a row that do not fit, the rest are not read.
const MAX_MISSES: usize = 20;

/// Takes as many episodes as fit with their texts at their shortest, and then gives the texts the
/// room that is left. The `runs` of one file, of which this is one, have even shares of it.
pub fn bundle(run: &Run, findings: &Findings, archive: &mut Archive, runs: usize) -> Bundle {
    let bytes = MAX_BYTES / runs;
    let mut seen = HashSet::new();
    let mut wanted = cited(findings, archive);
    wanted.retain(|place| seen.insert(*place));
    // Only the bytes limit the episodes that a verdict cites.
    let mut fill_up_to = |count: usize, places: Vec<usize>| {
        let room = count.div_ceil(runs).saturating_sub(wanted.len());
        let new = places.into_iter().filter(|place| seen.insert(*place));
        wanted.extend(new.take(room));
    };
    fill_up_to(MAX_DIFFERING, differences::largest_first(run, archive));
    fill_up_to(MAX_TRANSCRIPTS, in_order_of_interest(run, &archive.entries));

    let lines = wanted.iter().map(|&place| archive.entries[place].bytes);
    if lines.sum::<usize>() <= bytes {
        let whole = Filled::with(&wanted, archive, Limits::NONE, bytes);
        if whole.places.len() == wanted.len() {
            return whole.bundle;
        }
    }
    let least = Filled::with(&wanted, archive, Limits::LEAST, bytes);
    if !least.bundle.trimmer.has_trimmed() {
        return least.bundle;
    }
    // The growth is an estimate, so a little room is held back.
    let room = least.room.saturating_sub(bytes / 50);
    let limits = least.bundle.trimmer.widened(room);
    let wider = Filled::with(&least.places, archive, limits, bytes);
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
    let has_models = run.has_model();
    let rated = entries.iter().filter(|it| row(it).control != has_models);
    let mean = |case: &[&EpisodeSummary]| {
        case.iter().fold(0.0, |sum, entry| sum + entry.score) / case.len() as f64
    };
    // A case's place among those of its task: the worst is 0, the best 1, and so on.
    let mut priorities = HashMap::new();
    for (task, entries) in by_key(rated, |entry| &row(entry).task) {
        let cases = by_key(entries, |entry| entry.case_index);
        let mut rising = Vec::from_iter(cases.iter().map(|(index, case)| (*index, mean(case))));
        rising.sort_by(|(_, a), (_, b)| a.total_cmp(b));
        let last = rising.len() - 1;
        for (place, (index, _)) in rising.into_iter().enumerate() {
            priorities.insert((task, index), (2 * place).min(2 * (last - place) + 1));
        }
    }
    let mut places: Vec<usize> = (0..entries.len()).collect();
    places.sort_by_cached_key(|&place| {
        let entry = &entries[place];
        let priority = priorities.get(&(&row(entry).task, entry.case_index));
        let priority = priority.copied().unwrap_or(usize::MAX);
        (row(entry).control, priority, entry.round, entry.row)
    });
    places
}

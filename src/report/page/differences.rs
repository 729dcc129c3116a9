//! Finds the episodes of the cases on which a task's models, or its prompts, differ.

use std::cmp::Ordering;

use super::archive::Archive;
use crate::analysis::compared_metrics;
use crate::analysis::grouping::by_key;
use crate::results::{Row, Run, TaskRecord};

/// The last digits of a mean differ among machines, and are no difference.
const LEAST_SPREAD: f64 = 1e-9;

/// Places in the archive. Every task gives one round of the case that differs most, with the
/// episodes of all its models' rows, then one of the next case, and so on. Further rounds follow.
pub fn largest_first(run: &Run, archive: &Archive) -> Vec<usize> {
    let mut ranked = Vec::new();
    for task in &run.suite.tasks {
        let is_model = |row: &Row| row.task == task.id && !row.control;
        let rows = Vec::from_iter((0..run.rows.len()).filter(|&row| is_model(&run.rows[row])));
        if rows.len() < 2 {
            continue;
        }
        let episodes = Vec::from_iter(rows.iter().map(|&row| archive.episodes_by_case(row)));
        let cases = differing_cases(task, rows.iter().map(|&row| &run.rows[row]));
        let words = cases.iter().filter_map(|case| archive.words.find(case));
        for (rank, case) in words.enumerate() {
            let places = episodes.iter().filter_map(|by_case| by_case.get(&case));
            let rounds = by_round(archive, places.flatten().copied()).into_iter();
            ranked.extend(rounds.enumerate().map(|(nth, it)| ((nth, rank), it)));
        }
    }
    ranked.sort_by_key(|(key, _)| *key);
    ranked.into_iter().flat_map(|(_, places)| places).collect()
}

/// The largest difference comes first: in the score, and then in each gated metric.
fn differing_cases<'a>(task: &TaskRecord, rows: impl Iterator<Item = &'a Row>) -> Vec<&'a str> {
    let mut differing = Vec::new();
    for (case, results) in by_key(rows.flat_map(|row| &row.cases), |it| it.case.as_str()) {
        let spread_in = |metric: &str| spread(results.iter().filter_map(|it| it.value(metric)));
        let spreads = Vec::from_iter(compared_metrics(task).map(|it| spread_in(&it.name)));
        if spreads.iter().any(|spread| *spread > LEAST_SPREAD) {
            differing.push((case, spreads));
        }
    }
    differing.sort_by(|(_, spreads), (_, others)| {
        let orders = others.iter().zip(spreads).map(|(a, b)| a.total_cmp(b));
        orders.fold(Ordering::Equal, Ordering::then)
    });
    differing.into_iter().map(|(case, _)| case).collect()
}

/// One case's episodes in a list for each round. The round whose scores differ most comes first.
fn by_round(archive: &Archive, places: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
    let rounds = by_key(places, |&place| archive.entries[place].round);
    let spread_of = |places: &[usize]| spread(places.iter().map(|&it| archive.entries[it].score));
    let mut rounds = Vec::from_iter(rounds.into_values());
    rounds.sort_by(|a, b| spread_of(b).total_cmp(&spread_of(a)));
    rounds
}

fn spread(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let highest = values.clone().reduce(f64::max).unwrap_or(0.0);
    highest - values.reduce(f64::min).unwrap_or(0.0)
}

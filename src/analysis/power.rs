//! Checks before the first request that a gate could compare its rows, and could fail.

use std::collections::{BTreeMap, HashMap};

use super::pairing::{Pairing, comparable, hashes_of};
use super::permutation::arrangements;
use super::sensitivity::{Design, is_never_held};
use super::sign_flip::fewest_cases;
use crate::base::Digest;
use crate::base::text::counted;
use crate::play::PuzzleList;
use crate::results::{BaselineRow, Conditions, Metric, Row, Run, TaskRecord};

/// A planned row, with the number of cases that its test would have.
struct Planned<'a> {
    row: &'a Row,
    task: &'a TaskRecord,
    base: Option<&'a BaselineRow>,
    cases: usize,
    tests: usize,
}

impl Planned<'_> {
    fn can_be_significant(&self) -> bool {
        self.task.is_adaptive() || self.cases >= self.fewest_cases(self.task.gate.alpha)
    }

    fn fewest_cases(&self, level: f64) -> usize {
        let plays = if self.task.is_match() {
            1
        } else {
            self.row.planned as usize / self.task.cases.max(1)
        };
        let ways = (self.base.iter().flat_map(|base| &base.cases))
            .map(|case| arrangements(case.play_count(self.task), plays));
        fewest_cases(level, ways.fold(2.0, f64::max))
    }

    /// The most cases of the baseline that could get worse in any one gated metric.
    fn cases_that_can_worsen(&self) -> Option<usize> {
        let cases = &self.base?.cases;
        let room = |metric: &Metric| {
            let can_worsen = |value: &f64| metric.room_to_worsen(*value) > 0.0;
            let values = cases.iter().filter_map(|case| case.value(&metric.name));
            values.filter(can_worsen).count()
        };
        self.task.gated_metrics().map(room).max()
    }

    /// A note if the row could never fail a gate in which so many `tests` share `alpha`.
    fn never_fails(&self, tests: usize) -> Option<String> {
        let needed = self.fewest_cases(self.task.gate.alpha / tests as f64);
        let (name, tests) = (self.row.label(), counted(tests, "test"));
        let need = format!("a gate of {tests} needs {needed} that changed");
        if self.cases < needed {
            let alone = if self.can_be_significant() {
                " on its own"
            } else {
                ""
            };
            return Some(format!(
                "{name} is too small ever to fail the gate{alone}: it has {}, and {need}. \
                 Add cases, or bound the row with `expect`",
                counted(self.cases, "case"),
            ));
        }
        let room = self.cases_that_can_worsen().filter(|room| *room < needed)?;
        Some(format!(
            "{name} has too little to lose ever to fail the gate on its own: {} of its baseline \
             could get worse, and {need}. Gate another metric, or add cases",
            counted(room, "case"),
        ))
    }

    fn never_held(&self, tests: usize) -> Option<String> {
        let design = Design::of(self.row, self.task, self.base, tests).filter(is_never_held)?;
        Some(format!(
            "{} has too few plays ever to be `held` when nothing has changed: it has {}. \
             Add cases or `repeats`, or raise `detect`",
            self.row.label(),
            design.planned_plays()
        ))
    }
}

/// A note for each model's row that could never fail, even against a baseline with all its cases.
pub fn too_small(planned: &Run) -> Vec<String> {
    // With no baseline, no case is looked at and no row is incomparable.
    check_pairing(&Pairing::planned(None, planned), planned, &|_| Vec::new()).unwrap_or_default()
}

/// Like [`too_small`], on the cases that each row shares with its baseline. `cases` gives a task's
/// ids and hashes. The error has a line for each task and cause that makes rows incomparable.
pub fn check_pairing(
    pairing: &Pairing<'_>,
    planned: &Run,
    cases: &dyn Fn(&str) -> Vec<(String, Digest)>,
) -> Result<Vec<String>, Vec<String>> {
    let mut known: HashMap<&str, Vec<(String, Digest)>> = HashMap::new();
    let mut causes: BTreeMap<(&str, String), Vec<&str>> = BTreeMap::new();
    let mut sized = Vec::new();
    for (&(row, task, base), tests) in pairing.rows.iter().zip(pairing.tests_by_row()) {
        let shared = base.map_or(Ok(task.cases), |base| {
            if let Some(list) = PuzzleList::recorded(task, planned.suite.seed) {
                return shared_puzzles(base, &Conditions::of(&planned.suite, task), &list);
            }
            let cases = known.entry(&task.id).or_insert_with(|| cases(&task.id));
            let cases = cases.iter().map(|(id, hash)| (id.as_str(), *hash));
            comparable(base, &Conditions::of(&planned.suite, task), cases)
        });
        match shared {
            Ok(cases) => sized.push(Planned {
                row,
                task,
                base,
                cases,
                tests,
            }),
            Err(cause) => causes
                .entry((&task.id, cause))
                .or_default()
                .push(&row.player),
        }
    }
    if causes.is_empty() {
        return Ok(underpowered(&sized));
    }
    let line = |((task, cause), mut players): ((&str, String), Vec<&str>)| {
        players.dedup();
        format!("{task} ({}): {cause}", players.join(", "))
    };
    Err(causes.into_iter().map(line).collect())
}

fn underpowered(rows: &[Planned<'_>]) -> Vec<String> {
    let models = || rows.iter().filter(|planned| !planned.row.control);
    // The fixed test gives no share of `alpha` to a row that can never be significant.
    let is_tested = |planned: &Planned<'_>| planned.tests > 0 && planned.can_be_significant();
    let family: usize = (models().filter(|it| is_tested(it)).map(|it| it.tests)).sum();
    let mut notes = Vec::new();
    // The test of a rating or a horizon needs no least number of changed cases.
    for planned in models().filter(|planned| !planned.task.is_adaptive()) {
        let own = planned.task.gated_metrics().count();
        if own > 0 {
            notes.extend(planned.never_fails(family + if is_tested(planned) { 0 } else { own }));
        }
        notes.extend(planned.never_held(family));
    }
    notes
}

/// Like [`comparable`], for puzzles that are not made yet. Under equal conditions, equal ids mean
/// equal puzzles.
fn shared_puzzles(
    base: &BaselineRow,
    now: &Conditions,
    list: &PuzzleList,
) -> Result<usize, String> {
    let shared = hashes_of(&base.cases).filter(|(id, _)| list.index_of(id).is_some());
    // This stands for the puzzles that the baseline lacks.
    let others = ("", Digest::default());
    comparable(base, now, shared.chain([others]))
}

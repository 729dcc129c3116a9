//! What can be said of a gate before the first request.

use std::collections::{BTreeMap, HashMap};

use super::label;
use super::pairing::{Pairing, comparable};
use super::sign_flip::fewest_cases;
use crate::base::Digest;
use crate::base::text::counted;
use crate::results::{BaselineRow, Conditions, Metric, Row, Run, TaskRecord};

/// A planned row, as its test would find it.
pub struct Planned<'a> {
    row: &'a Row,
    task: &'a TaskRecord,
    base: Option<&'a BaselineRow>,
    cases: usize,
}

impl<'a> Planned<'a> {
    /// The rows as they would be against a baseline with all their cases.
    pub fn all(planned: &'a Run) -> Vec<Self> {
        let of = |row: &'a Row| {
            let task = planned.suite.task(&row.task)?;
            Some(Self {
                row,
                task,
                base: None,
                cases: task.cases,
            })
        };
        planned.rows.iter().filter_map(of).collect()
    }

    fn can_be_significant(&self) -> bool {
        self.cases >= fewest_cases(self.task.gate.alpha)
    }

    /// The most cases of the baseline that could get worse in any one gated metric.
    fn room(&self) -> Option<usize> {
        let cases = &self.base?.cases;
        let room = |metric: &Metric| {
            let can_worsen = |value: &f64| metric.room_to_worsen(*value) > 0.0;
            let values = cases.iter().filter_map(|case| case.value(&metric.name));
            values.filter(can_worsen).count()
        };
        self.task.gated_metrics().map(room).max()
    }
}

/// The planned rows with the cases that they share with the baseline; a new row has all of its
/// own. The error has a line for each task and cause that makes rows incomparable.
pub fn shared_cases<'a>(
    pairing: &Pairing<'a>,
    planned: &Run,
    cases: &dyn Fn(&str) -> Vec<(String, Digest)>,
) -> Result<Vec<Planned<'a>>, Vec<String>> {
    let mut known: HashMap<&str, Vec<(String, Digest)>> = HashMap::new();
    let mut causes: BTreeMap<(&str, String), Vec<&str>> = BTreeMap::new();
    let mut sized = Vec::new();
    for &(row, task, base) in &pairing.rows {
        let shared = base.map_or(Ok(task.cases), |base| {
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
            }),
            Err(cause) => causes
                .entry((&task.id, cause))
                .or_default()
                .push(&row.player),
        }
    }
    if causes.is_empty() {
        return Ok(sized);
    }
    let line = |((task, cause), mut players): ((&str, String), Vec<&str>)| {
        players.dedup();
        format!("{task} ({}): {cause}", players.join(", "))
    };
    Err(causes.into_iter().map(line).collect())
}

/// A note for each model's row that no result could make fail.
pub fn too_small(rows: &[Planned<'_>]) -> Vec<String> {
    let models = || rows.iter().filter(|planned| !planned.row.control);
    // A new row is not tested beside the others. Where all are new, the gate to come is meant.
    let are_all_new = models().all(|planned| planned.base.is_none());
    let is_tested = |planned: &Planned<'_>| {
        planned.can_be_significant() && (are_all_new || planned.base.is_some())
    };
    let family: usize = (models().filter(|planned| is_tested(planned)))
        .map(|planned| planned.task.gated_metrics().count())
        .sum();
    let note = |planned: &Planned<'_>| {
        let Planned {
            row, task, cases, ..
        } = *planned;
        let own = Some(task.gated_metrics().count()).filter(|own| *own > 0)?;
        let tests = family + if is_tested(planned) { 0 } else { own };
        let needed = fewest_cases(task.gate.alpha / tests as f64);
        let name = label(&row.task, &row.player, row.prompt.as_deref());
        let need = format!(
            "a gate of {} needs {needed} that changed",
            counted(tests, "test")
        );
        if cases < needed {
            let alone = if planned.can_be_significant() {
                " on its own"
            } else {
                ""
            };
            return Some(format!(
                "{name} is too small ever to fail the gate{alone}: it has {}, and {need}. \
                 Add cases, or bound the row with `expect`",
                counted(cases, "case"),
            ));
        }
        let room = planned.room().filter(|room| *room < needed)?;
        Some(format!(
            "{name} has too little to lose ever to fail the gate on its own: {} of its baseline \
             could get worse, and {need}. Gate another metric, or add cases",
            counted(room, "case"),
        ))
    };
    models().filter_map(note).collect()
}

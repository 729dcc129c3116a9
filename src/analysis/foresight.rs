//! What can be said of a gate before the first request.

use std::collections::{BTreeMap, HashMap};

use super::label;
use super::pairing::{Pairing, comparable};
use super::sign_flip::fewest_cases;
use crate::base::Digest;
use crate::base::text::counted;
use crate::results::{Conditions, Row, Run, TaskRecord};

/// A planned row, with the number of cases that its test would have.
pub type Planned<'a> = (&'a Row, &'a TaskRecord, usize);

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
            Ok(shared) => sized.push((row, task, shared)),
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
    let models = || rows.iter().filter(|(row, ..)| !row.control);
    let family: usize = models()
        .filter(|(_, task, cases)| *cases >= fewest_cases(task.gate.alpha))
        .map(|(_, task, _)| task.gated_metrics().count())
        .sum();
    let note = |&(row, task, cases): &Planned<'_>| {
        let own = task.gated_metrics().count();
        let is_counted = cases >= fewest_cases(task.gate.alpha);
        let tests = family + if is_counted { 0 } else { own };
        let needed = fewest_cases(task.gate.alpha / tests as f64);
        (own > 0 && cases < needed).then(|| {
            format!(
                "{} is too small {}: it has {}, and a gate of {} needs {needed} that changed. \
                 Add cases, or bound the row with `expect`",
                label(&row.task, &row.player, row.prompt.as_deref()),
                if is_counted {
                    "ever to fail the gate on its own"
                } else {
                    "ever to fail the gate"
                },
                counted(cases, "case"),
                counted(tests, "test"),
            )
        })
    };
    models().filter_map(note).collect()
}

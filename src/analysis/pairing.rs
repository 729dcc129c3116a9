//! Which row of a baseline each row of a run is compared with, and whether it can be.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::changes::Changes;
use super::grouping::by_key;
use crate::base::Digest;
use crate::base::text::{counted, excerpt};
use crate::results::{Baseline, BaselineRow, CaseResult, Conditions, Row, Run, SCORE, TaskRecord};

/// A run's rows beside a baseline's. It needs no episode, so it can be known before the run.
pub struct Pairing<'a> {
    /// Each of the run's rows, with its task and its partner in the baseline.
    pub rows: Vec<(&'a Row, &'a TaskRecord, Option<&'a BaselineRow>)>,
    /// The baseline's rows that have no partner, but for those that the command line left out.
    pub missing: Vec<&'a BaselineRow>,
    /// Whether the baseline holds a model's row.
    pub baseline_has_model: bool,
}

impl<'a> Pairing<'a> {
    /// Like [`Self::of`]. With no baseline, every row is new.
    pub fn planned(baseline: Option<&'a Baseline>, run: &'a Run) -> Self {
        Self::of(baseline.unwrap_or(Baseline::EMPTY), run)
    }

    /// For each of `rows`, how many of its tests may share `alpha`. A control or a new row has none.
    /// But if every model's row is new, this run will be the baseline, and later runs test them all.
    pub fn tests_by_row(&self) -> impl Iterator<Item = usize> {
        let are_all_new = self.paired_models().next().is_none();
        self.rows.iter().map(move |(row, task, base)| {
            let is_tested = !row.control && (are_all_new || base.is_some());
            usize::from(is_tested) * task.gated_metrics().count()
        })
    }

    /// The rows that have a partner, each with it.
    pub fn paired(&self) -> impl Iterator<Item = (&'a Row, &'a BaselineRow)> {
        self.rows
            .iter()
            .filter_map(|&(row, _, base)| Some((row, base?)))
    }

    pub fn paired_models(&self) -> impl Iterator<Item = &'a Row> {
        self.paired().map(|(row, _)| row).filter(|row| !row.control)
    }

    pub fn of(baseline: &'a Baseline, run: &'a Run) -> Self {
        let base_models: BTreeSet<&str> = (baseline.rows.iter())
            .filter(|row| row.prompt.is_some())
            .map(|row| &*row.player)
            .collect();
        let models: BTreeSet<&str> = run.model_rows().map(|row| &*row.player).collect();
        let only_model =
            (base_models.first()).filter(|_| base_models.len() == 1 && models.len() == 1);
        let by_player = by_key(&baseline.rows, |row| {
            (&*row.task, &*row.player, row.prompt.is_none())
        });

        let with_partner = |(row, task): (&'a Row, &'a TaskRecord)| {
            let player = match only_model {
                Some(model) if !row.control => *model,
                _ => &*row.player,
            };
            let candidates = by_player.get(&(&*row.task, player, row.control));
            let partner = match candidates.map_or(&[][..], Vec::as_slice) {
                &[only] if task.prompts.len() == 1 => Some(only),
                rows => rows.iter().copied().find(|base| base.prompt == row.prompt),
            };
            (row, task, partner.filter(|base| !lacks_rating(task, base)))
        };
        let rows: Vec<_> = run.rows_with_tasks().map(with_partner).collect();

        let paired: HashSet<_> = rows.iter().filter_map(|row| Some(row.2?.key())).collect();
        let narrowing = &run.suite.narrowing;
        let is_model_left_out = |row: &BaselineRow| {
            if narrowing.models {
                row.prompt.is_some() && only_model.is_none() && !models.contains(&*row.player)
            } else {
                row.from_command_line && models.is_empty()
            }
        };
        let is_task_left_out = |row: &BaselineRow| {
            let Some(task) = run.suite.task(&row.task) else {
                return narrowing.tasks;
            };
            let is_replaced = row.prompt.iter().any(|name| !task.prompts.contains(name));
            lacks_rating(task, row) || (is_replaced && narrowing.prompts_of.contains(&task.game))
        };
        let is_left_out = |row: &BaselineRow| is_model_left_out(row) || is_task_left_out(row);
        Self {
            missing: (baseline.rows.iter())
                .filter(|row| !paired.contains(&row.key()) && !is_left_out(row))
                .collect(),
            baseline_has_model: !base_models.is_empty(),
            rows,
        }
    }
}

/// Whether this is a ladder's row in a baseline that kept no ratings, and so has nothing to compare.
fn lacks_rating(task: &TaskRecord, base: &BaselineRow) -> bool {
    task.is_ladder() && base.estimate.is_none() && base.conditions.opponent.contains_key("rungs")
}

/// A warning for each adaptive task in which something that might be expected is not judged.
pub fn not_judged(baseline: &Baseline, run: &Run) -> Vec<String> {
    let mut warnings = Vec::new();
    for task in run.suite.tasks.iter().filter(|task| task.is_adaptive()) {
        let (id, figure) = (&task.id, task.ranking_metric());
        let mut rows = baseline.rows.iter().filter(|base| base.task == *id);
        if rows.any(|base| lacks_rating(task, base)) {
            warnings.push(format!(
                "the baseline has no ratings for the ladder {id}, so it is not judged; `evalrun \
                 accept RUN` adds them"
            ));
        }
        let mut gated = task.gate.metrics.iter();
        if let Some(other) = gated.find(|name| *name != SCORE && *name != figure) {
            warnings.push(format!(
                "the task {id} is judged by `{figure}` and not by `{other}`, since its rows meet \
                 different cases; `expect` can bound that"
            ));
        }
    }
    warnings
}

/// The id and the hash of each case.
pub fn hashes_of(cases: &[CaseResult]) -> impl Iterator<Item = (&str, Digest)> {
    cases.iter().map(|case| (&*case.case, case.hash))
}

/// How many of `cases` the baseline's row shares, or why the two cannot be compared.
pub fn comparable<'c>(
    base: &BaselineRow,
    now: &Conditions,
    cases: impl Iterator<Item = (&'c str, Digest)>,
) -> Result<usize, String> {
    let causes = changed_conditions(&base.conditions, now);
    if !causes.is_empty() {
        return Err(causes.join("; "));
    }
    let hashes: HashMap<&str, Digest> = hashes_of(&base.cases).collect();
    let (mut count, mut shared, mut changed) = (0, 0, Vec::new());
    for (id, hash) in cases {
        count += 1;
        match hashes.get(id) {
            Some(before) if *before == hash => shared += 1,
            Some(_) => changed.push(id),
            None => {}
        }
    }
    match changed.first() {
        Some(first) => Err(format!(
            "the content of {} changed, such as `{}`",
            counted(changed.len(), "case"),
            excerpt(first, 60)
        )),
        None if shared == 0 && count > 0 && !hashes.is_empty() => {
            Err("it shares no case with the baseline".to_owned())
        }
        None => Ok(shared),
    }
}

fn changed_conditions(before: &Conditions, now: &Conditions) -> Vec<String> {
    let mut changes = Changes::default();
    changes.value("the game", &before.game, &now.game);
    if changes.is_empty() {
        changes.value("the game's revision", &before.revision, &now.revision);
        changes.value("`seed`", &before.seed, &now.seed);
        changes.value("`attempts`", &before.attempts, &now.attempts);
        changes.value("`adaptive`", &before.adaptive, &now.adaptive);
        changes.settings(|key| format!("`{key}`"), &before.settings, &now.settings);
        let mut opponent = now.opponent.clone();
        // The first release did not record the opponent's `vars`.
        opponent.retain(|key, _| key != "vars" || before.opponent.contains_key(key));
        let name = |key: &str| format!("`opponent.{key}`");
        changes.settings(name, &before.opponent, &opponent);
    }
    changes.into_phrases()
}

//! The gate as the page shows it: each verdict with its cases, and each case with its rounds.

use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use super::archive::Archive;
use crate::analysis::{self, CaseChange, Comparison, RowVerdict};
use crate::report::outcome::{bound_value, coverage, unchecked};
use crate::report::reasons::{caveats, reasons};
use crate::results::{Baseline, Change, Finding, GateOutcome, Run};

/// The lists follow the order of the comparison's `rows`, or of its `expect`.
#[derive(Default, Serialize)]
pub struct GateView {
    /// `None` when there is nothing to check, and for a shard, which is not gated.
    pub verdicts: Option<Comparison>,
    /// What the verdicts rest on, and why they are no check of a model, in the terminal's words.
    coverage: String,
    unchecked: Option<&'static str>,
    /// What the terminal says beside a verdict's figures.
    reasons: Vec<Vec<String>>,
    pub compared: Vec<Option<ComparedRow>>,
    /// A bound's value and its worst case, as the terminal writes them.
    bound_values: Vec<[Option<String>; 2]>,
}

/// A row of the run beside its row of the baseline.
#[derive(Serialize)]
pub struct ComparedRow {
    pub row: usize,
    /// The provider's id for the model before, and now. The first release did not record the former.
    base_model: Option<Value>,
    model: Option<String>,
    /// Whether the baseline is no longer the one that gave the verdict. `cases` then has only those
    /// that the verdict cites.
    partial: bool,
    /// The changed ones first.
    pub cases: Vec<ComparedCase>,
}

#[derive(Serialize)]
pub struct ComparedCase {
    #[serde(flatten)]
    change: CaseChange,
    /// Of a changed case, the rounds that changed or may have, the largest change first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rounds: Vec<ComparedRound>,
}

#[derive(Serialize)]
pub struct ComparedRound {
    /// Its place in the archive.
    #[serde(skip)]
    pub place: usize,
    round: u32,
    base: Option<f64>,
    new: f64,
}

impl GateView {
    pub fn of(run: &Run, archive: &mut Archive) -> Self {
        let Some(verdicts) = verdicts(run) else {
            return Self::default();
        };
        let baseline = if verdicts.rows.is_empty() || has_special_baseline(run) {
            None
        } else {
            analysis::baseline_of(run).ok().flatten()
        };
        let compared = |verdict| compared_row(run, baseline.as_ref(), verdict, archive);
        Self {
            coverage: coverage(&verdicts, run),
            unchecked: verdicts.unchecked.map(unchecked),
            compared: verdicts.rows.iter().map(compared).collect(),
            reasons: (verdicts.rows.iter())
                .map(|row| [reasons(row, run), caveats(row, run)].concat())
                .collect(),
            bound_values: (verdicts.expect.iter())
                .map(|it| [it.value, it.worst_case].map(|value| Some(bound_value(it, value?))))
                .collect(),
            verdicts: Some(verdicts),
        }
    }
}

/// A saved run may name any path, and reading a pipe or a device would never end.
fn has_special_baseline(run: &Run) -> bool {
    let is_special = |path: &Path| path.exists() && !path.is_file() && !path.is_dir();
    run.baseline().map(Path::new).is_some_and(is_special)
}

fn verdicts(run: &Run) -> Option<Comparison> {
    let judge = || {
        if run.gate.is_none() && has_special_baseline(run) {
            return None;
        }
        analysis::gate(run).ok()
    };
    // The error could quote a file that is not the page's to show.
    let unjudged = || Comparison {
        outcome: GateOutcome::Unchecked,
        passed: false,
        incomplete: Some("the baseline cannot be read, or is not a complete run".to_owned()),
        ..Comparison::alone(run, run.gate_overrides.strict)
    };
    (run.shard.is_none() && analysis::has_gate(run)).then(|| judge().unwrap_or_else(unjudged))
}

fn compared_row(
    run: &Run,
    baseline: Option<&Baseline>,
    verdict: &RowVerdict,
    archive: &mut Archive,
) -> Option<ComparedRow> {
    let player = verdict.base_player.as_deref()?;
    let base_key = (&*verdict.task, player, verdict.base_prompt.as_deref());
    let base = baseline.and_then(|baseline| baseline.rows.iter().find(|it| it.key() == base_key));
    let place = run.place_of(verdict.key())?;
    let row = &run.rows[place];
    let task = run.suite.task(&row.task)?;
    let metric = task.metric(&verdict.finding.metric)?;
    let mut changes = match base.zip(verdict.finding.difference) {
        Some((base, difference)) => analysis::case_changes(task, metric, (base, row), difference),
        None => Vec::new(),
    };
    // A rating or a horizon has no cases to list.
    let partial = metric.per_case && !agree(&changes, &verdict.finding);
    if partial {
        changes = verdict.finding.changes.iter().map(cited_change).collect();
    }
    let episodes = archive.episodes_by_case(place);
    let case = |change: CaseChange| {
        let places = (archive.words.find(&change.values.case))
            .and_then(|case| episodes.get(&case))
            .filter(|_| change.difference != 0.0);
        ComparedCase {
            rounds: places.map_or(Vec::new(), |places| {
                changed_rounds(&change, &metric.name, places, archive)
            }),
            change,
        }
    };
    let setup = base.filter(|_| !partial).and_then(|it| it.setup.as_ref());
    Some(ComparedRow {
        row: place,
        base_model: setup.and_then(|setup| setup.model.get("model").cloned()),
        partial,
        model: run.suite.model_of(row).map(|model| model.model.clone()),
        cases: changes.into_iter().map(case).collect(),
    })
}

/// Whether today's baseline gives the cases that the stored finding describes.
fn agree(changes: &[CaseChange], finding: &Finding) -> bool {
    let changed = changes.iter().filter(|change| change.difference != 0.0);
    let is_listed = |cited: &Change| changes.iter().any(|change| change.values == *cited);
    changes.len() == finding.cases
        && changed.count() == finding.changed
        && finding.changes.iter().all(is_listed)
}

fn cited_change(change: &Change) -> CaseChange {
    CaseChange {
        values: change.clone(),
        difference: change.new - change.base,
        base_rounds: None,
    }
}

/// `places` are the case's episodes, in the order of their rounds.
fn changed_rounds(
    change: &CaseChange,
    metric: &str,
    places: &[usize],
    archive: &mut Archive,
) -> Vec<ComparedRound> {
    let round = |(index, &place): (usize, &usize)| {
        let base = (change.base_rounds.as_ref()).and_then(|values| values.get(index).copied());
        let new = match places {
            [_] => change.values.new,
            _ => archive.value(place, metric)?,
        };
        (base != Some(new)).then(|| ComparedRound {
            place,
            round: archive.entries[place].round,
            base,
            new,
        })
    };
    let mut rounds: Vec<ComparedRound> = places.iter().enumerate().filter_map(round).collect();
    let along = |it: &ComparedRound| {
        (it.new - it.base.unwrap_or(change.values.base)) * change.difference.signum()
    };
    rounds.sort_by(|a, b| along(b).total_cmp(&along(a)));
    rounds
}

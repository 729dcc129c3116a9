//! A run as the page shows it: its rows, its verdicts, and an entry for each episode.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::archive::{Archive, EpisodeSummary, StringPool};
use super::gate::GateView;
use super::pairs::{PairView, pairs};
use crate::analysis::levels::Curve;
use crate::analysis::{self, OverallScores, Ranking, Standing};
use crate::play;
use crate::results::{FaultRecord, Metric, Row, Run, SCORE, TaskRecord};

/// A run's verdicts and overall scores. They take a while to work out, so a server keeps them.
#[derive(Default, Serialize)]
pub struct Findings {
    #[serde(flatten)]
    pub(super) gate: GateView,
    pub(super) pairs: Vec<PairView>,
    overall: OverallScores,
}

impl Findings {
    pub fn of(run: &Run, archive: &mut Archive) -> Self {
        Self {
            gate: GateView::of(run, archive),
            pairs: pairs(run),
            overall: analysis::overall(run),
        }
    }
}

/// A row's cases, as places in the archive's words, with their values of each compared metric.
#[derive(Serialize)]
struct CaseValues {
    cases: Vec<Option<u32>>,
    values: BTreeMap<String, Vec<Option<f64>>>,
}

#[derive(Serialize)]
pub struct RunView<'a> {
    #[serde(flatten)]
    heading: Value,
    notices: Vec<String>,
    tasks: Vec<Value>,
    rows: Vec<Value>,
    /// For each row.
    case_values: Vec<CaseValues>,
    #[serde(flatten)]
    findings: &'a Findings,
    words: &'a StringPool,
    entries: &'a [EpisodeSummary],
    faulted: Vec<Value>,
}

impl<'a> RunView<'a> {
    pub fn of(key: &str, run: &Run, archive: &'a Archive, findings: &'a Findings) -> Self {
        let faults = run.faults.iter().map(|fault| match &fault.player {
            Some(player) => format!("{player}: {}", fault.message),
            None => fault.message.clone(),
        });
        let warnings = run.warnings.iter().cloned();
        Self {
            heading: heading(key, run),
            notices: faults.chain(warnings).chain(archive.notice()).collect(),
            tasks: (run.suite.tasks.iter().map(|it| task(run, it, archive))).collect(),
            rows: run.rows.iter().map(|it| row(run, it)).collect(),
            case_values: (run.rows.iter().map(|it| case_values(run, it, archive))).collect(),
            findings,
            words: &archive.words,
            entries: &archive.entries,
            faulted: run.faults.iter().map(|it| faulted(run, it)).collect(),
        }
    }
}

/// A fault, with `[row, case, case's place, round]` for each round that it left unfinished.
fn faulted(run: &Run, fault: &FaultRecord) -> Value {
    let rounds = fault.rounds.iter().filter_map(|it| {
        let row = run.place_of((&it.task, &it.player, it.prompt.as_deref()))?;
        Some((row, &it.case, it.case_index, it.round))
    });
    json!({"message": fault.message, "rounds": Vec::from_iter(rounds)})
}

/// What a list of runs shows of each.
pub fn heading(key: &str, run: &Run) -> Value {
    let models = run.suite.models.iter();
    json!({
        "key": key,
        "id": run.id,
        "suite": run.suite.name,
        "status": run.status,
        "killed": run.was_killed,
        "gate_outcome": run.gate.as_ref().map(|gate| gate.outcome),
        "limit": run.suite.narrowing.limit,
        "started": run.started,
        "seconds": run.seconds,
        "version": run.version,
        "seed": run.suite.seed.to_string(),
        "shard": run.shard.map(|shard| shard.to_string()),
        "imported_from": run.imported_from,
        "models": models.map(|model| &model.player).collect::<Vec<_>>(),
        "usage": run.usage,
        "episodes": run.episode_total(|row| row.episodes),
        "planned": run.episode_total(|row| row.episodes + row.episodes_left()),
    })
}

fn task(run: &Run, task: &TaskRecord, archive: &Archive) -> Value {
    let mut ranking = Ranking::unranked(run, task, Vec::new());
    if run.imported_from.is_some() && !run.ranked_by.is_empty() {
        ranking.ranked_by = run.ranked_by.iter().map(|&name| name.into()).collect();
    }
    let kinds = (archive.rules().get(&task.id).into_iter())
        .flat_map(|rules| play::mistake_kinds(rules.as_ref()));
    let meanings = Vec::from_iter(kinds.map(|kind| [kind.name, kind.meaning]));
    json!({
        "id": task.id,
        "game": task.game,
        "settings": task.settings,
        "cases": task.cases,
        "split": ranking.split,
        "match": task.is_match(),
        "metrics": task.metrics,
        "mistakes": meanings,
        "rungs": task.rungs,
        "levels": task.levels,
        "entrants": task.entrants,
        "compared": case_metrics(task).map(|it| &it.name).collect::<Vec<_>>(),
        "ranked_by": ranking.ranked_by,
        "notes": ranking.notes,
        "conclusion": analysis::last_line(run, &analysis::TaskPairs::of(run, task)),
        "backdrop": archive.rules().get(&task.id).map(|rules| rules.backdrop()),
    })
}

fn row(run: &Run, row: &Row) -> Value {
    let mut shown = json!(Standing::of(run, row));
    let task = run.suite.task(&row.task);
    shown["left_out"] = json!(task.and_then(|task| analysis::left_out(task, row)));
    shown["planned"] = json!(row.planned);
    shown["stopped"] = json!(row.stopped);
    shown["rejections"] = json!(row.rejections);
    shown["opponents"] = json!(row.opponents);
    shown["levels"] = json!(row.levels);
    let curve = task.and_then(|task| Some(Curve::of(task, row)?.points(&task.levels)));
    shown["curve"] = json!(curve);
    shown["ms"] = json!(row.ms);
    shown
}

/// The metrics that are shown case by case: `score`, and the others that are compared so.
fn case_metrics(task: &TaskRecord) -> impl Iterator<Item = &Metric> {
    let others = analysis::compared_metrics(task).filter(|it| it.per_case && it.name != SCORE);
    task.metric(SCORE).into_iter().chain(others)
}

fn case_values(run: &Run, row: &Row, archive: &Archive) -> CaseValues {
    let metrics = (run.suite.task(&row.task).into_iter()).flat_map(case_metrics);
    let values = |name: &str| {
        let values = row.cases.iter().map(|case| case.value(name));
        // The last digits differ among machines, and are no change.
        (values.map(|value| Some((value? * 1e9).round() / 1e9))).collect()
    };
    CaseValues {
        cases: (row.cases.iter().map(|it| archive.words.find(&it.case))).collect(),
        values: (metrics.map(|it| (it.name.clone(), values(&it.name)))).collect(),
    }
}

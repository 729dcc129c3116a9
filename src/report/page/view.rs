//! A run as the page shows it: its rows, its verdicts, and an entry for each episode.

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::archive::{Archive, EpisodeSummary, StringPool};
use crate::analysis::{self, Comparison, Ranking, Standing};
use crate::report::verdicts::{caveats, reasons};
use crate::results::{Row, Run, TaskRecord};

#[derive(Serialize)]
pub struct RunView<'a> {
    #[serde(flatten)]
    heading: Value,
    notices: Vec<String>,
    tasks: Vec<Value>,
    rows: Vec<Value>,
    verdicts: Option<Comparison>,
    /// For each of the verdicts' rows, what the terminal says beside its figures.
    reasons: Vec<Vec<String>>,
    words: &'a StringPool,
    entries: &'a [EpisodeSummary],
}

impl<'a> RunView<'a> {
    pub fn of(key: &str, run: &Run, archive: &'a Archive, verdicts: Option<Comparison>) -> Self {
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
            reasons: (verdicts.iter().flat_map(|gate| &gate.rows))
                .map(|row| [reasons(row, run), caveats(row, run)].concat())
                .collect(),
            verdicts,
            words: &archive.words,
            entries: &archive.entries,
        }
    }
}

/// What a list of runs shows of each.
pub fn heading(key: &str, run: &Run) -> Value {
    let models = run.suite.models.iter();
    json!({
        "key": key,
        "id": run.id,
        "suite": run.suite.name,
        "status": run.status,
        "started": run.started,
        "seconds": run.seconds,
        "version": run.version,
        "seed": run.suite.seed.to_string(),
        "shard": run.shard.map(|shard| shard.to_string()),
        "imported_from": run.imported_from,
        "models": models.map(|model| &model.player).collect::<Vec<_>>(),
        "usage": run.usage,
        "episodes": run.rows.iter().fold(0, |sum, row| row.episodes.saturating_add(sum)),
        "planned": run.rows.iter().fold(0, |sum, row| (row.episodes + row.episodes_left()).saturating_add(sum)),
    })
}

fn task(run: &Run, task: &TaskRecord, archive: &Archive) -> Value {
    json!({
        "id": task.id,
        "game": task.game,
        "settings": task.settings,
        "cases": task.cases,
        "match": task.is_match(),
        "metrics": task.metrics,
        "notes": Ranking::unranked(run, task, Vec::new()).notes,
        "conclusion": analysis::last_line(run, task),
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
    shown["ms"] = json!(row.ms);
    shown
}

/// The gate's findings; `None` when there is nothing to check, and for a shard, which is not gated.
pub fn verdicts(run: &Run) -> Option<Comparison> {
    // A saved run may name any path, and reading a pipe or a device would never end.
    let is_special = |path: &Path| path.exists() && !path.is_file() && !path.is_dir();
    let judge = || match run.baseline().map(Path::new) {
        Some(path) if is_special(path) => None,
        _ => analysis::gate(run).ok(),
    };
    // The error could quote a file that is not the page's to show.
    let unjudged = || Comparison {
        passed: false,
        incomplete: Some("the baseline cannot be read, or is not a complete run".to_owned()),
        ..Comparison::alone(run, run.gate_overrides.strict)
    };
    (run.shard.is_none() && analysis::has_gate(run)).then(|| judge().unwrap_or_else(unjudged))
}

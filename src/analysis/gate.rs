//! The gate: a run against the baseline and the bounds that it names.

use std::path::Path;

use super::comparison::shortfall;
use crate::base::{InputError, built_in_files};
use crate::results::{Baseline, Comparison, Run, Status, Unchecked};

/// The verdict that every view of the run shows: the one in its `gate`. A run that stores none, such
/// as one of an earlier release, is judged against its baseline file as that is now, and an error means
/// that the baseline cannot be used. A complete shard is not gated, and passes with a warning.
pub fn gate(run: &Run) -> Result<Comparison, InputError> {
    if let Some(stored) = &run.gate {
        return Ok(stored.clone());
    }
    if let (Some(shard), Status::Complete) = (run.shard, run.status) {
        let warning = format!("shard {shard} is not gated; `evalrun merge` gates the whole run");
        return Ok(Comparison {
            passed: true,
            warnings: vec![warning],
            ..Comparison::default()
        });
    }
    Ok(judge_against(baseline_on_disk(run)?, run))
}

/// Judges the run by its suite's baseline and `expect` bounds, as its `gate_overrides` change them.
pub fn judge(run: &Run) -> Result<Comparison, InputError> {
    Ok(judge_against(baseline_of(run)?, run))
}

fn judge_against(baseline: Option<Baseline>, run: &Run) -> Comparison {
    let strict = run.gate_overrides.strict;
    let Some(baseline) = baseline else {
        let mut comparison = Comparison::alone(run, strict);
        if run.baseline().is_some() {
            comparison.lacks_baseline = true;
            comparison.unchecked = Some(if run.has_model() {
                Unchecked::NoBaseline
            } else {
                Unchecked::NoBaselineForControls
            });
        }
        return comparison.settled();
    };
    let comparison = Comparison::against(&baseline, run, strict);
    // Such a run was begun without this baseline.
    let compared = comparison.compared_rows(run);
    if compared.iter().any(|row| row.usage.cached > 0) {
        return comparison.not_fresh(Unchecked::CachedReplies);
    }
    comparison
}

/// Whether the run has a baseline or a bound to be judged by.
pub fn has_gate(run: &Run) -> bool {
    run.baseline().is_some() || run.suite.tasks.iter().any(|task| !task.expect.is_empty())
}

/// `None` when the run names no baseline, or its suite's has not been accepted yet. One that
/// `--baseline` names must exist. A built-in suite falls back on the baseline that is built in.
pub fn baseline_of(run: &Run) -> Result<Option<Baseline>, InputError> {
    Ok(baseline_on_disk(run)?.or_else(|| built_in_baseline(run)))
}

fn baseline_on_disk(run: &Run) -> Result<Option<Baseline>, InputError> {
    let Some(path) = run.baseline().map(Path::new) else {
        return Ok(None);
    };
    if run.gate_overrides.baseline.is_none() && matches!(path.try_exists(), Ok(false)) {
        return Ok(None);
    }
    match Baseline::read(path)? {
        Some(baseline) => Ok(Some(baseline)),
        None => Ok(Some(Baseline::of(&read_whole(path)?))),
    }
}

fn built_in_baseline(run: &Run) -> Option<Baseline> {
    // Only a suite that is built in names a baseline and has no file.
    let path = Path::new(run.baseline().filter(|_| run.suite.path.is_none())?);
    let mut files = built_in_files().into_iter();
    let (_, bytes) = files.find(|(name, _)| path.ends_with(name))?;
    serde_json::from_slice(bytes).ok()
}

/// Reads a run that must stand for its whole suite.
pub fn read_whole(path: &Path) -> Result<Run, InputError> {
    let run = Run::read(path)?;
    if let Some((row, stop)) = run.rows.iter().find_map(|it| Some((it, it.early_stop()?))) {
        let message = format!(
            "this run cannot be a baseline, since {} {stop}, and a score at a chosen stop is biased",
            row.label()
        );
        let help = "play every episode: run with --no-baseline, and without a race";
        return Err(InputError::new(message).help(help).in_file(path.display()));
    }
    let Some(shortfall) = shortfall(&run) else {
        return Ok(run);
    };
    let help = match run.status {
        Status::Complete => "join the shards with `evalrun merge` first",
        _ => "finish it with --resume first",
    };
    let message = format!("this run cannot be a baseline, since it {shortfall}");
    Err(InputError::new(message).help(help).in_file(path.display()))
}

//! The gate: a run against the baseline and the bounds that it names.

use std::path::Path;

use super::comparison::shortfall;
use crate::base::InputError;
use crate::results::{Baseline, Comparison, Run, Status};

/// The verdict that the command line and the page give: the run against its suite's baseline and
/// `expect` bounds, as its `gate_overrides` change them. The baseline is read as it is now, and an
/// error means that it cannot be used. A complete shard is not gated, and passes with a warning.
pub fn gate(run: &Run) -> Result<Comparison, InputError> {
    let strict = run.gate_overrides.strict;
    if let (Some(shard), Status::Complete) = (run.shard, run.status) {
        let warning = format!("shard {shard} is not gated; `evalrun merge` gates the whole run");
        return Ok(Comparison {
            passed: true,
            warnings: vec![warning],
            ..Comparison::default()
        });
    }
    Ok(match baseline_of(run)? {
        Some(baseline) => Comparison::against(&baseline, run, strict),
        None if run.baseline().is_none() => Comparison::alone(run, strict),
        None => Comparison::alone(run, strict).lacking_baseline("the baseline does not exist yet"),
    })
}

/// Whether the run has a baseline or a bound to be judged by.
pub fn has_gate(run: &Run) -> bool {
    run.baseline().is_some() || run.suite.tasks.iter().any(|task| !task.expect.is_empty())
}

/// `None` when the run names no baseline, or its suite's has not been accepted yet. One that
/// `--baseline` names must exist.
pub fn baseline_of(run: &Run) -> Result<Option<Baseline>, InputError> {
    let is_given = |path: &&Path| {
        run.gate_overrides.baseline.is_some() || !matches!(path.try_exists(), Ok(false))
    };
    let read = |path| match Baseline::read(path)? {
        Some(baseline) => Ok(baseline),
        None => Ok(Baseline::of(&read_whole(path)?)),
    };
    let path = run.baseline().map(Path::new).filter(is_given);
    path.map(read).transpose()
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

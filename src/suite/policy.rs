//! The one policy of each task, and the settings that it could not honour.

use super::checks;
use crate::analysis::{self, Pairing};
use crate::base::InputError;
use crate::results::{Run, SuiteRecord, TaskRecord};

/// What says which episodes of a task are played next, and when a row stops.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PolicyKind {
    Everything,
    /// A row stops once its gate has decided.
    Sequential,
    /// A row stops once it is beaten, and any sequential gate has decided too.
    Race,
    /// The results so far pick what a row meets next.
    Adaptive,
}

impl PolicyKind {
    fn of(task: &TaskRecord, suite: &SuiteRecord, model_rows: usize) -> Self {
        if task.is_adaptive() {
            Self::Adaptive
        } else if task.is_round_robin() {
            Self::Everything
        } else if suite.race && model_rows > 1 {
            Self::Race
        } else if task.gate.detect.is_some() {
            Self::Sequential
        } else {
            Self::Everything
        }
    }
}

/// Refuses the settings of a suite that the policy of one of its tasks would ignore.
pub fn check(task: &TaskRecord, suite: &SuiteRecord, model_rows: usize) -> Result<(), InputError> {
    let policy = PolicyKind::of(task, suite, model_rows);
    let differing = if task.levels.is_empty() {
        "opponents"
    } else {
        "puzzles"
    };
    let cannot_stop = || {
        InputError::new(format!(
            "the task {} cannot stop early, since its rows meet different {differing}",
            task.id
        ))
    };
    if policy == PolicyKind::Race {
        checks::require_range("a race", task.deciding_metric(), &task.metrics)?;
    } else if suite.race && model_rows > 1 {
        return Err(
            cannot_stop().help("choose the tasks to race with --task, or do without a race")
        );
    } else if task.gate.detect.is_some() && policy != PolicyKind::Sequential {
        return Err(cannot_stop().help("give `detect` only in the `gate` of the other tasks"));
    }
    if policy == PolicyKind::Adaptive && suite.max_fault_rate > 0.0 {
        let message = format!(
            "the task {} picks each wave from all results so far, so it cannot leave out the \
             episodes that `max_fault_rate` allows",
            task.id
        );
        let help = "remove `max_fault_rate`, or move the task to a suite of its own";
        return Err(InputError::new(message).help(help));
    }
    Ok(())
}

/// The policy of each task of a planned run, whose shard and baseline may still clash with it.
pub fn policies(run: &Run) -> Result<Vec<PolicyKind>, InputError> {
    let resolve = |task: &TaskRecord| {
        let own_rows = run.rows.iter().filter(|row| row.task == task.id);
        let model_rows = own_rows.filter(|row| !row.control).count();
        let policy = PolicyKind::of(task, &run.suite, model_rows);
        match policy {
            PolicyKind::Everything => Ok(policy),
            // `evalrun merge` honours `detect`, with the fixed test.
            PolicyKind::Sequential if run.shard.is_some() => Ok(PolicyKind::Everything),
            _ if run.shard.is_some() => Err(cannot_be_sharded(task, policy)),
            PolicyKind::Race if has_fixed_gate(run, task)? => Err(InputError::new(format!(
                "the task {} cannot be raced, since its gate needs every case",
                task.id
            ))
            .help("give the gate `detect`, or add --no-baseline")),
            _ => Ok(policy),
        }
    };
    run.suite.tasks.iter().map(resolve).collect()
}

fn cannot_be_sharded(task: &TaskRecord, policy: PolicyKind) -> InputError {
    let cause = if policy == PolicyKind::Race {
        "is a race, which keeps its rows in step"
    } else if task.is_ladder() {
        "is a ladder, which picks its opponents from all results so far"
    } else {
        "is adaptive and picks its puzzles from all results so far"
    };
    let message = format!(
        "the task {} {cause}, so it cannot be split into shards",
        task.id
    );
    let help = "run it without --shard, and choose the shards' tasks with --task";
    InputError::new(message).help(help).in_file("--shard")
}

fn has_fixed_gate(run: &Run, task: &TaskRecord) -> Result<bool, InputError> {
    if task.gate.detect.is_some() {
        return Ok(false);
    }
    let baseline = analysis::baseline_of(run)?;
    let pairing = Pairing::planned(baseline.as_ref(), run);
    let mut own = pairing.rows.iter().filter(|(row, ..)| row.task == task.id);
    Ok(own.any(|(row, _, base)| !row.control && base.is_some()))
}

//! What the gate needs from a run: fresh replies while it plays, and its verdict stored at the end.

use std::collections::HashSet;
use std::path::Path;

use super::folder::write_run;
use super::journal::planned_row_id;
use super::planned_run;
use super::totals::key_of;
use crate::analysis::{self, Pairing};
use crate::base::{Digest, InputError};
use crate::results::{GateOverrides, Run, Status, Unchecked};
use crate::suite::{Plan, PlannedRow};

/// The ids of the rows that take no reply from the cache, since they are compared with a baseline.
/// The cache cannot know that new weights have taken a model's name.
pub fn fresh_rows(plan: &Plan, flags: &GateOverrides) -> Result<HashSet<Digest>, InputError> {
    if !plan.record.cache {
        return Ok(HashSet::new());
    }
    let mut planned = planned_run(plan, None);
    planned.gate_overrides = flags.clone();
    let baseline = analysis::baseline_of(&planned)?;
    let pairing = Pairing::planned(baseline.as_ref(), &planned);
    let compared: HashSet<_> = pairing.paired_models().map(key_of).collect();
    // A pair of a round robin is fresh if either of its rows is.
    let is_fresh = |row: &&PlannedRow| row.keys().any(|key| compared.contains(key));
    Ok(plan
        .rows
        .iter()
        .filter(is_fresh)
        .map(planned_row_id)
        .collect())
}

/// The requests that a resumed run had made, if it was complete already. A trial that has been given
/// more cases is not.
pub fn requests_if_complete(earlier: &Run) -> Option<u64> {
    let is_finished = earlier.rows.iter().all(|row| earlier.is_finished(row));
    (earlier.status == Status::Complete && is_finished).then_some(earlier.usage.requests)
}

/// Judges a run that has ended, and adds the verdict to its `run.json`. `earlier_requests` is what
/// [`requests_if_complete`] gave. A baseline that cannot be read leaves the run without a verdict.
pub fn store_verdict(run: &mut Run, folder: &Path, earlier_requests: Option<u64>) {
    let is_gated = run.shard.is_none() && analysis::has_gate(run);
    let mut verdict = is_gated.then(|| analysis::judge(run)).and_then(Result::ok);
    if let Some(earlier) = earlier_requests.filter(|_| run.has_model()) {
        verdict = verdict.map(|mut verdict| {
            let sent_now = run.usage.requests.saturating_sub(earlier);
            verdict.fresh_replies = verdict.fresh_replies.min(sent_now);
            verdict.not_fresh(Unchecked::AlreadyComplete)
        });
    }
    if verdict == run.gate {
        return;
    }
    run.gate = verdict;
    if let Err(error) = write_run(run, folder) {
        let warning = format!("the gate's verdict was not stored: {error}");
        run.warnings.push(warning);
    }
}

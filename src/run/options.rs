//! How one process runs a plan.

use std::path::PathBuf;

use tokio_util::sync::CancellationToken;

use super::budget::Amount;
use super::events::Listeners;
use super::resume_state::ResumeState;
use crate::results::{GateOverrides, Shard};

#[derive(Clone, Default)]
pub struct Options {
    /// The run's folder; by default a new one in `results/`.
    pub out: Option<PathBuf>,
    pub resume: bool,
    /// For a rescore: what it takes over from its source, in place of what its folder says.
    pub rescored: Option<ResumeState>,
    /// What earlier passes of `--watch` have spent of the budget.
    pub spent_before: Amount,
    /// Whether to leave running batches to a resumed run.
    pub no_wait: bool,
    pub shard: Option<Shard>,
    /// By default it is drawn afresh, or is that of the run that is resumed.
    pub order_seed: Option<u64>,
    pub debug_http: bool,
    pub gate: GateOverrides,
    pub listeners: Listeners,
    /// Once it is cancelled, nothing new starts, and the requests in flight are waited for.
    pub interrupt: CancellationToken,
    /// Once it is cancelled, they are not waited for.
    pub abandon: CancellationToken,
}

//! A task's policy says which episodes are played next, and when a row stops.
//!
//! `suite` resolves the kind of each task's policy. The schedule knows only the trait.

mod adaptive;
mod early_stopping;
mod everything;
mod listed;
mod play_order;

use std::sync::Arc;

use self::adaptive::Adaptive;
use self::early_stopping::EarlyStopping;
use self::everything::Everything;
pub use self::listed::Listed;
use super::events::Listeners;
use super::resume_state::ResumeState;
use crate::base::InputError;
use crate::play::Tally;
use crate::results::{Run, Stop};
use crate::suite::{Job, Plan, PolicyKind, RowIndex, TaskIndex};

/// It serves all the rows of one task, the controls' too.
///
/// A policy need not know that a run was resumed. It first hears of the episodes that were finished
/// earlier, in any order, and the schedule passes over those. It also passes over other shards'
/// episodes, of which a policy never hears, so one that waits for results cannot be sharded.
pub trait Policy: Send {
    /// The row's next episode, if one may start now. It is asked whenever there is room for one, so
    /// the episodes that it gave before may still be under way.
    fn next(&mut self, row: RowIndex) -> Option<Job>;

    /// Hears how an episode ended.
    fn ended(&mut self, _row: RowIndex, _ending: Ending<'_>) {}

    /// Why the row needs no further episode, not even one that it was given already. The row
    /// records this as `stopped`, and `saved/stops.rs` must be able to prove it.
    fn stop(&self, _row: RowIndex) -> Option<Stop> {
        None
    }

    /// Tells the listeners what has changed since the last call.
    fn report(&mut self, _listeners: &Listeners) {}

    /// Writes into the run's rows what else they should keep of its decisions.
    fn record(&self, _run: &mut Run) {}
}

#[derive(Clone, Copy)]
pub enum Ending<'a> {
    Finished(&'a Tally),
    /// It met a fault, and this process will not try it again.
    Faulted(Job),
}

/// What a policy is made from.
#[derive(Clone, Copy)]
pub struct PolicyContext<'a> {
    pub plan: &'a Arc<Plan>,
    pub task: TaskIndex,
    /// The run before its first episode.
    pub run: &'a Run,
    pub order_seed: u64,
    pub resumed: &'a ResumeState,
}

pub fn open(kind: PolicyKind, context: PolicyContext<'_>) -> Result<Box<dyn Policy>, InputError> {
    Ok(match kind {
        PolicyKind::Everything => Box::new(Everything::new(context)),
        PolicyKind::Sequential => Box::new(EarlyStopping::new(context, false)?),
        PolicyKind::Race => Box::new(EarlyStopping::new(context, true)?),
        PolicyKind::Adaptive => Box::new(Adaptive::new(context)),
    })
}

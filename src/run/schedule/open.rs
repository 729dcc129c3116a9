//! The schedule of a plan, with what an earlier process has finished.

use super::{Schedule, ScheduledRow};
use crate::base::{InputError, cores, locked};
use crate::results::Run;
use crate::run::driver::Driver;
use crate::run::events::Listeners;
use crate::run::models::Models;
use crate::run::policy::{self, Listed, PolicyContext};
use crate::run::resume_state::ResumeState;
use crate::run::shard::shares;
use crate::suite::{Job, Plan, PlannedRow, PolicyKind, RowIndex, TaskIndex};

/// `kinds` has the policy of each task. The run gets an order seed if it needs one and has none.
pub fn open_schedule<E>(
    driver: &Driver,
    kinds: &[PolicyKind],
    run: &mut Run,
    resumed: &ResumeState,
) -> Result<Schedule<E>, InputError> {
    let (plan, totals) = (&driver.plan, locked(&driver.recorder.totals));
    let draw_seed = || getrandom::u32().unwrap_or(0).into();
    let order_seed = run.order_seed.unwrap_or_else(draw_seed);
    let mut policies = Vec::new();
    for (task, mut kind) in TaskIndex::enumerate(kinds.iter().copied()) {
        if resumed.has_raced(&plan.record.tasks[task].id) {
            kind = PolicyKind::Race;
        }
        let context = PolicyContext {
            plan,
            task,
            run,
            order_seed,
            resumed,
        };
        policies.push(policy::open(kind, context)?);
    }

    let mut lanes = driver.models.concurrency.clone();
    let lane_of_controls = lanes.len();
    // The controls only compute, and more of them would queue ahead of the models' judges.
    lanes.push(plan.concurrency.min(cores()));
    let mut rows = Vec::new();
    for (row, share) in plan.rows.iter().zip(shares(plan, run.shard)) {
        let model = row.player.as_ref().map(|seat| seat.model.0);
        let lane = model.unwrap_or(lane_of_controls);
        let scheduled = ScheduledRow::new(row.task, lane, share.episodes);
        rows.push(ScheduledRow {
            key: row.key.clone(),
            share,
            ..scheduled
        });
    }

    let mut schedule = Schedule::new(policies, rows, &lanes);
    for (index, row) in RowIndex::enumerate(&plan.rows) {
        for tally in totals.tallies(&row.key) {
            // In a round robin, a model's tallies hold its games against all the others.
            if row.rival.is_none() || tally.opponent.as_deref() == row.rival_name() {
                schedule.add_finished(index, tally);
            }
        }
    }
    // What is already decided is no news.
    schedule.report(&Listeners::default());
    schedule.record(run);
    if run.rows.iter().any(|row| row.sequence.is_some()) {
        run.order_seed = Some(order_seed);
    }
    Ok(schedule)
}

/// The schedule of just these episodes. Each row of the plan must be a model's.
pub fn listed_schedule<E>(plan: &Plan, jobs: Vec<Job>, models: &Models) -> Schedule<E> {
    let lane = |row: &PlannedRow| row.player.as_ref().map_or(0, |seat| seat.model.0);
    let scheduled = |row| ScheduledRow::new(TaskIndex(0), lane(row), 0);
    let rows = plan.rows.iter().map(scheduled).collect();
    Schedule::new(vec![Box::new(Listed::new(jobs))], rows, &models.concurrency)
}

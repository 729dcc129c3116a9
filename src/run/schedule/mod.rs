//! Which episode goes next. It asks the tasks' policies for new episodes, and keeps the list of
//! those that wait. It has no clock and does no I/O: the scheduler tells it all that happens.

mod open;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet, VecDeque};

pub use self::open::{listed_schedule, open_schedule};
use super::events::{Event, Listeners};
use super::policy::{Ending, Policy};
use super::shard::RowShare;
use super::totals::key_of;
use crate::play::{RowKey, Tally};
use crate::results::Run;
use crate::suite::{Job, RowIndex, TaskIndex};

/// `E` is an episode that has begun.
pub struct Schedule<E> {
    /// One for each task.
    policies: Vec<Box<dyn Policy>>,
    rows: Vec<ScheduledRow>,
    lanes: Vec<Lane<E>>,
    waiting: Vec<Begun<E>>,
    /// The episodes that this process has finished.
    finished: u64,
}

#[derive(Default)]
struct ScheduledRow {
    key: RowKey,
    share: RowShare,
    task: TaskIndex,
    lane: usize,
    planned: u64,
    /// The episodes that are finished or under way, or that met a fault.
    begun: u64,
    /// What its policy gave last, until that starts.
    upcoming: Option<Job>,
    /// The case's index and the round of each episode that an earlier process finished.
    finished_before: HashSet<(u32, u32)>,
}

impl ScheduledRow {
    fn new(task: TaskIndex, lane: usize, planned: u64) -> Self {
        Self {
            task,
            lane,
            planned,
            ..Self::default()
        }
    }
}

/// Each model has a lane and the controls share one, so a slow model never holds up a fast one.
struct Lane<E> {
    /// How many more episodes it may play at once.
    room: usize,
    /// The episodes whose wait is over. They go before new ones.
    woken: VecDeque<Begun<E>>,
}

/// An episode that has begun, and has not ended.
pub struct Begun<E> {
    pub job: Job,
    pub episode: E,
    pub wait: Wait,
}

pub enum Wait {
    /// Its request is queued for the next wave.
    Batch,
    Fault {
        message: String,
        /// How many episodes were finished when it was last tried again.
        retried_at: Option<u64>,
    },
}

/// What to do once nothing is being played and nothing can start.
pub enum NextStep {
    /// Pause, and wake the episodes that met a fault.
    Retry(usize),
    /// Record these faults.
    GiveUp(Vec<(Job, String)>),
    /// Send a wave with the requests of these episodes, and wake them.
    SendWave(Vec<Job>),
    End,
}

impl<E> Schedule<E> {
    /// `lanes` has the episodes at once of each lane.
    fn new(policies: Vec<Box<dyn Policy>>, rows: Vec<ScheduledRow>, lanes: &[usize]) -> Self {
        let lane = |&room: &usize| Lane {
            room,
            woken: VecDeque::new(),
        };
        Self {
            policies,
            rows,
            lanes: lanes.iter().map(lane).collect(),
            waiting: Vec::new(),
            finished: 0,
        }
    }

    /// Takes an episode that was finished before the run was resumed.
    fn add_finished(&mut self, row: RowIndex, tally: &Tally) {
        let own = &mut self.rows[row];
        own.begun += 1;
        own.finished_before.insert((tally.case_index, tally.round));
        self.policies[own.task].ended(row, Ending::Finished(tally));
    }

    /// An episode whose wait is over, if its lane has room. It is being played from now on.
    pub fn take_woken(&mut self) -> Option<Begun<E>> {
        for lane in self.lanes.iter_mut().filter(|lane| lane.room > 0) {
            while let Some(begun) = lane.woken.pop_front() {
                let row = begun.job.row;
                if self.policies[self.rows[row].task].stop(row).is_none() {
                    lane.room -= 1;
                    return Some(begun);
                }
            }
        }
        None
    }

    /// The next episode of each row that could start one now. The row that is furthest behind comes
    /// first, so a run that is cut short has played all of its rows on the same cases.
    pub fn startable(&mut self) -> Vec<Job> {
        let mut jobs = Vec::new();
        for (row, own) in RowIndex::enumerate(&mut self.rows) {
            let policy = &mut self.policies[own.task];
            if self.lanes[own.lane].room == 0 || policy.stop(row).is_some() {
                continue;
            }
            if own.upcoming.is_none() {
                let is_left = |job: &Job| {
                    let id = (job.case_index, job.round.number);
                    own.share.takes_next() && !own.finished_before.contains(&id)
                };
                own.upcoming = std::iter::from_fn(|| policy.next(row)).find(is_left);
            }
            jobs.extend(own.upcoming);
        }
        jobs.sort_by_key(|job| self.rows[job.row].begun);
        jobs
    }

    /// Notes that one of the startable episodes is being played.
    pub fn start(&mut self, job: Job) {
        let own = &mut self.rows[job.row];
        own.upcoming = None;
        own.begun += 1;
        self.lanes[own.lane].room -= 1;
    }

    /// Notes that an episode is no longer being played. Its policy hears the `ending`, if it has one.
    pub fn end(&mut self, job: Job, ending: Option<Ending<'_>>) {
        let own = &self.rows[job.row];
        self.lanes[own.lane].room += 1;
        if let Some(ending) = ending {
            self.finished += u64::from(matches!(ending, Ending::Finished(_)));
            self.policies[own.task].ended(job.row, ending);
        }
    }

    pub fn set_aside(&mut self, begun: Begun<E>) {
        self.end(begun.job, None);
        self.waiting.push(begun);
    }

    /// Faults are tried again for as long as that finishes any episode. They are settled before a
    /// wave is sent, since a policy may then give more episodes for it.
    pub fn next_step(&mut self) -> NextStep {
        self.drop_unneeded();
        let is_worth_a_retry = |begun: &Begun<E>| match begun.wait {
            Wait::Fault { retried_at, .. } => retried_at != Some(self.finished),
            Wait::Batch => false,
        };
        if self.waiting.iter().any(is_worth_a_retry) {
            let faults = self.waiting.iter().filter(|begun| begun.has_fault());
            return NextStep::Retry(faults.count());
        }
        let faults = self.give_up();
        if !faults.is_empty() {
            NextStep::GiveUp(faults)
        } else if self.waiting.is_empty() {
            NextStep::End
        } else {
            NextStep::SendWave(self.waiting.iter().map(|begun| begun.job).collect())
        }
    }

    /// Wakes the episodes that met a fault or, if there are none, those that wait for a batch.
    pub fn wake(&mut self) {
        let has_faults = self.waiting.iter().any(Begun::has_fault);
        let is_woken = |begun: &mut Begun<E>| begun.has_fault() == has_faults;
        for mut begun in self.waiting.extract_if(.., is_woken) {
            if let Wait::Fault { retried_at, .. } = &mut begun.wait {
                *retried_at = Some(self.finished);
            }
            let lane = self.rows[begun.job.row].lane;
            self.lanes[lane].woken.push_back(begun);
        }
    }

    /// Ends the episodes that wait after a fault, and gives each with its fault.
    pub fn give_up(&mut self) -> Vec<(Job, String)> {
        for lane in &mut self.lanes {
            self.waiting.extend(lane.woken.drain(..));
        }
        self.drop_unneeded();
        let mut faults = Vec::new();
        for Begun { job, wait, .. } in self.waiting.extract_if(.., |begun| begun.has_fault()) {
            if let Wait::Fault { message, .. } = wait {
                self.policies[self.rows[job.row].task].ended(job.row, Ending::Faulted(job));
                faults.push((job, message));
            }
        }
        faults
    }

    fn drop_unneeded(&mut self) {
        self.waiting.retain(|Begun { job, .. }| {
            self.policies[self.rows[job.row].task]
                .stop(job.row)
                .is_none()
        });
    }

    /// Passes on the policies' news, and tells of the episodes that stopped rows will not play.
    pub fn report(&mut self, listeners: &Listeners) {
        for policy in &mut self.policies {
            policy.report(listeners);
        }
        for (row, own) in RowIndex::enumerate(&mut self.rows) {
            if own.begun < own.planned && self.policies[own.task].stop(row).is_some() {
                listeners.emit(&Event::Skipped(own.planned - own.begun));
                own.planned = own.begun;
            }
        }
    }

    pub fn record(&self, run: &mut Run) {
        let stops: HashMap<_, _> = RowIndex::enumerate(&self.rows)
            .filter_map(|(row, own)| Some((&own.key, self.policies[own.task].stop(row)?)))
            .collect();
        for row in &mut run.rows {
            row.stopped = stops.get(&key_of(row)).copied();
        }
        for policy in &self.policies {
            policy.record(run);
        }
    }
}

impl<E> Begun<E> {
    fn has_fault(&self) -> bool {
        matches!(self.wait, Wait::Fault { .. })
    }
}

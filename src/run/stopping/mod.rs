//! Early stopping: the scheduler asks it for the next episode of a row that a sequential gate or a
//! race may stop, and tells it how each episode ended.

mod check;
mod order;
mod setup;
mod task;

use std::sync::Mutex;

use tokio::sync::Notify;

pub use self::check::sequence_problems;
pub use self::setup::reopen_undecided_rows;
use self::task::{MonitoredRow, MonitoredTask};
use super::episode::Job;
use super::events::Listeners;
use super::totals::key_of_episode;
use crate::base::locked;
use crate::results::{Episode, Run};

pub struct EarlyStopping {
    state: Mutex<State>,
    changed: Notify,
    listeners: Listeners,
}

struct State {
    tasks: Vec<MonitoredTask>,
    /// The episodes that were handed out and have not ended.
    playing: usize,
    is_closed: bool,
}

impl State {
    /// The task that has a row, and the row's place among its monitored rows.
    fn find_by(
        &mut self,
        is_it: impl Fn(&MonitoredRow) -> bool,
    ) -> Option<(&mut MonitoredTask, usize)> {
        (self.tasks.iter_mut()).find_map(|task| {
            let place = task.rows.iter().position(&is_it)?;
            Some((task, place))
        })
    }

    fn find(&mut self, row: usize) -> Option<(&mut MonitoredTask, usize)> {
        self.find_by(|it| it.index == row)
    }

    fn has_work(&mut self) -> bool {
        !self.is_closed && self.tasks.iter_mut().any(MonitoredTask::has_work)
    }
}

/// An episode that is being played. Dropping it lets waiting workers look for work again.
pub struct Playing<'a>(&'a EarlyStopping);

impl Drop for Playing<'_> {
    fn drop(&mut self) {
        locked(&self.0.state).playing -= 1;
        self.0.changed.notify_waiters();
    }
}

impl EarlyStopping {
    /// Whether this row of the plan gets its episodes from here.
    pub fn monitors(&self, row: usize) -> bool {
        locked(&self.state).find(row).is_some()
    }

    /// An episode of one of `rows` that may start now. The row that is furthest behind goes first.
    pub fn next(&self, rows: &[usize]) -> Option<(Job, Playing<'_>)> {
        let mut state = locked(&self.state);
        if state.is_closed {
            return None;
        }
        let ready = rows.iter().filter_map(|&row| {
            let (task, place) = state.find(row)?;
            Some((task.ready(place)?, row))
        });
        let (_, row) = ready.min()?;
        let (task, place) = state.find(row)?;
        let job = task.take(place);
        state.playing += 1;
        Some((job, Playing(self)))
    }

    /// Like [`Self::next`], and waits for as long as other episodes may yet admit one.
    pub async fn wait_for_next(&self, rows: &[usize]) -> Option<(Job, Playing<'_>)> {
        loop {
            let changed = self.changed.notified();
            if let Some(next) = self.next(rows) {
                return Some(next);
            }
            let can_change = {
                let mut state = locked(&self.state);
                !rows.is_empty() && !state.is_closed && (state.playing > 0 || state.has_work())
            };
            if !can_change {
                return None;
            }
            changed.await;
        }
    }

    /// Whether any episode may start now.
    pub fn has_work(&self) -> bool {
        locked(&self.state).has_work()
    }

    /// Hands out no more episodes.
    pub fn close(&self) {
        locked(&self.state).is_closed = true;
        self.changed.notify_waiters();
    }

    pub fn has_stopped(&self, row: usize) -> bool {
        let mut state = locked(&self.state);
        (state.find(row)).is_some_and(|(task, place)| task.has_stopped(place))
    }

    pub fn finished(&self, episode: &Episode) {
        let is_it = |row: &MonitoredRow| row.key == key_of_episode(episode);
        if let Some((task, place)) = locked(&self.state).find_by(is_it) {
            let round = (episode.case_index, episode.round);
            task.finished(place, round, episode.score, &episode.metrics);
            task.report(&self.listeners);
        }
    }

    /// Notes an episode that this process will not try again.
    pub fn faulted(&self, row: usize, case_index: u32, round: u32) {
        if let Some((task, place)) = locked(&self.state).find(row) {
            task.faulted(place, (case_index, round));
            task.report(&self.listeners);
        }
    }

    /// Writes each monitored row's sequence and stop. The rows must have their counts by now.
    pub fn fill(&self, run: &mut Run) {
        for task in &locked(&self.state).tasks {
            task.fill(run);
        }
    }
}

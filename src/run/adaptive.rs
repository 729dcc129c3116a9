//! The rows whose next episode depends on the results so far: those that may stop early, and those
//! of ladders. The scheduler asks here for their episodes, and tells how each one ended.

use std::sync::Mutex;

use tokio::sync::Notify;

use super::episode::Job;
use super::events::Listeners;
use super::ladder::LadderRow;
use super::stopping::{MonitoredRow, MonitoredTask, monitored_tasks};
use super::totals::{Totals, key_of_episode};
use crate::base::{InputError, locked};
use crate::results::{Episode, Run};
use crate::suite::Plan;

pub struct AdaptiveRows {
    state: Mutex<State>,
    changed: Notify,
    listeners: Listeners,
}

struct State {
    tasks: Vec<MonitoredTask>,
    ladders: Vec<LadderRow>,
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
        let ladder_has_work = self.ladders.iter().any(|it| it.ready().is_some());
        !self.is_closed && (ladder_has_work || self.tasks.iter_mut().any(MonitoredTask::has_work))
    }

    fn ladder(&mut self, row: usize) -> Option<&mut LadderRow> {
        self.ladders.iter_mut().find(|it| it.index == row)
    }

    /// How far the row has got, if it has an episode that may start now.
    fn ready(&mut self, row: usize) -> Option<usize> {
        match self.find(row) {
            Some((task, place)) => task.ready(place),
            None => self.ladder(row)?.ready(),
        }
    }

    fn take(&mut self, row: usize) -> Option<Job> {
        match self.find(row) {
            Some((task, place)) => Some(task.take(place)),
            None => self.ladder(row)?.take(),
        }
    }
}

/// An episode that is being played. Dropping it lets waiting workers look for work again.
pub struct Playing<'a>(&'a AdaptiveRows);

impl Drop for Playing<'_> {
    fn drop(&mut self) {
        locked(&self.0.state).playing -= 1;
        self.0.changed.notify_waiters();
    }
}

impl AdaptiveRows {
    /// `totals` has the episodes that were finished before the run was resumed.
    pub fn new(
        plan: &Plan,
        run: &mut Run,
        totals: &Totals,
        listeners: &Listeners,
    ) -> Result<Self, InputError> {
        let ladder = |row| LadderRow::new(plan, row, totals);
        let state = State {
            tasks: monitored_tasks(plan, run, totals, listeners)?,
            ladders: (0..plan.rows.len()).filter_map(ladder).collect(),
            playing: 0,
            is_closed: false,
        };
        Ok(Self {
            state: Mutex::new(state),
            changed: Notify::new(),
            listeners: listeners.clone(),
        })
    }

    /// Whether this row of the plan gets its episodes from here.
    pub fn includes(&self, row: usize) -> bool {
        let mut state = locked(&self.state);
        state.find(row).is_some() || state.ladder(row).is_some()
    }

    /// An episode of one of `rows` that may start now. The row that is furthest behind goes first.
    pub fn next(&self, rows: &[usize]) -> Option<(Job, Playing<'_>)> {
        let mut state = locked(&self.state);
        if state.is_closed {
            return None;
        }
        let ready = rows
            .iter()
            .filter_map(|&row| Some((state.ready(row)?, row)));
        let (_, row) = ready.min()?;
        let job = state.take(row)?;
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
        let (key, mut state) = (key_of_episode(episode), locked(&self.state));
        if let Some(ladder) = state.ladders.iter_mut().find(|it| it.key == key) {
            ladder.finished(episode);
        } else if let Some((task, place)) = state.find_by(|row| row.key == key) {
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

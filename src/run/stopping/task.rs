//! Turns the episodes of one task's monitored rows into plays, and plays into jobs.

use std::collections::{HashMap, HashSet};

use super::order::{PlayOrder, RoundId};
use crate::analysis::{Admission, BaseValues, Monitor, RowProgress, values_of};
use crate::play::RowKey;
use crate::results::{Metrics, Run};
use crate::run::episode::Job;
use crate::run::events::{Event, Listeners};
use crate::run::totals::key_of;

pub struct MonitoredTask {
    pub order: PlayOrder,
    pub monitor: Monitor,
    pub rows: Vec<MonitoredRow>,
}

#[derive(Default)]
pub struct MonitoredRow {
    /// Its place in the plan's rows.
    pub index: usize,
    pub key: RowKey,
    pub metrics: Vec<String>,
    pub base: BaseValues,
    pub planned: u64,
    /// The episodes that were finished before this process, or handed out by it.
    pub started: HashSet<RoundId>,
    /// How many more episodes `max_fault_rate` lets it leave out.
    pub allowed_faults: u64,
    /// Whether it had tried every episode before, so that it only fills its holes and never stops.
    pub plays_to_end: bool,
    /// The next episode to hand out: its play's position, and its place in that play.
    pub next: (usize, usize),
    /// The values of the ended episodes of plays that are not whole yet. `None` is a fault.
    pub partial: HashMap<usize, Vec<Option<Metrics>>>,
    /// What the listeners were last told.
    pub progress: RowProgress,
}

/// The values of an episode for the metrics that are gated.
pub fn episode_values(gated: &[String], score: f64, metrics: &Metrics) -> Metrics {
    values_of(gated, |name| match name {
        "score" => Some(score),
        other => metrics.get(other),
    })
}

/// The values of a play: the means over those of its rounds that have each.
pub fn play_values(gated: &[String], rounds: &[Metrics]) -> Metrics {
    values_of(gated, |name| {
        let values: Vec<f64> = rounds.iter().filter_map(|it| it.get(name)).collect();
        (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
    })
}

impl MonitoredTask {
    /// The position of the row's next unfinished episode, if that may start now.
    pub fn ready(&mut self, place: usize) -> Option<usize> {
        let row = &mut self.rows[place];
        loop {
            let (position, within) = row.next;
            let (case_index, _, rounds) = self.order.get(position)?;
            match rounds.get(within) {
                None => row.next = (position + 1, 0),
                Some(round) if row.started.contains(&(case_index, round.number)) => row.next.1 += 1,
                Some(_) => {
                    let is_admitted = self.monitor.admission(place, position) == Admission::Now;
                    return (is_admitted || row.plays_to_end).then_some(position);
                }
            }
        }
    }

    pub fn has_work(&mut self) -> bool {
        (0..self.rows.len()).any(|place| self.ready(place).is_some())
    }

    /// Hands out the episode that [`Self::ready`] has just found.
    pub fn take(&mut self, place: usize) -> Job {
        let row = &mut self.rows[place];
        let (position, within) = row.next;
        let (case_index, case, rounds) = self.order.get(position).expect("a ready play");
        row.started.insert((case_index, rounds[within].number));
        Job::new(row.index, case_index, case, rounds[within])
    }

    pub fn has_stopped(&self, place: usize) -> bool {
        self.monitor.stop(place).is_some() && !self.rows[place].plays_to_end
    }

    pub fn finished(&mut self, place: usize, round: RoundId, score: f64, metrics: &Metrics) {
        self.rows[place].started.insert(round);
        let values = episode_values(&self.rows[place].metrics, score, metrics);
        self.ended(place, round, Some(values));
    }

    /// A fault that `max_fault_rate` does not allow is never counted, so the row goes no further
    /// than its lookahead, and a resumed run takes it up there.
    pub fn faulted(&mut self, place: usize, round: RoundId) {
        if let Some(left) = self.rows[place].allowed_faults.checked_sub(1) {
            self.rows[place].allowed_faults = left;
            self.ended(place, round, None);
        }
    }

    fn ended(&mut self, place: usize, round: RoundId, values: Option<Metrics>) -> Option<()> {
        let row = &mut self.rows[place];
        let position = self.order.position_of(round)?;
        let mut play = self.order.blank_play(position)?;
        let ended = row.partial.entry(position).or_default();
        ended.push(values);
        if ended.len() == play.rounds.len() {
            let rounds: Option<Vec<_>> = row.partial.remove(&position)?.into_iter().collect();
            play.new = rounds.map(|rounds| play_values(&row.metrics, &rounds));
            (self.monitor).record(place, position, row.base.paired_with(play));
        }
        Some(())
    }

    /// Tells of the rows whose evidence has changed since the last call.
    pub fn report(&mut self, listeners: &Listeners) {
        for (place, row) in self.rows.iter_mut().enumerate() {
            let progress = self.monitor.progress(place);
            if row.progress.stop.is_none() && row.progress != progress {
                row.progress = progress;
                let unstarted = row.planned.saturating_sub(row.started.len() as u64);
                listeners.emit(&Event::Counted {
                    row: &row.key,
                    progress,
                    skipped: (progress.stop.filter(|_| !row.plays_to_end)).map_or(0, |_| unstarted),
                    evidence: &|| self.monitor.evidence(place),
                });
            }
        }
    }

    pub fn fill(&self, run: &mut Run) {
        for (place, monitored) in self.rows.iter().enumerate() {
            let Some(row) = run.rows.iter_mut().find(|row| key_of(row) == monitored.key) else {
                continue;
            };
            row.sequence = Some(self.monitor.sequence(place));
            let is_early = row.episodes + row.faults < row.planned;
            row.stopped = self
                .monitor
                .stop(place)
                .filter(|_| is_early && !monitored.plays_to_end);
        }
    }
}

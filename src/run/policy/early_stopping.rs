//! A sequential gate or a race. It turns episodes into plays for the `Monitor`, which decides how
//! far a row may go, and when it stops.

use std::collections::{HashMap, HashSet};

use super::everything::Everything;
use super::play_order::{PlannedPlay, PlayOrder};
use super::{Ending, Policy, PolicyContext};
use crate::analysis::{
    self, Admission, BaseValues, Monitor, Pairing, RowProgress, episode_values, play_values,
};
use crate::base::InputError;
use crate::play::RowKey;
use crate::results::{Metrics, Play, Run, Sequence, Stop};
use crate::run::events::{Event, Listeners};
use crate::run::totals::key_of;
use crate::suite::{Job, RowIndex};

/// A case's index and a round's number.
type RoundId = (u32, u32);

pub struct EarlyStopping {
    order: PlayOrder,
    monitor: Monitor,
    /// In the monitor's order.
    rows: Vec<MonitoredRow>,
    places: HashMap<RowIndex, usize>,
    /// For the controls and, outside a race, the rows that the baseline lacks.
    other_rows: Everything,
}

#[derive(Default)]
struct MonitoredRow {
    key: RowKey,
    planned: u64,
    metrics: Vec<String>,
    base: BaseValues,
    /// Whether it only fills the holes of an earlier run, and never stops.
    plays_to_end: bool,
    /// The next episode to hand out: its play's position in the order, and its place in that play.
    next: (usize, usize),
    /// The values of the episodes that have ended, until the monitor gets them. `None` is a fault.
    ended: HashMap<RoundId, Option<Metrics>>,
    /// The first rounds of the plays that an earlier process counted as faults.
    counted_faults: HashSet<RoundId>,
    /// How many plays the monitor has got.
    recorded: usize,
    /// How many more episodes `max_fault_rate` lets it leave out.
    allowed_faults: u64,
    /// What the listeners were last told.
    progress: RowProgress,
}

impl EarlyStopping {
    pub fn new(context: PolicyContext<'_>, is_race: bool) -> Result<Self, InputError> {
        let PolicyContext { plan, run, .. } = context;
        let task = &plan.record.tasks[context.task];
        let baseline = analysis::baseline_of(run)?;
        let pairing = Pairing::planned(baseline.as_ref(), run);
        let tests = pairing.tests_by_row().sum();
        let mut gate = task.gate.clone();
        if is_race {
            // A sequence names the metric of its race first.
            (gate.metrics).sort_by_key(|metric| metric != task.deciding_metric());
        }
        let (mut rows, mut sequences, mut places) = (Vec::new(), Vec::new(), HashMap::new());
        let paired = pairing.rows.iter().filter(|(row, ..)| row.task == task.id);
        for (index, &(row, _, base)) in plan.rows_of(context.task).zip(paired) {
            let is_gated = gate.detect.is_some() && base.is_some();
            if row.control || !(is_race || is_gated) {
                continue;
            }
            let base = base.map_or_else(BaseValues::default, |base| BaseValues::of(task, base));
            let rules = Sequence {
                gate: gate.clone(),
                tests: if is_gated { tests } else { 0 },
                race: is_race,
                ..Sequence::default()
            };
            let sequence = base.judged_anew(&rules, task);
            let key = key_of(row);
            places.insert(index, rows.len());
            rows.push(MonitoredRow {
                planned: row.planned,
                metrics: sequence.metrics(),
                base,
                plays_to_end: context.resumed.plays_to_end(&key),
                counted_faults: context.resumed.counted_faults(&key),
                allowed_faults: run.suite.allowed_faults(row.planned),
                key,
                ..MonitoredRow::default()
            });
            sequences.push(sequence);
        }
        let can_count = |case: &str| is_race || rows.iter().any(|row| row.base.has(case));
        let order = PlayOrder::new(
            task,
            &plan.tasks[context.task],
            context.order_seed,
            can_count,
        );
        for sequence in &mut sequences {
            sequence.planned = order.countable;
        }
        Ok(Self {
            order,
            monitor: Monitor::new(&task.metrics, sequences),
            rows,
            places,
            other_rows: Everything::new(context),
        })
    }
}

impl Policy for EarlyStopping {
    fn next(&mut self, row: RowIndex) -> Option<Job> {
        let Some(&place) = self.places.get(&row) else {
            return self.other_rows.next(row);
        };
        let own = &mut self.rows[place];
        let (position, within) = own.next;
        let play = self.order.plays.get(position)?;
        if !own.plays_to_end && self.monitor.admission(place, position) != Admission::Now {
            return None;
        }
        own.next = if within + 1 < play.rounds.len() {
            (position, within + 1)
        } else {
            (position + 1, 0)
        };
        Some(Job::new(row, play.case_index, play.rounds[within]))
    }

    fn ended(&mut self, row: RowIndex, ending: Ending<'_>) {
        let Some(&place) = self.places.get(&row) else {
            return;
        };
        let own = &mut self.rows[place];
        match ending {
            Ending::Finished(tally) => {
                let values = episode_values(&own.metrics, tally);
                own.ended
                    .insert((tally.case_index, tally.round), Some(values))
            }
            Ending::Faulted(job) => own.ended.insert((job.case_index, job.round.number), None),
        };
        let countable = &self.order.plays[..self.order.countable];
        while let Some(planned) = countable.get(own.recorded)
            && let Some(play) = own.take_play(planned)
        {
            self.monitor.record(place, own.recorded, play);
            own.recorded += 1;
        }
    }

    fn stop(&self, row: RowIndex) -> Option<Stop> {
        let place = *self.places.get(&row)?;
        self.monitor
            .stop(place)
            .filter(|_| !self.rows[place].plays_to_end)
    }

    fn report(&mut self, listeners: &Listeners) {
        for (place, row) in self.rows.iter_mut().enumerate() {
            let now = (self.monitor.counted(place), self.monitor.stop(place));
            if row.progress.stop.is_none() && now != (row.progress.plays, None) {
                row.progress = self.monitor.progress(place);
                listeners.emit(&Event::Counted {
                    row: &row.key,
                    progress: row.progress,
                    evidence: &|| self.monitor.evidence(place),
                });
            }
        }
    }

    fn record(&self, run: &mut Run) {
        for (place, own) in self.rows.iter().enumerate() {
            let Some(row) = run.rows.iter_mut().find(|row| key_of(row) == own.key) else {
                continue;
            };
            let sequence = self.monitor.sequence(place);
            // It goes by the counted plays, since how many more were played depends on the timing.
            let counted: usize = sequence.plays.iter().map(|play| play.rounds.len()).sum();
            if counted as u64 >= own.planned {
                row.stopped = None;
            }
            row.sequence = Some(sequence);
        }
    }
}

impl MonitoredRow {
    /// `None` until all of the play's episodes have ended. A fault that `max_fault_rate` does not
    /// allow is never counted, so the row goes no further, and a resumed run takes it up there.
    fn take_play(&mut self, planned: &PlannedPlay) -> Option<Play> {
        let numbers = planned.rounds.iter().map(|round| round.number);
        let ids: Vec<RoundId> = numbers.clone().map(|it| (planned.case_index, it)).collect();
        let mut new = None;
        if self.counted_faults.contains(&ids[0]) {
            self.allowed_faults = self.allowed_faults.saturating_sub(1);
        } else {
            let mut values = Vec::new();
            for id in &ids {
                values.extend(self.ended.get(id)?.clone());
            }
            let faults = (ids.len() - values.len()) as u64;
            self.allowed_faults = self.allowed_faults.checked_sub(faults)?;
            if faults == 0 {
                new = Some(play_values(&self.metrics, &values));
            }
        }
        for id in &ids {
            self.ended.remove(id);
        }
        Some(self.base.paired_with(Play {
            case: planned.case.clone(),
            case_index: planned.case_index,
            rounds: numbers.collect(),
            weight: planned.weight,
            new,
            ..Play::default()
        }))
    }
}

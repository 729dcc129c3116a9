//! Decides which plays of a task's rows may start, and when a row stops.
//!
//! Plays are counted in the run's order, never in the order of arrival, since easy cases finish
//! first. So a decision does not depend on the concurrency, and a resumed run repeats it.

use std::collections::HashMap;

use super::bound::BoundTest;
use super::evidence::SequentialTest;
use super::race::Race;
use crate::results::{Evidence, Metric, Play, Sequence, Stop};

/// How many plays may always be started beyond the last one that was counted.
const MIN_LOOKAHEAD: usize = 8;

/// Whether a play may start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admission {
    Now,
    /// The row may stop before this play would be counted.
    Later,
    Never,
}

/// How near a row is to stopping. The shares go from 0 to 1.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct RowProgress {
    pub plays: usize,
    pub stop: Option<Stop>,
    /// Towards `regressed` and towards `held`, when the gate judges the row.
    pub gate: Option<[f64; 2]>,
    /// Towards `beaten`, when the row is in a race.
    pub race: Option<f64>,
}

struct MonitoredRow {
    /// It holds every play up to the first that is missing.
    sequence: Sequence,
    /// The plays that arrived ahead of their turn, by position.
    early: HashMap<usize, Play>,
    /// One for each gated metric, or none.
    tests: Vec<SequentialTest>,
    bounds: Vec<BoundTest>,
    /// The plays that the tests and the bounds have counted.
    tested: usize,
}

impl MonitoredRow {
    fn gate_decision(&self) -> Option<Stop> {
        let mut decisions = self.tests.iter().map(SequentialTest::decision);
        if decisions.clone().any(|it| it == Some(Stop::Regressed)) {
            return Some(Stop::Regressed);
        }
        (!self.tests.is_empty() && decisions.all(|it| it.is_some())).then_some(Stop::Held)
    }

    /// How many more plays the gate and the bounds need at the least; `None` when they need none.
    /// One metric that regresses decides them all.
    fn fewest_more_plays(&self) -> Option<usize> {
        let undecided = self.tests.iter().filter(|test| test.decision().is_none());
        let for_gate = undecided.map(SequentialTest::fewest_more_plays).min();
        let unproved = self.bounds.iter().filter(|bound| !bound.is_proved());
        let for_bounds = unproved.map(BoundTest::fewest_more_plays).max();
        (for_gate.or(for_bounds)).filter(|_| self.gate_decision() != Some(Stop::Regressed))
    }

    fn is_testing(&self) -> bool {
        self.fewest_more_plays().is_some()
    }
}

/// The rows of one task that may stop early. Either all of them race, or none does.
pub struct Monitor {
    rows: Vec<MonitoredRow>,
    race: Option<Race>,
}

impl Monitor {
    /// Starts from a sequence for each row, and counts the plays that they already hold.
    pub fn new(metrics: &[Metric], sequences: Vec<Sequence>) -> Self {
        let declared = |name: &String| metrics.iter().find(|metric| metric.name == *name);
        let first = (sequences.first()).filter(|first| first.race && sequences.len() > 1);
        let race = first.and_then(|Sequence { gate, planned, .. }| {
            let metric = declared(gate.metrics.first()?)?;
            Some(Race::new(metric, gate.alpha, sequences.len(), *planned))
        });
        let rows = sequences.into_iter().map(|sequence| {
            let test = |metric| SequentialTest::new(&sequence, metric);
            let gated = sequence.gate.metrics.iter().filter_map(declared);
            MonitoredRow {
                tests: gated.filter_map(test).collect(),
                bounds: BoundTest::all(&sequence, metrics),
                sequence,
                early: HashMap::new(),
                tested: 0,
            }
        });
        let mut monitor = Self {
            rows: rows.collect(),
            race,
        };
        (0..monitor.rows.len()).for_each(|row| monitor.count(row));
        monitor
    }

    /// Takes the play at `position` in a row's order. The first word on a position stands.
    pub fn record(&mut self, row: usize, position: usize, play: Play) {
        let MonitoredRow {
            sequence, early, ..
        } = &mut self.rows[row];
        if (sequence.plays.len()..sequence.planned).contains(&position) {
            early.entry(position).or_insert(play);
        }
        while let Some(next) = early.remove(&sequence.plays.len()) {
            sequence.plays.push(next);
        }
        self.count(row);
    }

    fn count(&mut self, row: usize) {
        let row = &mut self.rows[row];
        while row.is_testing() && row.tested < row.sequence.plays.len() {
            let play = &row.sequence.plays[row.tested];
            row.tests.iter_mut().for_each(|test| test.count(play));
            row.bounds.iter_mut().for_each(|bound| bound.count(play));
            row.tested += 1;
        }
        if let Some(race) = &mut self.race {
            let mut next = race.counted;
            while race.count(|row| self.rows[row].sequence.plays.get(next)) {
                next += 1;
            }
        }
    }

    /// A row stops once the gate, the bounds and the race are all done with it. The gate's word
    /// comes first.
    pub fn stop(&self, row: usize) -> Option<Stop> {
        let of_race = match &self.race {
            Some(race) => Some(race.results[row]?.0),
            None => None,
        };
        let own = &self.rows[row];
        (own.gate_decision().or(of_race)).filter(|_| !own.is_testing())
    }

    /// A play may start only when it is about certain to be needed, so a high concurrency does not
    /// buy replies that the verdict never counts.
    pub fn admission(&self, row: usize, position: usize) -> Admission {
        if self.stop(row).is_some() {
            return Admission::Never;
        }
        let own = &self.rows[row];
        let for_gate = own.fewest_more_plays().map(|more| (own.tested, more));
        let racing = self
            .race
            .as_ref()
            .filter(|race| race.results[row].is_none());
        let for_race = racing.map(|race| (race.counted, race.fewest_more_plays[row]));
        let is_needed = |(counted, more): (usize, usize)| {
            // When all is counted and nothing decided, the rest makes the row whole.
            counted >= own.sequence.planned
                || position < counted.saturating_add(more.max(MIN_LOOKAHEAD))
        };
        let mut needs = for_gate.into_iter().chain(for_race).peekable();
        if needs.peek().is_none() || needs.any(is_needed) {
            Admission::Now
        } else {
            Admission::Later
        }
    }

    /// How many of the row's plays have been counted.
    pub fn counted(&self, row: usize) -> usize {
        let in_race = (self.race.as_ref())
            .map(|race| race.results[row].map_or(race.counted, |(_, after)| after));
        self.rows[row].tested.max(in_race.unwrap_or(0))
    }

    pub fn progress(&self, row: usize) -> RowProgress {
        let shares = self.rows[row].tests.iter().map(SequentialTest::progress);
        RowProgress {
            plays: self.counted(row),
            stop: self.stop(row),
            gate: shares.reduce(|a, b| [a[0].max(b[0]), a[1].min(b[1])]),
            race: self.race.as_ref().map(|race| race.progress(row)),
        }
    }

    pub fn evidence(&self, row: usize) -> Vec<Evidence> {
        (self.rows[row].tests.iter().map(SequentialTest::evidence)).collect()
    }

    /// The row's record, which holds only the plays that were counted.
    pub fn sequence(&self, row: usize) -> Sequence {
        let mut sequence = self.rows[row].sequence.clone();
        sequence.plays.truncate(self.counted(row));
        sequence.race_result = self.race_result(row);
        sequence
    }

    pub fn race_result(&self, row: usize) -> Option<Stop> {
        let (result, _) = self.race.as_ref()?.results[row]?;
        Some(result)
    }
}

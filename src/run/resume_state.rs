//! What a run takes over from the saved run that it resumes or rescores, beside the episodes.

use std::collections::{HashMap, HashSet};

use super::totals::key_of;
use crate::play::RowKey;
use crate::results::{FaultRecord, Row, Run};

/// The default is that of a new run.
#[derive(Debug, Clone, Default)]
pub struct ResumeState {
    rows: HashMap<RowKey, EarlierRow>,
    /// Whether a row that the saved run lacks plays all of its episodes.
    new_rows_play_to_end: bool,
    /// The tasks in which a race has stopped a row.
    raced_tasks: HashSet<String>,
    /// The saved run's faults, if nothing else had left episodes unfinished. They stand until those
    /// episodes are finished, so trying them again cannot make a complete run incomplete.
    standing_faults: Option<Vec<FaultRecord>>,
}

#[derive(Debug, Clone)]
struct EarlierRow {
    faults: u64,
    plays_to_end: bool,
    counted_faults: HashSet<(u32, u32)>,
}

impl ResumeState {
    pub fn of_resumed(earlier: &Run) -> Self {
        Self::new(earlier, |row| row.faults >= row.episodes_left())
    }

    /// No reply can be added to those of `source`, so each of its rows has been tried in full.
    pub fn of_rescored(source: &Run) -> Self {
        Self {
            new_rows_play_to_end: true,
            ..Self::new(source, |_| true)
        }
    }

    fn new(saved: &Run, is_tried: impl Fn(&Row) -> bool) -> Self {
        let stopped = || saved.rows.iter().filter(|row| row.stopped.is_some());
        let raced = stopped().filter(|row| row.sequence.as_ref().is_some_and(|it| it.race));
        let raced_tasks: HashSet<_> = raced.map(|row| row.task.clone()).collect();
        let mut rows = HashMap::new();
        for row in &saved.rows {
            // A stop rests on the plays as they were counted, and in a race on the other rows' too.
            let is_settled = row.stopped.is_some() || raced_tasks.contains(&row.task);
            let plays = row.sequence.iter().flat_map(|sequence| &sequence.plays);
            let faulted = plays.filter(|play| is_settled && play.new.is_none());
            let first_rounds = faulted.filter_map(|it| Some((it.case_index, *it.rounds.first()?)));
            let earlier = EarlierRow {
                faults: row.faults,
                plays_to_end: row.stopped.is_none() && is_tried(row),
                counted_faults: first_rounds.collect(),
            };
            rows.insert(key_of(row), earlier);
        }
        let has_only_faults =
            saved.rows.iter().all(is_tried) && saved.faults.iter().all(|fault| !fault.stopped);
        Self {
            rows,
            new_rows_play_to_end: false,
            raced_tasks,
            standing_faults: has_only_faults.then(|| saved.faults.clone()),
        }
    }

    /// Whether the row only fills its holes, and so must not stop early.
    pub fn plays_to_end(&self, row: &RowKey) -> bool {
        let earlier = self.rows.get(row);
        earlier.map_or(self.new_rows_play_to_end, |row| row.plays_to_end)
    }

    /// The case's index and the first round of each play that a stop has counted as a fault.
    pub fn counted_faults(&self, row: &RowKey) -> HashSet<(u32, u32)> {
        let earlier = self.rows.get(row);
        earlier.map_or_else(HashSet::new, |row| row.counted_faults.clone())
    }

    /// Once a race has stopped a row, its task goes on as a race.
    pub fn has_raced(&self, task: &str) -> bool {
        self.raced_tasks.contains(task)
    }

    /// Counts as faults the episodes that were faults before, and are still unfinished.
    pub fn keep_faults(&self, run: &mut Run) {
        let Some(standing) = &self.standing_faults else {
            return;
        };
        for row in &mut run.rows {
            let earlier = self.rows.get(&key_of(row)).map_or(0, |row| row.faults);
            let unfinished = row.planned.saturating_sub(row.episodes);
            row.faults = row.faults.max(earlier.min(unfinished));
        }
        if run.faults.iter().all(|fault| fault.player.is_none()) {
            let of_players = standing.iter().filter(|fault| fault.player.is_some());
            run.faults.extend(of_players.cloned());
        }
        for fault in &mut run.faults {
            fault.stopped = false;
        }
    }
}

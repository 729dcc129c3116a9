//! Puts what happens in a run on disk, then tells the listeners.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use tokio_util::sync::CancellationToken;

use super::budget::Ledger;
use super::disk_reserve::DiskReserve;
use super::error::EpisodeError;
use super::events::{Event, Listeners};
use super::journal::{EpisodeId, Journal, JournalLine};
use super::log::Log;
use super::totals::{Totals, key_of, set_unfinished_usage};
use crate::base::text::counted;
use crate::base::{Fault, files, locked};
use crate::play::{RowKey, Tally};
use crate::results::{Attempt, Episode, FaultRecord, FaultedRound, Run};
use crate::suite::{Job, PlannedRow};

/// Providers put request ids in their errors, so each message may differ from all others.
const MAX_FAULT_RECORDS: usize = 20;

pub struct Recorder {
    pub journal: Journal,
    pub episodes: Log,
    pub totals: Mutex<Totals>,
    pub listeners: Listeners,
    /// Cancelled when the run must end: no episode and no request starts after it.
    pub halt: CancellationToken,
    faults: Mutex<Vec<FaultRecord>>,
    finished_count: AtomicU64,
    has_lost_replies: AtomicBool,
    /// The replies that were paid for, and could not be written.
    unsaved_replies: AtomicU64,
    has_failed_to_write: AtomicBool,
    pub reserve: DiskReserve,
}

impl Recorder {
    pub fn new(
        journal: Journal,
        episodes: Log,
        totals: Totals,
        listeners: Listeners,
        halt: CancellationToken,
        reserve: DiskReserve,
    ) -> Self {
        Self {
            journal,
            episodes,
            totals: Mutex::new(totals),
            listeners,
            halt,
            faults: Mutex::default(),
            finished_count: AtomicU64::new(0),
            has_lost_replies: AtomicBool::new(false),
            unsaved_replies: AtomicU64::new(0),
            has_failed_to_write: AtomicBool::new(false),
            reserve,
        }
    }

    /// Gives the length to pass to [`Self::sync`].
    pub fn write_step(&self, line: &JournalLine<&Attempt>) -> Result<u64, EpisodeError> {
        self.write(&self.journal.log, || self.journal.append(line))
    }

    /// Returns once the first `length` bytes of one of the run's files are on disk.
    pub async fn sync(&self, log: &Log, length: u64) -> Result<(), EpisodeError> {
        let synced = log.sync_to(length).await;
        synced.map_err(|error| self.disk_failed(log.path(), &error))
    }

    pub fn count_lost_reply(&self) {
        self.unsaved_replies.fetch_add(1, Relaxed);
        self.has_lost_replies.store(true, Relaxed);
    }

    /// Once a write has failed, the room that is left goes to replies, from which a resumed run
    /// makes the episode again.
    pub fn finished(&self, id: EpisodeId, episode: &Episode) -> Result<Tally, EpisodeError> {
        if self.has_failed_to_write.load(Relaxed) {
            return Err(EpisodeError::RunStopped);
        }
        self.check_place(&self.episodes);
        if let Err(error) = self.episodes.append(episode) {
            return Err(self.disk_failed(self.episodes.path(), &error));
        }
        self.finished_count.fetch_add(1, Relaxed);
        locked(&self.journal.unfinished).finish(id);
        let added = locked(&self.totals).add(episode).cloned();
        self.listeners.emit(&Event::Finished(episode));
        Ok(added.map_err(|error| Fault(format!("internal error: {error}")))?)
    }

    /// Counts an episode that met a fault. `stopped` tells whether that stopped its model.
    pub fn faulted(&self, row: &PlannedRow, job: Job, case: &str, message: String, stopped: bool) {
        let round = job.round.number;
        let mut rounds = Vec::new();
        for key in row.keys() {
            rounds.push(FaultedRound {
                task: key.task.clone(),
                player: key.player.clone(),
                prompt: key.prompt.clone(),
                case_index: job.case_index,
                case: case.to_owned(),
                round,
            });
        }
        let row = &row.key;
        self.listeners.emit(&Event::Faulted {
            row,
            case,
            round,
            message: &message,
        });
        self.add_fault(FaultRecord {
            player: Some(row.player.clone()),
            message,
            episodes: 1,
            stopped,
            rounds,
        });
    }

    /// Works the rows out from the finished episodes, the journal, the failed requests and the faults.
    /// They must have their stops by now.
    pub fn fill(&self, run: &mut Run, ledger: &Ledger) {
        set_unfinished_usage(run, &locked(&self.journal.unfinished), |row| {
            ledger.failed(row)
        });
        let mut faults = locked(&self.faults).clone();
        faults.iter_mut().for_each(|fault| fault.rounds.sort());
        let mut by_row = HashMap::<_, u64>::new();
        for it in faults.iter().flat_map(|fault| &fault.rounds) {
            let row = RowKey::new(&it.task, &it.player, it.prompt.as_deref());
            *by_row.entry(row).or_default() += 1;
        }
        for row in &mut run.rows {
            row.faults = by_row.get(&key_of(row)).copied().unwrap_or(0);
        }
        let mut totals = locked(&self.totals);
        totals.note_uncounted(run);
        totals.fill(run);
        run.faults = faults;
        let unsaved = self.unsaved_replies.load(Relaxed);
        if unsaved > 0 {
            run.faults.push(FaultRecord::stop(format!(
                "{} could not be saved, and will have to be bought again",
                counted(unsaved, "paid reply")
            )));
        }
    }

    fn add_fault(&self, mut fault: FaultRecord) {
        let mut faults = locked(&self.faults);
        let mut of_player = faults.iter().filter(|other| other.player == fault.player);
        let is_full = !fault.stopped && of_player.clone().count() >= MAX_FAULT_RECORDS;
        if is_full && of_player.all(|other| other.message != fault.message) {
            fault.message = "other faults".to_owned();
        }
        let is_same = |other: &&mut FaultRecord| {
            other.player == fault.player && other.message == fault.message
        };
        match faults.iter_mut().find(is_same) {
            Some(same) => {
                same.episodes += fault.episodes;
                same.rounds.append(&mut fault.rounds);
            }
            None => faults.push(fault),
        }
    }

    /// Notes a cause that is no episode's fault, and that leaves the run incomplete.
    pub fn stopped(&self, message: String) {
        self.add_fault(FaultRecord::stop(message));
    }

    /// The episodes that this process has finished.
    pub fn finished_count(&self) -> u64 {
        self.finished_count.load(Relaxed)
    }

    pub fn has_lost_replies(&self) -> bool {
        self.has_lost_replies.load(Relaxed)
    }

    /// Whether the run's files are still where they were opened. If not, the run ends.
    pub fn check_folder(&self) -> bool {
        self.check_place(&self.episodes) && self.check_place(&self.journal.log)
    }

    fn check_place(&self, log: &Log) -> bool {
        let is_in_place = log.is_in_place();
        if !is_in_place {
            self.halt.cancel();
            self.has_lost_replies.store(true, Relaxed);
            self.stopped(format!(
                "the folder {} or a file in it was deleted or renamed, so the run stopped; a renamed \
                 folder has every reply, and goes on with its new name in --out",
                files::folder_of(log.path()).display()
            ));
        }
        is_in_place
    }

    /// After a failed write the run ends, but the write gets one more try in the reserved space.
    pub fn write(
        &self,
        log: &Log,
        append: impl Fn() -> io::Result<u64>,
    ) -> Result<u64, EpisodeError> {
        self.check_place(log);
        append().or_else(|error| {
            let stopped = self.disk_failed(log.path(), &error);
            append().map_err(|_| stopped)
        })
    }

    fn disk_failed(&self, path: &Path, error: &io::Error) -> EpisodeError {
        self.halt.cancel();
        self.has_failed_to_write.store(true, Relaxed);
        self.reserve.release();
        self.stopped(unwritable_message(path, error));
        EpisodeError::RunStopped
    }
}

pub fn unwritable_message(path: &Path, error: &io::Error) -> String {
    let folder = files::folder_of(path).display();
    format!("{folder} cannot be written: {error}; if the disk is full, free some space")
}

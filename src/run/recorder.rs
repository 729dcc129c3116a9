//! Puts what happens in a run on disk, then tells the listeners.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Mutex;

use tokio_util::sync::CancellationToken;

use super::events::{Event, Listeners};
use super::journal::{EpisodeId, Journal, Step};
use super::log::Log;
use super::totals::Totals;
use crate::base::{Fault, locked};
use crate::play::RowKey;
use crate::results::{Attempt, By, Episode, FaultRecord, schema};

/// Providers put request ids in their errors, so each message may differ from all others.
const MOST_FAULT_RECORDS: usize = 20;
#[cfg(target_os = "linux")]
const RESERVED_BYTES: libc::off_t = 1 << 20;

pub struct Recorder {
    pub journal: Journal,
    pub episodes: Log,
    pub totals: Mutex<Totals>,
    pub listeners: Listeners,
    /// Cancelled when the run must end: no episode and no request starts after it.
    pub halt: CancellationToken,
    faults: Mutex<Vec<FaultRecord>>,
    /// Disk space that is given back when the disk is full, for the replies then in flight.
    reserve: Mutex<Option<File>>,
}

/// The disk failed, and the run is ending.
#[derive(Debug)]
pub struct Unwritable;

impl Recorder {
    pub fn new(
        journal: Journal,
        episodes: Log,
        totals: Totals,
        listeners: Listeners,
        halt: CancellationToken,
    ) -> Self {
        Self {
            journal,
            episodes,
            totals: Mutex::new(totals),
            listeners,
            halt,
            faults: Mutex::default(),
            reserve: Mutex::default(),
        }
    }

    /// Sets disk space aside in `folder`, where the system can.
    pub fn reserve_space(&self, folder: &Path) {
        let reserve = tempfile::tempfile_in(folder).ok();
        #[cfg(target_os = "linux")]
        if let Some(file) = &reserve {
            use std::os::fd::AsRawFd;
            // SAFETY: the descriptor is open. If the call fails, there is just no reserve.
            unsafe { libc::fallocate(file.as_raw_fd(), 0, 0, RESERVED_BYTES) };
        }
        *locked(&self.reserve) = reserve;
    }

    pub fn release_space(&self) {
        locked(&self.reserve).take();
    }

    /// Returns once the reply is on disk.
    pub async fn reply(
        &self,
        episode: EpisodeId,
        by: By,
        attempt: &Attempt,
    ) -> Result<(), Unwritable> {
        let path = self.journal.path();
        let length = self.write(path, || {
            self.journal.append(episode, Step::Reply { by, attempt })
        })?;
        let synced = self.journal.sync_to(length).await;
        synced.map_err(|error| self.disk_failed(path, &error))?;
        self.listeners.emit(&Event::Replied(attempt));
        Ok(())
    }

    /// The sync of the next reply puts the move on disk too; until then nothing depends on it.
    pub fn built_in_move(&self, episode: EpisodeId, played: &str) -> Result<(), Unwritable> {
        let append = || self.journal.append(episode, Step::Move(played.to_owned()));
        self.write(self.journal.path(), append).map(drop)
    }

    /// Checks a finished episode against its schema.
    pub fn check(episode: &Episode) -> Result<(), Fault> {
        let checked = schema::EPISODE.check_written(episode);
        checked.map_err(|problem| Fault(format!("internal error: in an episode, {problem}")))
    }

    pub fn finished(
        &self,
        id: EpisodeId,
        row: &RowKey,
        episode: &Episode,
    ) -> Result<(), Unwritable> {
        self.write(self.episodes.path(), || self.episodes.append(episode))?;
        self.journal.finish(id);
        // The totals were made from the plan's rows, so they have this one.
        let _ = locked(&self.totals).add(row, episode);
        self.listeners.emit(&Event::Finished(episode));
        Ok(())
    }

    /// Counts one cause of unfinished episodes.
    pub fn fault(&self, mut fault: FaultRecord) {
        let mut faults = locked(&self.faults);
        let mut of_player = faults.iter().filter(|other| other.player == fault.player);
        let is_full = !fault.stopped && of_player.clone().count() >= MOST_FAULT_RECORDS;
        if is_full && of_player.all(|other| other.message != fault.message) {
            fault.message = "other faults".to_owned();
        }
        let is_same = |other: &&mut FaultRecord| {
            other.player == fault.player && other.message == fault.message
        };
        match faults.iter_mut().find(is_same) {
            Some(same) => same.episodes += fault.episodes,
            None => faults.push(fault),
        }
    }

    /// Notes a cause that is no episode's fault, and that leaves the run incomplete.
    pub fn stopped(&self, message: String) {
        self.fault(FaultRecord::stop(message));
    }

    pub fn take_faults(&self) -> Vec<FaultRecord> {
        std::mem::take(&mut locked(&self.faults))
    }

    /// After a failed write the run ends, but the write gets one more try in the reserved space.
    fn write(&self, path: &Path, append: impl Fn() -> io::Result<u64>) -> Result<u64, Unwritable> {
        append().or_else(|error| {
            let unwritable = self.disk_failed(path, &error);
            append().map_err(|_| unwritable)
        })
    }

    fn disk_failed(&self, path: &Path, error: &io::Error) -> Unwritable {
        self.halt.cancel();
        self.release_space();
        self.stopped(unwritable_message(path, error));
        Unwritable
    }
}

pub fn unwritable_message(path: &Path, error: &io::Error) -> String {
    let folder = crate::base::files::folder_of(path).display();
    format!("{folder} cannot be written: {error}; if the disk is full, free some space")
}

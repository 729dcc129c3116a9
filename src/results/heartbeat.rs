//! `heartbeat.jsonl`: tells a run that is being played from one whose process was killed.
//!
//! The process locks the file, so a reader on the same machine knows at once when it dies. A shared
//! file system may keep locks to one machine, so the process also touches the file, and a reader
//! elsewhere goes by its age. The run's own lock is never tried, since that could refuse a resume.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{EPISODES_FILE, JOURNAL_FILE, RUN_FILE, Tail};

const HEARTBEAT_FILE: &str = "heartbeat.jsonl";
const BEAT_INTERVAL: Duration = Duration::from_secs(10);
/// Long enough for clocks that differ a little, and for NFS, which caches a file's age for a minute.
const MAX_SILENCE: Duration = Duration::from_secs(120);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum HeartbeatLine {
    /// The first line, if the process holds the lock: the machine on which that lock can be seen.
    LockedOn(String),
    /// A fault has stopped the model of these rows, while the other rows go on.
    Stopped { rows: Vec<usize>, message: String },
}

/// Beats until it is dropped, and then removes its file.
pub struct Heartbeat {
    path: PathBuf,
    file: Arc<File>,
    /// Dropping it ends the thread that touches the file.
    _beating: mpsc::Sender<()>,
}

impl Heartbeat {
    /// For the process that has claimed the folder. A run goes on without it if it cannot be made.
    pub fn start(folder: &Path) -> Option<Self> {
        let path = folder.join(HEARTBEAT_FILE);
        // A new file, since a reader may be trying the lock of the old one.
        let _ = std::fs::remove_file(&path);
        let file = File::options().append(true).create_new(true).open(&path);
        let file = Arc::new(file.ok()?);
        let (beating, ended) = mpsc::channel();
        let touched = Arc::downgrade(&file);
        let beat = move || {
            while ended.recv_timeout(BEAT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                let _ = (touched.upgrade()).map(|file| file.set_modified(SystemTime::now()));
            }
        };
        let heartbeat = Self {
            path,
            file,
            _beating: beating,
        };
        std::thread::Builder::new().spawn(beat).ok()?;
        if let Some(machine) = this_machine().filter(|_| heartbeat.file.try_lock().is_ok()) {
            heartbeat.append(&HeartbeatLine::LockedOn(machine));
        }
        Some(heartbeat)
    }

    /// Tells readers why these rows, given by their places, get no more episodes.
    pub fn note_stopped(&self, rows: Vec<usize>, message: String) {
        self.append(&HeartbeatLine::Stopped { rows, message });
    }

    fn append(&self, line: &HeartbeatLine) {
        if let Ok(text) = serde_json::to_string(line) {
            let _ = self.file.as_ref().write_all((text + "\n").as_bytes());
        }
    }

    /// The rows that a fault has stopped, each with the reason. A row may come more than once.
    pub fn stopped_rows(folder: &Path) -> Vec<(usize, String)> {
        let mut stopped = Vec::new();
        Tail::of(folder.join(HEARTBEAT_FILE)).read(|line| {
            if let HeartbeatLine::Stopped { rows, message } = line {
                stopped.extend(rows.into_iter().map(|row| (row, message.clone())));
            }
        });
        stopped
    }

    /// Whether no process is playing the run in `folder`, whose `run.json` says `running`.
    pub fn has_ceased(folder: &Path) -> bool {
        let path = folder.join(HEARTBEAT_FILE);
        let mut is_locked_here = false;
        Tail::of(path.clone()).read(|line| {
            is_locked_here |=
                matches!(line, HeartbeatLine::LockedOn(it) if Some(&it) == this_machine().as_ref());
        });
        if is_locked_here && let Ok(file) = File::open(&path) {
            return file.try_lock_shared().is_ok();
        }
        // Earlier releases have no heartbeat, so any write is a sign of life.
        let files = [HEARTBEAT_FILE, JOURNAL_FILE, EPISODES_FILE, RUN_FILE];
        let written = files.map(|name| folder.join(name).metadata().ok()?.modified().ok());
        let silence = (written.into_iter().flatten().max()).and_then(|last| last.elapsed().ok());
        silence.is_some_and(|silence| silence > MAX_SILENCE)
    }
}

impl Drop for Heartbeat {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

/// Names the running kernel, which is what holds locks. Only Linux tells it.
fn this_machine() -> Option<String> {
    let id = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some(id.trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write_aged(path: &Path, text: &str, seconds: u64) {
        std::fs::write(path, text).unwrap();
        let file = File::options().append(true).open(path).unwrap();
        let then = SystemTime::now() - Duration::from_secs(seconds);
        file.set_modified(then).unwrap();
    }

    #[test]
    fn a_run_on_another_machine_is_judged_by_age_and_not_by_its_lock() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, line) = (folder.path(), "{\"locked_on\": \"elsewhere\"}\n");
        write_aged(&folder.join(RUN_FILE), "{}", 9000);
        for (seconds, has_ceased) in [(70, false), (130, true)] {
            write_aged(&folder.join(HEARTBEAT_FILE), line, seconds);
            assert_eq!(Heartbeat::has_ceased(folder), has_ceased, "{seconds}");
        }
    }

    #[test]
    fn a_run_with_no_heartbeat_lives_while_it_writes() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        write_aged(&folder.join(RUN_FILE), "{}", 9000);
        assert!(Heartbeat::has_ceased(folder));
        write_aged(&folder.join(JOURNAL_FILE), "", 5);
        assert!(!Heartbeat::has_ceased(folder));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn on_this_machine_the_lock_decides() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, path) = (folder.path(), folder.path().join(HEARTBEAT_FILE));
        let heartbeat = Heartbeat::start(folder).unwrap();
        let text = std::fs::read_to_string(&path).unwrap();
        write_aged(&path, &text, 9000);
        assert!(!Heartbeat::has_ceased(folder));
        drop(heartbeat);
        assert!(!path.exists());
        write_aged(&path, &text, 0);
        assert!(Heartbeat::has_ceased(folder));
    }
}

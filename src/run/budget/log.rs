//! `requests.jsonl`: the requests that may have been billed and left no reply in the run's folder.
//!
//! Under a budget it also notes each request before it is sent, so that those in flight when the
//! process is killed still count.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::{Digest, InputError};
use crate::results::{By, Lines, Usage};
use crate::run::log::{Log, sound_lines, write_lines};

pub const REQUESTS_FILE: &str = "requests.jsonl";

#[derive(Serialize, Deserialize)]
pub struct RequestLine {
    pub row: Digest,
    pub by: By,
    pub event: RequestEvent,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequestEvent {
    /// So many requests were sent. A negative number takes back one that was not billed.
    Sent(i64),
    Failed(Usage),
}

/// The file is made when it gets its first line.
pub struct RequestLog {
    path: PathBuf,
    log: Option<Log>,
}

impl RequestLog {
    /// Also returns the sound lines that are there. A new run discards them.
    pub fn open(folder: &Path, is_resumed: bool) -> Result<(Self, Vec<RequestLine>), InputError> {
        let path = folder.join(REQUESTS_FILE);
        let (mut log, mut sound) = (None, Vec::new());
        if path.exists() {
            let mut lines = Lines::<RequestLine>::open(&path)?;
            if is_resumed {
                for line in &mut lines {
                    match line {
                        Ok(line) => sound.push(line),
                        Err(error) if error.line.is_none() => return Err(error),
                        Err(_) => {}
                    }
                }
            }
            log.insert(Log::open(&path)?).keep(&lines)?;
        }
        Ok((Self { path, log }, sound))
    }

    /// A failure to write is passed over: the journal meets it too, and stops the run.
    pub fn append(&mut self, line: &RequestLine) {
        if self.log.is_none() {
            self.log = Log::open(&self.path).ok();
        }
        let _ = self.log.as_ref().map(|log| log.append(line));
    }
}

/// Gives a merged or rescored run the failed requests of the runs that it is made from.
pub fn copy_failures<'a>(
    sources: impl Iterator<Item = &'a Path>,
    out: &Path,
) -> Result<(), InputError> {
    let lines = sources.flat_map(|run| sound_lines::<RequestLine>(&run.join(REQUESTS_FILE)));
    let failures = lines.filter(|line| matches!(line.event, RequestEvent::Failed(_)));
    write_lines(&out.join(REQUESTS_FILE), failures)
}

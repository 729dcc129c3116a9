//! `requests.jsonl`: the requests that may have been billed and left no reply in the run's folder.
//!
//! Under a budget it also notes each request before it is sent, so that those in flight when the
//! process is killed still count.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::{Digest, InputError, files};
use crate::results::{By, Lines, Usage};
use crate::run::log::Log;

pub const REQUESTS_FILE: &str = "requests.jsonl";

#[derive(Serialize, Deserialize)]
pub struct RequestLine {
    pub row: Digest,
    pub by: By,
    pub event: RequestEvent,
}

impl RequestLine {
    /// What the request took, if the line is that of a failed one.
    pub fn failure(&self) -> Option<Usage> {
        match self.event {
            RequestEvent::Failed(usage) => Some(usage),
            RequestEvent::Sent(_) => None,
        }
    }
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
            while let Some(line) = is_resumed.then(|| lines.next()).flatten() {
                match line {
                    Ok(line) => sound.push(line),
                    Err(error) if error.line.is_none() => return Err(error),
                    Err(_) => {}
                }
            }
            (log.insert(Log::open(&path)?)).keep(&lines)?;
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
    let mut text = Vec::new();
    for lines in sources.flat_map(|run| Lines::<RequestLine>::open(&run.join(REQUESTS_FILE))) {
        for line in lines.flatten() {
            if let (RequestEvent::Failed(_), Ok(json)) = (&line.event, serde_json::to_vec(&line)) {
                text.extend(json.into_iter().chain(*b"\n"));
            }
        }
    }
    let path = out.join(REQUESTS_FILE);
    let write = |file: &mut dyn io::Write| file.write_all(&text);
    if text.is_empty() {
        Ok(())
    } else {
        files::write_whole(&path, write).map_err(|it| files::cannot_write(&path, &it))
    }
}

//! A file that grows by whole lines.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::{InputError, files, locked};
use crate::results::Lines;

pub struct Log {
    path: PathBuf,
    file: Arc<File>,
    /// What the file was when it was opened.
    opened: Option<Metadata>,
    /// What [`Self::claim`] locked in place of `file`.
    lock_file: Option<File>,
    /// The end of the last whole line.
    length: Mutex<u64>,
    /// How much is known to be on disk. The task that holds the lock syncs for the waiting ones too.
    synced: tokio::sync::Mutex<u64>,
}

impl Log {
    /// Opens or makes the file, and changes nothing in it.
    pub fn open(path: &Path) -> Result<Self, InputError> {
        let file = open_to_append(path).map_err(|error| files::cannot_write(path, &error))?;
        let opened = file.metadata().ok();
        let length = opened.as_ref().map_or(0, Metadata::len);
        Ok(Self {
            path: path.to_owned(),
            file: Arc::new(file),
            opened,
            lock_file: None,
            length: Mutex::new(length),
            synced: tokio::sync::Mutex::new(0),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the path still leads to the open file. Writes to a deleted file succeed unseen.
    pub fn is_in_place(&self) -> bool {
        match (self.path.metadata(), &self.opened) {
            #[cfg(unix)]
            (Ok(named), Some(open)) => {
                use std::os::unix::fs::MetadataExt;
                (named.dev(), named.ino()) == (open.dev(), open.ino())
            }
            (Err(error), _) => {
                !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
            }
            _ => true,
        }
    }

    pub fn is_empty(&self) -> bool {
        *locked(&self.length) == 0
    }

    /// Takes the file for this process, until the log is dropped or the process dies.
    /// False if another process has it.
    pub fn claim(&mut self) -> bool {
        // On Windows a lock keeps readers out too, even those of this process.
        if cfg!(windows) {
            self.lock_file = open_to_append(&self.path.with_extension("lock")).ok();
        }
        let file = self.lock_file.as_ref().unwrap_or(&self.file);
        // A file system without locks gives another error, and must not prevent a run.
        !matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock))
    }

    /// Drops a torn last line: all that follows the records which `lines` has read from this file.
    pub fn keep<T>(&self, lines: &Lines<T>) -> Result<(), InputError> {
        let cannot_write = |error| files::cannot_write(&self.path, &error);
        let length = lines.length();
        if std::mem::replace(&mut *locked(&self.length), length) != length {
            self.truncate(length).map_err(cannot_write)?;
        }
        if !lines.ends_line() {
            self.append_line(b"\n").map_err(cannot_write)?;
        }
        Ok(())
    }

    /// Adds a record, or nothing at all. Returns the length to pass to [`Self::sync_to`].
    pub fn append(&self, record: &impl Serialize) -> io::Result<u64> {
        let mut line = Vec::with_capacity(4096);
        serde_json::to_writer(&mut line, record)?;
        line.push(b'\n');
        self.append_line(&line)
    }

    pub fn append_line(&self, line: &[u8]) -> io::Result<u64> {
        let mut length = locked(&self.length);
        if let Err(error) = self.file.as_ref().write_all(line) {
            self.truncate(*length)?;
            return Err(error);
        }
        *length += line.len() as u64;
        Ok(*length)
    }

    /// Waits until the first `length` bytes are on disk. One sync serves all who wait for it.
    pub async fn sync_to(&self, length: u64) -> io::Result<()> {
        let mut synced = self.synced.lock().await;
        if *synced < length {
            let (file, written) = (Arc::clone(&self.file), *locked(&self.length));
            tokio::task::spawn_blocking(move || file.sync_data()).await??;
            *synced = written;
        }
        Ok(())
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    fn truncate(&self, length: u64) -> io::Result<()> {
        // Windows does not let a file that was opened to append be shortened.
        if cfg!(windows) {
            let file = File::options().write(true).open(&self.path)?;
            return file.set_len(length);
        }
        self.file.set_len(length)
    }
}

/// The records of a file that can be read; none if there is no such file.
pub fn sound_lines<T: DeserializeOwned>(path: &Path) -> impl Iterator<Item = T> + use<T> {
    Lines::open(path).into_iter().flatten().flatten()
}

/// Writes a whole file of records, unless there are none.
pub fn write_lines(path: &Path, records: impl Iterator<Item: Serialize>) -> Result<(), InputError> {
    let mut records = records.peekable();
    if records.peek().is_none() {
        return Ok(());
    }
    let written = files::write_whole(path, |file| {
        for record in records {
            serde_json::to_writer(&mut *file, &record)?;
            writeln!(file)?;
        }
        Ok(())
    });
    written.map_err(|error| files::cannot_write(path, &error))
}

fn open_to_append(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).append(true).create(true).open(path)
}

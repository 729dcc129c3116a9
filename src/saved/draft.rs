//! A run that is made from saved ones is built in a hidden folder, and gets its name when it is
//! whole. Half of one would refuse the same command, and a resume of it would buy replies again.

use std::io;
use std::path::{Path, PathBuf};

use super::Lock;
use crate::base::{InputError, files};
use crate::results::RUN_FILE;
use crate::run::{Log, folder};

/// Dropping it removes whatever was not published.
pub struct Draft {
    out: PathBuf,
    /// The claim on `out`, if that folder was there already.
    existing: Option<Log>,
    /// Holds the lock and the run's folder.
    hidden: PathBuf,
    _lock: Lock,
}

impl Draft {
    /// Refuses an `out` that holds a run.
    pub fn begin(out: &Path) -> Result<Self, InputError> {
        let mut existing = None;
        let hidden = if out.exists() {
            let episodes = folder::claim(out)?;
            folder::require_empty(out, &episodes, "choose another --out")?;
            existing = Some(episodes);
            out.join(".draft")
        } else {
            let name = out.file_name().unwrap_or_default().display();
            files::folder_of(out).join(format!(".{name}.draft"))
        };
        let lock = Lock::try_take(&hidden.join("lock"))?.ok_or_else(|| folder::in_use(out))?;
        let draft = Self {
            out: out.to_owned(),
            existing,
            hidden,
            _lock: lock,
        };
        draft
            .start_empty()
            .map_err(|error| files::cannot_write(&draft.folder(), &error))?;
        Ok(draft)
    }

    /// Where the run is built.
    pub fn folder(&self) -> PathBuf {
        self.hidden.join("run")
    }

    /// Gives the run its name, and returns that.
    pub fn publish(self) -> Result<PathBuf, InputError> {
        let moved = if self.existing.is_some() {
            self.move_files()
        } else {
            std::fs::rename(self.folder(), &self.out)
        };
        moved.map_err(|error| files::cannot_write(&self.out, &error))?;
        Ok(self.out.clone())
    }

    /// A process that was killed leaves its draft behind.
    fn start_empty(&self) -> io::Result<()> {
        if self.folder().exists() {
            std::fs::remove_dir_all(self.folder())?;
        }
        std::fs::create_dir(self.folder())
    }

    /// A folder that exists may hold other files or be a mount point, so it is not replaced.
    fn move_files(&self) -> io::Result<()> {
        let mut entries = self.folder().read_dir()?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_key(|entry| entry.file_name() == RUN_FILE);
        for entry in entries {
            std::fs::rename(entry.path(), self.out.join(entry.file_name()))?;
        }
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // What stays is hidden, and the next draft of this name removes it.
        let _ = std::fs::remove_dir_all(&self.hidden);
    }
}

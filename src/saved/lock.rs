//! A lock between processes that leaves no file behind.

use std::path::Path;
use std::time::Duration;

use crate::base::{InputError, files};
use crate::run::Log;

const RETRY_INTERVAL: Duration = Duration::from_millis(10);

/// Held until it is dropped or its process dies.
pub struct Lock(Log);

impl Lock {
    /// `None` if another process holds it.
    pub fn try_take(path: &Path) -> Result<Option<Self>, InputError> {
        let folder = files::folder_of(path);
        std::fs::create_dir_all(folder).map_err(|error| files::cannot_write(folder, &error))?;
        let mut file = Log::open(path)?;
        // The last holder may have removed the file since it was opened here.
        if file.claim() && file.is_in_place() {
            Ok(Some(Self(file)))
        } else {
            Ok(None)
        }
    }

    /// Waits until no other process is changing `file`, which is replaced whole and so cannot
    /// hold a lock itself.
    pub fn to_change(file: &Path) -> Result<Self, InputError> {
        let name = file.file_name().unwrap_or_default().display();
        let path = files::folder_of(file).join(format!(".{name}.lock"));
        loop {
            if let Some(lock) = Self::try_take(&path)? {
                return Ok(lock);
            }
            std::thread::sleep(RETRY_INTERVAL);
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A file that stays is taken over by the next holder.
        let _ = std::fs::remove_file(self.0.path());
    }
}

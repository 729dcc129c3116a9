//! Disk space that is set aside, and given back when the disk is full, for the replies then in flight.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Mutex;

use crate::base::{InputError, locked};
use crate::suite::{ModelIndex, Plan};

/// For the run's own record, which is written last.
const BYTES_FOR_RECORD: u64 = 1 << 20;
/// A reply can stand twice in its line: as text, and as the provider wants it back.
const SAVED_BYTES_PER_TOKEN: u64 = 8;
/// A longer cap, or none, counts as this. The replies in flight are not all of the longest kind.
const MAX_REPLY_TOKENS: u64 = 32_000;
const BYTES_PER_LINE: u64 = 2_000;

#[derive(Default)]
pub struct DiskReserve(Mutex<Option<File>>);

impl DiskReserve {
    /// Refuses a disk that lacks the room. `concurrency` has that of each model.
    pub fn set_aside(
        plan: &Plan,
        concurrency: &[usize],
        folder: &Path,
    ) -> Result<Self, InputError> {
        if plan.models.is_empty() {
            return Ok(Self::default());
        }
        let mut bytes = BYTES_FOR_RECORD;
        for (place, model) in ModelIndex::enumerate(&plan.models) {
            let tokens = model.spec.token_cap().unwrap_or(u64::MAX);
            let reply = BYTES_PER_LINE + SAVED_BYTES_PER_TOKEN * tokens.min(MAX_REPLY_TOKENS);
            bytes += reply * most_requests(plan, place).min(concurrency[place.0] as u64);
        }
        let allocated = allocate(folder, bytes);
        let failure = allocated.as_ref().err().map(io::Error::kind);
        if let Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded) = failure {
            let error = InputError::new(format!(
                "the disk lacks the {} MB that are set aside for the replies in flight",
                bytes.div_ceil(1_000_000)
            ));
            let help = "free some space, choose another --out, or lower the concurrency";
            return Err(error.help(help).in_file(folder.display()));
        }
        // Not every file system can set space aside.
        Ok(Self(Mutex::new(allocated.ok())))
    }

    pub fn release(&self) {
        locked(&self.0).take();
    }
}

/// The requests that a model could have in flight, if all of its episodes were played at once.
fn most_requests(plan: &Plan, model: ModelIndex) -> u64 {
    let tasks = plan.record.tasks.iter();
    let options = tasks.flat_map(|task| task.prompt_options.values());
    let votes = options.map(|options| options.votes).max().unwrap_or(1);
    plan.episodes_of_model(model) * u64::from(votes)
}

#[cfg(target_os = "linux")]
fn allocate(folder: &Path, bytes: u64) -> io::Result<File> {
    use std::os::fd::AsRawFd;
    let file = tempfile::tempfile_in(folder)?;
    // SAFETY: the descriptor is open.
    match unsafe { libc::fallocate(file.as_raw_fd(), 0, 0, bytes as libc::off_t) } {
        0 => Ok(file),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(not(target_os = "linux"))]
fn allocate(_folder: &Path, _bytes: u64) -> io::Result<File> {
    Err(ErrorKind::Unsupported.into())
}

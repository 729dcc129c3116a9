//! Lets `crate::fuzz` reach this layer's parsers.

use super::batch::BatchJournal;
use super::budget::RequestLog;
use super::journal::Journal;
use crate::base::locked;

/// Opens a run's folder that holds only `file`, and tells whether that file had sound lines.
pub fn journal(file: &str, bytes: &[u8]) -> Option<bool> {
    if !["journal", "batches", "requests"].contains(&file) {
        return None;
    }
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let (folder, name) = (folder.path(), format!("{file}.jsonl"));
    std::fs::write(folder.join(&name), bytes).expect("the folder can be written");
    Some(match file {
        "journal" => Journal::open(folder, |_| false, |_, _| {})
            .is_ok_and(|it| !locked(&it.unfinished).by_row().is_empty()),
        "batches" => {
            BatchJournal::open(&folder.join(name)).is_ok_and(|it| !it.open_batches().is_empty())
        }
        _ => RequestLog::open(folder, true).is_ok_and(|(_, lines)| !lines.is_empty()),
    })
}

//! Chooses a run's folder and takes it for one process.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};

use super::batch::BATCHES_FILE;
use super::budget::REQUESTS_FILE;
use super::journal::JOURNAL_FILE;
use super::log::Log;
use super::totals::key_of;
use crate::base::{InputError, files};
use crate::results::{EPISODES_FILE, RUN_FILE, Run, SEARCH_FILE, Status};

/// Whether writing to `path` would destroy the record or the paid replies of a run or a search.
pub fn is_file_of_a_run(path: &Path) -> bool {
    let names = [
        RUN_FILE,
        EPISODES_FILE,
        JOURNAL_FILE,
        REQUESTS_FILE,
        BATCHES_FILE,
    ];
    // A search's `dev` folder has a run's files, and no `run.json`.
    let is_in_search = |folder: &Path| folder.with_file_name(SEARCH_FILE).exists();
    let is_saved =
        path.with_file_name(RUN_FILE).exists() || path.parent().is_some_and(is_in_search);
    let is_search = path.ends_with(SEARCH_FILE) && path.with_file_name("dev").is_dir();
    is_search || (is_saved && names.iter().any(|name| path.ends_with(name)))
}

/// `results/SUITE`, whatever the suite's name holds.
pub fn suite_folder(suite: &str) -> PathBuf {
    let is_safe = |c: char| c.is_alphanumeric() || " -_.+".contains(c);
    let name: String = suite
        .chars()
        .take(60)
        .map(|c| if is_safe(c) { c } else { '-' })
        .collect();
    let name = name.trim_matches(['.', ' ']);
    Path::new("results").join(if name.is_empty() { "suite" } else { name })
}

/// The newest run of the same suite and shard that has unfinished episodes, or is a trial of `like`.
pub fn newest_unfinished(like: &Run) -> Result<PathBuf, InputError> {
    newest(&like.suite.name, "run", |folder| match Run::read(folder) {
        Ok(run) if is_trial_of(&run, like) => Some(run.started),
        Ok(run) if run.status == Status::Complete && run.is_whole() => None,
        Ok(run) => (run.shard == like.shard).then_some(run.started),
        // Its run.json is damaged, and the journal shows that it has not ended.
        Err(_) => {
            let written = folder.join(JOURNAL_FILE).metadata().ok()?.modified().ok()?;
            Some(DateTime::<Utc>::from(written).to_rfc3339())
        }
    })
}

/// The folder of a suite's newest unfinished run or search. `started` gives the time at which the
/// one in a folder began, if it can be resumed.
pub fn newest(
    suite: &str,
    what: &str,
    started: impl Fn(&Path) -> Option<String>,
) -> Result<PathBuf, InputError> {
    let parent = suite_folder(suite);
    let entries = parent.read_dir().into_iter().flatten().flatten();
    let unfinished = entries.filter_map(|entry| Some((started(&entry.path())?, entry.path())));
    unfinished.max().map(|(_, folder)| folder).ok_or_else(|| {
        let message = format!("{} holds no unfinished {what} to resume", parent.display());
        let help =
            format!("leave out --resume to start a new {what}, or name the folder with --out");
        InputError::new(message).help(help)
    })
}

/// Whether `--limit` left `run` with the rows of `whole`, and fewer episodes.
fn is_trial_of(run: &Run, whole: &Run) -> bool {
    let is_sharded = run.shard.is_some() || whole.shard.is_some();
    let keys = |run: &Run| Vec::from_iter(run.rows.iter().map(key_of));
    let episodes = |run: &Run| run.rows.iter().map(|row| row.planned).sum::<u64>();
    run.is_trial() && !is_sharded && keys(run) == keys(whole) && episodes(run) < episodes(whole)
}

/// Makes the folder if need be, and returns its file of episodes, whose lock is the folder's.
pub fn claim(folder: &Path) -> Result<Log, InputError> {
    if folder.join(SEARCH_FILE).exists() {
        return Err(InputError::new("this folder holds a search")
            .help("go on with it by `evalrun optimize --resume`, or choose another --out")
            .in_file(folder.display()));
    }
    std::fs::create_dir_all(folder).map_err(|error| files::cannot_write(folder, &error))?;
    let mut episodes = Log::open(&folder.join(EPISODES_FILE))?;
    if !episodes.claim() {
        return Err(in_use(folder));
    }
    Ok(episodes)
}

pub fn write_run(run: &mut Run, folder: &Path) -> Result<(), InputError> {
    let written = run.write(folder);
    written.map_err(|error| files::cannot_write(&folder.join(RUN_FILE), &error))
}

pub fn in_use(folder: &Path) -> InputError {
    InputError::new("another evalrun is using this folder")
        .help("wait for it to end, or choose another --out")
        .in_file(folder.display())
}

/// Whether anything of a run is there, even if its `run.json` is not.
pub fn holds_a_run(folder: &Path, episodes: &Log) -> bool {
    let journal = folder.join(JOURNAL_FILE).metadata();
    folder.join(RUN_FILE).exists() || !episodes.is_empty() || journal.is_ok_and(|it| it.len() > 0)
}

/// Refuses a folder that holds a run, with advice.
pub fn require_empty(folder: &Path, episodes: &Log, help: &str) -> Result<(), InputError> {
    if holds_a_run(folder, episodes) {
        let error = InputError::new("this folder already holds a run").help(help);
        return Err(error.in_file(folder.display()));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suite_name_cannot_leave_the_results_folder() {
        assert_eq!(suite_folder("../../etc"), Path::new("results/-..-etc"));
        assert_eq!(suite_folder(".."), Path::new("results/suite"));
        assert_eq!(suite_folder("été 2"), Path::new("results/été 2"));
    }

    #[test]
    fn a_run_cannot_take_the_folder_of_a_search() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(SEARCH_FILE), "{}").unwrap();
        assert!(claim(folder.path()).is_err());
        assert!(!folder.path().join(EPISODES_FILE).exists());
        assert!(claim(&folder.path().join("test")).is_ok());
    }
}

//! Finding saved results under some paths.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Saved;
use crate::analysis;
use crate::base::{InputError, files};
use crate::results::RUN_FILE;

/// Folders that hold much JSON and no results.
const SKIPPED_FOLDERS: [&str; 2] = ["node_modules", "target"];

#[derive(Debug, Default)]
pub struct Found {
    /// Each run once, however many paths lead to it.
    pub runs: Vec<Saved>,
    /// The files inside folders that could not be read.
    pub damaged: Vec<InputError>,
    visited: HashSet<PathBuf>,
}

/// Reads each file, and every result at any depth of each folder. A path that is named must be
/// sound; one damaged file in a folder does not hide the rest.
pub fn find(paths: &[PathBuf]) -> Result<Found, InputError> {
    let mut found = Found::default();
    for path in paths {
        let real = path
            .canonicalize()
            .map_err(|error| files::cannot_read(path, &error))?;
        let file = results_file(path);
        if file.is_dir() {
            found.visit(path);
        } else if found.visited.insert(results_file(&real)) {
            found.runs.push(Saved::read(&file)?.ok_or_else(|| {
                InputError::new("holds no results that evalrun knows")
                    .help("give a run, a folder of runs, or a result file of GomokuBench, LLMCheesBench or game-of-life-bench")
                    .in_file(path.display())
            })?);
        }
    }
    Ok(found)
}

/// The `run.json` of a run's folder; any other path as it is.
fn results_file(path: &Path) -> PathBuf {
    Some(path.join(RUN_FILE))
        .filter(|file| file.is_file())
        .unwrap_or_else(|| path.to_owned())
}

impl Found {
    /// The runs, each once however many folders hold a copy of it.
    pub fn without_copies(mut self) -> Vec<Saved> {
        // Of two copies the first is kept, which should be one that still has its episodes.
        self.runs
            .sort_by_cached_key(|saved| saved.episodes().is_err());
        analysis::drop_copies(&mut self.runs, |saved| &saved.run);
        self.runs
    }

    fn visit(&mut self, path: &Path) {
        let is_json = files::has_extension(path, &["json"]);
        let is_wanted = path.is_dir() || (is_json && path.is_file());
        // By its real name, so that links make no loop and no second copy.
        let is_new = |real| self.visited.insert(real);
        if !is_wanted || !path.canonicalize().is_ok_and(is_new) {
            return;
        }
        let read = if path.is_dir() {
            self.visit_folder(path)
                .map_err(|error| files::cannot_read(path, &error))
        } else {
            Saved::read(path).map(|saved| self.runs.extend(saved))
        };
        self.damaged.extend(read.err());
    }

    fn visit_folder(&mut self, folder: &Path) -> std::io::Result<()> {
        let mut entries = folder.read_dir()?.collect::<Result<Vec<_>, _>>()?;
        entries.sort_by_cached_key(|entry| entry.file_name());
        // A run's folder holds later runs if `--out` gave it the name of their suite.
        if folder.join(RUN_FILE).is_file() {
            entries.retain(|it| it.file_name() == RUN_FILE || it.path().join(RUN_FILE).is_file());
        }
        for entry in entries {
            let name = entry.file_name();
            let name = name.to_string_lossy();
            // LLMCheesBench keeps a `.live.json` beside each result, for its page.
            if !name.starts_with('.')
                && !name.ends_with(".live.json")
                && !SKIPPED_FOLDERS.contains(&&*name)
            {
                self.visit(&entry.path());
            }
        }
        Ok(())
    }
}

//! Saved results on disk: evalrun's own runs, and the result files of GomokuBench, LLMCheesBench
//! and game-of-life-bench, which become runs in memory.

mod builder;
mod find;
mod gomokubench;
pub mod layout;
mod life_bench;
mod llmcheesbench;

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;

pub use find::find;

use crate::base::{InputError, files};
use crate::games::Registry;
use crate::report::page::Archive;
use crate::results::{self, Episode, Run, run_folder};

const MAX_FILE_BYTES: u64 = 256 << 20;

/// A run, and where it is kept.
#[derive(Debug, Clone)]
pub struct Saved {
    /// Its `run.json`, or the predecessor's file.
    pub path: PathBuf,
    pub run: Run,
    /// The episodes of an imported run. evalrun's own stay on disk.
    imported: Option<Vec<Episode>>,
}

type Episodes<'a> = Box<dyn Iterator<Item = Result<Episode, InputError>> + 'a>;

impl Saved {
    /// Reads a run's `run.json` or a predecessor's result file; `None` when the file is JSON of
    /// another kind.
    pub fn read(path: &Path) -> Result<Option<Self>, InputError> {
        let saved = |run, imported| {
            let path = path.to_owned();
            Some(Self {
                path,
                run,
                imported,
            })
        };
        if path.ends_with(results::RUN_FILE) {
            return Ok(saved(Run::read(path)?, None));
        }
        let text = files::read_text(path, MAX_FILE_BYTES)?;
        let file: Value = parse(&text, "JSON").map_err(|error| error.in_file(path.display()))?;
        let has = |keys: &[&str]| keys.iter().all(|key| file.get(key).is_some());
        let is_of_chess = |name: &&str| file["benchmark"] == *name;
        let imported = if has(&["format", "status", "rows"]) {
            return Ok(saved(Run::read(path)?, None));
        } else if llmcheesbench::NAMES.iter().any(is_of_chess) {
            llmcheesbench::import(&text)
        } else if has(&["games", "summary"]) {
            gomokubench::import(&text)
        } else if has(&["models", "grid_rows"]) {
            life_bench::import(&text)
        } else {
            return Ok(None);
        };
        let (run, episodes) = imported.map_err(|error| error.in_file(path.display()))?;
        Ok(saved(run, Some(episodes)))
    }

    /// The episodes of a predecessor's file; `None` for a run of evalrun.
    pub fn imported(&self) -> Option<&[Episode]> {
        self.imported.as_deref()
    }

    /// The episodes, ready for the viewer.
    pub fn archive(&self, games: &Registry) -> Result<Archive, InputError> {
        let rules = games.known_rules(&self.run);
        match self.imported() {
            Some(episodes) => Archive::holding(&self.run, episodes, rules),
            None => Archive::open(&self.run, run_folder(&self.path), rules),
        }
    }

    pub fn episodes(&self) -> Result<Episodes<'_>, InputError> {
        Ok(match &self.imported {
            Some(episodes) => Box::new(episodes.iter().cloned().map(Ok)),
            None => Box::new(results::read_episodes(run_folder(&self.path))?),
        })
    }
}

/// Replaces `error` with a clearer one if `path` is a predecessor's result and not a run.
pub fn or_foreign(error: InputError, path: &Path) -> InputError {
    let saved = Saved::read(path).ok().flatten();
    match saved.and_then(|saved| saved.imported.and(saved.run.imported_from)) {
        Some(program) => InputError::new(format!("is a result of {program}, not a run of evalrun"))
            .help("`evalrun report` ranks it, and `evalrun serve` shows it")
            .in_file(path.display()),
        None => error,
    }
}

fn parse<T: DeserializeOwned>(text: &str, kind: &str) -> Result<T, InputError> {
    serde_json::from_str(text)
        .map_err(|error| InputError::new(format!("is not {kind}, or is damaged: {error}")))
}

//! A run that the server has open. While it is running, its rows follow its folder.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::base::{InputError, files};
use crate::games::Registry;
use crate::import::Saved;
use crate::report::page::{Archive, Findings};
use crate::results::{Run, Status, run_folder};
use crate::run::{Follower, add_mistakes};

/// A run's file, with its time and size when it was looked at.
#[derive(PartialEq)]
pub struct RunFile {
    pub path: PathBuf,
    stamp: Option<(SystemTime, u64)>,
}

impl RunFile {
    pub fn at(path: &Path) -> Self {
        let stamp = |it: Metadata| Some((it.modified().ok()?, it.len()));
        Self {
            path: path.to_owned(),
            stamp: path.metadata().ok().and_then(stamp),
        }
    }

    pub fn is_unchanged(&self) -> bool {
        *self == Self::at(&self.path)
    }
}

pub struct OpenRun {
    pub run: Run,
    pub archive: Archive,
    pub findings: Findings,
    file: RunFile,
    /// For a run that has not ended.
    pub follower: Option<Follower>,
}

impl OpenRun {
    /// `check` may refuse the run before its episodes are read.
    pub fn read(
        path: &Path,
        games: &Registry,
        check: impl Fn(&Saved) -> Result<(), InputError>,
    ) -> Result<Self, InputError> {
        let file = RunFile::at(path);
        let saved = Saved::read(path)?
            .ok_or_else(|| InputError::new("no longer holds a run").in_file(path.display()))?;
        check(&saved)?;
        let mut archive = saved.archive(games)?;
        let mut run = saved.run;
        add_mistakes(&mut run, path, games);
        let is_running = run.status == Status::Running;
        Ok(Self {
            findings: if is_running {
                Findings::default()
            } else {
                Findings::of(&run, &mut archive)
            },
            follower: Follower::of(&run, run_folder(path), archive.rules()),
            file,
            archive,
            run,
        })
    }

    /// Whether it was read from that file as it is now.
    pub fn is_of(&self, path: &Path) -> bool {
        self.file == RunFile::at(path)
    }

    /// Takes in what has been written since the last call.
    pub fn catch_up(&mut self) -> Result<(), InputError> {
        let Some(follower) = &mut self.follower else {
            return Ok(());
        };
        follower.update(&mut self.run);
        (self.archive.catch_up()).map_err(|error| files::cannot_read(&self.file.path, &error))
    }
}

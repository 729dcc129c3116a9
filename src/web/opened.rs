//! A run that the server has open. While it is running, its rows follow its folder.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::base::{InputError, files};
use crate::games::Registry;
use crate::import::Saved;
use crate::report::page::{Archive, Findings};
use crate::results::{Run, Status, run_folder};
use crate::run::{Follower, add_mistakes};

pub struct OpenRun {
    pub run: Run,
    pub archive: Archive,
    pub findings: Findings,
    /// The run's file, and how it was when it was read.
    path: PathBuf,
    stamp: Option<(SystemTime, u64)>,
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
        let stamp = stamp(path);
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
            path: path.to_owned(),
            stamp,
            archive,
            run,
        })
    }

    /// Whether it was read from that file as it is now.
    pub fn is_of(&self, path: &Path) -> bool {
        self.path == path && self.stamp == stamp(path)
    }

    /// Takes in what has been written since the last call.
    pub fn catch_up(&mut self) -> Result<(), InputError> {
        let Some(follower) = &mut self.follower else {
            return Ok(());
        };
        follower.update(&mut self.run);
        (self.archive.catch_up()).map_err(|error| files::cannot_read(&self.path, &error))
    }
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

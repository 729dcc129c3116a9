//! A run that the server has open. While it is running, its rows follow its episodes.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::base::{InputError, files};
use crate::games::Registry;
use crate::import::Saved;
use crate::report::page::{Archive, Findings};
use crate::results::{Run, Status};
use crate::run::{Totals, key_of_episode};

pub struct OpenRun {
    pub run: Run,
    pub archive: Archive,
    pub findings: Findings,
    /// The run's file, and how it was when it was read.
    path: PathBuf,
    stamp: Option<(SystemTime, u64)>,
    /// For a running run: its totals, and how many episodes they hold.
    totals: Option<(Totals, usize)>,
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
        let run = saved.run;
        let is_running = run.status == Status::Running;
        let totals = is_running.then(|| Totals::with_rules(&run, archive.rules()).ok());
        Ok(Self {
            findings: match is_running {
                true => Findings::default(),
                false => Findings::of(&run, &mut archive),
            },
            totals: totals.flatten().map(|totals| (totals, 0)),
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

    /// Takes in the episodes that have been finished since the last call.
    pub fn catch_up(&mut self) -> Result<(), InputError> {
        let Some((totals, counted)) = &mut self.totals else {
            return Ok(());
        };
        (self.archive.catch_up()).map_err(|error| files::cannot_read(&self.path, &error))?;
        let new = std::mem::replace(counted, self.archive.count())..self.archive.count();
        if new.is_empty() {
            return Ok(());
        }
        for episode in new.filter_map(|place| self.archive.episode(place).ok()) {
            totals.add(&key_of_episode(&episode), &episode)?;
        }
        totals.fill(&mut self.run);
        Ok(())
    }
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

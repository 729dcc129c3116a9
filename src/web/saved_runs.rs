//! The saved runs under a server's paths. A request names a run by its key and never by a path.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::opened::{OpenRun, RunFile};
use crate::analysis::drop_copies;
use crate::base::InputError;
use crate::games::Registry;
use crate::import::{self, Saved};
use crate::report::page::Site;
use crate::results::{EPISODES_FILE, RUN_FILE, Run, Status, run_folder};

/// Runs whose entries stay in memory.
const MAX_OPENED: usize = 8;

pub struct SavedRuns {
    games: Registry,
    /// They need not exist yet.
    roots: Vec<PathBuf>,
    /// Where the last scan found each run, by its key.
    files: HashMap<String, RunFile>,
    /// Runs that this process has made, which can be opened wherever they lie.
    unlisted: HashMap<String, PathBuf>,
    /// The one that was used last comes last.
    opened: Vec<(String, OpenRun)>,
}

impl SavedRuns {
    pub fn new(roots: Vec<PathBuf>, games: Registry) -> Self {
        Self {
            games,
            roots,
            files: HashMap::new(),
            unlisted: HashMap::new(),
            opened: Vec::new(),
        }
    }

    /// Lets the run be opened by its id. It is listed only if it also lies under a root.
    pub fn add_unlisted(&mut self, run: &Run, folder: &Path) {
        self.unlisted.insert(run.id.clone(), folder.join(RUN_FILE));
    }

    /// Looks for runs afresh, and gives those that may be shown, with notices of the rest.
    pub fn scan(&mut self) -> (Vec<Saved>, Vec<String>) {
        let (mut runs, mut notices) = (Vec::<Saved>::new(), Vec::new());
        let (mut roots, mut damaged) = (Vec::new(), Vec::new());
        for root in self.roots.iter().filter(|root| root.exists()) {
            match self.check_root(root) {
                Ok(()) => roots.push(root.clone()),
                Err(error) => damaged.push(error),
            }
        }
        match import::find(&roots) {
            Ok(found) => {
                runs = found.runs;
                damaged.extend(found.damaged);
            }
            Err(error) => damaged.push(error),
        }
        for error in damaged {
            // The cause may quote the file.
            let file = error.file.as_deref().map(Path::new);
            let outside = file.filter(|path| self.is_outside(path)).map(leads_outside);
            notices.push(format!("Skipped: {}", outside.unwrap_or(error)));
        }
        runs.retain(|saved| {
            let refusal = self.check(saved).err();
            notices.extend(refusal.iter().map(|error| format!("Skipped: {error}")));
            refusal.is_none()
        });
        drop_copies(&mut runs, |saved| &saved.run);
        let keys = Site::keys(&runs.iter().map(|saved| &saved.run).collect::<Vec<_>>());
        let files = runs.iter().map(|saved| RunFile::at(&saved.path));
        self.files = keys.into_iter().zip(files).collect();
        (runs, notices)
    }

    pub fn site(&mut self) -> Site {
        let (runs, notices) = self.scan();
        let mut runs: Vec<Run> = runs.into_iter().map(|saved| saved.run).collect();
        let keys = Site::keys(&Vec::from_iter(&runs));
        for (key, run) in keys.iter().zip(&mut runs) {
            if run.status == Status::Running
                && let Ok(Some(opened)) = self.open(key)
            {
                run.clone_from(&opened.run);
            }
        }
        Site::of(&Vec::from_iter(&runs), notices)
    }

    /// The run with this key, up to date; `None` when there is none.
    pub fn open(&mut self, key: &str) -> Result<Option<&mut OpenRun>, InputError> {
        self.unlisted.retain(|_, path| path.exists());
        let is_own = self.unlisted.contains_key(key);
        // Its folder may have been renamed, and another run may lie in its place.
        if !is_own && !self.files.get(key).is_some_and(RunFile::is_unchanged) {
            self.scan();
        }
        let listed = self.files.get(key).map(|file| &file.path);
        match self.unlisted.get(key).or(listed).cloned() {
            Some(path) => self.open_file(key, &path, is_own).map(Some),
            None => Ok(None),
        }
    }

    /// The run in `path`, up to date. It must lie under a root, unless it is this process's own.
    pub(super) fn open_file(
        &mut self,
        key: &str,
        path: &Path,
        is_own: bool,
    ) -> Result<&mut OpenRun, InputError> {
        let place = self.opened.iter().position(|(other, _)| other == key);
        let kept = place.map(|place| self.opened.remove(place).1);
        let mut opened = match kept.filter(|opened| opened.is_of(path)) {
            Some(opened) => opened,
            None if is_own => OpenRun::read(path, &self.games, |_| Ok(()))?,
            None if self.is_outside(path) => return Err(leads_outside(path)),
            None => OpenRun::read(path, &self.games, |saved| self.check(saved))?,
        };
        opened.catch_up()?;
        if self.opened.len() == MAX_OPENED {
            self.opened.remove(0);
        }
        Ok(&mut self.opened.push_mut((key.to_owned(), opened)).1)
    }

    /// A search stops at a root that is itself a damaged run, so each is tried alone first.
    fn check_root(&self, root: &Path) -> Result<(), InputError> {
        let is_run = root.is_file() || root.join(RUN_FILE).exists();
        if is_run && self.roots.len() > 1 {
            import::find(&[root.to_owned()])?;
        }
        Ok(())
    }

    fn check(&self, saved: &Saved) -> Result<(), InputError> {
        let episodes = run_folder(&saved.path).join(EPISODES_FILE);
        let episodes = saved.imported().is_none().then_some(&episodes);
        for path in episodes.into_iter().chain([&saved.path]) {
            if !path.is_file() {
                return Err(InputError::new("is missing").in_file(path.display()));
            } else if self.is_outside(path) {
                return Err(leads_outside(path));
            }
        }
        Ok(())
    }

    /// Whether a file really lies neither under a root, nor in the folder of a root that is a run's
    /// file. One that is gone does not.
    fn is_outside(&self, path: &Path) -> bool {
        let Ok(real) = path.canonicalize() else {
            return false;
        };
        !self.roots.iter().any(|root| {
            let is_beside = |folder: PathBuf| real == folder.join(EPISODES_FILE);
            root.canonicalize().is_ok_and(|root| real.starts_with(root))
                || (root.is_file() && run_folder(root).canonicalize().is_ok_and(is_beside))
        })
    }
}

fn leads_outside(path: &Path) -> InputError {
    InputError::new("is a link that leads out of the served folders").in_file(path.display())
}

//! Finding prompts, models, games and position sets by name: on disk first, then in the binary.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use include_dir::{Dir, DirEntry, include_dir};

use super::{InputError, files, locked};

static BUILT_IN: [(&str, Dir<'_>); 6] = [
    ("suites", include_dir!("$CARGO_MANIFEST_DIR/suites")),
    ("prompts", include_dir!("$CARGO_MANIFEST_DIR/prompts")),
    ("models", include_dir!("$CARGO_MANIFEST_DIR/models")),
    ("games", include_dir!("$CARGO_MANIFEST_DIR/games")),
    ("schemas", include_dir!("$CARGO_MANIFEST_DIR/schemas")),
    ("examples", include_dir!("$CARGO_MANIFEST_DIR/examples")),
];

/// The baseline of `suites/nightly.yaml`. The rest of `results/` holds runs, and is not built in.
const NIGHTLY_BASELINE: (&str, &[u8]) = (
    "results/baselines/nightly.json",
    include_bytes!("../../results/baselines/nightly.json"),
);

/// Every file built into the binary, as its path (`prompts/chess/default.j2`) and its content.
pub fn built_in_files() -> Vec<(String, &'static [u8])> {
    fn collect(folder: &str, dir: &Dir<'static>, found: &mut Vec<(String, &'static [u8])>) {
        for entry in dir.entries() {
            match entry {
                DirEntry::Dir(dir) => collect(folder, dir, found),
                DirEntry::File(file) => found.push((
                    format!("{folder}/{}", file.path().display()),
                    file.contents(),
                )),
            }
        }
    }
    let mut found = Vec::new();
    for (folder, dir) in &BUILT_IN {
        collect(folder, dir, &mut found);
    }
    let (path, content) = NIGHTLY_BASELINE;
    found.push((path.to_owned(), content));
    found
}

/// A file on disk or in the binary. It displays as the name to use in messages.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Found {
    File(PathBuf),
    BuiltIn { path: String, bytes: &'static [u8] },
}

impl Found {
    pub fn read(&self, limit: u64) -> Result<String, InputError> {
        match self {
            Self::File(path) => files::read_text(path, limit),
            Self::BuiltIn { bytes, .. } => files::read_text_from(*bytes, limit),
        }
    }
}

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::BuiltIn { path, .. } => write!(f, "{path} (built in)"),
        }
    }
}

/// The folders that hold `prompts/`, `models/`, `games/` and `suites/positions/` for one suite.
#[derive(Debug, Clone)]
pub struct Workspace {
    /// What paths are relative to.
    base: PathBuf,
    roots: Vec<PathBuf>,
    allows_programs: bool,
    consulted: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Workspace {
    /// The workspace of a suite in `folder`: that folder, its parent, then the current folder.
    pub fn around(folder: &Path) -> Self {
        let parent = match folder.file_name() {
            Some(_) => folder.parent().unwrap_or(folder).to_owned(),
            None => folder.join(".."),
        };
        Self {
            base: folder.to_owned(),
            roots: vec![folder.to_owned(), parent, PathBuf::new()],
            ..Self::current()
        }
    }

    /// The workspace of a command that has no suite file.
    pub fn current() -> Self {
        Self {
            base: PathBuf::new(),
            roots: vec![PathBuf::new()],
            allows_programs: true,
            consulted: Arc::default(),
        }
    }

    /// The same workspace, for paths that were given on the command line.
    pub fn for_command_line(&self) -> Self {
        Self {
            base: PathBuf::new(),
            ..self.clone()
        }
    }

    /// The same workspace, for settings that come from a saved run and so may start no program.
    pub fn without_programs(mut self) -> Self {
        self.allows_programs = false;
        self
    }

    pub fn allows_programs(&self) -> bool {
        self.allows_programs
    }

    /// The folders that are searched, in order. The current folder is the empty path.
    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    /// A path as the suite wrote it, made relative to the current folder.
    pub fn path(&self, written: impl AsRef<Path>) -> PathBuf {
        self.consult(self.base.join(written))
    }

    /// Finds `FOLDER/NAME.EXTENSION`, with any of the extensions.
    pub fn find(&self, folder: &str, name: &str, extensions: &[&str]) -> Option<Found> {
        let path_with = |extension| format!("{folder}/{name}.{extension}");
        let paths: Vec<String> = extensions.iter().map(path_with).collect();
        for root in &self.roots {
            let mut candidates = paths.iter().map(|path| self.consult(root.join(path)));
            if let Some(file) = candidates.find(|path| path.is_file()) {
                return Some(Found::File(file));
            }
        }
        let mut built_in = built_in_files().into_iter();
        let (path, bytes) = built_in.find(|(path, _)| paths.contains(path))?;
        Some(Found::BuiltIn { path, bytes })
    }

    /// The names that [`Self::find`] would find in `folder`, sorted.
    pub fn names(&self, folder: &str, extensions: &[&str]) -> Vec<String> {
        let on_disk = self
            .roots
            .iter()
            .filter_map(|root| root.join(folder).read_dir().ok())
            .flatten()
            .filter_map(|entry| Some(entry.ok()?.path()));
        let built_in = built_in_files()
            .into_iter()
            .map(|(path, _)| PathBuf::from(path))
            .filter(|path| path.parent() == Some(Path::new(folder)));
        let names: BTreeSet<String> = on_disk
            .chain(built_in)
            .filter(|path| {
                path.extension()
                    .is_some_and(|found| extensions.iter().any(|wanted| found == *wanted))
            })
            .filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned()))
            .collect();
        names.into_iter().collect()
    }

    /// Every path that was looked at, found or not: saving one of them can change the suite.
    pub fn consulted(&self) -> Vec<PathBuf> {
        locked(&self.consulted).iter().cloned().collect()
    }

    /// Notes a path for [`Self::consulted`].
    pub fn consult(&self, path: PathBuf) -> PathBuf {
        locked(&self.consulted).insert(path.clone());
        path
    }
}

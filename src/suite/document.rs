//! A suite before it is checked: its values, their lines, and the workspace around it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::yaml::{self, Lines};
use crate::base::files::{self, SMALL_FILE};
use crate::base::{Found, InputError, Workspace, names};
use crate::games::Registry;

const EXTENSIONS: [&str; 2] = ["yaml", "yml"];

pub struct Document {
    pub value: Value,
    /// The default of `name`.
    pub stem: String,
    /// The file's absolute path, if it is on disk.
    pub path: Option<PathBuf>,
    pub workspace: Workspace,
    /// The games that its tasks may name.
    pub games: Registry,
    /// What messages call the file; nothing when a command built the suite from its flags.
    file: Option<String>,
    lines: Lines,
}

impl Document {
    /// Reads a suite file. Where there is none, `suites/nightly.yaml` or plain `nightly` means the
    /// workspace's or the built-in suite of that name.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        let found = find(path)?;
        let (workspace, on_disk) = match &found {
            Found::File(path) => {
                let folder = path.parent().unwrap_or(Path::new(""));
                (Workspace::around(folder), Some(files::absolute(path)))
            }
            Found::BuiltIn { .. } => (Workspace::around(Path::new("suites")), None),
        };
        let text = found.read(SMALL_FILE)?;
        let (value, lines) = yaml::parse(&text).map_err(|error| error.in_file(&found))?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(Self {
            value,
            stem: stem.into_owned(),
            path: on_disk,
            games: Registry::of(&workspace),
            workspace,
            file: Some(found.to_string()),
            lines,
        })
    }

    /// A suite that a command built. Its paths are relative to the current folder.
    pub fn built(value: Value) -> Self {
        let workspace = Workspace::current();
        Self {
            value,
            stem: "benchmark".to_owned(),
            path: None,
            games: Registry::of(&workspace),
            workspace,
            file: None,
            lines: Lines::default(),
        }
    }

    /// Whether the suite came from the binary, since no file has its name.
    pub fn is_built_in(&self) -> bool {
        self.path.is_none() && self.file.is_some()
    }

    pub fn to_yaml(&self) -> Result<String, InputError> {
        yaml::to_text(&self.value)
    }

    /// How the entry of `models` with this index was written, if the suite is a file.
    pub fn lines_of_model(&self, index: usize) -> Option<&Lines> {
        self.lines.under("models")?.under(&index.to_string())
    }

    /// Gives an error about one of the suite's keys its file and line.
    pub fn locate(&self, mut error: InputError) -> InputError {
        if error.file.is_some() {
            return error;
        }
        let Some(file) = &self.file else {
            // The user wrote flags, and has no list of tasks.
            error
                .keys
                .retain(|key| key != "tasks" && key.parse::<usize>().is_err());
            return error;
        };
        error.line = self.lines.of(&error.keys);
        error.in_file(file)
    }
}

fn find(path: &Path) -> Result<Found, InputError> {
    if path.exists() && !path.is_dir() {
        return Ok(Found::File(path.to_owned()));
    }
    let workspace = Workspace::current();
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let folder = files::absolute(files::folder_of(path));
    let is_in_suites = folder == files::absolute(Path::new("suites"));
    let is_bare_name = path.as_os_str() == stem.as_ref();
    if let Some(found) = workspace.find("suites", &stem, &EXTENSIONS)
        && (is_in_suites || is_bare_name)
    {
        return Ok(found);
    }
    let suites = workspace.names("suites", &EXTENSIONS);
    let suites = suites.iter().map(|name| format!("suites/{name}.yaml"));
    let mut error = names::unknown("suite", &path.to_string_lossy(), suites);
    error.message = format!("there is no suite file {}", path.display());
    Err(error)
}

//! The file `games/NAME.toml`, which says how a game's program is started.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use tempfile::TempDir;

use crate::base::files::{self, SMALL_FILE};
use crate::base::process::Program;
use crate::base::{Found, InputError, Workspace, built_in_files, settings, toml_file};

pub const FOLDER: &str = "games";
const DEFAULT_TIMEOUT_SECONDS: f64 = 30.0;
const TOML_HELP: &str = "write a line such as: command = \"python3 my_game.py\"";

#[derive(Deserialize)]
struct Written {
    command: String,
    timeout_seconds: Option<f64>,
}

pub struct Definition {
    pub name: String,
    pub program: Program,
    /// Where the program runs.
    pub folder: PathBuf,
    /// The time for one answer, with the program's start if it is the first.
    pub timeout: Duration,
    /// Holds the files of a built-in game for as long as it may run.
    _unpacked: Option<TempDir>,
}

impl Definition {
    pub fn read(name: &str, workspace: &Workspace) -> Result<Self, InputError> {
        let missing = || InputError::new(format!("there is no file {FOLDER}/{name}.toml"));
        let found = (workspace.find(FOLDER, name, &["toml"])).ok_or_else(missing)?;
        let text = found.read(SMALL_FILE)?;
        Self::of_file(name, &found, &text, workspace)
            .map_err(|error| toml_file::locate(error, &text).in_file(&found))
    }

    fn of_file(
        name: &str,
        found: &Found,
        text: &str,
        workspace: &Workspace,
    ) -> Result<Self, InputError> {
        let written: Written = settings::read(&toml_file::read(text, TOML_HELP)?.into())?;
        let seconds = written.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        settings::within("timeout_seconds", seconds, 0.001..=86_400.0)?;
        let (folder, unpacked) = match found {
            Found::File(path) => (files::absolute(files::folder_of(path)), None),
            Found::BuiltIn { .. } => {
                let unpacked = unpack().map_err(|error| {
                    InputError::new(format!("no temporary folder can be written: {error}"))
                        .help("write the game's files out with `evalrun init`")
                })?;
                let folder = files::absolute(&unpacked.path().join(FOLDER));
                (folder, Some(unpacked))
            }
        };
        let beside = Workspace::around(&folder);
        let program = Program::find(&written.command, &beside).map_err(|mut error| {
            error.message = format!("the program of `{}` was not found", written.command);
            error.under("command")
        })?;
        // `--watch` then sees a change to the script.
        if unpacked.is_none() {
            for path in beside.consulted() {
                workspace.consult(path);
            }
        }
        Ok(Self {
            name: name.to_owned(),
            program,
            folder,
            timeout: Duration::from_secs_f64(seconds),
            _unpacked: unpacked,
        })
    }
}

fn unpack() -> std::io::Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("evalrun-").tempdir()?;
    for (name, content) in built_in_files() {
        if name.starts_with(FOLDER) {
            let path = folder.path().join(name);
            std::fs::create_dir_all(files::folder_of(&path))?;
            std::fs::write(path, content)?;
        }
    }
    Ok(folder)
}

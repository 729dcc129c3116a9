//! A scratch folder in which the binary runs as it would for a user.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub struct Project {
    folder: TempDir,
}

impl Project {
    pub fn new() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
        }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    /// Writes `models/NAME.toml` for an endpoint, with `more` lines of TOML.
    pub fn model(&self, name: &str, base_url: &str, more: &str) -> &Self {
        let toml = format!("model = \"{name}\"\nbase_url = \"{base_url}\"\n{more}\n");
        self.write(&format!("models/{name}.toml"), toml)
    }

    pub fn read(&self, relative: &str) -> String {
        std::fs::read_to_string(self.path(relative)).unwrap_or_else(|e| panic!("{relative}: {e}"))
    }

    pub fn json(&self, relative: &str) -> Value {
        serde_json::from_str(&self.read(relative)).unwrap()
    }

    /// The rows of the run in the folder `run`.
    pub fn rows(&self, run: &str) -> Vec<Value> {
        let run = self.json(&format!("{run}/run.json"));
        run["rows"].as_array().unwrap().clone()
    }

    /// The episodes of the run in the folder `run`, by task, player, prompt, case and round.
    pub fn episodes(&self, run: &str) -> Vec<Value> {
        let lines = self.read(&format!("{run}/episodes.jsonl"));
        let mut episodes: Vec<Value> = lines
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        episodes.sort_by_cached_key(|episode| {
            let names = ["task", "player", "prompt"].map(|key| episode[key].to_string());
            (
                names,
                ["case_index", "round"].map(|key| episode[key].as_u64()),
            )
        });
        episodes
    }

    /// The binary with these arguments, split as a shell would. It gets no variable but `PATH`,
    /// so that no test can reach a key or a cache of the person who runs it.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(binary());
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(self.folder.path())
            .stdin(Stdio::null())
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("EVALRUN_CACHE_DIR", self.path("cache"));
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }
}

/// What a command did.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.all());
        self
    }

    /// Asserts that standard output or standard error holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.all().contains(text), "no `{text}` in:\n{}", self.all());
        self
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|e| panic!("{e}:\n{}", self.all()))
    }
}

/// The binary under test: Cargo's own, unless `EVALRUN_TEST_BINARY` names an optimised one.
pub fn binary() -> String {
    std::env::var("EVALRUN_TEST_BINARY").unwrap_or(env!("CARGO_BIN_EXE_evalrun").to_owned())
}

/// A file of the repository.
pub fn repository(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// A file of the reference data, which only ignored tests may use.
pub fn reference_data(relative: &str) -> PathBuf {
    let path = repository("../shared/data").join(relative);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

//! The folder and the endpoint of one row, and the commands that run there.

use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::endpoint::Endpoint;
use crate::peers::{self, Peer};
use crate::process::{self, Cost};

pub const THIS_BUILD: &str = env!("CARGO_BIN_EXE_evalrun");

pub struct Scratch {
    folder: TempDir,
    pub endpoint: Endpoint,
}

impl Scratch {
    /// The folder is under `target`, since `/tmp` may be memory, where a sync costs nothing.
    pub fn new() -> Result<Self> {
        std::fs::create_dir_all(peers::home())?;
        Ok(Self {
            folder: TempDir::with_prefix_in("scratch-", peers::home())?,
            endpoint: Endpoint::start()?,
        })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl ToString) -> Result<()> {
        Ok(std::fs::write(self.path(name), content.to_string())?)
    }

    pub fn read(&self, name: &str) -> Result<String> {
        std::fs::read_to_string(self.path(name)).with_context(|| format!("cannot read {name}"))
    }

    pub fn read_json(&self, name: &str) -> Result<Value> {
        serde_json::from_str(&self.read(name)?).with_context(|| format!("{name} is not JSON"))
    }

    /// Writes `NAME.toml`, for a model of the endpoint.
    pub fn model_file(&self, name: &str) -> Result<String> {
        let (file, url) = (format!("{name}.toml"), &self.endpoint.url);
        self.write(&file, format!("model = \"{name}\"\nbase_url = \"{url}\"\n"))?;
        Ok(file)
    }

    pub fn evalrun(&self, words: &str) -> Command {
        self.command(THIS_BUILD, words)
    }

    pub fn peer(&self, peer: &Peer, program: &str, words: &str) -> Command {
        let mut command = self.command(peer.programs().join(program), words);
        command.env(
            "PATH",
            format!("{}:/usr/bin:/bin", peer.programs().display()),
        );
        command
    }

    /// A script of `drivers/`, in the peer's Python.
    pub fn driver(&self, peer: &Peer, script: &str) -> Command {
        let drivers = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/peers/drivers");
        let mut command = self.peer(peer, "python", "");
        command.arg(drivers.join(script));
        command
    }

    /// Runs a command that must succeed. What it prints is then in the file `stdout`.
    pub fn run(&self, command: &mut Command) -> Result<Cost> {
        self.run_to_exit(0, command)
    }

    pub fn run_to_exit(&self, expected: i32, command: &mut Command) -> Result<Cost> {
        command.stdout(File::create(self.path("stdout"))?);
        command.stderr(File::create(self.path("stderr"))?);
        let measured = process::measure(command);
        let (cost, code) = measured.with_context(|| format!("cannot run {command:?}"))?;
        ensure!(
            code == Some(expected),
            "{command:?} exited with {code:?}:\n{}{}",
            self.read("stdout")?,
            self.read("stderr")?
        );
        Ok(cost)
    }

    /// Runs a command that must succeed, and must send exactly so many requests.
    pub fn run_asking(&self, requests: usize, command: &mut Command) -> Result<Cost> {
        self.endpoint.take_traffic();
        let cost = self.run(command)?;
        let sent = self.endpoint.take_traffic().requests;
        ensure!(
            sent == requests,
            "{command:?} sent {sent} requests, not {requests}"
        );
        Ok(cost)
    }

    /// No key, proxy, setting or cache of the user's reaches a command.
    pub fn command(&self, program: impl AsRef<OsStr>, words: &str) -> Command {
        let mut command = Command::new(program);
        command.args(words.split_whitespace()).stdin(Stdio::null());
        command.env_clear().env("HOME", self.folder.path());
        command.current_dir(self.folder.path());
        command
    }
}

//! The flags that several chess commands take.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::base::{InputError, Seed, Workspace, files};
use crate::cli::{output, overwrite};
use crate::games::chess::engine::{Engine, EngineSettings, Engines};
use crate::games::chess::mates;
use crate::games::chess::positions::{self, Loaded};
use crate::play::{Context, Positions};

#[derive(clap::Args)]
#[command(next_help_heading = "Engine")]
pub struct EngineFlags {
    /// The UCI engine's command [default: stockfish]
    #[arg(long, env = "LLMCHEESBENCH_ENGINE", value_name = "COMMAND")]
    engine: Option<String>,
    /// Nodes for one search [default: 300000, unless another limit is given]
    #[arg(long, value_name = "N")]
    nodes: Option<u64>,
    /// The depth of one search
    #[arg(long, value_name = "PLIES")]
    depth: Option<u32>,
    /// The time for one search; results then differ from run to run
    #[arg(long, value_name = "MS")]
    movetime: Option<u32>,
    /// Threads for one search [default: 1]
    #[arg(long, value_name = "N")]
    threads: Option<u32>,
    /// The size of the hash table [default: 16]
    #[arg(long, value_name = "MB")]
    hash: Option<u32>,
    /// How many moves one search scores [default: all]
    #[arg(long, value_name = "N")]
    multipv: Option<u32>,
}

impl EngineFlags {
    /// `None` when neither a flag nor the variable speaks of an engine.
    pub fn settings(&self) -> Option<EngineSettings> {
        let settings = EngineSettings {
            path: self.engine.clone().filter(|path| !path.is_empty()),
            nodes: self.nodes,
            depth: self.depth,
            movetime: self.movetime,
            threads: self.threads,
            hash: self.hash,
            multipv: self.multipv,
            ..EngineSettings::default()
        };
        (settings != EngineSettings::default()).then_some(settings)
    }

    pub async fn open(&self) -> Result<Engine, InputError> {
        let settings = self.settings().unwrap_or_default();
        let engine = Engines::default()
            .open(&settings, &Workspace::current())
            .await;
        engine.map_err(|error| as_flag(error, ("path", "engine")))
    }
}

#[derive(clap::Args)]
pub struct PositionFlags {
    /// The position set
    #[arg(long, value_name = "NAME", default_value = "classic")]
    set: String,
    /// A position file, in place of a set
    #[arg(long, conflicts_with = "set")]
    file: Option<String>,
    /// Only the positions with these ids
    #[arg(long, value_name = "ID,ID", value_delimiter = ',')]
    positions: Option<Vec<String>>,
}

impl PositionFlags {
    pub fn wanted(&self) -> Positions {
        let ids = self
            .positions
            .iter()
            .flatten()
            .map(|id| id.trim().to_owned());
        let ids: Vec<String> = ids.filter(|id| !id.is_empty()).collect();
        Positions {
            set: self.file.is_none().then(|| self.set.clone()),
            file: self.file.clone(),
            ids: (!ids.is_empty()).then_some(ids),
            ..Positions::default()
        }
    }

    pub fn load(&self) -> Result<Loaded, InputError> {
        load(&self.wanted()).map_err(|error| as_flag(error, ("ids", "positions")))
    }
}

pub fn load(wanted: &Positions) -> Result<Loaded, InputError> {
    let workspace = &Workspace::current();
    if !positions::names_mates(wanted, workspace) {
        return positions::load(wanted, workspace, Seed::new(0), None);
    }
    // These are the puzzles of a suite that gives no seed.
    let context = Context {
        seed: Seed::new(0).with("chess"),
        workspace,
        rounds: None,
        limit: None,
        split: None,
    };
    mates::load(wanted.clone(), context)
}

/// Names the flag in place of a suite's key. They have the same name, but for `renamed`.
fn as_flag(mut error: InputError, renamed: (&str, &str)) -> InputError {
    if let Some(key) = error.keys.first().filter(|_| error.file.is_none()) {
        error.keys = vec![format!(
            "--{}",
            if key == renamed.0 { renamed.1 } else { key }
        )];
    }
    error
}

#[derive(clap::Args)]
pub struct OutFlag {
    /// The file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
}

impl OutFlag {
    /// Finds out before minutes of search whether their result could be saved.
    pub fn check(&self) -> Result<(), InputError> {
        let try_folder = |path: &Path| {
            if path.is_dir() {
                return Err(io::ErrorKind::IsADirectory.into());
            }
            std::fs::create_dir_all(files::folder_of(path))?;
            tempfile::tempfile_in(files::folder_of(path)).map(drop)
        };
        match &self.out {
            // Such as /dev/stdout.
            Some(path) if path.exists() && !path.is_file() && !path.is_dir() => Ok(()),
            Some(path) => {
                overwrite::check("--out", path, &[])?;
                try_folder(path).map_err(|error| files::cannot_write(path, &error))
            }
            None => Ok(()),
        }
    }

    /// Writes the result, and says that `what` went to the file.
    pub fn write(
        &self,
        what: &str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), InputError> {
        let Some(path) = &self.out else {
            return output::raw(write);
        };
        overwrite::check("--out", path, &[])?;
        files::write_whole(path, write).map_err(|error| files::cannot_write(path, &error))?;
        output::note(format!("Wrote {what} to {}.", path.display()));
        Ok(())
    }
}

//! The peers, installed by name at fixed versions under `target/peers`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::process::succeed;

pub struct Peer {
    pub name: &'static str,
    registry: Registry,
    packages: &'static [&'static str],
}

enum Registry {
    Pip,
    Npm,
}

pub const PROMPTFOO: Peer = Peer {
    name: "promptfoo",
    registry: Registry::Npm,
    packages: &["node@22.23.3", "promptfoo@0.126.0"],
};
pub const INSPECT: Peer = Peer::pip("Inspect", &["inspect-ai==0.3.298", "openai==3.76.1"]);
pub const GOMOKUBENCH: Peer = Peer::pip("GomokuBench", &["gomokubench==0.1.10", NUMPY]);
pub const LIFE_BENCH: Peer = Peer::pip("game-of-life-bench", &["game-of-life-bench==0.1.1", NUMPY]);
pub const LLMCHEESBENCH: Peer = Peer::pip("LLMCheesBench", &["llmcheesbench==0.1.0"]);
const NUMPY: &str = "numpy==2.4.6";

/// `target/peers`
pub fn home() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("peers")
}

impl Peer {
    const fn pip(name: &'static str, packages: &'static [&'static str]) -> Self {
        Self {
            name,
            registry: Registry::Pip,
            packages,
        }
    }

    fn folder(&self) -> PathBuf {
        home().join(self.name.to_lowercase())
    }

    /// The folder of its programs, and of the Python or Node that runs them.
    pub fn programs(&self) -> PathBuf {
        self.folder().join(match self.registry {
            Registry::Pip => "bin",
            Registry::Npm => "node_modules/.bin",
        })
    }

    pub fn install(&self) -> Result<()> {
        let (folder, wanted) = (self.folder(), self.packages.join(" "));
        let receipt = folder.join("installed.txt");
        if std::fs::read_to_string(&receipt).is_ok_and(|installed| installed == wanted) {
            return Ok(());
        }
        eprintln!("Installing {wanted} in {}", folder.display());
        std::fs::create_dir_all(&folder)?;
        let mut install = match self.registry {
            Registry::Pip => {
                succeed(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
                let mut pip = Command::new(self.programs().join("pip"));
                pip.args(["install", "--quiet", "--disable-pip-version-check"]);
                pip
            }
            Registry::Npm => {
                let mut npm = Command::new("npm");
                npm.args(["install", "--loglevel=error", "--no-audit", "--no-fund"]);
                // Other packages' install scripts download browsers and runtimes that nothing here uses.
                npm.args(["--ignore-scripts", "--prefix"]).arg(&folder);
                npm
            }
        };
        succeed(install.args(self.packages))?;
        if let Registry::Npm = self.registry {
            // The `node` package gets its binary from its install script.
            let mut npm = Command::new("npm");
            succeed(
                npm.args(["rebuild", "node", "--silent", "--prefix"])
                    .arg(&folder),
            )?;
        }
        Ok(std::fs::write(receipt, wanted)?)
    }
}

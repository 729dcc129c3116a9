//! `evalrun merge`

use std::path::PathBuf;

use super::gate::GateFlags;
use super::run::conclude;
use super::{Exit, command_line, output};
use crate::base::InputError;
use crate::games::Registry;
use crate::results::Baseline;
use crate::saved::{self, Merged};

/// Join a suite's shards into one run, and apply the gate
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  evalrun suites/nightly.yaml --shard 1/2 --out shards/1
  evalrun suites/nightly.yaml --shard 2/2 --out shards/2
  evalrun merge shards/* --out results/whole")]
pub struct Args {
    /// Every shard's folder, or its run.json
    #[arg(required = true, value_name = "RUN")]
    shards: Vec<PathBuf>,
    /// The folder of the merged run
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Print run.json in place of the table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    gate: GateFlags,
}

pub fn run(args: Args) -> Result<Exit, InputError> {
    let baseline = args.gate.baseline.as_deref();
    // A mistyped path must not cost the user the folder that --out names.
    baseline.map(Baseline::read).transpose()?;
    let games = Registry::built_in();
    match saved::merge(&args.shards, &args.out, args.gate.overrides(), &games)? {
        Merged::Whole(finished) => Ok(conclude(&finished, args.json, &args.gate, false)),
        Merged::Unfinished(shards) => {
            for (shard, folder) in shards {
                let folder = command_line::quoted(&folder);
                output::error(format!(
                    "shard {shard} in {folder} is unfinished, so nothing was merged\n  \
                     help: run its suite with --shard {shard} --out {folder} --resume, and merge again"
                ));
            }
            Ok(Exit::Incomplete)
        }
    }
}

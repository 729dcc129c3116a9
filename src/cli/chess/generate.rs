//! `evalrun chess generate`

use super::flags::{EngineFlags, OutFlag};
use super::{incomplete, progress};
use crate::base::text::counted;
use crate::base::{InputError, cores};
use crate::cli::Exit;
use crate::games::chess::generate::generate;
use crate::games::chess::positions::set::{self, Header};

/// Mine a new position set, with its answer key, from engine self-play
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  evalrun chess generate --seed 7301 --count 60 --out suites/positions/private.json")]
pub struct Args {
    /// The same seed and engine give the same set; `core` has seed 1
    #[arg(long, value_name = "N")]
    seed: u64,
    /// The number of positions, which take the six categories in turn
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    count: u32,
    #[command(flatten)]
    out: OutFlag,
    /// Searches at once; the set does not depend on it [default: the cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    workers: Option<u16>,
    #[command(flatten)]
    engine: EngineFlags,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let Args { seed, count, .. } = args;
    args.out.check()?;
    let engine = args.engine.open().await?;
    if !engine.gives_several_lines() {
        return Err(
            InputError::new("the engine has no MultiPV option, which mining needs")
                .help("use one that has it, such as Stockfish"),
        );
    }
    let workers = args.workers.map_or_else(cores, usize::from);
    let bar = progress(count as usize);
    let mined = generate(&engine, seed, count as usize, workers, || bar.inc(1)).await;
    drop(bar);
    let entries = match mined {
        Ok(entries) => entries,
        Err(fault) => return incomplete(fault),
    };
    let header = Header {
        description: Some(format!(
            "Mined by `evalrun chess generate --seed {seed} --count {count}`."
        )),
        engine: Some(engine.record()),
    };
    args.out.write(&counted(count, "position"), |out| {
        set::write(out, &header, &entries)
    })?;
    Ok(Exit::Passed)
}

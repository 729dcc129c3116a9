//! `evalrun chess analyze`

use std::path::Path;

use super::flags::{self, EngineFlags, OutFlag};
use super::{for_each, incomplete};
use crate::base::text::counted;
use crate::base::{Fault, InputError};
use crate::cli::{Exit, output};
use crate::games::chess::engine::Engine;
use crate::games::chess::positions::{TestPosition, set};
use crate::games::chess::{board, scoring};
use crate::play::Positions;

/// The loss in centipawns up to which a new search agrees with a key's top move.
const AGREEMENT: i32 = 50;

/// Write a position set with an answer key: an engine's score for every legal move
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun chess analyze mine.fen --out suites/positions/mine.json
  evalrun chess analyze core --compare --nodes 1200000 --multipv 1")]
pub struct Args {
    /// A position file, or the name of a set
    positions: String,
    #[command(flatten)]
    out: OutFlag,
    /// Write nothing, and count how often the engine agrees with the set's own key
    #[arg(long, conflicts_with = "out")]
    compare: bool,
    #[command(flatten)]
    engine: EngineFlags,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let mut wanted = Positions::default();
    if args.positions.contains(['.', '/']) || Path::new(&args.positions).is_file() {
        wanted.file = Some(args.positions.clone());
    } else {
        wanted.set = Some(args.positions.clone());
    }
    let mut loaded = flags::load(&wanted)?;
    let refuse = |cause, help| Err(InputError::new(cause).help(help).in_file(&args.positions));
    if loaded.entries.iter().any(TestPosition::is_puzzle) {
        return refuse(
            "puzzles hold their own answers",
            "name the file in a suite as it is",
        );
    }
    if args.compare && loaded.entries.iter().any(|entry| entry.key.is_none()) {
        return refuse(
            "a position has no key to compare with",
            "leave out --compare to write one",
        );
    }
    args.out.check()?;
    let engine = args.engine.open().await?;
    if args.compare {
        return compare(&engine, &loaded.entries).await.or_else(incomplete);
    }
    let key = async |entry: &TestPosition| engine.key(&entry.history()).await;
    let keys = match for_each(&loaded.entries, key).await {
        Ok(keys) => keys,
        Err(fault) => return incomplete(fault),
    };
    for (entry, key) in loaded.entries.iter_mut().zip(keys) {
        entry.key = Some(key);
    }
    loaded.header.engine = Some(engine.record());
    let what = counted(loaded.entries.len(), "position");
    args.out.write(&what, |out| {
        set::write(out, &loaded.header, &loaded.entries)
    })?;
    Ok(Exit::Passed)
}

async fn compare(engine: &Engine, entries: &[TestPosition]) -> Result<Exit, Fault> {
    let disagreement = async |entry: &TestPosition| {
        let (history, Some(key)) = (entry.history(), &entry.key) else {
            return Ok(None);
        };
        let analysis = engine.analyze(&history).await?;
        let rated = engine.rate(&history, key.best().first).await?;
        let loss = scoring::loss(analysis.best().score, rated.score);
        let [old, new] =
            [key.best(), analysis.best()].map(|line| board::san(&entry.position, line.first));
        let id = &entry.id;
        let told = format!("{id}: the key's {old} is {loss} centipawns worse than {new}");
        Ok((loss > AGREEMENT).then_some(told))
    };
    let found = for_each(entries, disagreement).await?;
    let disagreements: Vec<String> = found.into_iter().flatten().collect();
    disagreements.iter().for_each(output::say);
    let agreed = entries.len() - disagreements.len();
    output::say(format!(
        "The engine plays the key's top move, or rates it within {AGREEMENT} centipawns, in {agreed} of {} ({:.1}%).",
        counted(entries.len(), "position"),
        100.0 * agreed as f64 / entries.len() as f64
    ));
    Ok(Exit::Passed)
}

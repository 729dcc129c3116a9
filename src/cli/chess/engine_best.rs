//! `evalrun chess engine-best`

use serde_json::{Value, json};

use super::flags::{EngineFlags, PositionFlags};
use super::{for_each, incomplete};
use crate::base::{InputError, text};
use crate::cli::{Exit, output};
use crate::games::chess::analysis::{Analysis, SHOWN_LINES};
use crate::games::chess::judgement::ShownLine;
use crate::games::chess::positions::TestPosition;
use crate::games::chess::{board, scoring};

/// Show the best moves of positions: the set's key, or with an engine flag a new search
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun chess engine-best --positions tactic_pin,mate_net
  evalrun chess engine-best --file mine.epd --engine stockfish --depth 20")]
pub struct Args {
    #[command(flatten)]
    positions: PositionFlags,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    engine: EngineFlags,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let loaded = args.positions.load()?;
    let entries = &loaded.entries;
    let keys: Option<Vec<Analysis>> = entries
        .iter()
        .map(|entry| Some(entry.key.as_ref()?.top(SHOWN_LINES)))
        .collect();
    let (judge, analyses) = match (keys, args.engine.settings()) {
        (Some(keys), None) => (loaded.header.engine.unwrap_or_default(), keys),
        _ => {
            let engine = args.engine.open().await?;
            let top = async |entry: &TestPosition| {
                Ok(engine
                    .analyze(&entry.history())
                    .await?
                    .top(engine.shown_lines()))
            };
            match for_each(entries, top).await {
                Ok(analyses) => (engine.record(), analyses),
                Err(fault) => return incomplete(fault),
            }
        }
    };
    let shown = entries.iter().zip(&analyses).map(|(entry, analysis)| {
        let position = entry.history().position().clone();
        let lines = analysis
            .lines()
            .iter()
            .map(|line| ShownLine::of(&position, line));
        (&entry.id, board::fen(&position), lines.collect::<Vec<_>>())
    });
    if args.json {
        let positions: Value = shown
            .map(|(id, fen, lines)| json!({"id": id, "fen": fen, "lines": lines}))
            .collect();
        output::json(&json!({"engine": judge, "positions": positions}))?;
        return Ok(Exit::Passed);
    }
    output::note(format!("Engine: {}", json!(judge)));
    for (id, fen, lines) in shown {
        output::say(format!("{}  {fen}", text::one_line(id)));
        for line in lines {
            let score = scoring::display(line.score);
            output::say(format!(
                "  {:<7} {:<5} {score:>7}  {}",
                line.san,
                line.first,
                line.pv_san.join(" ")
            ));
        }
    }
    Ok(Exit::Passed)
}

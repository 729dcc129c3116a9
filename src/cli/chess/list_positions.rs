//! `evalrun chess list-positions`

use serde_json::{Value, json};

use super::flags::PositionFlags;
use crate::base::{InputError, text};
use crate::cli::{Exit, output};
use crate::games::chess::board;

/// List the positions of a set or a file, as a player gets them
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun chess list-positions
  evalrun chess list-positions --set core --json")]
pub struct Args {
    #[command(flatten)]
    positions: PositionFlags,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit, InputError> {
    let entries = args.positions.load()?.entries;
    let listed = entries.iter().map(|entry| {
        let position = entry.history().position().clone();
        (entry, board::side_to_move(&position), board::fen(&position))
    });
    if args.json {
        let describe = listed.map(|(entry, side, fen)| {
            json!({"id": entry.id, "categories": entry.categories, "weight": entry.weight,
                   "rating": entry.rating(), "side": side, "fen": fen})
        });
        output::json(&describe.collect::<Value>())?;
        return Ok(Exit::Passed);
    }
    let lengths = entries.iter().map(|entry| entry.id.chars().count());
    let width = lengths.max().unwrap_or(0).min(40);
    output::raw(|out| {
        for (entry, side, fen) in listed {
            let categories = entry.categories.join(" ");
            let (id, categories) = (text::one_line(&entry.id), text::one_line(&categories));
            writeln!(
                out,
                "{id:<width$}  {categories:<10}  {:<4}  {side}  {fen}",
                entry.weight
            )?;
        }
        Ok(())
    })?;
    Ok(Exit::Passed)
}

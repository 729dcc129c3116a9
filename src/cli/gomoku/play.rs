//! `evalrun gomoku play`

use serde_json::json;

use super::{BoardFlags, levels};
use crate::base::InputError;
use crate::cli::{Exit, play};
use crate::games::gomoku::Level;
use crate::suite::Document;

/// Play against a built-in level in the terminal
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun gomoku play
  evalrun gomoku play --rules renju --ai-level master --player white")]
pub struct Args {
    /// Your colour. Black moves first
    #[arg(long, value_name = "COLOR", default_value = "black")]
    #[arg(ignore_case = true, value_parser = ["black", "white"])]
    player: String,
    /// Let the computer start, which gives you White
    #[arg(long)]
    ai_first: bool,
    /// The opponent
    #[arg(long, value_name = "LEVEL", default_value = "standard")]
    #[arg(ignore_case = true, value_parser = levels())]
    ai_level: Level,
    /// The seed of the level's coin tosses [default: a new one for each game]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    board: BoardFlags,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let (color, mark) = if args.ai_first || args.player.eq_ignore_ascii_case("white") {
        ("white", " (O)")
    } else {
        ("black", " (X)")
    };
    let task = json!({"game": "gomoku", "opponent": args.ai_level.name(), "openings": "empty"});
    let document = Document::built(json!({"tasks": [args.board.added_to(task)]}));
    play::play(&document, None, Some(color), mark, args.seed).await
}

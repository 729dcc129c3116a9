//! `evalrun gomoku play`

use std::io::{self, BufRead, Read};

use serde_json::json;

use super::{BoardFlags, levels};
use crate::base::{Fault, InputError, Seed, Workspace};
use crate::cli::{Exit, output};
use crate::games::gomoku::{Gomoku, Level};
use crate::play::{Context, Game, Limits, Plugin, Referee, Round, Seat};
use crate::results::{Attempt, By, Color};

const LONGEST_LINE: u64 = 4096;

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
    let color = match args.ai_first || args.player.eq_ignore_ascii_case("white") {
        true => Color::White,
        false => Color::Black,
    };
    let seed = Seed::new((args.seed).unwrap_or_else(|| getrandom::u64().unwrap_or_default()));
    let level = args.ai_level.name();
    let settings = (args.board).added_to(json!({"opponent": level, "openings": "empty"}));
    let context = Context {
        seed,
        workspace: &Workspace::current(),
        rounds: None,
        limit: None,
    };
    let game = Gomoku.open(&settings, context).await?;
    let symbol = if color == Color::Black { 'X' } else { 'O' };
    output::say(format!("You are {color} ({symbol}), against {level}."));
    match play(game.as_ref(), color, seed).await {
        Ok(()) => Ok(Exit::Passed),
        Err(fault) => {
            output::error(fault);
            Ok(Exit::Incomplete)
        }
    }
}

async fn play(game: &dyn Game, color: Color, seed: Seed) -> Result<(), Fault> {
    let round = Round {
        number: 1,
        color: Some(color),
    };
    let mut referee = Referee::new(&*game.rules(), game.case(0), round, Limits::default())?;
    while let Some(turn) = referee.turn() {
        if turn == By::Opponent {
            let seed = seed.numbered(referee.turns().len() as u64);
            let chosen =
                (game.choose(Seat::Opponent, referee.case(), referee.state(), seed)).await?;
            referee.play(&chosen).map_err(|illegal| Fault(illegal.0))?;
            output::say(format!("The computer plays {chosen}."));
            continue;
        }
        output::say(format!("\n{}\n", referee.state().diagram()));
        if !take_move(&mut referee) {
            output::say("You left the game.");
            return Ok(());
        }
    }
    let verdict = match referee.end().and_then(|end| end.winner) {
        None => "It is a draw.",
        Some(winner) if winner == color => "You win.",
        Some(_) => "The computer wins.",
    };
    output::say(format!("\n{}\n\n{verdict}", referee.state().diagram()));
    Ok(())
}

/// Asks until a move is played. Returns false when the person quits or the input ends.
fn take_move(referee: &mut Referee) -> bool {
    loop {
        let form = referee.state().form();
        output::say(format!("Your move: {form}, or q to quit."));
        let Some(line) = read_line() else {
            return false;
        };
        let words: Vec<&str> = line.split_whitespace().collect();
        let reply = match words[..] {
            [] => continue,
            [word] if ["q", "quit", "exit"].contains(&word.to_lowercase().as_str()) => {
                return false;
            }
            // People often type a space for the comma.
            [column, row] if !line.contains(',') => format!("{column},{row}"),
            _ => line,
        };
        let attempt = Attempt {
            reply,
            ..Attempt::default()
        };
        match referee.submit(attempt) {
            Ok(()) => return true,
            Err(rejection) => output::say(format!("Not played: {}.", rejection.message)),
        }
    }
}

fn read_line() -> Option<String> {
    let (mut input, mut line) = (io::stdin().lock(), Vec::new());
    (input
        .by_ref()
        .take(LONGEST_LINE)
        .read_until(b'\n', &mut line))
    .ok()?;
    if line.len() as u64 == LONGEST_LINE && !line.ends_with(b"\n") {
        input.skip_until(b'\n').ok()?;
    }
    (!line.is_empty()).then(|| String::from_utf8_lossy(&line).into_owned())
}

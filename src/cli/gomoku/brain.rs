//! `evalrun gomoku brain`

use std::io::{self, BufRead, Write};

use super::levels;
use crate::base::{InputError, Seed};
use crate::cli::{Exit, output};
use crate::games::gomoku::{Brain, Level};

/// No command is this long, and the rest of a longer line is dropped.
const MAX_LINE_BYTES: usize = 4096;

/// Be an engine for any Gomocup manager, speaking the Piskvork protocol
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  printf 'START 15\\nBEGIN\\nEND\\n' | evalrun gomoku brain --ai-level hard")]
pub struct Args {
    /// The level that plays
    #[arg(long, value_name = "LEVEL", default_value = "master")]
    #[arg(ignore_case = true, value_parser = levels())]
    ai_level: Level,
    /// The seed of the level's coin tosses
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

pub fn run(args: Args) -> Result<Exit, InputError> {
    let mut brain = Brain::new(args.ai_level, Seed::new(args.seed));
    output::raw(|out| converse(&mut brain, io::stdin().lock(), out))?;
    Ok(Exit::Passed)
}

/// CR, LF, CRLF and the end of the input all end a line.
fn converse(brain: &mut Brain, input: impl BufRead, out: &mut dyn Write) -> io::Result<()> {
    let mut line = Vec::new();
    for byte in input.bytes().map_while(Result::ok).chain([b'\n']) {
        if !matches!(byte, b'\r' | b'\n') {
            line.extend((line.len() < MAX_LINE_BYTES).then_some(byte));
            continue;
        }
        if let Some(reply) = brain.answer(&String::from_utf8_lossy(&line)) {
            writeln!(out, "{reply}")?;
            out.flush()?;
        }
        if brain.has_ended() {
            break;
        }
        line.clear();
    }
    Ok(())
}

//! `evalrun life score`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use super::{Scored, SettingFlags};
use crate::base::{InputError, files};
use crate::cli::{Exit, output};
use crate::games::life::{Board, Pattern, Settings};

/// Room for the largest board as indented JSON.
const MAX_BYTES: u64 = 4 << 20;

/// Score a board from a JSON, RLE or plaintext file
#[derive(clap::Args)]
#[command(after_help = "\
JSON and rows of digits are a whole board, and give its size. An RLE or plaintext pattern is put in
the middle of the board, which grows past 8 by 8 if it must. Flags win over what a file states.

Examples:
  evalrun life score glider.rle
  evalrun life score acorn.rle --rows 64 --cols 64 --max-steps 10000 --json
  echo '{\"board\": [[0,1,0],[0,1,0],[0,1,0]]}' | evalrun life score --topology bounded")]
pub struct Args {
    /// The file; without one, or with `-`, standard input
    file: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingFlags,
    /// Print JSON: score, period, repeat_from, live_cells, the settings and the board
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit, InputError> {
    args.settings.over(Settings::default())?;
    let file = args.file.as_deref().filter(|file| file.as_os_str() != "-");
    if args.file.is_none() && io::stdin().is_terminal() {
        return Err(InputError::new("there is no board to score")
            .help("name a file, or pipe a board to standard input"));
    }
    let (text, source) = match file {
        Some(file) => (
            files::read_text(file, MAX_BYTES),
            file.display().to_string(),
        ),
        None => (
            files::read_text_from(io::stdin(), MAX_BYTES),
            "standard input".to_owned(),
        ),
    };
    let scored = text
        .and_then(|text| score(&Pattern::parse(&text)?, &args.settings))
        .map_err(|error| error.in_file(source))?;
    if args.json {
        output::json(&scored)?;
    } else {
        output::say(scored);
    }
    Ok(Exit::Passed)
}

fn score(pattern: &Pattern, flags: &SettingFlags) -> Result<Scored, InputError> {
    let settings = flags.over(stated_by(pattern))?;
    let board = if pattern.is_whole {
        pattern.cells.clone()
    } else {
        pattern.centred(settings.rows, settings.cols)?
    };
    let help = advice(&board, &settings);
    Scored::new(board, settings).map_err(|error| error.help(help))
}

/// The default settings, with what the file states or needs.
fn stated_by(pattern: &Pattern) -> Settings {
    let defaults = Settings::default();
    let (height, width) = (pattern.cells.rows(), pattern.cells.cols());
    let (rows, cols) = pattern.size.unwrap_or(if pattern.is_whole {
        (height, width)
    } else {
        (height.max(defaults.rows), width.max(defaults.cols))
    });
    Settings {
        rows,
        cols,
        rule: pattern.rule.unwrap_or(defaults.rule),
        topology: pattern.topology.unwrap_or(defaults.topology),
        ..defaults
    }
}

/// What to do if the board is refused.
fn advice(board: &Board, settings: &Settings) -> &'static str {
    if (board.rows(), board.cols()) == (settings.rows, settings.cols) {
        "give --max-live-fraction 1 to score it anyway"
    } else {
        "leave out --rows and --cols, or draw it with `.` and `O` to have it put in the middle"
    }
}

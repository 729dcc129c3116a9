//! Position sets and users' position files. A file's format is told from its content.

mod epd;
mod lichess;
mod lines;
mod pgn;
mod rating_bands;
mod selection;
pub mod set;
mod test_position;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use self::lichess::Columns;
use self::lines::Lines;
use self::selection::Selection;
pub use self::test_position::{Answer, TestPosition};
use super::board::History;
use super::mates;
use crate::base::{Found, InputError, Seed, Workspace, files, names};
use crate::play::Positions;
use crate::results::Level;

pub const DEFAULT_SET: &str = "core";
const FOLDER: &str = "suites/positions";
const EXTENSIONS: [&str; 6] = ["json", "epd", "fen", "pgn", "csv", "csv.zst"];
/// Our own format is read whole; the others are streamed.
const MAX_SET_BYTES: u64 = 256 << 20;
/// The lines that may stand above a table's header.
const MAX_TITLES: usize = 10;
const FORMATS: &str = "give one FEN or EPD a line, unfinished games in PGN, a Lichess puzzle CSV, or a position set in JSON";

/// The positions that a task plays.
#[derive(Debug, Default)]
pub struct Loaded {
    pub header: set::Header,
    pub entries: Vec<TestPosition>,
    pub categories: Vec<String>,
    /// Only an adaptive task has any.
    pub levels: Vec<Level>,
}

/// Reads and narrows the positions. An error lies in their file, or under a key of `positions`.
pub fn load(
    wanted: &Positions,
    workspace: &Workspace,
    seed: Seed,
    limit: Option<usize>,
) -> Result<Loaded, InputError> {
    let source = locate(wanted, workspace)?;
    let mut selection = Selection::new(wanted, seed, limit);
    let bytes: Box<dyn Read> = match &source {
        Found::BuiltIn { bytes, .. } => Box::new(*bytes),
        Found::File(path) => open(path)?,
    };
    let header = read(bytes, &mut selection).map_err(|error| error.in_file(&source))?;
    selection.finish(header)
}

/// Whether the set is `mates`, which no file holds. A user's own set of that name comes first.
pub fn names_mates(wanted: &Positions, workspace: &Workspace) -> bool {
    wanted.set.as_ref().is_some_and(|name| {
        name.eq_ignore_ascii_case(mates::SET) && workspace.find(FOLDER, name, &EXTENSIONS).is_none()
    })
}

/// Calls `each` with every game of a PGN file, or with the first `limit` positions of any other.
pub fn for_each_game(
    file: &str,
    workspace: &Workspace,
    limit: usize,
    mut each: impl FnMut(History),
) -> Result<(), InputError> {
    let path = existing(file, workspace)?;
    let in_file = |error: InputError| error.in_file(path.display());
    if let (Format::Pgn, text) = recognize(open(&path)?).map_err(in_file)? {
        let offer = |_, game| {
            each(game);
            Ok(())
        };
        return pgn::read(text, offer).map_err(in_file);
    }
    let all = Positions {
        file: Some(file.to_owned()),
        ..Positions::default()
    };
    let loaded = load(&all, workspace, Seed::new(0), Some(limit))?;
    for entry in loaded.entries {
        each(entry.history());
    }
    Ok(())
}

fn existing(file: &str, workspace: &Workspace) -> Result<PathBuf, InputError> {
    let path = workspace.path(file);
    if !path.exists() {
        return Err(
            InputError::new(format!("the file {} does not exist", path.display()))
                .help("a path in a suite is relative to the suite's folder")
                .under("file"),
        );
    }
    Ok(path)
}

fn open(path: &Path) -> Result<Box<dyn Read>, InputError> {
    let file = File::open(path).map_err(|error| files::cannot_read(path, &error))?;
    Ok(Box::new(file))
}

fn locate(wanted: &Positions, workspace: &Workspace) -> Result<Found, InputError> {
    if let Some(file) = &wanted.file {
        return existing(file, workspace).map(Found::File);
    }
    let name = wanted.set.as_deref().unwrap_or(DEFAULT_SET);
    workspace.find(FOLDER, name, &EXTENSIONS).ok_or_else(|| {
        let mut sets = workspace.names(FOLDER, &EXTENSIONS);
        sets.push(mates::SET.to_owned());
        let error = names::unknown("position set", name, sets);
        if name.contains(['.', '/']) {
            error.help(format!("for a file, write `positions: {{file: {name}}}`"))
        } else {
            error.under("set")
        }
    })
}

enum Format {
    Set,
    Pgn,
    Lines,
}

/// The format of a file, and its text.
fn recognize(source: Box<dyn Read>) -> Result<(Format, impl Read), InputError> {
    let unreadable = |error: io::Error| InputError::new(format!("cannot be read: {error}"));
    let mut source = BufReader::new(source);
    files::refuse_archive(source.fill_buf().map_err(unreadable)?)?;
    // Lichess's archive opens with a skippable frame, and not with zstd's own number.
    let bytes: Box<dyn Read> = match source.buffer() {
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(zstd::Decoder::with_buffer(source).map_err(unreadable)?)
        }
        _ => Box::new(source),
    };
    let mut text = files::decoded(bytes);
    let mut start = Vec::new();
    (text.by_ref().take(4096).read_to_end(&mut start)).map_err(unreadable)?;
    let head = String::from_utf8_lossy(&start);
    // A table's cell may quote a game, so what comes first decides: a game or a FEN.
    let is_telling = |line: &&str| pgn::opens_game(line) || line.matches('/').count() >= 7;
    let format = match head.split(['\n', '\r']).find(is_telling) {
        Some(line) if pgn::opens_game(line) => Format::Pgn,
        _ if head.trim_start().starts_with('{') => Format::Set,
        _ => Format::Lines,
    };
    Ok((format, io::Cursor::new(start).chain(text)))
}

fn read(source: Box<dyn Read>, selection: &mut Selection<'_>) -> Result<set::Header, InputError> {
    let mut header = set::Header::default();
    match recognize(source)? {
        (Format::Set, text) => {
            header = set::read(&files::read_text_from(text, MAX_SET_BYTES)?, selection)?
        }
        (Format::Lines, text) => read_lines(text, selection)?,
        (Format::Pgn, text) => pgn::read(text, |line, game| {
            match TestPosition::new(None, game.position().clone()) {
                Ok(entry) => selection.offer(line, entry),
                // A game that ended in mate or stalemate leaves no move to find.
                Err(_) => Ok(()),
            }
        })?,
    }
    if selection.is_unused() {
        return Err(InputError::new("holds no position").help(FORMATS));
    }
    Ok(header)
}

fn read_lines(text: impl Read, selection: &mut Selection<'_>) -> Result<(), InputError> {
    let mut table: Option<Columns> = None;
    // The lines before the first position, with their numbers. Only a table may have such titles.
    let mut titles: Vec<(usize, String)> = Vec::new();
    let refuse = |(number, title): &(usize, String)| {
        epd::read(title)
            .map(drop)
            .map_err(|error| error.help(FORMATS).at_line(*number))
    };
    Lines::new(text).for_each(|number, line| {
        if table.is_none() && selection.is_unused() {
            table = Columns::with_header(line);
            if table.is_some() {
                return Ok(());
            }
            table = Columns::with_row(line);
            if table.is_none() && !lichess::looks_like_fen(line) && titles.len() < MAX_TITLES {
                titles.push((number, line.to_owned()));
                return Ok(());
            }
            // With no header, a line of several cells is a damaged row.
            let is_title = |title: &str| table.is_some_and(|table| table.is_one_cell(title));
            titles
                .iter()
                .filter(|(_, title)| !is_title(title))
                .try_for_each(refuse)?;
        }
        match table {
            Some(table) => table.read(number, line, selection),
            None => selection.offer(number, epd::read(line)?),
        }
    })?;
    titles
        .first()
        .filter(|_| table.is_none())
        .map_or(Ok(()), refuse)
}

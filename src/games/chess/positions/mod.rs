//! Position sets and users' position files. A file's format is told from its content.

mod entry;
mod epd;
mod lichess;
mod lines;
mod selection;
pub mod set;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

pub use self::entry::{Answer, Entry};
use self::lichess::Table;
use self::lines::Lines;
use self::selection::Selection;
use crate::base::{Found, InputError, Seed, Workspace, files, names};
use crate::play::Positions;

pub const DEFAULT_SET: &str = "core";
const FOLDER: &str = "suites/positions";
const EXTENSIONS: [&str; 5] = ["json", "epd", "fen", "csv", "csv.zst"];
/// Our own format is read whole; the others are streamed.
const LARGEST_SET: u64 = 256 << 20;
/// The lines that may stand above a table's header.
const MOST_TITLES: usize = 10;

/// The positions that a task plays.
#[derive(Debug)]
pub struct Loaded {
    pub header: set::Header,
    pub entries: Vec<Entry>,
    pub categories: Vec<String>,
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
    let header = match &source {
        Found::BuiltIn { bytes, .. } => read(*bytes, &mut selection),
        Found::File(path) => {
            let file = File::open(path).map_err(|error| files::cannot_read(path, &error))?;
            read(file, &mut selection)
        }
    };
    let header = header.map_err(|error| error.in_file(&source))?;
    let (entries, categories) = selection.finish()?;
    Ok(Loaded {
        header,
        entries,
        categories,
    })
}

fn locate(wanted: &Positions, workspace: &Workspace) -> Result<Found, InputError> {
    if let Some(file) = &wanted.file {
        let path = workspace.path(file);
        if !path.exists() {
            return Err(
                InputError::new(format!("the file {} does not exist", path.display()))
                    .help("a path in a suite is relative to the suite's folder")
                    .under("file"),
            );
        }
        return Ok(Found::File(path));
    }
    let name = wanted.set.as_deref().unwrap_or(DEFAULT_SET);
    workspace.find(FOLDER, name, &EXTENSIONS).ok_or_else(|| {
        let error = names::unknown("position set", name, workspace.names(FOLDER, &EXTENSIONS));
        match name.contains(['.', '/']) {
            true => error.help(format!("for a file, write `positions: {{file: {name}}}`")),
            false => error.under("set"),
        }
    })
}

fn read(source: impl Read, selection: &mut Selection<'_>) -> Result<set::Header, InputError> {
    let unreadable = |error: io::Error| InputError::new(format!("cannot be read: {error}"));
    let mut source = BufReader::new(source);
    // Lichess's archive opens with a skippable frame, and not with zstd's own number.
    let bytes: Box<dyn Read> = match source.fill_buf().map_err(unreadable)? {
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(zstd::Decoder::with_buffer(source).map_err(unreadable)?)
        }
        _ => Box::new(source),
    };
    let mut text = files::decoded(bytes);
    let mut start = Vec::new();
    (text.by_ref().take(4096).read_to_end(&mut start)).map_err(unreadable)?;
    let whole = start.as_slice().chain(text);
    let header = if start.trim_ascii_start().starts_with(b"{") {
        set::read(&files::read_text_from(whole, LARGEST_SET)?, selection)?
    } else {
        read_lines(whole, selection)?;
        set::Header::default()
    };
    if selection.is_unused() {
        return Err(InputError::new("holds no position").help(FORMATS));
    }
    Ok(header)
}

const FORMATS: &str = "give one FEN or EPD a line, a Lichess puzzle CSV, or a position set in JSON";

fn read_lines(text: impl Read, selection: &mut Selection<'_>) -> Result<(), InputError> {
    let mut table: Option<Table> = None;
    // The lines before the first position, with their numbers. Only a table may have such titles.
    let mut titles: Vec<(usize, String)> = Vec::new();
    let refuse = |(number, title): &(usize, String)| {
        epd::read(title)
            .map(drop)
            .map_err(|error| error.help(FORMATS).at_line(*number))
    };
    Lines::new(text).for_each(|number, line| {
        if table.is_none() && selection.is_unused() {
            table = Table::with_header(line);
            if table.is_some() {
                return Ok(());
            }
            table = Table::with_row(line);
            if table.is_none() && !lichess::looks_like_fen(line) && titles.len() < MOST_TITLES {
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
            None => selection.offer_entry(number, epd::read(line)?),
        }
    })?;
    titles
        .first()
        .filter(|_| table.is_none())
        .map_or(Ok(()), refuse)
}

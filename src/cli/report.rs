//! `evalrun report`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Exit, game_report, output};
use crate::analysis::{self, Leaderboard, Ranking};
use crate::base::{InputError, files};
use crate::games::Registry;
use crate::import::{self, Saved};
use crate::report::{self, Section, Table, page};

/// Rank the players of saved runs
#[derive(clap::Args)]
#[command(after_help = "\
Only rows that met the same cases under the same settings share a table. Of several runs of one
row, the latest counts.

Examples:
  evalrun report
  evalrun report results/nightly benchmarks --out leaderboard.csv")]
pub struct Args {
    /// Runs, folders of runs, or result files of GomokuBench, LLMCheesBench and game-of-life-bench [default: results]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The form of the report [default: by the extension of --out, else a table]
    #[arg(long, value_enum, ignore_case = true)]
    pub format: Option<Format>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    pub json: bool,
    /// Write the report to a file
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Table,
    #[value(alias = "md")]
    Markdown,
    Json,
    Csv,
    Html,
}

pub fn run(args: Args) -> Result<Exit, InputError> {
    let runs = args.find(&["results"])?;
    let mut board = rank(&runs);
    if board.tables.is_empty() {
        return Err(args.nothing_found("run", &["results"]));
    }
    // A predecessor's results keep the order and the figures that it gave them.
    let is_imported = |table: &Ranking| table.imported_from.is_some();
    (board.tables.iter_mut().filter(|table| is_imported(table))).for_each(game_report::rerank);
    let layout = |table: &Ranking| game_report::columns(table).filter(|_| is_imported(table));
    let format = args.format().unwrap_or(Format::Table);
    emit(args.out.as_deref(), |out| {
        write(&runs, &board, format, &layout, out)
    })
}

impl Args {
    /// The format that the flags ask for, by its name or by the file's extension.
    pub fn format(&self) -> Option<Format> {
        let extension = self.out.as_ref().and_then(|out| out.extension()?.to_str());
        let by_extension = extension.and_then(|name| clap::ValueEnum::from_str(name, true).ok());
        self.format
            .or(self.json.then_some(Format::Json))
            .or(by_extension)
    }

    /// The results under the paths or, with none given, under those of `usual` that exist.
    pub fn find(&self, usual: &[&str]) -> Result<Vec<Saved>, InputError> {
        let usual: Vec<PathBuf> = usual
            .iter()
            .map(PathBuf::from)
            .filter(|path| path.exists())
            .collect();
        let found = import::find(if self.paths.is_empty() {
            &usual
        } else {
            &self.paths
        })?;
        for error in found.damaged {
            output::warning(format!("left out: {error}"));
        }
        let out = self.out.as_ref().and_then(|out| out.canonicalize().ok());
        match found
            .runs
            .iter()
            .find(|saved| out.is_some() && saved.path.canonicalize().ok() == out)
        {
            Some(saved) => Err(InputError::new("holds results, and is never overwritten")
                .help("give --out another name")
                .in_file(saved.path.display())),
            None => Ok(found.runs),
        }
    }

    pub fn nothing_found(&self, what: &str, usual: &[&str]) -> InputError {
        let given: Vec<String> = self
            .paths
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        let places = if given.is_empty() {
            usual.join(" or ")
        } else {
            given.join(" or ")
        };
        InputError::new(format!("there is no complete {what} in {places}"))
            .help("run a suite first, or name the folders that hold the results")
    }
}

pub fn rank(runs: &[Saved]) -> Leaderboard {
    let board = analysis::leaderboard(runs.iter().map(|saved| &saved.run));
    board.warnings.iter().for_each(output::warning);
    board
}

/// `layout` may choose the columns of a table in a terminal or in Markdown.
pub fn write(
    runs: &[Saved],
    board: &Leaderboard,
    format: Format,
    layout: &dyn Fn(&Ranking) -> Option<Table>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let sections = |form: fn(&Section) -> String| -> Vec<String> {
        report::leaderboard(board, layout)
            .iter()
            .map(form)
            .collect()
    };
    match format {
        Format::Table => out.write_all(sections(Section::text).join("\n").as_bytes()),
        Format::Markdown => writeln!(out, "{}", sections(Section::markdown).concat().trim_end()),
        Format::Json => write_json(board, out),
        Format::Csv => report::csv(board, out),
        Format::Html => {
            let readable = runs.iter().filter_map(|saved| {
                let left_out = |error| output::warning(format!("left out: {error}"));
                shown(saved).map_err(left_out).ok()
            });
            page::write_site(&mut readable.collect::<Vec<_>>(), out)
        }
    }
}

/// A saved run, ready for the viewer.
pub fn shown(saved: &Saved) -> Result<page::Shown<'_>, InputError> {
    Ok(page::Shown {
        run: &saved.run,
        archive: saved.archive(&Registry::built_in())?,
        verdicts: page::verdicts(&saved.run),
    })
}

pub fn write_json(value: &impl serde::Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

/// Writes to the file, or to standard output.
pub fn emit(
    file: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<Exit, InputError> {
    match file {
        Some(file) => {
            files::write_whole(file, write).map_err(|error| files::cannot_write(file, &error))?;
            output::note(format!("Wrote {}.", file.display()));
        }
        None => output::raw(write)?,
    }
    Ok(Exit::Passed)
}

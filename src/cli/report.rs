//! `evalrun report`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Exit, output, overwrite};
use crate::analysis::{self, Leaderboard};
use crate::base::{InputError, files};
use crate::games::Registry;
use crate::import::{self, Saved, layout};
use crate::report::{self, Section, page};
use crate::results::{Status, run_folder};
use crate::run::{Follower, add_mistakes};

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

/// Saved runs with their leaderboard.
pub struct Report {
    pub runs: Vec<Saved>,
    pub board: Leaderboard,
    /// A warning for each file that could not be read.
    damaged: Vec<String>,
}

pub fn run(args: Args) -> Result<Exit, InputError> {
    let report = args.rank(&["results"], None)?;
    let format = args.format().unwrap_or(Format::Table);
    emit(args.out.as_deref(), |out| report.write(format, out))
}

impl Args {
    pub fn named_format(&self) -> Option<Format> {
        self.format.or(self.json.then_some(Format::Json))
    }

    /// The format that the flags ask for, by its name or by the file's extension.
    pub fn format(&self) -> Option<Format> {
        let extension = self.out.as_ref().and_then(|out| out.extension()?.to_str());
        let by_extension = extension.and_then(|name| clap::ValueEnum::from_str(name, true).ok());
        self.named_format().or(by_extension)
    }

    /// Ranks the results under the paths or, with none given, under those of `usual` that exist.
    /// With `game`, it takes only that game's rows, in the order of its predecessor.
    pub fn rank(&self, usual: &[&str], game: Option<&str>) -> Result<Report, InputError> {
        let mut paths = self.paths.clone();
        if paths.is_empty() {
            paths.extend(usual.iter().map(PathBuf::from));
        }
        let places = either(&paths);
        paths.retain(|path| !self.paths.is_empty() || path.exists());
        let found = import::find(&paths)?;
        if let Some(out) = &self.out {
            overwrite::check("--out", out, &found.runs)?;
        }
        let damaged: Vec<_> = found.damaged.iter().map(left_out).collect();
        let mut runs = found.without_copies();
        runs.iter_mut().for_each(catch_up);
        if let Some(game) = game {
            runs.retain_mut(|Saved { run, .. }| {
                run.ranked_by = layout::ranked_by(game);
                run.rows.retain(|row| row.game == game);
                !run.rows.is_empty()
            });
        }
        let board = analysis::leaderboard(runs.iter().map(|saved| &saved.run));
        damaged.iter().for_each(output::warning);
        board.warnings.iter().for_each(output::warning);
        let has_stopped_row = |saved: &Saved| saved.run.rows.iter().any(|it| it.stopped.is_some());
        if board.tables.is_empty() && !runs.iter().any(has_stopped_row) {
            let what = game.map_or("run".to_owned(), |game| format!("{game} result"));
            return Err(
                InputError::new(format!("there is no complete {what} in {places}"))
                    .help("run a suite first, or name the folders that hold the results"),
            );
        }
        Ok(Report {
            runs,
            board,
            damaged,
        })
    }
}

impl Report {
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let sections = || report::leaderboard(&self.board, layout::columns);
        match format {
            Format::Table => out.write_all(Section::all_text(&sections()).as_bytes()),
            Format::Markdown => {
                writeln!(out, "{}", Section::all_markdown(&sections()).trim_end())
            }
            Format::Json => output::write_json(&self.board, out),
            Format::Csv => report::csv(&self.board, out),
            Format::Html => self.write_page(out),
        }
    }

    fn write_page(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut notices = self.damaged.clone();
        let mut pages = Vec::new();
        for saved in &self.runs {
            let archive = saved.archive(&Registry::built_in()).or_else(|error| {
                // A run without its episodes is still ranked, as in every other format.
                output::warning(notices.push_mut(left_out(&error)));
                page::Archive::holding(&saved.run, &[], Default::default())
            });
            let archive = archive.map_err(io::Error::other)?;
            pages.push(page::PageRun::new(&saved.run, archive));
        }
        page::write_site(&mut pages, notices, out)
    }
}

/// The paths as a message names them.
pub fn either(paths: &[PathBuf]) -> String {
    let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    names.join(" or ")
}

/// Gives a run that has not ended the rows and the cost that its folder holds by now, and one of an
/// earlier release its mistakes.
fn catch_up(Saved { run, path, .. }: &mut Saved) {
    if run.status == Status::Running {
        let rules = Registry::built_in().known_rules(run);
        if let Some(mut follower) = Follower::of(run, run_folder(path), &rules) {
            follower.update(run);
        }
    }
    add_mistakes(run, path, &Registry::built_in());
}

fn left_out(error: &InputError) -> String {
    format!("left out: {error}")
}

/// A saved run, ready for the viewer.
pub fn shown(saved: &Saved) -> Result<page::PageRun<'_>, InputError> {
    let archive = saved.archive(&Registry::built_in())?;
    Ok(page::PageRun::new(&saved.run, archive))
}

/// Writes to the file, or to standard output.
pub fn emit(
    file: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<Exit, InputError> {
    match file {
        Some(file) => {
            files::write_with(file, write)?;
            output::note(format!("Wrote {}.", file.display()));
        }
        None => output::raw(write)?,
    }
    Ok(Exit::Passed)
}

//! `evalrun gomoku report`, `chess report` and `life leaderboard`: the report for one game, in the
//! columns and the order of its predecessor.

use super::Exit;
use super::report::{self, Format, Report, emit};
use crate::base::InputError;

pub const USUAL_PATHS: [&str; 2] = ["results", "benchmarks"];

/// Rank this game's saved results, its predecessor's included
#[derive(clap::Args)]
#[group(id = "GameReport")]
#[command(
    mut_arg("paths", |arg| arg.help("Runs, result files, or folders of them [default: results and benchmarks]")),
    mut_arg("format", |arg| arg.help("The form of the report")),
    about = "Rank this game's saved results, its predecessor's included",
    after_help = "\
Only rows that met the same cases under the same settings share a table. Of several runs of one
row, the latest counts.

Examples:
  evalrun gomoku report
  evalrun chess report benchmarks --format csv
  evalrun life leaderboard --out leaderboard.json"
)]
pub struct Args {
    #[command(flatten)]
    pub report: report::Args,
}

impl Args {
    pub fn rank(&self, game: &str) -> Result<Report, InputError> {
        self.report.rank(&USUAL_PATHS, Some(game))
    }
}

pub fn run(args: &Args, game: &str) -> Result<Exit, InputError> {
    let report = args.rank(game)?;
    let format = args.report.format().unwrap_or(Format::Markdown);
    emit(args.report.out.as_deref(), |out| report.write(format, out))
}

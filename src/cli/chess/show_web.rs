//! `evalrun chess show-web`

use std::path::PathBuf;

use crate::base::InputError;
use crate::base::files::has_extension;
use crate::cli::report::{emit, shown};
use crate::cli::{Exit, serve};
use crate::import;
use crate::report::page::{self, REPORT_FILE};
use crate::results::RUN_FILE;

/// Write a result's page beside it, and serve it
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  evalrun chess show-web benchmarks/gpt-5.5.json")]
pub struct Args {
    /// A run, or a result file of LLMCheesBench
    file: PathBuf,
    /// Where to write the page [default: beside FILE]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The port; 0 takes any free one [default: 8765, or a free one if that is taken]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only write the page
    #[arg(long, conflicts_with = "port")]
    no_serve: bool,
}

pub async fn run(args: Args) -> Result<Exit, InputError> {
    let found = import::find(std::slice::from_ref(&args.file))?;
    let [saved] = &found.runs[..] else {
        return Err(InputError::new("is not one run or result file")
            .help("`evalrun serve` shows a whole folder")
            .in_file(args.file.display()));
    };
    let output = args.output.unwrap_or_else(|| {
        if saved.path.ends_with(RUN_FILE) {
            saved.path.with_file_name(REPORT_FILE)
        } else {
            saved.path.with_extension("html")
        }
    });
    let holds_results = has_extension(&output, &["json", "jsonl"]);
    if holds_results || output.canonicalize().ok() == saved.path.canonicalize().ok() {
        return Err(
            InputError::new("may hold results, and is never overwritten")
                .help("give --output a name that ends in .html")
                .in_file(output.display()),
        );
    }
    let mut shown = shown(saved)?;
    emit(Some(&output), |out| page::write_run(&mut shown, out))?;
    if args.no_serve {
        Ok(Exit::Passed)
    } else {
        serve::serve_one(saved, args.port).await
    }
}

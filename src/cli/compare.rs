//! `evalrun compare`

use std::path::PathBuf;

use super::{Exit, gate, output};
use crate::analysis::{self, Comparison};
use crate::base::InputError;
use crate::results::{Baseline, Run};
use crate::{import, report};

/// Give paired verdicts between two saved runs
#[derive(clap::Args)]
#[command(after_help = "\
The gates and bounds are those of NEW's suite.

Examples:
  evalrun compare results/monday results/tuesday
  evalrun compare results/baselines/nightly.json results/tonight --strict --junit gate.xml")]
pub struct Args {
    /// The earlier run's folder or run.json, or a baseline file
    base: PathBuf,
    /// The later run's folder or run.json
    new: PathBuf,
    /// Fail on an inconclusive row, a control that changed, or a base with none of the models
    #[arg(long)]
    strict: bool,
    /// Print the verdicts as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reports: gate::ReportFlags,
}

pub fn run(args: Args) -> Result<Exit, InputError> {
    let baseline =
        Baseline::read(&args.base).map_err(|error| import::or_foreign(error, &args.base))?;
    let new = Run::read(&args.new).map_err(|error| match Baseline::read(&args.new) {
        Ok(Some(_)) => InputError::new("is a baseline, and only BASE may be one")
            .help("give the baseline first, then the run")
            .in_file(args.new.display()),
        _ => import::or_foreign(error, &args.new),
    })?;
    let comparison = match baseline {
        Some(baseline) => Comparison::against(&baseline, &new, args.strict),
        None => analysis::compare(&Run::read(&args.base)?, &new, args.strict),
    };
    args.reports.write(&comparison, &new)?;
    if args.json {
        output::json(&comparison)?;
    } else {
        output::say(report::gate_text(&comparison, &new));
    }
    if let Some(error) = gate::incomparable(&comparison) {
        return Err(error);
    }
    if let Some(why) = &comparison.incomplete {
        output::error(format!(
            "{why}; finish it with --resume, or join shards with `evalrun merge`"
        ));
        return Ok(Exit::Incomplete);
    }
    Ok(if comparison.passed {
        Exit::Passed
    } else {
        Exit::Failed
    })
}

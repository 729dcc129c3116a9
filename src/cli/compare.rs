//! `evalrun compare`

use std::path::{Path, PathBuf};

use super::gate::{self, row_names};
use super::{Exit, output};
use crate::analysis::{self, Choice, Comparison};
use crate::base::InputError;
use crate::games::Registry;
use crate::results::{Baseline, Run};
use crate::run::add_mistakes;
use crate::{import, report};

/// Give paired verdicts between two saved runs, or between the rows of one
#[derive(clap::Args)]
#[command(after_help = "\
With two runs, the gates and bounds are those of NEW's suite. With one, every pair of model rows in
each task is compared, and the last line names the best. That is no gate, so it exits 0.

Examples:
  evalrun compare results/monday results/tuesday
  evalrun compare results/baselines/nightly.json results/tonight --strict --junit gate.xml
  evalrun compare results/sweep
  evalrun compare results/sweep --base-prompt chess/default --prompt chess/blind")]
pub struct Args {
    /// The earlier run's folder or run.json, or a baseline file. Alone, the run whose rows to compare
    base: PathBuf,
    /// The later run's folder or run.json
    new: Option<PathBuf>,
    /// Compare with this player's rows
    #[arg(long, value_name = "NAME")]
    base_player: Option<String>,
    /// Compare with this prompt's rows
    #[arg(long, value_name = "NAME")]
    base_prompt: Option<String>,
    /// Judge only this player's rows
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    /// Judge only this prompt's rows
    #[arg(long, value_name = "NAME")]
    prompt: Option<String>,
    /// Compare each row of one run with this one: a player, a prompt, or "PLAYER PROMPT"
    #[arg(long, value_name = "NAME", conflicts_with_all = ["new", "base_player", "base_prompt"])]
    reference: Option<String>,
    /// Fail on an inconclusive row, a control that changed, or a model that went unchecked
    #[arg(long)]
    strict: bool,
    /// Print the verdicts as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reports: gate::ReportFlags,
}

pub fn run(args: Args) -> Result<Exit, InputError> {
    let choice = |player: &Option<String>, prompt: &Option<String>| Choice {
        player: player.clone(),
        prompt: prompt.clone(),
    };
    let choices = [
        choice(&args.base_player, &args.base_prompt),
        choice(&args.player, &args.prompt),
    ];
    match &args.new {
        Some(new) => between_runs(&args, read_run(new)?, choices),
        None => within_run(&args, &read_run(&args.base)?, choices),
    }
}

fn read_run(path: &Path) -> Result<Run, InputError> {
    let mut run = Run::read(path).map_err(|error| match Baseline::read(path) {
        Ok(Some(_)) => InputError::new("is a baseline, and only BASE may be one")
            .help("give the baseline first, then the run")
            .in_file(path.display()),
        _ => import::or_foreign(error, path),
    })?;
    add_mistakes(&mut run, path, &Registry::built_in());
    Ok(run)
}

fn within_run(args: &Args, run: &Run, [base, new]: [Choice; 2]) -> Result<Exit, InputError> {
    gate::check_reference(run, args.reference.as_deref())?;
    let comparison = analysis::experiment(run, args.reference.as_deref(), &base, &new);
    let is_narrowed = base != Choice::default() || new != Choice::default();
    if comparison.rows.is_empty() && is_narrowed {
        let rows = row_names(&Baseline::of(run));
        return Err(no_pair(format!("the run has {rows}")));
    }
    if args.strict {
        output::warning("the rows of one run are no gate, so --strict changes nothing");
    }
    args.reports
        .write(&comparison, run, report::experiment_markdown)?;
    if args.json {
        output::json(&comparison)?;
    } else if comparison.rows.is_empty() {
        output::say(
            "No task has two rows of models. To compare two runs, give both: evalrun compare BASE NEW",
        );
    } else {
        let lists_all = args.reports.details || args.reference.is_some() || is_narrowed;
        output::say(report::experiment_text(&comparison, run, lists_all));
    }
    Ok(Exit::Passed)
}

fn between_runs(args: &Args, mut new: Run, choices: [Choice; 2]) -> Result<Exit, InputError> {
    let file = Baseline::read(&args.base).map_err(|error| import::or_foreign(error, &args.base))?;
    let (mut baseline, base) = match file {
        Some(baseline) => (baseline, None),
        None => read_run(&args.base).map(|run| (Baseline::of(&run), Some(run)))?,
    };
    let mut controls = Vec::new();
    if choices != <[Choice; 2]>::default() {
        controls.extend(new.rows.iter().filter(|row| row.control).cloned());
        let [before, now] = [&baseline, &Baseline::of(&new)].map(row_names);
        analysis::keep_chosen_pairs(&mut baseline, &mut new, choices);
        if new.rows.is_empty() {
            return Err(no_pair(format!("BASE has {before}; NEW has {now}")));
        }
    }
    let mut comparison = match &base {
        Some(base) => Comparison::between_runs(base, &baseline, &new, args.strict),
        None => Comparison::against(&baseline, &new, args.strict),
    };
    if !controls.is_empty() {
        comparison.judge_overall(&baseline, &new, controls);
    }
    args.reports
        .write(&comparison, &new, report::gate_markdown)?;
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
    Ok(gate::exit(&comparison))
}

fn no_pair(rows: String) -> InputError {
    InputError::new("--base-player, --base-prompt, --player and --prompt choose no pair of rows")
        .help(rows)
}

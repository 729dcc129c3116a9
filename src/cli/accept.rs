//! `evalrun accept`

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::{Exit, output, overwrite};
use crate::analysis::{Pairing, label, pool, read_whole};
use crate::base::text::counted;
use crate::base::{InputError, files};
use crate::import;
use crate::results::{Baseline, Run};
use crate::saved::{Lock, share_replies};

/// Make a complete run its suite's baseline, or pool several into one
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun accept results/tonight
  evalrun accept results/monday results/tuesday results/wednesday
  evalrun accept results/tonight --replace --baseline baselines/nightly.json")]
pub struct Args {
    /// A run's folder or run.json. Several runs of the same models and prompts are pooled
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// The file to write [default: the suite's `baseline`, else results/baselines/SUITE.json]
    #[arg(long, visible_alias = "out", value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write the baseline anew, dropping the rows and cases that the run does not have
    #[arg(long)]
    replace: bool,
}

pub fn run(args: Args) -> Result<Exit, InputError> {
    let (paths, runs) = read_runs(&args.runs)?;
    let pooled = pool(&runs).map_err(|(place, cause)| {
        InputError::new(format!(
            "cannot be pooled with {}: {cause}",
            paths[0].display()
        ))
        .help("pool only runs of the same suite, models and prompts")
        .in_file(paths[place].display())
    })?;
    pooled.warnings.iter().for_each(output::warning);
    let run = &runs[0];
    let named = match args.baseline {
        Some(path) => Some(path),
        None => recorded_path(run).map_err(|error| error.in_file(paths[0].display()))?,
    };
    let path = named.clone().unwrap_or_else(|| default_path(run));
    let baseline = store(pooled.baseline, &runs, &path, args.replace)?;

    let kept = match baseline.rows.len().saturating_sub(run.rows.len()) {
        0 => String::new(),
        kept => format!(", and kept {}", counted(kept, "other")),
    };
    let from = match runs.len() {
        1 => String::new(),
        count => format!(", pooled from {count} runs,"),
    };
    output::say(format!(
        "Accepted {}{from} into {}{kept}.",
        counted(run.rows.len(), "row"),
        path.display()
    ));
    warn_of_gaps(&baseline, &runs);
    if named.is_none() {
        output::note(format!(
            "The suite names no baseline. To gate on this one, give --baseline, or add to the suite:\n  baseline: {}",
            seen_from_suite(&path, run).display()
        ));
    }
    Ok(Exit::Passed)
}

/// Puts the accepted rows into the file at `path`, and returns all that it then holds.
fn store(
    accepted: Baseline,
    runs: &[Run],
    path: &Path,
    replace: bool,
) -> Result<Baseline, InputError> {
    let _lock = Lock::to_change(path)?;
    let baseline = match existing(path, replace)? {
        Some(mut baseline) => {
            check_drops_no_cases(&baseline, runs).map_err(|error| error.in_file(path.display()))?;
            baseline.update(accepted);
            baseline
        }
        None => accepted,
    };
    baseline
        .write(path)
        .map_err(|error| files::cannot_write(path, &error))?;
    Ok(baseline)
}

/// A trial in the place of a full row would leave the gate with too few cases to fail.
fn check_drops_no_cases(baseline: &Baseline, runs: &[Run]) -> Result<(), InputError> {
    for base in &baseline.rows {
        let rows = runs.iter().flat_map(Run::rows_with_tasks);
        let newer = rows.filter(|(row, _)| base.is_for(row));
        // The task's count, since faults may have left cases out of the row.
        let Some(cases) = newer.map(|(_, task)| task.cases).max() else {
            continue;
        };
        if cases < base.cases.len() {
            return Err(InputError::new(format!(
                "has {} of {}, and the run has only {cases}",
                counted(base.cases.len(), "case"),
                label(&base.task, &base.player, base.prompt.as_deref())
            ))
            .help("accept a run of the whole suite, or add --replace to write the baseline anew"));
        }
    }
    Ok(())
}

/// Says where later runs will be judged on less than the user may expect.
fn warn_of_gaps(baseline: &Baseline, runs: &[Run]) {
    for row in Pairing::of(baseline, &runs[0]).missing {
        output::warning(format!(
            "{} was kept, and a run like this one will fail it as missing; --replace drops it",
            label(&row.task, &row.player, row.prompt.as_deref())
        ));
    }
    let rows = runs.iter().flat_map(|run| &run.rows);
    for row in rows.filter(|row| row.faults > 0) {
        output::warning(format!(
            "{} has {} left out by faults, so later runs may be inconclusive; finish the run \
             with --resume, and accept it again",
            row.label(),
            counted(row.faults, "episode")
        ));
    }
    let limits: Option<Vec<usize>> = runs.iter().map(|run| run.suite.narrowing.limit).collect();
    if let Some(limit) = limits.into_iter().flatten().max() {
        output::warning(format!(
            "the run had --limit {limit}, so later runs are compared on those cases alone"
        ));
    }
}

/// Each reply once. Of two runs that hold the same replies, the later one scored them last.
fn read_runs(given: &[PathBuf]) -> Result<(Vec<&Path>, Vec<Run>), InputError> {
    let mut all = Vec::new();
    for path in given {
        let run = read_whole(path).map_err(|error| import::or_foreign(error, path))?;
        all.push((path.as_path(), run));
    }
    all.sort_by_cached_key(|(_, run)| Reverse(run.started.clone()));
    let mut chosen: Vec<(&Path, Run)> = Vec::new();
    for (path, run) in all {
        match chosen.iter().find(|(_, later)| share_replies(later, &run)) {
            Some((other, _)) => output::warning(format!(
                "the replies of {} were given already in {}, and each counts once",
                path.display(),
                other.display()
            )),
            None => chosen.push((path, run)),
        }
    }
    chosen.sort_by_key(|(path, _)| given.iter().position(|it| it == path));
    Ok(chosen.into_iter().unzip())
}

/// The baseline that the run was gated on. Its path holds only where the run was made.
fn recorded_path(run: &Run) -> Result<Option<PathBuf>, InputError> {
    let Some(path) = run.suite.baseline.as_ref().map(PathBuf::from) else {
        return Ok(None);
    };
    match &run.suite.path {
        Some(suite) if !Path::new(suite).exists() && !path.exists() => Err(InputError::new(
            format!("the run's suite {suite} is not here, so the place of its baseline is unknown"),
        )
        .help("name the baseline file with --baseline FILE")),
        // `--baseline` may have named a run, which is no place for a baseline.
        _ => Ok(Some(path).filter(|path| !matches!(Baseline::read(path), Ok(None)))),
    }
}

/// The baseline whose other rows are kept. `--replace` mends a damaged one, but never overwrites a run.
fn existing(path: &Path, replace: bool) -> Result<Option<Baseline>, InputError> {
    if !path.exists() {
        return Ok(None);
    }
    match Baseline::read(path) {
        Ok(None) => Err(
            InputError::new("is a run or a folder, and is never overwritten")
                .help("name a baseline file with --baseline FILE")
                .in_file(path.display()),
        ),
        Err(_) if replace => overwrite::check("--baseline", path, &[]).map(|()| None),
        _ if replace => Ok(None),
        baseline => baseline,
    }
}

fn default_path(run: &Run) -> PathBuf {
    let is_unfit = |c: char| !c.is_alphanumeric() && c != '_';
    let stem = run.suite.name.replace(is_unfit, "-");
    Path::new("results/baselines").join(stem + ".json")
}

/// A path under the current folder, as the suite file must write it.
fn seen_from_suite(path: &Path, run: &Run) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    if let Some(suite) = &run.suite.path
        && let Ok(below) = files::folder_of(Path::new(suite)).strip_prefix(&here)
    {
        let up: PathBuf = below.iter().map(|_| "..").collect();
        return up.join(path);
    }
    here.join(path)
}

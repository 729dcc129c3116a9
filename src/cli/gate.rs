//! The gate around a run: what is checked before its first request, and its verdict at the end.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::analysis::{self, Comparison, Pairing, Planned, Verdict};
use crate::base::{Digest, InputError, files};
use crate::results::{Baseline, GateOverrides, Run, Status};
use crate::{import, report};

/// The way on from rows that cannot be compared.
const START_ANEW: &str = "undo the change, or start a new baseline: run with --no-baseline, then \
                              `evalrun accept` that run";

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Gate")]
pub struct GateFlags {
    /// Compare with this baseline file or run, in place of the suite's baseline
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Compare with no baseline; `expect` bounds still hold
    #[arg(long, conflicts_with = "baseline")]
    pub no_baseline: bool,
    /// Fail on an inconclusive row, a control that changed, or a baseline with nothing to compare
    #[arg(long)]
    pub strict: bool,
    /// Write the verdicts as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write the verdicts and scores as Markdown, fit for a job summary
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
}

impl GateFlags {
    /// As a run records them, so that its page gives the same verdicts.
    pub fn overrides(&self) -> GateOverrides {
        let absolute = |path| files::absolute(path).display().to_string();
        GateOverrides {
            baseline: self.baseline.as_deref().map(absolute),
            no_baseline: self.no_baseline,
            strict: self.strict,
        }
    }
}

pub struct Judged {
    /// For the terminal; empty when there was nothing to check.
    pub text: String,
    pub passed: bool,
    pub incomparable: Option<InputError>,
}

/// Refuses a run that could not be compared with its baseline, and gives notes on the rest.
/// `planned` has a row for each task, player and prompt; `cases` gives a task's ids and hashes.
pub fn check(
    planned: &Run,
    flags: &GateFlags,
    cases: &dyn Fn(&str) -> Vec<(String, Digest)>,
) -> Result<Vec<String>, InputError> {
    for path in [&flags.junit, &flags.markdown].into_iter().flatten() {
        check_writable(path)?;
    }
    let Some(path) = baseline_path(planned, flags) else {
        let note =
            "--strict has no baseline to be strict about: set `baseline:` or give --baseline";
        return Ok(Vec::from_iter(
            (flags.strict && !flags.no_baseline).then(|| note.to_owned()),
        ));
    };
    let Some(baseline) = read_baseline(path, flags)? else {
        return Ok([
            vec![not_yet(path, &how_to_accept(planned, "RUN"))],
            too_small(planned),
        ]
        .concat());
    };
    let pairing = Pairing::at_gate(&baseline, planned);
    let rows = analysis::shared_cases(&pairing, planned, cases).map_err(|causes| {
        let causes = causes.join("\n  ");
        InputError::new(format!(
            "the run would be incomparable with this baseline:\n  {causes}"
        ))
        .help(START_ANEW)
        .in_file(path.display())
    })?;
    let mut notes = analysis::too_small(&rows);
    if pairing.knows_no_model {
        notes.push(format!(
            "the baseline holds none of the run's models; {}",
            how_to_accept(planned, "RUN")
        ));
    } else if pairing.has_only_new_models() {
        notes.push("every row of a model is new to the baseline, so none is compared".to_owned());
    }
    notes.extend(pairing.missing.iter().map(|row| {
        let name = analysis::label(&row.task, &row.player, row.prompt.as_deref());
        format!("{name} is in the baseline and not in the suite, so it will fail as missing")
    }));
    Ok(notes)
}

/// The rows that would be too small to gate, even against a baseline with all their cases.
pub fn too_small(planned: &Run) -> Vec<String> {
    analysis::too_small(&Planned::all(planned))
}

/// Judges a run as it ends, complete or not, and writes the reports that the flags ask for.
pub fn judge(run: &Run, folder: &Path, flags: &GateFlags) -> Result<Judged, InputError> {
    let comparison = match run.shard {
        Some(shard) if run.status == Status::Complete => Comparison {
            passed: true,
            warnings: vec![format!(
                "shard {shard} is not gated; `evalrun merge` gates the whole run"
            )],
            ..Comparison::default()
        },
        _ => compare(run, folder, flags)?,
    };
    write_reports(
        &comparison,
        run,
        flags.junit.as_deref(),
        flags.markdown.as_deref(),
    )?;
    let has_gate = baseline_path(run, flags).is_some()
        || run.suite.tasks.iter().any(|task| !task.expect.is_empty());
    let text = match run.shard {
        _ if !has_gate => String::new(),
        Some(_) => "A shard is not gated; `evalrun merge` gates the whole run.\n".to_owned(),
        None => report::gate_text(&comparison, run),
    };
    Ok(Judged {
        text,
        passed: comparison.passed,
        incomparable: incomparable(&comparison),
    })
}

/// The first row that could not be compared, with the way on.
pub fn incomparable(comparison: &Comparison) -> Option<InputError> {
    let row = comparison.with_verdict(Verdict::Incomparable).next()?;
    let name = analysis::label(&row.task, &row.player, row.prompt.as_deref());
    let cause = row.reason.as_deref().unwrap_or_default();
    Some(InputError::new(format!("{name} is incomparable: {cause}")).help(START_ANEW))
}

pub fn write_reports(
    comparison: &Comparison,
    run: &Run,
    junit: Option<&Path>,
    markdown: Option<&Path>,
) -> Result<(), InputError> {
    let write =
        |path: Option<&Path>, write: &dyn Fn(&mut dyn Write) -> std::io::Result<()>| match path {
            Some(path) => {
                files::write_whole(path, write).map_err(|error| files::cannot_write(path, &error))
            }
            None => Ok(()),
        };
    write(junit, &|out| report::junit(comparison, run, out))?;
    write(markdown, &|out| {
        out.write_all(report::gate_markdown(comparison, run).as_bytes())
    })
}

/// Reads a run that must stand for its whole suite.
pub fn read_whole(path: &Path) -> Result<Run, InputError> {
    let run = Run::read(path).map_err(|error| import::or_foreign(error, path))?;
    let Some(shortfall) = analysis::shortfall(&run) else {
        return Ok(run);
    };
    let help = match run.status {
        Status::Complete => "join the shards with `evalrun merge` first",
        _ => "finish it with --resume first",
    };
    let message = format!("this run cannot be a baseline, since it {shortfall}");
    Err(InputError::new(message).help(help).in_file(path.display()))
}

fn compare(run: &Run, folder: &Path, flags: &GateFlags) -> Result<Comparison, InputError> {
    let Some(path) = baseline_path(run, flags) else {
        return Ok(Comparison::alone(run, flags.strict));
    };
    let folder = folder.display().to_string();
    let folder = shlex::try_quote(&folder).unwrap_or("RUN".into());
    let way_on = how_to_accept(run, &folder);
    let Some(baseline) = read_baseline(path, flags)? else {
        return Ok(Comparison::alone(run, flags.strict).lacking_baseline(not_yet(path, &way_on)));
    };
    let mut comparison = Comparison::against(&baseline, run, flags.strict);
    if let Some(warning) = (comparison.warnings.last_mut()).filter(|_| comparison.lacks_baseline) {
        *warning += &format!("; {way_on}");
    }
    Ok(comparison)
}

fn baseline_path<'a>(run: &'a Run, flags: &'a GateFlags) -> Option<&'a Path> {
    let of_suite = run.suite.baseline.as_deref().map(Path::new);
    (flags.baseline.as_deref().or(of_suite)).filter(|_| !flags.no_baseline)
}

/// `None` when the suite's baseline has not been accepted yet. One that a flag names must exist.
fn read_baseline(path: &Path, flags: &GateFlags) -> Result<Option<Baseline>, InputError> {
    if flags.baseline.is_none() && path.try_exists().is_ok_and(|exists| !exists) {
        return Ok(None);
    }
    Ok(Some(
        match Baseline::read(path).map_err(|error| import::or_foreign(error, path))? {
            Some(baseline) => baseline,
            None => Baseline::of(&read_whole(path)?),
        },
    ))
}

fn not_yet(path: &Path, way_on: &str) -> String {
    format!(
        "the baseline {} does not exist yet; {way_on}",
        path.display()
    )
}

/// A trial must not become the baseline, since later runs would be compared on its cases alone.
fn how_to_accept(run: &Run, folder: &str) -> String {
    match run.suite.narrowing.limit {
        Some(_) => "`evalrun accept RUN` makes a run without --limit the baseline".to_owned(),
        None => format!("`evalrun accept {folder}` makes a complete run the baseline"),
    }
}

/// Finds the usual mistakes in a report's path while they still cost nothing.
fn check_writable(path: &Path) -> Result<(), InputError> {
    let nearest = path.ancestors().skip(1).find(|folder| folder.exists());
    let problem = match nearest {
        _ if path.is_dir() => "it is a folder".to_owned(),
        Some(file) if !file.is_dir() => format!("{} is not a folder", file.display()),
        _ => return Ok(()),
    };
    Err(InputError::new(format!("cannot be written: {problem}")).in_file(path.display()))
}

//! The gate around a run: what is checked before its first request, and its verdict at the end.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{command_line, overwrite};
use crate::analysis::{self, Comparison, Pairing, Verdict, short_label};
use crate::base::{Digest, InputError, files};
use crate::results::{Baseline, BaselineRow, GateOverrides, Run};
use crate::{import, report};

/// What to do about rows that cannot be compared.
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
    /// The row that the summary compares the others with: a player, a prompt, or "PLAYER PROMPT" [default: the first]
    #[arg(long, value_name = "NAME")]
    pub reference: Option<String>,
    #[command(flatten)]
    pub reports: ReportFlags,
}

#[derive(clap::Args, Clone, Default)]
pub struct ReportFlags {
    /// Write the verdicts as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write the verdicts and scores as Markdown, fit for a pull request's comment or a job summary
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
}

impl ReportFlags {
    /// The flags that were given, each with its file.
    fn given(&self) -> impl Iterator<Item = (&str, &Path)> {
        let flags = [("--junit", &self.junit), ("--markdown", &self.markdown)];
        (flags.into_iter()).filter_map(|(flag, path)| Some((flag, path.as_deref()?)))
    }

    pub fn write(
        &self,
        comparison: &Comparison,
        run: &Run,
        markdown: fn(&Comparison, &Run) -> String,
    ) -> Result<(), InputError> {
        for (flag, path) in self.given() {
            overwrite::check(flag, path, &[])?;
        }
        if let Some(path) = &self.junit {
            files::write_whole(path, |out| report::junit(comparison, run, out))
                .map_err(|error| files::cannot_write(path, &error))?;
        }
        if let Some(path) = &self.markdown {
            files::write_bytes(path, markdown(comparison, run).as_bytes())?;
        }
        Ok(())
    }
}

impl GateFlags {
    /// As a run records them, so that its page gives the same verdicts.
    pub fn overrides(&self) -> GateOverrides {
        let absolute = |path| files::absolute(path).display().to_string();
        GateOverrides {
            baseline: self.baseline.as_deref().map(absolute),
            no_baseline: self.no_baseline,
            strict: self.strict,
            reference: self.reference.clone(),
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
    for (flag, path) in flags.reports.given() {
        overwrite::check(flag, path, &[])?;
        check_writable(path)?;
    }
    check_reference(planned, flags.reference.as_deref())?;
    let planned = &Run {
        gate_overrides: flags.overrides(),
        ..planned.clone()
    };
    let Some(path) = planned.baseline() else {
        let note =
            "--strict has no baseline to be strict about: set `baseline:` or give --baseline";
        return Ok(Vec::from_iter(
            (flags.strict && !flags.no_baseline).then(|| note.to_owned()),
        ));
    };
    let help = how_to_accept(planned, "RUN");
    let baseline = analysis::baseline_of(planned);
    let Some(baseline) = baseline.map_err(|error| import::or_foreign(error, path.as_ref()))? else {
        // Otherwise this is a suite's first run, which is no mistake, and its ending says so.
        let note = format!("the baseline {path} does not exist yet, so --strict will fail; {help}");
        let note = flags.strict.then_some(note);
        return Ok(note
            .into_iter()
            .chain(analysis::too_small(planned))
            .collect());
    };
    let pairing = Pairing::at_gate(&baseline, planned);
    let mut notes = analysis::check_pairing(&pairing, planned, cases).map_err(|causes| {
        let causes = causes.join("\n  ");
        InputError::new(format!(
            "the run would be incomparable with this baseline:\n  {causes}"
        ))
        .help(START_ANEW)
        .in_file(path)
    })?;
    if pairing.knows_no_model {
        notes.push(format!(
            "the baseline holds none of the run's models; {help}"
        ));
    } else if pairing.has_only_new_models() {
        notes.push("every row of a model is new to the baseline, so none is compared".to_owned());
    }
    notes.extend(analysis::ladder::not_compared(planned));
    notes.extend(pairing.missing.iter().map(|row| {
        let name = analysis::label(&row.task, &row.player, row.prompt.as_deref());
        format!("{name} is in the baseline and not in the suite, so it will fail as missing")
    }));
    Ok(notes)
}

/// For `evalrun check`, which has no ending that could say so.
pub fn absent_baseline(planned: &Run) -> Option<String> {
    let is_absent = |path: &&str| !planned.gate_overrides.strict && !Path::new(path).exists();
    let (path, help) = (
        planned.baseline().filter(is_absent)?,
        how_to_accept(planned, "RUN"),
    );
    Some(format!("the baseline {path} does not exist yet; {help}"))
}

pub fn check_reference(run: &Run, name: Option<&str>) -> Result<(), InputError> {
    let rows: Vec<_> = run.rows.iter().collect();
    match name {
        Some(name) if analysis::find_named(name, &rows).is_none() => {
            Err(InputError::new(format!("--reference {name} names no row"))
                .help(format!("the run has {}", row_names(&Baseline::of(run)))))
        }
        _ => Ok(()),
    }
}

pub fn row_names(baseline: &Baseline) -> String {
    let name = |row: &BaselineRow| short_label(&row.player, row.prompt.as_deref(), true);
    let names: BTreeSet<String> = baseline.rows.iter().map(name).collect();
    Vec::from_iter(names).join(", ")
}

/// Judges a run as it ends, complete or not, and writes the reports that the flags ask for.
pub fn judge(run: &Run, folder: &Path, flags: &GateFlags) -> Result<Judged, InputError> {
    let mut comparison = analysis::gate(run)?;
    let folder = command_line::quoted(folder);
    if let Some(warning) = (comparison.warnings.last_mut()).filter(|_| comparison.lacks_baseline) {
        *warning += &format!("; {}", how_to_accept(run, &folder));
    }
    flags
        .reports
        .write(&comparison, run, report::gate_markdown)?;
    let text = match run.shard {
        _ if !analysis::has_gate(run) => String::new(),
        Some(_) => "A shard is not gated; `evalrun merge` gates the whole run.\n".to_owned(),
        None if is_first_run(&comparison) => first_run_note(run, &folder),
        None => report::gate_text(&comparison, run),
    };
    Ok(Judged {
        text,
        passed: comparison.passed,
        incomparable: incomparable(&comparison),
    })
}

/// Whether the gate had nothing to check, because no run has been accepted yet.
fn is_first_run(comparison: &Comparison) -> bool {
    let is_empty = comparison.rows.is_empty() && comparison.expect.is_empty();
    comparison.lacks_baseline && !comparison.strict && is_empty
}

/// Introduces the baseline, unless the run is a first look at a built-in suite.
fn first_run_note(run: &Run, folder: &str) -> String {
    if run.suite.path.is_none() && run.rows.iter().all(|row| row.control) {
        return String::new();
    }
    format!(
        "Nothing was compared: the baseline, an earlier run that you have accepted, does not exist yet.\n\
         It would be in {}.\n{}.\n",
        run.baseline().unwrap_or_default(),
        how_to_accept(run, folder)
    )
}

/// The first row that could not be compared, with what to do about it.
pub fn incomparable(comparison: &Comparison) -> Option<InputError> {
    let row = comparison.with_verdict(Verdict::Incomparable).next()?;
    let name = row.label();
    let cause = row.reason.as_deref().unwrap_or_default();
    Some(InputError::new(format!("{name} is incomparable: {cause}")).help(START_ANEW))
}

/// A run with `--limit` should not become the baseline, since later runs would be compared on its cases alone.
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

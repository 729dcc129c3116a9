//! The gate around a run: what is checked before its first request, and its verdict at the end.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Exit, command_line, overwrite};
use crate::analysis::{self, Comparison, Pairing, Verdict, short_label};
use crate::base::{Digest, InputError, files};
use crate::results::{Baseline, BaselineRow, GateOutcome, GateOverrides, Run, Unchecked};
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
    /// Fail on an inconclusive row, a control that changed, or a model that went unchecked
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
    /// Also print what the columns mean, or in `compare` every pair of rows
    #[arg(long)]
    pub details: bool,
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
            files::write_with(path, |out| report::junit(comparison, run, out))?;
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

    /// For a command that sends nothing, whose run may have come from another machine. Gives a note
    /// if it has set `--no-baseline`.
    pub fn do_without_absent_baseline(&mut self, planned: &Run) -> Option<String> {
        let is_default = self.baseline.is_none() && !self.no_baseline && !self.strict;
        let path = absent_path(planned).filter(|_| is_default)?;
        self.no_baseline = true;
        Some(format!(
            "the baseline {path} does not exist, so nothing is compared"
        ))
    }
}

pub struct Judged {
    /// For the terminal; empty when there was nothing to check.
    pub text: String,
    /// The exit code, if the run is complete.
    pub exit: Exit,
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
        if is_first_run(planned) {
            return Ok(analysis::too_small(planned));
        }
        if flags.strict && !flags.no_baseline {
            let note =
                "--strict has no baseline to be strict about: set `baseline:` or give --baseline";
            return Ok(vec![note.to_owned()]);
        }
        return Ok(Vec::new());
    };
    let help = how_to_accept(planned, "RUN");
    let baseline = analysis::baseline_of(planned);
    let Some(baseline) = baseline.map_err(|error| import::or_foreign(error, path.as_ref()))? else {
        if planned.has_model() {
            return Err(no_baseline(planned).in_file(path));
        }
        // Without --strict this is no mistake, and the run's ending says so.
        let note = absent_baseline(planned).filter(|_| flags.strict);
        return Ok(Vec::from_iter(note));
    };
    let pairing = Pairing::of(&baseline, planned);
    if pairing.baseline_has_model && pairing.paired_models().next().is_none() {
        return Err(no_model_to_compare(&baseline, planned).in_file(path));
    }
    let mut notes = analysis::check_pairing(&pairing, planned, cases).map_err(|causes| {
        let causes = causes.join("\n  ");
        InputError::new(format!(
            "the run would be incomparable with this baseline:\n  {causes}"
        ))
        .help(START_ANEW)
        .in_file(path)
    })?;
    if planned.has_model() && !pairing.baseline_has_model {
        notes.push(format!(
            "the baseline holds only controls, so no model will be compared; {help}"
        ));
    }
    notes.extend(analysis::not_judged(&baseline, planned));
    notes.extend(pairing.missing.iter().map(|row| {
        let name = analysis::label(&row.task, &row.player, row.prompt.as_deref());
        format!("{name} is in the baseline and not in the suite, so it will fail as missing")
    }));
    Ok(notes)
}

fn no_baseline(planned: &Run) -> InputError {
    let mut help = "correct the suite's `baseline`, or make the first run with --no-baseline and \
                    then `evalrun accept` it"
        .to_owned();
    if planned.suite.path.is_none() {
        help += ". This is the built-in suite; if you meant your own, its file is missing";
    }
    InputError::new("the baseline does not exist, so no model could be compared with it").help(help)
}

/// The path of the run's baseline, if there is no such baseline.
fn absent_path(run: &Run) -> Option<&str> {
    run.baseline()
        .filter(|_| matches!(analysis::baseline_of(run), Ok(None)))
}

fn no_model_to_compare(baseline: &Baseline, planned: &Run) -> InputError {
    let mut message = format!(
        "no model would be compared with this baseline\n  it has {}",
        model_rows(baseline)
    );
    if !planned.has_model() {
        let help = "name the model with --model, or add --no-baseline to play the controls alone";
        return InputError::new(message + "\n  the run has no model").help(help);
    }
    message += &format!("\n  the run has {}", model_rows(&Baseline::of(planned)));
    for note in analysis::not_judged(baseline, planned) {
        message += &format!("\n  {note}");
    }
    InputError::new(message).help(START_ANEW)
}

/// The names of the first few rows of models.
fn model_rows(baseline: &Baseline) -> String {
    const LISTED: usize = 4;
    let rows = baseline.rows.iter().filter(|row| row.prompt.is_some());
    let mut names: Vec<String> = rows
        .map(|row| analysis::label(&row.task, &row.player, row.prompt.as_deref()))
        .collect();
    if names.len() > LISTED {
        let more = format!("and {} more", names.len() - LISTED);
        names.truncate(LISTED);
        names.push(more);
    }
    names.join(", ")
}

/// A warning if the run's baseline does not exist.
pub fn absent_baseline(planned: &Run) -> Option<String> {
    let path = absent_path(planned)?;
    let effect = if planned.has_model() {
        ", so a run is refused unless it has --no-baseline"
    } else if planned.gate_overrides.strict {
        ", so --strict will fail"
    } else {
        ""
    };
    let help = how_to_accept(planned, "RUN");
    Some(format!(
        "the baseline {path} does not exist yet{effect}; {help}"
    ))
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

/// Tells the verdict of a run that has ended, and writes the reports that the flags ask for.
pub fn judge(run: &Run, folder: &Path, flags: &GateFlags) -> Result<Judged, InputError> {
    let comparison = analysis::gate(run)?;
    flags
        .reports
        .write(&comparison, run, report::gate_markdown)?;
    let awaits_baseline =
        comparison.unchecked == Some(Unchecked::NoBaselineForControls) && !comparison.strict;
    let text = if run.shard.is_some() && analysis::has_gate(run) {
        "A shard is not gated; `evalrun merge` gates the whole run.\n".to_owned()
    } else if awaits_baseline || (is_first_run(run) && comparison.expect.is_empty()) {
        first_run_note(run, &command_line::quoted(folder))
    } else {
        report::gate_text(&comparison, run)
    };
    Ok(Judged {
        text,
        exit: exit(&comparison),
        incomparable: incomparable(&comparison),
    })
}

/// The exit code for the verdict on a complete run whose rows could all be compared.
pub fn exit(comparison: &Comparison) -> Exit {
    if comparison.outcome == GateOutcome::Failed {
        Exit::Failed
    } else if comparison.unchecked.is_some_and(Unchecked::is_mistake) {
        Exit::BadInput
    } else if comparison.fails_as_unchecked() {
        Exit::Failed
    } else {
        Exit::Passed
    }
}

/// Whether `--no-baseline` has let a suite run whose baseline does not exist yet.
fn is_first_run(run: &Run) -> bool {
    let is_absent = |path: &String| !Path::new(path).exists();
    run.gate_overrides.no_baseline && run.suite.baseline.as_ref().is_some_and(is_absent)
}

/// Introduces the baseline, unless the run is a first look at a built-in suite or cannot be one.
fn first_run_note(run: &Run, folder: &str) -> String {
    if run.shard.is_some() || (run.suite.path.is_none() && !run.has_model()) {
        return String::new();
    }
    format!(
        "Nothing was compared: the baseline, an earlier run that you have accepted, does not exist yet.\n\
         It would be in {}.\n{}.\n",
        run.suite.baseline.as_deref().unwrap_or_default(),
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

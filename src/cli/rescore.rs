//! `evalrun rescore`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::gate::{self, GateFlags};
use super::run::{RunFlags, conclude_with_command, play};
use super::signals::Interrupts;
use super::{Exit, output};
use crate::base::InputError;
use crate::games::Registry;
use crate::results::{Run, UNLIMITED_ATTEMPTS, run_folder};
use crate::run::{Options, ResumeState};
use crate::saved::Draft;
use crate::suite::{self, Document, Plan};
use crate::{import, run, saved};

/// Make a new run from a saved run's replies, with today's reader and judge. Nothing is sent
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun rescore results/old --out results/new
  evalrun rescore results/old --out results/deeper --suite suites/with-engine.yaml")]
pub struct Args {
    /// The run's folder, or its run.json
    run: PathBuf,
    /// The folder of the new run
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Take the tasks, engines and prompts from this suite. A task with an engine needs it
    #[arg(long, value_name = "FILE")]
    suite: Option<PathBuf>,
    /// Print run.json in place of the table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    gate: GateFlags,
}

pub async fn run(mut args: Args) -> Result<Exit, InputError> {
    let source = Run::read(&args.run).map_err(|error| import::or_foreign(error, &args.run))?;
    let tasks = &source.suite.tasks;
    let is_from_arena = tasks.iter().any(|task| task.attempts == UNLIMITED_ATTEMPTS);
    if source.imported_from.is_some() || is_from_arena {
        let error = InputError::new("only a run of a suite records what its replies answered");
        return Err(error.in_file(args.run.display()));
    }
    let folder = run_folder(&args.run);
    let plan = Arc::new(match &args.suite {
        Some(path) => suite::plan_with_suite(&source, &Document::read(path)?).await?,
        None => suite::plan_of_run(&source, folder, &Registry::for_saved_run(folder))
            .await
            .map_err(|error| error.in_file(args.run.display()))?,
    });
    // A mistake in the gate's flags is found before any reply is copied.
    let cases = |task: &str| plan.case_hashes(task);
    let planned = run::planned_run(&plan, None);
    let note = args.gate.do_without_absent_baseline(&planned);
    note.iter().for_each(output::warning);
    gate::check(&planned, &args.gate, &cases)?;
    let draft = Draft::begin(&args.out)?;
    let warning = saved::prepare_rescore(&source, folder, &plan, &draft.folder()).await?;
    warning.iter().for_each(output::warning);
    let command = run_command(&source, &plan, &args.gate);
    let flags = RunFlags {
        out: Some(draft.folder()),
        resume: true,
        shard: source.shard,
        gate: args.gate,
        ..RunFlags::default()
    };
    let interrupts = Interrupts::listen();
    let carried = Options {
        rescored: Some(ResumeState::of_rescored(&source)),
        ..Options::default()
    };
    let mut finished = play(plan, &flags, &interrupts, None, carried).await?;
    if interrupts.happened() {
        output::error("interrupted, so nothing was written; the same command starts again");
        return Ok(Exit::Interrupted);
    }
    finished.folder = draft.publish()?;
    if !finished.run.is_whole() {
        output::note("Some episodes need a reply that the saved run does not have.");
    }
    Ok(conclude_with_command(
        &finished,
        args.json,
        &flags.gate,
        false,
        command,
    ))
}

/// The command that would play the new run's suite, with the source's flags and the new gate's.
fn run_command(source: &Run, plan: &Plan, gate: &GateFlags) -> Vec<String> {
    let overrides = suite::overrides_of(source);
    let path = plan.record.path.as_deref().unwrap_or("SUITE");
    let mut words = vec!["evalrun".to_owned(), path.to_owned()];
    let file = |path: &Option<PathBuf>| texts(path.as_deref().map(Path::display));
    let flags = [
        ("--model", models_from_command_line(source, plan)),
        ("--set", settings_from_command_line(source)),
        ("--task", overrides.tasks),
        ("--prompt", overrides.prompts),
        ("--seed", texts(overrides.seed)),
        ("--rounds", texts(overrides.rounds)),
        ("--limit", texts(overrides.limit)),
        ("--split", texts(overrides.split)),
        ("--shard", texts(source.shard)),
        ("--baseline", file(&gate.baseline)),
        ("--reference", texts(gate.reference.as_ref())),
        ("--junit", file(&gate.reports.junit)),
        ("--markdown", file(&gate.reports.markdown)),
    ];
    words.extend(switches(source, gate).map(str::to_owned));
    for (flag, values) in flags {
        for value in values {
            words.extend([flag.to_owned(), value]);
        }
    }
    words
}

fn models_from_command_line(source: &Run, plan: &Plan) -> Vec<String> {
    if !source.suite.narrowing.models {
        return Vec::new();
    }
    let model_rows = plan.rows.iter().filter(|row| row.player.is_some());
    let players: BTreeSet<_> = model_rows.map(|row| row.key.player.clone()).collect();
    players.into_iter().collect()
}

/// `--set` changes every model alike, so any changed one tells what it was.
fn settings_from_command_line(source: &Run) -> Vec<String> {
    let changed = source.suite.models.iter().find(|it| !it.set.is_empty());
    let settings = changed.into_iter().flat_map(|model| &model.set);
    settings
        .map(|(key, value)| format!("{key}={value}"))
        .collect()
}

fn switches(source: &Run, gate: &GateFlags) -> impl Iterator<Item = &'static str> {
    // `--batch` applies to every model. If only some were batched, their own files ask for it.
    let models = &source.suite.models;
    let is_batched = !models.is_empty() && models.iter().all(|model| model.batch);
    let switches = [
        ("--race", source.suite.race),
        ("--batch", is_batched),
        ("--no-baseline", gate.no_baseline),
        ("--strict", gate.strict),
    ];
    switches
        .into_iter()
        .filter_map(|(switch, is_set)| is_set.then_some(switch))
}

fn texts(value: Option<impl ToString>) -> Vec<String> {
    value.iter().map(ToString::to_string).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::ModelRecord;

    #[test]
    fn a_run_goes_on_in_batches_if_all_of_its_models_were_asked_in_them() {
        let offered = |batched: &[bool]| {
            let model = |&batch: &bool| ModelRecord {
                batch,
                ..ModelRecord::default()
            };
            let mut source = Run::default();
            source.suite.models = batched.iter().map(model).collect();
            Vec::from_iter(switches(&source, &GateFlags::default()))
        };
        assert_eq!(offered(&[true, true]), ["--batch"]);
        assert!(offered(&[true, false]).is_empty() && offered(&[]).is_empty());
    }
}

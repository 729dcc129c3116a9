//! `evalrun SUITE`

mod ending;
mod flags;
mod live;
mod progress;
mod watch;

use std::sync::Arc;

pub use self::ending::{
    announce_built_in, causes, conclude, conclude_with_command, resume_command, tell,
};
pub use self::flags::{CaseFlags, RunFlags, SuiteChoice, count};
use self::live::LivePage;
pub use self::live::USUAL_WEB_PORT;
pub use self::progress::ProgressDisplay;
use super::signals::Interrupts;
use super::{Exit, forecast, gate, output};
use crate::base::InputError;
use crate::run::{Finished, Listeners, Options, Runner, note_on_caps, planned_run};
use crate::suite::{self, Document, Overrides, Plan, Purpose};

/// Run a suite. The word `run` can be left out
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  evalrun suites/nightly.yaml                                   the controls alone; needs no key
  evalrun suites/nightly.yaml --model gpt-5.5 --limit 2         a cheap trial of a model
  evalrun suites/nightly.yaml --model ollama:gemma4 --out runs/a --resume
  evalrun suites/prompt-lab.yaml --model gpt-5.5 --watch")]
pub struct Args {
    #[command(flatten)]
    choice: SuiteChoice,
    #[command(flatten)]
    flags: RunFlags,
}

pub async fn run(Args { choice, flags }: Args) -> Result<Exit, InputError> {
    let overrides = choice.overrides(flags.overrides());
    run_document(&|| Document::read(&choice.suite), &overrides, &flags).await
}

/// Runs the suite that `read` gives: once, or under `--watch` again and again.
pub async fn run_document(
    read: &dyn Fn() -> Result<Document, InputError>,
    overrides: &Overrides,
    flags: &RunFlags,
) -> Result<Exit, InputError> {
    if flags.watch {
        return watch::watch(read, overrides, flags).await;
    }
    let document = read()?;
    announce_built_in(&document, flags.json);
    let plan = suite::load(&document, overrides, Purpose::Running).await?;
    let interrupts = Interrupts::listen();
    let page = LivePage::start(flags).await?;
    let finished = play(
        Arc::new(plan),
        flags,
        &interrupts,
        page.as_ref(),
        Options::default(),
    )
    .await?;
    let exit = conclude(&finished, flags.json, &flags.gate, interrupts.happened());
    match forecast::after_trial(&finished, &document, overrides).await {
        Ok(text) => text.iter().for_each(|text| tell(flags.json, text)),
        Err(error) => output::warning(format!("the whole run has no forecast: {error}")),
    }
    if let Some(page) = page {
        page.linger(&interrupts).await;
    }
    Ok(exit)
}

/// `carried` has the options that no flag sets.
pub async fn play(
    plan: Arc<Plan>,
    flags: &RunFlags,
    interrupts: &Interrupts,
    page: Option<&LivePage>,
    carried: Options,
) -> Result<Finished, InputError> {
    if flags.no_wait && !flags.resume && plan.record.models.iter().all(|model| !model.batch) {
        return Err(
            InputError::new("--no-wait is for batches, and no model is asked in them")
                .help("add --batch, or write `batch = true` in a model file"),
        );
    }
    let cases = |task: &str| plan.case_hashes(task);
    let mut notes = gate::check(&planned_run(&plan, None), &flags.gate, &cases)?;
    notes.extend(note_on_caps(&plan));
    if flags.shard.is_some() && plan.record.tasks.iter().any(|it| it.gate.detect.is_some()) {
        notes.push("a shard cannot stop early, so it plays all of its episodes".to_owned());
    }
    plan.notes.iter().chain(&notes).for_each(output::warning);
    let mut listeners = Listeners(vec![Arc::new(ProgressDisplay::new(flags.verbose))]);
    if let Some(LivePage { live, .. }) = page {
        live.expect(&plan);
        listeners.0.push(live.clone());
    }
    let options = Options {
        out: flags.out.clone(),
        resume: flags.resume,
        no_wait: flags.no_wait,
        shard: flags.shard,
        order_seed: flags.order_seed,
        debug_http: flags.debug_http,
        gate: flags.gate.overrides(),
        listeners,
        interrupt: interrupts.interrupt.clone(),
        abandon: interrupts.abandon.clone(),
        ..carried
    };
    Ok(Runner::open(plan, options).await?.run().await)
}

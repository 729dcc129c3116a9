//! Starts or resumes a run: opens its folder, plays what is left, and writes the result.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use chrono::{SecondsFormat, Utc};
use tokio_util::sync::CancellationToken;

use super::budget::Ledger;
use super::driver::Driver;
use super::events::Event;
use super::journal::{EpisodeId, Journal};
use super::log::Log;
use super::models::Models;
use super::options::Options;
use super::recorder::{Recorder, unwritable_message};
use super::scheduler::Scheduler;
use super::shard::Share;
use super::totals::{Totals, final_status};
use super::{changes, folder};
use crate::base::{InputError, files};
use crate::report::page::{self, RulesByTask};
use crate::results::{Episode, FORMAT, FaultRecord, Lines, RUN_FILE, Row, Run, Shard, Status};
use crate::suite::Plan;

/// A run that has ended or stopped.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finished {
    /// What `run.json` holds. Its `status` tells whether the run is complete.
    pub run: Run,
    /// The run's folder.
    pub folder: PathBuf,
}

/// A run whose folder is open. Nothing has been sent yet.
pub struct Runner {
    run: Run,
    folder: PathBuf,
    /// `None` when the run is already complete.
    scheduler: Option<Arc<Scheduler>>,
    options: Options,
}

/// The run of a plan before any episode: it has the suite, and rows with nothing in them.
pub fn planned_run(plan: &Plan, shard: Option<Shard>) -> Run {
    let share = Share::new(plan, shard);
    let rows = plan.rows.iter().enumerate().map(|(place, row)| Row {
        task: row.key.task.clone(),
        game: plan.record.tasks[row.task].game.clone(),
        player: row.key.player.clone(),
        control: row.player.is_none(),
        prompt: row.key.prompt.clone(),
        planned: share.episodes_of(place),
        ..Row::default()
    });
    Run {
        shard,
        suite: plan.record.clone(),
        rows: rows.collect(),
        ..Run::starting_now()
    }
}

impl Run {
    /// An empty run of this version, with a new id.
    pub(crate) fn starting_now() -> Self {
        let now = Utc::now();
        let tag = getrandom::u32().unwrap_or(now.timestamp_subsec_nanos()) & 0xff_ffff;
        let started = now.to_rfc3339_opts(SecondsFormat::Millis, true);
        let compact = now
            .to_rfc3339_opts(SecondsFormat::Secs, true)
            .replace(['-', ':'], "");
        Self {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            reader: crate::play::reply::VERSION,
            id: format!("{compact}-{tag:06x}"),
            started,
            ..Self::default()
        }
    }
}

impl Runner {
    pub fn open(plan: Arc<Plan>, options: Options) -> Result<Self, InputError> {
        let mut run = planned_run(&plan, options.shard);
        run.gate_overrides = options.gate.clone();
        let halt = options.interrupt.child_token();
        let models = Models::new(&plan, &options, &halt)?;
        let folder = match &options.out {
            Some(folder) => folder.clone(),
            None if options.resume => folder::newest_unfinished(&run)?,
            None => folder::fresh(&run),
        };
        let episodes = folder::claim(&folder)?;
        if !options.resume {
            let help = "add --resume to go on with it, or choose another --out";
            folder::require_empty(&folder, &episodes, help)?;
        } else if folder::holds_a_run(&folder, &episodes) {
            let earlier = resumable_run(&folder, &run)?;
            if earlier.status == Status::Complete {
                let mut run = earlier;
                // The scores stand, and are judged by the checks that the suite has now.
                run.suite = plan.record.clone();
                let scheduler = None;
                return Ok(Self {
                    run,
                    folder,
                    scheduler,
                    options,
                });
            }
            (run.id, run.started, run.seconds) = (earlier.id, earlier.started, earlier.seconds);
        }
        let mut totals = Totals::with_rules(&run, &rules_by_task(&plan))?;
        let finished = read_finished(&episodes, &mut totals, &models.ledger)?;
        let journal = Journal::open(&folder, |episode| finished.contains(episode))?;
        journal.for_each_earlier_reply(|attempt| models.ledger.carry_over(attempt));
        models.ledger.forget_unknown_costs();
        let recorder = Recorder::new(journal, episodes, totals, options.listeners.clone(), halt);
        recorder.fill(&mut run);
        (run.write(&folder))
            .map_err(|error| files::cannot_write(&folder.join(RUN_FILE), &error))?;
        if !plan.models.is_empty() {
            // A synced journal is of no use if a power cut takes its name out of the folder.
            let _ = std::fs::File::open(&folder).and_then(|folder| folder.sync_all());
            recorder.reserve_space(&folder);
        }
        let scheduler = Some(Arc::new(Scheduler {
            share: Share::new(&plan, options.shard),
            plan,
            finished,
            driver: Driver { models, recorder },
        }));
        Ok(Self {
            run,
            folder,
            scheduler,
            options,
        })
    }

    /// Plays every episode that is left, until the run is stopped.
    pub async fn run(self) -> Finished {
        let Self {
            mut run,
            folder,
            scheduler,
            options,
        } = self;
        options.listeners.emit(&Event::Began {
            run: &run,
            folder: &folder,
        });
        if let Some(scheduler) = scheduler {
            for row in &mut run.rows {
                row.cases = Vec::new();
            }
            let began = Instant::now();
            play(&scheduler, &options.abandon).await;
            run.seconds = ((run.seconds + began.elapsed().as_secs_f64()) * 1000.0).round() / 1000.0;
            close(&scheduler, &mut run, &folder);
            let rules = rules_by_task(&scheduler.plan);
            // The totals are no longer needed, and the report can use their memory.
            drop(scheduler);
            write_report(&mut run, &folder, rules);
        }
        options.listeners.emit(&Event::Ended);
        Finished { run, folder }
    }
}

fn rules_by_task(plan: &Plan) -> RulesByTask {
    let ids = plan.record.tasks.iter().map(|task| task.id.clone());
    ids.zip(plan.tasks.iter().map(|task| Arc::clone(&task.rules)))
        .collect()
}

/// The run is on disk by now, so a failure here is only a warning.
pub(super) fn write_report(run: &mut Run, folder: &Path, rules: RulesByTask) {
    if let Err(error) = page::write_report(run, folder, rules) {
        let warning = format!("{error}; `evalrun serve` can still show the run");
        run.warnings.push(warning);
    }
}

/// The run that the folder holds, if this one may go on with it.
fn resumable_run(folder: &Path, run: &Run) -> Result<Run, InputError> {
    let earlier = Run::read(folder)?;
    let mut changes = changes::between(&earlier, run);
    if earlier.shard != run.shard {
        let name = |run: &Run| {
            run.shard
                .map_or("none".to_owned(), |shard| shard.to_string())
        };
        changes.push(format!(
            "the shard changed from {} to {}",
            name(&earlier),
            name(run)
        ));
    }
    if changes.is_empty() {
        return Ok(earlier);
    }
    Err(InputError::new(format!(
        "this run cannot be resumed: {}",
        changes.join("; ")
    ))
    .help("undo that, or start a new run without --resume and in another folder")
    .in_file(folder.display()))
}

/// Counts the episodes that are already finished, and returns their ids.
fn read_finished(
    episodes: &Log,
    totals: &mut Totals,
    ledger: &Ledger,
) -> Result<HashSet<EpisodeId>, InputError> {
    let mut finished = HashSet::new();
    let mut lines = Lines::<Episode>::open(episodes.path())?;
    let mut ends_line = true;
    while let Some(episode) = lines.next() {
        let help = "delete that line; the journal still has the episode's replies";
        let episode = episode.map_err(|error| error.help(help))?;
        ends_line = lines.line().ends_with(b"\n");
        let added = totals.add_once(&episode, &mut finished);
        added.map_err(|error| lines.locate(error.help(help)))?;
        let attempts = episode.turns.iter().flat_map(|turn| &turn.attempts);
        attempts.for_each(|attempt| ledger.carry_over(attempt));
    }
    episodes.keep(lines.length(), ends_line)?;
    Ok(finished)
}

async fn play(scheduler: &Arc<Scheduler>, abandon: &CancellationToken) {
    let mut workers = scheduler.start();
    let all_done = async {
        while let Some(ended) = workers.join_next().await {
            if let Err(error) = ended {
                scheduler
                    .driver
                    .recorder
                    .stopped(format!("internal error: {error}"));
            }
        }
    };
    abandon.run_until_cancelled(all_done).await;
    workers.shutdown().await;
}

/// Writes the result. If that fails, the folder still says `running`, and a resume ends the run.
fn close(scheduler: &Scheduler, run: &mut Run, folder: &Path) {
    let Driver { models, recorder } = &scheduler.driver;
    recorder.release_space();
    recorder.fill(run);
    run.faults
        .extend(models.budget_stop.get().cloned().map(FaultRecord::stop));
    run.status = final_status(run);
    if run.rows.iter().all(|row| row.episodes == row.planned) {
        // Such as a budget that the last reply used up.
        run.faults.clear();
    }
    if models.cache_has_failed() {
        run.warnings
            .push("some replies could not be written to the cache".to_owned());
    }
    match recorder.episodes.sync().and_then(|()| run.write(folder)) {
        Ok(())
            if recorder.journal.unfinished_by_row().is_empty()
                && run.status == Status::Complete =>
        {
            // Every reply now stands in its episode. A journal that stays does no harm.
            let _ = std::fs::remove_file(recorder.journal.path());
        }
        Ok(()) => {}
        Err(error) => {
            let message = unwritable_message(&folder.join(RUN_FILE), &error);
            run.status = Status::Incomplete;
            if run.faults.iter().all(|fault| fault.message != message) {
                run.faults.push(FaultRecord::stop(message));
            }
        }
    }
}

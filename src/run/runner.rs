//! One sitting of a run: opens its folder, plays what is left, and writes the result.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use chrono::{SecondsFormat, Utc};
use tokio_util::sync::CancellationToken;

use super::budget::Ledger;
use super::events::{Event, Listeners};
use super::journal::{EpisodeId, Journal, row_id};
use super::log::Log;
use super::models::Models;
use super::recorder::{Recorder, unwritable_message};
use super::scheduler::{self, Shared};
use super::shard::Share;
use super::totals::{Totals, final_status, key_of_episode};
use super::{changes, folder};
use crate::base::{InputError, files, locked};
use crate::report::page::{self, RulesByTask};
use crate::results::{
    Episode, FORMAT, FaultRecord, GateOverrides, Lines, RUN_FILE, Row, Run, Shard, Status,
};
use crate::suite::Plan;

#[derive(Clone, Default)]
pub struct Options {
    /// The run's folder; by default a new one in `results/`.
    pub out: Option<PathBuf>,
    pub resume: bool,
    pub shard: Option<Shard>,
    pub debug_http: bool,
    pub gate: GateOverrides,
    pub listeners: Listeners,
    /// Once it is cancelled, nothing new starts, and the requests in flight are waited for.
    pub interrupt: CancellationToken,
    /// Once it is cancelled, they are not waited for.
    pub abandon: CancellationToken,
}

/// A run after a sitting, complete or not.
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
    shared: Option<Arc<Shared>>,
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
        let listeners = options.listeners.clone();
        let models = Models::new(&plan, options.shard, options.debug_http, &listeners, &halt)?;
        let folder = match &options.out {
            Some(folder) => folder.clone(),
            None if options.resume => folder::newest_unfinished(&run)?,
            None => folder::fresh(&run),
        };
        let episodes = folder::claim(&folder)?;
        if folder::holds_a_run(&folder, &episodes) {
            let earlier = earlier_sitting(&folder, &run, options.resume)?;
            if earlier.status == Status::Complete {
                let mut run = earlier;
                // The scores stand, and are judged by the checks that the suite has now.
                run.suite = plan.record.clone();
                let shared = None;
                return Ok(Self {
                    run,
                    folder,
                    shared,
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
        let shared = Shared {
            share: Share::new(&plan, options.shard),
            faults: plan.rows.iter().map(|_| AtomicU64::new(0)).collect(),
            plan,
            finished,
            models,
            recorder: Recorder::new(journal, episodes, totals, listeners, halt),
        };
        sum_up(&shared, &mut run);
        (run.write(&folder))
            .map_err(|error| files::cannot_write(&folder.join(RUN_FILE), &error))?;
        if !shared.plan.models.is_empty() {
            // A synced journal is of no use if a power cut takes its name out of the folder.
            let _ = std::fs::File::open(&folder).and_then(|folder| folder.sync_all());
            shared.recorder.reserve_space(&folder);
        }
        let shared = Some(Arc::new(shared));
        Ok(Self {
            run,
            folder,
            shared,
            options,
        })
    }

    /// Plays every episode that is left, until the run is stopped.
    pub async fn run(self) -> Finished {
        let Self {
            mut run,
            folder,
            shared,
            options,
        } = self;
        options.listeners.emit(&Event::Began {
            run: &run,
            folder: &folder,
        });
        if let Some(shared) = shared {
            for row in &mut run.rows {
                row.cases = Vec::new();
            }
            let began = Instant::now();
            play(&shared, &options.abandon).await;
            run.seconds = ((run.seconds + began.elapsed().as_secs_f64()) * 1000.0).round() / 1000.0;
            close(&shared, &mut run, &folder);
            let rules = rules_by_task(&shared.plan);
            // The totals are no longer needed, and the report can use their memory.
            drop(shared);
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
fn earlier_sitting(folder: &Path, run: &Run, resume: bool) -> Result<Run, InputError> {
    if !resume {
        return Err(InputError::new("this folder already holds a run")
            .help("add --resume to go on with it, or choose another --out")
            .in_file(folder.display()));
    }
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

/// Counts the episodes that earlier sittings finished, and returns their names.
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
        let row = key_of_episode(&episode);
        let added = match finished.insert(EpisodeId::of(&episode)) {
            true => totals.add(&row, &episode),
            false => Err(InputError::new("this episode stands in the file twice").help(help)),
        };
        let place = |error: InputError| error.in_file(episodes.path().display());
        added.map_err(|error| place(error).at_line(lines.line_number()))?;
        let attempts = episode.turns.iter().flat_map(|turn| &turn.attempts);
        attempts.for_each(|attempt| ledger.carry_over(attempt));
    }
    episodes.keep(lines.length(), ends_line)?;
    Ok(finished)
}

async fn play(shared: &Arc<Shared>, abandon: &CancellationToken) {
    let mut workers = scheduler::start(shared);
    let all_done = async {
        while let Some(ended) = workers.join_next().await {
            if let Err(error) = ended {
                shared.recorder.stopped(format!("internal error: {error}"));
            }
        }
    };
    abandon.run_until_cancelled(all_done).await;
    workers.shutdown().await;
}

/// Works the rows out from the finished episodes, the journal and this sitting's faults.
fn sum_up(shared: &Shared, run: &mut Run) {
    let mut unfinished = HashMap::<_, Vec<_>>::new();
    for (episode, spent) in shared.recorder.journal.unfinished() {
        unfinished.entry(episode.row).or_default().push(spent);
    }
    for ((row, planned), faults) in run
        .rows
        .iter_mut()
        .zip(&shared.plan.rows)
        .zip(&shared.faults)
    {
        let spent = unfinished.remove(&row_id(&planned.key)).unwrap_or_default();
        row.faults = faults.load(Ordering::Relaxed);
        row.unfinished_usage = spent.iter().map(|spent| spent.player).sum();
        row.unfinished_opponent_usage = spent.iter().map(|spent| spent.opponent).sum();
    }
    locked(&shared.recorder.totals).fill(run);
}

/// Writes the result. If that fails, the folder still says `running`, and a resume ends the run.
fn close(shared: &Shared, run: &mut Run, folder: &Path) {
    let recorder = &shared.recorder;
    recorder.release_space();
    sum_up(shared, run);
    run.faults = recorder.take_faults();
    run.status = final_status(run);
    if run.rows.iter().all(|row| row.episodes == row.planned) {
        // Such as a budget that the last reply used up.
        run.faults.clear();
    }
    if shared.models.cache_has_failed() {
        run.warnings
            .push("some replies could not be written to the cache".to_owned());
    }
    match recorder.episodes.sync().and_then(|()| run.write(folder)) {
        Ok(()) if recorder.journal.unfinished().is_empty() && run.status == Status::Complete => {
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

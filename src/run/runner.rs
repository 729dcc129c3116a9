//! Starts or resumes a run: opens its folder, plays what is left, and writes the result.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::{SecondsFormat, Utc};
use tokio_util::sync::CancellationToken;

use super::batch::Batches;
use super::budget::Amount;
use super::disk_reserve::DiskReserve;
use super::driver::Driver;
use super::events::Event;
use super::gate;
use super::journal::Journal;
use super::log::Log;
use super::models::Models;
use super::options::Options;
use super::recorder::{Recorder, unwritable_message};
use super::resume_state::ResumeState;
use super::schedule::open_schedule;
use super::scheduler::Scheduler;
use super::shard::Share;
use super::totals::{Totals, final_status};
use super::{folder, old_journal, resume};
use crate::analysis;
use crate::base::text::counted;
use crate::base::{InputError, files};
use crate::report::page::{self, RulesByTask};
use crate::results::{FORMAT, FaultRecord, Heartbeat, RUN_FILE, Row, Run, Shard, Status};
use crate::suite::{self, Plan, PolicyKind, RowIndex};

/// How often an interrupted run saves the episodes that its last replies have finished.
const SAVE_INTERVAL: Duration = Duration::from_millis(300);

/// A run that has ended or stopped.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finished {
    /// What `run.json` holds. Its `status` tells whether the run is complete.
    pub run: Run,
    /// The run's folder.
    pub folder: PathBuf,
    /// Whether replies that were paid for may be missing from the folder.
    pub(crate) has_lost_replies: bool,
    /// All that has counted against the budget.
    pub(crate) spent: Amount,
}

/// A run whose folder is open. Nothing has been sent yet.
pub struct Runner {
    run: Run,
    folder: PathBuf,
    rules: RulesByTask,
    /// `None` when the run is already whole.
    scheduler: Option<Scheduler>,
    resumed: ResumeState,
    /// The requests that the run had made, if it was complete already.
    earlier_requests: Option<u64>,
    /// A warning that stays with the run.
    warning: Option<String>,
    options: Options,
}

/// The run of a plan before any episode: it has the suite, and rows with nothing in them.
pub fn planned_run(plan: &Plan, shard: Option<Shard>) -> Run {
    let share = Share::new(plan, shard);
    let mut planned = HashMap::<_, u64>::new();
    for (place, row) in RowIndex::enumerate(&plan.rows) {
        for key in row.keys() {
            *planned.entry(key).or_default() += share.episodes_of(place);
        }
    }
    let rows = plan.rows_of_run().into_iter().map(|(key, task)| Row {
        planned: planned[&key],
        task: key.task,
        game: plan.record.tasks[task].game.clone(),
        player: key.player,
        control: key.prompt.is_none(),
        prompt: key.prompt,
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
            made_from: Some(Vec::new()),
            ..Self::default()
        }
    }
}

impl Runner {
    pub async fn open(plan: Arc<Plan>, options: Options) -> Result<Self, InputError> {
        let mut run = planned_run(&plan, options.shard);
        run.gate_overrides = options.gate.clone();
        run.order_seed = options.order_seed;
        let policies = suite::policies(&run)?;
        let halt = options.interrupt.child_token();
        let models = Models::new(&plan, &options, &halt)?;
        let folder = match &options.out {
            Some(folder) => folder.clone(),
            None if options.resume => folder::newest_unfinished(&run)?,
            None => folder::fresh(&run),
        };
        let episodes = folder::claim(&folder)?;
        let mut runner = Self {
            run,
            folder,
            rules: rules_by_task(&plan),
            scheduler: None,
            resumed: ResumeState::default(),
            earlier_requests: None,
            warning: None,
            options,
        };
        let earlier = runner.read_earlier_run(&plan, &episodes)?;
        let is_resumed = earlier.is_some();
        if let Some(earlier) = earlier {
            if resume::stops_still_hold(&earlier, &runner.run)? {
                runner.earlier_requests = gate::requests_if_complete(&earlier);
            }
            if runner.earlier_requests.is_some() && earlier.is_whole() {
                runner.judge_again(earlier);
                return Ok(runner);
            }
            runner.go_on_from(earlier);
        }
        let opened = runner.open_scheduler(plan, &policies, models, episodes, halt, is_resumed);
        runner.scheduler = Some(opened.await?);
        runner.write_start()?;
        Ok(runner)
    }

    /// The run that the folder holds, if it is to be resumed.
    fn read_earlier_run(&mut self, plan: &Plan, episodes: &Log) -> Result<Option<Run>, InputError> {
        if !self.options.resume {
            let help = "add --resume to go on with it, or choose another --out";
            folder::require_empty(&self.folder, episodes, help)?;
        }
        if !folder::holds_a_run(&self.folder, episodes) {
            return Ok(None);
        }
        let (earlier, warning) = resume::earlier_run(&self.folder, plan, &self.run)?;
        self.warning = warning;
        Ok(Some(earlier))
    }

    /// Opens the folder's files, and counts what they hold.
    async fn open_scheduler(
        &mut self,
        plan: Arc<Plan>,
        policies: &[PolicyKind],
        models: Models,
        episodes: Log,
        halt: CancellationToken,
        is_resumed: bool,
    ) -> Result<Scheduler, InputError> {
        let (run, folder, listeners) = (&mut self.run, &self.folder, &self.options.listeners);
        let reserve = DiskReserve::set_aside(&plan, &models.concurrency, folder)?;
        let mut totals = Totals::with_rules(run, &self.rules)?;
        let finished = resume::read_finished(&episodes, &mut totals, &models.ledger)?;
        old_journal::convert(run, folder, &plan, &finished, listeners).await?;
        let carry_over = |id, by, reply: &_, bytes| models.ledger.count_reply(id, by, reply, bytes);
        let journal = Journal::open(folder, |episode| finished.contains(episode), carry_over)?;
        models.ledger.open_log(folder, is_resumed)?;
        if let Some(damage) = journal.damage() {
            listeners.emit(&Event::Warned(&damage));
        }
        let schedule = open_schedule(&plan, policies, run, &self.resumed, &totals, &models)?;
        let driver = Driver {
            batches: Batches::open(&plan, folder, &self.options)?,
            recorder: Recorder::new(journal, episodes, totals, listeners.clone(), halt, reserve),
            plan,
            models,
        };
        Ok(Scheduler {
            heartbeat: Heartbeat::start(folder),
            driver: Arc::new(driver),
            schedule: schedule.into(),
        })
    }

    fn write_start(&mut self) -> Result<(), InputError> {
        let (Some(scheduler), folder) = (&self.scheduler, &self.folder) else {
            return Ok(());
        };
        scheduler.fill(&mut self.run);
        self.resumed.keep_faults(&mut self.run);
        let written = self.run.write(folder);
        written.map_err(|error| files::cannot_write(&folder.join(RUN_FILE), &error))?;
        if !scheduler.driver.plan.models.is_empty() {
            // A synced journal is of no use if a power cut takes its name out of the folder.
            let _ = std::fs::File::open(folder).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }

    /// The scores of a whole run stand, and are judged by the checks that the suite has now.
    fn judge_again(&mut self, whole: Run) {
        let planned = std::mem::replace(&mut self.run, whole);
        if resume::adopt_checks(&mut self.run, &planned)
            && let Err(error) = self.run.write(&self.folder)
        {
            let unwritable = files::cannot_write(&self.folder.join(RUN_FILE), &error);
            self.run.warnings.push(unwritable.to_string());
        }
    }

    fn go_on_from(&mut self, earlier: Run) {
        let rescored = self.options.rescored.take();
        self.resumed = rescored.unwrap_or_else(|| ResumeState::of_resumed(&earlier));
        self.run.id = earlier.id;
        self.run.started = earlier.started;
        self.run.seconds = earlier.seconds;
        self.run.reader = earlier.reader;
        self.run.made_from = earlier.made_from;
        self.run.order_seed = earlier.order_seed.or(self.run.order_seed);
    }

    /// Plays every episode that is left, until the run is stopped.
    pub async fn run(mut self) -> Finished {
        let (run, folder) = (&self.run, self.folder.as_path());
        self.options.listeners.emit(&Event::Began { run, folder });
        let (mut has_folder, mut has_lost_replies) = (true, false);
        let mut spent = self.options.spent_before;
        // The scheduler is dropped before the report is made, which can then use its memory.
        if let Some(scheduler) = self.scheduler.take() {
            self.run
                .rows
                .iter_mut()
                .for_each(|row| row.cases = Vec::new());
            let began = Instant::now();
            self.play(&scheduler).await;
            let seconds = self.run.seconds + began.elapsed().as_secs_f64();
            self.run.seconds = (seconds * 1000.0).round() / 1000.0;
            let Driver {
                models, recorder, ..
            } = &*scheduler.driver;
            if models.in_flight() > 0 {
                recorder.stopped(format!(
                    "{} in flight will have to be bought again, since the wait was cut short",
                    counted(models.in_flight(), "reply")
                ));
            }
            recorder.reserve.release();
            spent = models.ledger.spent();
            has_folder = self.save(&scheduler);
            has_lost_replies = recorder.has_lost_replies() || models.in_flight() > 0;
            if self.run.status == Status::Complete
                && recorder.journal.unfinished_by_row().is_empty()
            {
                // Every reply now stands in its episode. A journal that stays does no harm.
                let _ = std::fs::remove_file(recorder.journal.log().path());
            }
        }
        let Self {
            mut run, folder, ..
        } = self;
        if has_folder {
            gate::store_verdict(&mut run, &folder, self.earlier_requests);
            write_report(&mut run, &folder, self.rules);
        }
        self.options.listeners.emit(&Event::Ended);
        Finished {
            run,
            folder,
            has_lost_replies,
            spent,
        }
    }

    /// After an interruption the status is saved before the wait for the replies in flight, since
    /// a job scheduler may kill the process meanwhile.
    async fn play(&mut self, scheduler: &Scheduler) {
        let Options {
            interrupt,
            abandon,
            listeners,
            ..
        } = self.options.clone();
        let mut playing = pin!(scheduler.run(&abandon));
        if interrupt.run_until_cancelled(&mut playing).await.is_some() {
            return;
        }
        let Driver {
            models, recorder, ..
        } = &*scheduler.driver;
        let (mut saved, mut has_told) = (None, false);
        loop {
            let finished = Some(recorder.finished_count());
            if std::mem::replace(&mut saved, finished) != finished {
                self.save(scheduler);
            }
            if tokio::time::timeout(SAVE_INTERVAL, &mut playing)
                .await
                .is_ok()
            {
                return;
            }
            if !std::mem::replace(&mut has_told, true) {
                listeners.emit(&Event::Draining(models.in_flight()));
            }
        }
    }

    /// Writes the result, and tells whether the folder is still there. If the write fails, the
    /// folder still says `running`, and a resume ends the run.
    fn save(&mut self, scheduler: &Scheduler) -> bool {
        let Driver {
            models,
            batches,
            recorder,
            ..
        } = &*scheduler.driver;
        let (run, has_folder) = (&mut self.run, recorder.check_folder());
        scheduler.fill(run);
        run.faults
            .extend(models.ledger.stop_cause().map(FaultRecord::stop));
        run.warnings.extend(self.warning.clone());
        if models.cache_has_failed() {
            (run.warnings).push("some replies could not be written to the cache".to_owned());
        }
        if !has_folder {
            run.status = Status::Incomplete;
            return false;
        }
        self.resumed.keep_faults(run);
        run.overall = analysis::overall(run).scores;
        run.status = final_status(run);
        if run.is_whole() {
            // Such as a budget that the last reply used up.
            run.faults.clear();
        }
        for open in batches.iter().flat_map(Batches::describe_open) {
            run.status = Status::Incomplete;
            run.faults.push(FaultRecord::stop(open));
        }
        if let Err(error) = recorder
            .episodes
            .sync()
            .and_then(|()| run.write(&self.folder))
        {
            let message = unwritable_message(&self.folder.join(RUN_FILE), &error);
            run.status = Status::Incomplete;
            if run.faults.iter().all(|fault| fault.message != message) {
                run.faults.push(FaultRecord::stop(message));
            }
        }
        true
    }
}

pub(super) fn rules_by_task(plan: &Plan) -> RulesByTask {
    let ids = plan.record.tasks.iter().map(|task| task.id.clone());
    ids.zip(plan.tasks.iter().map(|task| Arc::clone(&task.rules)))
        .collect()
}

/// The run is on disk by now, so a failure here is only a warning.
pub fn write_report(run: &mut Run, folder: &Path, rules: RulesByTask) {
    if let Err(error) = page::write_report(run, folder, rules) {
        let warning = format!("{error}; `evalrun serve` can still show the run");
        run.warnings.push(warning);
    }
}

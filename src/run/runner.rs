//! Starts or resumes a run: opens its folder, plays what is left, and writes the result.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::{SecondsFormat, Utc};
use tokio::time::timeout;

use super::batch::Batches;
use super::budget::Amount;
use super::driver::Driver;
use super::events::Event;
use super::log::Log;
use super::models::Models;
use super::options::Options;
use super::recorder::unwritable_message;
use super::resume_state::ResumeState;
use super::schedule::open_schedule;
use super::scheduler::Scheduler;
use super::shard::shares;
use super::totals::final_status;
use super::{folder, gate, resume};
use crate::analysis;
use crate::base::text::counted;
use crate::base::{InputError, locked};
use crate::report::page::{self, RulesByTask};
use crate::results::{FORMAT, FaultRecord, Heartbeat, RUN_FILE, Row, Run, Shard, Status};
use crate::suite::{self, Plan};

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
    let mut planned = HashMap::<_, u64>::new();
    for (row, share) in plan.rows.iter().zip(shares(plan, shard)) {
        for key in row.keys() {
            *planned.entry(key).or_default() += share.episodes;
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
        Self {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            reader: crate::play::reply::VERSION,
            id: format!("{}-{tag:06x}", now.format("%Y%m%dT%H%M%SZ")),
            started: now.to_rfc3339_opts(SecondsFormat::Millis, true),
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
        let models = Models::new(&plan, &options)?;
        let folder = match &options.out {
            Some(folder) => folder.clone(),
            None if options.resume => folder::newest_unfinished(&run)?,
            None => folder::suite_folder(&run.suite.name).join(&run.id),
        };
        let episodes = folder::claim(&folder)?;
        let mut runner = Self {
            run,
            folder,
            rules: plan.rules_by_task(),
            scheduler: None,
            resumed: ResumeState::default(),
            earlier_requests: None,
            warning: None,
            options,
        };
        let earlier = runner.read_earlier_run(&plan, &episodes)?;
        // In a folder that holds no run, `--resume` begins a new one.
        runner.options.resume = earlier.is_some();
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
        let (driver, _) =
            Driver::open(plan, &runner.run, models, episodes, &runner.options).await?;
        let schedule = open_schedule(&driver, &policies, &mut runner.run, &runner.resumed)?;
        let scheduler = Scheduler {
            heartbeat: Heartbeat::start(&runner.folder),
            driver: Arc::new(driver),
            schedule: schedule.into(),
        };
        runner.write_start(&scheduler)?;
        runner.scheduler = Some(scheduler);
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

    fn write_start(&mut self, scheduler: &Scheduler) -> Result<(), InputError> {
        scheduler.fill(&mut self.run);
        self.resumed.keep_faults(&mut self.run);
        folder::write_run(&mut self.run, &self.folder)?;
        if !scheduler.driver.plan.models.is_empty() {
            // A synced journal is of no use if a power cut takes its name out of the folder.
            let _ = std::fs::File::open(&self.folder).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }

    /// The scores of a whole run stand, and are judged by the checks that the suite has now.
    fn judge_again(&mut self, whole: Run) {
        let planned = std::mem::replace(&mut self.run, whole);
        if resume::adopt_checks(&mut self.run, &planned)
            && let Err(error) = folder::write_run(&mut self.run, &self.folder)
        {
            self.run.warnings.push(error.to_string());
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
            for row in &mut self.run.rows {
                row.cases = Vec::new();
            }
            let began = Instant::now();
            self.play(&scheduler).await;
            let seconds = self.run.seconds + began.elapsed().as_secs_f64();
            self.run.seconds = (seconds * 1000.0).round() / 1000.0;
            let (models, recorder) = (&scheduler.driver.models, &scheduler.driver.recorder);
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
            let unfinished = locked(&recorder.journal.unfinished).by_row();
            if self.run.status == Status::Complete && unfinished.is_empty() {
                // Every reply now stands in its episode. A journal that stays does no harm.
                let _ = std::fs::remove_file(recorder.journal.log.path());
            }
        }
        if has_folder {
            gate::store_verdict(&mut self.run, &self.folder, self.earlier_requests);
            write_report(&mut self.run, &self.folder, self.rules);
        }
        self.options.listeners.emit(&Event::Ended);
        Finished {
            run: self.run,
            folder: self.folder,
            has_lost_replies,
            spent,
        }
    }

    /// After an interruption the status is saved before the wait for the replies in flight, since
    /// a job scheduler may kill the process meanwhile.
    async fn play(&mut self, scheduler: &Scheduler) {
        let (options, driver) = (self.options.clone(), &scheduler.driver);
        let mut playing = pin!(scheduler.run(&options.abandon));
        let ended = options.interrupt.run_until_cancelled(&mut playing).await;
        if ended.is_some() {
            return;
        }
        let (mut saved, mut has_told) = (None, false);
        loop {
            let finished = Some(driver.recorder.finished_count());
            if std::mem::replace(&mut saved, finished) != finished {
                self.save(scheduler);
            }
            if timeout(SAVE_INTERVAL, &mut playing).await.is_ok() {
                return;
            }
            if !std::mem::replace(&mut has_told, true) {
                let in_flight = driver.models.in_flight();
                options.listeners.emit(&Event::Draining(in_flight));
            }
        }
    }

    /// Writes the result, and tells whether the folder is still there. If the write fails, the
    /// folder still says `running`, and a resume ends the run.
    fn save(&mut self, scheduler: &Scheduler) -> bool {
        let driver = &scheduler.driver;
        let (run, has_folder) = (&mut self.run, driver.recorder.check_folder());
        scheduler.fill(run);
        run.warnings.extend(self.warning.clone());
        if driver.models.cache_has_failed() {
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
        for open in driver.batches.iter().flat_map(Batches::describe_open) {
            run.status = Status::Incomplete;
            run.faults.push(FaultRecord::stop(open));
        }
        let synced = driver.recorder.episodes.sync();
        if let Err(error) = synced.and_then(|()| run.write(&self.folder)) {
            let message = unwritable_message(&self.folder.join(RUN_FILE), &error);
            run.status = Status::Incomplete;
            if run.faults.iter().all(|fault| fault.message != message) {
                run.faults.push(FaultRecord::stop(message));
            }
        }
        true
    }
}

/// The run is on disk by now, so a failure here is only a warning.
pub fn write_report(run: &mut Run, folder: &Path, rules: RulesByTask) {
    if let Err(error) = page::write_report(run, folder, rules) {
        let warning = format!("{error}; `evalrun serve` can still show the run");
        run.warnings.push(warning);
    }
}

//! A folder in which a caller plays episodes and asks questions of its own choosing, as the search
//! for a prompt does. It has a run's journal, budget and handling of faults, and no `run.json`.

use std::collections::HashSet;
use std::path::Path;
use std::pin::pin;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::budget::Amount;
use super::driver::Driver;
use super::error::EpisodeError;
use super::events::Event;
use super::folder;
use super::journal::{EpisodeId, planned_row_id};
use super::models::Models;
use super::options::Options;
use super::runner::planned_run;
use super::schedule::listed_schedule;
use super::scheduler::Scheduler;
use crate::base::InputError;
use crate::episode::Question;
use crate::prompt::Prompt;
use crate::results::{Attempt, By, PromptOptions, Run};
use crate::suite::{Job, ModelIndex, Plan, RowIndex};

pub struct Session {
    driver: Arc<Driver>,
    /// The episodes that earlier processes finished.
    finished_before: HashSet<EpisodeId>,
    interrupt: CancellationToken,
    abandon: CancellationToken,
}

impl Session {
    /// Claims the folder, and counts what it holds against the plan's budget. No model of the plan
    /// may be asked in batches.
    pub async fn open(plan: Plan, folder: &Path, options: &Options) -> Result<Self, InputError> {
        let models = Models::new(&plan, options)?;
        let episodes = folder::claim(folder)?;
        if !options.resume {
            folder::require_empty(folder, &episodes, "choose another --out")?;
        }
        let run = planned_run(&plan, None);
        let (driver, finished_before) =
            Driver::open(plan.into(), &run, models, episodes, options).await?;
        // A synced journal is of no use if a power cut takes its name out of the folder.
        let _ = std::fs::File::open(folder).and_then(|folder| folder.sync_all());
        Ok(Self {
            driver: Arc::new(driver),
            finished_before,
            interrupt: options.interrupt.clone(),
            abandon: options.abandon.clone(),
        })
    }

    pub fn plan(&self) -> &Plan {
        &self.driver.plan
    }

    /// Gives a model's row the prompt that it plays with from now on.
    pub fn set_prompt(&mut self, row: RowIndex, prompt: Arc<Prompt>, options: PromptOptions) {
        let plan = Arc::get_mut(&mut self.driver).and_then(|it| Arc::get_mut(&mut it.plan));
        let plan = plan.expect("only an episode that is being played shares the plan");
        let row = &mut plan.rows[row];
        let task = &mut plan.record.tasks[row.task];
        task.prompt_options
            .insert(prompt.name().to_owned(), options);
        if let Some(seat) = &mut row.player {
            seat.prompt = prompt;
        }
    }

    /// Plays until each of these episodes is finished or has met a fault, or the session stops.
    /// The listeners hear of those that it finishes.
    pub async fn play(&mut self, mut jobs: Vec<Job>) {
        let Driver { plan, models, .. } = &*self.driver;
        let id = |job: &Job| EpisodeId::of_job(plan, *job);
        jobs.retain(|job| !self.finished_before.contains(&id(job)));
        let scheduler = Scheduler {
            heartbeat: None,
            schedule: listed_schedule(plan, jobs, models).into(),
            driver: Arc::clone(&self.driver),
        };
        let mut playing = pin!(scheduler.run(&self.abandon));
        let ended = self.interrupt.run_until_cancelled(&mut playing).await;
        if ended.is_none() {
            let listeners = &self.driver.recorder.listeners;
            listeners.emit(&Event::Draining(models.in_flight()));
            playing.await;
        }
    }

    /// The reply of a row's model, from the journal if it is there. `number` tells the row's
    /// questions apart.
    pub async fn ask(
        &self,
        row: RowIndex,
        number: u32,
        question: &Question,
    ) -> Result<Attempt, EpisodeError> {
        let id = EpisodeId::new(planned_row_id(&self.plan().rows[row]), number, 1);
        let mut saved = self.driver.recorder.journal.take_steps(id);
        if let Some(reply) = saved.take_keyed_reply(question.key()) {
            return Ok(reply);
        }
        let model = self.plan().seat(row, By::Player).model;
        let asking = self.driver.ask(id, model, question);
        let asked = self.abandon.run_until_cancelled(asking).await;
        let reply = asked.ok_or(EpisodeError::RunStopped)??;
        reply.ok_or(EpisodeError::NoSavedReply)
    }

    /// Whether it was interrupted, or has lost its budget, its folder or one of its models.
    pub fn has_stopped(&self) -> bool {
        let Driver { plan, models, .. } = &*self.driver;
        let mut all = ModelIndex::enumerate(&plan.models);
        models.ledger.stopped.is_cancelled() || all.any(|(model, _)| models.is_stopped(model))
    }

    /// All that counts against the budget.
    pub fn spent(&self) -> Amount {
        self.driver.models.ledger.spent()
    }

    pub fn spent_on(&self, row: RowIndex) -> Amount {
        self.driver.models.ledger.spent_on(row)
    }

    /// The rows so far, with their usage, and the faults that this process has met.
    pub fn totals(&self) -> Run {
        let mut run = planned_run(self.plan(), None);
        self.driver.fill(&mut run);
        run
    }

    /// Gives back the disk space that was set aside for replies in flight.
    pub fn end(&self) {
        self.driver.recorder.reserve.release();
        self.driver.recorder.listeners.emit(&Event::Ended);
    }
}

//! Starts the episodes that the schedule gives and the budget allows, and tells the schedule how
//! each one ended. Episodes play as tasks of their own, and all decisions are made in this one loop.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::task::{JoinError, JoinSet};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::driver::{Driver, Played, Started};
use super::error::EpisodeError;
use super::events::Event;
use super::journal::EpisodeId;
use super::policy::Ending;
use super::schedule::{Begun, NextStep, Schedule, Wait};
use crate::base::locked;
use crate::base::text::counted;
use crate::play::RowKey;
use crate::results::{Heartbeat, Run};
use crate::suite::{Job, ModelSeat};

/// The wait before the episodes that met a transient fault are tried again.
const RETRY_PAUSE: Duration = Duration::from_secs(1);

pub struct Scheduler {
    /// It comes first, so that its file is removed while the folder is still claimed.
    pub heartbeat: Option<Heartbeat>,
    pub driver: Arc<Driver>,
    pub schedule: Mutex<Schedule<Box<Started>>>,
}

/// What an episode's task gives back.
struct Report {
    job: Job,
    /// What the episode had waited for, if this was not its first go.
    earlier_wait: Option<Wait>,
    played: Result<Played, EpisodeError>,
}

impl Scheduler {
    /// Plays until every episode is finished, has faulted or is not needed, or the run halts.
    pub async fn run(&self, abandon: &CancellationToken) {
        let mut playing = JoinSet::new();
        abandon
            .run_until_cancelled(self.dispatch(&mut playing))
            .await;
        playing.shutdown().await;
        let faults = self.schedule().give_up();
        self.record_faults(faults);
    }

    async fn dispatch(&self, playing: &mut JoinSet<Report>) {
        let (recorder, wave) = (&self.driver.recorder, self.driver.wave());
        if let Some(wave) = &wave
            && !wave.collect().await
        {
            return;
        }
        loop {
            let budget_changed = self.driver.models.ledger.changed();
            self.start_episodes(playing);
            if !playing.is_empty() {
                tokio::select! {
                    Some(report) = playing.join_next() => self.hear(report),
                    () = budget_changed => continue,
                }
                while let Some(report) = playing.try_join_next() {
                    self.hear(report);
                }
                self.schedule().report(&recorder.listeners);
                continue;
            }
            if recorder.halt.is_cancelled() {
                return;
            }
            let step = self.schedule().next_step();
            match (step, &wave) {
                (NextStep::Retry(count), _) => self.pause_before_retry(count).await,
                (NextStep::GiveUp(faults), _) => self.record_faults(faults),
                (NextStep::SendWave(jobs), Some(wave)) => {
                    let id = |job| EpisodeId::of_job(&self.driver.plan, job);
                    let waiting = jobs.into_iter().map(id).collect();
                    if !wave.send(&waiting).await {
                        return;
                    }
                    self.schedule().wake();
                }
                // The episodes that were dropped may have held the budget that another needs.
                _ if self.start_episodes(playing) > 0 => {}
                (_, Some(wave)) => return wave.batches.end(),
                (_, None) => return,
            }
        }
    }

    /// Tells how many it started.
    fn start_episodes(&self, playing: &mut JoinSet<Report>) -> usize {
        let (mut schedule, before) = (self.schedule(), playing.len());
        while !self.driver.recorder.halt.is_cancelled() {
            let driver = Arc::clone(&self.driver);
            if let Some(Begun { job, episode, wait }) = schedule.take_woken() {
                playing.spawn(async move {
                    Report {
                        job,
                        earlier_wait: Some(wait),
                        played: driver.play(episode).await,
                    }
                });
                continue;
            }
            let mut jobs = schedule.startable();
            jobs.retain(|job| self.can_ask_models(*job));
            let Some((job, commitment)) = self.driver.models.ledger.begin_one_of(&jobs) else {
                break;
            };
            schedule.start(job);
            playing.spawn(async move {
                Report {
                    job,
                    earlier_wait: None,
                    played: driver.begin(job, commitment).await,
                }
            });
        }
        playing.len() - before
    }

    fn hear(&self, report: Result<Report, JoinError>) {
        let report = match report {
            Ok(report) => report,
            Err(error) => {
                self.driver.recorder.halt.cancel();
                return (self.driver.recorder).stopped(format!("internal error: {error}"));
            }
        };
        let (job, mut schedule) = (report.job, self.schedule());
        let (episode, wait) = match (report.played, report.earlier_wait) {
            (Ok(Played::Finished(tally)), _) => {
                return schedule.end(job, Some(Ending::Finished(&tally)));
            }
            (Ok(Played::AwaitsBatch(episode)), _) => (episode, Wait::Batch),
            (Ok(Played::CutOff(episode, EpisodeError::Transient(message))), earlier) => {
                let retried_at = match earlier {
                    Some(Wait::Fault { retried_at, .. }) => retried_at,
                    _ => None,
                };
                let wait = Wait::Fault {
                    message,
                    retried_at,
                };
                (episode, wait)
            }
            // A pass over failing episodes alone can look like a dead endpoint, and stop the model.
            // That, like the end of the run, leaves the episode with the fault that it had.
            (Ok(Played::CutOff(episode, _)), Some(wait @ Wait::Fault { .. })) => (episode, wait),
            (Ok(Played::CutOff(_, error)) | Err(error), _) => {
                return schedule.end(job, self.record_error(job, error));
            }
        };
        schedule.set_aside(Begun { job, episode, wait });
    }

    /// Gives the ending that the episode's policy should hear, if any.
    fn record_error(&self, job: Job, error: EpisodeError) -> Option<Ending<'static>> {
        match error {
            EpisodeError::NoSavedReply | EpisodeError::RunStopped => None,
            EpisodeError::ModelStopped(message) => {
                self.driver.record_fault(job, message.clone(), true);
                self.note_stopped_model(job, message);
                None
            }
            EpisodeError::Fault(_) | EpisodeError::Transient(_) => {
                self.driver.record_fault(job, error.to_string(), false);
                Some(Ending::Faulted(job))
            }
        }
    }

    fn record_faults(&self, faults: Vec<(Job, String)>) {
        for (job, message) in faults {
            self.driver.record_fault(job, message, false);
        }
        self.schedule().report(&self.driver.recorder.listeners);
    }

    async fn pause_before_retry(&self, episodes: usize) {
        let recorder = &self.driver.recorder;
        let pause = recorder.halt.run_until_cancelled(sleep(RETRY_PAUSE));
        if pause.await.is_some() {
            let episodes = counted(episodes, "episode");
            let warning = format!("trying {episodes} again after a fault that may have passed");
            recorder.listeners.emit(&Event::Warned(&warning));
            self.schedule().wake();
        }
    }

    fn can_ask_models(&self, job: Job) -> bool {
        let Driver { plan, models, .. } = &*self.driver;
        let is_stopped = |seat: &ModelSeat| models.is_stopped(seat.model);
        !plan.seats_of(&plan.rows[job.row]).any(is_stopped)
    }

    /// Tells those who watch the folder of every row that needs the stopped model of `job`.
    fn note_stopped_model(&self, job: Job, message: String) {
        let Driver { plan, models, .. } = &*self.driver;
        let own = plan.seats_of(&plan.rows[job.row]).map(|seat| seat.model);
        let stopped: Vec<_> = own.filter(|model| models.is_stopped(*model)).collect();
        let has_it = |seat: &ModelSeat| stopped.contains(&seat.model);
        let mut keys = HashSet::<&RowKey>::new();
        for row in &plan.rows {
            let mut seats = row.player.iter().chain(&plan.tasks[row.task].opponent);
            if seats.any(has_it) {
                keys.insert(&row.key);
            }
            // In a round robin the other models still have each other to play.
            let rival = row.rival.as_ref().filter(|rival| has_it(&rival.seat));
            keys.extend(rival.map(|rival| &rival.key));
        }
        let rows = plan.rows_of_run();
        let places = (0..rows.len()).filter(|place| keys.contains(&rows[*place].0));
        if let Some(heartbeat) = &self.heartbeat {
            heartbeat.note_stopped(places.collect(), message);
        }
    }

    /// Brings the run's rows up to date.
    pub fn fill(&self, run: &mut Run) {
        self.schedule().record(run);
        self.driver.fill(run);
    }

    fn schedule(&self) -> MutexGuard<'_, Schedule<Box<Started>>> {
        locked(&self.schedule)
    }
}

//! Hands episodes to workers. Each model has a lane of its own and the controls share one, so a
//! slow model never holds up a fast one.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::driver::{Driver, Started};
use super::episode::{Job, OpenEpisode};
use super::error::EpisodeError;
use super::events::Event;
use super::journal::{EpisodeId, row_id};
use super::shard::Share;
use crate::base::text::counted;
use crate::base::{cores, locked};
use crate::suite::Plan;

/// The wait before the episodes that met a transient fault are tried again.
const RETRY_PAUSE: Duration = Duration::from_secs(1);

pub struct Scheduler {
    pub plan: Arc<Plan>,
    pub share: Share,
    /// The version of reply reading.
    pub reader: u32,
    /// The episodes that were finished before the run was resumed.
    pub finished: HashSet<EpisodeId>,
    pub driver: Driver,
    pub deferred: Mutex<Vec<Deferred>>,
}

/// An episode that met a transient fault, and waits for the others to end.
pub struct Deferred {
    /// Its place in the plan's rows.
    row: usize,
    started: Started,
    fault: String,
}

impl Scheduler {
    /// Plays until every episode is finished or has faulted, or the run halts. Episodes that met a
    /// transient fault are tried again at the end, and again for as long as that finishes any.
    pub async fn run(self: &Arc<Self>, abandon: &CancellationToken) {
        let recorder = &self.driver.recorder;
        let mut workers = JoinSet::new();
        for (rows, concurrency) in self.lanes() {
            let episodes: u64 = rows.iter().map(|row| self.share.episodes_of(*row)).sum();
            let jobs = Arc::clone(self).jobs(rows).map(Work::New);
            self.spawn(&mut workers, jobs, concurrency.min(episodes as usize));
        }
        self.join(&mut workers, abandon).await;
        while !locked(&self.deferred).is_empty() {
            let pause = recorder.halt.run_until_cancelled(sleep(RETRY_PAUSE));
            if pause.await.is_none() {
                break;
            }
            let mut deferred = std::mem::take(&mut *locked(&self.deferred));
            let episodes = counted(deferred.len(), "episode");
            let warning = format!("trying {episodes} again after a fault that may have passed");
            recorder.listeners.emit(&Event::Warned(&warning));
            let finished_before = recorder.finished_count();
            for (rows, concurrency) in self.lanes() {
                let again: Vec<_> = deferred
                    .extract_if(.., |it| rows.contains(&it.row))
                    .collect();
                let count = concurrency.min(again.len());
                self.spawn(
                    &mut workers,
                    again.into_iter().map(|it| Work::Again(Box::new(it))),
                    count,
                );
            }
            self.join(&mut workers, abandon).await;
            if recorder.finished_count() == finished_before {
                break;
            }
        }
        for Deferred {
            row,
            started,
            fault,
        } in std::mem::take(&mut *locked(&self.deferred))
        {
            let referee = started.episode.referee();
            let (case, round) = (&referee.case().id, referee.round().number);
            recorder.faulted(&self.plan.rows[row].key, case, round, fault, false);
        }
    }

    /// The rows of each lane, with its episodes at once.
    fn lanes(&self) -> impl Iterator<Item = (Vec<usize>, usize)> {
        let plan = &self.plan;
        let models = (0..)
            .map(Some)
            .zip(self.driver.models.concurrency.iter().copied());
        // The controls only compute, and more of them would queue ahead of the models' judges.
        let controls = (None, plan.concurrency.min(cores()));
        models.chain([controls]).map(|(model, concurrency)| {
            let model_of = |row: usize| plan.rows[row].player.as_ref().map(|seat| seat.model);
            let rows = (0..plan.rows.len()).filter(|row| model_of(*row) == model);
            (rows.collect(), concurrency)
        })
    }

    fn spawn(
        self: &Arc<Self>,
        workers: &mut JoinSet<()>,
        queue: impl Iterator<Item = Work> + Send + 'static,
        count: usize,
    ) {
        let queue = Arc::new(Mutex::new(queue));
        for _ in 0..count {
            let (scheduler, queue) = (Arc::clone(self), Arc::clone(&queue));
            workers.spawn(async move { scheduler.work(&queue).await });
        }
    }

    async fn join(&self, workers: &mut JoinSet<()>, abandon: &CancellationToken) {
        while let Some(Some(ended)) = abandon.run_until_cancelled(workers.join_next()).await {
            if let Err(error) = ended {
                (self.driver.recorder).stopped(format!("internal error: {error}"));
            }
        }
        workers.shutdown().await;
    }

    /// The unfinished episodes of some rows, made as they are needed. A task goes case by case over
    /// its rows, so a run that stops early has still compared them on the same cases.
    fn jobs(self: Arc<Self>, rows: Vec<usize>) -> impl Iterator<Item = Job> + Send {
        let plan = Arc::clone(&self.plan);
        let tasks = rows.chunk_by(|a, b| plan.rows[*a].task == plan.rows[*b].task);
        let tasks: Vec<_> = tasks.map(<[usize]>::to_vec).collect();
        tasks.into_iter().flat_map(move |rows| {
            let (scheduler, task) = (Arc::clone(&self), plan.rows[rows[0]].task);
            let ids: Vec<_> = (rows.iter().map(|row| row_id(&plan.rows[*row].key))).collect();
            let rows: Vec<_> = rows.into_iter().zip(ids).collect();
            let mut earlier_rounds = 0;
            (0..plan.tasks[task].case_count as u32).flat_map(move |case_index| {
                let mut case = scheduler.plan.tasks[task]
                    .game
                    .cases()
                    .get(case_index as usize);
                let rounds = std::mem::take(&mut case.rounds);
                let places = earlier_rounds..;
                earlier_rounds += rounds.len() as u64;
                let (scheduler, rows) = (Arc::clone(&scheduler), rows.clone());
                let plays = (rounds.into_iter().zip(places))
                    .flat_map(move |play| rows.clone().into_iter().map(move |row| (play, row)));
                plays.filter_map(move |((round, place), (row, row_id))| {
                    let id = EpisodeId::new(row_id, case_index, round.number);
                    let is_due =
                        scheduler.share.holds(row, place) && !scheduler.finished.contains(&id);
                    is_due.then(|| Job::new(row, case_index, &case, round))
                })
            })
        })
    }

    async fn work(&self, queue: &Mutex<impl Iterator<Item = Work>>) {
        while !self.driver.recorder.halt.is_cancelled() {
            let Some(work) = locked(queue).next() else {
                break;
            };
            match work {
                Work::Again(deferred) => self.play_again(*deferred).await,
                Work::New(job) if self.has_stopped_model(job.row) => {}
                Work::New(job) => {
                    if self.play(job).await.is_break() {
                        break;
                    }
                }
            }
        }
    }

    fn has_stopped_model(&self, row: usize) -> bool {
        let row = &self.plan.rows[row];
        let mut seats = row.player.iter().chain(&self.plan.tasks[row.task].opponent);
        seats.any(|seat| self.driver.models.is_stopped(seat.model))
    }

    async fn play(&self, job: Job) -> ControlFlow<()> {
        let (row, case, round) = (job.row, job.case.id.clone(), job.round.number);
        let played = async {
            let episode = OpenEpisode::new(&self.plan, job, self.reader)?;
            let mut started = self.driver.start(episode);
            match self.driver.play(&mut started).await {
                Ok(()) => self.driver.finish(started).await,
                Err(EpisodeError::Transient(fault)) => {
                    locked(&self.deferred).push(Deferred {
                        row,
                        started,
                        fault,
                    });
                    Ok(())
                }
                Err(error) => Err(error),
            }
        };
        self.record_error(row, &case, round, played.await)
    }

    /// A pass over failing episodes alone can look like a dead endpoint, and stop the model. That,
    /// like the end of the run, leaves the episode with the fault that it had.
    async fn play_again(&self, mut deferred: Deferred) {
        let referee = deferred.started.episode.referee();
        let (row, case, round) = (
            deferred.row,
            referee.case().id.clone(),
            referee.round().number,
        );
        let played = match self.driver.play(&mut deferred.started).await {
            Ok(()) => self.driver.finish(deferred.started).await,
            Err(EpisodeError::Fault(fault)) => Err(fault.into()),
            Err(_) => return locked(&self.deferred).push(deferred),
        };
        let _ = self.record_error(row, &case, round, played);
    }

    /// Breaks when the run has stopped.
    fn record_error(
        &self,
        row: usize,
        case: &str,
        round: u32,
        played: Result<(), EpisodeError>,
    ) -> ControlFlow<()> {
        match played {
            Ok(()) | Err(EpisodeError::NoSavedReply) => {}
            Err(EpisodeError::RunStopped) => return ControlFlow::Break(()),
            Err(error) => {
                let stopped = matches!(error, EpisodeError::ModelStopped(_));
                let row = &self.plan.rows[row].key;
                (self.driver.recorder).faulted(row, case, round, error.to_string(), stopped);
            }
        }
        ControlFlow::Continue(())
    }
}

enum Work {
    New(Job),
    Again(Box<Deferred>),
}

//! Hands episodes to workers. Each model has a lane of its own and the controls share one, so a
//! slow model never holds up a fast one.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use tokio::task::JoinSet;

use super::driver::Driver;
use super::episode::{Job, OpenEpisode};
use super::error::EpisodeError;
use super::journal::{EpisodeId, row_id};
use super::shard::Share;
use crate::base::{cores, locked};
use crate::suite::Plan;

pub struct Scheduler {
    pub plan: Arc<Plan>,
    pub share: Share,
    /// The episodes that were finished before the run was resumed.
    pub finished: HashSet<EpisodeId>,
    pub driver: Driver,
}

impl Scheduler {
    /// Starts the workers. They end when all episodes are played, or the run halts.
    pub fn start(self: &Arc<Self>) -> JoinSet<()> {
        let plan = &self.plan;
        let models = plan.models.iter().map(|model| model.concurrency);
        let models = (0..).map(Some).zip(models);
        // The controls only compute, and more of them would queue ahead of the models' judges.
        let controls = (None, plan.concurrency.min(cores()));
        let mut workers = JoinSet::new();
        for (model, concurrency) in models.chain([controls]) {
            let rows: Vec<usize> = (0..plan.rows.len())
                .filter(|row| plan.rows[*row].player.as_ref().map(|seat| seat.model) == model)
                .collect();
            let episodes: u64 = rows.iter().map(|row| self.share.episodes_of(*row)).sum();
            let jobs = Arc::new(Mutex::new(Arc::clone(self).jobs(rows)));
            for _ in 0..episodes.min(concurrency as u64) {
                let (scheduler, jobs) = (Arc::clone(self), Arc::clone(&jobs));
                workers.spawn(async move { scheduler.work(&jobs).await });
            }
        }
        workers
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

    async fn work(&self, jobs: &Mutex<impl Iterator<Item = Job>>) {
        let Driver { models, recorder } = &self.driver;
        while !recorder.halt.is_cancelled() {
            let Some(job) = locked(jobs).next() else {
                break;
            };
            let row = &self.plan.rows[job.row];
            let mut seats = row.player.iter().chain(&self.plan.tasks[row.task].opponent);
            if seats.any(|seat| models.is_stopped(seat.model)) {
                continue;
            }
            let (case, round) = (job.case.id.clone(), job.round.number);
            let play = async { self.driver.play(OpenEpisode::new(&self.plan, job)?).await };
            let (message, stopped) = match play.await {
                Ok(()) => continue,
                Err(EpisodeError::RunStopped) => break,
                Err(EpisodeError::Fault(fault)) => (fault.0, false),
                Err(EpisodeError::ModelStopped(message)) => (message, true),
            };
            recorder.faulted(&row.key, &case, round, message, stopped);
        }
    }
}

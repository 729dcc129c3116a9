//! Hands episodes to workers. Each model has a lane of its own and the controls share one, so a
//! slow model never holds up a fast one.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::adaptive::Playing;
use super::budget::Commitment;
use super::driver::{Driver, Started};
use super::episode::{Job, OpenEpisode};
use super::error::EpisodeError;
use super::events::Event;
use super::journal::{EpisodeId, planned_row_id};
use super::queue::Queue;
use super::recorder::Recorder;
use super::shard::Share;
use crate::base::text::counted;
use crate::base::{cores, locked};
use crate::play::RowKey;
use crate::results::Heartbeat;
use crate::suite::{ModelSeat, Plan};

/// The wait before the episodes that met a transient fault are tried again.
const RETRY_PAUSE: Duration = Duration::from_secs(1);

pub struct Scheduler {
    /// It comes first, so that its file is removed while the folder is still claimed.
    pub heartbeat: Option<Heartbeat>,
    pub plan: Arc<Plan>,
    pub share: Share,
    /// The episodes that were finished before the run was resumed.
    pub finished: HashSet<EpisodeId>,
    pub driver: Driver,
    pub deferred: Mutex<Vec<Deferred>>,
    /// The episodes whose requests are queued for the next wave, with their rows.
    pub awaiting_batch: Mutex<Vec<(usize, Started)>>,
}

/// An episode that met a transient fault, and waits for the others to end.
pub struct Deferred {
    /// Its place in the plan's rows.
    row: usize,
    started: Started,
    fault: String,
}

/// What the workers of one lane share. They wait for the budget in their order of arrival.
struct Lane {
    queue: tokio::sync::Mutex<Queue<Work>>,
    /// The rows whose next episode depends on earlier results.
    adaptive_rows: Vec<usize>,
    /// Held by the worker whose episode of such a row begins next.
    first_adaptive: tokio::sync::Mutex<()>,
}

/// What names an episode in a fault.
struct Place {
    row: usize,
    case_index: u32,
    case: String,
    round: u32,
}

impl Place {
    fn of(row: usize, Started { episode, .. }: &Started) -> Self {
        Self {
            row,
            case_index: episode.case_index(),
            case: episode.referee().case().id.clone(),
            round: episode.referee().round().number,
        }
    }
}

impl Scheduler {
    /// Plays until every episode is finished, has faulted or is not needed, or the run halts.
    pub async fn run(self: &Arc<Self>, abandon: &CancellationToken) {
        let (recorder, wave) = (&self.driver.recorder, self.driver.wave());
        if let Some(wave) = &wave
            && abandon.run_until_cancelled(wave.collect()).await != Some(true)
        {
            return;
        }
        let (mut is_first_pass, mut answered) = (true, Vec::<(usize, Started)>::new());
        loop {
            let mut workers = JoinSet::new();
            for (rows, concurrency) in self.lanes() {
                let episodes: u64 = rows.iter().map(|row| self.share.episodes_of(*row)).sum();
                let own = answered.extract_if(.., |(row, _)| rows.contains(row));
                let own: Vec<_> =
                    (own.map(|it| (it.1.id, Work::AfterWave(Box::new(it))))).collect();
                let (adaptive_rows, plain): (Vec<_>, Vec<_>) =
                    (rows.into_iter()).partition(|row| recorder.adaptive.includes(*row));
                let queue = match is_first_pass {
                    true => self.queue(&plain),
                    false => Queue::new([own.into_iter()]),
                };
                let count = concurrency.min(episodes as usize);
                self.spawn(&mut workers, queue, adaptive_rows, count);
            }
            self.join(&mut workers, abandon).await;
            self.retry_deferred(abandon).await;
            is_first_pass = false;
            if recorder.halt.is_cancelled() {
                return;
            }
            // An adaptive row waits for an episode that met a fault, and goes on afterwards.
            if recorder.adaptive.has_work() {
                continue;
            }
            let Some(wave) = &wave else { return };
            answered = std::mem::take(&mut *locked(&self.awaiting_batch));
            answered.retain(|(row, _)| !recorder.adaptive.has_stopped(*row));
            if answered.is_empty() {
                return wave.batches.end();
            }
            let waiting = answered.iter().map(|(_, started)| started.id).collect();
            if abandon.run_until_cancelled(wave.send(&waiting)).await != Some(true) {
                return;
            }
        }
    }

    /// Tries the episodes that met a transient fault again, for as long as that finishes any.
    async fn retry_deferred(self: &Arc<Self>, abandon: &CancellationToken) {
        let recorder = &self.driver.recorder;
        let needed = || {
            let mut deferred = locked(&self.deferred);
            deferred.retain(|it| !recorder.adaptive.has_stopped(it.row));
            deferred
        };
        while !needed().is_empty() {
            let pause = recorder.halt.run_until_cancelled(sleep(RETRY_PAUSE));
            if pause.await.is_none() {
                break;
            }
            let mut deferred = std::mem::take(&mut *needed());
            let episodes = counted(deferred.len(), "episode");
            let warning = format!("trying {episodes} again after a fault that may have passed");
            recorder.listeners.emit(&Event::Warned(&warning));
            let finished_before = recorder.finished_count();
            let mut workers = JoinSet::new();
            for (rows, concurrency) in self.lanes() {
                let again = deferred.extract_if(.., |it| rows.contains(&it.row));
                let again: Vec<_> =
                    (again.map(|it| (it.started.id, Work::Again(Box::new(it))))).collect();
                let count = concurrency.min(again.len());
                let queue = Queue::new([again.into_iter()]);
                self.spawn(&mut workers, queue, Vec::new(), count);
            }
            self.join(&mut workers, abandon).await;
            if recorder.finished_count() == finished_before {
                break;
            }
        }
        let failed = std::mem::take(&mut *needed());
        for deferred in failed {
            let place = Place::of(deferred.row, &deferred.started);
            let _ = self.record_error(&place, Err(EpisodeError::Transient(deferred.fault)));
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

    /// Starts `count` workers for a queue, and for the rows that get their episodes elsewhere.
    fn spawn(
        self: &Arc<Self>,
        workers: &mut JoinSet<()>,
        queue: Queue<Work>,
        adaptive_rows: Vec<usize>,
        count: usize,
    ) {
        let lane = Arc::new(Lane {
            queue: queue.into(),
            adaptive_rows,
            first_adaptive: ().into(),
        });
        for _ in 0..count {
            let (scheduler, lane) = (Arc::clone(self), Arc::clone(&lane));
            workers.spawn(async move { scheduler.work(&lane).await });
        }
    }

    async fn join(&self, workers: &mut JoinSet<()>, abandon: &CancellationToken) {
        while let Some(Some(ended)) = abandon.run_until_cancelled(workers.join_next()).await {
            if let Err(error) = ended {
                (self.driver.recorder).stopped(format!("internal error: {error}"));
                self.driver.recorder.adaptive.close();
            }
        }
        workers.shutdown().await;
    }

    /// The unfinished episodes of some rows. Under a budget the task with the shortest episodes
    /// goes first, so that no long game begins before the cost of a reply is known.
    fn queue(self: &Arc<Self>, rows: &[usize]) -> Queue<Work> {
        let task_of = |row: &usize| self.plan.rows[*row].task;
        let mut tasks: Vec<_> = rows.chunk_by(|a, b| task_of(a) == task_of(b)).collect();
        if self.driver.models.ledger.is_limited() {
            let moves = |task: usize| self.plan.tasks[task].first_move_estimate().likely;
            tasks.sort_by_cached_key(|rows| moves(task_of(&rows[0])));
        }
        let jobs = |rows: &[usize]| Arc::clone(self).jobs(rows.to_vec());
        Queue::new(tasks.into_iter().map(jobs))
    }

    /// The unfinished episodes of some rows of one task, made as they are needed. It goes case by
    /// case over the rows, so a run that stops early has still compared them on the same cases.
    fn jobs(self: Arc<Self>, rows: Vec<usize>) -> impl Iterator<Item = (EpisodeId, Work)> + Send {
        let task = self.plan.rows[rows[0]].task;
        let with_id = |row: usize| (row, planned_row_id(&self.plan.rows[row]));
        let rows: Vec<_> = rows.into_iter().map(with_id).collect();
        let mut earlier_rounds = 0;
        (0..self.plan.tasks[task].case_count as u32).flat_map(move |case_index| {
            let mut case = self.plan.tasks[task].game.cases().get(case_index as usize);
            let rounds = std::mem::take(&mut case.rounds);
            let places = earlier_rounds..;
            earlier_rounds += rounds.len() as u64;
            let (scheduler, rows) = (Arc::clone(&self), rows.clone());
            let plays = (rounds.into_iter().zip(places))
                .flat_map(move |play| rows.clone().into_iter().map(move |row| (play, row)));
            plays.filter_map(move |((round, place), (row, row_id))| {
                let round = scheduler.plan.round_of(row, round);
                let id = EpisodeId::new(row_id, case_index, round.number);
                let is_due = scheduler.share.holds(row, place) && !scheduler.finished.contains(&id);
                let job = || Box::new(Job::new(row, case_index, &case, round));
                is_due.then(|| (id, Work::New(job())))
            })
        })
    }

    async fn work(&self, lane: &Lane) {
        let Recorder { halt, adaptive, .. } = &self.driver.recorder;
        while !halt.is_cancelled() {
            let Some((work, commitment, _playing)) = self.next_work(lane).await else {
                break;
            };
            match work {
                Work::Again(deferred) => self.play_again(*deferred, commitment).await,
                Work::AfterWave(waited) => {
                    let (row, started) = *waited;
                    let place = Place::of(row, &started);
                    let _ = self.record_error(&place, self.go_on(row, started, commitment).await);
                }
                Work::New(job) if self.has_stopped_model(job.row) => {}
                Work::New(job) => {
                    if self.play(*job, commitment).await.is_break() {
                        return adaptive.close();
                    }
                }
            }
        }
    }

    /// A lane's next episode, once the budget lets it begin.
    async fn next_work(
        &self,
        lane: &Lane,
    ) -> Option<(Work, Option<Commitment<'_>>, Option<Playing<'_>>)> {
        let Recorder { halt, adaptive, .. } = &self.driver.recorder;
        let ledger = &self.driver.models.ledger;
        let mut chosen = adaptive.next(&lane.adaptive_rows);
        if chosen.is_none() {
            if let Some((work, commitment)) = lane.queue.lock().await.next(ledger).await {
                return Some((work, commitment, None));
            }
            let waited = halt.run_until_cancelled(adaptive.wait_for_next(&lane.adaptive_rows));
            chosen = waited.await.flatten();
        }
        let (job, playing) = chosen?;
        let row = planned_row_id(&self.plan.rows[job.row]);
        let id = EpisodeId::new(row, job.case_index, job.round.number);
        let _first = lane.first_adaptive.lock().await;
        let (_, commitment) = ledger.begin_one_of(&[id]).await;
        Some((Work::New(Box::new(job)), commitment, Some(playing)))
    }

    async fn finish(
        &self,
        started: Started,
        commitment: Option<Commitment<'_>>,
    ) -> Result<(), EpisodeError> {
        // Judging can take long, and costs nothing.
        commitment.into_iter().for_each(Commitment::finished);
        self.driver.finish(started).await
    }

    /// The models that play in a row: its own, and its opponent.
    fn models_of(&self, row: usize) -> impl Iterator<Item = usize> {
        self.plan
            .seats_of(&self.plan.rows[row])
            .map(|seat| seat.model)
    }

    fn has_stopped_model(&self, row: usize) -> bool {
        (self.models_of(row)).any(|model| self.driver.models.is_stopped(model))
    }

    /// Tells those who watch the folder of every row that needs the stopped model of `row`.
    fn note_stopped_model(&self, row: usize, message: String) {
        let is_stopped = |model: &usize| self.driver.models.is_stopped(*model);
        let stopped: Vec<usize> = self.models_of(row).filter(is_stopped).collect();
        let has_it = |seat: &ModelSeat| stopped.contains(&seat.model);
        let mut keys = HashSet::<&RowKey>::new();
        for row in &self.plan.rows {
            let mut own = row.player.iter().chain(&self.plan.tasks[row.task].opponent);
            keys.extend(own.any(has_it).then_some(&row.key));
            // In a round robin the other models still have each other to play.
            let rival = row.rival.as_ref().filter(|rival| has_it(&rival.seat));
            keys.extend(rival.map(|rival| &rival.key));
        }
        let rows = self.plan.rows_of_run();
        let places = (0..rows.len()).filter(|place| keys.contains(&rows[*place].0));
        if let Some(heartbeat) = &self.heartbeat {
            heartbeat.note_stopped(places.collect(), message);
        }
    }

    async fn play(&self, job: Job, commitment: Option<Commitment<'_>>) -> ControlFlow<()> {
        let place = Place {
            row: job.row,
            case_index: job.case_index,
            case: job.case.id.clone(),
            round: job.round.number,
        };
        let played = async {
            let episode = OpenEpisode::new(&self.plan, job).await?;
            self.go_on(place.row, self.driver.start(episode), commitment)
                .await
        };
        self.record_error(&place, played.await)
    }

    /// Plays an episode until it is finished, or has to be set aside.
    async fn go_on(
        &self,
        row: usize,
        mut started: Started,
        commitment: Option<Commitment<'_>>,
    ) -> Result<(), EpisodeError> {
        match self.driver.play(&mut started).await {
            Ok(()) => return self.finish(started, commitment).await,
            Err(EpisodeError::AwaitsBatch) => locked(&self.awaiting_batch).push((row, started)),
            Err(EpisodeError::Transient(fault)) => locked(&self.deferred).push(Deferred {
                row,
                started,
                fault,
            }),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// A pass over failing episodes alone can look like a dead endpoint, and stop the model. That,
    /// like the end of the run, leaves the episode with the fault that it had.
    async fn play_again(&self, mut deferred: Deferred, commitment: Option<Commitment<'_>>) {
        let place = Place::of(deferred.row, &deferred.started);
        let played = match self.driver.play(&mut deferred.started).await {
            Ok(()) => self.finish(deferred.started, commitment).await,
            Err(EpisodeError::Fault(fault)) => Err(fault.into()),
            Err(EpisodeError::AwaitsBatch) => {
                return locked(&self.awaiting_batch).push((deferred.row, deferred.started));
            }
            Err(_) => return locked(&self.deferred).push(deferred),
        };
        let _ = self.record_error(&place, played);
    }

    /// Breaks when the run has stopped.
    fn record_error(&self, place: &Place, played: Result<(), EpisodeError>) -> ControlFlow<()> {
        match played {
            Ok(()) | Err(EpisodeError::NoSavedReply) => {}
            Err(EpisodeError::RunStopped) => return ControlFlow::Break(()),
            Err(error) => {
                let stopped = matches!(error, EpisodeError::ModelStopped(_));
                let (recorder, row) = (&self.driver.recorder, &self.plan.rows[place.row]);
                recorder.faulted(row, &place.case, place.round, error.to_string(), stopped);
                if stopped {
                    self.note_stopped_model(place.row, error.to_string());
                } else {
                    (recorder.adaptive).faulted(place.row, place.case_index, place.round);
                }
            }
        }
        ControlFlow::Continue(())
    }
}

enum Work {
    New(Box<Job>),
    Again(Box<Deferred>),
    /// An episode that has waited for a batch, with its row.
    AfterWave(Box<(usize, Started)>),
}

//! Hands episodes to workers. Each model has a lane of its own and the controls share one, so a
//! slow model never holds up a fast one.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use tokio::task::JoinSet;

use super::episode::{self, Unfinished};
use super::events::Event;
use super::journal::{EpisodeId, row_id};
use super::models::Models;
use super::recorder::Recorder;
use super::shard::Share;
use crate::base::{cores, locked};
use crate::play::{Case, Round};
use crate::results::FaultRecord;
use crate::suite::Plan;

/// What all workers of a run use.
pub struct Shared {
    pub plan: Arc<Plan>,
    pub share: Share,
    /// The episodes that earlier sittings finished.
    pub finished: HashSet<EpisodeId>,
    pub models: Models,
    pub recorder: Recorder,
    /// This sitting's faults, for each row of the plan.
    pub faults: Vec<AtomicU64>,
}

/// One episode to play.
pub struct Job {
    pub id: EpisodeId,
    /// Its place in the plan's rows.
    pub row: usize,
    pub case: Case,
    pub round: Round,
}

type Jobs = Mutex<Box<dyn Iterator<Item = Job> + Send>>;

/// Starts the workers. They end when all episodes are played, or the run halts.
pub fn start(shared: &Arc<Shared>) -> JoinSet<()> {
    let plan = &shared.plan;
    let models = (plan.models.iter().enumerate()).map(|(index, it)| (Some(index), it.concurrency));
    // The controls only compute, and more of them would queue ahead of the models' judges.
    let controls = (None, plan.concurrency.min(cores()));
    let mut workers = JoinSet::new();
    for (model, concurrency) in models.chain([controls]) {
        let rows: Vec<usize> = (0..plan.rows.len())
            .filter(|row| plan.rows[*row].player.as_ref().map(|seat| seat.model) == model)
            .collect();
        let episodes: u64 = rows.iter().map(|row| shared.share.episodes_of(*row)).sum();
        let jobs: Arc<Jobs> = Arc::new(Mutex::new(Box::new(jobs(Arc::clone(shared), rows))));
        for _ in 0..episodes.min(concurrency as u64) {
            workers.spawn(work(Arc::clone(shared), Arc::clone(&jobs)));
        }
    }
    workers
}

/// The unfinished episodes of some rows, made as they are needed. A task goes case by case over
/// its rows, so a run that stops early has still compared them on the same cases.
fn jobs(shared: Arc<Shared>, rows: Vec<usize>) -> impl Iterator<Item = Job> + Send {
    (0..shared.plan.tasks.len()).flat_map(move |task| {
        let shared = Arc::clone(&shared);
        let rows: Vec<_> = (rows.iter().map(|row| (*row, &shared.plan.rows[*row])))
            .filter(|(_, planned)| planned.task == task)
            .map(|(row, planned)| (row, row_id(&planned.key)))
            .collect();
        let case_count = if rows.is_empty() {
            0
        } else {
            shared.plan.tasks[task].case_count
        };
        let mut earlier_rounds = 0;
        (0..case_count).flat_map(move |index| {
            let mut case = shared.plan.tasks[task].game.case(index);
            let rounds = std::mem::take(&mut case.rounds);
            let places = earlier_rounds..;
            earlier_rounds += rounds.len() as u64;
            let (shared, rows) = (Arc::clone(&shared), rows.clone());
            let plays = (rounds.into_iter().zip(places))
                .flat_map(move |play| rows.clone().into_iter().map(move |row| (play, row)));
            plays.filter_map(move |((round, place), (row, row_id))| {
                let id = EpisodeId {
                    row: row_id,
                    case: index as u32,
                    round: round.number,
                };
                let is_due = shared.share.holds(row, place) && !shared.finished.contains(&id);
                let case = || Case {
                    rounds: vec![round],
                    ..case.clone()
                };
                is_due.then(|| Job {
                    id,
                    row,
                    case: case(),
                    round,
                })
            })
        })
    })
}

async fn work(shared: Arc<Shared>, jobs: Arc<Jobs>) {
    while !shared.recorder.halt.is_cancelled() {
        let Some(job) = locked(&jobs).next() else {
            break;
        };
        let row = &shared.plan.rows[job.row];
        let mut seats = row
            .player
            .iter()
            .chain(&shared.plan.tasks[row.task].opponent);
        if seats.any(|seat| shared.models.is_stopped(seat.model)) {
            continue;
        }
        let (place, case, round) = (job.row, job.case.id.clone(), job.round.number);
        let (message, stopped) = match episode::play(&shared, job).await {
            Ok(()) => continue,
            Err(Unfinished::Stopped) => break,
            Err(Unfinished::Fault(message)) => (message, false),
            Err(Unfinished::ModelStopped(message)) => (message, true),
        };
        shared.faults[place].fetch_add(1, Ordering::Relaxed);
        shared.recorder.listeners.emit(&Event::Faulted {
            row: &row.key,
            case: &case,
            round,
            message: &message,
        });
        shared.recorder.fault(FaultRecord {
            player: Some(row.key.player.clone()),
            message,
            episodes: 1,
            stopped,
        });
    }
}

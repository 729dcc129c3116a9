//! The one task that owns the hall, and the handle through which everything else reaches it.
//!
//! Calls run one at a time. Those that arrive together share a transaction, and none is answered
//! before that is on disk. If the disk fails, the task ends: what is in memory is never served
//! without being stored.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::Config;
use super::error::{Error, Result};
use super::hall::{Hall, Reading};
use super::limits::LONGEST_WAIT;
use super::player::Player;
use super::record::{COLORS, GAME, Record};
use super::store::Store;
use super::view::State;
use crate::base::{InputError, Seed, Workspace};
use crate::games::Registry;
use crate::play::{Context, Seat};

const QUEUED_CALLS: usize = 4096;
const CALLS_IN_A_TRANSACTION: usize = 256;

/// Sends a call's answer.
type Answer = Box<dyn FnOnce() + Send>;
type Work = Box<dyn FnOnce(&mut Hall) -> Result<Answer> + Send>;

struct Call {
    /// A move counts from when it arrived, however long it then waits here.
    arrived: Instant,
    work: Work,
}

#[derive(Clone)]
pub struct Desk {
    calls: mpsc::Sender<Call>,
}

impl Desk {
    /// Opens the arena in `folder`. The task ends only with the failure that stopped it.
    pub fn open(
        folder: &Path,
        config: Config,
    ) -> std::result::Result<(Self, JoinHandle<Error>), InputError> {
        let hall = Hall::open(Store::claim(folder)?, config, Instant::now())
            .map_err(|error| InputError::from(error).in_file(folder.display()))?;
        let (calls, inbox) = mpsc::channel(QUEUED_CALLS);
        let desk = Self { calls };
        Ok((desk.clone(), tokio::spawn(desk.serve(hall, inbox))))
    }

    /// Runs `work` on the hall, and answers once its changes are on disk.
    pub async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Hall) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, answer) = oneshot::channel();
        let work = Box::new(|hall: &mut Hall| match work(hall) {
            Err(error @ Error::Storage(_)) => Err(error),
            // A caller that has gone can call again, and finds its change made.
            result => Ok(Box::new(move || drop(sender.send(result))) as Answer),
        });
        let arrived = Instant::now();
        let sent = self.calls.send(Call { arrived, work }).await;
        sent.or(Err(Error::Stopped))?;
        answer.await.or(Err(Error::Stopped))?
    }

    /// The player's state, once it is its turn or the game is over, or else after `wait`.
    pub async fn state(&self, player: &Player, wait: Duration) -> Result<State> {
        let deadline = Instant::now() + wait.min(LONGEST_WAIT);
        loop {
            let player = player.clone();
            let Reading { state, changes } = self.call(move |hall| hall.read(&player)).await?;
            let Some(mut changes) = changes.filter(|_| Instant::now() < deadline) else {
                return Ok(state);
            };
            // Whether a move, the game's end or the time woke it, the next reading tells.
            let _ = timeout_at(deadline, changes.changed()).await;
        }
    }

    async fn serve(self, mut hall: Hall, mut inbox: mpsc::Receiver<Call>) -> Error {
        loop {
            for game in hall.take_questions() {
                tokio::spawn(self.clone().move_for_level(game));
            }
            let (mut calls, deadline) = (Vec::new(), hall.next_deadline());
            tokio::select! {
                biased;
                _ = inbox.recv_many(&mut calls, CALLS_IN_A_TRANSACTION) => {}
                () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {}
            }
            let work = move || transact(&mut hall, calls, deadline).map(|()| hall);
            hall = match tokio::task::spawn_blocking(work).await {
                Ok(Ok(hall)) => hall,
                Ok(Err(error)) => return error,
                Err(_) => return Error::Stopped,
            };
        }
    }

    async fn move_for_level(self, game: Record) {
        let chosen = choice_of_level(&game).await.ok();
        let answer = move |hall: &mut Hall| hall.answer(game.id, chosen.as_deref());
        // If the arena has stopped, the level is asked again when it starts.
        let _ = self.call(answer).await;
    }
}

/// With no calls, it was `deadline` that came.
fn transact(hall: &mut Hall, calls: Vec<Call>, deadline: Option<Instant>) -> Result<()> {
    hall.store.begin()?;
    if let Some(deadline) = deadline.filter(|_| calls.is_empty()) {
        hall.advance_to(deadline)?;
    }
    let mut answers = Vec::new();
    for call in calls {
        hall.advance_to(call.arrived)?;
        answers.push((call.work)(hall)?);
    }
    hall.store.commit()?;
    answers.into_iter().for_each(|answer| answer());
    Ok(())
}

async fn choice_of_level(game: &Record) -> Result<String> {
    let ply = game.moves().count();
    let level = &game.entrant(COLORS[ply % 2]).name;
    let seed = Seed::new(game.seed.into());
    let context = Context {
        seed,
        workspace: &Workspace::current(),
        rounds: None,
        limit: None,
        split: None,
    };
    let (registry, settings) = (Registry::new(), game.table.settings(Value::Null));
    let task = registry.plugin(GAME)?.open(&settings, context).await?;
    let referee = game.replay()?;
    let (seat, seed) = (Seat::Control(level), seed.numbered(ply as u64));
    Ok((task.choose(seat, referee.case(), referee.state(), seed)).await?)
}

//! The one task that owns the arena, and the handle through which everything else reaches it.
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
use super::limits::MAX_WAIT;
use super::player::Player;
use super::record::{COLORS, GAME, Record};
use super::state::{Arena, Reading};
use super::store::Store;
use super::view::PlayerView;
use crate::base::{InputError, Seed, Workspace};
use crate::games::Registry;
use crate::play::{Context, Seat};

const MAX_QUEUED_CALLS: usize = 4096;
const MAX_CALLS_PER_TRANSACTION: usize = 256;

/// Sends a call's answer.
type Answer = Box<dyn FnOnce() + Send>;
type Work = Box<dyn FnOnce(&mut Arena) -> Result<Answer> + Send>;

struct Call {
    /// A move counts from when it arrived, however long it then waits here.
    arrived: Instant,
    work: Work,
}

#[derive(Clone)]
pub struct Handle {
    calls: mpsc::Sender<Call>,
}

impl Handle {
    /// Opens the arena in `folder`. The task ends only with the failure that stopped it.
    pub fn open(
        folder: &Path,
        config: Config,
    ) -> std::result::Result<(Self, JoinHandle<Error>), InputError> {
        let arena = Arena::open(Store::claim(folder)?, config, Instant::now())
            .map_err(|error| InputError::from(error).in_file(folder.display()))?;
        let (calls, inbox) = mpsc::channel(MAX_QUEUED_CALLS);
        let handle = Self { calls };
        Ok((handle.clone(), tokio::spawn(handle.serve(arena, inbox))))
    }

    /// Runs `work` on the arena, and answers once its changes are on disk.
    pub async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Arena) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, answer) = oneshot::channel();
        let work = Box::new(|arena: &mut Arena| match work(arena) {
            Err(error @ Error::Storage(_)) => Err(error),
            // The change stands even if the caller has gone, so calling again is safe.
            result => Ok(Box::new(move || drop(sender.send(result))) as Answer),
        });
        let arrived = Instant::now();
        let sent = self.calls.send(Call { arrived, work }).await;
        sent.or(Err(Error::Stopped))?;
        answer.await.or(Err(Error::Stopped))?
    }

    /// Returns once the arena's task has ended.
    pub async fn stopped(self) {
        self.calls.closed().await;
    }

    /// The player's state, once it is its turn or the game is over, or else after `wait`.
    pub async fn state(&self, player: &Player, wait: Duration) -> Result<PlayerView> {
        let deadline = Instant::now() + wait.min(MAX_WAIT);
        loop {
            let player = player.clone();
            let Reading { state, changes } = self.call(move |arena| arena.read(&player)).await?;
            let Some(mut changes) = changes.filter(|_| Instant::now() < deadline) else {
                return Ok(state);
            };
            // The next reading shows whether a move, the game's end or the timeout ended the wait.
            let _ = timeout_at(deadline, changes.changed()).await;
        }
    }

    async fn serve(self, mut arena: Arena, mut inbox: mpsc::Receiver<Call>) -> Error {
        loop {
            for game in arena.take_level_turns() {
                tokio::spawn(self.clone().move_for_level(game));
            }
            let (mut calls, deadline) = (Vec::new(), arena.next_deadline());
            tokio::select! {
                biased;
                _ = inbox.recv_many(&mut calls, MAX_CALLS_PER_TRANSACTION) => {}
                () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {}
            }
            let work = move || transact(&mut arena, calls, deadline).map(|()| arena);
            arena = match tokio::task::spawn_blocking(work).await {
                Ok(Ok(arena)) => arena,
                Ok(Err(error)) => return error,
                Err(_) => return Error::Stopped,
            };
        }
    }

    async fn move_for_level(self, game: Record) {
        let chosen = choice_of_level(&game).await.ok();
        let answer = move |arena: &mut Arena| arena.play_level_move(game.id, chosen.as_deref());
        // If the arena has stopped, the level is asked again when it starts.
        let _ = self.call(answer).await;
    }
}

/// `calls` is empty when the task woke because `deadline` passed.
fn transact(arena: &mut Arena, calls: Vec<Call>, deadline: Option<Instant>) -> Result<()> {
    arena.store.begin()?;
    if let Some(deadline) = deadline.filter(|_| calls.is_empty()) {
        arena.advance_to(deadline)?;
    }
    let mut answers = Vec::new();
    for call in calls {
        arena.advance_to(call.arrived)?;
        answers.push((call.work)(arena)?);
    }
    arena.store.commit()?;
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
    let (registry, settings) = (Registry::built_in(), game.settings.task_keys(Value::Null));
    let task = registry.plugin(GAME)?.open(&settings, context).await?;
    let referee = game.replay()?;
    let (seat, seed) = (Seat::Control(level), seed.numbered(ply as u64));
    Ok((task.choose(seat, referee.case(), referee.state(), seed)).await?)
}

//! The arena's limits. `docs/arena.md` states them.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use super::error::{Error, Result};

pub const BODY_BYTES: usize = 64 << 10;
pub const NAME_CHARACTERS: usize = 40;
/// Of a move, a model, an effort and a client's name.
pub const TEXT_CHARACTERS: usize = 80;
/// The refused moves that are recorded, for one player in one game.
pub const RECORDED_REFUSALS: usize = 50;
pub const GAMES_A_MINUTE: usize = 2000;
pub const SESSIONS: usize = 10_000;
/// Below the minute after which most clients give a call up.
pub const LONGEST_WAIT: Duration = Duration::from_secs(50);
/// A player in the queue who does not call for this long leaves it.
pub const QUEUE_PATIENCE: Duration = Duration::from_secs(120);
/// The rows of a leaderboard, and of a page of games.
pub const LISTED: u32 = 100;

/// Lets something happen only so often in any stretch of time.
pub struct Rate {
    most: usize,
    period: Duration,
    /// What is counted, as in "new accounts an hour".
    what: &'static str,
    times: VecDeque<Instant>,
}

impl Rate {
    pub fn new(most: usize, period: Duration, what: &'static str) -> Self {
        let times = VecDeque::new();
        Self {
            most,
            period,
            what,
            times,
        }
    }

    pub fn take(&mut self, now: Instant) -> Result<()> {
        let past = (self.times).partition_point(|time| *time + self.period <= now);
        self.times.drain(..past);
        if self.times.len() >= self.most {
            let (most, what) = (self.most, self.what);
            return Err(Error::Busy(format!(
                "the arena's limit of {most} {what} is reached; try again later"
            )));
        }
        self.times.push_back(now);
        Ok(())
    }
}

//! The arena's limits. `docs/reference/arena.md` states them.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use super::error::{Error, Result};

pub const MAX_BODY_BYTES: usize = 64 << 10;
pub const MAX_NAME_CHARS: usize = 40;
/// Of a move, a model, an effort and a client's name.
pub const MAX_TEXT_CHARS: usize = 80;
/// The refused moves that are recorded, for one player in one game.
pub const MAX_RECORDED_REFUSALS: usize = 50;
pub const MAX_GAMES_PER_MINUTE: usize = 2000;
pub const MAX_SESSIONS: usize = 10_000;
/// Below the minute after which most clients give a call up.
pub const MAX_WAIT: Duration = Duration::from_secs(50);
/// A player in the queue who does not call for this long leaves it.
pub const QUEUE_TIMEOUT: Duration = Duration::from_secs(120);
/// The rows of a leaderboard, and of a page of games.
pub const PAGE_ROWS: u32 = 100;

/// Lets something happen only so often in any stretch of time.
pub struct RateLimit {
    limit: usize,
    period: Duration,
    /// What is counted, as in "new accounts an hour".
    what: &'static str,
    times: VecDeque<Instant>,
}

impl RateLimit {
    pub fn new(limit: usize, period: Duration, what: &'static str) -> Self {
        let times = VecDeque::new();
        Self {
            limit,
            period,
            what,
            times,
        }
    }

    pub fn take(&mut self, now: Instant) -> Result<()> {
        let past = (self.times).partition_point(|time| *time + self.period <= now);
        self.times.drain(..past);
        if self.times.len() >= self.limit {
            let (limit, what) = (self.limit, self.what);
            return Err(Error::Busy(format!(
                "the arena's limit of {limit} {what} is reached; try again later"
            )));
        }
        self.times.push_back(now);
        Ok(())
    }
}

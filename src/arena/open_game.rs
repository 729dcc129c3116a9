//! A game in progress, with its clock. It touches no storage and reads no time.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;

use super::error::Result;
use super::limits::MAX_RECORDED_REFUSALS;
use super::record::{COLORS, MoveAttempt, Record, Verdict, place_of};
use crate::play::{ABANDONED, CLOCK, Referee};
use crate::results::{Attempt, Color};

/// What became of an agent's move.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ruling {
    Played,
    Refused(String),
    /// Refused, and past the limit of those that are recorded.
    Dropped(String),
}

pub struct OpenGame {
    pub record: Record,
    referee: Referee,
    /// Whether the player to move has read the position, which starts its clock.
    pub is_read: bool,
    /// When the position was first read or, until then, when it arose.
    since: Instant,
    /// When the turn's latest refused move came, or else when the position was first read.
    last_attempt: Instant,
    /// For each colour, whether its player has been told of this game.
    is_known_to: [bool; 2],
    /// Wakes those who wait, at a move and when the game is dropped.
    changes: watch::Sender<()>,
}

impl OpenGame {
    /// The position counts as unread, so after a restart nobody has lost any time.
    pub fn new(record: Record, now: Instant) -> Result<Self> {
        let has_played = |color| record.attempts.iter().any(|attempt| attempt.color == color);
        Ok(Self {
            is_known_to: COLORS.map(has_played),
            referee: record.replay()?,
            record,
            is_read: false,
            since: now,
            last_attempt: now,
            changes: watch::Sender::new(()),
        })
    }

    pub fn referee(&self) -> &Referee {
        &self.referee
    }

    pub fn ply(&self) -> usize {
        self.referee.turns().len()
    }

    pub fn mover(&self) -> Color {
        COLORS[self.ply() % 2]
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub fn is_known_to(&self, color: Color) -> bool {
        self.is_known_to[place_of(color)]
    }

    pub fn make_known_to(&mut self, color: Color) {
        self.is_known_to[place_of(color)] = true;
    }

    /// The player to move reads the position. Gives the time that it has left.
    pub fn read(&mut self, now: Instant) -> Duration {
        if !self.is_read {
            self.is_read = true;
            self.since = now;
            self.last_attempt = now;
        }
        self.move_time().saturating_sub(now - self.since)
    }

    /// When the player to move runs out of time. A built-in level never does.
    pub fn deadline(&self, absence: Duration) -> Option<Instant> {
        let is_agent = self.record.entrant(self.mover()).player.level().is_none();
        let allowed = if self.is_read {
            self.move_time()
        } else {
            absence
        };
        is_agent.then(|| self.since + allowed)
    }

    /// The verdict once the deadline has passed. `None` if the player to move never came.
    pub fn verdict_on_time(&self) -> Option<Verdict> {
        let winner = Some(self.mover().other());
        if self.is_read {
            return Some(Verdict::new(winner, CLOCK));
        }
        let has_moved = self.ply() >= COLORS.len();
        has_moved.then(|| Verdict::new(winner, ABANDONED))
    }

    /// The verdict that the board shows.
    pub fn verdict_on_board(&self) -> Option<Verdict> {
        (self.referee.end()).map(|end| Verdict::new(end.winner, end.ending))
    }

    /// Rules on the move of the agent whose turn it is.
    pub fn submit(&mut self, text: &str, now: Instant) -> Ruling {
        let color = self.mover();
        let is_own_refusal =
            |attempt: &&MoveAttempt| attempt.color == color && attempt.refusal.is_some();
        let refusals = self.record.attempts.iter().filter(is_own_refusal).count();
        // A refusal tells something about the position, so it starts the clock as a reading does.
        self.read(now);
        let ms = (now - self.last_attempt).as_millis() as u32;
        match self.referee.submit(Attempt::unmetered(text, ms)) {
            Ok(()) => {
                self.note_move(color, ms, now);
                Ruling::Played
            }
            Err(rejection) if refusals >= MAX_RECORDED_REFUSALS => {
                self.referee.forget_last_rejection();
                Ruling::Dropped(rejection.message)
            }
            Err(rejection) => {
                self.last_attempt = now;
                self.record.attempts.push(MoveAttempt {
                    color,
                    text: text.to_owned(),
                    refusal: Some(rejection.message.clone()),
                    ms,
                });
                Ruling::Refused(rejection.message)
            }
        }
    }

    /// Plays a built-in level's move, and tells whether it was legal.
    pub fn play(&mut self, well_formed: &str, now: Instant) -> bool {
        let color = self.mover();
        let is_legal = self.referee.play(well_formed).is_ok();
        if is_legal {
            self.note_move(color, 0, now);
        }
        is_legal
    }

    fn note_move(&mut self, color: Color, ms: u32, now: Instant) {
        let played = (self.referee.turns().last()).and_then(|turn| turn.played.clone());
        self.record.attempts.push(MoveAttempt {
            color,
            text: played.unwrap_or_default(),
            refusal: None,
            ms,
        });
        self.is_read = false;
        self.since = now;
        self.changes.send_replace(());
    }

    fn move_time(&self) -> Duration {
        Duration::from_secs_f64(self.record.move_seconds)
    }
}

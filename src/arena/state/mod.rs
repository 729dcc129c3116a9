//! The arena's state, and every change to it. It is synchronous, and is told the time.

mod joining;
mod playing;
mod ranking;

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

pub use playing::Reading;
use tokio::sync::watch;
use tokio::time::Instant;

use super::Config;
use super::error::{Error, Result};
use super::limits::{MAX_GAMES_PER_MINUTE, QUEUE_TIMEOUT, RateLimit};
use super::open_game::OpenGame;
use super::player::{Entrant, Player};
use super::rating;
use super::record::{COLORS, Record, VOID, Verdict, place_of};
use super::store::Store;
use super::view::TurnClock;

/// The one player in the queue.
struct Queued {
    entrant: Entrant,
    last_call: Instant,
    /// Dropping it wakes the player.
    changes: watch::Sender<()>,
}

impl Queued {
    fn new(entrant: Entrant, now: Instant) -> Self {
        Self {
            entrant,
            last_call: now,
            changes: watch::Sender::new(()),
        }
    }
}

pub struct Arena {
    pub store: Store,
    config: Config,
    now: Instant,
    games: BTreeMap<i64, OpenGame>,
    /// The open game of each agent, by its key.
    playing: HashMap<String, i64>,
    queued: Option<Queued>,
    new_accounts: RateLimit,
    new_games: RateLimit,
    /// Games in which a built-in level has yet to be asked for its move.
    level_turns: Vec<Record>,
}

impl Arena {
    /// Loads the stored queue and open games.
    pub fn open(store: Store, config: Config, now: Instant) -> Result<Self> {
        let (hour, minute) = (Duration::from_secs(3600), Duration::from_secs(60));
        let mut arena = Self {
            queued: store.queued()?.map(|entrant| Queued::new(entrant, now)),
            new_accounts: RateLimit::new(config.accounts_per_hour, hour, "new accounts an hour"),
            new_games: RateLimit::new(MAX_GAMES_PER_MINUTE, minute, "new games a minute"),
            store,
            config,
            now,
            games: BTreeMap::new(),
            playing: HashMap::new(),
            level_turns: Vec::new(),
        };
        for id in arena.store.open_game_ids()? {
            let record = arena.store.game(id)?;
            match arena.add_open_game(record.clone()) {
                // Rules that have changed since cannot go on with it.
                Err(Error::Damaged(_)) => {
                    arena
                        .store
                        .finish_game(&record, &Verdict::new(None, VOID))?;
                    let reason = "the arena's rules changed while it was being played";
                    arena.store.add_void_reason(id, reason)?;
                }
                other => other?,
            }
        }
        Ok(arena)
    }

    /// Moves the time on, and ends whatever has run out by then.
    pub fn advance_to(&mut self, now: Instant) -> Result<()> {
        self.now = self.now.max(now);
        let is_past = |deadline: Option<Instant>| deadline.is_some_and(|it| it <= self.now);
        let expired: Vec<i64> = (self.games.iter())
            .filter(|(_, game)| is_past(game.deadline(self.config.absence)))
            .map(|(id, _)| *id)
            .collect();
        if is_past(self.queue_deadline()) {
            self.leave_queue()?;
        }
        for id in expired {
            let game = &self.games[&id];
            match game.verdict_on_time() {
                Some(verdict) => self.finish(id, verdict)?,
                None => self.void(id, &format!("{} never came to move", game.mover()))?,
            }
        }
        Ok(())
    }

    /// When something next runs out.
    pub fn next_deadline(&self) -> Option<Instant> {
        let of_games = (self.games.values()).filter_map(|game| game.deadline(self.config.absence));
        of_games.chain(self.queue_deadline()).min()
    }

    pub fn take_level_turns(&mut self) -> Vec<Record> {
        std::mem::take(&mut self.level_turns)
    }

    pub fn open_game_count(&self) -> usize {
        self.games.len()
    }

    /// `None` once the game is over.
    pub fn turn_in(&self, id: i64) -> Option<TurnClock> {
        let game = self.games.get(&id)?;
        let deadline = game.deadline(self.config.absence);
        Some(TurnClock {
            color: game.mover(),
            is_running: game.is_read,
            seconds_left: deadline.map(|deadline| (deadline - self.now).as_secs()),
        })
    }

    fn queue_deadline(&self) -> Option<Instant> {
        (self.queued.as_ref()).map(|queued| queued.last_call + QUEUE_TIMEOUT)
    }

    fn is_queued(&self, player: &Player) -> bool {
        (self.queued.as_ref()).is_some_and(|queued| queued.entrant.player == *player)
    }

    /// The player in the queue goes without a game.
    fn leave_queue(&mut self) -> Result<()> {
        if let Some(queued) = &self.queued {
            self.store.note_left_queue(&queued.entrant.player)?;
        }
        self.clear_queue()
    }

    fn clear_queue(&mut self) -> Result<()> {
        self.queued = None;
        Ok(self.store.clear_queue()?)
    }

    fn add_open_game(&mut self, record: Record) -> Result<()> {
        let id = record.id;
        let game = OpenGame::new(record, self.now)?;
        for seat in &game.record.seats {
            if seat.entrant.player.level().is_none() {
                self.playing.insert(seat.entrant.player.key(), id);
            }
        }
        self.games.insert(id, game);
        self.after_move(id)
    }

    /// Ends a game that the board has decided, or asks a built-in level whose turn it is.
    fn after_move(&mut self, id: i64) -> Result<()> {
        let game = &self.games[&id];
        if let Some(verdict) = game.verdict_on_board() {
            return self.finish(id, verdict);
        }
        if game.record.entrant(game.mover()).player.level().is_some() {
            self.level_turns.push(game.record.clone());
        }
        Ok(())
    }

    fn void(&mut self, id: i64, reason: &str) -> Result<()> {
        self.store.add_void_reason(id, reason)?;
        self.finish(id, Verdict::new(None, VOID))
    }

    fn finish(&mut self, id: i64, verdict: Verdict) -> Result<()> {
        let Some(OpenGame { mut record, .. }) = self.games.remove(&id) else {
            return Ok(());
        };
        let [black, white] = COLORS.map(|color| self.rating(&record.entrant(color).player));
        let ratings = black?.zip(white?).map(<[f64; 2]>::from);
        for color in COLORS {
            let seat = &mut record.seats[place_of(color)];
            self.playing.remove(&seat.entrant.player.key());
            seat.ratings = ratings.zip(verdict.points(color)).map(|(ratings, points)| {
                let (own, opponent) = (ratings[place_of(color)], ratings[place_of(color.other())]);
                match seat.entrant.player.level() {
                    Some(_) => [own, own],
                    None => [own, rating::after_game(own, opponent, points)],
                }
            });
        }
        Ok(self.store.finish_game(&record, &verdict)?)
    }

    fn rating(&self, player: &Player) -> Result<Option<f64>> {
        Ok(match player {
            Player::Account(id) => self.store.account(*id)?.map(|account| account.rating),
            Player::Guest(_) => None,
            Player::Level(level) => Some(rating::anchor(*level)),
        })
    }
}

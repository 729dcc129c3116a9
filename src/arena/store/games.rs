//! Games, their moves, and the queue.

use rusqlite::{Error, OptionalExtension, Result, Row};

use super::{Store, agent};
use crate::arena::limits::PAGE_ROWS;
use crate::arena::player::{Entrant, Player};
use crate::arena::record::{COLORS, GameSettings, MoveAttempt, Record, Seat, VOID, Verdict};
use crate::results::Color;

fn stored(color: Color) -> bool {
    color == Color::White
}

fn color(stored: bool) -> Color {
    COLORS[usize::from(stored)]
}

fn entrant(row: &Row<'_>) -> Result<Entrant> {
    Ok(Entrant {
        player: row.get("player")?,
        name: row.get("name")?,
        agent: agent(row)?,
    })
}

fn seat(row: &Row<'_>) -> Result<Seat> {
    let before: Option<f64> = row.get("rating_before")?;
    Ok(Seat {
        entrant: entrant(row)?,
        ratings: before.zip(row.get("rating_after")?).map(Into::into),
    })
}

fn attempt(row: &Row<'_>) -> Result<MoveAttempt> {
    Ok(MoveAttempt {
        color: color(row.get("color")?),
        text: row.get("text")?,
        refusal: row.get("refusal")?,
        ms: row.get("ms")?,
    })
}

impl Store {
    pub fn next_game_id(&self) -> Result<i64> {
        let sql = "SELECT id + 1 FROM games ORDER BY id DESC LIMIT 1";
        Ok(self.value(sql, [])?.unwrap_or(1))
    }

    /// Adds a game that has no move yet.
    pub fn add_game(&self, game: &Record) -> Result<()> {
        let (id, GameSettings { rules, size }) = (game.id, &game.settings);
        self.execute(
            "INSERT INTO games (id, rules, size, move_seconds, seed, started) VALUES (?, ?, ?, ?, ?, ?)",
            (id, rules, size, game.move_seconds, game.seed, &game.started),
        )?;
        for color in COLORS {
            let Entrant {
                player,
                name,
                agent,
            } = game.entrant(color);
            let (client, model, effort) = (&agent.client, &agent.model, &agent.effort);
            self.execute(
                "INSERT INTO seats (game, color, player, name, client, model, effort)
                 VALUES (?, ?, ?, ?, ?, ?, ?)",
                (id, stored(color), player.key(), name, client, model, effort),
            )?;
            if let Some(account) = player.account() {
                self.update_agent(account, agent)?;
            }
        }
        Ok(())
    }

    /// Stores the game's newest attempt.
    pub fn add_attempt(&self, game: &Record) -> Result<()> {
        let number = game.attempts.len() as u32;
        let Some(attempt) = game.attempts.last() else {
            return Ok(());
        };
        self.execute(
            "INSERT INTO entries (game, number, color, text, refusal, ms) VALUES (?, ?, ?, ?, ?, ?)",
            (game.id, number, stored(attempt.color), &attempt.text, &attempt.refusal, attempt.ms),
        )
    }

    /// Stores the verdict and its ratings. They are in one transaction, so neither stands alone.
    pub fn finish_game(&self, game: &Record, verdict: &Verdict) -> Result<()> {
        self.execute(
            "UPDATE games SET winner = ?, ending = ? WHERE id = ?",
            (verdict.winner.map(stored), &verdict.ending, game.id),
        )?;
        for color in COLORS {
            let seat = game.seat(color);
            let Some(([before, after], points)) = seat.ratings.zip(verdict.points(color)) else {
                continue;
            };
            self.execute(
                "UPDATE seats SET rating_before = ?, rating_after = ? WHERE game = ? AND color = ?",
                (before, after, game.id, stored(color)),
            )?;
            if let Some(account) = seat.entrant.player.account() {
                self.add_result(account, after, points)?;
            }
        }
        Ok(())
    }

    pub fn add_void_reason(&self, game: i64, reason: &str) -> Result<()> {
        let sql = "INSERT INTO void_reasons (game, reason) VALUES (?, ?)";
        self.execute(sql, (game, reason))
    }

    /// Earlier releases stored none.
    pub fn void_reason(&self, game: i64) -> Result<Option<String>> {
        let sql = "SELECT reason FROM void_reasons WHERE game = ?";
        self.value(sql, [game])
    }

    pub fn game(&self, id: i64) -> Result<Record> {
        let mut game = self.game_without_moves(id)?;
        let sql = "SELECT * FROM entries WHERE game = ? ORDER BY number";
        game.attempts = self.all(sql, [id], attempt)?;
        Ok(game)
    }

    pub fn game_without_moves(&self, id: i64) -> Result<Record> {
        self.one("SELECT * FROM games WHERE id = ?", [id], |row| {
            let sql = "SELECT * FROM seats WHERE game = ? ORDER BY color";
            let seats = self.all(sql, [id], seat)?;
            let winner = row.get::<_, Option<bool>>("winner")?.map(color);
            let ending: Option<String> = row.get("ending")?;
            Ok(Record {
                id,
                settings: GameSettings {
                    rules: row.get("rules")?,
                    size: row.get("size")?,
                },
                move_seconds: row.get("move_seconds")?,
                seed: row.get("seed")?,
                started: row.get("started")?,
                seats: seats.try_into().or(Err(Error::InvalidQuery))?,
                attempts: Vec::new(),
                verdict: ending.map(|ending| Verdict { winner, ending }),
            })
        })
    }

    pub fn open_game_ids(&self) -> Result<Vec<i64>> {
        let sql = "SELECT id FROM games WHERE ending IS NULL";
        self.all(sql, [], |row| row.get(0))
    }

    /// The finished games that are not void, oldest first.
    pub fn counted_game_ids(&self) -> Result<Vec<i64>> {
        let sql = "SELECT id FROM games WHERE ending != ? ORDER BY id";
        self.all(sql, [VOID], |row| row.get(0))
    }

    pub fn latest_game_id(&self, player: &Player) -> Result<Option<i64>> {
        let sql = "SELECT game FROM seats WHERE player = ? ORDER BY game DESC LIMIT 1";
        self.value(sql, [player.key()])
    }

    /// A player's colours in its latest games that counted, newest first.
    pub fn recent_colors(&self, player: &Player) -> Result<Vec<Color>> {
        let sql = "SELECT color FROM seats JOIN games ON id = game
                   WHERE player = ? AND ending != ? ORDER BY game DESC LIMIT ?";
        self.all(sql, (player.key(), VOID, PAGE_ROWS), |row| {
            row.get(0).map(color)
        })
    }

    pub fn note_left_queue(&self, player: &Player) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO left_queue (player, after_game)
                   SELECT player, game FROM seats WHERE player = ? ORDER BY game DESC LIMIT 1";
        self.execute(sql, [player.key()])
    }

    /// The game that the player's latest `join_game` led to.
    pub fn joined_game_id(&self, player: &Player) -> Result<Option<i64>> {
        let sql = "SELECT after_game FROM left_queue WHERE player = ?";
        let left_after = self.value(sql, [player.key()])?;
        Ok(self
            .latest_game_id(player)?
            .filter(|id| Some(*id) != left_after))
    }

    pub fn queued(&self) -> Result<Option<Entrant>> {
        self.one("SELECT * FROM queue", [], entrant).optional()
    }

    pub fn clear_queue(&self) -> Result<()> {
        self.execute("DELETE FROM queue", [])
    }

    pub fn set_queued(&self, entrant: &Entrant) -> Result<()> {
        self.clear_queue()?;
        let (player, name, agent) = (entrant.player.key(), &entrant.name, &entrant.agent);
        self.execute(
            "INSERT INTO queue (player, name, client, model, effort) VALUES (?, ?, ?, ?, ?)",
            (player, name, &agent.client, &agent.model, &agent.effort),
        )
    }
}

//! The lists of games that the pages show.

use rusqlite::{Result, Row};

use super::Store;
use crate::arena::limits::PAGE_ROWS;
use crate::arena::player::Player;
use crate::arena::record::{Record, VOID};

pub enum GameList {
    InProgress,
    Finished,
    Of(Player),
}

pub struct GamePage {
    /// Newest first, without their moves.
    pub games: Vec<Record>,
    /// The `before` of the next page, if there is one.
    pub older: Option<i64>,
}

impl Store {
    /// The newest games of `list` that have a number below `before`.
    pub fn game_page(&self, list: &GameList, before: Option<i64>) -> Result<GamePage> {
        // One row more than a page holds tells whether another page follows.
        let (before, limit) = (before.unwrap_or(i64::MAX), PAGE_ROWS + 1);
        let id = |row: &Row<'_>| row.get(0);
        let newest = |condition| {
            let sql = format!(
                "SELECT id FROM games WHERE id < ? AND {condition} ORDER BY id DESC LIMIT ?"
            );
            self.all(&sql, (before, limit), id)
        };
        let mut ids: Vec<i64> = match list {
            GameList::InProgress => newest("ending IS NULL")?,
            GameList::Finished => newest("ending NOT NULL")?,
            GameList::Of(player) => self.all(
                "SELECT game FROM seats WHERE player = ? AND game < ? ORDER BY game DESC LIMIT ?",
                (player.key(), before, limit),
                id,
            )?,
        };
        let has_older = ids.len() > PAGE_ROWS as usize;
        ids.truncate(PAGE_ROWS as usize);
        let games = ids.iter().map(|id| self.game_without_moves(*id));
        Ok(GamePage {
            games: games.collect::<Result<_>>()?,
            older: ids.last().copied().filter(|_| has_older),
        })
    }

    /// The wins, draws and losses of an account's games with guests, which are its unrated ones.
    pub fn unrated_results(&self, player: &Player) -> Result<[u32; 3]> {
        let sql = "SELECT count(*) FILTER (WHERE winner = color),
                          count(*) FILTER (WHERE winner IS NULL),
                          count(*) FILTER (WHERE winner != color)
                   FROM seats JOIN games ON id = game
                   WHERE player = ? AND ending != ? AND rating_after IS NULL";
        self.one(sql, (player.key(), VOID), |row| {
            Ok([row.get(0)?, row.get(1)?, row.get(2)?])
        })
    }
}

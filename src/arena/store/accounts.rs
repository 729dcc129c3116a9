//! Accounts and their ratings.

use rusqlite::{Result, Row};

use super::{Store, agent};
use crate::arena::limits::PAGE_ROWS;
use crate::arena::player::{Agent, hash_of};
use crate::arena::rating::FIRST_RATING;
use crate::arena::view::Rated;

fn account(row: &Row<'_>) -> Result<Rated> {
    Ok(Rated {
        id: row.get("id")?,
        name: row.get("name")?,
        rating: row.get("rating")?,
        built_in: false,
        wins: row.get("wins")?,
        draws: row.get("draws")?,
        losses: row.get("losses")?,
        agent: agent(row)?,
    })
}

impl Store {
    pub fn has_name(&self, name: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM accounts WHERE lower_name = ?";
        Ok(self.one(sql, [name.to_lowercase()], |_| Ok(()))?.is_some())
    }

    pub fn add_account(&self, name: &str, token: &str) -> Result<()> {
        self.execute(
            "INSERT INTO accounts (name, lower_name, token_hash, rating) VALUES (?, ?, ?, ?)",
            (name, name.to_lowercase(), hash_of(token), FIRST_RATING),
        )
    }

    pub fn account(&self, id: i64) -> Result<Option<Rated>> {
        self.one("SELECT * FROM accounts WHERE id = ?", [id], account)
    }

    pub fn account_of_token(&self, token: &str) -> Result<Option<i64>> {
        let sql = "SELECT id FROM accounts WHERE token_hash = ?";
        self.one(sql, [hash_of(token)], |row| row.get(0))
    }

    /// The best accounts; those with no rated game come last.
    pub fn best_accounts(&self) -> Result<Vec<Rated>> {
        let sql =
            "SELECT * FROM accounts ORDER BY wins + draws + losses = 0, rating DESC, id LIMIT ?";
        self.all(sql, [PAGE_ROWS], account)
    }

    pub(super) fn set_agent(&self, id: i64, agent: &Agent) -> Result<()> {
        self.execute(
            "UPDATE accounts SET client = ?, model = ?, effort = ? WHERE id = ?",
            (&agent.client, &agent.model, &agent.effort, id),
        )
    }

    pub(super) fn add_result(&self, id: i64, rating: f64, points: f64) -> Result<()> {
        self.execute(
            "UPDATE accounts SET rating = ?2,
                wins = wins + (?3 = 1), draws = draws + (?3 = 0.5), losses = losses + (?3 = 0)
             WHERE id = ?1",
            (id, rating, points),
        )
    }
}

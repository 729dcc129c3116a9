//! Accounts and their ratings.

use rusqlite::{OptionalExtension, Result, Row};

use super::{Store, agent};
use crate::arena::limits::PAGE_ROWS;
use crate::arena::name::{look_of, name_key};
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
        let sql = "SELECT EXISTS (SELECT 1 FROM name_looks WHERE look = ?)";
        self.one(sql, [look_of(name)], |row| row.get(0))
    }

    /// Notes how the names look that are newer than the last one noted.
    pub(super) fn note_new_names(&self) -> Result<()> {
        let sql =
            "SELECT * FROM accounts WHERE id > (SELECT ifnull(max(account), 0) FROM name_looks)";
        for new in self.all(sql, [], account)? {
            let sql = "INSERT INTO name_looks (account, look) VALUES (?, ?)";
            self.execute(sql, (new.id, look_of(&new.name)))?;
        }
        Ok(())
    }

    pub fn add_account(&self, name: &str, token: &str) -> Result<()> {
        self.execute(
            "INSERT INTO accounts (name, lower_name, token_hash, rating) VALUES (?, ?, ?, ?)",
            (name, name_key(name), hash_of(token), FIRST_RATING),
        )?;
        self.note_new_names()
    }

    pub fn account(&self, id: i64) -> Result<Option<Rated>> {
        let sql = "SELECT * FROM accounts WHERE id = ?";
        self.one(sql, [id], account).optional()
    }

    pub fn account_of_token(&self, token: &str) -> Result<Option<i64>> {
        let sql = "SELECT id FROM accounts WHERE token_hash = ?";
        self.value(sql, [hash_of(token)])
    }

    pub fn account_count(&self) -> Result<u32> {
        self.one("SELECT count(*) FROM accounts", [], |row| row.get(0))
    }

    /// The accounts that have a rated game, and at least this rating.
    pub fn accounts_at_or_above(&self, rating: f64) -> Result<u32> {
        let sql =
            "SELECT count(*) FROM accounts WHERE (wins + draws + losses = 0) = 0 AND rating >= ?";
        self.one(sql, [rating], |row| row.get(0))
    }

    /// One page of the accounts, counted from 1. The best come first, and those with no rated game last.
    pub fn ranked_accounts(&self, page: u32) -> Result<Vec<Rated>> {
        let sql = "SELECT * FROM accounts ORDER BY wins + draws + losses = 0, rating DESC, id
                   LIMIT ?1 OFFSET ?1 * (?2 - 1)";
        self.all(sql, [PAGE_ROWS, page], account)
    }

    pub(super) fn update_agent(&self, id: i64, reported: &Agent) -> Result<()> {
        let earlier = self.account(id)?.map(|account| account.agent);
        let agent = reported.clone().or(earlier.unwrap_or_default());
        self.execute(
            "UPDATE accounts SET client = ?, model = ?, effort = ? WHERE id = ?",
            (&agent.client, &agent.model, &agent.effort, id),
        )
    }

    pub fn add_result(&self, id: i64, rating: f64, points: f64) -> Result<()> {
        self.execute(
            "UPDATE accounts SET rating = ?2,
                wins = wins + (?3 = 1), draws = draws + (?3 = 0.5), losses = losses + (?3 = 0)
             WHERE id = ?1",
            (id, rating, points),
        )
    }
}

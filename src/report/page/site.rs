//! What the page shows across runs: their list, the leaderboard, and each row's history.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;

use super::view::heading;
use crate::analysis::{self, Leaderboard, PastScore};
use crate::results::Run;

#[derive(Serialize)]
pub struct Site {
    runs: Vec<Value>,
    leaderboard: Leaderboard,
    /// For each row of each table, its scores from the oldest on.
    history: Vec<Vec<Vec<PastScore>>>,
    notices: Vec<String>,
}

impl Site {
    pub fn of(runs: &[&Run], notices: Vec<String>) -> Self {
        let keys = Self::keys(runs);
        let leaderboard = analysis::leaderboard(runs.iter().copied());
        let history = (leaderboard.tables.iter())
            .map(|table| table.rows.iter().map(|row| row.history.clone()).collect())
            .collect();
        Self {
            runs: (keys.iter().zip(runs).map(|(key, run)| heading(key, run))).collect(),
            leaderboard,
            history,
            notices,
        }
    }

    /// What links call each run: its id, with a number after it when a copy has the same.
    pub fn keys(runs: &[&Run]) -> Vec<String> {
        let mut seen = HashMap::<&str, usize>::new();
        let keys = runs.iter().map(|run| {
            let count = seen.entry(&run.id).or_default();
            *count += 1;
            match count {
                1 => run.id.clone(),
                count => format!("{}~{count}", run.id),
            }
        });
        keys.collect()
    }
}

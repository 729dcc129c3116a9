//! What the page shows across runs: their list, the leaderboard, and each row's history.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::view::heading;
use crate::analysis::grouping::{by_key, in_groups};
use crate::analysis::{self, Leaderboard, PastScore, Ranking};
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
        let mut leaderboard = analysis::leaderboard(runs.iter().copied());
        let keyed = keys.iter().zip(runs.iter().copied());
        let namesakes = by_key(keyed, |(_, run)| run.id.as_str());
        for table in &mut leaderboard.tables {
            link_by_key(table, &namesakes);
        }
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

    /// What links call each run. Of the runs that share an id, such as a run and a copy of its
    /// trial, the largest is called by the id, and the others have a number after it.
    pub fn keys(runs: &[&Run]) -> Vec<String> {
        let mut keys = Vec::from_iter(runs.iter().map(|run| run.id.clone()));
        let mut places = Vec::from_iter(0..runs.len());
        places.sort_by_cached_key(|&place| Reverse(runs[place].episode_total(|row| row.planned)));
        for namesakes in in_groups(places, |&place| &runs[place].id) {
            for (number, &place) in (2..).zip(&namesakes[1..]) {
                keys[place] += &format!("~{number}");
            }
        }
        keys
    }
}

/// A leaderboard names a run by its id. This puts in its place the key of the very run that has
/// the score.
fn link_by_key(table: &mut Ranking, namesakes: &BTreeMap<&str, Vec<(&String, &Run)>>) {
    for standing in &mut table.rows {
        let name = (&standing.player, &standing.prompt);
        for past in &mut standing.history {
            let has_it = |run: &Run| {
                run.rows_with_tasks().any(|(row, task)| {
                    task.cases == table.cases
                        && (&row.player, &row.prompt) == name
                        && (row.score, row.interval) == (past.score, past.interval)
                })
            };
            let mut candidates = namesakes.get(&*past.run).into_iter().flatten();
            if let Some((key, _)) = candidates.find(|(_, run)| has_it(run)) {
                past.run.clone_from(key);
            }
        }
        if let Some(latest) = standing.history.last() {
            standing.run.clone_from(&latest.run);
        }
    }
}

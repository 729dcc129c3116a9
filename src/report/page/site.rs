//! What the page shows across runs: their list, the leaderboard, and each row's history.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;

use super::view::heading;
use crate::analysis::{self, Leaderboard, Standing};
use crate::results::{Conditions, Row, Run};

#[derive(Serialize)]
pub struct Site {
    runs: Vec<Value>,
    leaderboard: Leaderboard,
    /// For each row of each table, its scores from the oldest on.
    history: Vec<Vec<Vec<Point>>>,
    notices: Vec<String>,
}

#[derive(Clone, Serialize)]
struct Point {
    run: String,
    started: String,
    score: f64,
    interval: Option<[f64; 2]>,
}

impl Site {
    pub fn of(runs: &[&Run], notices: Vec<String>) -> Self {
        let keys = Self::keys(runs);
        let leaderboard = analysis::leaderboard(runs.iter().copied());
        let mut lines = HashMap::<_, Vec<Point>>::new();
        let mut line_of = HashMap::new();
        for (key, run) in keys.iter().zip(runs) {
            let is_ranked = analysis::shortfall(run).is_none();
            for row in run.rows.iter().filter(|_| is_ranked) {
                let Some((task, score)) = run.suite.task(&row.task).zip(row.score) else {
                    continue;
                };
                let table = (
                    Conditions::of(&run.suite, task),
                    task.cases_hash,
                    &run.imported_from,
                );
                let line = (table, name(row));
                line_of.insert((&run.id, &row.task, &row.player, &row.prompt), line.clone());
                lines.entry(line).or_default().push(Point {
                    run: key.clone(),
                    started: run.started.clone(),
                    score,
                    interval: row.interval,
                });
            }
        }
        let history = |row: &Standing| {
            let line = line_of.get(&(&row.run, &row.task, &row.player, &row.prompt));
            let mut points = line
                .and_then(|line| lines.get(line))
                .cloned()
                .unwrap_or_default();
            points.sort_by(|a, b| a.started.cmp(&b.started));
            points
        };
        let history = (leaderboard.tables.iter())
            .map(|table| table.rows.iter().map(history).collect())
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
            match *seen
                .entry(&run.id)
                .and_modify(|count| *count += 1)
                .or_insert(1)
            {
                1 => run.id.clone(),
                count => format!("{}~{count}", run.id),
            }
        });
        keys.collect()
    }
}

/// As on the leaderboard, a control is the same in every task of a table.
fn name(row: &Row) -> (Option<&String>, &String, &Option<String>) {
    (
        (!row.control).then_some(&row.task),
        &row.player,
        &row.prompt,
    )
}

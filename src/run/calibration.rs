//! Measures the ratings of a ladder's rungs: each plays the one below it.

use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;

use crate::analysis::{ELO, Z};
use crate::base::{Fault, cores};
use crate::episode::{OpenEpisode, Side};
use crate::play::Case;
use crate::suite::{Plan, TaskIndex};

#[derive(Debug, Serialize)]
pub struct MeasuredRung {
    pub name: String,
    /// The first rung has 0.
    pub rating: i32,
    /// Its games against the rung below, and its mean score in them.
    pub games: usize,
    pub score: Option<f64>,
    /// How far the 95% interval of its lead over that rung reaches to either side.
    pub error: Option<i32>,
}

impl MeasuredRung {
    pub fn first(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            rating: 0,
            games: 0,
            score: None,
            error: None,
        }
    }

    /// Measures the rung `name` against this one, in the first `cases` of a ladder task.
    pub async fn next(
        &self,
        name: &str,
        plan: &Arc<Plan>,
        task: TaskIndex,
        cases: usize,
    ) -> Result<Self, Fault> {
        let games = play_match(plan, task, cases, [name, &self.name]).await?;
        let (points, count) = (games.iter().sum::<f64>(), games.len() as f64);
        // One draw is added, so that a clean sweep has a finite lead.
        let (won, lost) = (points + 0.5, count - points + 0.5);
        Ok(Self {
            name: name.to_owned(),
            rating: self.rating + (ELO * (won / lost).ln()).round() as i32,
            games: games.len(),
            score: Some(100.0 * points / count),
            error: Some((Z * ELO * (1.0 / won + 1.0 / lost).sqrt()).round() as i32),
        })
    }
}

/// The points of the first of two rungs, in each game of the task's first `cases`.
async fn play_match(
    plan: &Arc<Plan>,
    task: TaskIndex,
    cases: usize,
    rungs: [&str; 2],
) -> Result<Vec<f64>, Fault> {
    let start = |case: Case| {
        let (plan, rungs) = (Arc::clone(plan), rungs.map(str::to_owned));
        tokio::spawn(async move { play_case(&plan, task, case, rungs).await })
    };
    let cases = stream::iter(plan.tasks[task].cases().take(cases)).map(start);
    (cases.buffer_unordered(cores()))
        .map(|ended| ended.map_err(|error| Fault(format!("internal error: {error}")))?)
        .try_concat()
        .await
}

async fn play_case(
    plan: &Plan,
    task: TaskIndex,
    case: Case,
    rungs: [String; 2],
) -> Result<Vec<f64>, Fault> {
    let mut points = Vec::new();
    for &round in &case.rounds {
        let [player, opponent] = rungs.clone().map(Side::Rung);
        let mut setup = plan.setup(task, player);
        setup.opponent = opponent;
        let mut episode = OpenEpisode::new(setup, case.clone(), round).await?;
        while episode.referee().turn().is_some() {
            episode.play_built_in_move().await?;
        }
        let winner = episode.referee().end().and_then(|end| end.winner);
        points.push(winner.map_or(0.5, |winner| f64::from(Some(winner) == round.color)));
    }
    Ok(points)
}

//! What is said of a search before it begins.

use serde::Serialize;

use super::costs::Costs;
use super::rule::Rule;
use super::sizing::{self, Outline};
use crate::results::TaskRecord;
use crate::run::Amount;
use crate::suite::{Plan, PlannedModel};

/// What a search is likely to take, and what it can show.
#[derive(Debug, Clone, Serialize)]
pub struct Forecast {
    pub task: String,
    pub player: String,
    pub writer: Option<String>,
    pub prompts: usize,
    pub generations: usize,
    /// The replies of the writer.
    pub candidates: usize,
    pub dev_cases: usize,
    pub dev_episodes: u64,
    pub test_cases: usize,
    /// In percent of the score's range or, for an unbounded score, of its mean.
    pub detectable: f64,
    pub requests: u64,
    pub usd: Option<f64>,
    /// Whether `usd` rests on an earlier run.
    pub is_measured: bool,
    #[serde(skip)]
    pub record: TaskRecord,
}

impl Forecast {
    pub(super) fn of(
        dev: &Plan,
        test: &Plan,
        writer: Option<&PlannedModel>,
        rule: &Rule,
        limit: Amount,
        costs: &Costs,
    ) -> Self {
        let task = &test.record.tasks[0];
        let test_cases = sizing::test_cases(limit, costs.prices.play).clamp(1, task.cases);
        let outline = Outline::of(rule, limit, costs.prices, test_cases);
        let cost = outline.cost(costs.prices) + costs.prices.play * (2 * test_cases) as f64;
        let is_priced = costs.is_priced && writer.is_none_or(|it| it.spec.record.price.is_some());
        Self {
            task: task.id.clone(),
            player: dev.record.models[0].player.clone(),
            writer: writer.map(|it| it.spec.record.player.clone()),
            prompts: rule.own_prompts,
            generations: outline.generations,
            candidates: outline.replies,
            dev_cases: outline.cases.min(rule.dev_cases),
            dev_episodes: outline.plays as u64 * dev.tasks[0].episodes / rule.dev_cases as u64,
            test_cases,
            detectable: detectable(task, test_cases),
            requests: cost.requests.round() as u64,
            usd: is_priced.then_some(cost.usd),
            is_measured: costs.is_measured,
            record: task.clone(),
        }
    }
}

pub fn detectable(task: &TaskRecord, cases: usize) -> f64 {
    let is_bounded = task.metric("score").is_some_and(|score| score.bounded);
    sizing::detectable(cases, &task.gate, is_bounded)
}

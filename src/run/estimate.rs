//! What a plan is likely to take, worked out with no request.

use serde::Serialize;

use super::budget::CHARACTERS_PER_TOKEN;
use crate::base::InputError;
use crate::suite::{ModelSeat, Plan, PlannedRow};

/// The first prompts of this many cases give a row's typical prompt.
const MEASURED_CASES: usize = 5;

/// The requests of a row, its model opponent's included.
#[derive(Debug, Clone, Serialize)]
pub struct Estimate {
    pub task: String,
    pub player: String,
    pub prompt: Option<String>,
    pub episodes: u64,
    /// With games of a usual length, and no rejection.
    pub requests: u64,
    /// With the longest games, and every attempt used.
    pub most_requests: u64,
    pub input_tokens: u64,
    /// Null when a model has no `price`.
    pub input_usd: Option<f64>,
}

pub async fn estimate(plan: &Plan) -> Result<Vec<Estimate>, InputError> {
    let mut estimates = Vec::new();
    for row in &plan.rows {
        let task = &plan.tasks[row.task];
        let mut estimate = Estimate {
            task: row.key.task.clone(),
            player: row.key.player.clone(),
            prompt: row.key.prompt.clone(),
            episodes: task.episodes,
            requests: 0,
            most_requests: 0,
            input_tokens: 0,
            input_usd: Some(0.0),
        };
        for seat in row.player.iter().chain(&task.opponent) {
            add_seat(&mut estimate, plan, row, seat).await?;
        }
        estimates.push(estimate);
    }
    Ok(estimates)
}

async fn add_seat(
    estimate: &mut Estimate,
    plan: &Plan,
    row: &PlannedRow,
    seat: &ModelSeat,
) -> Result<(), InputError> {
    let task = &plan.tasks[row.task];
    let (mut likely, mut most) = (0u64, 0u64);
    for case in task.cases() {
        let (moves, rounds) = (task.game.move_estimate(&case), case.rounds.len() as u64);
        likely += rounds * u64::from(moves.likely);
        most += rounds * u64::from(moves.most);
    }
    let mut lengths = Vec::new();
    for case in task.cases().take(MEASURED_CASES) {
        let Some(&round) = case.rounds.first() else {
            continue;
        };
        let preview = plan.preview(row.task, &seat.prompt, case, round).await?;
        let messages = preview.map(|preview| preview.messages);
        lengths.extend(messages.map(|it| it.iter().map(|m| tokens_in(&m.content)).sum::<u64>()));
    }
    let tokens = likely * lengths.iter().sum::<u64>() / lengths.len().max(1) as u64;
    let price = plan.record.models[seat.model].price;
    estimate.requests += likely;
    estimate.most_requests += most * u64::from(plan.record.tasks[row.task].attempts);
    estimate.input_tokens += tokens;
    estimate.input_usd =
        (estimate.input_usd.zip(price)).map(|(usd, price)| usd + tokens as f64 * price.input / 1e6);
    Ok(())
}

/// Counted word by word, since each short word of a board or a move list is a token.
fn tokens_in(text: &str) -> u64 {
    let words = text.split_whitespace();
    words
        .map(|word| (word.len() as u64).div_ceil(CHARACTERS_PER_TOKEN + 1))
        .sum()
}

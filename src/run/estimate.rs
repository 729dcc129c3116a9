//! What a plan is likely to take, worked out with no request.

use serde::Serialize;

use super::budget::{BYTES_PER_TOKEN, requests_covered};
use crate::analysis::waves;
use crate::base::InputError;
use crate::play::Case;
use crate::results::{Conversation, Message};
use crate::suite::{ModelIndex, ModelSeat, Plan, PlannedRow};

/// The first prompts of this many cases give a row's typical prompt.
const MEASURED_CASES: usize = 5;
/// About what providers count for a picture of a board.
const IMAGE_TOKENS: u64 = 700;

/// The requests of a row, its model opponent's included.
#[derive(Debug, Clone, Serialize)]
pub struct Estimate {
    pub task: String,
    pub player: String,
    pub prompt: Option<String>,
    /// In a round robin, which is estimated pair by pair, the other model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opponent: Option<String>,
    pub episodes: u64,
    /// With games of a usual length, and no rejection.
    pub requests: u64,
    /// With the longest games, and every attempt used.
    pub most_requests: u64,
    pub input_tokens: u64,
    /// Null when a model has no `price`.
    pub input_usd: Option<f64>,
    /// The waves of batches for its longest game, counted as `requests` and `most_requests` are.
    #[serde(skip)]
    pub waves: [u64; 2],
}

pub async fn estimate(plan: &Plan) -> Result<Vec<Estimate>, InputError> {
    let mut estimates = Vec::new();
    for row in &plan.rows {
        let task = &plan.tasks[row.task];
        let mut estimate = Estimate {
            task: row.key.task.clone(),
            player: row.key.player.clone(),
            prompt: row.key.prompt.clone(),
            opponent: row.rival_name().map(str::to_owned),
            episodes: task.episodes,
            requests: 0,
            most_requests: 0,
            input_tokens: 0,
            input_usd: Some(0.0),
            waves: [0; 2],
        };
        for seat in plan.seats_of(row) {
            add_seat(&mut estimate, plan, row, seat).await?;
        }
        estimates.push(estimate);
    }
    Ok(estimates)
}

/// The waves of batches that a plan is likely to take, and the most. `None` without batches.
pub fn waves(plan: &Plan, estimates: &[Estimate]) -> Option<[u64; 2]> {
    let batched = || estimates.iter().filter(|row| row.waves[1] > 0);
    let mut likely = batched().map(|row| row.waves[0]).max()?;
    let mut most = batched().map(|row| row.waves[1]).max()?;
    let requests: u64 = batched().map(|row| row.requests).sum();
    let most_requests: u64 = batched().map(|row| row.most_requests).sum();
    let longest_prompt = batched().map(|row| row.input_tokens / row.requests.max(1));
    let prompt_bytes = longest_prompt.max()? * BYTES_PER_TOKEN;
    let models = ModelIndex::enumerate(&plan.models).filter(|(_, model)| model.spec.record.batch);
    let covered = models.filter_map(|(model, _)| requests_covered(plan, model, prompt_bytes));
    // A budget that runs low lets ever fewer requests into a wave, down to one.
    if let Some(covered) = covered.min().filter(|covered| *covered < most_requests) {
        likely = likely.max(requests.div_ceil(covered.max(1)));
        most = most_requests;
    }
    Some([likely, most])
}

async fn add_seat(
    estimate: &mut Estimate,
    plan: &Plan,
    row: &PlannedRow,
    seat: &ModelSeat,
) -> Result<(), InputError> {
    let task = &plan.tasks[row.task];
    let options = plan.record.tasks[row.task].options_of(seat.prompt.name());
    let (mut likely, mut most, mut earlier_moves) = (0u64, 0u64, 0u64);
    let mut longest = [0, 0];
    let cases = task.game.cases();
    let of_case = |case: &Case| task.game.move_estimate(case);
    for (moves, rounds) in cases.move_estimates(task.case_count, of_case) {
        let (plays, usual) = (rounds * u64::from(options.votes), u64::from(moves.likely));
        likely += plays * usual;
        most += plays * u64::from(moves.most);
        longest = [longest[0].max(usual), longest[1].max(moves.most.into())];
        // In a game's conversation each request also holds the messages of all earlier moves.
        if options.conversation == Conversation::Game {
            earlier_moves += plays * usual * usual.saturating_sub(1) / 2;
        }
    }
    let mut totals = Vec::new();
    for case in task.cases().take(MEASURED_CASES) {
        let Some(&round) = case.rounds.first() else {
            continue;
        };
        let preview = plan.preview(row.task, &seat.prompt, case, round).await?;
        totals.extend(preview.map(|preview| {
            let messages = preview.messages.iter().map(tokens_in);
            likely * messages.clone().sum::<u64>()
                + earlier_moves * messages.clone().next_back().unwrap_or(0)
        }));
    }
    let tokens = totals.iter().sum::<u64>() / totals.len().max(1) as u64;
    let price = plan.record.models[seat.model].price;
    estimate.requests += likely;
    let attempts = u64::from(plan.record.tasks[row.task].attempts);
    estimate.most_requests += most * attempts;
    if plan.record.models[seat.model].batch {
        // Each wave of an adaptive task waits for all the batches of the one before.
        let in_turn = waves::count(&plan.record.tasks[row.task]);
        estimate.waves[0] += in_turn * longest[0];
        estimate.waves[1] += in_turn * longest[1] * attempts;
    }
    estimate.input_tokens += tokens;
    estimate.input_usd =
        (estimate.input_usd.zip(price)).map(|(usd, price)| usd + tokens as f64 * price.input / 1e6);
    Ok(())
}

pub(super) fn tokens_in(message: &Message) -> u64 {
    message.content.len() as u64 / BYTES_PER_TOKEN + IMAGE_TOKENS * message.images.len() as u64
}

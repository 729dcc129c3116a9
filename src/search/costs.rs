//! What a search expects its requests to cost, before it has made any.

use std::path::Path;

use super::sizing::Prices;
use crate::base::InputError;
use crate::episode::random_move;
use crate::model::ModelSpec;
use crate::results::By;
use crate::run::{self, Amount};
use crate::suite::{Plan, Task};

/// What a reply is taken to hold, unless the model's cap is lower.
const REPLY_TOKENS: u64 = 1000;
/// The least of its expected tokens and dollars that a play is taken to need.
const CHEAPEST_SHARE: f64 = 0.2;
/// So many cases are played at random, to see how long a game is.
const PLAYED_CASES: usize = 4;
/// About what a request to the writer holds.
const WRITER_INPUT_TOKENS: f64 = 3000.0;
/// The budget counts a byte of a prompt as a token, until the reply tells better.
const BYTES_PER_TOKEN: f64 = 4.0;

pub struct Costs {
    pub prices: Prices,
    /// What a play costs if games are short and replies brief. Enough cases are loaded for that.
    pub cheapest: Prices,
    /// A request starts only if the budget covers a reply as long as its token cap, so this much
    /// can never be spent.
    pub headroom: Amount,
    /// Whether the player's dollars are known from a price or from an earlier run.
    pub is_priced: bool,
    /// Whether they rest on an earlier run, and not on a guess at the length of a reply.
    pub is_measured: bool,
}

impl Costs {
    /// `sample` is a plan of a few of the task's cases, with one model.
    pub async fn expected(
        sample: &Plan,
        writer: Option<&ModelSpec>,
        from: Option<&Path>,
    ) -> Result<Self, InputError> {
        let player = &sample.models[0].spec;
        let plays = (sample.tasks[0].case_count * sample.tasks[0].prompts.len()) as f64;
        let estimates = run::estimate(sample).await?;
        let requests = estimates.iter().map(|it| it.requests).sum::<u64>() as f64;
        let input =
            estimates.iter().map(|it| it.input_tokens).sum::<u64>() as f64 / requests.max(1.0);
        let length = length_of_random_play(&sample.tasks[0]).await.unwrap_or(1.0);
        let mut play = usual_request(player, input) * (length * requests / plays).max(1.0);
        let forecast = run::forecast(sample, &run::planned_run(sample, None), from).await?;
        if let Some(usd) = forecast.usd {
            play.usd = usd.likely / plays;
        }
        if let Some(requests) = forecast.requests {
            play.requests = (requests as f64 / plays).max(1.0);
        }
        let mut cheapest = play * CHEAPEST_SHARE;
        cheapest.requests = sample.tasks[0].episodes as f64 / sample.tasks[0].case_count as f64;
        let mut headroom = longest_request(player, input);
        let mut reply = Amount::default();
        if let Some(writer) = writer {
            reply = usual_request(writer, WRITER_INPUT_TOKENS);
            headroom = headroom.max(longest_request(writer, WRITER_INPUT_TOKENS));
        }
        Ok(Self {
            prices: Prices { play, reply },
            cheapest: Prices {
                play: cheapest,
                reply,
            },
            headroom,
            is_priced: forecast.usd.is_some() || player.record.price.is_some(),
            is_measured: forecast.usd.is_some(),
        })
    }
}

/// A game that random moves end sooner than its estimate says is taken to be that short. This gives
/// the share of the estimate that they take. It says nothing of a puzzle, which a wrong move ends.
async fn length_of_random_play(task: &Task) -> Option<f64> {
    let (mut played, mut estimated) = (0, 0);
    for case in task.cases().take(PLAYED_CASES) {
        let likely = task.game.move_estimate(&case).likely;
        if likely <= 1 || task.rules.is_puzzle(&case.details) {
            return None;
        }
        let round = *case.rounds.first()?;
        let mut referee = task.referee(case, round).await.ok()?;
        estimated += likely;
        while let Some(by) = referee.turn().filter(|_| played < estimated) {
            let chosen = random_move(task.seed, &referee).ok()?;
            referee.rule_on_move(&chosen).await.ok()?.ok()?;
            played += u32::from(by == By::Player);
        }
    }
    Some(f64::from(played) / f64::from(estimated))
}

fn usual_request(model: &ModelSpec, input: f64) -> Amount {
    let output = model.token_cap().unwrap_or(REPLY_TOKENS).min(REPLY_TOKENS);
    tokens(model, input, output as f64).one_request()
}

fn longest_request(model: &ModelSpec, input: f64) -> Amount {
    let capped = |cap: u64| tokens(model, BYTES_PER_TOKEN * input, cap as f64);
    model.token_cap().map(capped).unwrap_or_default()
}

fn tokens(model: &ModelSpec, input: f64, output: f64) -> Amount {
    let price = model.record.price;
    Amount {
        requests: 0.0,
        tokens: input + output,
        usd: price.map_or(0.0, |it| (input * it.input + output * it.output) / 1e6),
    }
}

//! Draws an outside game's cases. Each is a seed, with its first view and its opening.

use std::collections::HashSet;

use futures_util::future::try_join_all;
use serde_json::json;

use super::client::{Client, Position, small};
use super::state::SIDES;
use crate::base::{Fault, InputError, Seed, names, settings, to_map};
use crate::play::{Case, Cases, Context, DEFAULT_ROUNDS, Round, Split, TaskKeys};

/// The first view of every case is drawn before a run, and kept in memory.
const MAX_ROUNDS: u32 = 100_000;
/// So many cases are asked for at once.
const BATCH: usize = 64;
/// So many random openings are tried for a case, since one may end the game.
const MAX_OPENINGS: u64 = 100;

pub struct Drawn {
    pub cases: Cases,
    /// Whether the game lists its legal moves at the start of every case.
    pub lists_moves: bool,
}

pub fn seed_of(case: &Case) -> Result<u32, Fault> {
    let seed = case.details.get("seed").and_then(|seed| seed.as_u64());
    (seed.and_then(|seed| seed.try_into().ok())).ok_or_else(|| Fault::new("the case has no seed"))
}

pub async fn draw(
    client: &Client,
    keys: &TaskKeys,
    context: Context<'_>,
) -> Result<Drawn, InputError> {
    let players = client.description.players;
    let rounds = context.rounds.or(keys.rounds).unwrap_or(DEFAULT_ROUNDS);
    settings::within("rounds", rounds, 1..=MAX_ROUNDS)?;
    let openings = openings(keys).map_err(|error| error.under("openings"))?;
    let opening_moves = match openings.as_str() {
        "empty" => 0,
        _ => client.description.opening_moves,
    };
    let count = (rounds as usize).div_ceil(players);
    let (wanted, split) = (context.wanted(count), context.or_split(keys.split).split);
    let numbers = Vec::from_iter(1..=split.map_or(wanted, |_| Split::candidates(wanted)));
    let mut drawn = Vec::new();
    for batch in numbers.chunks(BATCH) {
        let mut asked = Vec::new();
        for &number in batch {
            asked.push(draw_case(client, context.seed, number, opening_moves));
        }
        drawn.extend(try_join_all(asked).await?);
    }
    let views: HashSet<&String> = drawn.iter().map(|(_, first)| &first.view).collect();
    let views_differ = views.len() > 1;
    if let Some(split) = split {
        drawn
            .retain(|(case, first)| split.holds(if views_differ { &first.view } else { &case.id }));
        if drawn.len() < wanted {
            return Err(split.too_few());
        }
        drawn.truncate(wanted);
    }
    let lists_moves = drawn.iter().all(|(_, first)| first.legal_moves.is_some());
    let drawn: Vec<Case> = drawn.into_iter().map(|(case, _)| case).collect();
    let selection = json!({"rounds": rounds, "openings": openings});
    let cases = Cases::new(count, selection, move |index| Case {
        rounds: match players {
            2 => Round::paired(index, rounds, SIDES[0]),
            _ => vec![Round {
                number: index as u32 + 1,
                color: None,
            }],
        },
        ..drawn[index].clone()
    });
    Ok(Drawn {
        cases: cases.in_half(split, views_differ),
        lists_moves,
    })
}

fn openings(keys: &TaskKeys) -> Result<String, InputError> {
    let word: String = (keys.openings.as_ref()).map_or(Ok("random".to_owned()), settings::read)?;
    match word.to_lowercase() {
        word if word == "random" || word == "empty" => Ok(word),
        word => Err(names::unknown("openings", &word, ["random", "empty"])),
    }
}

/// A case without its rounds, and the position in which its play begins.
async fn draw_case(
    client: &Client,
    task_seed: Seed,
    number: usize,
    opening_moves: usize,
) -> Result<(Case, Position), InputError> {
    let id = format!("case-{number}");
    let seed = small(task_seed.with(&id));
    let opening_seed = task_seed.with(&id).with("opening");
    let start = client.position(seed, &[]).await?;
    if start.scores.is_some() {
        let message = format!("with the seed {seed}, the game is over before its first move");
        return Err(InputError::new(message));
    }
    for attempt in 0..MAX_OPENINGS {
        let mut rng = opening_seed.numbered(attempt).rng();
        let (mut opening, mut position) = (Vec::new(), start.clone());
        while opening.len() < opening_moves && position.scores.is_none() {
            let listed = position.legal_moves.as_deref().unwrap_or_default();
            let unlisted =
                || InputError::new("a game with `opening_moves` must give `legal_moves`");
            opening.push(rng.pick(listed).ok_or_else(unlisted)?.clone());
            position = client.position(seed, &opening).await?;
        }
        if position.scores.is_none() {
            let case = Case {
                opening,
                details: to_map(json!({"seed": seed})),
                ..Case::new(id, start.view, Vec::new())
            };
            return Ok((case, position));
        }
    }
    let message = format!("the game is always over within its {opening_moves} `opening_moves`");
    Err(InputError::new(message).help("lower that number, or give the task `openings: empty`"))
}

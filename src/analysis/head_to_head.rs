//! A row's results against each of its opponents, in a ladder or a round robin.

use std::collections::HashMap;

use super::interval::plain_mean;
use crate::base::Digest;
use crate::play::Tally;
use crate::results::{HeadToHead, Outcome, TaskRecord};

/// In the order of the task's rungs or entrants. The tallies come sorted by case, then round.
pub fn of(task: &TaskRecord, tallies: &[Tally]) -> Vec<HeadToHead> {
    let mut by_opponent = HashMap::<&str, Vec<&Tally>>::new();
    for tally in tallies {
        if let Some(opponent) = &tally.opponent {
            by_opponent.entry(opponent).or_default().push(tally);
        }
    }
    let names = (task.rungs.iter().map(|rung| &rung.name)).chain(&task.entrants);
    let met = names.filter_map(|name| Some(against(name, &by_opponent.remove(name.as_str())?)));
    met.collect()
}

fn against(opponent: &str, games: &[&Tally]) -> HeadToHead {
    let count = |outcome| games.iter().filter(|game| game.outcome == outcome).count() as u32;
    let mean = |games: &[&Tally]| plain_mean(games.iter().map(|it| it.score)).unwrap_or_default();
    let opening = |games: &[&Tally]| {
        (
            Digest::of(games.iter().map(|it| it.play.to_bytes())),
            mean(games),
        )
    };
    HeadToHead {
        opponent: opponent.to_owned(),
        wins: count(Outcome::Win),
        draws: count(Outcome::Draw),
        losses: count(Outcome::Loss) + count(Outcome::Forfeit),
        score: mean(games),
        openings: (games.chunk_by(|a, b| a.case_index == b.case_index))
            .map(opening)
            .collect(),
    }
}

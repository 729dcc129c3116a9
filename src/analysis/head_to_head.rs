//! A row's results against each of its opponents, in a ladder or a round robin.

use super::grouping::{by_key, distinct};
use super::interval::plain_mean;
use crate::base::Digest;
use crate::play::Tally;
use crate::results::{HeadToHead, Outcome, TaskRecord};

/// In the order of the task's rungs or entrants. The tallies come sorted by case, then round.
pub fn of(task: &TaskRecord, tallies: &[Tally]) -> Vec<HeadToHead> {
    let by_opponent = by_key(tallies, |tally| tally.opponent.as_deref());
    let names = (task.rungs.iter().map(|rung| &rung.name)).chain(&task.entrants);
    let met = |name: &String| Some(against(name, by_opponent.get(&Some(name.as_str()))?));
    distinct(names).into_iter().filter_map(met).collect()
}

fn against(opponent: &str, games: &[&Tally]) -> HeadToHead {
    let count = |outcome| games.iter().filter(|game| game.outcome == outcome).count() as u32;
    let mean = |games: &[&Tally]| plain_mean(games.iter().map(|it| it.score)).unwrap_or_default();
    let play = |games: &[&Tally]| Digest::of(games.iter().map(|it| it.play.to_bytes()));
    let openings = games.chunk_by(|a, b| a.case_index == b.case_index);
    HeadToHead {
        opponent: opponent.to_owned(),
        wins: count(Outcome::Win),
        draws: count(Outcome::Draw),
        losses: count(Outcome::Loss) + count(Outcome::Forfeit),
        score: mean(games),
        openings: openings.map(|games| (play(games), mean(games))).collect(),
    }
}

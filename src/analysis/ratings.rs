//! Ratings from matches of model against model.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::bradley_terry::{self, Meeting};
use super::grouping::in_groups;
use super::latest::LatestRow;
use crate::results::{Conditions, Digest};

/// Bradley-Terry ratings of models that are linked by matches under the same rules.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ratings {
    /// The game's name.
    pub game: String,
    /// The game's settings, without the opponent.
    pub settings: Map<String, Value>,
    /// The program that played the matches, when evalrun did not.
    pub imported_from: Option<String>,
    /// Best first.
    pub rows: Vec<Rating>,
}

/// One model, with one prompt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Rating {
    /// The model, as the suite calls it.
    pub player: String,
    /// Its prompt.
    pub prompt: String,
    /// On the Elo scale, with a mean of 1500 in its group.
    pub rating: f64,
    /// The rating's 95% interval.
    pub interval: [f64; 2],
    /// The cases that it played, on either side; those played alike count once.
    pub cases: usize,
}

/// A model and its prompt.
type RatedPlayer = (String, String);
/// For each opening of a match, a hash of how it was played, and its score.
type Plays = Vec<(Digest, f64)>;
/// For each side, its cases and points against each other side.
type Results = BTreeMap<RatedPlayer, BTreeMap<RatedPlayer, (f64, f64)>>;

pub(super) fn of<'a>(rows: impl Iterator<Item = &'a LatestRow<'a>>) -> Vec<Ratings> {
    let mut ratings = Vec::new();
    let rated = rows.filter(|latest| !matches(latest).is_empty());
    for pool in in_groups(rated, |latest| rules_of(latest)) {
        let (conditions, imported_from) = rules_of(pool[0]);
        let mut results = results_of(&pool);
        while let Some(group) = take_linked(&mut results) {
            ratings.push(Ratings {
                game: conditions.game.clone(),
                settings: conditions.settings.clone(),
                imported_from: imported_from.clone(),
                rows: rate(&group),
            });
        }
    }
    ratings
}

/// Other openings are more evidence of the same strength; other rules, or another program, are not.
fn rules_of(latest: &LatestRow<'_>) -> (Conditions, Option<String>) {
    let mut conditions = Conditions::of(&latest.run.suite, latest.task);
    conditions.settings.shift_remove("opponent");
    conditions.opponent.clear();
    conditions.seed = 0;
    (conditions, latest.run.imported_from.clone())
}

fn results_of(pool: &[&LatestRow<'_>]) -> Results {
    let (mut results, mut seen) = (Results::new(), HashSet::new());
    for (player, opponent, plays) in pool.iter().flat_map(|latest| matches(latest)) {
        // Runs of different lengths begin with the same games, which must count once.
        let (mut cases, mut points) = (0.0, 0.0);
        for (play, score) in plays {
            if seen.insert((player.clone(), opponent.clone(), play)) {
                cases += 1.0;
                points += score / 100.0;
            }
        }
        let mut add = |side: &RatedPlayer, other: &RatedPlayer, points: f64| {
            let against = results.entry(side.clone()).or_default();
            let (all_cases, all_points) = against.entry(other.clone()).or_default();
            *all_cases += cases;
            *all_points += points;
        };
        add(&player, &opponent, points);
        add(&opponent, &player, cases - points);
    }
    results
}

/// A row's matches against other models: the two sides, and the plays.
fn matches(latest: &LatestRow<'_>) -> Vec<(RatedPlayer, RatedPlayer, Plays)> {
    let &LatestRow { run, task, row, .. } = latest;
    let Some((prompt, opponent_prompt)) = row.prompt.clone().zip(task.opponent_prompt()) else {
        return Vec::new();
    };
    let of_task = task.opponent.iter().map(|opponent| {
        let plays = row.cases.iter().map(|case| (case.play, case.score));
        (&opponent.model, plays.collect())
    });
    // Both rows of a round robin's pair hold its games, and the first by name counts them.
    let later = row.opponents.iter().filter(|it| row.player < it.opponent);
    let of_round_robin = later.map(|it| (&it.opponent, it.openings.clone()));
    let player = (latest.name().to_owned(), prompt);
    let mut matches = Vec::new();
    for (name, plays) in of_task.chain(of_round_robin) {
        let name = latest.names.of(run, name).to_owned();
        let opponent = (name, opponent_prompt.clone());
        if opponent != player {
            matches.push((player.clone(), opponent, plays));
        }
    }
    matches
}

/// Removes one group of sides that a chain of matches links. Ratings compare only within a group.
fn take_linked(results: &mut Results) -> Option<Results> {
    let mut waiting = BTreeSet::from([results.keys().next()?.clone()]);
    let mut group = Results::new();
    while let Some(side) = waiting.pop_first() {
        if let Some(against) = results.remove(&side) {
            waiting.extend(against.keys().cloned());
            group.insert(side, against);
        }
    }
    Some(group)
}

fn rate(group: &Results) -> Vec<Rating> {
    let places: BTreeMap<&RatedPlayer, usize> = group.keys().zip(0..).collect();
    let mut meetings = Vec::new();
    for (side, against) in group {
        for (other, &(games, points)) in against.iter().filter(|(other, _)| *other > side) {
            let players = [places[side], places[other]];
            meetings.push(Meeting {
                players,
                games,
                points,
            });
        }
    }
    let fitted = bradley_terry::fit(group.len(), &meetings);
    let mut rows = Vec::new();
    for (((player, prompt), against), (rating, half_width)) in group.iter().zip(fitted) {
        rows.push(Rating {
            player: player.clone(),
            prompt: prompt.clone(),
            rating,
            interval: [rating - half_width, rating + half_width],
            cases: against.values().map(|(cases, _)| *cases as usize).sum(),
        });
    }
    rows.sort_by(|a, b| b.rating.total_cmp(&a.rating));
    rows
}

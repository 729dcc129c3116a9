//! The ways in which an earlier release may have read the replies of one attempt.

use std::collections::HashSet;

use super::first_release::outside_think;
use crate::play::{Meaning, Referee, State, earlier_moves, reply};
use crate::results::Attempt;

/// For each vote, what it is to be read as. With `None`, today's reader reads it.
pub type Readings = Vec<Option<Meaning>>;

pub fn as_they_stand(votes: &[Attempt]) -> Readings {
    votes.iter().map(|vote| vote.read_as.clone()).collect()
}

/// Every other way, with those that change the fewest votes first.
pub fn others(votes: &[Attempt], referee: &Referee) -> Vec<Readings> {
    let state = referee.state();
    let named: Vec<_> = votes.iter().map(|it| earlier_moves(it, referee)).collect();
    let mut seen = HashSet::new();
    let moves = named.iter().flatten().filter(|meant| seen.insert(*meant));
    let refusals = [
        reply::no_move(state),
        reply::several_moves(state),
        reply::empty(),
    ];
    let outcomes = refusals.map(Err).into_iter().chain(moves.cloned().map(Ok));
    let today: Vec<Meaning> = votes.iter().map(|vote| referee.read(vote)).collect();
    // A plain reply is the last to be doubted, and one that was cut off never is.
    let mut doubted: Vec<usize> = (0..votes.len()).collect();
    doubted.retain(|&vote| !votes[vote].truncated && !votes[vote].malformed);
    doubted.sort_by_key(|&vote| named[vote].is_empty());

    let mut found = Vec::new();
    for outcome in outcomes {
        let mut readings = as_they_stand(votes);
        for &vote in doubted.iter().filter(|&&vote| today[vote] != outcome) {
            readings[vote] = Some(match &outcome {
                Ok(meant) if !named[vote].contains(meant) => Err(reply::no_move(state)),
                _ => outcome.clone(),
            });
            found.push(readings.clone());
        }
    }
    found.sort_by_key(|readings| readings.iter().flatten().count());
    found
}

/// The move that the first release took, where today's reader takes another or none. No key tells
/// of it, so it follows from that release's rule: the last plain declaration, or else a bare move.
pub fn of_first_release(attempt: &Attempt, referee: &Referee) -> Option<Readings> {
    let state = referee.state();
    let meant = declared_or_bare_move(outside_think(&attempt.reply).trim(), state)?;
    let is_same = |other: &String| state.same_choice(other, &meant);
    let is_read_today = referee.read(attempt).is_ok_and(|today| is_same(&today));
    let is_possible = !is_read_today && earlier_moves(attempt, referee).iter().any(is_same);
    is_possible.then(|| vec![Some(Ok(meant))])
}

fn declared_or_bare_move(text: &str, state: &dyn State) -> Option<String> {
    if let Some(declared) = reply::declared_text(text) {
        return reply::read_value(&declared.lines().next()?.into(), state).ok();
    }
    let outer_lines = [text.lines().next_back()?, text.lines().next()?];
    let mut words = outer_lines.into_iter().map(str::trim);
    words.find_map(|line| {
        reply::read(line, state)
            .ok()
            .filter(|_| !line.contains(' '))
    })
}

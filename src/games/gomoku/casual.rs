//! The quick games in which puzzles are found. Released sets depend on every move of theirs.

use super::engine::{Prover, Scope};
use super::point::Point;
use super::state::mover_of;
use crate::base::Rng;

const NODES: u64 = 2500;
const MAX_STONES: usize = 70;
/// With this many stones, two seeds do not meet the same position by chance.
const MIN_STONES: usize = 14;

/// Plays one game on the prover's empty board, until `solve` gives something for the position with
/// so many stones. Returns the moves with that, or else leaves the board empty again.
pub fn play_until<T>(
    prover: &mut Prover,
    rng: &mut Rng,
    solve: impl Fn(&mut Prover, usize) -> Option<T>,
) -> Option<(Vec<Point>, T)> {
    let fewest = MIN_STONES + rng.below(prover.position.board().size());
    let mut moves = Vec::new();
    while let Some(point) = casual_move(prover, moves.len(), rng) {
        prover.position.place(point, mover_of(moves.len()));
        moves.push(point);
        if moves.len() >= fewest
            && let Some(solution) = solve(prover, moves.len())
        {
            return Some((moves, solution));
        }
    }
    for (ply, &point) in moves.iter().enumerate().rev() {
        prover.position.take_back(point, mover_of(ply));
    }
    None
}

/// The move of a player who sees fours and open threes, and otherwise picks one of the better
/// looking points. `None` ends the game, just before a five.
fn casual_move(prover: &mut Prover, ply: usize, rng: &mut Rng) -> Option<Point> {
    let mover = mover_of(ply);
    prover.nodes = NODES;
    let replies = prover.replies(mover, Scope::FOURS.within(2)).ok()?;
    let position = &prover.position;
    let center = position.board().center();
    if ply == 0 {
        let mut near = |at: usize| at - 2 + rng.below(5);
        return Some(Point::new(near(center.x()), near(center.y())));
    }
    if ply == MAX_STONES || position.five(mover).is_some() {
        return None;
    }
    let choices = if replies.is_some() { 2 } else { 12 };
    let points = replies.unwrap_or_else(|| position.board().nearby_points(2));
    let mut best = position.ranked(points, mover, choices);
    best.retain(|&point| position.allows(point, mover));
    let rank = rng.below(best.len()).min(rng.below(best.len()));
    best.get(rank).copied()
}

//! `master`, and the threat search that the judge and the puzzles share with it.

mod position;
mod profile;
mod prover;
mod search;
mod shape;

pub use profile::Threat;
pub use prover::{Proof, Prover, Scope};
pub use shape::Shape;

use self::search::{DECIDED, Search};
use super::board::Board;
use super::point::Point;
use crate::results::Color;

/// The stones that `master` may place and take back for one move.
pub const MASTER_NODES: u64 = 30_000;
const ROOT_MOVES: usize = 20;
const MOST_THREES: u32 = 6;
const MOST_PLIES: i32 = 30;
/// From this depth on, the best move is likely enough to be worth a threat search of its own.
const TRUSTED_PLIES: i32 = 3;

/// The move of `mover`; `None` when it has no legal one. It depends on the arguments alone.
pub fn choose(board: &Board, mover: Color, nodes: u64) -> Option<Point> {
    if board.stone_count() == 0 {
        return Some(board.center());
    }
    let mut prover = Prover::new(board, nodes);
    let position = &prover.position;
    let mut blocks = position.points(mover.other(), Threat::Five).into_iter();
    let block = blocks.find(|&point| position.allows(point, mover));
    if let Some(point) = position.five(mover).or(block) {
        return Some(point);
    }
    if let Ok(Some(win)) = prover.spending(nodes / 4, |prover| prover.shortest_win(mover)) {
        return win.moves.first().copied();
    }
    let moves = prover.spending(nodes / 4, |prover| candidates(prover, mover));
    if moves.len() <= 1 {
        return (moves.first().copied()).or_else(|| board.legal_points(mover).next());
    }
    let win = prover.spending(nodes / 5, |prover| {
        deepening(|scope| prover.winning_move(mover, scope))
    });
    Some(win.unwrap_or_else(|| searched(Search::new(prover), moves, mover, nodes)))
}

/// The most promising legal moves, without those that lose to fours, unless all do.
fn candidates(prover: &mut Prover, mover: Color) -> Vec<Point> {
    let replies = prover.replies(mover, Scope::FOURS).ok().flatten();
    let position = &prover.position;
    let points = replies.unwrap_or_else(|| position.board().nearby_points(2));
    let mut legal = position.ranked(points, mover, usize::MAX);
    legal.retain(|&point| position.allows(point, mover));
    let is_open = |&point: &Point| prover.loses(point, mover, Scope::FOURS) != Ok(true);
    let open: Vec<Point> = (legal.iter().copied().filter(is_open).take(ROOT_MOVES)).collect();
    legal.truncate(ROOT_MOVES);
    if open.is_empty() { legal } else { open }
}

/// What `search` finds with the fewest threes.
fn deepening<T>(mut search: impl FnMut(Scope) -> Proof<Option<T>>) -> Option<T> {
    (1..=MOST_THREES)
        .map_while(|threes| search(Scope::narrow(threes)).ok())
        .find_map(|found| found)
}

/// Iterative deepening over at least two `moves`. A best move that loses to threes is dropped.
fn searched(mut search: Search, mut moves: Vec<Point>, mover: Color, nodes: u64) -> Point {
    let mut tested = Vec::new();
    let mut depth = 1;
    while depth <= MOST_PLIES && moves.len() > 1 {
        let Ok(value) = search.order(&mut moves, mover, depth) else {
            break;
        };
        if value.abs() > DECIDED {
            break;
        }
        let best = moves[0];
        if depth >= TRUSTED_PLIES && !tested.contains(&best) {
            tested.push(best);
            let loss = search.prover.spending(nodes / 12, |prover| {
                deepening(|scope| Ok(prover.loses(best, mover, scope)?.then_some(())))
            });
            if loss.is_some() {
                moves.remove(0);
                continue;
            }
        }
        depth += 1;
    }
    moves[0]
}

#[cfg(test)]
mod tests;

//! `master`, and the threat search that the judge and the puzzles share with it.

mod position;
mod profile;
mod prover;
mod search;
mod shape;
mod solver;

pub use profile::Threat;
pub use prover::{Proof, Prover, Scope};
pub use shape::Shape;
pub use solver::{Attacks, Solver};

use self::search::{DECIDED, Search};
use super::board::Board;
use super::point::Point;
use crate::results::Color;

/// The stones that `master` may place and take back for one move. Most of them are a reserve for
/// finding a defence, so a usual move takes far fewer.
pub const MASTER_NODES: u64 = 100_000;
const ROOT_MOVES: usize = 20;
const MAX_THREES: u32 = 8;
/// In a lost position, losses of more moves than this are all alike.
const MAX_LOSS_LENGTH: u32 = 12;
const MAX_PLIES: i32 = 30;
/// From this depth on, the best move is likely enough to be worth a threat search of its own.
const TRUSTED_PLIES: i32 = 3;

/// The move of `mover`; `None` when it has no legal one. It depends on the arguments alone.
pub fn choose(board: &Board, mover: Color, nodes: u64) -> Option<Point> {
    if board.stone_count() == 0 {
        return Some(board.center());
    }
    let mut prover = Prover::new(board, nodes);
    if let Some(point) = prover.position.five_or_block(mover) {
        return Some(point);
    }
    if let Ok(Some(win)) = prover.spending(nodes / 10, |prover| prover.shortest_win(mover)) {
        return win.moves.first().copied();
    }
    let moves = prover.spending(nodes / 10, |prover| candidates(prover, mover));
    if moves.len() <= 1 {
        return (moves.first().copied()).or_else(|| board.legal_points(mover).next());
    }
    let win = prover.spending(nodes / 12, |prover| {
        deepening(|scope| prover.winning_move(mover, scope))
    });
    win.or_else(|| searched(prover, moves, mover, nodes))
}

/// Whether `mover` is proved, within `nodes`, to lose to fours and threes after a legal move.
pub fn loses(board: &Board, point: Point, mover: Color, nodes: u64) -> bool {
    let mut prover = Prover::new(board, nodes);
    prover.loses(point, mover, Scope::FOURS) == Ok(true)
        || deepening(|scope| Ok(prover.loses(point, mover, scope)?.then_some(()))).is_some()
}

/// The moves that do not lose to fours. If all do, those that hold out longest.
fn candidates(prover: &mut Prover, mover: Color) -> Vec<Point> {
    let mut moves = holding(prover, mover, Scope::FOURS);
    if moves.is_empty() {
        for length in 1..=MAX_LOSS_LENGTH {
            let longer = holding(prover, mover, Scope::FOURS.within(length));
            if longer.is_empty() || (prover.nodes == 0 && length > 1) {
                break;
            }
            moves = longer;
        }
    }
    moves
}

/// The most promising legal moves that are not proved to lose.
fn holding(prover: &mut Prover, mover: Color, scope: Scope) -> Vec<Point> {
    let replies = prover.replies(mover, scope).ok().flatten();
    let position = &prover.position;
    let points = replies.unwrap_or_else(|| position.board().nearby_points(2));
    let ranked = position.ranked(points, mover, usize::MAX);
    let holds = |&point: &Point| {
        prover.position.allows(point, mover) && prover.loses(point, mover, scope) != Ok(true)
    };
    ranked.into_iter().filter(holds).take(ROOT_MOVES).collect()
}

/// What `search` finds with the fewest threes.
fn deepening<T>(mut search: impl FnMut(Scope) -> Proof<Option<T>>) -> Option<T> {
    (1..=MAX_THREES)
        .map_while(|threes| search(Scope::narrow(threes)).ok())
        .find_map(|found| found)
}

/// Iterative deepening. A best move that loses to threes is dropped; if all do, the one that
/// takes the most threes is played.
fn searched(prover: Prover, mut moves: Vec<Point>, mover: Color, nodes: u64) -> Option<Point> {
    let mut search = Search::new(prover, nodes / 4);
    let (mut tested, mut dropped) = (Vec::new(), Vec::new());
    let mut depth = 1;
    while !moves.is_empty() {
        let value = search.order(&mut moves, mover, depth);
        let best = moves[0];
        if value.is_ok_and(|value| value > DECIDED) {
            break;
        }
        let is_last =
            moves.len() == 1 || depth == MAX_PLIES || !value.is_ok_and(|value| value >= -DECIDED);
        if (depth >= TRUSTED_PLIES || is_last) && !tested.contains(&best) {
            tested.push(best);
            let loss = search.prover.spending(nodes / 8, |prover| {
                deepening(|scope| Ok(prover.loses(best, mover, scope)?.then_some(scope.threes)))
            });
            if let Some(threes) = loss {
                dropped.push((threes, moves.remove(0)));
                search.nodes += nodes / 100;
                depth = depth.min(TRUSTED_PLIES);
                continue;
            }
        }
        if is_last {
            break;
        }
        depth += 1;
    }
    let slowest_loss = dropped.iter().rev().max_by_key(|(threes, _)| threes);
    (moves.first().or(slowest_loss.map(|(_, point)| point))).copied()
}

#[cfg(test)]
mod tests;

//! Boards and games for tests.

use super::board::{Board, RuleSet};
use super::notation::Coordinates;
use super::point::Point;
use super::state::{GomokuState, Variant, mover_of};
use crate::base::Seed;

pub const RULE_SETS: [RuleSet; 3] = [RuleSet::Freestyle, RuleSet::Exact, RuleSet::Renju];

pub fn variant(rules: RuleSet, size: usize) -> Variant {
    let notation = Coordinates::Letters;
    Variant {
        rules,
        size,
        notation,
    }
}

/// The game after `moves`, which have spaces between them.
pub fn game(variant: Variant, moves: &str) -> GomokuState {
    let mut state = GomokuState::new(variant, None);
    for text in moves.split_whitespace() {
        state.play(text).unwrap();
    }
    state
}

/// Up to `stones` random legal moves, none of which makes five.
pub fn crowded(rules: RuleSet, size: usize, stones: usize, seed: u64) -> (Board, Vec<Point>) {
    let mut rng = Seed::new(seed).rng();
    let (mut board, mut moves) = (Board::new(size, rules), Vec::new());
    for _ in 0..stones {
        let (point, mover) = (
            Point::new(rng.below(size), rng.below(size)),
            mover_of(moves.len()),
        );
        if board.is_empty_at(point)
            && board.foul(point, mover).is_none()
            && !board.makes_five(point, mover)
        {
            board.place(point, mover);
            moves.push(point);
        }
    }
    (board, moves)
}

/// Whether the side to move makes five within `moves` against every defence. It tries every point
/// within two of a stone, and knows nothing of patterns.
pub fn wins_by_brute_force(board: &mut Board, moves: u32) -> bool {
    let mover = mover_of(board.stone_count());
    let can_finish = |board: &Board, color| {
        (board.nearby_points(1).into_iter()).any(|point| board.makes_five(point, color))
    };
    if moves <= 1 || can_finish(board, mover) {
        return can_finish(board, mover);
    }
    let options = |board: &Board, color| -> Vec<Point> {
        let mut points: Vec<Point> = board.nearby_points(2).into_iter().collect();
        points.retain(|&point| board.foul(point, color).is_none());
        points.sort_by_cached_key(|&point| !board.makes_five(point, mover));
        points
    };
    options(board, mover).into_iter().any(|point| {
        board.place(point, mover);
        let wins = !can_finish(board, mover.other())
            && options(board, mover.other()).into_iter().all(|reply| {
                board.place(reply, mover.other());
                let wins = wins_by_brute_force(board, moves - 1);
                board.remove(reply, mover.other());
                wins
            });
        board.remove(point, mover);
        wins
    })
}

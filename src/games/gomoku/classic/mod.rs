//! `easy`, `standard` and `hard`, which play move for move as GomokuBench 0.1.10 does.

mod value;
mod valued;

pub use valued::ValuedBoard;

use super::board::Board;
use super::point::{POINTS, Point, best_first};
use crate::base::Rng;
use crate::results::Color;

/// A side to move never values its position below this, so all its worst losses look alike.
const FLOOR: i32 = -9999;
const UNBOUNDED: i32 = i32::MAX;
const UNKNOWN: i32 = i32::MIN;
const MAX_PLIES: usize = 3;

/// How many candidates a level keeps, and how many plies it looks at, the candidate included.
#[derive(Debug, Clone, Copy)]
pub struct Reach {
    candidates: usize,
    plies: usize,
}

pub const EASY: Reach = Reach {
    candidates: 2,
    plies: 1,
};
pub const STANDARD: Reach = Reach {
    candidates: 10,
    plies: 2,
};
pub const HARD: Reach = Reach {
    candidates: 12,
    plies: MAX_PLIES,
};

/// The move of `mover`; `None` when it has no legal one.
pub fn choose(board: &Board, mover: Color, reach: Reach, rng: &mut Rng) -> Option<Point> {
    if board.stone_count() < 2 {
        return Some(early_move(board, rng));
    }
    let mut search = Search {
        valued: ValuedBoard::new(board),
        path: [Point::default(); MAX_PLIES],
        plies: reach.plies,
        refutations: [None; MAX_PLIES],
        leaf_gains: [UNKNOWN; POINTS],
    };
    let candidates = best_rated(&search.valued, mover, reach.candidates);
    let chosen = match reach.plies {
        1 => rng.pick(&candidates).copied(),
        _ => search.best(&candidates, mover),
    };
    chosen.or_else(|| board.legal_points(mover).next())
}

/// The first stone goes within one point of the centre, and the second diagonally next to it.
fn early_move(board: &Board, rng: &mut Rng) -> Point {
    let middle = board.center().x();
    let mut stones = (board.stones(Color::Black).into_iter()).chain(board.stones(Color::White));
    let inwards = |at: usize| if at <= middle { at + 1 } else { at - 1 };
    match stones.next() {
        Some(stone) => Point::new(inwards(stone.x()), inwards(stone.y())),
        None => Point::new(middle - 1 + rng.below(3), middle - 1 + rng.below(3)),
    }
}

/// The `most` legal nearby points with the best static values. Ties stay in reading order.
pub fn best_rated(valued: &ValuedBoard, mover: Color, most: usize) -> Vec<Point> {
    let board = valued.board();
    let mut rated = Vec::with_capacity(128);
    for point in board.nearby_points(1) {
        if board.foul(point, mover).is_none() {
            rated.push((valued.gain(point, mover), point));
        }
    }
    best_first(rated, most)
}

/// Alpha-beta from the mover's side. The order of moves changes its speed and never its choice.
struct Search {
    valued: ValuedBoard,
    path: [Point; MAX_PLIES],
    plies: usize,
    /// The move that was last the best at each ply.
    refutations: [Option<Point>; MAX_PLIES],
    /// The last ply's gains at the root. They hold wherever the path has left a point's lines alone.
    leaf_gains: [i32; POINTS],
}

impl Search {
    fn best(&mut self, candidates: &[Point], mover: Color) -> Option<Point> {
        let mut best = (FLOOR, *candidates.first()?);
        for &candidate in candidates {
            let value = self.move_value(candidate, mover, 0, best.0, UNBOUNDED);
            if value > best.0 {
                best = (value, candidate);
            }
        }
        Some(best.1)
    }

    fn move_value(&mut self, point: Point, mover: Color, ply: usize, alpha: i32, beta: i32) -> i32 {
        if ply + 1 == self.plies {
            return self.valued.value_after(mover) + self.leaf_gain(point, mover, ply);
        }
        let undo = self.valued.place(point, mover);
        self.path[ply] = point;
        let board = self.valued.board();
        let value = if board.makes_five(point, mover) || board.is_full() {
            self.valued.value_after(mover)
        } else {
            -self.position_value(mover.other(), ply + 1, -beta, -alpha)
        };
        self.valued.remove(point, mover, undo);
        value
    }

    fn leaf_gain(&mut self, point: Point, mover: Color, ply: usize) -> i32 {
        if (self.path[..ply].iter()).any(|stone| stone.shares_line(point)) {
            return self.valued.gain(point, mover);
        }
        if self.leaf_gains[point.index()] == UNKNOWN {
            self.leaf_gains[point.index()] = self.valued.gain(point, mover);
        }
        self.leaf_gains[point.index()]
    }

    fn position_value(&mut self, mover: Color, ply: usize, alpha: i32, beta: i32) -> i32 {
        let nearby = self.valued.board().nearby_points(1);
        let first = self.refutations[ply].filter(|&point| nearby.contains(point));
        let mut best = FLOOR;
        let mut cuts_off = |search: &mut Self, point: Point| {
            if best < beta && search.valued.board().foul(point, mover).is_none() {
                let value = search.move_value(point, mover, ply, alpha.max(best), beta);
                if value > best {
                    best = value;
                    search.refutations[ply] = Some(point);
                }
            }
            best >= beta
        };
        let is_new = |point: &Point| Some(*point) != first;
        if first.is_some_and(|point| cuts_off(self, point)) {
            return best;
        }
        // Rating the moves pays only where each has a search below it.
        if ply + 1 == self.plies {
            (nearby.into_iter().filter(is_new)).any(|point| cuts_off(self, point));
        } else {
            let rated = best_rated(&self.valued, mover, usize::MAX);
            (rated.into_iter().filter(is_new)).any(|point| cuts_off(self, point));
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Seed;
    use crate::games::gomoku::board::RuleSet;
    use crate::games::gomoku::notation::Coordinates;
    use crate::games::gomoku::samples::{RULE_SETS, crowded, game};
    use crate::games::gomoku::state::{Variant, mover_of};

    fn standard_after(moves: &str) -> String {
        let variant = Variant {
            rules: RuleSet::Freestyle,
            size: 19,
            notation: Coordinates::Xy,
        };
        let state = game(variant, moves);
        let point = choose(
            state.board(),
            state.mover(),
            STANDARD,
            &mut Seed::new(0).rng(),
        );
        variant.write(point.unwrap())
    }

    #[test]
    fn the_second_stone_leans_to_the_centre() {
        assert_eq!(
            ["10,10", "11,9", "19,1"].map(standard_after),
            ["11,11", "10,10", "18,2"]
        );
    }

    #[test]
    fn standard_passes_up_a_five_to_break_a_false_one() {
        let moves = "10,9 11,10 12,10 11,9 11,8 12,7 10,7 13,7 9,6 12,9 10,8 14,7 10,10 10,11 10,5";
        assert_eq!(standard_after(moves), "10,6");
    }

    /// The searched value of a move, with no pruning and nothing kept.
    fn plain_value(board: &Board, point: Point, mover: Color, plies: usize) -> i32 {
        let mut board = board.clone();
        board.place(point, mover);
        if plies == 1 || board.makes_five(point, mover) || board.is_full() {
            return ValuedBoard::new(&board).value_after(mover);
        }
        -(board.nearby_points(1).into_iter())
            .filter(|&reply| board.foul(reply, mover.other()).is_none())
            .map(|reply| plain_value(&board, reply, mover.other(), plies - 1))
            .fold(FLOOR, i32::max)
    }

    #[test]
    fn pruning_never_changes_the_choice() {
        for seed in 0..24 {
            let (board, moves) = crowded(RULE_SETS[seed % 3], 6, 30 + 2 * seed, seed as u64);
            let mover = mover_of(moves.len());
            for reach in [STANDARD, HARD] {
                let rated = best_rated(&ValuedBoard::new(&board), mover, reach.candidates);
                let value = |point: &Point| plain_value(&board, *point, mover, reach.plies);
                let first_best = (rated.into_iter()).min_by_key(|point| -value(point).max(FLOOR));
                assert_eq!(
                    choose(&board, mover, reach, &mut Seed::new(0).rng()),
                    first_best
                );
            }
        }
    }
}

//! The control `greedy`, which looks one move ahead and searches nothing.

use super::board::Board;
use super::classic::{ValuedBoard, best_rated};
use super::point::Point;
use crate::results::Color;

/// Makes five, or else blocks a five, or else takes the point with the best static value.
/// `None` when `mover` has no legal move.
pub fn choose(board: &Board, mover: Color) -> Option<Point> {
    if board.stone_count() == 0 {
        return Some(board.center());
    }
    let five_of = |color| (board.legal_points(mover)).find(|&it| board.makes_five(it, color));
    (five_of(mover).or_else(|| five_of(mover.other())))
        .or_else(|| best_rated(&ValuedBoard::new(board), mover, 1).pop())
        .or_else(|| board.legal_points(mover).next())
}

#[cfg(test)]
mod tests {
    use super::super::board::RuleSet;
    use super::*;

    #[test]
    fn it_makes_five_before_it_blocks_one() {
        let mut board = Board::new(15, RuleSet::default());
        for x in 0..4 {
            board.place(Point::new(x, 0), Color::White);
        }
        assert_eq!(choose(&board, Color::Black), Some(Point::new(4, 0)));
        for x in 0..4 {
            board.place(Point::new(x, 9), Color::Black);
        }
        assert_eq!(choose(&board, Color::Black), Some(Point::new(4, 9)));
    }
}

//! The moves that Renju forbids to Black.

use std::fmt;

use super::board::{Board, run_through};
use super::point::{Bits, Point};
use crate::results::Color::Black;

/// A move that is several fouls at once is named by the first of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Foul {
    Overline,
    DoubleFour,
    DoubleThree,
}

impl fmt::Display for Foul {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Overline => "overline",
            Self::DoubleFour => "double-four",
            Self::DoubleThree => "double-three",
        })
    }
}

/// The foul that a black stone on an empty point would be.
pub fn foul(board: &Board, point: Point) -> Option<Foul> {
    let lines = point.lines().map(|line| BlackLine {
        stones: board.stones_on(line.index, Black) | 1 << line.bit,
        empty: board.empty_on(line.index) & !(1 << line.bit),
        bit: line.bit,
    });
    let crowds = lines.map(|line| (line.stones & line.five_window()).count_ones());
    let has_two_shapes = crowds.iter().filter(|&&crowd| crowd >= 3).count() >= 2;
    if !has_two_shapes && crowds.iter().all(|&crowd| crowd < 5) {
        return None;
    }
    let runs = lines.map(BlackLine::run_length);
    if runs.contains(&5) {
        return None;
    }
    if runs.iter().any(|&run| run > 5) {
        return Some(Foul::Overline);
    }
    if lines.iter().map(|line| line.fours()).sum::<u32>() >= 2 {
        return Some(Foul::DoubleFour);
    }
    let extensions = lines.map(BlackLine::straight_four_points);
    if extensions.iter().filter(|&&points| points != 0).count() < 2 {
        return None;
    }
    // Each level of the recursion adds a stone, so it ends.
    let mut board = board.clone();
    board.place(point, Black);
    let is_three = |direction: &usize| {
        Bits(extensions[*direction]).any(|bit| {
            let next = point.along(*direction, bit as i32 - lines[*direction].bit as i32);
            !board.makes_five(next, Black) && foul(&board, next).is_none()
        })
    };
    (0..4).filter(is_three).nth(1).map(|_| Foul::DoubleThree)
}

/// A line that holds the new stone at `bit`.
#[derive(Clone, Copy)]
struct BlackLine {
    stones: u32,
    empty: u32,
    bit: u32,
}

impl BlackLine {
    /// The bits that can share a five with the new stone.
    fn five_window(self) -> u32 {
        ((0x1ff_u64 << self.bit) >> 4) as u32
    }

    fn with(self, bit: u32) -> Self {
        Self {
            stones: self.stones | 1 << bit,
            empty: self.empty & !(1 << bit),
            ..self
        }
    }

    fn run_length(self) -> usize {
        run_through(self.stones, self.bit).len()
    }

    /// The empty points at the two ends of the new stone's run for which `holds` is true.
    fn ends_where(self, holds: impl Fn(Self) -> bool) -> u32 {
        let run = run_through(self.stones, self.bit);
        let ends = (1 << run.start >> 1 | 1 << run.end) & self.empty;
        (Bits(ends).filter(|&bit| holds(self.with(bit)))).fold(0, |found, bit| found | 1 << bit)
    }

    fn five_points(self) -> u32 {
        self.ends_where(|line| line.run_length() == 5)
    }

    fn is_straight_four(self) -> bool {
        self.run_length() == 4 && self.five_points().count_ones() == 2
    }

    /// A straight four is one four, but `X.XXX.X` is two.
    fn fours(self) -> u32 {
        self.five_points().count_ones() - u32::from(self.is_straight_four())
    }

    fn straight_four_points(self) -> u32 {
        self.ends_where(Self::is_straight_four)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::games::gomoku::board::RuleSet;
    use crate::games::gomoku::notation::Coordinates;
    use crate::games::gomoku::samples::{RULE_SETS, crowded};
    use crate::games::gomoku::state::mover_of;
    use crate::results::Color::White;

    fn foul_at_h8(black: &str, white: &str) -> Option<Foul> {
        let point = |text| Coordinates::Letters.point(text, 15).unwrap();
        let mut board = Board::new(15, RuleSet::Renju);
        for (stones, color) in [(black, Black), (white, White)] {
            (stones.split_whitespace()).for_each(|text| board.place(point(text), color));
        }
        foul(&board, point("H8"))
    }

    #[test]
    fn fouls_are_named_in_order_and_a_five_beats_them() {
        assert_eq!(foul_at_h8("H6 H7 F8 G8", ""), Some(Foul::DoubleThree));
        assert_eq!(foul_at_h8("E8 G8 I8 K8", ""), Some(Foul::DoubleFour));
        assert_eq!(
            foul_at_h8("E8 F8 G8 I8 J8 H5 H6 H7", ""),
            Some(Foul::Overline)
        );
        assert_eq!(foul_at_h8("E8 F8 G8 I8 J8 H4 H5 H6 H7", ""), None);
        assert_eq!(foul_at_h8("H5 H6 H7 F8 G8", ""), None);
    }

    #[test]
    fn a_three_that_cannot_become_a_straight_four_is_none() {
        assert_eq!(foul_at_h8("H6 H7 F8 G8", "D8 J8"), None);
        assert_eq!(foul_at_h8("H6 H7 F8 G8", "D8"), Some(Foul::DoubleThree));
        // I8, its only way, would now be an overline.
        assert_eq!(foul_at_h8("H6 H7 F8 G8 I5 I6 I7 I9 I10", "D8 G9 G7"), None);
    }

    #[test]
    fn fouls_and_wins_are_the_same_under_every_symmetry() {
        let (mut fouls, mut wins) = (0, 0);
        for seed in 0..63 {
            let (rules, size) = (RULE_SETS[seed / 21], 5 + seed % 21);
            let (board, moves) = crowded(rules, size, size * size * 2 / 3, seed as u64);
            let verdict = |board: &Board, point| {
                let wins = [Black, White].map(|color| board.makes_five(point, color));
                (board.foul(point, Black), wins)
            };
            for symmetry in 1..8 {
                let mut image = Board::new(size, rules);
                for (ply, point) in moves.iter().enumerate() {
                    image.place(point.mirrored(symmetry, size), mover_of(ply));
                }
                for point in board.empty_points() {
                    let found = verdict(&image, point.mirrored(symmetry, size));
                    assert_eq!(found, verdict(&board, point), "seed {seed}");
                    fouls += usize::from(found.0.is_some());
                    wins += usize::from(found.1.contains(&true));
                }
            }
        }
        assert!(fouls > 100 && wins > 100, "{fouls} fouls, {wins} wins");
    }
}

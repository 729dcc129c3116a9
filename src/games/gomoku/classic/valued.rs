//! A board that keeps its static value up to date.

use super::value::{Worth, worth};
use crate::games::gomoku::board::Board;
use crate::games::gomoku::point::{LINES, Point};
use crate::results::Color;

pub struct ValuedBoard {
    board: Board,
    /// For each line and colour: what the line is worth to that colour just after it has moved.
    lines: [[i32; 2]; LINES],
    total: [i32; 2],
}

/// What [`ValuedBoard::remove`] puts back.
pub struct Undo([[i32; 2]; 4]);

impl ValuedBoard {
    pub fn new(board: &Board) -> Self {
        let mut valued = Self {
            board: board.clone(),
            lines: [[0; 2]; LINES],
            total: [0; 2],
        };
        for line in 0..LINES {
            if board.stones_on(line, Color::Black) | board.stones_on(line, Color::White) != 0 {
                valued.set(line, valued.line_values(line));
            }
        }
        valued
    }

    pub fn board(&self) -> &Board {
        &self.board
    }

    /// The static value from the side of `mover`, with the other colour on move.
    pub fn value_after(&self, mover: Color) -> i32 {
        self.total[mover as usize]
    }

    /// What a stone at `point` would add to [`Self::value_after`].
    pub fn gain(&self, point: Point, mover: Color) -> i32 {
        let mut gain = 0;
        for line in point.lines() {
            let own = self.board.stones_on(line.index, mover) | 1 << line.bit;
            let other = self.board.stones_on(line.index, mover.other());
            let empty = self.board.empty_on(line.index) & !own;
            let [own, other] = worths(own, other, empty);
            gain += own.waiting - other.on_move - self.lines[line.index][mover as usize];
        }
        gain
    }

    pub fn place(&mut self, point: Point, color: Color) -> Undo {
        self.board.place(point, color);
        Undo((point.lines()).map(|line| self.set(line.index, self.line_values(line.index))))
    }

    pub fn remove(&mut self, point: Point, color: Color, Undo(values): Undo) {
        self.board.remove(point, color);
        for (line, values) in point.lines().into_iter().zip(values) {
            self.set(line.index, values);
        }
    }

    fn line_values(&self, line: usize) -> [i32; 2] {
        let stones = |color| self.board.stones_on(line, color);
        let empty = self.board.empty_on(line);
        let [black, white] = worths(stones(Color::Black), stones(Color::White), empty);
        [black.waiting - white.on_move, white.waiting - black.on_move]
    }

    /// Returns the line's former values.
    fn set(&mut self, line: usize, values: [i32; 2]) -> [i32; 2] {
        let former = std::mem::replace(&mut self.lines[line], values);
        self.total = [0, 1].map(|side| self.total[side] + values[side] - former[side]);
        former
    }
}

/// A diagonal too short for five is worth nothing.
#[inline]
fn worths(first: u32, second: u32, empty: u32) -> [Worth; 2] {
    let points = first | second | empty;
    match points & points >> 4 {
        0 => [Worth::default(); 2],
        _ => [worth(first, empty), worth(second, empty)],
    }
}

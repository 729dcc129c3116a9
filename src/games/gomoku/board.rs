//! The stones on a board, and what makes five under each rule set.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::point::{LINES, Line, MAX_SIZE, Point, PointSet};
use super::renju::{self, Foul};
use crate::results::Color;

/// What wins, and what is forbidden.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RuleSet {
    /// Five or more in a line win.
    #[default]
    Freestyle,
    /// Exactly five in a line win.
    Exact,
    /// Black wins with exactly five, and may make no overline, double-four or double-three.
    Renju,
}

impl RuleSet {
    pub fn default_size(self) -> usize {
        if self == Self::Renju { 15 } else { 19 }
    }

    pub fn overline_wins(self, color: Color) -> bool {
        self == Self::Freestyle || (self == Self::Renju && color == Color::White)
    }

    pub fn has_fouls(self, color: Color) -> bool {
        self == Self::Renju && color == Color::Black
    }
}

/// Stones with no history. Each is kept on its four lines, so that a line is read at once.
#[derive(Debug, Clone)]
pub struct Board {
    size: usize,
    rules: RuleSet,
    stones: [[u32; LINES]; 2],
    empty: [u32; LINES],
    stone_count: usize,
}

impl Board {
    /// `size` is at most [`MAX_SIZE`].
    pub fn new(size: usize, rules: RuleSet) -> Self {
        let mut empty = [0; LINES];
        let whole = (1 << size) - 1;
        for at in 0..size {
            let (top, bottom) = (Point::new(at, 0).lines(), Point::new(at, size - 1).lines());
            empty[Point::new(0, at).lines()[0].index] = whole;
            empty[top[1].index] = whole;
            empty[top[2].index] = whole >> at;
            empty[top[3].index] = whole >> (size - 1 - at);
            empty[bottom[2].index] = whole & whole << (size - 1 - at);
            empty[bottom[3].index] = whole & whole << at;
        }
        Self {
            size,
            rules,
            stones: [[0; LINES]; 2],
            empty,
            stone_count: 0,
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn rules(&self) -> RuleSet {
        self.rules
    }

    pub fn stone_count(&self) -> usize {
        self.stone_count
    }

    pub fn is_full(&self) -> bool {
        self.stone_count == self.size * self.size
    }

    pub fn center(&self) -> Point {
        let middle = (self.size - 1) / 2;
        Point::new(middle, middle)
    }

    #[inline(always)]
    pub fn stones_on(&self, line: usize, color: Color) -> u32 {
        self.stones[color as usize][line]
    }

    #[inline(always)]
    pub fn empty_on(&self, line: usize) -> u32 {
        self.empty[line]
    }

    pub fn is_empty_at(&self, point: Point) -> bool {
        self.empty[point.y()] >> point.x() & 1 == 1
    }

    pub fn at(&self, point: Point) -> Option<Color> {
        [Color::Black, Color::White]
            .into_iter()
            .find(|&color| self.stones_on(point.y(), color) >> point.x() & 1 == 1)
    }

    /// Puts a stone on an empty point.
    #[inline]
    pub fn place(&mut self, point: Point, color: Color) {
        self.toggle(point, color);
        self.stone_count += 1;
    }

    /// Takes back a stone that [`Self::place`] put there.
    #[inline]
    pub fn remove(&mut self, point: Point, color: Color) {
        self.toggle(point, color);
        self.stone_count -= 1;
    }

    #[inline(always)]
    fn toggle(&mut self, point: Point, color: Color) {
        for line in &point.lines() {
            self.stones[color as usize][line.index] ^= 1 << line.bit;
            self.empty[line.index] ^= 1 << line.bit;
        }
    }

    pub fn stones(&self, color: Color) -> PointSet {
        PointSet::from_rows(std::array::from_fn(|y| self.stones_on(y, color)))
    }

    pub fn empty_points(&self) -> PointSet {
        PointSet::from_rows(std::array::from_fn(|y| self.empty[y]))
    }

    /// The empty points within `distance` king's steps of a stone.
    #[inline]
    pub fn nearby_points(&self, distance: usize) -> PointSet {
        let mut near: [u32; MAX_SIZE] =
            std::array::from_fn(|y| self.stones[0][y] | self.stones[1][y]);
        for _ in 0..distance {
            let mut wide = [0; MAX_SIZE + 2];
            for (wide, row) in wide[1..].iter_mut().zip(near) {
                *wide = row | row << 1 | row >> 1;
            }
            near = std::array::from_fn(|y| wide[y] | wide[y + 1] | wide[y + 2]);
        }
        PointSet::from_rows(std::array::from_fn(|y| near[y] & self.empty[y]))
    }

    /// Why `color` may not play on an empty point.
    #[inline]
    pub fn foul(&self, point: Point, color: Color) -> Option<Foul> {
        if self.rules.has_fouls(color) {
            renju::foul(self, point)
        } else {
            None
        }
    }

    /// In reading order.
    pub fn legal_points(&self, color: Color) -> impl Iterator<Item = Point> {
        (self.empty_points().into_iter()).filter(move |&point| self.foul(point, color).is_none())
    }

    pub fn can_move(&self, color: Color) -> bool {
        self.legal_points(color).next().is_some()
    }

    /// Whether a stone at `point`, placed already or not, wins.
    pub fn makes_five(&self, point: Point, color: Color) -> bool {
        (point.lines().into_iter()).any(|line| self.winning_run(line, color).is_some())
    }

    /// The stones that win with the one at `point`, in order along their line.
    pub fn five_through(&self, point: Point, color: Color) -> Option<Vec<Point>> {
        let mut lines = point.lines().into_iter().enumerate();
        lines.find_map(|(direction, line)| {
            let run = self.winning_run(line, color)?;
            let stone = |bit: u32| point.along(direction, bit as i32 - line.bit as i32);
            Some(run.map(stone).collect())
        })
    }

    fn winning_run(&self, line: Line, color: Color) -> Option<std::ops::Range<u32>> {
        let run = run_through(self.stones_on(line.index, color), line.bit);
        let length = run.end - run.start;
        (length == 5 || (length > 5 && self.rules.overline_wins(color))).then_some(run)
    }
}

/// The bits of the unbroken run that a stone at `bit` is part of.
#[inline]
pub fn run_through(stones: u32, bit: u32) -> std::ops::Range<u32> {
    let stones = stones | 1 << bit;
    bit + 1 - (stones << (31 - bit)).leading_ones()..bit + (stones >> bit).trailing_ones()
}

//! A board that knows, for every empty point, what a stone of either colour would make there.

use super::profile::{Profile, Profiles, Threat};
use super::shape::{REACH, Shape, Shapes};
use crate::games::gomoku::board::{Board, RuleSet};
use crate::games::gomoku::point::{Bits, POINTS, Point, PointSet, best_first};
use crate::results::Color;

const COLORS: [Color; 2] = [Color::Black, Color::White];
const THREATS: usize = Threat::Five as usize + 1;

/// All that is known for one colour. An occupied point has only dead shapes.
struct Side {
    shape_table: &'static Shapes,
    profile_table: &'static Profiles,
    shapes: [[Shape; 4]; POINTS],
    profiles: [Profile; POINTS],
    points: [PointSet; THREATS],
    counts: [i32; THREATS],
    on_move: i32,
    waiting: i32,
    /// The shapes that were replaced, for taking stones back.
    history: Vec<(Point, [Shape; 4])>,
}

impl Side {
    fn new(rules: RuleSet, color: Color) -> Self {
        Self {
            shape_table: Shapes::of(rules.overline_wins(color)),
            profile_table: Profiles::of(rules.has_fouls(color)),
            shapes: [Default::default(); POINTS],
            profiles: [Profile::default(); POINTS],
            points: Default::default(),
            counts: [0; THREATS],
            on_move: 0,
            waiting: 0,
            history: Vec::new(),
        }
    }

    #[inline(always)]
    fn set(&mut self, point: Point, shapes: [Shape; 4]) {
        let (old, new) = (self.profiles[point.index()], self.profile_table.at(shapes));
        self.shapes[point.index()] = shapes;
        self.profiles[point.index()] = new;
        self.on_move += (new.on_move - old.on_move) as i32;
        self.waiting += (new.waiting - old.waiting) as i32;
        let (old, new) = (old.threat as usize, new.threat as usize);
        if old != new {
            self.points[old].toggle(point);
            self.points[new].toggle(point);
            self.counts[old] -= 1;
            self.counts[new] += 1;
        }
    }

    /// Takes in the stone that `board` has just got at `stone`.
    fn update(&mut self, board: &Board, color: Color, stone: Point) {
        self.history.push((stone, self.shapes[stone.index()]));
        self.set(stone, [Shape::Dead; 4]);
        let reach = REACH - u32::from(board.rules().overline_wins(color));
        for (direction, line) in stone.lines().iter().enumerate() {
            let own = board.stones_on(line.index, color);
            let empty = board.empty_on(line.index);
            let window = (((2u64 << (2 * reach)) - 1) << line.bit >> reach) as u32;
            for bit in Bits(empty & window) {
                let point = stone.along(direction, bit as i32 - line.bit as i32);
                let shape = self.shape_table.at(own, empty, bit);
                let mut shapes = self.shapes[point.index()];
                if shapes[direction] as u8 != shape as u8 {
                    self.history.push((point, shapes));
                    shapes[direction] = shape;
                    self.set(point, shapes);
                }
            }
        }
    }

    /// Undoes the last update, which began with `stone`.
    fn revert(&mut self, stone: Point) {
        while let Some((point, shapes)) = self.history.pop() {
            self.set(point, shapes);
            if point.index() == stone.index() {
                break;
            }
        }
    }
}

pub struct Position {
    board: Board,
    sides: Box<[Side; 2]>,
    hash: u64,
}

impl Position {
    pub fn new(board: &Board) -> Self {
        let mut sides = Box::new(COLORS.map(|color| Side::new(board.rules(), color)));
        for (side, color) in sides.iter_mut().zip(COLORS) {
            for point in board.empty_points() {
                let shapes = point.lines().map(|line| {
                    let own = board.stones_on(line.index, color);
                    (side.shape_table).at(own, board.empty_on(line.index), line.bit)
                });
                side.set(point, shapes);
            }
        }
        let board = board.clone();
        Self {
            board,
            sides,
            hash: 0,
        }
    }

    pub fn board(&self) -> &Board {
        &self.board
    }

    /// A hash of the stones that were placed since [`Self::new`].
    pub fn hash(&self) -> u64 {
        self.hash
    }

    pub fn place(&mut self, point: Point, color: Color) {
        self.board.place(point, color);
        self.hash ^= stone_hash(point, color);
        self.sides[0].update(&self.board, COLORS[0], point);
        self.sides[1].update(&self.board, COLORS[1], point);
    }

    /// Takes back the stone that was placed last.
    pub fn take_back(&mut self, point: Point, color: Color) {
        self.board.remove(point, color);
        self.hash ^= stone_hash(point, color);
        self.sides[0].revert(point);
        self.sides[1].revert(point);
    }

    /// Whether `color` may play on an empty point.
    pub fn allows(&self, point: Point, color: Color) -> bool {
        self.board.foul(point, color).is_none()
    }

    pub fn shapes(&self, point: Point, color: Color) -> [Shape; 4] {
        self.sides[color as usize].shapes[point.index()]
    }

    pub fn threat(&self, point: Point, color: Color) -> Threat {
        self.sides[color as usize].profiles[point.index()].threat
    }

    /// How many points make `threat`, which is not `None`. Forbidden points count too.
    #[inline(always)]
    pub fn count(&self, color: Color, threat: Threat) -> i32 {
        self.sides[color as usize].counts[threat as usize]
    }

    /// The points that [`Self::count`] counts.
    pub fn points(&self, color: Color, threat: Threat) -> PointSet {
        self.sides[color as usize].points[threat as usize]
    }

    /// The first point at which `color` makes five.
    pub fn five(&self, color: Color) -> Option<Point> {
        match self.count(color, Threat::Five) {
            0 => None,
            _ => self.points(color, Threat::Five).into_iter().next(),
        }
    }

    /// The point at which `mover` makes five, or else the first at which it may block one.
    pub fn five_or_block(&self, mover: Color) -> Option<Point> {
        let mut blocks = self.points(mover.other(), Threat::Five).into_iter();
        let block = blocks.find(|&point| self.allows(point, mover));
        self.five(mover).or(block)
    }

    /// The points at which `color` makes `weakest` or more.
    #[inline(always)]
    pub fn points_from(&self, color: Color, weakest: Threat) -> PointSet {
        let mut points = PointSet::default();
        for threat in &self.sides[color as usize].points[weakest as usize..] {
            points.add(threat);
        }
        points
    }

    /// The points that threaten at least `weakest`, or the one that stops a five.
    pub fn attacks(&self, attacker: Color, weakest: Threat) -> PointSet {
        match self.count(attacker.other(), Threat::Five) {
            0 => self.points_from(attacker, weakest),
            1 => self.points(attacker.other(), Threat::Five),
            _ => PointSet::default(),
        }
    }

    /// The static value for the colour on move.
    pub fn value(&self, mover: Color) -> i32 {
        self.sides[mover as usize].on_move - self.sides[mover.other() as usize].waiting
    }

    /// The `most` of `points` that promise most for attack and defence, from the best.
    pub fn ranked(&self, points: PointSet, mover: Color, most: usize) -> Vec<Point> {
        let own = &self.sides[mover as usize];
        let other = &self.sides[mover.other() as usize];
        let mut rated = Vec::with_capacity(128);
        for point in points {
            let priority = |side: &Side| side.profiles[point.index()].priority as i32;
            rated.push((3 * priority(own) + 2 * priority(other), point));
        }
        best_first(rated, most)
    }
}

fn stone_hash(point: Point, color: Color) -> u64 {
    scramble(2 * point.index() as u64 + color as u64)
}

/// SplitMix64, which spreads small numbers over all 64 bits.
pub fn scramble(number: u64) -> u64 {
    let mut bits = (number + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

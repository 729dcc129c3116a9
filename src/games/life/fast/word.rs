//! One step of a board of up to 64 cells, held in one word.

use super::cycle::Dynamics;
use super::logic::{Conway, Logic, Sum};
use crate::games::life::board::low_bits;
use crate::games::life::{Rule, Settings, Topology};

pub trait WordStep: Copy {
    fn step(&self, board: u64) -> u64;
}

impl<S: WordStep> Dynamics for S {
    type Generation = u64;

    #[inline(always)]
    fn advance(&mut self, from: &u64, into: &mut u64) {
        *into = self.step(*from);
    }
}

/// The default world, an 8×8 torus under Conway's rule, where moving by a row is one rotation.
#[derive(Debug, Clone, Copy)]
pub struct DefaultWord;

impl DefaultWord {
    pub fn fits(settings: &Settings) -> bool {
        (settings.rows, settings.cols) == (8, 8)
            && settings.topology == Topology::Toroidal
            && settings.rule == Rule::CONWAY
    }
}

impl WordStep for DefaultWord {
    #[inline(always)]
    fn step(&self, board: u64) -> u64 {
        const FIRST: u64 = 0x0101_0101_0101_0101;
        const LAST: u64 = FIRST << 7;
        let west = board << 1 & !FIRST | board >> 7 & FIRST;
        let east = board >> 1 & !LAST | board << 7 & LAST;
        let Sum { ones, twos } = Sum::of(west, east, board);
        let ones = Sum::of(ones, ones.rotate_left(8), ones.rotate_right(8));
        let twos = Sum::of(twos, twos.rotate_left(8), twos.rotate_right(8));
        Conway.next(board, ones, twos)
    }
}

/// One direction of a board, as the shifts and masks that bring each cell its two neighbours.
#[derive(Debug, Clone, Copy)]
struct Axis {
    /// The bits from a cell to the next, and from the first edge to the last.
    near: u32,
    far: u32,
    /// The cells that have a neighbour before them, and after them, without wrapping.
    inner: [u64; 2],
    /// The first and the last edge on a torus; else nothing.
    wrapped: [u64; 2],
}

impl Axis {
    fn new(all: u64, first_edge: u64, near: usize, far: usize, topology: Topology) -> Self {
        let edges = [first_edge, first_edge << far];
        Self {
            // A single row of 64 has no inner cells, so its shift does not matter.
            near: near as u32 % 64,
            far: far as u32,
            inner: edges.map(|edge| all & !edge),
            wrapped: match topology {
                Topology::Toroidal => edges,
                Topology::Bounded => [0; 2],
            },
        }
    }

    #[inline(always)]
    fn sum(&self, cells: u64) -> Sum {
        let before = cells << self.near & self.inner[0] | cells >> self.far & self.wrapped[0];
        let after = cells >> self.near & self.inner[1] | cells << self.far & self.wrapped[1];
        Sum::of(before, after, cells)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Shape {
    all: u64,
    across: Axis,
    down: Axis,
}

impl Shape {
    pub fn of(settings: &Settings) -> Self {
        let (cells, cols, topology) = (settings.cells(), settings.cols, settings.topology);
        let (all, first_row) = (low_bits(cells), low_bits(cols));
        Self {
            all,
            across: Axis::new(all, all / first_row, 1, cols - 1, topology),
            down: Axis::new(all, first_row, cols, cells - cols, topology),
        }
    }
}

/// Any shape and any rule.
#[derive(Debug, Clone, Copy)]
pub struct AnyWord<L>(pub Shape, pub L);

impl<L: Logic> WordStep for AnyWord<L> {
    #[inline(always)]
    fn step(&self, board: u64) -> u64 {
        let Self(shape, logic) = self;
        let Sum { ones, twos } = shape.across.sum(board);
        logic.next(board, shape.down.sum(ones), shape.down.sum(twos)) & shape.all
    }
}

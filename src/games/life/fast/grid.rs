//! One step of a board of any size.
//!
//! The board is cut into strips 64 cells wide, and a strip's rows stand one after another, so that
//! the inner loops run over plain slices.

use super::cycle::Dynamics;
use super::logic::{AnyRule, Conway, Logic, Sum};
use crate::games::life::board::{is_set, low_bits};
use crate::games::life::{Board, Rule, Settings, Topology};

pub struct Grid {
    rows: usize,
    cols: usize,
    wraps: bool,
    /// `None` for Conway's rule.
    any_rule: Option<AnyRule>,
    /// The sums along the rows of one strip, with a row more at either end.
    ones: Vec<u64>,
    twos: Vec<u64>,
}

impl Grid {
    pub fn new(settings: &Settings) -> Self {
        Self {
            rows: settings.rows,
            cols: settings.cols,
            wraps: settings.topology == Topology::Toroidal,
            any_rule: (settings.rule != Rule::CONWAY).then(|| AnyRule::of(settings.rule)),
            ones: vec![0; settings.rows + 2],
            twos: vec![0; settings.rows + 2],
        }
    }

    /// The strips of the board with these bits.
    pub fn load(&self, bits: &[u64]) -> Vec<u64> {
        let mut state = vec![0; self.strips() * self.rows];
        for row in 0..self.rows {
            for col in 0..self.cols {
                let is_alive = is_set(bits, row * self.cols + col);
                state[col / 64 * self.rows + row] |= u64::from(is_alive) << (col % 64);
            }
        }
        state
    }

    pub fn board(&self, state: &[u64]) -> Board {
        let words = (self.rows * self.cols).div_ceil(64);
        let mut bits = vec![0; words + 1];
        for (strip, lines) in state.chunks(self.rows).enumerate() {
            for (row, line) in lines.iter().enumerate() {
                let cell = row * self.cols + strip * 64;
                let placed = u128::from(*line) << (cell % 64);
                bits[cell / 64] |= placed as u64;
                bits[cell / 64 + 1] |= (placed >> 64) as u64;
            }
        }
        Board::from_bits(self.rows, self.cols, &bits[..words])
    }

    fn strips(&self) -> usize {
        self.cols.div_ceil(64)
    }

    fn width(&self, strip: usize) -> usize {
        (self.cols - strip * 64).min(64)
    }

    #[inline(always)]
    fn sum_along_rows(&mut self, state: &[u64], strip: usize) {
        let (rows, last) = (self.rows, self.strips() - 1);
        let before = strip.checked_sub(1).unwrap_or(last);
        let after = if strip == last { 0 } else { strip + 1 };
        let has_before = u64::from(self.wraps || strip > 0);
        let has_after = u64::from(self.wraps || strip < last);
        let (end_before, end) = (self.width(before) - 1, self.width(strip) - 1);
        let [before, own, after] = [before, strip, after].map(|at| &state[at * rows..][..rows]);
        let (ones, twos) = (&mut self.ones[1..][..rows], &mut self.twos[1..][..rows]);
        for row in 0..rows {
            let west = own[row] << 1 | before[row] >> end_before & has_before;
            let east = own[row] >> 1 | (after[row] & has_after) << end;
            let sum = Sum::of(west, east, own[row]);
            (ones[row], twos[row]) = (sum.ones, sum.twos);
        }
        if self.wraps {
            for sums in [&mut self.ones, &mut self.twos] {
                (sums[0], sums[rows + 1]) = (sums[rows], sums[1]);
            }
        }
    }

    #[inline(always)]
    fn apply(&self, logic: impl Logic, strip: usize, from: &[u64], into: &mut [u64]) {
        let (rows, cells) = (self.rows, low_bits(self.width(strip)));
        let from = &from[strip * rows..][..rows];
        let into = &mut into[strip * rows..][..rows];
        let (ones, twos) = (&self.ones[..rows + 2], &self.twos[..rows + 2]);
        for row in 0..rows {
            let ones = Sum::of(ones[row], ones[row + 1], ones[row + 2]);
            let twos = Sum::of(twos[row], twos[row + 1], twos[row + 2]);
            into[row] = logic.next(from[row], ones, twos) & cells;
        }
    }
}

impl Dynamics for Grid {
    type Generation = Vec<u64>;

    #[inline(always)]
    fn advance(&mut self, from: &Vec<u64>, into: &mut Vec<u64>) {
        for strip in 0..self.strips() {
            self.sum_along_rows(from, strip);
            match self.any_rule {
                Some(any_rule) => self.apply(any_rule, strip, from, into),
                None => self.apply(Conway, strip, from, into),
            }
        }
    }
}

//! Draws boards uniformly from all the legal ones that keep some pins.

use super::board::{flip, is_set, low_bits, population};
use super::pins::Pins;
use super::{Board, Settings};
use crate::base::Rng;

pub struct RandomBoards {
    settings: Settings,
    /// The cells that are not pinned, in reading order.
    free: Vec<usize>,
    /// The bits of the board on which only the pinned cells live.
    pinned: Vec<u64>,
    /// The most free cells that may be alive.
    max_live: usize,
    /// Running totals of how many boards have 0, 1, 2, ... live cells fewer than the most.
    /// Empty when at least half of all boards are legal, so that drawing again is quicker.
    totals: Vec<f64>,
}

impl RandomBoards {
    pub fn new(settings: &Settings, pins: &Pins) -> Self {
        let (mut free, mut pinned) = (Vec::new(), vec![0; settings.words()]);
        for (cell, pin) in pins.cells().iter().enumerate() {
            match pin {
                None => free.push(cell),
                Some(true) => flip(&mut pinned, cell),
                Some(false) => {}
            }
        }
        let (cells, max_live) = (free.len(), settings.max_live() - population(&pinned));
        let mut totals = Vec::new();
        if 2 * max_live + 1 < cells {
            let (mut boards, mut total) = (1.0, 0.0);
            for live in (0..=max_live).rev() {
                if boards < f64::EPSILON {
                    break;
                }
                total += boards;
                totals.push(total);
                boards *= live as f64 / (cells - live + 1) as f64;
            }
        }
        Self {
            settings: *settings,
            free,
            pinned,
            max_live,
            totals,
        }
    }

    pub fn draw(&self, rng: &mut Rng) -> Board {
        let Settings { rows, cols, .. } = self.settings;
        Board::from_bits(rows, cols, &self.draw_many(1, rng))
    }

    /// The bits of `count` boards, one after another.
    pub fn draw_many(&self, count: usize, rng: &mut Rng) -> Vec<u64> {
        let drawn = self.draw_free_cells(count, rng);
        if self.free.len() == self.settings.cells() {
            return drawn;
        }
        let mut boards = self.pinned.repeat(count);
        let each_drawn = drawn.chunks(self.free.len().div_ceil(64));
        for (bits, drawn) in boards.chunks_mut(self.pinned.len()).zip(each_drawn) {
            for (place, &cell) in self.free.iter().enumerate() {
                bits[cell / 64] |= u64::from(is_set(drawn, place)) << (cell % 64);
            }
        }
        boards
    }

    /// Like [`Self::draw_many`], with a bit for each free cell only.
    fn draw_free_cells(&self, count: usize, rng: &mut Rng) -> Vec<u64> {
        let (cells, words) = (self.free.len(), self.free.len().div_ceil(64));
        let mut boards = vec![0; count * words];
        if let Some(total) = self.totals.last() {
            for bits in boards.chunks_mut(words) {
                let drawn = rng.unit() * total;
                let fewer = self.totals.partition_point(|total| *total < drawn);
                scatter(bits, cells, self.max_live - fewer, rng);
            }
            return boards;
        }
        let last_cells = low_bits(cells - 64 * (words - 1));
        let mut filled = 0;
        while let Some(bits) = boards.get_mut(filled..filled + words) {
            bits.fill_with(|| rng.next_u64());
            bits[words - 1] &= last_cells;
            filled += words * usize::from(population(bits) <= self.max_live);
        }
        boards
    }
}

/// Brings `live` cells of an empty board to life, by Floyd's sampling.
fn scatter(bits: &mut [u64], cells: usize, live: usize, rng: &mut Rng) {
    for last in cells - live..cells {
        let cell = rng.below(last + 1);
        flip(bits, if is_set(bits, cell) { last } else { cell });
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::base::Seed;

    #[test]
    fn every_legal_board_is_equally_likely() {
        // Of six cells, at most two alive is 22 boards, and at most three is 42.
        // With one cell pinned alive and one dead, those limits leave 5 and 11.
        for (max_live_fraction, pins, legal) in [
            (0.1, "???/???", 1),
            (0.34, "???/???", 22),
            (0.5, "???/???", 42),
            (1.0, "???/???", 64),
            (0.34, "?1?/??0", 5),
            (0.5, "?1?/??0", 11),
        ] {
            let settings = Settings {
                rows: 2,
                cols: 3,
                max_live_fraction,
                ..Settings::default()
            };
            let mut counts = HashMap::new();
            let mut rng = Seed::new(1).rng();
            let pins = Pins::read(pins, &settings, pins.matches(['0', '1']).count()).unwrap();
            for board in RandomBoards::new(&settings, &pins).draw_many(legal * 1000, &mut rng) {
                pins.admit(&Board::from_bits(2, 3, &[board])).unwrap();
                *counts.entry(board).or_insert(0) += 1;
            }
            assert_eq!(counts.len(), legal);
            assert!(counts.values().all(|count| (880..1120).contains(count)));
        }
    }
}

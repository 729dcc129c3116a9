//! Finds the boards that become a given one in one step, for boards of up to 8 by 8.
//!
//! Any two rows are tried at the top. Two rows and the target's row then leave few choices for the
//! row below, and so on down the board.

use std::collections::BinaryHeap;

use crate::games::life::board::low_bits;
use crate::games::life::{Settings, Topology};

/// The partial boards that one search may visit. A sparse board has millions of predecessors.
const MAX_VISITS: u64 = 1 << 20;

/// A set of rows, a bit for each.
type RowSet = [u64; 4];

pub struct Predecessors {
    rows: usize,
    cols: usize,
    wraps: bool,
    /// For each row, the three cells around each column.
    windows: Vec<[u8; 8]>,
    /// For a column, the windows above and around its cell, and that cell's next state: the rows
    /// that may stand below.
    below: Vec<[RowSet; 128]>,
    /// Every pair of top rows, the emptiest first.
    tops: Vec<[u8; 2]>,
}

/// One search.
struct Walk<'a> {
    finder: &'a Predecessors,
    target: [u8; 8],
    board: [u8; 8],
    wanted: usize,
    /// The sparsest predecessors so far, by population.
    found: BinaryHeap<(u32, [u8; 8])>,
    /// A board with this many live cells would not be kept.
    too_full: u32,
    visits: u64,
}

impl Predecessors {
    /// `None` for a size that this cannot handle.
    pub fn new(settings: &Settings) -> Option<Self> {
        let Settings { rows, cols, .. } = *settings;
        if !(3..=8).contains(&rows) || cols > 8 {
            return None;
        }
        let wraps = settings.topology == Topology::Toroidal;
        let window = |row: usize, col: usize| {
            let [last, first] = [row >> (cols - 1), row & 1].map(|cell| cell * usize::from(wraps));
            ((last | row << 1 | first << (cols + 1)) >> col & 7) as u8
        };
        let windows: Vec<[u8; 8]> = (0..1 << cols)
            .map(|row| std::array::from_fn(|col| window(row, col)))
            .collect();
        let mut below = vec![[[0; 4]; 128]; cols];
        for (col, sets) in below.iter_mut().enumerate() {
            for upper in 0..64usize {
                for (row, windows) in windows.iter().enumerate() {
                    let is_alive = upper >> 1 & 1;
                    let block = upper.count_ones() + windows[col].count_ones();
                    let counts = [settings.rule.birth, settings.rule.survive << 1][is_alive];
                    let next = usize::from(counts >> block & 1);
                    sets[next << 6 | upper][row / 64] |= 1 << (row % 64);
                }
            }
        }
        let all_rows = || 0..=low_bits(cols) as u8;
        let pairs = all_rows().flat_map(|first| all_rows().map(move |second| [first, second]));
        let mut tops: Vec<[u8; 2]> = pairs.collect();
        tops.sort_by_key(|top| u16::from_le_bytes(*top).count_ones());
        Some(Self {
            rows,
            cols,
            wraps,
            windows,
            below,
            tops,
        })
    }

    /// Up to `wanted` of the sparsest predecessors, and the partial boards that were visited.
    pub fn of(&self, board: u64, wanted: usize) -> (Vec<u64>, u64) {
        let (rows, cols) = (self.rows, self.cols);
        let row = |row: usize| (board >> (row % rows * cols) & low_bits(cols)) as u8;
        // Live cells leave fewer choices than dead ones, so a torus is begun where they are.
        let early_cells = |top: &usize| -> u32 {
            let weighted = |depth| row(top + depth).count_ones() * (rows - depth) as u32;
            (1..rows).map(weighted).sum()
        };
        let tops = if self.wraps { 0..rows } else { 0..1 };
        let top = tops.max_by_key(early_cells).unwrap_or(0);
        let mut walk = Walk {
            finder: self,
            target: std::array::from_fn(|depth| row(top + depth)),
            board: [0; 8],
            wanted,
            found: BinaryHeap::new(),
            too_full: u32::MAX,
            visits: 0,
        };
        for pair in &self.tops {
            if self.wraps || self.becomes([0, pair[0], pair[1]], walk.target[0]) {
                walk.board[..2].copy_from_slice(pair);
                walk.extend(2, u16::from_le_bytes(*pair).count_ones());
            }
        }
        let bits = |(_, board): (u32, [u8; 8])| {
            let placed = |depth| u64::from(board[depth]) << ((top + depth) % rows * cols);
            (0..rows).map(placed).sum()
        };
        (walk.found.into_iter().map(bits).collect(), walk.visits)
    }

    /// The rows that, below these two, turn the middle one into `target`.
    fn rows_below(&self, above: u8, middle: u8, target: u8) -> RowSet {
        let [above, middle] = [above, middle].map(|row| self.windows[usize::from(row)]);
        let mut rows = [u64::MAX; 4];
        for (col, sets) in self.below.iter().enumerate().take(8) {
            let key = (target >> col & 1) << 6 | above[col] << 3 | middle[col];
            let allowed = &sets[usize::from(key & 127)];
            rows = std::array::from_fn(|word| rows[word] & allowed[word]);
        }
        rows
    }

    fn becomes(&self, [above, middle, below]: [u8; 3], target: u8) -> bool {
        self.rows_below(above, middle, target)[usize::from(below / 64)] >> (below % 64) & 1 == 1
    }
}

impl Walk<'_> {
    /// Tries every way to go on from the first `depth` rows, which hold `live` cells.
    fn extend(&mut self, depth: usize, live: u32) {
        if live >= self.too_full || self.visits >= MAX_VISITS {
            return;
        }
        self.visits += 1;
        if depth == self.finder.rows {
            return self.finish(live);
        }
        let (above, middle) = (self.board[depth - 2], self.board[depth - 1]);
        let rows = (self.finder).rows_below(above, middle, self.target[depth - 1]);
        for (word, mut rest) in rows.into_iter().enumerate() {
            while rest != 0 {
                let row = (word as u32 * 64 + rest.trailing_zeros()) as u8;
                rest &= rest - 1;
                self.board[depth] = row;
                self.extend(depth + 1, live + row.count_ones());
            }
        }
    }

    /// Keeps a whole board if its last and first rows come out right too.
    fn finish(&mut self, live: u32) {
        let (finder, board, last) = (self.finder, self.board, self.finder.rows - 1);
        let past_edge = |row: usize| if finder.wraps { board[row] } else { 0 };
        let bottom = [board[last - 1], board[last], past_edge(0)];
        let top = [past_edge(last), board[0], board[1]];
        if !finder.becomes(bottom, self.target[last]) || !finder.becomes(top, self.target[0]) {
            return;
        }
        self.found.push((live, board));
        if self.found.len() > self.wanted
            && let Some((dropped, _)) = self.found.pop()
        {
            self.too_full = dropped;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::games::life::{Board, fast};

    #[test]
    fn finds_exactly_the_predecessors_of_every_small_board() {
        let worlds = [
            (3, 3, "B3/S23", Topology::Toroidal),
            (3, 3, "B3/S23", Topology::Bounded),
            (5, 2, "B02/S148", Topology::Toroidal),
            (8, 1, "B1/S2", Topology::Bounded),
        ];
        for (rows, cols, rule, topology) in worlds {
            let settings = Settings {
                rows,
                cols,
                rule: rule.parse().unwrap(),
                topology,
                ..Settings::default()
            };
            let mut expected = HashMap::<u64, Vec<u64>>::new();
            for bits in 0..1 << (rows * cols) {
                let board = Board::from_bits(rows, cols, &[bits]);
                let next = fast::generations(&board, &settings).nth(1).unwrap();
                expected.entry(next.bits()[0]).or_default().push(bits);
            }
            let finder = Predecessors::new(&settings).unwrap();
            for board in 0..1 << (rows * cols) {
                let (mut found, _) = finder.of(board, usize::MAX);
                found.sort_unstable();
                let expected = expected.remove(&board).unwrap_or_default();
                assert_eq!(found, expected);
                let sparsest = finder.of(board, 1).0.pop().map(u64::count_ones);
                assert_eq!(sparsest, expected.into_iter().map(u64::count_ones).min());
            }
        }
    }
}

//! Tells which boards are one board moved, turned or mirrored.

use std::cmp::Ordering;

use super::settings::MAX_SIDE;
use super::{Board, Topology};
use crate::base::Digest;

/// A row of cells, with the first in the highest bit, so that rows sort as their cells do.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct CellRow([u128; MAX_SIDE / 128]);

impl CellRow {
    fn is_alive(self, col: usize) -> bool {
        self.0[col / 128] << (col % 128) >> 127 == 1
    }

    /// The cell must have been dead.
    fn with(mut self, col: usize, is_alive: bool) -> Self {
        self.0[col / 128] |= u128::from(is_alive) << (127 - col % 128);
        self
    }

    /// With the first of its `cols` cells moved to the end.
    fn shifted(self, cols: usize) -> Self {
        let [high, low] = self.0;
        Self([high << 1 | low >> 127, low << 1]).with(cols - 1, self.is_alive(0))
    }
}

/// Equal for boards that differ only in ways that cannot change a score: mirrors and half turns,
/// quarter turns of a square, and shifts on a torus. It hashes the form whose cells sort first.
pub fn class_of(board: &Board, topology: Topology) -> Digest {
    let (rows, cols) = (board.rows(), board.cols());
    let lines = |cell: &dyn Fn(usize, usize) -> bool| -> Vec<CellRow> {
        let line = |row| (0..cols).fold(CellRow::default(), |it, col| it.with(col, cell(row, col)));
        (0..rows).map(line).collect()
    };
    let mut forms = vec![
        lines(&|row, col| board.is_alive(row, col)),
        lines(&|row, col| board.is_alive(row, cols - 1 - col)),
    ];
    if rows == cols {
        forms.push(lines(&|row, col| board.is_alive(col, row)));
        forms.push(lines(&|row, col| board.is_alive(rows - 1 - col, row)));
    }
    let is_torus = topology == Topology::Toroidal;
    let mut least = forms[0].clone();
    for mut form in forms {
        for _ in 0..if is_torus { cols } else { 1 } {
            // Most forms have no row that could come first.
            if form.iter().any(|line| *line <= least[0]) {
                for mut form in [form.clone(), form.iter().copied().rev().collect()] {
                    let first = if is_torus { least_rotation(&form) } else { 0 };
                    form.rotate_left(first);
                    least = least.min(form);
                }
            }
            form.iter_mut().for_each(|line| *line = line.shifted(cols));
        }
    }
    let cell = |cell: usize| u8::from(least[cell / cols].is_alive(cell % cols));
    Digest::of([Vec::from_iter((0..rows * cols).map(cell))])
}

/// Where the rotation of `items` that sorts first begins, in linear time.
fn least_rotation<T: Ord>(items: &[T]) -> usize {
    let count = items.len();
    let (mut first, mut second, mut equal) = (0, 1, 0);
    while first.max(second).max(equal) < count {
        match items[(first + equal) % count].cmp(&items[(second + equal) % count]) {
            Ordering::Equal => equal += 1,
            Ordering::Greater => (first, equal) = (first + equal + 1, 0),
            Ordering::Less => (second, equal) = (second + equal + 1, 0),
        }
        second += usize::from(first == second);
    }
    first.min(second)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn classes(rows: usize, cols: usize, topology: Topology) -> usize {
        let class = |bits| class_of(&Board::from_bits(rows, cols, &[bits]), topology);
        let all: HashSet<_> = (0..1 << (rows * cols)).map(class).collect();
        all.len()
    }

    /// Runs store the hash, so it must stay that of the least of all forms.
    #[test]
    fn a_class_is_the_hash_of_the_form_that_sorts_first() {
        let mut rng = crate::base::Seed::new(1).rng();
        for (rows, cols) in [(1, 1), (8, 8), (5, 5), (3, 7), (2, 128), (2, 131), (1, 256)] {
            let cells: Vec<u8> = (0..rows * cols).map(|_| rng.below(2) as u8).collect();
            let board = Board::from_fn(rows, cols, |row, col| cells[row * cols + col] == 1);
            let form = |turn: usize, shift: usize| {
                Vec::from_iter((0..rows * cols).map(|cell| {
                    let (row, col) = ((cell / cols + shift / cols) % rows, (cell + shift) % cols);
                    let row = [row, rows - 1 - row][turn & 1];
                    let col = [col, cols - 1 - col][turn >> 1 & 1];
                    cells[[row * cols + col, col * cols + row][turn >> 2]]
                }))
            };
            for (topology, shifts) in [(Topology::Bounded, 1), (Topology::Toroidal, rows * cols)] {
                let turns = 0..if rows == cols { 8 } else { 4 };
                let forms = turns.flat_map(|turn| (0..shifts).map(move |shift| form(turn, shift)));
                assert_eq!(class_of(&board, topology), Digest::of(forms.min()));
            }
        }
    }

    /// The counts are those of Burnside's lemma.
    #[test]
    fn all_small_boards_fall_into_the_known_number_of_classes() {
        assert_eq!(classes(3, 3, Topology::Toroidal), 26);
        assert_eq!(classes(3, 3, Topology::Bounded), 102);
        assert_eq!(classes(2, 3, Topology::Toroidal), 13);
        assert_eq!(classes(2, 3, Topology::Bounded), 24);
        assert_eq!(classes(8, 1, Topology::Toroidal), 30);
    }
}

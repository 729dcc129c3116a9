//! Tells which boards are one board moved, turned or mirrored.

use std::cmp::Ordering;

use super::{Board, Topology};
use crate::base::Digest;

/// Equal for boards that differ only in ways that cannot change a score: mirrors and half turns,
/// quarter turns of a square, and shifts on a torus.
pub fn class_of(board: &Board, topology: Topology) -> Digest {
    let (rows, cols) = (board.rows(), board.cols());
    let orientations = if rows == cols { 8 } else { 4 };
    let forms = (0..orientations).map(|orientation| {
        let cell = |row, col| {
            let row = [row, rows - 1 - row][orientation & 1];
            let col = [col, cols - 1 - col][orientation >> 1 & 1];
            let (row, col) = [(row, col), (col, row)][orientation >> 2];
            u8::from(board.is_alive(row, col))
        };
        let line = |row| (0..cols).map(|col| cell(row, col)).collect();
        let lines: Vec<Vec<u8>> = (0..rows).map(line).collect();
        match topology {
            Topology::Toroidal => least_shift(&lines),
            Topology::Bounded => lines.concat(),
        }
    });
    Digest::of(forms.min())
}

/// The cells of the shift of `lines` that sorts first.
fn least_shift(lines: &[Vec<u8>]) -> Vec<u8> {
    let cols = lines[0].len();
    let doubled: Vec<Vec<u8>> = lines.iter().map(|line| line.repeat(2)).collect();
    let shifts = (0..cols).map(|shift| {
        let mut lines: Vec<&[u8]> = doubled.iter().map(|line| &line[shift..][..cols]).collect();
        let first = least_rotation(&lines);
        lines.rotate_left(first);
        lines
    });
    shifts.min().unwrap_or_default().concat()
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

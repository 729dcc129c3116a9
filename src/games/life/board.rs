//! A rectangle of live and dead cells.

use std::fmt;
use std::str::FromStr;

use super::settings::MAX_SIDE;
use crate::base::InputError;
use crate::base::text::counted;

/// A rectangle of live and dead cells, at most 256 by 256.
///
/// Its text is rows of `0` and `1` joined by `/`, as in an episode's `move`.
///
/// ```
/// use evalrun::life::Board;
///
/// let blinker = Board::from_rows([[false, true, false]; 3])?;
/// assert_eq!(blinker.to_string(), "010/010/010");
/// assert_eq!("010/010/010".parse::<Board>()?, blinker);
/// assert!(blinker.is_alive(2, 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Board {
    rows: usize,
    cols: usize,
    /// Cell `row * cols + col` is that bit, counted from the lowest of the first word.
    bits: Vec<u64>,
}

impl Board {
    /// A board from its rows, top first; `true` is alive.
    ///
    /// # Errors
    /// When there are no cells, too many, or rows of different lengths.
    pub fn from_rows<R: AsRef<[bool]>>(
        rows: impl IntoIterator<Item = R>,
    ) -> Result<Self, InputError> {
        let rows: Vec<R> = rows.into_iter().take(MAX_SIDE + 1).collect();
        let cols = rows.first().map_or(0, |row| row.as_ref().len());
        if let Some(uneven) = rows.iter().position(|row| row.as_ref().len() != cols) {
            let cells = counted(rows[uneven].as_ref().len(), "cell");
            let number = uneven + 1;
            let message = format!("row {number} has {cells}, and row 1 has {cols}");
            return Err(InputError::new(message));
        }
        if cols == 0 {
            return Err(InputError::new("the board has no cells"));
        }
        if rows.len().max(cols) > MAX_SIDE {
            return Err(too_large());
        }
        Ok(Self::from_fn(rows.len(), cols, |row, col| {
            rows[row].as_ref()[col]
        }))
    }

    pub(super) fn from_fn(
        rows: usize,
        cols: usize,
        is_alive: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let mut bits = vec![0; (rows * cols).div_ceil(64)];
        for row in 0..rows {
            for col in 0..cols {
                let cell = row * cols + col;
                bits[cell / 64] |= u64::from(is_alive(row, col)) << (cell % 64);
            }
        }
        Self { rows, cols, bits }
    }

    pub(super) fn from_bits(rows: usize, cols: usize, bits: &[u64]) -> Self {
        let bits = bits.to_vec();
        Self { rows, cols, bits }
    }

    pub(super) fn bits(&self) -> &[u64] {
        &self.bits
    }

    /// The height.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The width.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// Whether a cell is alive, counting from 0 at the top left. Nothing outside the board is.
    pub fn is_alive(&self, row: usize, col: usize) -> bool {
        row < self.rows && col < self.cols && is_set(&self.bits, row * self.cols + col)
    }

    /// The population.
    pub fn live_cells(&self) -> usize {
        population(&self.bits)
    }

    /// Each row as text, with the given marks for a dead and a live cell.
    pub(crate) fn lines(&self, marks: [char; 2]) -> Vec<String> {
        let mark = |row, col| marks[usize::from(self.is_alive(row, col))];
        (0..self.rows)
            .map(|row| (0..self.cols).map(|col| mark(row, col)).collect())
            .collect()
    }

    /// The board for a terminal. It is a plaintext pattern too.
    pub(crate) fn diagram(&self) -> String {
        self.lines(['.', 'O']).join("\n")
    }
}

pub(super) fn is_set(bits: &[u64], cell: usize) -> bool {
    bits[cell / 64] >> (cell % 64) & 1 == 1
}

pub(super) fn flip(bits: &mut [u64], cell: usize) {
    bits[cell / 64] ^= 1 << (cell % 64);
}

pub(super) fn population(bits: &[u64]) -> usize {
    bits.iter().map(|word| word.count_ones() as usize).sum()
}

/// A word whose lowest `count` bits are set, for a count from 1 to 64.
pub(super) const fn low_bits(count: usize) -> u64 {
    u64::MAX >> (64 - count)
}

pub(super) fn too_large() -> InputError {
    InputError::new(format!(
        "the board is larger than the limit of {MAX_SIDE} by {MAX_SIDE}"
    ))
}

impl FromStr for Board {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let rows: Vec<&str> = text.split('/').take(MAX_SIDE + 1).collect();
        let has_other_mark = |row: &&str| row.bytes().any(|mark| !matches!(mark, b'0' | b'1'));
        if let Some(index) = rows.iter().position(has_other_mark) {
            let message = format!("row {} has a cell that is neither 0 nor 1", index + 1);
            return Err(InputError::new(message));
        }
        let cells = |row: &str| Vec::from_iter(row.bytes().map(|mark| mark == b'1'));
        Self::from_rows(rows.into_iter().map(cells))
    }
}

impl fmt::Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines(['0', '1']).join("/"))
    }
}

impl fmt::Debug for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Board({self})")
    }
}

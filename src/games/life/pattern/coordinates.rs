//! The Life 1.06 format: the column and the row of each live cell, one cell a line.

use std::collections::HashSet;

use super::{NumberedLine, is_content};
use crate::base::InputError;
use crate::games::life::Board;
use crate::games::life::board::too_large;
use crate::games::life::settings::MAX_SIDE;

pub fn parse(lines: &[NumberedLine<'_>]) -> Result<Board, InputError> {
    let mut cells = HashSet::new();
    for (number, line) in lines.iter().filter(|(_, line)| is_content(line)) {
        let words = line
            .split([' ', '\t', ',', ';'])
            .filter(|word| !word.is_empty());
        let numbers: Vec<_> = words.map(str::parse::<i32>).collect();
        let [Ok(x), Ok(y)] = numbers[..] else {
            return Err(InputError::new("this is not a cell's column and row")
                .help("write two whole numbers, as in `3 -1`")
                .at_line(*number));
        };
        cells.insert([y, x].map(i64::from));
    }
    let [(top, rows), (left, cols)] = [0, 1].map(|axis| {
        let places = || cells.iter().map(|cell| cell[axis]);
        let first = places().min().unwrap_or(0);
        (first, (places().max().unwrap_or(0) - first) as usize + 1)
    });
    if rows.max(cols) > MAX_SIDE {
        return Err(too_large());
    }
    Ok(Board::from_fn(rows, cols, |row, col| {
        cells.contains(&[top + row as i64, left + col as i64])
    }))
}

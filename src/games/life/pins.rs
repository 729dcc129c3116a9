//! The cells that a case fixes, so that no one board answers every case.

use std::fmt;

use serde::Serialize;

use super::board::is_set;
use super::random::RandomBoards;
use super::{Board, Settings};
use crate::base::{Fault, InputError, Seed};

const FREE: char = '?';
/// Begins the rejection of a board that breaks a pin.
pub const CHANGES_PINS: &str = "the board changes";

/// For each cell in reading order, its state if it is pinned. The text is that of a board, with
/// `?` for a free cell.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Pins {
    cols: usize,
    cells: Vec<Option<bool>>,
}

/// One pinned cell, counted from 1 at the top left.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Pin {
    row: usize,
    col: usize,
    alive: bool,
}

impl Pins {
    pub fn none(settings: &Settings) -> Self {
        Self {
            cols: settings.cols,
            cells: vec![None; settings.cells()],
        }
    }

    /// `count` cells of a random legal board, so that some legal board always keeps them.
    pub fn draw(settings: &Settings, count: usize, seed: Seed) -> Self {
        let (mut pins, mut rng) = (Self::none(settings), seed.rng());
        let board = RandomBoards::new(settings, &pins).draw(&mut rng);
        let mut cells: Vec<usize> = (0..settings.cells()).collect();
        rng.shuffle(&mut cells);
        for cell in cells.into_iter().take(count) {
            pins.cells[cell] = Some(is_set(board.bits(), cell));
        }
        pins
    }

    /// Reads a case's `start`, which may be anything in an edited record.
    pub fn read(text: &str, settings: &Settings, count: usize) -> Result<Self, Fault> {
        let marks = text.chars().filter(|mark| *mark != '/');
        let pins = Self {
            cols: settings.cols,
            cells: marks
                .map(|mark| (mark != FREE).then_some(mark == '1'))
                .collect(),
        };
        let fits = pins.cells.len() == settings.cells()
            && pins.to_string() == text
            && pins.list().count() == count
            && pins.live_cells() <= settings.max_live();
        fits.then_some(pins).ok_or_else(|| {
            Fault::new("the case's `start` does not fit `pinned_cells` and the board")
        })
    }

    pub fn cells(&self) -> &[Option<bool>] {
        &self.cells
    }

    /// In reading order.
    pub fn list(&self) -> impl Iterator<Item = Pin> {
        self.cells.iter().enumerate().filter_map(|(cell, alive)| {
            let (row, col) = (cell / self.cols + 1, cell % self.cols + 1);
            alive.map(|alive| Pin { row, col, alive })
        })
    }

    pub fn is_empty(&self) -> bool {
        self.list().next().is_none()
    }

    pub fn live_cells(&self) -> usize {
        self.list().filter(|pin| pin.alive).count()
    }

    /// Checks that a board of the right size keeps every pin.
    pub fn admit(&self, board: &Board) -> Result<(), InputError> {
        let mut broken =
            (self.list()).filter(|pin| board.is_alive(pin.row - 1, pin.col - 1) != pin.alive);
        let Some(Pin { row, col, alive }) = broken.next() else {
            return Ok(());
        };
        Err(InputError::new(format!(
            "{CHANGES_PINS} {} of the pinned cells; the first is in row {row}, column {col}, \
             which must be {}",
            1 + broken.count(),
            if alive { "alive" } else { "dead" },
        )))
    }

    /// The rows, with `gap` between the cells of a row and `line_end` between rows.
    pub fn written(&self, gap: &str, line_end: &str) -> String {
        let mut text = String::new();
        for (place, cell) in self.cells.iter().enumerate() {
            if place > 0 {
                text += if place % self.cols == 0 {
                    line_end
                } else {
                    gap
                };
            }
            text.push(cell.map_or(FREE, |alive| ['0', '1'][usize::from(alive)]));
        }
        text
    }
}

impl fmt::Display for Pins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written("", "/"))
    }
}

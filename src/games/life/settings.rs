//! The world that a board lives in, and what makes a board legal.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Board, Rule};
use crate::base::InputError;
use crate::base::settings::within;
use crate::base::text::counted;

/// The most rows, and the most columns.
pub const MAX_SIDE: usize = 256;
pub const MAX_STEPS: u32 = 1_000_000;

/// What lies past the board's edges.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
#[non_exhaustive]
pub enum Topology {
    /// Each edge joins the opposite one.
    Toroidal,
    /// Everything past an edge is dead.
    Bounded,
}

impl fmt::Display for Topology {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Everything that a board's score depends on. Start from the default and change what differs.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    /// The board's height, from 1 to 256. The default is 8.
    #[schemars(range(min = 1, max = MAX_SIDE))]
    pub rows: usize,
    /// The board's width, from 1 to 256. The default is 8.
    #[schemars(range(min = 1, max = MAX_SIDE))]
    pub cols: usize,
    /// The neighbour counts for birth and for survival. The default is `B3/S23`.
    #[schemars(with = "String")]
    pub rule: Rule,
    /// What lies past the board's edges. The default is a torus.
    pub topology: Topology,
    /// The highest score, from 1 to a million. The default is 1,000.
    #[schemars(range(min = 1, max = MAX_STEPS))]
    pub max_steps: u32,
    /// The share of cells that may be alive at the start: above 0, and at most 1. The default is 0.5.
    #[schemars(range(min = 0, max = 1))]
    pub max_live_fraction: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            rows: 8,
            cols: 8,
            rule: Rule::CONWAY,
            topology: Topology::Toroidal,
            max_steps: 1000,
            max_live_fraction: 0.5,
        }
    }
}

impl Settings {
    /// The most live cells that a board may start with.
    pub fn max_live(&self) -> usize {
        // 0.29 of 100 cells is 29, though the product of the floats falls just short.
        (self.cells() as f64 * self.max_live_fraction + 1e-9) as usize
    }

    pub(crate) fn cells(&self) -> usize {
        self.rows.saturating_mul(self.cols)
    }

    /// The length of a board's bits, in words.
    pub(super) fn words(&self) -> usize {
        self.cells().div_ceil(64)
    }

    /// What one step costs, in words stepped. Limits on work count this, never time.
    pub(super) fn step_work(&self) -> u64 {
        match self.words() {
            1 => 1,
            _ => (self.rows * self.cols.div_ceil(64)) as u64,
        }
    }

    pub(crate) fn check(&self) -> Result<(), InputError> {
        within("rows", self.rows, 1..=MAX_SIDE)?;
        within("cols", self.cols, 1..=MAX_SIDE)?;
        within("max_steps", self.max_steps, 1..=MAX_STEPS)?;
        let fraction = self.max_live_fraction;
        if fraction > 0.0 && fraction <= 1.0 {
            return Ok(());
        }
        Err(InputError::new(format!("{fraction} is out of range"))
            .help("use a share above 0 and at most 1, such as 0.5")
            .under("max_live_fraction"))
    }

    /// Checks that a board may be played under these settings.
    pub(crate) fn admit(&self, board: &Board) -> Result<(), InputError> {
        if (board.rows(), board.cols()) != (self.rows, self.cols) {
            return Err(InputError::new(format!(
                "the board has {} of {}, and must have {} of {}",
                counted(board.rows(), "row"),
                counted(board.cols(), "cell"),
                counted(self.rows, "row"),
                counted(self.cols, "cell"),
            )));
        }
        if board.live_cells() > self.max_live() {
            return Err(InputError::new(format!(
                "the board has {}, and may have at most {}",
                counted(board.live_cells(), "live cell"),
                self.max_live(),
            )));
        }
        Ok(())
    }
}

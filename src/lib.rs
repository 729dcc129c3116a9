//! evalrun tells whether a model or a prompt got better or worse, by making it play games that
//! have an exact judge.
//!
//! - [`Suite`] loads a suite and runs it.
//! - [`results`] has the records of a run, and reads saved ones.
//! - [`analysis`] compares two runs and builds leaderboards.
//! - [`life`] scores and simulates a Life board.

#![warn(missing_docs)]

pub mod analysis;
mod arena;
mod base;
// Without the commands, the instrumented build compiles only what the parsers reach.
#[cfg(not(fuzzing))]
#[doc(hidden)]
pub mod cli;
mod episode;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
mod games;
mod import;
mod library;
pub mod life;
mod model;
mod play;
mod prompt;
mod report;
pub mod results;
mod run;
mod saved;
mod search;
mod suite;
mod training;
mod web;

pub use base::InputError;
pub use library::Suite;
pub use play::Split;
pub use run::{Finished, Progress};
pub use suite::Overrides;

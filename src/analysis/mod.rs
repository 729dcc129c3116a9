//! Compares runs and ranks them. `docs/statistics.md` gives the method.
//!
//! ```no_run
//! use evalrun::analysis::{compare, leaderboard};
//! use evalrun::results::Run;
//!
//! let (base, new) = (Run::read("results/monday")?, Run::read("results/tuesday")?);
//! for row in compare(&base, &new, false).rows {
//!     println!("{} {}: {}", row.task, row.player, row.finding.verdict);
//! }
//! for table in leaderboard([&base, &new]).tables {
//!     println!("{} leads in {}", table.rows[0].player, table.conditions.game);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bradley_terry;
mod comparison;
mod expect;
mod faults;
#[cfg(test)]
pub(crate) mod fixtures;
mod foresight;
mod interval;
mod leaderboard;
mod paired;
mod pairing;
mod ratings;
mod row;
mod sign_flip;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;
mod verdict;

pub use comparison::{Comparison, RowVerdict, compare};
pub use expect::Expectation;
pub use leaderboard::{Leaderboard, Ranking, Standing, leaderboard};
pub use paired::Change;
pub use ratings::{Rating, Ratings};
pub use verdict::{Finding, Verdict, WorstCase};

pub(crate) use comparison::shortfall;
pub(crate) use faults::left_out;
pub(crate) use foresight::{Planned, shared_cases, too_small};
pub(crate) use pairing::Pairing;
pub(crate) use row::{label, row, warnings};
pub(crate) use verdict::against_first;

//! From records to findings: rows, intervals, comparisons and rankings. `docs/statistics.md` gives
//! the method.

mod bradley_terry;
mod comparison;
mod expect;
mod foresight;
mod interval;
mod leaderboard;
mod paired;
mod pairing;
mod ratings;
mod row;
mod sign_flip;
mod verdict;

pub use comparison::{Comparison, RowVerdict, compare, shortfall};
pub use expect::Expectation;
pub use foresight::{Planned, shared_cases, too_small};
pub use leaderboard::{Leaderboard, Ranking, Standing, leaderboard};
pub use paired::Change;
pub use pairing::Pairing;
pub use ratings::{Rating, Ratings};
pub use row::{label, row, warnings};
pub use verdict::{Finding, Verdict, against_first};

//! From records to findings: rows, intervals, comparisons and rankings. `docs/statistics.md` gives
//! the method.

mod comparison;
mod expect;
mod foresight;
mod interval;
mod paired;
mod pairing;
mod row;
mod sign_flip;
mod verdict;

pub use comparison::{Comparison, RowVerdict, compare, shortfall};
pub use expect::Expectation;
pub use foresight::{Planned, shared_cases, too_small};
pub use paired::Change;
pub use pairing::Pairing;
pub use row::{label, row, warnings};
pub use verdict::{Finding, Verdict, against_first};

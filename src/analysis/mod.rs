//! From records to findings: rows, intervals, comparisons and rankings. `docs/statistics.md` gives
//! the method.

mod interval;
mod paired;
mod row;
mod sign_flip;
mod verdict;

pub use row::{label, row, warnings};
pub use verdict::{Finding, Verdict, against_first};

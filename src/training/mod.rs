//! A suite's tasks as an environment to train in. `docs/reference/training.md` describes it.
//!
//! It uses the prompts, the reader and the judge of a run, on cases that no run of the suite plays.

mod completion;
mod decision;
mod environment;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod judge;
mod pool;
mod rows;
mod server;
mod session;
#[cfg(test)]
mod tests;

pub use self::environment::{Choice, Environment};
pub use self::rows::Rows;
pub use self::server::{ServerLimits, router};
pub use self::session::NumberedSessions;

/// The longest request to the judge or to a session. A run takes no longer reply either.
pub const MAX_REQUEST_BYTES: usize = 16 << 20;

//! Early stopping: the order in which a row that a sequential gate or a race may stop plays its
//! episodes, and the decision to stop it.

mod check;
mod order;
mod setup;
mod task;

pub use self::check::sequence_problems;
pub use self::setup::{monitored_tasks, reopen_undecided_rows};
pub use self::task::{MonitoredRow, MonitoredTask};

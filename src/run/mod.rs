//! Plays a plan into a run's folder, and works on saved runs: resuming, merging, verifying.

mod budget;
mod changes;
mod episode;
mod estimate;
mod events;
mod folder;
mod journal;
mod log;
mod merge;
mod models;
mod recorder;
mod runner;
mod scheduler;
mod shard;
mod totals;
mod verify;

pub use estimate::{Estimate, estimate};
pub use events::{Event, Listener, Listeners, Playing};
pub use merge::{Merged, merge};
pub use runner::{Finished, Options, Runner, planned_run};
pub use totals::{Totals, key_of, key_of_episode, row_label};
pub use verify::verify;

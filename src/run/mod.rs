//! Plays a plan into a run's folder, and works on saved runs: resuming, merging, verifying.

mod budget;
mod changes;
mod driver;
mod episode;
mod error;
mod estimate;
mod events;
mod folder;
mod journal;
mod log;
mod merge;
mod models;
mod open_files;
mod options;
mod progress;
mod recorder;
mod resume;
mod retry;
mod runner;
mod scheduler;
mod shard;
mod steps;
mod totals;
mod verify;

pub use episode::{Job, Need, OpenEpisode};
pub use error::EpisodeError;
pub use estimate::{Estimate, estimate};
pub use events::{Event, Listener, Listeners};
pub use merge::{Merged, merge};
pub use models::Models;
pub use options::Options;
pub use progress::Progress;
pub use runner::{Finished, Runner, planned_run};
pub use totals::{Totals, key_of, key_of_episode, row_label};
pub use verify::verify;

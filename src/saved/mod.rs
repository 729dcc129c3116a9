//! Works on saved runs, and asks no model: verifying, rescoring, merging and exporting.

mod export;
mod merge;
mod rescore;
mod verify;

pub use export::{Conversations, FlatColumns};
pub use merge::{Merged, merge};
pub use rescore::prepare_rescore;
pub use verify::verify;

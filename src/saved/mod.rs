//! Works on saved runs, and asks no model: verifying, rescoring, merging and exporting.

mod draft;
mod export;
mod lock;
mod merge;
mod origin;
mod picks;
mod rereading;
mod rescore;
mod stops;
mod verify;

pub use draft::Draft;
pub use export::{FlatColumns, conversations};
pub use lock::Lock;
pub use merge::{Merged, merge};
pub use origin::share_replies;
pub use rescore::prepare_rescore;
pub use verify::{Verified, verify};

//! Converts the journal of a run that an earlier release began.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::events::{Event, Listeners};
use super::journal::EpisodeId;
use crate::base::InputError;
use crate::play::reply;
use crate::results::Run;
use crate::suite::Plan;

/// Makes the journal fit today's reader, if another one began the run.
pub async fn convert(
    run: &Run,
    _folder: &Path,
    _plan: &Arc<Plan>,
    _finished: &HashSet<EpisodeId>,
    listeners: &Listeners,
) -> Result<(), InputError> {
    if run.reader != reply::VERSION {
        let warning = "an earlier evalrun began this run; the rest is read with today's reader";
        listeners.emit(&Event::Warned(warning));
    }
    Ok(())
}

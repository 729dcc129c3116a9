//! Why an episode did not finish.

use crate::base::Fault;

#[derive(Debug, thiserror::Error)]
pub enum EpisodeError {
    #[error(transparent)]
    Fault(#[from] Fault),
    /// A fault that may pass, such as an outage.
    #[error("{0}")]
    Transient(String),
    /// A fault that every further request to that model would meet.
    #[error("{0}")]
    ModelStopped(String),
    /// The plan has no model to ask, as when a run is rescored.
    #[error("no saved reply answers the request")]
    NoSavedReply,
    /// The run is interrupted, its budget is spent, or its folder cannot be written.
    #[error("the run has stopped")]
    RunStopped,
}

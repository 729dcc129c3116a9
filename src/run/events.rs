//! What a run tells those who watch it: progress bars, `-v` and the live page.

use std::path::Path;

use crate::model::Notice;
use crate::play::{Referee, RowKey};
use crate::results::{Attempt, Episode, Run};

/// A round in progress.
#[derive(Clone, Copy)]
pub struct Playing<'a> {
    pub row: &'a RowKey,
    pub case_index: u32,
    pub referee: &'a Referee,
}

pub enum Event<'a> {
    /// Before any episode. The rows hold what earlier sittings finished.
    Began {
        run: &'a Run,
        folder: &'a Path,
    },
    /// A round was set up, or the referee took a move or a reply.
    Advanced(Playing<'a>),
    /// A new reply is on disk.
    Replied(&'a Attempt),
    Finished(&'a Episode),
    Faulted {
        row: &'a RowKey,
        case: &'a str,
        round: u32,
        message: &'a str,
    },
    /// A model's client has something to say.
    Noticed {
        model: &'a str,
        notice: &'a Notice,
    },
    /// After the last episode, once the run is written.
    Ended,
}

/// It is called from many tasks at once, and must not block.
pub trait Listener: Send + Sync {
    fn hear(&self, event: &Event<'_>);
}

/// The one place that all events pass through.
#[derive(Clone, Default)]
pub struct Listeners(pub Vec<std::sync::Arc<dyn Listener>>);

impl Listeners {
    pub fn emit(&self, event: &Event<'_>) {
        for listener in &self.0 {
            listener.hear(event);
        }
    }
}

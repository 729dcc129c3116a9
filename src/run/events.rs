//! What a run tells those who watch it: progress bars, `-v` and the live page.

use std::path::Path;
use std::sync::Arc;

use crate::analysis::{Evidence, RowProgress};
use crate::model::Notice;
use crate::play::{Referee, RowKey};
use crate::results::{Attempt, Episode, Run};

pub enum Event<'a> {
    /// Before any episode. The rows hold what a resumed run had finished.
    Began {
        run: &'a Run,
        folder: &'a Path,
    },
    /// A round was set up, or the referee took a move or a reply.
    Advanced {
        row: &'a RowKey,
        case_index: u32,
        referee: &'a Referee,
    },
    /// A new reply is on disk.
    Replied(&'a Attempt),
    Finished(&'a Episode),
    Faulted {
        row: &'a RowKey,
        case: &'a str,
        round: u32,
        message: &'a str,
    },
    /// The evidence on a row that may stop early has changed.
    Counted {
        row: &'a RowKey,
        progress: RowProgress,
        /// Makes the sequential gate's evidence for each metric.
        evidence: &'a dyn Fn() -> Vec<Evidence>,
    },
    /// A row has stopped early, and will not play so many episodes.
    Skipped(u64),
    /// A model's client waits, or shows an exchange.
    Noticed {
        model: &'a str,
        notice: &'a Notice,
    },
    /// News of a batch.
    Noted(&'a str),
    /// Something that the user should know at once.
    Warned(&'a str),
    /// The run is interrupted and its status is saved, with this many requests still in flight.
    Draining(usize),
    /// After the last episode, once the run is written.
    Ended,
}

/// It is called from many tasks at once, and must not block.
pub trait Listener: Send + Sync {
    fn on_event(&self, event: &Event<'_>);
}

/// The one place that all events pass through.
#[derive(Clone, Default)]
pub struct Listeners(pub Vec<Arc<dyn Listener>>);

impl Listeners {
    /// Passes on the notices of one model's client.
    pub fn notifier(&self, model: &str) -> Arc<dyn Fn(Notice) + Send + Sync> {
        let (listeners, model) = (self.clone(), model.to_owned());
        Arc::new(move |notice| {
            let (model, notice) = (&model, &notice);
            listeners.emit(&Event::Noticed { model, notice });
        })
    }

    pub fn emit(&self, event: &Event<'_>) {
        for listener in &self.0 {
            listener.on_event(event);
        }
    }
}

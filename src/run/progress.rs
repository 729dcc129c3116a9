//! How far a run has got.

use super::events::Event;
use crate::results::Usage;

/// How far a run has got, with what it had done before it was resumed.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The episodes that the run has when it is whole. It falls when a row stops early.
    pub planned: u64,
    /// Finished episodes.
    pub episodes: u64,
    /// Episodes that met a fault.
    pub faults: u64,
    /// What the replies took.
    pub usage: Usage,
}

impl Progress {
    /// Counts an event, and tells whether it changed anything.
    pub(crate) fn update(&mut self, event: &Event<'_>) -> bool {
        match event {
            Event::Began { run, .. } => *self = Self::of(run),
            Event::Replied(attempt) => self.usage += attempt.usage,
            Event::Finished(_) => self.episodes += 1,
            Event::Faulted { .. } => self.faults += 1,
            Event::Skipped(skipped) => self.planned = self.planned.saturating_sub(*skipped),
            _ => return false,
        }
        true
    }

    pub(crate) fn of(run: &crate::results::Run) -> Self {
        Self {
            planned: run.episode_total(|row| row.episodes + row.episodes_left()),
            episodes: run.episode_total(|row| row.episodes),
            faults: 0,
            usage: run.usage,
        }
    }
}

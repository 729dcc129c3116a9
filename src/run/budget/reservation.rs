//! The part of the budget that one request holds while it is in flight.

use super::Ledger;
use super::account::Hold;
use super::state::State;
use crate::model::Meter;
use crate::results::{Attempt, By, Usage};
use crate::run::journal::EpisodeId;

/// Who asks, and how much.
#[derive(Debug, Clone, Copy)]
pub struct Purchase {
    pub episode: EpisodeId,
    pub by: By,
    pub prompt_bytes: u64,
}

/// Holds budget for the current try of a request. Dropping it gives that back.
pub struct Reservation<'a> {
    ledger: &'a Ledger,
    purchase: Purchase,
    hold: Option<Hold>,
    is_sent: bool,
}

impl<'a> Reservation<'a> {
    /// It holds nothing yet.
    pub fn new(ledger: &'a Ledger, purchase: Purchase) -> Self {
        Self {
            ledger,
            purchase,
            hold: None,
            is_sent: false,
        }
    }

    /// Reserves if there is room now. If there never will be, the ledger stops.
    pub fn try_reserve(&mut self) -> bool {
        let Purchase { episode, by, .. } = self.purchase;
        let mut state = self.ledger.state();
        let has_room = !self.ledger.stop_if_exhausted(&state) && state.has_room();
        if has_room {
            self.hold = state.hold(episode.row, by, self.purchase.prompt_bytes);
        }
        has_room
    }

    pub fn answered(mut self, attempt: &Attempt) {
        let Purchase {
            episode,
            by,
            prompt_bytes,
        } = self.purchase;
        self.end(|state, seconds| state.count_reply(episode, by, attempt, prompt_bytes, seconds));
    }

    /// `count` is given the seconds that the try took.
    fn end(&mut self, count: impl FnOnce(&mut State, Option<f64>)) {
        let Purchase { episode, by, .. } = self.purchase;
        let (mut state, hold) = (self.ledger.state(), self.hold.take());
        let seconds = hold.map(|hold| state.now() - hold.start);
        count(&mut state, seconds);
        if let Some(hold) = hold {
            state.release(episode.row, by, hold);
        }
        self.is_sent = false;
        // A reply that was far costlier than its reserve takes the other reservations with it.
        // Requests cannot run out that way, and a run may end on its last one.
        if state.left().requests > 0.0 {
            self.ledger.stop_if_exhausted(&state);
        }
        self.ledger.changed.notify_waiters();
    }
}

impl Meter for Reservation<'_> {
    async fn reserve(&mut self) {
        let ledger = self.ledger;
        ledger.wait_for(|| self.try_reserve().then_some(())).await;
    }

    fn sending(&mut self) {
        let Purchase { episode, by, .. } = self.purchase;
        self.ledger.state().note_sent(episode.row, by, 1);
        self.is_sent = true;
    }

    fn failed(&mut self, billed: Option<Usage>) {
        let Purchase { episode, by, .. } = self.purchase;
        self.end(|state, seconds| match billed {
            Some(usage) => state.count_failure(episode.row, by, usage, seconds),
            None => state.note_sent(episode.row, by, -1),
        });
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        if self.is_sent && self.ledger.is_limited() {
            self.failed(Some(Usage::lost_request()));
        } else if self.hold.is_some() {
            self.end(|_, _| {});
        }
    }
}

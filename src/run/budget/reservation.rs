//! The part of the budget that one request holds while it is in flight.

use super::amount::Amount;
use super::books::Books;
use super::{Ledger, prompt_bytes};
use crate::episode::Question;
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

impl Purchase {
    pub fn of(episode: EpisodeId, question: &Question) -> Self {
        Self {
            episode,
            by: question.by,
            prompt_bytes: prompt_bytes(&question.messages),
        }
    }
}

/// Holds budget for the current try of a request. Dropping it gives that back.
pub struct Reservation<'a> {
    ledger: &'a Ledger,
    purchase: Purchase,
    held: Option<Amount>,
    is_sent: bool,
}

impl<'a> Reservation<'a> {
    /// It holds nothing yet.
    pub fn new(ledger: &'a Ledger, purchase: Purchase) -> Self {
        Self {
            ledger,
            purchase,
            held: None,
            is_sent: false,
        }
    }

    /// Reserves if there is room now. If there never will be, the ledger stops.
    pub fn try_reserve(&mut self) -> bool {
        if !self.ledger.is_limited {
            return true;
        }
        match self.ledger.books().hold(self.purchase) {
            Ok(held) => self.held = held,
            Err(cause) => self.ledger.stop(cause),
        }
        self.held.is_some()
    }

    pub fn answered(mut self, attempt: &Attempt) {
        let purchase = self.purchase;
        self.end(|books| books.count_reply(purchase, attempt));
    }

    /// Counts the try and releases its reserve in one step, so that no other request sees a gap.
    fn end(&mut self, count: impl FnOnce(&mut Books)) {
        let mut books = self.ledger.books();
        count(&mut books);
        self.is_sent = false;
        if let Some(held) = self.held.take() {
            books.release(held);
            self.ledger.changed.notify_waiters();
        }
    }
}

impl Meter for Reservation<'_> {
    async fn reserve(&mut self) {
        loop {
            let changed = self.ledger.changed();
            if self.try_reserve() {
                return;
            }
            changed.await;
        }
    }

    fn sending(&mut self) {
        let Purchase { episode, by, .. } = self.purchase;
        self.ledger.books().note_sent(episode.row, by, 1);
        self.is_sent = true;
    }

    fn failed(&mut self, billed: Option<Usage>) {
        let Purchase { episode, by, .. } = self.purchase;
        self.end(|books| match billed {
            Some(usage) => books.count_failure(episode.row, by, usage),
            None => books.note_sent(episode.row, by, -1),
        });
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        if self.is_sent && self.ledger.is_limited {
            self.failed(Some(Usage::lost_request()));
        } else if self.held.is_some() {
            self.end(|_| {});
        }
    }
}

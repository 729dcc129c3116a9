//! Keeps a run within its budget, however often it is resumed. `docs/reference/cost.md` gives the rules.

mod account;
mod amount;
mod books;
mod log;
mod outlook;
mod reservation;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

pub use self::amount::Amount;
use self::books::Books;
pub(super) use self::log::RequestLog;
pub use self::log::{REQUESTS_FILE, RequestEvent, RequestLine, copy_failures};
pub use self::outlook::{note_on_caps, requests_covered};
pub use self::reservation::{Purchase, Reservation};
use super::journal::{EpisodeId, Spent};
use super::options::Options;
use crate::base::{Digest, InputError, locked};
use crate::results::{Attempt, Budget, By, Episode, Message, Shard};
use crate::suite::{Job, Plan, RowIndex};

/// For text whose tokens no provider has counted. Boards and moves take more tokens than prose.
pub const BYTES_PER_TOKEN: u64 = 3;

pub struct Ledger {
    books: Mutex<Books>,
    is_limited: bool,
    changed: Notify,
    /// Cancelled when no request may start: the budget is spent, or the run has halted.
    pub stopped: CancellationToken,
    stop_cause: OnceLock<String>,
}

/// The budget provides for an episode until this is dropped.
#[derive(Default)]
pub struct Commitment(Option<(Arc<Ledger>, EpisodeId)>);

impl Drop for Commitment {
    fn drop(&mut self) {
        if let Some((ledger, episode)) = &self.0 {
            ledger.books().close(*episode);
            ledger.changed.notify_waiters();
        }
    }
}

impl Ledger {
    pub fn new(plan: &Plan, options: &Options, halt: &CancellationToken) -> Self {
        let budget = budget_of(plan, options.shard);
        Self {
            books: Mutex::new(Books::new(plan, budget, options.spent_before)),
            is_limited: budget != Budget::default(),
            changed: Notify::new(),
            stopped: halt.child_token(),
            stop_cause: OnceLock::new(),
        }
    }

    /// Why the budget allows no further request.
    pub fn stop_cause(&self) -> Option<String> {
        self.stop_cause.get().cloned()
    }

    /// All that counts against the budget.
    pub fn spent(&self) -> Amount {
        self.books().spent()
    }

    pub fn spent_on(&self, row: RowIndex) -> Amount {
        self.books().spent_on(row)
    }

    /// Ready once the budget may allow what it does not allow now.
    pub fn changed(&self) -> impl Future<Output = ()> {
        self.changed.notified()
    }

    /// Counts a reply that had no reservation, such as one from before the run was resumed.
    pub fn count_reply(&self, purchase: Purchase, attempt: &Attempt) {
        self.books().count_reply(purchase, attempt);
    }

    /// Notes that a reply which has been counted could not be saved.
    pub fn count_lost(&self, episode: EpisodeId, by: By, attempt: &Attempt) {
        self.books().count_lost(episode.row, by, attempt.usage);
    }

    /// Counts an episode that was finished before the run was resumed.
    pub fn carry_over(&self, episode: &Episode) {
        let id = EpisodeId::of(episode);
        for by in [By::Player, By::Opponent] {
            let mut conversation = Vec::new();
            for attempt in episode.attempts_by(by) {
                attempt.extend_conversation(&mut conversation);
                let purchase = Purchase {
                    episode: id,
                    by,
                    prompt_bytes: prompt_bytes(&conversation),
                };
                self.count_reply(purchase, attempt);
            }
        }
        self.books().close(id);
    }

    /// Counts the failed requests that the run's folder holds, and saves later ones there. The
    /// replies that it holds must have been counted.
    pub fn open_log(&self, folder: &Path, is_resumed: bool) -> Result<(), InputError> {
        let (log, lines) = RequestLog::open(folder, is_resumed)?;
        self.books().take_up(log, lines);
        Ok(())
    }

    /// What a row's failed requests took.
    pub fn failed(&self, row: Digest) -> Spent {
        let mut books = self.books();
        let mut failed = |by| books.account(row, by).map(|account| account.failed);
        Spent {
            player: failed(By::Player).unwrap_or_default(),
            opponent: failed(By::Opponent).unwrap_or_default(),
        }
    }

    /// The first of the episodes that the budget lets begin now.
    pub fn begin_one_of(self: &Arc<Self>, jobs: &[Job]) -> Option<(Job, Commitment)> {
        if !self.is_limited {
            return Some((*jobs.first()?, Commitment::default()));
        }
        let mut books = self.books();
        if let Some(free) = jobs.iter().find(|job| books.is_free(job.row)) {
            return Some((*free, Commitment::default()));
        }
        if self.stopped.is_cancelled() {
            return None;
        }
        let (job, id) = books.begin_one_of(jobs)?;
        Some((job, Commitment(Some((Arc::clone(self), id)))))
    }

    /// For each of some requests, whether it may go into the next wave of batches. Nothing else is
    /// sent until that wave is counted, so nothing stays reserved.
    pub fn admit_to_wave(&self, purchases: &[Purchase]) -> Vec<bool> {
        let (mut admitted, mut reservations) = (Vec::new(), Vec::new());
        for purchase in purchases {
            let reservation = reservations.push_mut(Reservation::new(self, *purchase));
            admitted.push(reservation.try_reserve());
        }
        admitted
    }

    fn stop(&self, cause: String) {
        self.stop_cause.get_or_init(|| cause);
        self.stopped.cancel();
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        locked(&self.books)
    }
}

/// A shard gets its even share of the budget. A plan that can buy nothing needs none.
fn budget_of(plan: &Plan, shard: Option<Shard>) -> Budget {
    match shard {
        _ if plan.models.is_empty() => Budget::default(),
        Some(shard) => share_of(plan.record.budget, shard),
        None => plan.record.budget,
    }
}

fn share_of(mut budget: Budget, shard: Shard) -> Budget {
    let (index, count) = (u64::from(shard.index), u64::from(shard.count));
    let share = |whole: u64| whole / count + u64::from(index <= whole % count);
    budget.requests = budget.requests.map(share);
    budget.tokens = budget.tokens.map(share);
    budget.usd = budget.usd.map(|usd| usd / count as f64);
    budget
}

pub fn prompt_bytes(messages: &[Message]) -> u64 {
    messages.iter().map(|it| it.content.len() as u64).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shares_of_a_budget_add_up_to_it() {
        let budget = Budget {
            requests: Some(10),
            ..Budget::default()
        };
        let share = |index| share_of(budget, Shard { index, count: 4 }).requests;
        assert_eq!([1, 2, 3, 4].map(share), [3, 3, 2, 2].map(Some));
    }
}

//! Keeps a run within its budget, however often it is resumed. `docs/reference/cost.md` gives the rules.

mod account;
mod amount;
mod episodes;
mod log;
mod reservation;
mod state;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, OnceLock};

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

pub(super) use self::log::RequestLog;
pub use self::log::{Line as RequestLine, REQUESTS_FILE, copy_failures};
pub use self::reservation::{Purchase, Reservation};
use self::state::State;
use super::journal::{EpisodeId, Spent};
use crate::base::{Digest, InputError, locked};
use crate::results::{Attempt, Budget, By, Episode, Message, Shard};
use crate::suite::Plan;

/// For a reply whose provider reports no tokens.
pub const CHARACTERS_PER_TOKEN: u64 = 3;

pub struct Ledger {
    state: Mutex<State>,
    changed: Notify,
    /// Cancelled when no request may start: the budget is spent, or the run has halted.
    pub stopped: CancellationToken,
    stop_cause: OnceLock<String>,
}

/// An episode that is being played, and that the budget provides for until this is dropped.
pub struct Commitment<'a>(&'a Ledger, EpisodeId);

impl Commitment<'_> {
    pub fn finished(self) {
        self.0.finish(self.1);
    }
}

impl Drop for Commitment<'_> {
    fn drop(&mut self) {
        self.0.state().episodes.pause(self.1);
        self.0.changed.notify_waiters();
    }
}

impl Ledger {
    pub fn new(plan: &Plan, shard: Option<Shard>, halt: &CancellationToken) -> Self {
        let budget = match plan.models.is_empty() {
            true => Budget::default(),
            false => share_of(plan.record.budget, shard),
        };
        Self {
            state: Mutex::new(State::new(plan, budget)),
            changed: Notify::new(),
            stopped: halt.child_token(),
            stop_cause: OnceLock::new(),
        }
    }

    pub fn is_limited(&self) -> bool {
        self.state().is_limited()
    }

    /// Why the budget allows no further request.
    pub fn stop_cause(&self) -> Option<String> {
        self.stop_cause.get().cloned()
    }

    /// Counts a reply that had no reservation, such as one from before the run was resumed.
    pub fn count_reply(&self, episode: EpisodeId, by: By, attempt: &Attempt, prompt_bytes: u64) {
        (self.state()).count_reply(episode, by, attempt, prompt_bytes, None);
    }

    /// Counts an episode that was finished before the run was resumed.
    pub fn carry_over(&self, episode: &Episode) {
        let id = EpisodeId::of(episode);
        for by in [By::Player, By::Opponent] {
            let mut conversation = Vec::new();
            for attempt in episode.attempts_by(by) {
                attempt.extend_conversation(&mut conversation);
                self.count_reply(id, by, attempt, prompt_bytes(&conversation));
            }
        }
        self.finish(id);
    }

    /// Counts the failed requests that the run's folder holds, and saves later ones there. The
    /// replies that it holds must have been counted.
    pub fn open_log(&self, folder: &Path, is_resumed: bool) -> Result<(), InputError> {
        let (log, lines) = RequestLog::open(folder, is_resumed)?;
        self.state().take_up(log, lines);
        Ok(())
    }

    /// What a row's failed requests took.
    pub fn failed(&self, row: Digest) -> Spent {
        let mut state = self.state();
        let [player, opponent] = [By::Player, By::Opponent]
            .map(|by| (state.account(row, by).map(|it| it.failed)).unwrap_or_default());
        Spent { player, opponent }
    }

    /// Waits until one of the episodes may begin, and gives its place. Earlier ones are preferred.
    /// There is no wait, and no commitment, for a control, with no budget, or once it is spent.
    pub async fn begin_one_of(&self, waiting: &[EpisodeId]) -> (usize, Option<Commitment<'_>>) {
        let with_rows: Option<Vec<_>> = {
            let state = self.state();
            let with_row = |id: &EpisodeId| Some((*id, *state.rows.get(&id.row)?));
            (state.is_limited()).then(|| waiting.iter().map(with_row).collect::<Option<_>>())
        }
        .flatten();
        let Some(with_rows) = with_rows else {
            return (0, None);
        };
        let begun = self.wait_for(|| {
            let mut state = self.state();
            let (left, costs) = (state.left(), state.request_costs());
            state.episodes.begin_one_of(&with_rows, left, &costs)
        });
        let place = self.stopped.run_until_cancelled(begun).await;
        let commitment = place.map(|place| Commitment(self, waiting[place]));
        (place.unwrap_or(0), commitment)
    }

    /// For each of some requests, whether it may go into the next wave of batches. Nothing else is
    /// sent until that wave is counted, so nothing stays reserved.
    pub fn admit_to_wave(&self, purchases: &[Purchase]) -> Vec<bool> {
        if !self.is_limited() {
            return vec![true; purchases.len()];
        }
        let finishable = {
            let state = self.state();
            let with_row = |it: &Purchase| (it.episode, state.rows[&it.episode.row]);
            let waiting: Vec<_> = purchases.iter().map(with_row).collect();
            (state.episodes).finishable(&waiting, state.left(), &state.request_costs())
        };
        let (mut admitted, mut held) = (vec![false; purchases.len()], Vec::new());
        for place in finishable {
            let mut reservation = Reservation::new(self, purchases[place]);
            admitted[place] = reservation.try_reserve();
            held.push(reservation);
        }
        admitted
    }

    /// Waits for as long as older episodes need all that is left.
    pub async fn wait_for_turn(&self, episode: EpisodeId) {
        let turn = self.wait_for(|| {
            let state = self.state();
            let may_go_on =
                || (state.episodes).may_go_on(episode, state.left(), &state.request_costs());
            (!state.is_limited() || may_go_on()).then_some(())
        });
        self.stopped.run_until_cancelled(turn).await;
    }

    fn finish(&self, episode: EpisodeId) {
        let mut state = self.state();
        if let Some(&row) = state.rows.get(&episode.row) {
            state.episodes.finish(episode, row);
        }
    }

    fn stop_if_exhausted(&self, state: &State) -> bool {
        if let Some(cause) = state.exhausted() {
            self.stop_cause.get_or_init(|| cause);
            self.stopped.cancel();
        }
        self.stop_cause.get().is_some()
    }

    /// Tries again after each change in the ledger.
    async fn wait_for<T>(&self, mut attempt: impl FnMut() -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(result) = attempt() {
                return result;
            }
            changed.await;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }
}

/// A shard gets its even share of the budget.
fn share_of(mut budget: Budget, shard: Option<Shard>) -> Budget {
    if let Some(Shard { index, count }) = shard {
        let (index, count) = (u64::from(index), u64::from(count));
        let share = |whole: u64| whole / count + u64::from(index <= whole % count);
        budget.requests = budget.requests.map(share);
        budget.tokens = budget.tokens.map(share);
        budget.usd = budget.usd.map(|usd| usd / count as f64);
    }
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
        let share = |index| share_of(budget, Some(Shard { index, count: 4 })).requests;
        assert_eq!([1, 2, 3, 4].map(share), [3, 3, 2, 2].map(Some));
    }
}

//! The ledger's figures: an account for each model of each row, and the unfinished episodes.

use std::collections::HashMap;
use std::time::Instant;

use super::CHARACTERS_PER_TOKEN;
use super::account::{Account, Hold};
use super::amount::Amount;
use super::episodes::{Episodes, Length, RequestCost};
use super::log::{Entry, Line, RequestLog};
use crate::base::Digest;
use crate::base::text::counted;
use crate::results::{Attempt, Budget, By, Usage};
use crate::run::journal::{EpisodeId, planned_row_id};
use crate::suite::{ModelSeat, Plan};

const SIDES: [By; 2] = [By::Player, By::Opponent];

pub struct State {
    /// It has no limit if nothing can be bought.
    pub budget: Budget,
    /// The places of the plan's rows that have a model on either side.
    pub rows: HashMap<Digest, usize>,
    /// The player's and the opponent's, for each row of the plan.
    accounts: Vec<[Option<Account>; 2]>,
    pub episodes: Episodes,
    has_unknown_cost: bool,
    log: Option<RequestLog>,
    clock: Instant,
}

impl State {
    pub fn new(plan: &Plan, budget: Budget) -> Self {
        let (mut rows, mut accounts, mut lengths) = (HashMap::new(), Vec::new(), Vec::new());
        for (place, row) in plan.rows.iter().enumerate() {
            let task = &plan.tasks[row.task];
            let account = |seat: &ModelSeat| Account::new(plan, seat.model);
            let sides = [row.player.as_ref(), plan.opponent_of(row)].map(|seat| seat.map(account));
            let record = &plan.record.tasks[row.task];
            let seats = plan.seats_of(row);
            let votes = seats.map(|seat| record.options_of(seat.prompt.name()).votes);
            let requests_per_move: u32 = votes.sum();
            if requests_per_move > 0 {
                rows.insert(planned_row_id(row), place);
            }
            accounts.push(sides);
            lengths.push(Length::new(task.first_move_estimate(), requests_per_move));
        }
        Self {
            budget,
            rows,
            accounts,
            episodes: Episodes::new(lengths),
            has_unknown_cost: false,
            log: None,
            clock: Instant::now(),
        }
    }

    pub fn is_limited(&self) -> bool {
        self.budget != Budget::default()
    }

    pub fn account(&mut self, row: Digest, by: By) -> Option<&mut Account> {
        self.accounts[*self.rows.get(&row)?][usize::from(by == By::Opponent)].as_mut()
    }

    fn accounts(&self) -> impl Iterator<Item = &Account> {
        self.accounts.iter().flatten().flatten()
    }

    fn spent(&self) -> Amount {
        self.accounts().map(Account::spent).sum()
    }

    pub fn left(&self) -> Amount {
        Amount::limit_of(self.budget) - self.spent()
    }

    pub fn now(&self) -> f64 {
        self.clock.elapsed().as_secs_f64()
    }

    /// Whether the budget would outlast the requests in flight. The new one is not counted, which
    /// is why a run can pass its budget by one reply.
    pub fn has_room(&self) -> bool {
        let now = self.now();
        let at_risk = self.accounts().map(|account| account.at_risk(now));
        !self.is_limited() || at_risk.sum::<Amount>().is_below(self.left())
    }

    /// Why no further request may start.
    pub fn exhausted(&self) -> Option<String> {
        if self.budget.usd.is_some() && self.has_unknown_cost {
            return Some(
                "a reply came with no usage or cost, so the budget in dollars cannot be kept; \
                 give the model a `price`, or give the budget in `requests`"
                    .to_owned(),
            );
        }
        let spent = self.is_limited().then(|| self.spent())?;
        let limit = spent.uses_up(self.budget)?;
        let unreported: u64 = self.accounts().map(|account| account.unreported).sum();
        let note = match unreported {
            0 => String::new(),
            _ => format!(
                ", counting {} that reported no usage and may have been billed",
                counted(unreported, "request")
            ),
        };
        Some(format!(
            "the budget of {limit} is spent{note}; raise `budget` in the suite to go on"
        ))
    }

    /// For each row of the plan. A row with no reply yet is taken to cost what its model's others do.
    pub fn request_costs(&self) -> Vec<RequestCost> {
        let mut of_model = HashMap::new();
        of_model.extend((self.accounts()).filter_map(|it| Some((it.model, it.mean()?))));
        let cost = |sides: &[Option<Account>; 2]| {
            let share = 1.0 / sides.iter().flatten().count().max(1) as f64;
            let mut cost = RequestCost::default();
            for account in sides.iter().flatten() {
                let mean = account.mean().or(of_model.get(&account.model).copied());
                let mean = mean.unwrap_or_default().one_request();
                cost.likely = cost.likely + mean * share;
                cost.cautious = cost.cautious + (mean * account.doubt()).one_request() * share;
                cost.reserve = cost.reserve.max(account.reserve());
            }
            cost
        };
        self.accounts.iter().map(cost).collect()
    }

    pub fn hold(&mut self, row: Digest, by: By, prompt_bytes: u64) -> Option<Hold> {
        let now = self.now();
        let account = self.account(row, by)?;
        account.prompt_tokens = (prompt_bytes / CHARACTERS_PER_TOKEN) as f64;
        Some(account.hold(now))
    }

    pub fn release(&mut self, row: Digest, by: By, hold: Hold) {
        if let Some(account) = self.account(row, by) {
            account.release(hold);
        }
        self.lend(row, by);
    }

    /// Tells the other rows of an account's model or pool what it reserves.
    fn lend(&mut self, row: Digest, by: By) -> Option<()> {
        self.is_limited().then_some(())?;
        let lender = self.account(row, by)?;
        let (pool, tokens) = (lender.pool, lender.tokens_to_lend()?);
        let accounts = self.accounts.iter_mut().flatten().flatten();
        (accounts.filter(|it| it.pool == pool)).for_each(|it| it.borrow_reserve(tokens));
        Some(())
    }

    pub fn count_reply(
        &mut self,
        id: EpisodeId,
        by: By,
        attempt: &Attempt,
        prompt_bytes: u64,
        seconds: Option<f64>,
    ) {
        let usage = attempt.usage;
        if usage.requests == 0 {
            return;
        }
        // An error that is taken as a rejected reply seldom reports its usage.
        let is_empty = attempt.reply.is_empty() && attempt.reasoning.is_none();
        let is_error = attempt.malformed || (attempt.truncated && is_empty);
        let is_error = is_error || attempt.refusal.is_some();
        let from_text = || {
            let reply_bytes =
                attempt.reply.len() + attempt.reasoning.as_ref().map_or(0, String::len);
            let bytes = prompt_bytes.saturating_add(reply_bytes as u64);
            (!is_error || usage.usd.is_some()).then_some(bytes / CHARACTERS_PER_TOKEN)
        };
        self.has_unknown_cost |= usage.usd.is_none() && !is_error;
        let cost = self.cost(usage.tokens().or_else(from_text), usage.usd);
        self.count(id.row, by, cost, seconds);
        if self.is_limited() {
            self.episodes.count_request(id);
        }
    }

    /// Counts a request that failed and may have been billed, and saves it.
    pub fn count_failure(&mut self, row: Digest, by: By, usage: Usage, seconds: Option<f64>) {
        // A stream that broke reports the one token of its first event at most.
        let tokens = match usage.output_tokens {
            Some(0..=1) => None,
            Some(_) => usage.tokens(),
            None => usage.usd.map(|_| 0),
        };
        self.count(row, by, self.cost(tokens, usage.usd), seconds);
        if let Some(account) = self.account(row, by) {
            account.failed += usage;
        }
        self.save(row, by, Entry::Failed(usage));
    }

    /// Notes that so many requests were sent, if the budget needs to know.
    pub fn note_sent(&mut self, row: Digest, by: By, count: i64) {
        if self.is_limited() {
            self.save(row, by, Entry::Sent(count));
        }
    }

    /// Counts the lines of an earlier process, whose replies have been counted, and goes on writing.
    pub fn take_up(&mut self, log: RequestLog, lines: Vec<Line>) {
        let mut sent = HashMap::<_, i64>::new();
        for Line { row, by, event } in lines {
            match event {
                Entry::Sent(count) => {
                    let sum = sent.entry((row, by == By::Opponent)).or_default();
                    *sum = sum.saturating_add(count);
                }
                Entry::Failed(usage) => self.count_failure(row, by, usage, None),
            }
        }
        // The resumed run may try again, perhaps with a `price` that it lacked.
        self.has_unknown_cost = false;
        self.log = Some(log);
        let rows: Vec<_> = (self.rows.keys().copied().filter(|_| self.is_limited())).collect();
        for (row, by) in rows.into_iter().flat_map(|row| SIDES.map(|by| (row, by))) {
            let known = self.account(row, by).map_or(0, |it| it.requests()) as i64;
            let sent = sent.get(&(row, by == By::Opponent)).copied().unwrap_or(0);
            if sent < known {
                self.note_sent(row, by, known - sent.max(0));
            }
            // These were in flight when the process ended.
            (known..sent).for_each(|_| self.count_failure(row, by, Usage::lost_request(), None));
        }
    }

    fn cost(&self, tokens: Option<u64>, usd: Option<f64>) -> Option<Amount> {
        Some(Amount {
            requests: 1.0,
            tokens: tokens? as f64,
            usd: usd.or(self.budget.usd.is_none().then_some(0.0))?,
        })
    }

    fn count(&mut self, row: Digest, by: By, cost: Option<Amount>, seconds: Option<f64>) {
        if let Some(account) = self.account(row, by) {
            account.count(cost, seconds);
        }
        self.lend(row, by);
    }

    fn save(&mut self, row: Digest, by: By, event: Entry) {
        if let Some(log) = &mut self.log {
            log.append(&Line { row, by, event });
        }
    }
}

impl Usage {
    /// A request that was sent, and whose end nobody saw.
    pub(super) fn lost_request() -> Self {
        Self {
            failed: 1,
            input_tokens: None,
            output_tokens: None,
            usd: None,
            ..Self::default()
        }
    }
}

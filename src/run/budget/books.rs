//! The ledger's figures: an account for each model of each row, and the episodes under way.

use std::collections::HashMap;

use super::BYTES_PER_TOKEN;
use super::account::Account;
use super::amount::Amount;
use super::log::{RequestEvent, RequestLine, RequestLog};
use super::reservation::Purchase;
use crate::base::Digest;
use crate::base::text::counted;
use crate::results::{Attempt, Budget, By, Usage};
use crate::run::journal::{EpisodeId, planned_row_id};
use crate::suite::{Job, ModelSeat, Plan, PlannedRow, RowIndex};

pub struct Books {
    budget: Budget,
    spent_before: Amount,
    /// In the plan's order.
    rows: Vec<RowBooks>,
    places: HashMap<Digest, RowIndex>,
    /// What is held for the requests in flight.
    held: Amount,
    /// The requests that each unfinished episode has made.
    requests_made: HashMap<EpisodeId, u64>,
    /// The requests that each episode under way is still expected to make.
    open: HashMap<EpisodeId, u64>,
    has_unknown_cost: bool,
    log: Option<RequestLog>,
}

struct RowBooks {
    id: Digest,
    /// The player's and the opponent's.
    accounts: [Option<Account>; 2],
    /// The requests that a long episode takes.
    episode_length: u64,
    /// Its episodes under way, and the requests that they are still expected to make.
    open: u64,
    promised: u64,
}

impl RowBooks {
    fn new(plan: &Plan, row: &PlannedRow) -> Self {
        let account = |seat: &ModelSeat| Account::new(plan, seat.model);
        let record = &plan.record.tasks[row.task];
        let seats = plan.seats_of(row);
        let votes: u32 = seats
            .map(|it| record.options_of(it.prompt.name()).votes)
            .sum();
        let moves = plan.tasks[row.task].first_move_estimate();
        // Games that all run a little over would all be left unfinished, so this errs on the long side.
        let for_rejections = moves.likely / 2;
        let attempts = moves.most.min(2 * moves.likely) + for_rejections;
        Self {
            id: planned_row_id(row),
            accounts: [row.player.as_ref(), plan.opponent_of(row)].map(|seat| seat.map(account)),
            episode_length: u64::from(votes) * u64::from(attempts),
            open: 0,
            promised: 0,
        }
    }

    /// The largest of a figure over its accounts.
    fn most(&self, figure: impl Fn(&Account) -> Amount) -> Amount {
        let figures = self.accounts.iter().flatten().map(figure);
        figures.fold(Amount::default(), Amount::max)
    }

    /// Until a reply tells better, a request is expected to cost what it needs in order to start.
    fn expected_cost(&self, requests: u64) -> Amount {
        self.most(|account| account.mean().unwrap_or(account.needed_to_start())) * requests as f64
    }
}

impl Books {
    pub fn new(plan: &Plan, budget: Budget, spent_before: Amount) -> Self {
        let rows: Vec<_> = plan.rows.iter().map(|it| RowBooks::new(plan, it)).collect();
        Self {
            budget,
            spent_before,
            places: RowIndex::enumerate(&rows)
                .map(|(place, row)| (row.id, place))
                .collect(),
            rows,
            held: Amount::default(),
            requests_made: HashMap::new(),
            open: HashMap::new(),
            has_unknown_cost: false,
            log: None,
        }
    }

    fn is_limited(&self) -> bool {
        self.budget != Budget::default()
    }

    /// Whether no model plays in the row.
    pub fn is_free(&self, row: RowIndex) -> bool {
        self.rows[row].accounts.iter().all(Option::is_none)
    }

    pub fn account(&mut self, row: Digest, by: By) -> Option<&mut Account> {
        self.rows[*self.places.get(&row)?].accounts[usize::from(by == By::Opponent)].as_mut()
    }

    fn accounts(&self) -> impl Iterator<Item = &Account> {
        self.rows.iter().flat_map(|row| &row.accounts).flatten()
    }

    pub fn spent(&self) -> Amount {
        self.spent_before + self.accounts().map(Account::spent).sum()
    }

    pub fn spent_on(&self, row: RowIndex) -> Amount {
        let accounts = self.rows[row].accounts.iter().flatten();
        accounts.map(Account::spent).sum()
    }

    fn left(&self) -> Amount {
        Amount::limit_of(self.budget) - self.spent()
    }

    /// Begins the first episode that what is left can finish, beside those under way. A row's first
    /// episode is spared that test, since it takes a reply to know what the row costs. If nothing
    /// is under way, the shortest episode gets the rest: its replies are kept in any case.
    pub fn begin_one_of(&mut self, jobs: &[Job]) -> Option<(Job, EpisodeId)> {
        let id =
            |job: &Job| EpisodeId::new(self.rows[job.row].id, job.case_index, job.round.number);
        let requests = |job: &Job| {
            let made = self.requests_made.get(&id(job)).copied().unwrap_or(0);
            let length = self.rows[job.row].episode_length;
            length.saturating_sub(made).max(1)
        };
        let (mut promised, mut reserves) = (Amount::default(), Amount::default());
        for row in self.rows.iter().filter(|row| row.open > 0) {
            promised = promised + row.expected_cost(row.promised);
            reserves = reserves + row.most(Account::reserve) * row.open as f64;
        }
        let left = self.left();
        let fits = |job: &&Job| {
            let row = &self.rows[job.row];
            let mut own = row.expected_cost(requests(job));
            if row.open == 0 && row.accounts.iter().flatten().any(|it| it.mean().is_none()) {
                own = Amount {
                    requests: own.requests,
                    ..Amount::default()
                };
            }
            let can_send = reserves.leaves_room(row.most(Account::needed_to_start), left);
            can_send && promised.leaves_room(own, left)
        };
        let shortest = || jobs.iter().min_by_key(|job| requests(job));
        let job = match jobs.iter().find(fits) {
            None if self.open.is_empty() => shortest()?,
            fitting => fitting?,
        };
        let (id, requests) = (id(job), requests(job));
        self.open.insert(id, requests);
        self.rows[job.row].open += 1;
        self.rows[job.row].promised += requests;
        Some((*job, id))
    }

    /// Notes that an episode will make no more requests.
    pub fn close(&mut self, episode: EpisodeId) {
        self.requests_made.remove(&episode);
        if let Some(expected) = self.open.remove(&episode) {
            let row = &mut self.rows[self.places[&episode.row]];
            row.open -= 1;
            row.promised -= expected;
        }
    }

    /// Holds the reserve for a request, if there is room for it now. If there never will be, the
    /// error says why.
    pub fn hold(&mut self, purchase: Purchase) -> Result<Option<Amount>, String> {
        if self.budget.usd.is_some() && self.has_unknown_cost {
            return Err(
                "a reply came with no usage or cost, so the budget in dollars cannot be \
                        kept; give the model a `price`, or give the budget in `requests`"
                    .to_owned(),
            );
        }
        let Some(account) = self.account(purchase.episode.row, purchase.by) else {
            return Ok(Some(Amount::default()));
        };
        // No token is shorter than a byte.
        account.note_prompt(purchase.prompt_bytes);
        let (reserve, needed) = (account.reserve(), account.needed_to_start());
        if self.held.leaves_room(needed, self.left()) {
            self.held = self.held + reserve;
            Ok(Some(reserve))
        } else if self.held.requests > 0.0 {
            Ok(None)
        } else {
            Err(self.why_spent(needed))
        }
    }

    pub fn release(&mut self, reserve: Amount) {
        self.held = self.held - reserve;
        if self.held.requests == 0.0 {
            // Rounding errors must not pile up.
            self.held = Amount::default();
        }
    }

    fn why_spent(&self, needed: Amount) -> String {
        let spent = self.spent();
        let mut cause = match spent.uses_up(self.budget) {
            Some(limit) => format!("the budget of {limit} is spent"),
            None => format!(
                "what is left of the budget of {} would not cover a reply as long as the token cap",
                (spent + needed).uses_up(self.budget).unwrap_or_default()
            ),
        };
        let unreported: u64 = self.accounts().map(|account| account.unreported).sum();
        if unreported > 0 {
            let requests = counted(unreported, "request");
            cause +=
                &format!(", counting {requests} that reported no usage and may have been billed");
        }
        if self.spent_before.requests > 0.0 {
            cause += ", counting the earlier passes of --watch";
        }
        cause + "; raise `budget` in the suite to go on"
    }

    pub fn count_reply(&mut self, purchase: Purchase, attempt: &Attempt) {
        let (Purchase { episode, by, .. }, usage) = (purchase, attempt.usage);
        if usage.requests == 0 {
            return;
        }
        // An error that is taken as a rejected reply seldom reports its usage.
        let is_empty = attempt.reply.is_empty() && attempt.reasoning.is_none();
        let is_error =
            attempt.malformed || attempt.refusal.is_some() || (attempt.truncated && is_empty);
        let mut tokens = usage.tokens();
        if tokens.is_none() && (!is_error || usage.usd.is_some()) {
            let reply = attempt.reply.len() + attempt.reasoning.as_ref().map_or(0, String::len);
            let bytes = purchase.prompt_bytes.saturating_add(reply as u64);
            tokens = Some(bytes / BYTES_PER_TOKEN);
        }
        self.has_unknown_cost |= usage.usd.is_none() && !is_error;
        let cost = self.cost(tokens, usage.usd);
        if let Some(account) = self.account(episode.row, by) {
            account.note_prompt(usage.input_tokens.unwrap_or(0));
            account.count(cost);
        }
        if self.is_limited() {
            *self.requests_made.entry(episode).or_default() += 1;
        }
        if let Some(expected) = self.open.get_mut(&episode).filter(|it| **it > 1) {
            *expected -= 1;
            self.rows[self.places[&episode.row]].promised -= 1;
        }
    }

    /// Counts a request that failed and may have been billed, and saves it.
    pub fn count_failure(&mut self, row: Digest, by: By, usage: Usage) {
        // A stream that broke reports the one token of its first event at most.
        let tokens = match usage.output_tokens {
            Some(0..=1) => None,
            Some(_) => usage.tokens(),
            None => usage.usd.map(|_| 0),
        };
        let cost = self.cost(tokens, usage.usd);
        if let Some(account) = self.account(row, by) {
            account.count(cost);
            account.failed += usage;
        }
        self.save(row, by, RequestEvent::Failed(usage));
    }

    /// A reply that could not be saved stays in the run's usage, as a failed request.
    pub fn count_lost(&mut self, row: Digest, by: By, usage: Usage) {
        let failed = Usage {
            requests: 0,
            failed: usage.requests,
            ..usage
        };
        if let Some(account) = self.account(row, by) {
            account.failed += failed;
        }
        self.save(row, by, RequestEvent::Failed(failed));
    }

    /// Notes that so many requests were sent, if the budget needs to know.
    pub fn note_sent(&mut self, row: Digest, by: By, count: i64) {
        if self.is_limited() {
            self.save(row, by, RequestEvent::Sent(count));
        }
    }

    /// Counts the lines of an earlier process, whose replies have been counted, and goes on writing.
    pub fn take_up(&mut self, log: RequestLog, lines: Vec<RequestLine>) {
        let mut sent = HashMap::<_, i64>::new();
        for RequestLine { row, by, event } in lines {
            match event {
                RequestEvent::Sent(count) => {
                    let sum = sent.entry((row, by == By::Opponent)).or_default();
                    *sum = sum.saturating_add(count);
                }
                RequestEvent::Failed(usage) => self.count_failure(row, by, usage),
            }
        }
        // The resumed run may try again, perhaps with a `price` that it lacked.
        self.has_unknown_cost = false;
        self.log = Some(log);
        if !self.is_limited() {
            return;
        }
        for row in Vec::from_iter(self.rows.iter().map(|row| row.id)) {
            for by in [By::Player, By::Opponent] {
                let known = self.account(row, by).map_or(0, |it| it.requests()) as i64;
                let sent = sent.get(&(row, by == By::Opponent)).copied().unwrap_or(0);
                if sent < known {
                    self.note_sent(row, by, known - sent.max(0));
                }
                // These were in flight when the process ended.
                for _ in known..sent {
                    self.count_failure(row, by, Usage::lost_request());
                }
            }
        }
    }

    fn cost(&self, tokens: Option<u64>, usd: Option<f64>) -> Option<Amount> {
        Some(Amount {
            requests: 1.0,
            tokens: tokens? as f64,
            usd: usd.or(self.budget.usd.is_none().then_some(0.0))?,
        })
    }

    fn save(&mut self, row: Digest, by: By, event: RequestEvent) {
        if let Some(log) = &mut self.log {
            log.append(&RequestLine { row, by, event });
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

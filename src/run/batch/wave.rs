//! One wave: a batch for each model that has requests queued, from its creation to its replies.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use chrono::Utc;
use futures_util::future::join_all;
use tokio::time::sleep;

use super::journal::{BatchedRequest, Entry, OpenBatch, PlannedBatch, RequestId};
use super::{BatchModel, Batches};
use crate::base::text::{counted, one_line};
use crate::base::{Digest, locked};
use crate::model::{Batch, Collected, Meter, Outcome, RequestError, Search};
use crate::results::Attempt;
use crate::run::budget::Reservation;
use crate::run::error::EpisodeError;
use crate::run::events::Event;
use crate::run::journal::{EpisodeId, JournalLine};
use crate::run::models::Models;
use crate::run::recorder::Recorder;
use crate::run::steps::Step;

/// Between these, a batch is polled after a quarter of the time that it has been waited for.
const MIN_POLL_INTERVAL: Duration = Duration::from_millis(100);
const MAX_POLL_INTERVAL: Duration = Duration::from_secs(60);

pub struct Wave<'a> {
    pub batches: &'a Batches,
    pub models: &'a Models,
    pub recorder: &'a Recorder,
}

impl Wave<'_> {
    /// Sends what the `waiting` episodes have queued, and collects it. Tells whether they can go on.
    pub async fn send(&self, waiting: &HashSet<EpisodeId>) -> bool {
        let mut batches = Vec::new();
        for model in self.batches.models.iter().flatten() {
            let mut requests = std::mem::take(&mut *locked(&model.queue)).requests;
            requests.retain(|(request, _)| waiting.contains(&request.id.0));
            batches.push((model, requests));
        }
        if !self.fit_budget(&mut batches) {
            return false;
        }
        batches.retain(|(_, requests)| !requests.is_empty());
        let submit = |(model, requests)| self.submit(model, requests);
        let submitted = join_all(batches.into_iter().map(submit)).await;
        if submitted.iter().any(Result::is_err) {
            false
        } else if self.batches.no_wait {
            self.batches.journal.open_batches().is_empty()
        } else {
            self.collect().await
        }
    }

    /// Collects the open batches, and tells whether none is left. Until then no episode may be
    /// played, since it would ask again for what they hold.
    pub async fn collect(&self) -> bool {
        let collect = |batch: OpenBatch| async move {
            if let Err(cause) = self.follow(&batch).await {
                let file = self.batches.journal.path().display();
                self.recorder.stopped(format!(
                    "{}: a batch cannot be collected: {cause}. If it is gone for good, delete {file} \
                     to buy the replies that are missing again",
                    one_line(&batch.planned.player)
                ));
            }
        };
        let open = self.batches.journal.open_batches();
        let collected = join_all(open.into_iter().map(collect));
        self.recorder.halt.run_until_cancelled(collected).await;
        self.batches.journal.open_batches().is_empty()
    }

    /// Leaves in the batches what the budget allows. False if it allows none of their requests.
    fn fit_budget(&self, batches: &mut [(&BatchModel, Vec<(BatchedRequest, String)>)]) -> bool {
        // The models take turns, so that a short budget is not spent on the first alone.
        let longest = batches.iter().map(|(_, requests)| requests.len()).max();
        let in_turn = (0..longest.unwrap_or(0)).flat_map(|place| {
            batches
                .iter()
                .filter_map(move |(_, requests)| requests.get(place))
        });
        let requests: Vec<&BatchedRequest> = in_turn.map(|(request, _)| request).collect();
        let purchases: Vec<_> = requests.iter().map(|request| request.purchase()).collect();
        let verdicts = self.models.ledger.admit_to_wave(&purchases);
        let mut admitted = HashSet::new();
        for (request, is_admitted) in requests.iter().zip(verdicts) {
            if is_admitted {
                admitted.insert(request.id);
            }
        }
        for (_, requests) in batches {
            requests.retain(|(request, _)| admitted.contains(&request.id));
        }
        purchases.is_empty() || !admitted.is_empty()
    }

    async fn submit(
        &self,
        model: &BatchModel,
        requests: Vec<(BatchedRequest, String)>,
    ) -> Result<(), EpisodeError> {
        let (requests, bodies): (Vec<_>, Vec<_>) = requests.into_iter().unzip();
        let (tag, count) = (new_tag(), counted(requests.len(), "request"));
        let prepared =
            (self.recorder.halt).run_until_cancelled(model.client.prepare(&tag, &bodies));
        let creation = match prepared.await.ok_or(EpisodeError::RunStopped)? {
            Ok(creation) => creation,
            Err(cause) => {
                model.stop.get_or_init(|| cause);
                return Ok(());
            }
        };
        drop(bodies);
        let planned = PlannedBatch {
            tag: tag.clone(),
            player: model.player.clone(),
            time: Utc::now().timestamp(),
            requests,
        };
        self.write(Entry::Planned(Arc::new(planned))).await?;
        // An interruption waits for this call, so that the batch's id is saved.
        match model.client.create(&creation).await {
            Ok(Some(id)) => {
                self.note(model, format!("sent {count} as the batch {id}"));
                self.write(Entry::Created { tag, id }).await
            }
            Ok(None) => Ok(()),
            Err(cause) => {
                model.stop.get_or_init(|| cause);
                self.close(tag, Vec::new(), false).await
            }
        }
    }

    /// Waits for a batch, unless the run does not wait, and records its results. If the folder
    /// cannot be written, the recorder has stopped the run, and the batch stays open.
    async fn follow(&self, OpenBatch { planned, id }: &OpenBatch) -> Result<(), String> {
        let mut models = self.batches.models.iter().flatten();
        let model = (models.find(|model| model.player == planned.player))
            .ok_or("the suite has no such model")?;
        let id = match id {
            Some(id) => Some(id.clone()),
            None => self.find(model, planned).await?,
        };
        let Some(id) = id else { return Ok(()) };
        let Some(batch) = self.wait_for_end(model, planned, &id).await? else {
            return Ok(());
        };
        let readings: Vec<_> = planned.requests.iter().map(|it| &it.reading).collect();
        let collected = (model.client.collect(&batch, &planned.tag, &readings)).await?;
        if let Some(shortfall) = collected.shortfall {
            for (request, outcome) in planned.requests.iter().zip(collected.outcomes) {
                if let Outcome::Answered(attempt) = outcome {
                    let _ = self.record_reply(request, *attempt).await;
                }
            }
            return Err(shortfall);
        }
        let _ = self.record(model, planned, &id, collected).await;
        Ok(())
    }

    /// The id of a batch whose creation broke off. A batch that does not exist is closed.
    async fn find(
        &self,
        model: &BatchModel,
        batch: &PlannedBatch,
    ) -> Result<Option<String>, String> {
        let began = Instant::now();
        loop {
            let search = (model.client).find(&batch.tag, batch.requests.len(), batch.time);
            let tag = batch.tag.clone();
            match search.await? {
                Search::Found(id) => {
                    self.note(model, format!("found the batch {id} again"));
                    let found = id.clone();
                    let written = self.write(Entry::Created { tag, id }).await;
                    return Ok(written.ok().map(|()| found));
                }
                Search::Absent => {
                    self.note(model, "the last batch was never created".to_owned());
                    // The first may be one that a killed process never sent.
                    if model.failed_creations.fetch_add(1, Relaxed) > model.client.retries() {
                        let cause = "the provider failed to create one batch after another";
                        model.stop.get_or_init(|| cause.to_owned());
                    }
                    let _ = self.close(tag, Vec::new(), false).await;
                    return Ok(None);
                }
                Search::Undecided if self.batches.no_wait => return Ok(None),
                Search::Undecided => sleep(poll_interval(began)).await,
            }
        }
    }

    async fn wait_for_end(
        &self,
        model: &BatchModel,
        planned: &PlannedBatch,
        id: &str,
    ) -> Result<Option<Batch>, String> {
        let (began, mut told) = (Instant::now(), 0);
        loop {
            let batch = model.client.poll(id).await?;
            if batch.has_ended() {
                return Ok(Some(batch));
            }
            if std::mem::replace(&mut told, batch.results) != batch.results {
                let all = planned.requests.len();
                self.note(model, format!("the batch {id} has done {told} of {all}"));
            }
            if self.batches.no_wait {
                return Ok(None);
            }
            sleep(poll_interval(began)).await;
        }
    }

    async fn record(
        &self,
        model: &BatchModel,
        planned: &PlannedBatch,
        id: &str,
        collected: Collected,
    ) -> Result<(), EpisodeError> {
        let (mut replies, mut failures, mut bills) = (Vec::new(), Vec::new(), Vec::new());
        for (request, outcome) in planned.requests.iter().zip(collected.outcomes) {
            match outcome {
                Outcome::Answered(attempt) => replies.push(self.record_reply(request, *attempt)),
                Outcome::Failed { error, billed } => {
                    bills.extend(billed.map(|usage| (request.purchase(), usage)));
                    match error {
                        RequestError::ModelStopped(cause) => drop(model.stop.set(cause)),
                        error => failures.push((request.id, error)),
                    }
                }
                Outcome::Untried => {}
            }
        }
        let (answered, all) = (replies.len(), counted(planned.requests.len(), "request"));
        // Written together, they share one sync.
        (join_all(replies).await.into_iter()).collect::<Result<(), _>>()?;
        for (purchase, usage) in bills {
            Reservation::new(&self.models.ledger, purchase).failed(Some(usage));
        }
        let ending = if collected.was_too_large {
            "held more tokens than the account may queue; the next will be half as large".into()
        } else {
            format!("answered {answered} of {all}")
        };
        self.note(model, format!("the batch {id} {ending}"));
        model.failed_creations.store(0, Relaxed);
        self.close(planned.tag.clone(), failures, collected.was_too_large)
            .await
    }

    async fn record_reply(
        &self,
        request: &BatchedRequest,
        attempt: Attempt,
    ) -> Result<(), EpisodeError> {
        let ((episode, key), journal) = (request.id, &self.recorder.journal);
        // A process that was killed while it collected this batch may have recorded the reply.
        let is_new = !journal.has_step(episode, key);
        if is_new {
            self.models.ledger.count_reply(request.purchase(), &attempt);
            let line = JournalLine::of_reply(request.purchase(), key, &attempt);
            let length = self.recorder.write_step(&line)?;
            self.recorder.sync(&journal.log, length).await?;
            self.recorder.listeners.emit(&Event::Replied(&attempt));
        }
        if let Some(key) = &request.cache_key {
            self.models.cache_under(key.clone(), &attempt).await;
        }
        if is_new {
            let by = request.by;
            journal.save_step(episode, key, Step::Reply { by, attempt });
        }
        Ok(())
    }

    async fn close(
        &self,
        tag: String,
        failures: Vec<(RequestId, RequestError)>,
        was_too_large: bool,
    ) -> Result<(), EpisodeError> {
        let closed = Entry::Closed {
            tag,
            failures,
            was_too_large,
        };
        self.write(closed).await
    }

    async fn write(&self, entry: Entry) -> Result<(), EpisodeError> {
        self.batches.journal.write(entry, self.recorder).await
    }

    fn note(&self, model: &BatchModel, news: String) {
        let note = format!("{}: {news}", model.player);
        (self.recorder.listeners).emit(&Event::Noted(&one_line(&note)));
    }
}

fn poll_interval(began: Instant) -> Duration {
    (began.elapsed() / 4).clamp(MIN_POLL_INTERVAL, MAX_POLL_INTERVAL)
}

/// A name that no other batch has, in characters that every provider takes in an id.
fn new_tag() -> String {
    let random = getrandom::u64().unwrap_or_default();
    let unique = format!("{random} {} {:?}", std::process::id(), Utc::now());
    format!("evalrun-{}", Digest::of([unique]))
}

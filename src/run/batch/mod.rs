//! Asks models in batches. `docs/reference/batches.md` describes them.
//!
//! No worker waits for a batch. A request joins its model's queue, and its episode is set aside.
//! Once no episode can go on, the queues are sent as a wave. The replies go to the run's journal,
//! where the episodes find them just as they do in a resumed run.

mod journal;
mod wave;

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::AtomicU32;
use std::sync::{Mutex, OnceLock};

pub(super) use self::journal::BatchJournal;
pub use self::journal::{BATCHES_FILE, open_requests};
use self::journal::{BatchedRequest, OpenBatch, RequestId};
pub use self::wave::Wave;
use super::budget::prompt_bytes;
use super::error::EpisodeError;
use super::models::{Answer, Models};
use super::options::Options;
use crate::base::text::{counted, one_line};
use crate::base::{InputError, locked};
use crate::episode::Question;
use crate::model::{BatchClient, CacheKey, MAX_BATCH_BYTES, Reading, RequestError};
use crate::suite::{ModelIndex, Plan};

/// The batches of a run.
pub struct Batches {
    /// In the plan's order. `None` for a model that is asked directly, and has no open batch.
    models: Vec<Option<BatchModel>>,
    journal: BatchJournal,
    /// Whether to leave running batches to a later process.
    no_wait: bool,
}

struct BatchModel {
    player: String,
    client: BatchClient,
    /// False if the model only has a batch to collect, from a process that asked it in batches.
    is_batched: bool,
    queue: Mutex<Queue>,
    /// Batches in a row that turned out not to have been created.
    failed_creations: AtomicU32,
    /// Why the model gets no more batches from this process.
    stop: OnceLock<String>,
}

/// The requests of a model's next batch.
#[derive(Default)]
struct Queue {
    /// Each with its body.
    requests: Vec<(BatchedRequest, String)>,
    bytes: usize,
    ids: HashSet<RequestId>,
    cache_keys: HashSet<CacheKey>,
}

impl Batches {
    /// `None` if no model is asked in batches, and the folder has no record of any.
    pub fn open(plan: &Plan, folder: &Path, options: &Options) -> Result<Option<Self>, InputError> {
        let path = folder.join(BATCHES_FILE);
        if !plan.record.models.iter().any(|model| model.batch) && !path.exists() {
            return Ok(None);
        }
        let journal = BatchJournal::open(&path)?;
        let open = journal.open_batches();
        let mut models = Vec::new();
        for spec in plan.models.iter().map(|model| &model.spec) {
            let (player, is_batched) = (spec.record.player.clone(), spec.record.batch);
            if !is_batched && open.iter().all(|batch| batch.planned.player != player) {
                models.push(None);
                continue;
            }
            let notify = options.listeners.notifier(&player);
            models.push(Some(BatchModel {
                client: BatchClient::new(spec, notify, options.debug_http)?,
                player,
                is_batched,
                queue: Mutex::default(),
                failed_creations: AtomicU32::new(0),
                stop: OnceLock::new(),
            }));
        }
        Ok(Some(Self {
            models,
            journal,
            no_wait: options.no_wait,
        }))
    }

    /// Whether the model at this place in the plan is asked in batches.
    pub fn serves(&self, model: ModelIndex) -> bool {
        self.model(model).is_some_and(|model| model.is_batched)
    }

    /// Answers from the cache, or tells how the request failed in earlier batches. Otherwise the
    /// request is queued, and there is no answer yet.
    pub async fn ask<'m>(
        &self,
        id: RequestId,
        place: ModelIndex,
        question: &Question,
        models: &'m Models,
    ) -> Result<Option<Answer<'m>>, EpisodeError> {
        let model = self.model(place).ok_or(EpisodeError::NoSavedReply)?;
        let request = &question.request();
        let claim = models.claim(place, question, request).await;
        if let Some(answer) = models.cached(id.0, claim.as_ref()) {
            return Ok(Some(answer));
        }
        if let Some(error) = self.final_error(model, &id) {
            return models.answer_failure(place, question, error).map(Some);
        }
        let queued = BatchedRequest {
            id,
            by: question.by,
            prompt_bytes: prompt_bytes(&question.messages),
            cache_key: claim.map(|claim| claim.key().clone()),
            reading: Reading::of(request),
        };
        let max_requests = self.journal.max_requests(&model.player);
        let body = model.client.body(request);
        locked(&model.queue).add(queued, body, max_requests);
        Ok(None)
    }

    /// One sentence for each batch that is still to be collected.
    pub fn describe_open(&self) -> Vec<String> {
        let describe = |OpenBatch { planned, id }: OpenBatch| {
            let requests = counted(planned.requests.len(), "request");
            let state = match id {
                Some(id) => format!("the batch {id} of {requests} is with the provider"),
                None => format!("a batch of {requests} may be with the provider"),
            };
            let sentence = format!("{}: {state}; --resume collects it", planned.player);
            one_line(&sentence).into_owned()
        };
        let open = self.journal.open_batches();
        open.into_iter().map(describe).collect()
    }

    /// Called once no episode waits for a batch. The failed requests are forgotten, so that
    /// resuming the run tries them again.
    pub fn end(&self) {
        if self.journal.open_batches().is_empty() {
            // If the file stays, those requests stay faults, and nothing is lost.
            let _ = std::fs::remove_file(self.journal.path());
        }
    }

    fn model(&self, place: ModelIndex) -> Option<&BatchModel> {
        self.models.get(place.0)?.as_ref()
    }

    /// Why the request goes into no further batch.
    fn final_error(&self, model: &BatchModel, id: &RequestId) -> Option<RequestError> {
        match self.journal.failure(id) {
            Some((tries, RequestError::Transient(cause))) if tries > model.client.retries() => {
                let tries = counted(tries, "time");
                Some(RequestError::Permanent(format!(
                    "{cause}. It was tried {tries}. Resume the run, or raise `retries` in the model file"
                )))
            }
            None | Some((_, RequestError::Transient(_))) => {
                model.stop.get().cloned().map(RequestError::ModelStopped)
            }
            Some((_, error)) => Some(error),
        }
    }
}

impl Queue {
    /// A request that is left out is asked again after the wave. By then the cache answers it, if
    /// it was left out for being equal to another.
    fn add(&mut self, request: BatchedRequest, body: String, max_requests: usize) {
        let fits = self.requests.len() < max_requests && self.bytes + body.len() <= MAX_BATCH_BYTES;
        if (fits || self.requests.is_empty())
            && self.ids.insert(request.id)
            && (request.cache_key.clone()).is_none_or(|key| self.cache_keys.insert(key))
        {
            self.bytes += body.len();
            self.requests.push((request, body));
        }
    }
}

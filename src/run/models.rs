//! Gets a model's reply: from the cache, or within the budget from its provider.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio_util::sync::CancellationToken;

use super::budget::Ledger;
use super::events::{Event, Listeners};
use super::recorder::Recorder;
use crate::base::InputError;
use crate::model::{Cache, Claim, Client, ClientOptions, Request, RequestError};
use crate::results::{Attempt, Message, Shard};
use crate::suite::Plan;

struct Model {
    client: Client,
    is_stopped: AtomicBool,
}

/// The clients of a plan's models, in the plan's order.
pub struct Models {
    models: Vec<Model>,
    cache: Option<Cache>,
    cache_has_failed: AtomicBool,
    pub ledger: Ledger,
    /// Cancelled when no request may start.
    no_more_requests: CancellationToken,
}

/// A reply, with the claim under which it still has to be cached.
pub struct Answer<'a> {
    pub attempt: Attempt,
    pub uncached: Option<Claim<'a>>,
}

impl Models {
    pub fn new(
        plan: &Plan,
        shard: Option<Shard>,
        debug_http: bool,
        listeners: &Listeners,
        halt: &CancellationToken,
    ) -> Result<Self, InputError> {
        let mut models = Vec::new();
        for model in &plan.models {
            let (listeners, name) = (listeners.clone(), model.spec.record.player.clone());
            let options = ClientOptions {
                concurrency: model.concurrency,
                share: shard.map_or(1.0, |shard| 1.0 / f64::from(shard.count)),
                debug_http,
                notify: Arc::new(move |notice| {
                    let (model, notice) = (&name, &notice);
                    listeners.emit(&Event::Noticed { model, notice });
                }),
            };
            models.push(Model {
                client: Client::new(&model.spec, options)?,
                is_stopped: AtomicBool::new(false),
            });
        }
        Ok(Self {
            cache: (plan.record.cache && !models.is_empty())
                .then(Cache::open)
                .transpose()?,
            models,
            cache_has_failed: AtomicBool::new(false),
            ledger: Ledger::new(plan.record.budget, shard),
            no_more_requests: halt.child_token(),
        })
    }

    pub fn is_stopped(&self, model: usize) -> bool {
        self.models[model].is_stopped.load(Ordering::Relaxed)
    }

    /// `scope` names the case, round and attempt, so that ten samples are not one sample ten times.
    pub async fn ask(
        &self,
        model: usize,
        request: &Request<'_>,
        messages: &[Message],
        scope: impl FnOnce() -> String,
        recorder: &Recorder,
    ) -> Result<Answer<'_>, RequestError> {
        let model = &self.models[model];
        let claim = match &self.cache {
            Some(cache) => Some(cache.claim(model.client.cache_key(request, &scope())).await),
            None => None,
        };
        if let Some(attempt) = claim.as_ref().and_then(Claim::get) {
            let uncached = None;
            return Ok(Answer { attempt, uncached });
        }
        if let Err(cause) = self.ledger.reserve() {
            recorder.stopped(cause);
            return Err(RequestError::Cancelled);
        }
        let answered = model.client.complete(request, &self.no_more_requests).await;
        let attempt = answered.inspect_err(|failure| {
            self.ledger.release();
            if matches!(failure, RequestError::ModelStopped(_)) {
                model.is_stopped.store(true, Ordering::Relaxed);
            }
        })?;
        if let Some(cause) = self.ledger.settle(&attempt, messages) {
            recorder.stopped(cause);
            self.no_more_requests.cancel();
        }
        let uncached = claim;
        Ok(Answer { attempt, uncached })
    }

    pub fn cache(&self, answer: &Answer<'_>) {
        if (answer.uncached.as_ref()).is_some_and(|claim| claim.put(&answer.attempt).is_err()) {
            self.cache_has_failed.store(true, Ordering::Relaxed);
        }
    }

    pub fn cache_has_failed(&self) -> bool {
        self.cache_has_failed.load(Ordering::Relaxed)
    }
}

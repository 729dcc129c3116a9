//! Gets a model's reply: from the cache, or within the budget from its provider.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use tokio_util::sync::CancellationToken;

use super::budget::{Ledger, Purchase, Reservation};
use super::error::EpisodeError;
use super::events::Event;
use super::gate::fresh_rows;
use super::journal::EpisodeId;
use super::open_files;
use super::options::Options;
use crate::base::{Digest, Fault, InputError, locked};
use crate::episode::{Question, retry};
use crate::model::{Cache, CacheKey, Claim, Client, ClientOptions, Pools, Request, RequestError};
use crate::results::{Attempt, By};
use crate::suite::{ModelIndex, Plan};

struct Model {
    client: Client,
    is_stopped: AtomicBool,
}

/// The clients of a plan's models, in the plan's order.
pub struct Models {
    models: Vec<Model>,
    /// The episodes at once of each model.
    pub concurrency: Vec<usize>,
    /// Requests that have not returned, those that were abandoned included.
    in_flight: AtomicUsize,
    /// The tries of each request that has failed and may be made again, by its episode and vote.
    failed_tries: Mutex<HashMap<(EpisodeId, usize), u32>>,
    cache: Option<Cache>,
    /// The rows that only write to the cache.
    fresh_rows: HashSet<Digest>,
    cache_has_failed: AtomicBool,
    pub ledger: Arc<Ledger>,
    /// Once it is cancelled, no request starts.
    pub halt: CancellationToken,
}

/// A reply, with the claim under which it still has to be cached.
pub struct Answer<'a> {
    pub attempt: Attempt,
    pub uncached: Option<Claim<'a>>,
}

impl Models {
    pub fn new(plan: &Plan, options: &Options) -> Result<Self, InputError> {
        let halt = options.interrupt.child_token();
        let (shard, debug_http) = (options.shard, options.debug_http);
        let (mut models, mut pools) = (Vec::new(), Pools::default());
        let (mut concurrency, warning) = open_files::fitted_concurrency(plan);
        // The rows of a model that cannot be asked still need a lane.
        concurrency.resize(plan.record.models.len(), plan.concurrency);
        if let Some(warning) = &warning {
            options.listeners.emit(&Event::Warned(warning));
        }
        for (model, &concurrency) in plan.models.iter().zip(&concurrency) {
            let options = ClientOptions {
                concurrency,
                share: shard.map_or(1.0, |shard| 1.0 / f64::from(shard.count)),
                debug_http,
                notify: options.listeners.notifier(&model.spec.record.player),
            };
            models.push(Model {
                client: Client::new(&model.spec, options, &mut pools)?,
                is_stopped: AtomicBool::new(false),
            });
        }
        Ok(Self {
            fresh_rows: fresh_rows(plan, &options.gate)?,
            cache: (plan.record.cache && !models.is_empty())
                .then(Cache::open)
                .transpose()?,
            models,
            concurrency,
            in_flight: AtomicUsize::new(0),
            failed_tries: Mutex::default(),
            cache_has_failed: AtomicBool::new(false),
            ledger: Arc::new(Ledger::new(plan, options, &halt)),
            halt,
        })
    }

    pub fn in_flight(&self) -> usize {
        self.in_flight.load(Ordering::Relaxed)
    }

    pub fn is_stopped(&self, model: ModelIndex) -> bool {
        (self.models.get(model.0)).is_some_and(|model| model.is_stopped.load(Ordering::Relaxed))
    }

    pub async fn ask(
        &self,
        episode: EpisodeId,
        model: ModelIndex,
        question: &Question,
    ) -> Result<Answer<'_>, EpisodeError> {
        let asked = self.models.get(model.0).ok_or(EpisodeError::NoSavedReply)?;
        let request = &question.request();
        let claim = self.claim(model, question, request).await;
        if let Some(answer) = self.cached(episode, claim.as_ref()) {
            return Ok(answer);
        }
        let mut reservation = Reservation::new(&self.ledger, Purchase::of(episode, question));
        let key = (episode, request.sample.vote);
        let mut tries = locked(&self.failed_tries).remove(&key).unwrap_or(0);
        self.in_flight.fetch_add(1, Ordering::Relaxed);
        let answered = asked
            .client
            .complete(request, &mut reservation, &self.ledger.stopped, &mut tries)
            .await;
        self.in_flight.fetch_sub(1, Ordering::Relaxed);
        let attempt = match answered {
            Ok(attempt) => attempt,
            Err(error) => {
                if matches!(error, RequestError::Transient(_)) {
                    locked(&self.failed_tries).insert(key, tries);
                }
                return self.answer_failure(model, question, error);
            }
        };
        reservation.answered(&attempt);
        let uncached = claim;
        Ok(Answer { attempt, uncached })
    }

    /// The cache's reply, if it has one that the episode may take.
    pub fn cached(&self, episode: EpisodeId, claim: Option<&Claim<'_>>) -> Option<Answer<'_>> {
        let claim = claim.filter(|_| !self.fresh_rows.contains(&episode.row))?;
        Some(Answer {
            attempt: claim.get()?,
            uncached: None,
        })
    }

    /// `None` without a cache.
    pub async fn claim(
        &self,
        model: ModelIndex,
        question: &Question,
        request: &Request<'_>,
    ) -> Option<Claim<'_>> {
        let (cache, model) = (self.cache.as_ref()?, self.models.get(model.0)?);
        let key = model.client.spec().cache_key(request, &question.scope());
        Some(cache.claim(key).await)
    }

    /// What a request that got no reply means for its episode.
    pub fn answer_failure(
        &self,
        model: ModelIndex,
        question: &Question,
        error: RequestError,
    ) -> Result<Answer<'_>, EpisodeError> {
        let model = &self.models[model];
        let name = &model.client.spec().record.player;
        let blame = |message| match question.by {
            By::Opponent => format!("the opponent {name}: {message}"),
            _ => message,
        };
        Err(match error {
            RequestError::Cancelled => EpisodeError::RunStopped,
            RequestError::ModelStopped(message) => {
                model.is_stopped.store(true, Ordering::Relaxed);
                EpisodeError::ModelStopped(blame(message))
            }
            RequestError::ContextWindow(_) if question.is_retry() => {
                let (attempt, uncached) = (retry::window_exceeded(), None);
                return Ok(Answer { attempt, uncached });
            }
            RequestError::Transient(message) => EpisodeError::Transient(blame(message)),
            RequestError::ContextWindow(message) | RequestError::Permanent(message) => {
                Fault(blame(message)).into()
            }
        })
    }

    /// Caches a reply whose claim has ended, as that of a batched request has.
    pub async fn cache_under(&self, key: CacheKey, attempt: &Attempt) {
        if let Some(cache) = &self.cache {
            self.cache(&cache.claim(key).await, attempt);
        }
    }

    pub fn cache(&self, claim: &Claim<'_>, attempt: &Attempt) {
        if claim.put(attempt).is_err() {
            self.cache_has_failed.store(true, Ordering::Relaxed);
        }
    }

    pub fn cache_has_failed(&self) -> bool {
        self.cache_has_failed.load(Ordering::Relaxed)
    }
}

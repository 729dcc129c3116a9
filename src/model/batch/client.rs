//! Creates, finds, polls and collects one model's batches, and names no API.
//!
//! Every call but the one that creates a batch can be repeated at no cost. An error is a message
//! for the user, given once the retries are over.

use std::ops::ControlFlow;
use std::time::Duration;

use serde_json::Value;
use tokio::time::sleep;

use super::http::Http;
use super::outcome::{Collected, Outcome, outcome_of};
use super::{Batch, BatchApi, Draft, Ending, Listing, place_of};
use crate::base::InputError;
use crate::model::client::Notify;
use crate::model::error::{ErrorKind, ProviderError};
use crate::model::pace::backoff;
use crate::model::{ModelSpec, Notice, Reading, Request, json};

/// How far our clock and the provider's may differ, when a batch is looked for by its time.
const MAX_CLOCK_SKEW_SECONDS: i64 = 24 * 60 * 60;
/// The time allowed for a batch to appear in the list, after the call that created it broke off.
const CREATION_DELAY: Duration = Duration::from_secs(10);
const MAX_WAIT: Duration = Duration::from_secs(300);
const PAGE_SIZE: &str = "100";

pub struct BatchClient {
    spec: ModelSpec,
    api: &'static dyn BatchApi,
    http: Http,
    notify: Notify,
}

/// The result of looking for a batch whose id never reached us.
pub enum Search {
    Found(String),
    /// A batch that may be the one still runs, and only its results will tell.
    Undecided,
    Absent,
}

impl BatchClient {
    pub fn new(spec: &ModelSpec, notify: Notify, debug_http: bool) -> Result<Self, InputError> {
        let spec = spec.clone().batched()?;
        let (api, address) = spec.batch_api()?;
        Ok(Self {
            api,
            http: Http::new(&spec, address, debug_http.then(|| notify.clone()))?,
            spec,
            notify,
        })
    }

    /// In how many further batches a request is tried after a failure that may pass.
    pub fn retries(&self) -> u32 {
        self.spec.retries
    }

    pub fn body(&self, request: &Request<'_>) -> String {
        self.spec.body(request).to_string()
    }

    /// Does what must precede [`Self::create`], at no cost, and returns what that call takes.
    pub async fn prepare(&self, tag: &str, bodies: &[String]) -> Result<String, String> {
        let path = self.spec.backend.info().path;
        let draft = Draft { tag, path, bodies };
        self.repeated(|| self.api.creation(&self.http, &draft))
            .await
    }

    /// Gives the batch's id, or `None` if it is unknown whether the batch exists. No provider
    /// recognises a repeated call, so the call is repeated only if it surely did nothing.
    pub async fn create(&self, creation: &str) -> Result<Option<String>, String> {
        let did_nothing = |kind| matches!(kind, ErrorKind::Unreachable | ErrorKind::RateLimited);
        let create = || self.http.post(self.api.listing().path, creation.to_owned());
        match self.retried(did_nothing, create).await {
            Ok(batch) => Ok(json::text(&batch["id"]).map(str::to_owned)),
            Err(error) if error.kind.may_pass() && !did_nothing(error.kind) => {
                let cause = error.summary(&self.spec);
                (self.notify)(Notice::Retry(format!("{cause}; looking for the batch")));
                Ok(None)
            }
            Err(error) => Err(self.explain(&error)),
        }
    }

    /// Looks for the batch with this tag and so many requests, planned at the Unix time `planned`.
    pub async fn find(&self, tag: &str, requests: usize, planned: i64) -> Result<Search, String> {
        match self.search(tag, requests, planned).await? {
            Search::Absent => sleep(CREATION_DELAY.min(self.spec.timeout)).await,
            found => return Ok(found),
        }
        self.search(tag, requests, planned).await
    }

    async fn search(&self, tag: &str, requests: usize, planned: i64) -> Result<Search, String> {
        let batches = self.list_since(planned - MAX_CLOCK_SKEW_SECONDS).await?;
        if let Some(tagged) = batches.iter().find(|it| it.tag.as_deref() == Some(tag)) {
            return Ok(Search::Found(tagged.id.clone()));
        }
        if self.api.listing().shows_tags {
            return Ok(Search::Absent);
        }
        let mut search = Search::Absent;
        for batch in batches.iter().filter(|it| it.requests == requests as u64) {
            if !batch.has_ended() {
                search = Search::Undecided;
            } else if self.has_results_of(batch, tag).await? {
                return Ok(Search::Found(batch.id.clone()));
            }
        }
        Ok(search)
    }

    pub async fn poll(&self, id: &str) -> Result<Batch, String> {
        let path = [self.api.listing().path, &[id]].concat();
        let batch = self.repeated(|| self.get(&path, &[], "id")).await?;
        Ok(self.api.read_batch(&batch))
    }

    /// Downloads the results of an ended batch. `readings` has one item for each of its requests.
    pub async fn collect(
        &self,
        batch: &Batch,
        tag: &str,
        readings: &[&Reading],
    ) -> Result<Collected, String> {
        let ending = batch.ending.as_ref().unwrap_or(&Ending::Completed);
        let expected = (batch.results).max(matches!(ending, Ending::Completed).into());
        let mut short_downloads = 0;
        loop {
            let results = self
                .repeated(|| self.download(batch, tag, readings))
                .await?;
            let count = results.iter().flatten().count() as u64;
            // A download may be cut off without an error. What it lacks is paid for all the same.
            let shortfall = (count < expected)
                .then(|| format!("its download holds {count} of {expected} results"));
            if shortfall.is_none() || short_downloads >= self.spec.retries {
                let collected = Collected::new(&self.spec, ending, results);
                return Ok(Collected {
                    shortfall,
                    ..collected
                });
            }
            sleep(backoff(short_downloads)).await;
            short_downloads += 1;
        }
    }

    async fn download(
        &self,
        batch: &Batch,
        tag: &str,
        readings: &[&Reading],
    ) -> Result<Vec<Option<Outcome>>, ProviderError> {
        let mut results: Vec<Option<Outcome>> = readings.iter().map(|_| None).collect();
        let mut read = |line: Value| {
            if let Some(place) = place_of(&line, tag).filter(|place| *place < readings.len())
                && !matches!(results[place], Some(Outcome::Answered(_)))
            {
                let result = self.api.read_result(line);
                results[place] = Some(outcome_of(&self.spec, result, readings[place]));
            }
            ControlFlow::Continue(())
        };
        for path in &batch.result_paths {
            self.http.for_each_line(path, &mut read).await?;
        }
        Ok(results)
    }

    /// The account's batches, from the newest back to the Unix time `oldest`.
    async fn list_since(&self, oldest: i64) -> Result<Vec<Batch>, String> {
        let Listing { path, cursor, .. } = self.api.listing();
        let mut batches: Vec<Batch> = Vec::new();
        loop {
            let last = batches.last().map(|batch| batch.id.clone());
            let mut query = vec![("limit", PAGE_SIZE)];
            query.extend(last.as_deref().map(|id| (cursor, id)));
            let page = self.repeated(|| self.get(path, &query, "data")).await?;
            for batch in json::items(&page["data"]) {
                let batch = self.api.read_batch(batch);
                if batch.created.is_some_and(|created| created < oldest) {
                    return Ok(batches);
                }
                batches.push(batch);
            }
            if page["has_more"] != true || batches.last().map(|it| &it.id) == last.as_ref() {
                return Ok(batches);
            }
        }
    }

    /// Reads the first result, whose id tells whose batch it is.
    async fn has_results_of(&self, batch: &Batch, tag: &str) -> Result<bool, String> {
        let Some(path) = batch.result_paths.first() else {
            return Ok(false);
        };
        let read_first = || async move {
            let mut is_ours = false;
            let mut read = |line: Value| {
                is_ours = place_of(&line, tag).is_some();
                ControlFlow::Break(())
            };
            self.http.for_each_line(path, &mut read).await?;
            Ok(is_ours)
        };
        match self.retried(ErrorKind::may_pass, read_first).await {
            // Its owner has deleted the results.
            Err(error) if error.kind == ErrorKind::WrongAddress => Ok(false),
            read => read.map_err(|error| self.explain(&error)),
        }
    }

    /// A document with the member `key`. Taking another for an empty list would buy a batch twice.
    async fn get(
        &self,
        path: &[&str],
        query: &[(&str, &str)],
        key: &str,
    ) -> Result<Value, ProviderError> {
        let document = self.http.get(path, query).await?;
        if document[key].is_null() {
            let (cause, said) = (format!("the response has no `{key}`"), document.to_string());
            return Err(ProviderError::new(ErrorKind::Transient, cause, &said));
        }
        Ok(document)
    }

    /// Makes a call that costs nothing, again after any failure that may pass.
    async fn repeated<T, F: Future<Output = Result<T, ProviderError>>>(
        &self,
        call: impl Fn() -> F,
    ) -> Result<T, String> {
        let result = self.retried(ErrorKind::may_pass, call).await;
        result.map_err(|error| self.explain(&error))
    }

    async fn retried<T, F: Future<Output = Result<T, ProviderError>>>(
        &self,
        is_retried: fn(ErrorKind) -> bool,
        call: impl Fn() -> F,
    ) -> Result<T, ProviderError> {
        let mut failures = 0;
        loop {
            match call().await {
                Err(error) if is_retried(error.kind) && failures < self.spec.retries => {
                    sleep(self.announce_retry(&error, failures)).await;
                    failures += 1;
                }
                result => return result,
            }
        }
    }

    /// Gives the wait after `failures` earlier ones, and tells the user of it.
    fn announce_retry(&self, error: &ProviderError, failures: u32) -> Duration {
        let wait = error.retry_after.unwrap_or_else(|| backoff(failures));
        let (wait, cause) = (wait.min(MAX_WAIT), error.summary(&self.spec));
        let (retry, retries, seconds) = (failures + 1, self.spec.retries, wait.as_secs_f64());
        let notice = format!("{cause}; retry {retry} of {retries} in {seconds:.1} s");
        (self.notify)(Notice::Retry(notice));
        wait
    }

    fn explain(&self, error: &ProviderError) -> String {
        match error.kind {
            ErrorKind::WrongAddress => format!(
                "{}. Check that {} has a batch API, and that the key is for the same account as before",
                error.summary(&self.spec),
                self.spec.record.base_url
            ),
            _ => error.explain(&self.spec, ""),
        }
    }
}

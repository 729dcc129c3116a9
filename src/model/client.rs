//! Gets one reply from a model, or says whether the episode or the whole model has failed.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::cache::CacheKey;
use super::exchange::Connection;
use super::pace::{Pace, Permit, backoff};
use super::request::Template;
use super::trouble::{Kind, Sent, Trouble};
use super::{ModelSpec, Request, wording};
use crate::base::InputError;
use crate::base::clock::Instant;
use crate::base::text::counted;
use crate::results::Attempt;

/// A provider that asks for a longer wait is out for now, and the run is better resumed later.
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// A rate limit is a smaller matter than a fault, so a request may meet this many for each retry.
const RATE_LIMITS_PER_RETRY: u32 = 8;
/// The model stops when all requests in flight, and then this many more, fail with no reply between.
const FURTHER_FAILURES: usize = 8;

/// Something to tell the user while a request goes on. The text is printable and holds no key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Notice {
    /// A wait and its cause.
    Retry(String),
    /// One exchange, for `--debug-http`.
    Http(String),
}

#[derive(Clone)]
pub struct ClientOptions {
    /// The most requests at once.
    pub concurrency: usize,
    /// This process's share of `rate_limit_rpm`.
    pub share: f64,
    pub debug_http: bool,
    pub notify: Arc<dyn Fn(Notice) + Send + Sync>,
}

/// Why a request got no reply, once its retries are over. Each message says what to do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RequestError {
    /// An outage, a time-out or a rate limit: the same request may be answered later.
    Transient(String),
    /// The server refused the request as longer than the model's context window.
    ContextWindow(String),
    /// This request would fail again, and others may be answered.
    Permanent(String),
    /// No request to this model can be answered for now.
    ModelStopped(String),
    /// The run was stopped before the request could be sent.
    Cancelled,
}

pub struct Client {
    spec: ModelSpec,
    options: ClientOptions,
    connection: Connection,
    template: Template,
    /// The template without any key that `extra_body` holds.
    public_template: Template,
    field_names: Vec<String>,
    pace: Pace,
    replies: AtomicU64,
    /// Requests that were given up since the last reply, for a cause that may not be their own.
    given_up: AtomicUsize,
    /// Why the model has stopped. It is set before `halted` is cancelled.
    halt: OnceLock<String>,
    halted: CancellationToken,
}

/// What one call has met so far.
struct Effort {
    faults: u32,
    rate_limits: u32,
    replies_at_start: u64,
}

impl Client {
    pub fn new(spec: &ModelSpec, options: ClientOptions) -> Result<Self, InputError> {
        let mut secrets = spec.secrets.clone();
        let connection = Connection::new(spec, &mut secrets)?;
        let template = Template::new(spec.api, &spec.record.model, &spec.extra_body);
        let mut spec = spec.clone();
        spec.secrets = secrets;
        Ok(Self {
            connection,
            field_names: template.field_names().map(str::to_owned).collect(),
            template,
            public_template: Template::new(spec.api, &spec.record.model, &spec.record.extra_body),
            pace: Pace::new(
                options.concurrency,
                spec.rate_limit_rpm.map(|rpm| rpm * options.share),
            ),
            replies: AtomicU64::new(0),
            given_up: AtomicUsize::new(0),
            halt: OnceLock::new(),
            halted: CancellationToken::new(),
            spec,
            options,
        })
    }

    /// Paces and retries a request. The attempt has no `messages` and no `rejection`.
    ///
    /// Once `stop` is cancelled nothing more is sent, and a request in flight runs to its end.
    /// After one [`RequestError::ModelStopped`], every waiting and later call fails with the same message.
    pub async fn complete(
        &self,
        request: &Request<'_>,
        stop: &CancellationToken,
    ) -> Result<Attempt, RequestError> {
        let schema = (request.reply_schema).map(|schema| self.template.accepted_schema(schema));
        let request = &Request::new(request.messages, schema.as_ref());
        let body = Bytes::from(self.template.body(request));
        let sent = Sent {
            fields: &self.field_names,
            schema: request.reply_schema.is_some(),
        };
        let mut effort = Effort {
            faults: 0,
            rate_limits: 0,
            replies_at_start: self.replies.load(Relaxed),
        };
        loop {
            let permit = self.unless_stopped(self.pace.start(), stop).await?;
            let began = Instant::now();
            let exchange = self
                .connection
                .exchange(body.clone(), &sent, self.options.debug_http)
                .await;
            let ms = began.elapsed().as_millis() as u64;
            if self.options.debug_http {
                let log = wording::exchange(
                    &self.spec,
                    &self.public_template.body(request),
                    &exchange,
                    ms,
                );
                (self.options.notify)(Notice::Http(log));
            }
            match exchange.outcome {
                Ok(reply) => {
                    permit.answered();
                    self.replies.fetch_add(1, Relaxed);
                    self.given_up.store(0, Relaxed);
                    let mut attempt =
                        reply.into_attempt(self.spec.record.price, &self.spec.secrets, ms);
                    attempt.at_token_cap = !attempt.truncated
                        && self
                            .template
                            .token_cap()
                            .is_some_and(|cap| attempt.usage.output_tokens == Some(cap));
                    return Ok(attempt);
                }
                Err(trouble) => {
                    if let Some(wait) = self.react(&trouble, permit, &mut effort)? {
                        self.unless_stopped(sleep(wait), stop).await?;
                    }
                }
            }
        }
    }

    /// The key of a request in the cache. `scope` names the case, the round and the attempt.
    pub fn cache_key(&self, request: &Request<'_>, scope: &str) -> CacheKey {
        let record = &self.spec.record;
        let body = self.public_template.body(request);
        CacheKey::of([
            record.base_url.as_bytes(),
            record.api.as_bytes(),
            &body,
            scope.as_bytes(),
        ])
    }

    async fn unless_stopped<T>(
        &self,
        wait: impl Future<Output = T>,
        stop: &CancellationToken,
    ) -> Result<T, RequestError> {
        let waited = tokio::select! {
            biased;
            waited = wait => Some(waited),
            () = self.halted.cancelled() => None,
            () = stop.cancelled() => None,
        };
        match self.halt.get() {
            Some(message) => Err(RequestError::ModelStopped(message.clone())),
            None => waited
                .filter(|_| !stop.is_cancelled())
                .ok_or(RequestError::Cancelled),
        }
    }

    /// Fails, or gives the wait before the next try. After a rate limit the pace does the waiting.
    /// The permit is held until then, so that no other request slips out before a pause or a stop.
    fn react(
        &self,
        trouble: &Trouble,
        permit: Permit<'_>,
        effort: &mut Effort,
    ) -> Result<Option<Duration>, RequestError> {
        let retries = self.spec.retries;
        match trouble.kind {
            Kind::ContextWindow | Kind::TooLong | Kind::Filtered => Err(self.fail(trouble, "")),
            Kind::Refused | Kind::TooLarge => Err(self.give_up(trouble, "")),
            Kind::BadKey
            | Kind::NoCredit
            | Kind::DailyQuota
            | Kind::BadParameter
            | Kind::BadSchema
            | Kind::BadTls
            | Kind::WrongAddress => Err(self.stop_model(trouble, "")),
            _ if trouble.wait.is_some_and(|wait| wait > LONGEST_WAIT) => {
                let minutes = trouble.wait.unwrap_or_default().as_secs().div_ceil(60);
                Err(self.stop_model(trouble, &format!("It asks for a wait of {minutes} minutes")))
            }
            Kind::RateLimited => self.slow_down(trouble, permit, effort).map(|()| None),
            Kind::Passing | Kind::TimedOut | Kind::Unreachable if effort.faults < retries => {
                let wait = trouble.wait.unwrap_or_else(|| backoff(effort.faults));
                effort.faults += 1;
                self.announce(
                    trouble,
                    &format!("retry {} of {retries}", effort.faults),
                    wait,
                );
                Ok(Some(wait))
            }
            Kind::Passing | Kind::TimedOut | Kind::Unreachable => {
                let tried = format!("It was tried {}", counted(retries + 1, "time"));
                let is_down = trouble.kind == Kind::Unreachable
                    && self.replies.load(Relaxed) == effort.replies_at_start;
                Err(if is_down {
                    self.stop_model(trouble, &tried)
                } else {
                    self.give_up(trouble, &tried)
                })
            }
        }
    }

    fn slow_down(
        &self,
        trouble: &Trouble,
        permit: Permit<'_>,
        effort: &mut Effort,
    ) -> Result<(), RequestError> {
        let retries = self.spec.retries;
        let pause = permit.rate_limited(trouble.wait);
        // With the default of 6 retries this outlasts a limit that is counted by the minute.
        let patience = Duration::from_secs(1 << retries.min(12));
        if (pause.drought).is_some_and(|(lasted, pauses)| pauses > retries && lasted >= patience) {
            return Err(self.stop_model(trouble, "The limit did not lift"));
        }
        effort.rate_limits += 1;
        if effort.rate_limits > retries * RATE_LIMITS_PER_RETRY {
            return Err(self.give_up(trouble, ""));
        }
        if let Some(wait) = pause.wait {
            self.announce(trouble, "slowing down, next request", wait);
        }
        Ok(())
    }

    fn announce(&self, trouble: &Trouble, what: &str, wait: Duration) {
        let cause = wording::cause(&self.spec, trouble);
        (self.options.notify)(Notice::Retry(format!(
            "{cause}; {what} in {:.1} s",
            wait.as_secs_f64()
        )));
    }

    fn give_up(&self, trouble: &Trouble, note: &str) -> RequestError {
        if self.given_up.fetch_add(1, Relaxed) + 1 >= self.options.concurrency + FURTHER_FAILURES {
            return self.stop_model(
                trouble,
                "One request after another failed, so no more were sent",
            );
        }
        self.fail(trouble, note)
    }

    fn fail(&self, trouble: &Trouble, note: &str) -> RequestError {
        let message = wording::failure(&self.spec, trouble, note);
        match trouble.kind {
            Kind::Passing | Kind::TimedOut | Kind::Unreachable | Kind::RateLimited => {
                RequestError::Transient(message)
            }
            Kind::ContextWindow => RequestError::ContextWindow(message),
            _ => RequestError::Permanent(message),
        }
    }

    fn stop_model(&self, trouble: &Trouble, note: &str) -> RequestError {
        let message = self
            .halt
            .get_or_init(|| wording::failure(&self.spec, trouble, note));
        self.halted.cancel();
        RequestError::ModelStopped(message.clone())
    }
}

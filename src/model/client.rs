//! Paces and retries requests, and decides whether an error ends one episode or stops the model.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::command::Command;
use super::error::{ErrorKind, ProviderError, RequestError};
use super::pace::{Pacer, Permit, Pools, backoff};
use super::spec::Destination;
use super::{ModelSpec, Request, http};
use crate::base::InputError;
use crate::base::text::counted;
use crate::results::{Attempt, Usage};

/// If a provider asks for a longer wait, the model stops, and the run can be resumed later.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(300);
/// Rate limits use up no retries. A request may meet this many of them for each allowed retry.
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

pub type Notify = Arc<dyn Fn(Notice) + Send + Sync>;

#[derive(Clone)]
pub struct ClientOptions {
    /// The most requests at once.
    pub concurrency: usize,
    /// This process's share of `rate_limit_rpm`.
    pub share: f64,
    pub debug_http: bool,
    pub notify: Notify,
}

/// Keeps the tries of one request within a budget. The caller counts the try that is answered.
pub trait Meter: Send {
    /// Waits until the budget has room for a try. If it never will, the request's `stop` is cancelled.
    fn reserve(&mut self) -> impl Future<Output = ()> + Send;

    fn sending(&mut self);

    /// `billed` is `None` if the provider turned the request away.
    fn failed(&mut self, billed: Option<Usage>);
}

pub struct Client {
    spec: ModelSpec,
    options: ClientOptions,
    transport: Transport,
    pacer: Arc<Pacer>,
    replies: AtomicU64,
    /// Requests that failed since the last reply, for a cause that other requests may share.
    given_up: AtomicUsize,
    /// Why the model has stopped. It is set before `halted` is cancelled.
    halt: OnceLock<String>,
    halted: CancellationToken,
}

enum Transport {
    Http(Box<http::Transport>),
    Command(Command),
}

/// The failed tries of one request.
struct Tries {
    failures: u32,
    rate_limits: u32,
    replies_at_start: u64,
}

impl Client {
    pub fn new(
        spec: &ModelSpec,
        options: ClientOptions,
        pools: &mut Pools,
    ) -> Result<Self, InputError> {
        Ok(Self {
            transport: match &spec.destination {
                Destination::Http(url) => Transport::Http(http::Transport::new(spec, url)?.into()),
                Destination::Command(command) => Transport::Command(command.clone()),
            },
            pacer: pools.pacer(spec, options.concurrency, options.share),
            replies: AtomicU64::new(0),
            given_up: AtomicUsize::new(0),
            halt: OnceLock::new(),
            halted: CancellationToken::new(),
            spec: spec.clone(),
            options,
        })
    }

    /// Paces and retries a request. The attempt has no `messages` and no `rejection`.
    ///
    /// Once `stop` is cancelled nothing more is sent, and a request in flight runs to its end.
    /// After one [`RequestError::ModelStopped`], every waiting and later call fails likewise.
    /// `sent` counts the request's tries, and begins with those of earlier calls.
    pub async fn complete(
        &self,
        request: &Request<'_>,
        meter: &mut impl Meter,
        stop: &CancellationToken,
        sent: &mut u32,
    ) -> Result<Attempt, RequestError> {
        let mut tries = Tries {
            failures: 0,
            rate_limits: 0,
            replies_at_start: self.replies.load(Relaxed),
        };
        loop {
            self.unless_stopped(meter.reserve(), stop).await?;
            let permit = self.unless_stopped(self.pacer.start(), stop).await?;
            meter.sending();
            *sent += 1;
            let log = |text| (self.options.notify)(Notice::Http(text));
            let log = self.options.debug_http.then_some(log);
            let tried = match &self.transport {
                Transport::Http(http) => http.send(request, log).await,
                Transport::Command(command) => command.send(&self.spec, request, log).await,
            };
            match tried {
                Ok(attempt) => {
                    permit.answered();
                    self.replies.fetch_add(1, Relaxed);
                    self.given_up.store(0, Relaxed);
                    return Ok(attempt);
                }
                Err(error) => {
                    meter.failed(error.billed.as_deref().copied());
                    if let Some(wait) = self.handle(&error, permit, &mut tries, *sent)? {
                        self.unless_stopped(sleep(wait), stop).await?;
                    }
                }
            }
        }
    }

    pub fn spec(&self) -> &ModelSpec {
        &self.spec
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

    /// Fails, or gives the wait before the next try. After a rate limit the pacer does the waiting.
    /// The permit is held until then, so that no other request starts before a pause or a stop.
    fn handle(
        &self,
        error: &ProviderError,
        permit: Permit<'_>,
        tries: &mut Tries,
        sent: u32,
    ) -> Result<Option<Duration>, RequestError> {
        use ErrorKind::*;
        let retries = self.spec.retries;
        let explained = || error.explain(&self.spec, "");
        Err(match (error.kind, error.retry_after) {
            (ContextWindow, _) => RequestError::ContextWindow(explained()),
            (RequestTooLarge | Filtered, _) => RequestError::Permanent(explained()),
            (Refused | ReplyTooLarge, _) => self.give_up(error, "", RequestError::Permanent),
            (kind, _) if !kind.may_pass() => self.stop_model(error, ""),
            (_, Some(wait)) if wait > MAX_RETRY_AFTER => {
                let minutes = wait.as_secs().div_ceil(60);
                self.stop_model(error, &format!("It asks for a wait of {minutes} minutes"))
            }
            (RateLimited, _) => return self.slow_down(error, permit, tries).map(|()| None),
            (_, asked) if tries.failures < retries => {
                let wait = asked.unwrap_or_else(|| backoff(tries.failures));
                tries.failures += 1;
                let retry = format!("retry {} of {retries}", tries.failures);
                self.announce(error, &retry, wait);
                return Ok(Some(wait));
            }
            (kind, _) => {
                let tried = format!("It was tried {}", counted(sent, "time"));
                if kind == Unreachable && self.replies.load(Relaxed) == tries.replies_at_start {
                    self.stop_model(error, &tried)
                } else {
                    self.give_up(error, &tried, RequestError::Transient)
                }
            }
        })
    }

    fn slow_down(
        &self,
        error: &ProviderError,
        permit: Permit<'_>,
        tries: &mut Tries,
    ) -> Result<(), RequestError> {
        let retries = self.spec.retries;
        let pause = permit.rate_limited(error.retry_after);
        // With the default of 6 retries this outlasts a limit that is counted by the minute.
        let patience = Duration::from_secs(1 << retries.min(12));
        if (pause.streak).is_some_and(|(lasted, pauses)| pauses > retries && lasted >= patience) {
            return Err(self.stop_model(error, "The limit did not lift"));
        }
        tries.rate_limits += 1;
        if tries.rate_limits > retries * RATE_LIMITS_PER_RETRY {
            return Err(self.give_up(error, "", RequestError::Transient));
        }
        if let Some(wait) = pause.wait {
            self.announce(error, "slowing down, next request", wait);
        }
        Ok(())
    }

    fn announce(&self, error: &ProviderError, what: &str, wait: Duration) {
        let (summary, seconds) = (error.summary(&self.spec), wait.as_secs_f64());
        let notice = format!("{summary}; {what} in {seconds:.1} s");
        (self.options.notify)(Notice::Retry(notice));
    }

    /// Fails this request with `variant`, or stops the model if too many have failed in a row.
    fn give_up(
        &self,
        error: &ProviderError,
        note: &str,
        variant: fn(String) -> RequestError,
    ) -> RequestError {
        if self.given_up.fetch_add(1, Relaxed) + 1 >= self.options.concurrency + FURTHER_FAILURES {
            let note = "One request after another failed, so no more were sent";
            return self.stop_model(error, note);
        }
        variant(error.explain(&self.spec, note))
    }

    fn stop_model(&self, error: &ProviderError, note: &str) -> RequestError {
        let message = self.halt.get_or_init(|| error.explain(&self.spec, note));
        self.halted.cancel();
        RequestError::ModelStopped(message.clone())
    }
}

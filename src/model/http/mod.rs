//! Makes one try of a request over HTTP, in the form that the model's backend gives it.

mod body;
mod debug;
mod ollama;

use std::borrow::Cow;
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, Url};
use serde_json::Value;

pub(super) use self::body::Decoder;
use self::body::Progress;
use self::debug::Trace;
use super::address::Address;
use super::connection::{self, CONNECT_TIMEOUT, connection_error};
use super::error::{ErrorKind, ProviderError};
use super::prefill::Prefill;
use super::reply::Reply;
use super::{ModelSpec, Reading, Request, billing, json};
use crate::base::InputError;
use crate::base::clock::{Instant, timeout_at};
use crate::results::Attempt;

/// How long to wait for the usage once a reply is whole, and for the body of an error.
const TRAILER_TIMEOUT: Duration = Duration::from_secs(10);
/// How long to wait for the end of a finished stream, so that its connection can be used again.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(50);
const MAX_ERROR_BYTES: usize = 1 << 20;

pub struct Transport {
    pub spec: ModelSpec,
    pub address: Address,
    http: reqwest::Client,
    headers: HeaderMap,
    ollama: ollama::Answers,
}

impl Transport {
    pub fn new(spec: &ModelSpec, address: &Address) -> Result<Self, InputError> {
        let http = connection::client(address)?;
        let mut headers = HeaderMap::new();
        for (name, value) in spec.backend.info().headers {
            headers.insert(*name, HeaderValue::from_static(value));
        }
        if let Some(key) = spec.key.clone()? {
            let value = if spec.key_header == AUTHORIZATION {
                format!("Bearer {key}")
            } else {
                key
            };
            let mut value = HeaderValue::try_from(value)
                .map_err(|_| InputError::new("the API key cannot be sent in a header"))?;
            value.set_sensitive(true);
            headers.insert(&spec.key_header, value);
        }
        headers.extend(spec.headers.clone()?);
        Ok(Self {
            spec: spec.clone(),
            address: address.clone(),
            http,
            headers,
            ollama: ollama::Answers::default(),
        })
    }

    /// A call with the model's key and its API's headers.
    pub fn request(&self, method: Method, url: Url) -> RequestBuilder {
        self.http.request(method, url).headers(self.headers.clone())
    }

    /// `log` gets what `--debug-http` shows.
    pub async fn send(
        &self,
        request: &Request<'_>,
        log: Option<impl Fn(String)>,
    ) -> Result<Attempt, ProviderError> {
        let spec = &self.spec;
        let (began, mut trace) = (Instant::now(), Trace::default());
        let mut outcome = self.exchange(request, &mut trace, log.is_some()).await;
        let ms = began.elapsed().as_millis() as u64;
        if let Ok(reply) = outcome {
            outcome = self.check_with_ollama(request, reply).await;
        }
        if let Some(log) = log {
            log(debug::describe(self, request, &trace, &outcome, ms));
        }
        let reply = outcome.map_err(|mut error| {
            let usage = || Box::new(trace.reported.failed_usage(spec.record.price));
            error.billed = may_be_billed(&error, &trace).then(usage);
            error
        })?;
        Ok(spec.attempt(&Reading::of(request), reply, ms))
    }

    async fn exchange(
        &self,
        request: &Request<'_>,
        trace: &mut Trace,
        keep_body: bool,
    ) -> Result<Reply, ProviderError> {
        let deadline = Instant::now() + self.spec.timeout;
        let posted = timeout_at(deadline, self.post(request)).await;
        let mut response = posted.ok_or_else(|| self.timed_out())??;
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        let (_, headers) = trace.head.insert((status.as_u16(), headers));
        let mut reply = Reply::default();
        if status.is_success() {
            let mut copy = keep_body.then(Vec::new);
            let mut decoder = Decoder::new(self.spec.backend);
            let read = self.read_reply(response, &mut decoder, deadline, copy.as_mut());
            let read = read.await;
            trace.reported = read.as_ref().map_or(decoder.reported(), |it| it.reported);
            trace.document = copy.and_then(|bytes| json::parse(&bytes));
            reply = read?;
        } else {
            reply.error = Some(read_short_body(response, deadline).await);
            trace.document.clone_from(&reply.error);
        }
        self.spec
            .checked(&Reading::of(request), status.as_u16(), headers, reply)
    }

    fn address_of(&self, request: &Request<'_>) -> Cow<'_, Address> {
        if request.prefill.is_some() && self.spec.prefill() == Prefill::MarkedAtBeta {
            Cow::Owned(self.address.at_beta())
        } else {
            Cow::Borrowed(&self.address)
        }
    }

    async fn post(&self, request: &Request<'_>) -> Result<Response, ProviderError> {
        let connect_deadline = Instant::now() + CONNECT_TIMEOUT;
        loop {
            let body = serde_json::to_vec(&self.spec.body(request)).expect("a value is JSON");
            let post = self.request(Method::POST, self.address_of(request).url.clone());
            match post
                .header(CONTENT_TYPE, "application/json")
                .body(body)
                .send()
                .await
            {
                // The library's timer ran on while this process was suspended. Nothing was sent.
                Err(error)
                    if error.is_connect()
                        && error.is_timeout()
                        && Instant::now() < connect_deadline => {}
                result => return result.map_err(connection_error),
            }
        }
    }

    async fn read_reply(
        &self,
        mut response: Response,
        decoder: &mut Decoder,
        mut deadline: Instant,
        mut copy: Option<&mut Vec<u8>>,
    ) -> Result<Reply, ProviderError> {
        let interruption = loop {
            let bytes = match timeout_at(deadline, response.chunk()).await {
                Some(Ok(Some(bytes))) => bytes,
                Some(Ok(None)) => break None,
                Some(Err(error)) => break Some(connection_error(error)),
                None => break Some(self.timed_out()),
            };
            if let Some(copy) = copy.as_mut().filter(|copy| copy.len() < MAX_ERROR_BYTES) {
                copy.extend_from_slice(&bytes);
            }
            let now = Instant::now();
            match decoder.push(&bytes)? {
                Progress::Open => {}
                Progress::Finished => deadline = deadline.min(now + TRAILER_TIMEOUT),
                Progress::Ended => deadline = deadline.min(now + CLOSE_TIMEOUT),
            }
            // The timer does not fire while bytes keep coming.
            if now >= deadline {
                break Some(self.timed_out());
            }
        };
        // A whole reply is kept even if the connection broke after it.
        decoder
            .finish()
            .map_err(|error| interruption.unwrap_or(error))
    }

    fn timed_out(&self) -> ProviderError {
        ProviderError::timed_out(self.spec.timeout)
    }
}

/// Whether the model may have worked on a request that failed. A provider that turns a request
/// away says so, and does not bill it.
fn may_be_billed(error: &ProviderError, trace: &Trace) -> bool {
    use ErrorKind::*;
    match trace.head.as_ref().map(|(status, _)| *status) {
        None => matches!(error.kind, TimedOut | Transient),
        Some(200..300) => {
            let was_begun = matches!(error.kind, TimedOut | Transient | Filtered | ReplyTooLarge);
            was_begun || trace.reported.input > Some(0)
        }
        Some(status) => billing::status_may_be_billed(status),
    }
}

/// Reads a body that comes at once, such as an error's. A body that is not JSON becomes a string.
pub async fn read_short_body(mut response: Response, deadline: Instant) -> Value {
    let deadline = deadline.min(Instant::now() + TRAILER_TIMEOUT);
    let mut body = Vec::new();
    while body.len() < MAX_ERROR_BYTES
        && let Some(Ok(Some(bytes))) = timeout_at(deadline, response.chunk()).await
    {
        body.extend_from_slice(&bytes);
    }
    let body = body.trim_ascii();
    json::parse(body.strip_prefix(b"data:").unwrap_or(body))
        .unwrap_or_else(|| String::from_utf8_lossy(body).into())
}

#[cfg(test)]
mod tests {
    use super::ErrorKind::*;
    use super::*;

    #[test]
    fn a_request_may_be_billed_unless_it_was_turned_away() {
        for (status, kind, is_billed) in [
            (None, Unreachable, false),
            (None, TimedOut, true),
            (None, Transient, true),
            (Some(200), Filtered, true),
            (Some(200), RateLimited, false),
            (Some(400), Filtered, false),
            (Some(429), RateLimited, false),
            (Some(529), Transient, false),
            (Some(504), Transient, true),
        ] {
            let trace = Trace {
                head: status.map(|status| (status, HeaderMap::new())),
                ..Trace::default()
            };
            let error = ProviderError::new(kind, "", "");
            assert_eq!(
                may_be_billed(&error, &trace),
                is_billed,
                "{status:?} {kind:?}"
            );
        }
    }
}

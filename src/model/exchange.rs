//! One HTTP request and its response.

use std::error::Error;
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Response, Url};
use serde_json::Value;

use super::body::{Decoder, Progress};
use super::providers::Api;
use super::reply::Reply;
use super::secrets::Secrets;
use super::trouble::{Kind, Sent, Trouble};
use super::{ModelSpec, json};
use crate::base::InputError;
use crate::base::clock::{Instant, timeout_at};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// How long to wait for the usage once a reply is whole, and for the body of an error.
const AFTERWORD: Duration = Duration::from_secs(10);
/// How long to wait for the end of a finished stream, so that its connection can be used again.
const CLOSING: Duration = Duration::from_millis(50);
const LARGEST_ERROR: usize = 1 << 20;

pub struct Connection {
    http: reqwest::Client,
    api: Api,
    url: Url,
    headers: HeaderMap,
    timeout: Duration,
}

/// How a request ended, with what `--debug-http` shows of it. None of it is cleaned of keys.
pub struct Exchange {
    pub outcome: Result<Reply, Trouble>,
    pub head: Option<(u16, HeaderMap)>,
    /// The body of a response that was not a stream, if it was asked for.
    pub document: Option<Value>,
}

impl Connection {
    /// Adds to `secrets` the credentials that the headers carry.
    pub fn new(spec: &ModelSpec, secrets: &mut Secrets) -> Result<Self, InputError> {
        let cannot = |error: reqwest::Error| {
            InputError::new(format!("cannot set up HTTP: {}", root_cause(error)))
        };
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("evalrun/", env!("CARGO_PKG_VERSION")))
            // A redirect could take the key to another host.
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT);
        if spec.address.is_loopback() {
            builder = builder.no_proxy();
        }
        if spec.address.url.scheme() == "http" {
            // Loading the system's certificates takes longer than a small run.
            builder = builder.tls_certs_only([]);
        }
        let http = builder.build().map_err(cannot)?;

        // This moves a user and password from the address to a header.
        let model = http
            .post(spec.address.url.clone())
            .build()
            .map_err(cannot)?;
        let mut headers = model.headers().clone();
        if let Some(basic) = headers
            .get(AUTHORIZATION)
            .and_then(|value| value.to_str().ok())
        {
            secrets.add(basic);
        }
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if spec.api == Api::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        if let Some(key) = spec.key.clone()? {
            let name = spec.key_header.clone().unwrap_or(match spec.api {
                Api::Chat => AUTHORIZATION,
                Api::Anthropic => HeaderName::from_static("x-api-key"),
            });
            let value = if name == AUTHORIZATION {
                format!("Bearer {key}")
            } else {
                key
            };
            let mut value = HeaderValue::try_from(value)
                .map_err(|_| InputError::new("the API key cannot be sent in a header"))?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(Self {
            url: model.url().clone(),
            http,
            api: spec.api,
            headers,
            timeout: spec.timeout,
        })
    }

    pub async fn exchange(&self, body: Bytes, sent: &Sent<'_>, debug: bool) -> Exchange {
        let deadline = Instant::now() + self.timeout;
        let posted = timeout_at(deadline, self.post(body)).await;
        let mut response = match posted.unwrap_or_else(|| Err(self.timed_out())) {
            Ok(response) => response,
            Err(trouble) => {
                return Exchange {
                    outcome: Err(trouble),
                    head: None,
                    document: None,
                };
            }
        };

        let status = response.status().as_u16();
        let headers = std::mem::take(response.headers_mut());
        let (reply, document) = if response.status().is_success() {
            let mut copy = debug.then(Vec::new);
            let reply = self.read_reply(response, deadline, copy.as_mut()).await;
            (reply, copy.and_then(|bytes| json::parse(&bytes)))
        } else {
            let body = read_error(response, deadline).await;
            let reply = Reply {
                error: Some(body.clone()),
                ..Reply::default()
            };
            (Ok(reply), Some(body))
        };
        let classify = |error: &Value| Trouble::of_response(status, &headers, error, sent);
        let outcome = reply.and_then(|reply| reply.check(classify));
        Exchange {
            outcome,
            head: Some((status, headers)),
            document,
        }
    }

    async fn post(&self, body: Bytes) -> Result<Response, Trouble> {
        let connect_deadline = Instant::now() + CONNECT_TIMEOUT;
        loop {
            let request = self
                .http
                .post(self.url.clone())
                .headers(self.headers.clone());
            match request.body(body.clone()).send().await {
                // The library's timer ran on while this process was suspended. Nothing was sent.
                Err(error)
                    if error.is_connect()
                        && error.is_timeout()
                        && Instant::now() < connect_deadline => {}
                result => return result.map_err(broken),
            }
        }
    }

    async fn read_reply(
        &self,
        mut response: Response,
        mut deadline: Instant,
        mut copy: Option<&mut Vec<u8>>,
    ) -> Result<Reply, Trouble> {
        let mut decoder = Decoder::new(self.api);
        let interruption = loop {
            let bytes = match timeout_at(deadline, response.chunk()).await {
                Some(Ok(Some(bytes))) => bytes,
                Some(Ok(None)) => break None,
                Some(Err(error)) => break Some(broken(error)),
                None => break Some(self.timed_out()),
            };
            if let Some(copy) = copy.as_mut().filter(|copy| copy.len() < LARGEST_ERROR) {
                copy.extend_from_slice(&bytes);
            }
            let now = Instant::now();
            match decoder.push(&bytes) {
                Ok(Progress::Open) => {}
                Ok(Progress::Finished) => deadline = deadline.min(now + AFTERWORD),
                Ok(Progress::Ended) => deadline = deadline.min(now + CLOSING),
                Err(trouble) => return Err(trouble),
            }
            // The timer does not fire while bytes keep coming.
            if now >= deadline {
                break Some(self.timed_out());
            }
        };
        // A reply that is whole counts, whatever became of the connection after it.
        decoder
            .finish()
            .map_err(|trouble| interruption.unwrap_or(trouble))
    }

    fn timed_out(&self) -> Trouble {
        let seconds = self.timeout.as_secs_f64();
        Trouble::new(
            Kind::TimedOut,
            format!("timed out: no whole reply within the deadline of {seconds} s"),
        )
    }
}

/// As much of an error's body as comes soon: JSON, or else a string.
async fn read_error(mut response: Response, deadline: Instant) -> Value {
    let deadline = deadline.min(Instant::now() + AFTERWORD);
    let mut body = Vec::new();
    while body.len() < LARGEST_ERROR
        && let Some(Ok(Some(bytes))) = timeout_at(deadline, response.chunk()).await
    {
        body.extend_from_slice(&bytes);
    }
    let body = body.trim_ascii();
    json::parse(body.strip_prefix(b"data:").unwrap_or(body))
        .unwrap_or_else(|| String::from_utf8_lossy(body).into())
}

fn broken(error: reqwest::Error) -> Trouble {
    let is_connect = error.is_connect();
    let said = root_cause(error);
    let (kind, cause) = match is_connect {
        true if said.contains("certificate") || said.contains("corrupt message") => {
            (Kind::BadTls, "cannot set up TLS")
        }
        true => (Kind::Unreachable, "cannot connect"),
        false => (Kind::Passing, "the connection broke"),
    };
    Trouble::new(kind, cause).quoting(said)
}

fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

//! Single tries of the calls that a batch API takes, all to the model's own address.

use std::ops::ControlFlow;
use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder, Response, Url};
use serde_json::Value;

use crate::base::InputError;
use crate::base::clock::{Instant, timeout_at};
use crate::model::address::Address;
use crate::model::backend::Fields;
use crate::model::client::Notify;
use crate::model::connection::connection_error;
use crate::model::error::classify::Sent;
use crate::model::error::{ErrorKind, ProviderError};
use crate::model::http::{Transport, read_short_body};
use crate::model::{ModelSpec, Notice, json};

/// The limit on a document, and on one line of results.
const MAX_DOCUMENT_BYTES: usize = 32 << 20;

pub struct Http {
    transport: Transport,
    /// It gets what `--debug-http` shows.
    log: Option<Notify>,
}

impl Http {
    pub fn new(
        spec: &ModelSpec,
        address: &Address,
        log: Option<Notify>,
    ) -> Result<Self, InputError> {
        let transport = Transport::new(spec, address)?;
        Ok(Self { transport, log })
    }

    /// The time that one call may take.
    pub fn timeout(&self) -> Duration {
        self.transport.spec.timeout
    }

    pub async fn get(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Value, ProviderError> {
        let mut url = self.url(path);
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        self.document(self.transport.request(Method::GET, url))
            .await
    }

    pub async fn post(&self, path: &[&str], body: String) -> Result<Value, ProviderError> {
        let post = self.transport.request(Method::POST, self.url(path));
        self.document(post.header(CONTENT_TYPE, "application/json").body(body))
            .await
    }

    pub async fn upload(
        &self,
        path: &[&str],
        purpose: &'static str,
        name: String,
        content: String,
    ) -> Result<Value, ProviderError> {
        let file = Part::bytes(content.into_bytes()).file_name(name);
        let form = Form::new().text("purpose", purpose).part("file", file);
        let post = self.transport.request(Method::POST, self.url(path));
        self.document(post.multipart(form)).await
    }

    /// Downloads a file of JSON lines, and passes over those that cannot be read. The deadline
    /// holds for each piece, since the file may be large.
    pub async fn for_each_line(
        &self,
        path: &[String],
        read: &mut (dyn FnMut(Value) -> ControlFlow<()> + Send),
    ) -> Result<(), ProviderError> {
        let get = self.transport.request(Method::GET, self.url(path));
        let mut response = self.send(get).await?;
        let mut line = Vec::new();
        while let Some(bytes) = self.in_time(response.chunk()).await? {
            for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
                if line.len() < MAX_DOCUMENT_BYTES {
                    line.extend_from_slice(piece);
                }
                if piece.ends_with(b"\n")
                    && let Some(value) = json::parse(&std::mem::take(&mut line))
                    && read(value).is_break()
                {
                    return Ok(());
                }
            }
        }
        if let Some(value) = json::parse(&line) {
            let _ = read(value);
        }
        Ok(())
    }

    /// Each part is encoded, so an id cannot lead out of the base address.
    fn url(&self, path: &[impl AsRef<str>]) -> Url {
        let direct = &self.transport.address.url;
        let ending = self.transport.spec.backend.info().path;
        let mut base = direct.path().strip_suffix(ending).unwrap_or_default();
        // At Azure, files and batches belong to the resource, and not to one deployment.
        if let Some(start) = base.rfind("/openai/deployments/") {
            base = &base[..start + "/openai".len()];
        }
        let mut url = direct.clone();
        url.set_path(base);
        if let Ok(mut parts) = url.path_segments_mut() {
            parts.pop_if_empty().extend(path);
        }
        url
    }

    async fn document(&self, request: RequestBuilder) -> Result<Value, ProviderError> {
        let mut response = self.send(request).await?;
        let mut body = Vec::new();
        while body.len() < MAX_DOCUMENT_BYTES
            && let Some(bytes) = self.in_time(response.chunk()).await?
        {
            body.extend_from_slice(&bytes);
        }
        json::parse(&body).ok_or_else(|| {
            let said = String::from_utf8_lossy(&body);
            ProviderError::new(ErrorKind::Transient, "the response is not JSON", &said)
        })
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, ProviderError> {
        let (client, request) = request.build_split();
        let request = request.map_err(connection_error)?;
        let call = format!("{} {}", request.method(), request.url().path());
        let response = self.in_time(client.execute(request)).await?;
        let status = response.status();
        if let Some(log) = &self.log {
            let shown = format!("{call}: HTTP {}", status.as_u16());
            log(Notice::Http(self.transport.spec.secrets.quote(&shown)));
        }
        if status.is_success() {
            return Ok(response);
        }
        let headers = response.headers().clone();
        let body = read_short_body(response, Instant::now() + self.timeout()).await;
        let sent = Sent {
            fields: &Fields::new(),
            schema: false,
        };
        let mut error = ProviderError::of_response(status.as_u16(), &headers, &body, &sent);
        // Whatever a server's error says, the server may have done what it was asked.
        if status.is_server_error() {
            error.kind = ErrorKind::Transient;
        }
        Err(error)
    }

    async fn in_time<T>(
        &self,
        step: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, ProviderError> {
        let timeout = self.transport.spec.timeout;
        let Some(done) = timeout_at(Instant::now() + timeout, step).await else {
            let cause = format!("timed out after {} s", timeout.as_secs_f64());
            return Err(ProviderError::new(ErrorKind::TimedOut, cause, ""));
        };
        done.map_err(connection_error)
    }
}

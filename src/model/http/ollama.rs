//! Asks Ollama what its replies do not tell: whether the model saw the whole prompt, and whether
//! its template continues a prefill.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::{Transport, connection_error, read_short_body};
use crate::base::clock::{Instant, timeout_at};
use crate::model::backend::Api;
use crate::model::error::{ErrorKind, ProviderError};
use crate::model::prefill::{not_continued, ollama_opens_a_turn};
use crate::model::reply::Reply;
use crate::model::{Request, json};

const FINGERPRINT: &str = "fp_ollama";
/// Makes a prompt a few tokens longer.
const PADDING: &str = " 1 2 3";
const TRIES: usize = 3;
const PAUSE: Duration = Duration::from_millis(200);

/// What Ollama has said of one model.
#[derive(Default)]
pub struct Answers {
    continues_a_prefill: OnceCell<bool>,
    /// The context window when the model was last seen loaded, or 0.
    window: AtomicU64,
}

impl Transport {
    /// Passes any reply that did not come from Ollama's chat API.
    pub(super) async fn check_with_ollama(
        &self,
        request: &Request<'_>,
        mut reply: Reply,
    ) -> Result<Reply, ProviderError> {
        let has_fingerprint = reply.served.system_fingerprint.as_deref() == Some(FINGERPRINT);
        if !(has_fingerprint || self.spec.is_at("ollama")) || self.spec.api() != Api::Chat {
            return Ok(reply);
        }
        if has_fingerprint
            && let Some(input) = reply.reported.input
            && let Some(window) = self.window().await
        {
            if self.was_cut(request, input, window).await? {
                let cause = format!(
                    "Ollama cut the prompt to fit its context window of {window} tokens, which \
                     OLLAMA_CONTEXT_LENGTH raises"
                );
                return Err(ProviderError::new(ErrorKind::ContextWindow, cause, ""));
            }
            // Where other servers end the reply, Ollama forgets the prompt and goes on.
            if input + reply.reported.output.unwrap_or(0) > window {
                reply.finish(&"model_context_window_exceeded".into());
            }
        }
        if let Some(prefill) = request.prefill {
            let ask = || self.continues(request, prefill);
            let continues = self.ollama.continues_a_prefill.get_or_try_init(ask).await?;
            if !*continues {
                return Err(not_continued("Ollama opens a new turn for this model"));
            }
        }
        Ok(reply)
    }

    /// Ollama lists only the models that are loaded, and a gateway lists none.
    async fn window(&self) -> Option<u64> {
        let url = self.address.url.join("../../api/ps").ok()?;
        let listed = self.ask(|| self.request(Method::GET, url.clone())).await;
        if let Some(window) = window_in(&listed.unwrap_or_default(), &self.spec.record.model) {
            self.ollama.window.store(window, Relaxed);
        }
        Some(self.ollama.window.load(Relaxed)).filter(|window| *window > 0)
    }

    /// Ollama drops the oldest messages, and then cuts the last to a fixed length. So a prompt was
    /// cut if padding its oldest message leaves the count of its tokens as it is.
    async fn was_cut(
        &self,
        request: &Request<'_>,
        input_tokens: u64,
        window: u64,
    ) -> Result<bool, ProviderError> {
        let mut body = self.spec.body(request);
        let messages = json::items(&body["messages"]).iter();
        let longest = messages.map(|it| it.to_string().len() as u64).max();
        // What is left of a cut prompt has no room for one more message, even at a token a byte.
        if input_tokens + longest.unwrap_or(0) < window {
            return Ok(false);
        }
        let mut messages = body["messages"].as_array_mut().into_iter().flatten();
        let oldest = messages.find(|message| message["role"] != "system");
        match oldest.map(|message| &mut message["content"]) {
            Some(Value::String(text)) => *text += PADDING,
            // Ollama makes a message of each part.
            Some(Value::Array(parts)) => parts.insert(0, json!({"type": "text", "text": PADDING})),
            _ => return Ok(false),
        }
        let answer = self.ask_for_one_token(body).await?;
        let padded_tokens = json::count(&answer["usage"]["prompt_tokens"]);
        Ok(padded_tokens.ok_or_else(|| unanswered(&answer))? == input_tokens)
    }

    /// With `_debug_render_only`, Ollama answers with the prompt, and does not run the model.
    async fn continues(&self, request: &Request<'_>, prefill: &str) -> Result<bool, ProviderError> {
        let mut body = self.spec.body(request);
        body["_debug_render_only"] = true.into();
        let answer = self.ask_for_one_token(body).await?;
        Ok(match answer["_debug_info"]["rendered_template"].as_str() {
            Some(prompt) => prompt.trim_end().ends_with(prefill.trim()),
            None => !ollama_opens_a_turn(&self.spec.record.model),
        })
    }

    async fn ask_for_one_token(&self, mut body: Value) -> Result<Value, ProviderError> {
        body["stream"] = false.into();
        body["max_tokens"] = 1.into();
        let post = || {
            self.request(Method::POST, self.address.url.clone())
                .header(CONTENT_TYPE, "application/json")
                .body(body.to_string())
        };
        self.ask(post).await
    }

    /// A question that stays unanswered costs the reply that it is about, so it is repeated.
    async fn ask(&self, call: impl Fn() -> RequestBuilder) -> Result<Value, ProviderError> {
        for _ in 1..TRIES {
            if let Ok(answer) = self.ask_once(call()).await {
                return Ok(answer);
            }
            tokio::time::sleep(PAUSE).await;
        }
        self.ask_once(call()).await
    }

    async fn ask_once(&self, call: RequestBuilder) -> Result<Value, ProviderError> {
        let deadline = Instant::now() + self.spec.timeout;
        let sent = timeout_at(deadline, call.send()).await;
        let sent = sent.ok_or_else(|| self.timed_out())?;
        let response = sent.map_err(connection_error)?;
        let status = response.status();
        let answer = read_short_body(response, deadline).await;
        if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS {
            return Err(unanswered(&answer));
        }
        Ok(answer)
    }
}

fn unanswered(answer: &Value) -> ProviderError {
    let cause = "Ollama did not say whether the model saw the prompt as it was sent";
    ProviderError::new(ErrorKind::Transient, cause, &answer.to_string())
}

/// The window of `model` in a list of loaded models. Only that of a GGUF model is a hard limit.
fn window_in(listed: &Value, model: &str) -> Option<u64> {
    let untagged = |name: &str| name.trim_end_matches(":latest").to_lowercase();
    let is_ours = |loaded: &&Value| loaded["name"].as_str().map(untagged) == Some(untagged(model));
    let loaded = json::items(&listed["models"]).iter().find(is_ours)?;
    json::count(&loaded["context_length"]).filter(|_| loaded["details"]["format"] == "gguf")
}

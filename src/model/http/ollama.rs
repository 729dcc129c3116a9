//! Asks Ollama whether a model's template continues a prefill, since its replies do not tell.

use reqwest::Method;
use reqwest::header::CONTENT_TYPE;

use super::{Transport, connection_error, read_short_body};
use crate::base::clock::{Instant, timeout_at};
use crate::model::Request;
use crate::model::backend::Api;
use crate::model::error::ProviderError;
use crate::model::prefill::{Prefill, not_continued, ollama_opens_a_turn};
use crate::model::reply::Reply;

const FINGERPRINT: &str = "fp_ollama";

impl Transport {
    /// Fails if `reply` came from Ollama, and from a new turn after the prefill.
    pub(super) async fn check_ollama_continued(
        &self,
        request: &Request<'_>,
        reply: &Reply,
    ) -> Result<(), ProviderError> {
        let has_fingerprint = reply.served.system_fingerprint.as_deref() == Some(FINGERPRINT);
        let is_ollama = has_fingerprint || self.spec.prefill() == Prefill::ByOllamaTemplate;
        if !is_ollama || self.spec.api() != Api::Chat {
            return Ok(());
        }
        let asked = self
            .ollama_continues
            .get_or_try_init(|| self.ask_ollama(request));
        if *asked.await? {
            Ok(())
        } else {
            Err(not_continued("Ollama opens a new turn for this model"))
        }
    }

    /// With `_debug_render_only`, Ollama answers with the prompt, and does not run the model.
    async fn ask_ollama(&self, request: &Request<'_>) -> Result<bool, ProviderError> {
        let mut body = self.spec.body(request);
        body["_debug_render_only"] = true.into();
        body["stream"] = false.into();
        // A gateway may drop that field.
        body["max_tokens"] = 1.into();
        let post = self.request(Method::POST, self.address.url.clone());
        let post = post
            .header(CONTENT_TYPE, "application/json")
            .body(body.to_string());
        let deadline = Instant::now() + self.spec.timeout;
        let sent = timeout_at(deadline, post.send()).await;
        let response = sent
            .ok_or_else(|| self.timed_out())?
            .map_err(connection_error)?;
        let answer = read_short_body(response, deadline).await;
        let prefill = request.prefill.unwrap_or_default().trim();
        Ok(match answer["_debug_info"]["rendered_template"].as_str() {
            Some(prompt) => prompt.trim_end().ends_with(prefill),
            None => !ollama_opens_a_turn(&self.spec.record.model),
        })
    }
}

//! What one model is sent for a request, and the attempt that its reply becomes, however they travel.

use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::backend::{Api, Fields};
use super::error::ProviderError;
use super::error::classify::Sent;
use super::prefill::Prefill;
use super::reply::Reply;
use super::{Features, ModelSpec, Reading, Request, echo, json};
use crate::base::InputError;
use crate::results::Attempt;

/// Mistral calls its seed `random_seed`.
const SEED_FIELDS: [&str; 2] = ["seed", "random_seed"];

impl ModelSpec {
    /// Fails if the model is known not to serve requests with these features.
    pub fn check_features(&self, features: Features) -> Result<(), InputError> {
        let (player, api) = (&self.record.player, &self.record.api);
        let cannot =
            |what: &str| InputError::new(format!("the model `{player}` cannot take {what}"));
        let choose = "use another prompt for this model, or another model";
        if let Some(what) = self.backend.refuses(features, &self.fields) {
            return Err(cannot(&format!("{what}, as its API is `{api}`")).help(choose));
        }
        if features.prefill
            && let Some(cause) = self.prefill_refusal()
        {
            return Err(cannot(&format!("a prefill, as {cause}")).help(choose));
        }
        if features.prefill && self.has_unpinned_host() {
            return Err(cannot("a prefill, as its router may pick a host that starts a new turn").help(
                "pin a host that continues a prefill: at OpenRouter with `provider = { only = [\"HOST\"] }` \
                 in `extra_body`, and at Hugging Face with `:HOST` after the model's id",
            ));
        }
        if features.tool && self.needs_responses_for_tools() {
            return Err(cannot("a tool together with `reasoning_effort` on the chat API").help(
                "set `api = \"responses\"`, and `reasoning = { effort = \"...\" }` in `extra_body`",
            ));
        }
        Ok(())
    }

    /// The most output tokens that its requests allow.
    pub fn token_cap(&self) -> Option<u64> {
        (["max_completion_tokens", "max_output_tokens", "max_tokens"].iter())
            .find_map(|key| json::count(self.fields.get(*key)?))
    }

    /// The body that is sent.
    pub(super) fn body(&self, request: &Request<'_>) -> Value {
        self.body_with(self.fields.clone(), request)
    }

    /// That body without any key that `extra_body` holds.
    pub(super) fn shown_body(&self, request: &Request<'_>) -> String {
        self.body_with(self.public_fields(), request).to_string()
    }

    /// What the cache knows a request by. It has no key, and none of what `body_with` adds, so
    /// that the replies which earlier releases stored are still found.
    pub(super) fn public_body(&self, request: &Request<'_>) -> String {
        self.encode(self.public_fields(), request).to_string()
    }

    fn public_fields(&self) -> Fields {
        self.backend
            .fixed_fields(&self.record.model, &self.record.extra_body)
    }

    fn body_with(&self, fields: Fields, request: &Request<'_>) -> Value {
        let mut adapted = request.clone();
        if let Some(schema) = &mut adapted.reply_schema {
            self.backend.adapt_schema(schema);
        }
        let mut body = self.encode(fields, &adapted);
        if request.prefill.is_some() && self.prefill() == Prefill::Unknown {
            Prefill::Flagged.mark(&mut body);
        }
        if request.tool.is_some() && self.api() == Api::Chat {
            echo::fill_reasoning(&mut body, self.is_at("deepseek"));
        }
        if let Value::Object(body) = &mut body {
            self.mark_for_prompt_cache(body, request);
            // In a stream Ollama hides why a reply failed, so a garbled call would pass for an outage.
            if request.tool.is_some() && self.is_at("ollama") {
                body.retain(|key, _| key != "stream" && key != "stream_options");
            }
            if self.is_at("openrouter") {
                turn_off_compression(body);
            }
        }
        body
    }

    /// Claude caches a prompt only when asked. Its own backend asks for five minutes.
    fn mark_for_prompt_cache(&self, body: &mut Fields, request: &Request<'_>) {
        const MARK: &str = "cache_control";
        let is_routed = self.is_at("openrouter") && self.record.model.contains("anthropic/");
        match self.fields.get(MARK) {
            // TOML has no null with which to leave the field out.
            Some(Value::Bool(false)) => {
                body.shift_remove(MARK);
            }
            Some(_) => {}
            None if !request.continues => {}
            // The next wave seldom comes within five minutes.
            None if self.api() == Api::Anthropic && self.record.batch => {
                body.insert(MARK.to_owned(), json!({"type": "ephemeral", "ttl": "1h"}));
            }
            None if is_routed => {
                body.insert(MARK.to_owned(), json!({"type": "ephemeral"}));
            }
            None => {}
        }
    }

    /// Reads an error in the response to one of this model's requests.
    pub(super) fn classify(
        &self,
        status: u16,
        headers: &HeaderMap,
        body: &Value,
        schema: bool,
    ) -> ProviderError {
        let fields = &self.fields;
        ProviderError::of_response(status, headers, body, &Sent { fields, schema })
    }

    /// Fails if the reply must not be scored.
    pub(super) fn checked(
        &self,
        reading: &Reading,
        status: u16,
        headers: &HeaderMap,
        reply: Reply,
    ) -> Result<Reply, ProviderError> {
        let reply = reply.check(|body| self.classify(status, headers, body, reading.schema))?;
        if let Some(prefill) = &reading.prefill {
            self.check_continued(prefill, &reply)?;
        }
        Ok(reply)
    }

    /// Makes the record of a checked reply. It has no `messages` and no `rejection`.
    pub(super) fn attempt(&self, reading: &Reading, mut reply: Reply, ms: u64) -> Attempt {
        if let Some(prefill) = &reading.prefill {
            self.add_prefill(prefill, &mut reply);
        }
        if reading.echo {
            reply.keep_echo(self.backend);
        }
        let mut attempt = reply.into_attempt(self.record.price, &self.secrets, ms);
        let cap = self.token_cap();
        attempt.at_token_cap =
            !attempt.truncated && cap.is_some() && attempt.usage.output_tokens == cap;
        attempt
    }

    fn encode(&self, mut fields: Fields, request: &Request<'_>) -> Value {
        for name in SEED_FIELDS {
            // A negative seed asks for a random one, and stays.
            if let Some(given) = fields.get(name).and_then(Value::as_u64) {
                fields[name] = request.sample.seed_from(given).into();
            }
        }
        let mut body = self.backend.encode(fields, request);
        if request.prefill.is_some() {
            self.prefill().mark(&mut body);
        }
        body
    }

    pub(super) fn is_at(&self, provider: &str) -> bool {
        self.provider.is_some_and(|it| it.name == provider)
    }

    /// From GPT-5.4 on, OpenAI's chat API takes tools only without reasoning.
    fn needs_responses_for_tools(&self) -> bool {
        let version = (self.record.model.strip_prefix("gpt-"))
            .and_then(|rest| rest.split('-').next()?.parse::<f64>().ok());
        let reasons = (self.fields.get("reasoning_effort")).is_some_and(|effort| effort != "none");
        self.is_at("openai") && self.api() == Api::Chat && reasons && version >= Some(5.4)
    }
}

/// OpenRouter would cut the middle out of a prompt that is too long for a small window, and not
/// say so. The user's own choice stands.
fn turn_off_compression(body: &mut Fields) {
    const PLUGIN: &str = "context-compression";
    if !body.contains_key("transforms")
        && let Value::Array(plugins) = body.entry("plugins").or_insert(json!([]))
        && !plugins.iter().any(|plugin| plugin["id"] == PLUGIN)
    {
        plugins.push(json!({"id": PLUGIN, "enabled": false}));
    }
}

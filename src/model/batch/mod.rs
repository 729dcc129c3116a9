//! The providers' batch APIs. A batch holds the bodies that a backend would send one by one, and
//! its results hold the responses, so whatever a backend can ask can be asked in a batch.

mod anthropic;
mod client;
mod http;
mod openai;
mod outcome;

use async_trait::async_trait;
use serde_json::Value;

pub use self::client::{BatchClient, Search};
use self::http::Http;
pub use self::outcome::{Collected, Outcome};
use super::ModelSpec;
use super::address::Address;
use super::backend::Api;
use super::error::ProviderError;
use super::spec::Destination;
use crate::base::InputError;

/// The most requests in a batch. OpenAI takes this many, and Anthropic twice as many.
pub const MAX_BATCH_REQUESTS: usize = 50_000;
/// The most bytes of request bodies in a batch. It leaves room for their ids within OpenAI's 200 MB.
pub const MAX_BATCH_BYTES: usize = 180_000_000;
/// The share of the list price that both providers charge.
const PRICE_SHARE: f64 = 0.5;

/// What differs between the batch APIs. Paths are relative to the model's base address.
#[async_trait]
trait BatchApi: Sync {
    fn listing(&self) -> Listing;

    /// The body that creates a batch. Nothing that this sends is billed.
    async fn creation(&self, http: &Http, draft: &Draft<'_>) -> Result<String, ProviderError>;

    fn read_batch(&self, batch: &Value) -> Batch;

    fn read_result(&self, line: Value) -> BatchResult;
}

/// Where an API keeps its batches.
struct Listing {
    /// Batches are created and listed here. A batch's own path adds its id.
    path: &'static [&'static str],
    /// The query parameter that names the last batch of the previous page.
    cursor: &'static str,
    shows_tags: bool,
}

/// A batch that is not created yet.
struct Draft<'a> {
    /// Our name for it, by which it is found if its id never reaches us.
    tag: &'a str,
    /// The backend's path, such as `/chat/completions`.
    path: &'a str,
    bodies: &'a [String],
}

impl Draft<'_> {
    /// Each body with its `custom_id`, which needs no escaping in JSON.
    fn requests(&self) -> impl Iterator<Item = (String, &String)> {
        (self.bodies.iter().enumerate())
            .map(|(place, body)| (format!("{}-{place}", self.tag), body))
    }
}

/// The place of the request that a result answers, if it belongs to the batch with this tag.
fn place_of(result: &Value, tag: &str) -> Option<usize> {
    let rest = result["custom_id"].as_str()?.strip_prefix(tag)?;
    rest.strip_prefix('-')?.parse().ok()
}

/// What a provider says of a batch.
pub struct Batch {
    id: String,
    /// In seconds since 1970.
    created: Option<i64>,
    /// Anthropic has no place for it but in the requests' ids.
    tag: Option<String>,
    requests: u64,
    /// The requests that have a result by now.
    pub results: u64,
    /// `None` while it runs.
    ending: Option<Ending>,
    result_paths: Vec<Vec<String>>,
}

impl Batch {
    pub fn has_ended(&self) -> bool {
        self.ending.is_some()
    }
}

enum Ending {
    Completed,
    Expired,
    Cancelled,
    /// With the error, in OpenAI's form.
    Failed(Value),
}

/// What a batch says of one request.
enum BatchResult {
    Response { status: u16, body: Value },
    Error(Value),
    Expired,
    Cancelled,
}

impl ModelSpec {
    /// The model as it is asked in batches: at half its price, and with no stream.
    pub fn batched(mut self) -> Result<Self, InputError> {
        self.batch_api()?;
        if std::mem::replace(&mut self.record.batch, true) {
            return Ok(self);
        }
        if let Some(price) = &mut self.record.price {
            let rates = [&mut price.input, &mut price.output].into_iter();
            let rates = rates.chain(&mut price.cached_input);
            (rates.chain(&mut price.cache_write)).for_each(|rate| *rate *= PRICE_SHARE);
        }
        (self.fields).retain(|key, _| key != "stream" && key != "stream_options");
        Ok(self)
    }

    fn batch_api(&self) -> Result<(&'static dyn BatchApi, &Address), InputError> {
        let refuse = |cause: String| {
            let player = &self.record.player;
            InputError::new(format!("`{player}` cannot be asked in batches: {cause}")).help(
                "batches need OpenAI's or Anthropic's API. To batch only some of a suite's \
                 models, write `batch = true` in their files, and leave out --batch",
            )
        };
        let Destination::Http(address) = &self.destination else {
            return Err(refuse("it is a command".to_owned()));
        };
        let preset = self.provider.filter(|it| it.base_url == address.shown);
        if let Some(name) = preset.map(|it| it.name)
            && !matches!(name, "openai" | "anthropic")
        {
            return Err(refuse(format!("evalrun knows no batch API of {name}")));
        }
        match self.api() {
            Api::Anthropic => Ok((&anthropic::MessageBatches, address)),
            Api::Chat | Api::Responses => Ok((&openai::FileBatches, address)),
            other => Err(refuse(format!("its API is `{}`", other.name()))),
        }
    }
}

/// Whether the lines after a batch's description hold a reply. `None` if the API has no batches.
#[cfg(any(test, fuzzing))]
pub(super) fn fuzz_results(
    spec: &ModelSpec,
    mut lines: impl Iterator<Item = Value>,
) -> Option<bool> {
    let (api, _) = spec.batch_api().ok()?;
    let batch = api.read_batch(&lines.next().unwrap_or_default());
    let read = |line: Value| {
        place_of(&line, "tag")?;
        let reading = super::Reading::default();
        Some(outcome::outcome_of(spec, api.read_result(line), &reading))
    };
    let ending = batch.ending.unwrap_or(Ending::Completed);
    let outcomes = Collected::new(spec, &ending, lines.map(read).collect()).outcomes;
    Some(outcomes.iter().any(|it| matches!(it, Outcome::Answered(_))))
}

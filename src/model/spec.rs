//! A model, ready to be asked: where it is, what it is sent, and how fast.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName};
use serde_json::Value;

use super::address::Address;
use super::backend::{self, Api, Backend, Chat, Fields, StandardInput};
use super::command::Command;
use super::headers::Headers;
use super::providers::{PYTHON_FUNCTION, Provider};
use super::secrets::Secrets;
use super::settings::Settings;
use super::{Environment, billing};
use crate::base::InputError;
use crate::results::ModelRecord;

#[derive(Clone)]
pub enum Destination {
    Http(Address),
    Command(Command),
}

#[derive(Clone)]
pub struct ModelSpec {
    pub record: ModelRecord,
    /// The limit on requests at once: the model's own, or its pool's.
    pub concurrency: Option<usize>,
    pub rate_limit_rpm: Option<f64>,
    /// Models with the same pool share those two.
    pub pool: Option<String>,
    pub(super) backend: &'static dyn Backend,
    pub(super) destination: Destination,
    /// A missing key is an error only for a command that sends requests.
    pub(super) key: Result<Option<String>, InputError>,
    pub(super) key_variable: Option<String>,
    pub(super) key_header: HeaderName,
    /// Unlike the record's, they may hold keys. A missing variable is an error as a missing key is.
    pub(super) headers: Result<HeaderMap, InputError>,
    /// What every request holds. Unlike the record's `extra_body`, it may hold keys.
    pub(super) fields: Fields,
    pub(super) secrets: Secrets,
    pub(super) timeout: Duration,
    pub(super) retries: u32,
    /// The preset that the model names, or the one whose address it has.
    pub(super) provider: Option<&'static Provider>,
}

impl fmt::Debug for ModelSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.record.fmt(f)
    }
}

impl ModelSpec {
    /// Fails if the model needs a key and has none.
    pub fn require_key(&self) -> Result<(), InputError> {
        self.key.clone()?;
        self.headers.clone().map(drop)
    }

    /// Whether replies will have a cost: from `price`, or from the provider.
    pub fn knows_cost(&self) -> bool {
        let price = self.record.price;
        match self.destination {
            Destination::Http(_) => {
                price.is_some() || self.provider.is_some_and(|it| it.reports_cost)
            }
            // A command reports no tokens to multiply a price by.
            Destination::Command(_) => price.is_some_and(|it| it.input == 0.0 && it.output == 0.0),
        }
    }

    /// What the user should know before paying for this model's replies.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let wasted = billing::wasted_output(&self.fields).into_iter();
        let wasted = wasted.map(|waste| format!("{waste}; it is paid for all the same"));
        (wasted.chain(self.backend.warnings(&self.fields)))
            .map(|warning| format!("{}: {warning}", self.record.player))
    }

    pub(super) fn api(&self) -> Api {
        self.backend.info().api
    }

    /// The model's address or command, without keys.
    pub(super) fn whereabouts(&self) -> &str {
        self.record
            .command
            .as_ref()
            .unwrap_or(&self.record.base_url)
    }

    /// What tells the model from others in the cache, beside the body of a request.
    pub(super) fn cache_address(&self) -> String {
        let (place, model) = (self.whereabouts(), &self.record.model);
        match &self.destination {
            Destination::Http(_) if self.record.headers.is_empty() => place.to_owned(),
            // A header may choose the model, or turn on a feature.
            Destination::Http(_) => {
                format!("{place}\n{}", Value::from(self.record.headers.clone()))
            }
            Destination::Command(command) => {
                let (folder, version) = (command.folder.display(), &command.version);
                format!("{folder}\n{place}\n{model}\n{version}")
            }
        }
    }

    /// Notes what `--set` changed, without any key.
    pub(super) fn record_changes(&mut self, changes: &Fields) {
        for (key, value) in changes {
            let mut leaf = Fields::new();
            let name = key.rsplit('.').next().unwrap_or_default();
            leaf.insert(name.to_owned(), value.clone());
            self.secrets.extract(&mut leaf);
            let shown = match key.as_str() {
                "base_url" | "command" if value.is_string() => self.whereabouts().into(),
                "headers" if value.is_object() => self.record.headers.clone().into(),
                key if key.starts_with("headers.") => self
                    .record
                    .headers
                    .get(&name.to_lowercase())
                    .cloned()
                    .unwrap_or_default(),
                _ => leaf[name].take(),
            };
            self.record.set.insert(key.clone(), shown);
        }
    }

    /// A command runs in `folder`.
    pub(super) fn new(
        player: &str,
        settings: Settings,
        folder: &Path,
        environment: &Environment,
    ) -> Result<Self, InputError> {
        let provider = settings.provider.as_deref().map(Provider::named);
        let provider = (provider.transpose()).map_err(|error| error.under("provider"))?;
        let backend: &'static dyn Backend = match (&settings.command, settings.input, &settings.api)
        {
            (Some(_), Some(StandardInput::Json), _) => &StandardInput::Json,
            (Some(_), ..) => &StandardInput::Text,
            (.., Some(name)) => backend::named(name).map_err(|error| error.under("api"))?,
            _ => provider.map_or(&Chat as &dyn Backend, |provider| provider.backend),
        };
        let model = settings.model.as_deref().unwrap_or(player).trim();
        settings.check_extra_body(model, backend)?;

        let key_variable = (settings.api_key_env.as_deref().map(str::trim))
            .or(provider.and_then(|provider| provider.key_variable));
        let needs_key = settings.api_key_env.is_some() || provider.is_some_and(|it| it.needs_key);
        let key = settings.key(player, key_variable, needs_key, environment);
        let mut secrets = Secrets::default();
        for key in key.iter().flatten().chain(&settings.literal_key) {
            secrets.add(key);
        }
        let key_header = (settings.api_key_header.as_deref()).unwrap_or(backend.info().key_header);
        let key_header = HeaderName::try_from(key_header.trim()).map_err(|_| {
            InputError::new("this is not the name of a header")
                .help("give the name alone, such as `api-key`")
                .under("api_key_header")
        })?;

        let headers = Headers::read(&settings.headers, environment, &mut secrets)?;
        if needs_key && headers.shown.contains_key(key_header.as_str()) {
            return Err(
                InputError::new(format!("`{key_header}` already carries the API key"))
                    .help("remove it, or send the key in another header with `api_key_header`")
                    .under("headers"),
            );
        }

        let (destination, base_url) = match &settings.command {
            Some(line) => {
                let command = Command::find(line, folder, &mut secrets);
                let command = command.map_err(|error| error.under("command"))?;
                (Destination::Command(command), String::new())
            }
            None => {
                let address = settings.address(provider, backend, environment, &mut secrets)?;
                let shown = match provider {
                    // Its port is new each time, which must not count as a change of the model.
                    Some(provider) if provider.name == PYTHON_FUNCTION => provider.name.to_owned(),
                    _ => address.shown.clone(),
                };
                (Destination::Http(address), shown)
            }
        };
        let mut extra_body = settings.extra_body.clone();
        let is_streamed = extra_body.get("stream") == Some(&Value::Bool(true));
        // A file with an address of its own may name the provider only for its key.
        let preset = provider.filter(|_| settings.base_url.is_none());
        if is_streamed && preset.is_some_and(|it| !it.takes_stream_options) {
            extra_body.entry("stream_options").or_insert(false.into());
        }
        let fields = backend.fixed_fields(model, &extra_body);
        secrets.extract(&mut extra_body);
        let spec = Self {
            provider: provider.or(Provider::at(&base_url)),
            record: ModelRecord {
                player: player.to_owned(),
                name: settings.name.clone().unwrap_or_else(|| player.to_owned()),
                model: model.to_owned(),
                api: backend.info().api.name().to_owned(),
                base_url,
                command: (settings.command.clone()).map(|line| secrets.clean_message(line)),
                json_input: settings.input == Some(StandardInput::Json),
                extra_body,
                headers: headers.shown,
                price: settings.price,
                batch: false,
                tags: settings.tags.clone(),
                set: Fields::new(),
            },
            concurrency: settings.concurrency,
            rate_limit_rpm: settings.rate_limit_rpm,
            pool: settings.pool.clone(),
            backend,
            destination,
            key,
            key_variable: key_variable.map(str::to_owned),
            key_header,
            headers: headers.sent,
            secrets,
            timeout: Duration::from_secs_f64(settings.timeout_seconds.unwrap_or(600.0)),
            retries: settings.retries.unwrap_or(6),
            fields,
        };
        match settings.batch {
            Some(true) => spec.batched().map_err(|error| error.under("batch")),
            _ => Ok(spec),
        }
    }
}

#[cfg(test)]
mod tests;

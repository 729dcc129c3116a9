//! A model, resolved from its name: where it is, what it is sent, and how fast.

use std::fmt;
use std::time::Duration;

use reqwest::header::HeaderName;

use super::address::Address;
use super::backend::{self, Backend, Chat, Fields};
use super::providers::Provider;
use super::secrets::Secrets;
use super::settings::Settings;
use super::{Environment, billing, json_file, toml_file};
use crate::base::{Found, InputError, Workspace, files, names};
use crate::results::ModelRecord;

const EXTENSIONS: [&str; 2] = ["toml", "json"];

#[derive(Clone)]
pub struct ModelSpec {
    pub record: ModelRecord,
    /// The model's own limit on requests at once.
    pub concurrency: Option<usize>,
    pub(super) backend: &'static dyn Backend,
    pub(super) address: Address,
    /// A missing key is an error only for a command that sends requests.
    pub(super) key: Result<Option<String>, InputError>,
    pub(super) key_variable: Option<String>,
    pub(super) key_header: HeaderName,
    /// What every request holds. Unlike the record's `extra_body`, it may hold keys.
    pub(super) fields: Fields,
    pub(super) secrets: Secrets,
    pub(super) rate_limit_rpm: Option<f64>,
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
    /// Loads a name in `models/`, a path ending in `.toml` or `.json`, or `PROVIDER:MODEL-ID`.
    /// An error has a file only if it lies inside a model file.
    pub fn load(
        name: &str,
        workspace: &Workspace,
        environment: &Environment,
    ) -> Result<Self, InputError> {
        let name = name.trim();
        if files::has_extension(name, &EXTENSIONS) {
            let path = workspace.path(name);
            if !path.exists() {
                return Err(InputError::new(format!("there is no model file {}", path.display()))
                    .help("a path is relative to the suite or, on the command line, to the current folder"));
            }
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            return Self::from_file(&stem, &Found::File(path.clone()), environment);
        }
        if let Some(found) = workspace.find("models", name, &EXTENSIONS) {
            return Self::from_file(name, &found, environment);
        }
        match name.split_once(':') {
            Some((provider, model)) if !provider.contains('/') => {
                Provider::named(provider)?;
                if model.trim().is_empty() {
                    return Err(InputError::new(format!("`{name}` names no model"))
                        .help("write PROVIDER:MODEL-ID, as in openrouter:openai/gpt-5.5"));
                }
                let settings = Settings {
                    model: model.to_owned(),
                    provider: Some(provider.to_owned()),
                    ..Settings::default()
                };
                Self::resolve(name, settings, environment)
            }
            _ => {
                let error = names::unknown("model", name, workspace.names("models", &EXTENSIONS));
                let choices = error.help.clone().unwrap_or_default();
                Err(error.help(format!(
                    "{choices}. A model with no file is written PROVIDER:MODEL-ID, as in openrouter:openai/gpt-5.5"
                )))
            }
        }
    }

    /// Fails if the model needs a key and has none.
    pub fn require_key(&self) -> Result<(), InputError> {
        self.key.as_ref().map(drop).map_err(InputError::clone)
    }

    /// Whether replies will have a cost: from `price`, or from the provider.
    pub fn knows_cost(&self) -> bool {
        self.record.price.is_some() || self.provider.is_some_and(|it| it.reports_cost)
    }

    /// What the user should know before paying for this model's replies.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let wasted = billing::wasted_output(&self.fields).into_iter();
        wasted.map(|waste| {
            format!(
                "{}: {waste}; it is paid for all the same",
                self.record.player
            )
        })
    }

    fn from_file(
        player: &str,
        found: &Found,
        environment: &Environment,
    ) -> Result<Self, InputError> {
        let text = found.read(files::SMALL_FILE)?;
        let is_json = matches!(found, Found::File(path) if files::has_extension(path, &["json"]));
        let locate = |error: InputError| match (&error.file, is_json) {
            (Some(_), _) => error,
            (None, true) => json_file::locate(error, &text).in_file(found),
            (None, false) => toml_file::locate(error, &text).in_file(found),
        };
        let settings = match is_json {
            true => json_file::read(&text, player),
            false => toml_file::read(&text),
        };
        let mut spec = settings
            .and_then(|settings| Self::resolve(player, settings, environment))
            .map_err(locate)?;
        spec.key = spec.key.map_err(locate);
        Ok(spec)
    }

    fn resolve(
        player: &str,
        settings: Settings,
        environment: &Environment,
    ) -> Result<Self, InputError> {
        settings.check()?;
        let provider = settings.provider.as_deref().map(Provider::named);
        let provider = (provider.transpose()).map_err(|error| error.under("provider"))?;
        let backend = match &settings.api {
            Some(name) => backend::named(name).map_err(|error| error.under("api"))?,
            None => provider.map_or(&Chat as &dyn Backend, |provider| provider.backend),
        };

        let key_variable = (settings.api_key_env.as_deref().map(str::trim))
            .or(provider.and_then(|provider| provider.key_variable));
        let key = settings.key(player, key_variable, environment);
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

        let address = settings.address(provider, backend, environment, &mut secrets)?;
        let mut recorded_body = settings.extra_body.clone();
        secrets.extract(&mut recorded_body);
        let model = settings.model.trim();
        Ok(Self {
            record: ModelRecord {
                player: player.to_owned(),
                name: settings.name.clone().unwrap_or_else(|| player.to_owned()),
                model: model.to_owned(),
                api: backend.info().name.to_owned(),
                base_url: address.shown.clone(),
                extra_body: recorded_body,
                price: settings.price,
            },
            concurrency: settings.concurrency,
            backend,
            provider: provider.or(Provider::at(&address.shown)),
            address,
            key,
            key_variable: key_variable.map(str::to_owned),
            key_header,
            secrets,
            rate_limit_rpm: settings.rate_limit_rpm,
            timeout: Duration::from_secs_f64(settings.timeout_seconds.unwrap_or(600.0)),
            retries: settings.retries.unwrap_or(6),
            fields: backend.fixed_fields(model, &settings.extra_body),
        })
    }
}

#[cfg(test)]
mod tests;

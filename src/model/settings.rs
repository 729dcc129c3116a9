//! What a model file can set, and the checks on it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Environment;
use super::address::Address;
use super::backend::{Backend, StandardInput};
use super::providers::Provider;
use super::secrets::Secrets;
use crate::base::InputError;
use crate::base::settings::{self, if_given, within};
use crate::results::Price;

/// Fields of a request that people put among a model's own keys.
const REQUEST_FIELDS: [&str; 8] = [
    "temperature",
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "top_p",
    "seed",
    "stream",
    "reasoning_effort",
];

/// The keys of a model. The comments here are what an editor shows.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// The name for display.
    pub name: Option<String>,
    /// The provider's id for the model.
    pub model: Option<String>,
    /// A preset for `base_url`, `api` and `api_key_env`.
    pub provider: Option<String>,
    /// The address, before the API's own path.
    pub base_url: Option<String>,
    /// `chat` (the default), `anthropic`, `responses` or `completions`.
    pub api: Option<String>,
    /// A program that is the model, in place of an address.
    pub command: Option<String>,
    /// The form in which the command gets the conversation. The default is `text`.
    pub input: Option<StandardInput>,
    /// The variable that holds the key.
    pub api_key_env: Option<String>,
    /// Another header for the key.
    pub api_key_header: Option<String>,
    /// Further headers of each request. `${NAME}` in a value stands for that variable.
    pub headers: Map<String, Value>,
    /// Requests a minute.
    pub rate_limit_rpm: Option<f64>,
    /// Requests at once.
    pub concurrency: Option<usize>,
    /// Models with the same pool share one `concurrency` and `rate_limit_rpm`.
    pub pool: Option<String>,
    /// The time for one whole reply. The default is 600.
    pub timeout_seconds: Option<f64>,
    /// Further tries of a request after a fault. The default is 6.
    pub retries: Option<u32>,
    /// US dollars for a million tokens.
    pub price: Option<Price>,
    /// Whether to ask through the provider's batch API, at half the price.
    pub batch: Option<bool>,
    /// Labels for the model's rows.
    pub tags: Map<String, Value>,
    /// What is merged into each request.
    pub extra_body: Map<String, Value>,
    /// Only a JSON model file can hold its key.
    #[serde(skip)]
    pub(super) literal_key: Option<String>,
}

impl Settings {
    pub(super) fn read(mut keys: Value) -> Result<Self, InputError> {
        if let Value::Object(keys) = &mut keys {
            keys.retain(|_, value| !value.is_null());
        }
        let read: Self = settings::read(&keys).map_err(|error| match &error.keys[..] {
            [key] if REQUEST_FIELDS.contains(&key.as_str()) => {
                let help = format!("a field of the request is `extra_body.{key}`: in TOML, it goes below a line [extra_body]");
                error.help(help)
            }
            [key] if key == "extra_headers" => error.help("this key is called `headers`"),
            // The error would quote the value, which may hold a key.
            [key] if key == "headers" => InputError::new("expected names with values")
                .help("write headers = { X-Title = \"my lab\" }")
                .under("headers"),
            [key] if key == "api_key" => error.help(
                "put the key in the environment or in .env, and name its variable in `api_key_env`",
            ),
            [key] if key == "matrix" || key == "id" => {
                error.help("only a model that is written in a suite's `models` has this key")
            }
            _ => error,
        })?;
        read.check_destination()?;
        read.check()?;
        Ok(read)
    }

    /// A model is at an address or is a command, and has no key that belongs to the other.
    fn check_destination(&self) -> Result<(), InputError> {
        let refuse = |key: &str, message: &str, help: &str| {
            Err(InputError::new(message).help(help).under(key))
        };
        let give_id = "give the provider's id for the model";
        if self.model.as_ref().is_some_and(|id| id.trim().is_empty()) {
            return refuse("model", "is empty", give_id);
        }
        if self.command.is_none() {
            return match (&self.model, self.input) {
                (None, _) => Err(InputError::new("the key `model` is missing").help(give_id)),
                (_, Some(_)) => refuse("input", "is only for a `command`", "remove it"),
                _ => Ok(()),
            };
        }
        let of_an_address = [
            ("provider", self.provider.is_some()),
            ("base_url", self.base_url.is_some()),
            ("api", self.api.is_some()),
            ("api_key_header", self.api_key_header.is_some()),
            ("headers", !self.headers.is_empty()),
        ];
        if let Some((key, _)) = of_an_address.iter().find(|(_, is_set)| *is_set) {
            return refuse(key, "does not go with `command`", "remove one of the two");
        }
        if self.input != Some(StandardInput::Json) && !self.extra_body.is_empty() {
            let help = "set `input = \"json\"`, or pass the values as arguments";
            return refuse("extra_body", "would not reach the command", help);
        }
        Ok(())
    }

    fn check(&self) -> Result<(), InputError> {
        if_given("rate_limit_rpm", self.rate_limit_rpm, 0.01..=1e9)?;
        if_given("timeout_seconds", self.timeout_seconds, 0.01..=604_800.0)?;
        if_given("concurrency", self.concurrency, 1..=100_000)?;
        if_given("retries", self.retries, 0..=1000)?;
        if let Some(price) = self.price {
            within("input", price.input, 0.0..=1e9)
                .and(within("output", price.output, 0.0..=1e9))
                .and(if_given("cached_input", price.cached_input, 0.0..=1e9))
                .and(if_given("cache_write", price.cache_write, 0.0..=1e9))
                .map_err(|error| error.under("price"))?;
        }
        if self
            .api_key_env
            .as_deref()
            .is_some_and(|name| !is_variable_name(name.trim()))
        {
            // The value is not shown: it is probably the key.
            return Err(InputError::new("this is not the name of a variable")
                .help("give a name such as MY_API_KEY, and put the key itself in the environment or in .env")
                .under("api_key_env"));
        }
        Ok(())
    }

    pub(super) fn check_extra_body(
        &self,
        model: &str,
        backend: &dyn Backend,
    ) -> Result<(), InputError> {
        // In TOML, a line added at the end of the file lands in the last table.
        const MISPLACED: [&str; 10] = [
            "headers",
            "pool",
            "base_url",
            "api_key_env",
            "rate_limit_rpm",
            "concurrency",
            "timeout_seconds",
            "retries",
            "price",
            "batch",
        ];
        for (key, value) in &self.extra_body {
            let error = match key.as_str() {
                key if key == "messages" || key == backend.info().prompt_field => {
                    InputError::new("would replace the prompt").help("remove it")
                }
                "model" if value != model => {
                    InputError::new("would replace the model that the results name")
                        .help("set `model` outside `extra_body`")
                }
                "stream" if !value.is_boolean() && !value.is_null() => {
                    InputError::new("expected `true` or `false`")
                }
                key if MISPLACED.contains(&key) => {
                    InputError::new("is a setting of evalrun, and would be sent to the provider")
                        .help("move it out of `extra_body`: in TOML, above the line [extra_body]")
                }
                key => match backend.check_field(key, value) {
                    Ok(()) => continue,
                    Err(error) => error,
                },
            };
            return Err(error.under(key).under("extra_body"));
        }
        Ok(())
    }

    pub(super) fn address(
        &self,
        provider: Option<&Provider>,
        backend: &dyn Backend,
        environment: &Environment,
        secrets: &mut Secrets,
    ) -> Result<Address, InputError> {
        if let Some(written) = &self.base_url {
            return Address::parse(written, backend, secrets)
                .map_err(|error| error.under("base_url"));
        }
        let provider = provider.ok_or_else(|| {
            InputError::new("the model has no address")
                .help("add `provider`, `base_url` or `command`")
        })?;
        let variable = provider.address_variable();
        let overridden = environment.get(&variable)?;
        let written = overridden.as_deref().unwrap_or(provider.base_url);
        Address::parse(written, backend, secrets).map_err(|error| InputError {
            message: format!("{variable}: {}", error.message),
            ..error
        })
    }

    pub(super) fn key(
        &self,
        player: &str,
        variable: Option<&str>,
        is_needed: bool,
        environment: &Environment,
    ) -> Result<Option<String>, InputError> {
        let from_variable = variable
            .map(|name| environment.get(name))
            .transpose()?
            .flatten();
        let error = match (from_variable.or_else(|| self.literal_key.clone()), variable) {
            (Some(key), _) if key.chars().all(|c| c.is_ascii_graphic() || c == ' ') => {
                return Ok(Some(key));
            }
            (Some(_), _) => InputError::new(format!(
                "the key in {} holds a line break or a character that no key has",
                variable.unwrap_or("the model file")
            ))
            .help("copy the key again, and use plain quotes or none"),
            (None, Some(variable)) if is_needed => InputError::new(format!(
                "{player} needs an API key, and {variable} is not set"
            ))
            .help(format!(
                "set {variable} in the environment, or add the line {variable}=... to .env"
            )),
            (None, _) => return Ok(None),
        };
        Err(match &self.api_key_env {
            Some(_) => error.under("api_key_env"),
            None => error.under("provider"),
        })
    }
}

/// A long run of letters and digits, as in `hf_...`, is a key and not a name.
fn is_variable_name(name: &str) -> bool {
    let is_word = |word: &str| word.len() < 24 && word.chars().all(|c| c.is_ascii_alphanumeric());
    !name.is_empty() && name.split('_').all(is_word)
}

//! What a model file can set, and the checks on it.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Environment;
use super::address::Address;
use super::backend::Backend;
use super::providers::Provider;
use super::secrets::Secrets;
use crate::base::InputError;
use crate::base::settings::{if_given, within};
use crate::results::Price;

/// The keys of a TOML model file. The other ways to name a model are turned into these.
#[derive(Default, Deserialize)]
pub struct Settings {
    pub name: Option<String>,
    pub model: String,
    pub provider: Option<String>,
    pub base_url: Option<String>,
    pub api: Option<String>,
    pub api_key_env: Option<String>,
    pub api_key_header: Option<String>,
    pub rate_limit_rpm: Option<f64>,
    pub concurrency: Option<usize>,
    pub timeout_seconds: Option<f64>,
    pub retries: Option<u32>,
    pub price: Option<Price>,
    #[serde(default)]
    pub extra_body: Map<String, Value>,
    /// Only a JSON model file can hold its key.
    #[serde(skip)]
    pub literal_key: Option<String>,
}

impl Settings {
    pub fn check(&self) -> Result<(), InputError> {
        if self.model.trim().is_empty() {
            let error = InputError::new("is empty").help("give the provider's id for the model");
            return Err(error.under("model"));
        }
        for (key, number, range) in [
            ("rate_limit_rpm", self.rate_limit_rpm, 0.01..=1e9),
            ("timeout_seconds", self.timeout_seconds, 0.01..=604_800.0),
            (
                "concurrency",
                self.concurrency.map(|count| count as f64),
                1.0..=100_000.0,
            ),
            ("retries", self.retries.map(f64::from), 0.0..=1000.0),
        ] {
            number
                .map(|number| within(key, number, range))
                .transpose()?;
        }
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
        self.check_extra_body()
            .map_err(|error| error.under("extra_body"))
    }

    fn check_extra_body(&self) -> Result<(), InputError> {
        // In TOML, a line added at the end of the file lands in the last table.
        const MISPLACED: [&str; 7] = [
            "base_url",
            "api_key_env",
            "rate_limit_rpm",
            "concurrency",
            "timeout_seconds",
            "retries",
            "price",
        ];
        for (key, value) in &self.extra_body {
            let error = match key.as_str() {
                "messages" => InputError::new("would replace the prompt").help("remove it"),
                "model" if value != self.model.trim() => {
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
                _ => continue,
            };
            return Err(error.under(key));
        }
        Ok(())
    }

    pub fn address(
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
            InputError::new("the model has no address").help("add `provider` or `base_url`")
        })?;
        let variable = provider.address_variable();
        let overridden = environment.get(&variable)?;
        let written = overridden.as_deref().unwrap_or(provider.base_url);
        Address::parse(written, backend, secrets).map_err(|error| InputError {
            message: format!("{variable}: {}", error.message),
            ..error
        })
    }

    pub fn key(
        &self,
        player: &str,
        variable: Option<&str>,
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
            (None, Some(variable)) => InputError::new(format!(
                "{player} needs an API key, and {variable} is not set"
            ))
            .help(format!(
                "set {variable} in the environment, or add the line {variable}=... to .env"
            )),
            (None, None) => return Ok(None),
        };
        Err(match &self.api_key_env {
            Some(_) => error.under("api_key_env"),
            // `PROVIDER:MODEL-ID` has no keys to point at.
            None if player.contains(':') => error,
            None => error.under("provider"),
        })
    }
}

/// A long run of letters and digits, as in `hf_...`, is a key and not a name.
fn is_variable_name(name: &str) -> bool {
    let is_word = |word: &str| word.len() < 24 && word.chars().all(|c| c.is_ascii_alphanumeric());
    !name.is_empty() && name.split('_').all(is_word)
}

//! The further headers of a model's requests.

use std::sync::LazyLock;

use regex::Regex;
use reqwest::header::{
    CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, TRANSFER_ENCODING,
};
use serde_json::Value;

use super::Environment;
use super::backend::Fields;
use super::secrets::{REDACTED, Secrets};
use crate::base::InputError;

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}"));
static SECRET_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern("key|token|auth|secret|cookie|pass|credential|signature|jwt"));
static SECRET_VALUE: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i)^(bearer|basic) |[a-z0-9]{20}"));

/// It has no `Debug`, since it may hold keys.
pub struct Headers {
    /// A missing variable is an error only for a command that sends requests.
    pub sent: Result<HeaderMap, InputError>,
    /// By name in lower case, without any key.
    pub shown: Fields,
}

impl Headers {
    /// The keys among the values are added to `secrets`, and no error shows a value.
    pub fn read(
        written: &Fields,
        environment: &Environment,
        secrets: &mut Secrets,
    ) -> Result<Self, InputError> {
        let mut sent = HeaderMap::new();
        let mut shown = Fields::new();
        let mut missing = None;
        for (key, value) in written.iter().filter(|(_, value)| !value.is_null()) {
            let locate = |error: InputError| error.under(key).under("headers");
            let name = header_name(key).map_err(locate)?;
            let template = text_of(value).map_err(locate)?;
            let is_secret = SECRET_NAME.is_match(name.as_str()) || SECRET_VALUE.is_match(&template);
            let public = if is_secret {
                REDACTED.to_owned()
            } else {
                secrets.clean(template.clone())
            };
            shown.insert(name.to_string(), public.into());
            match with_variables(&template, environment, secrets) {
                Ok(text) => {
                    if is_secret {
                        secrets.add(&text);
                    }
                    sent.insert(name, header_value(&text).map_err(locate)?);
                }
                Err(error) => missing = Some(locate(error)),
            }
        }
        shown.sort_keys();
        let sent = missing.map_or(Ok(sent), Err);
        Ok(Self { sent, shown })
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

fn header_name(key: &str) -> Result<HeaderName, InputError> {
    let name = HeaderName::try_from(key.trim()).map_err(|_| {
        InputError::new("this is not the name of a header")
            .help("give the name alone, such as `X-Title`")
    })?;
    if [CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING].contains(&name) {
        return Err(InputError::new("evalrun sets this header itself").help("remove it"));
    }
    Ok(name)
}

fn text_of(value: &Value) -> Result<String, InputError> {
    match value {
        Value::String(text) => Ok(text.trim().to_owned()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(InputError::new("expected one line of text").help("put the value in quotes")),
    }
}

fn header_value(text: &str) -> Result<HeaderValue, InputError> {
    let mut value = HeaderValue::try_from(text).map_err(|_| {
        InputError::new("the value holds a line break or a control character")
            .help("write it on one line")
    })?;
    value.set_sensitive(true);
    Ok(value)
}

/// Fills in each `${NAME}`. What a variable holds is taken for a key.
fn with_variables(
    template: &str,
    environment: &Environment,
    secrets: &mut Secrets,
) -> Result<String, InputError> {
    let mut text = template.to_owned();
    for found in VARIABLE.captures_iter(template) {
        let (placeholder, [name]) = found.extract();
        let value = environment.get(name)?.ok_or_else(|| {
            InputError::new(format!("{name} is not set")).help(format!(
                "set {name} in the environment, or add the line {name}=... to .env"
            ))
        })?;
        secrets.add(&value);
        text = text.replace(placeholder, &value);
    }
    Ok(text)
}

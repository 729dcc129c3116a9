//! The JSON model files of GomokuBench and LLMCheesBench. They are shared with other tools, so
//! keys that mean nothing here are passed over.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::providers::Provider;
use super::settings::Settings;
use crate::base::text::line_at;
use crate::base::{InputError, names, settings};

const DEFAULT_RATE_LIMIT_RPM: f64 = 50.0;
const DEFAULT_TIMEOUT_SECONDS: f64 = 120.0;

/// Reads the entry whose key is `stem`, or else the only one.
pub fn read(text: &str, stem: &str) -> Result<Settings, InputError> {
    let file: Value = serde_json::from_str(text).map_err(|error| {
        InputError::new(format!("not valid JSON: {error}")).at_line(error.line())
    })?;
    let mut entries = Vec::new();
    for (id, provider) in members(&file["provider"]) {
        entries.extend(members(&provider["models"]).map(|(key, entry)| (id, provider, key, entry)));
    }
    let named = entries.iter().find(|(_, _, key, _)| *key == stem);
    let &(id, provider, key, entry) = match (named, &entries[..]) {
        (Some(found), _) | (None, [found]) => found,
        (None, []) => {
            return Err(InputError::new("holds no model").help(
                r#"the form is {"provider": {"ID": {"options": {"baseURL": "..."}, "models": {"NAME": {}}}}}"#,
            ));
        }
        (None, _) => {
            let error = names::unknown("entry", stem, entries.iter().map(|(_, _, key, _)| key));
            let choices = error.help.clone().unwrap_or_default();
            return Err(error.help(format!("name the file after the entry to use; {choices}")));
        }
    };

    let options = &provider["options"];
    let text_of = |object, keys| -> Result<_, InputError> {
        let found: Option<String> = field(object, keys)?;
        Ok(found
            .map(|text| text.trim().to_owned())
            .filter(|text| !text.is_empty()))
    };
    let base_url = text_of(options, &["baseURL"])?.ok_or_else(|| {
        InputError::new("the key `baseURL` is missing").help("add the address to `options`")
    })?;
    let api_key_env = text_of(options, &["apiKeyEnv"])?;
    Ok(Settings {
        name: text_of(entry, &["name"])?.or_else(|| Some(key.clone())),
        model: text_of(entry, &["model"])?.or_else(|| Some(key.clone())),
        // A file that names no key sends none, so it must not get a preset's key variable.
        provider: Some(id.clone())
            .filter(|id| api_key_env.is_some() && Provider::named(id).is_ok()),
        base_url: Some(base_url),
        api: Some("chat".to_owned()),
        api_key_env,
        literal_key: text_of(options, &["apiKey", "api_key"])?,
        rate_limit_rpm: Some(number(entry, &["rate_limit_rpm"])?.unwrap_or(DEFAULT_RATE_LIMIT_RPM))
            .filter(|rpm| *rpm != 0.0),
        timeout_seconds: number(entry, &["timeout_seconds", "timeout"])?
            .or(Some(DEFAULT_TIMEOUT_SECONDS)),
        concurrency: field(entry, &["concurrency"])?,
        retries: field(entry, &["retries"])?,
        price: field(entry, &["price"])?,
        extra_body: field(entry, &["extra_body"])?.unwrap_or_default(),
        batch: field(entry, &["batch"])?,
        ..Settings::default()
    })
}

/// Gives an error this format's name for its key, and the key's line if it stands only once.
pub fn locate(mut error: InputError, text: &str) -> InputError {
    let Some(key) = error.keys.last_mut() else {
        return error;
    };
    match key.as_str() {
        "base_url" => "baseURL".clone_into(key),
        "api_key_env" => "apiKeyEnv".clone_into(key),
        _ => {}
    }
    let quoted = format!("\"{key}\"");
    match text.find(&quoted) {
        Some(offset) if text.rfind(&quoted) == Some(offset) => error.at_line(line_at(text, offset)),
        _ => error,
    }
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flat_map(Map::iter)
}

/// The value under the first of `keys` that is set.
fn field<T: DeserializeOwned>(object: &Value, keys: &[&str]) -> Result<Option<T>, InputError> {
    (keys.iter().find(|key| !object[key].is_null()))
        .map(|key| settings::read(&object[key]).map_err(|error| error.under(key)))
        .transpose()
}

/// Like [`field`], for a number that may stand in quotes.
fn number(object: &Value, keys: &[&str]) -> Result<Option<f64>, InputError> {
    field(object, keys).or_else(|error| {
        let quoted = field::<String>(object, keys).ok().flatten();
        quoted
            .and_then(|text| text.trim().parse().ok())
            .map(Some)
            .ok_or(error)
    })
}

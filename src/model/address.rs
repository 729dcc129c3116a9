//! From a base address as people write it to the address of a request.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use reqwest::Url;

use super::backend::Backend;
use super::secrets::{REDACTED, Secrets, names_a_secret};
use crate::base::InputError;

#[derive(Clone)]
pub struct Address {
    /// Where requests go. It may hold credentials.
    pub url: Url,
    /// The base address, without credentials.
    pub shown: String,
    /// Where requests go, without credentials.
    pub shown_whole: String,
}

impl Address {
    /// Any credentials in the address are added to `secrets`, and no error shows them.
    pub fn parse(
        written: &str,
        backend: &dyn Backend,
        secrets: &mut Secrets,
    ) -> Result<Self, InputError> {
        let mut url = Url::parse(written.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| {
                InputError::new("this is not an http:// or https:// address")
                    .help("write it like http://localhost:8000/v1")
            })?;
        url.set_fragment(None);
        let api = backend.info();
        let (path, ending) = (url.path().trim_end_matches('/'), api.path);
        let base = match path.strip_suffix(ending) {
            Some(base) => base.to_owned(),
            None if path.ends_with(api.base_suffix) => path.to_owned(),
            None => format!("{path}{}", api.base_suffix),
        };
        url.set_path(&format!("{base}{ending}"));

        let (user, password) = (url.username(), url.password());
        secrets.add_encoded(password.unwrap_or(user));
        if !user.is_empty() || password.is_some() {
            // They are sent in this form, in a header.
            let pair = format!("{user}:{}", password.unwrap_or_default());
            secrets.add(&BASE64_STANDARD.encode(Cow::from(percent_decode_str(&pair))));
        }
        let mut query = String::new();
        for pair in url.query().into_iter().flat_map(|query| query.split('&')) {
            query.push(if query.is_empty() { '?' } else { '&' });
            match pair.split_once('=') {
                Some((name, value)) if names_a_secret(name) || name == "code" => {
                    secrets.add_encoded(value);
                    query += &format!("{name}={REDACTED}");
                }
                _ => query += pair,
            }
        }
        let origin = url.origin().ascii_serialization();
        Ok(Self {
            shown: secrets.clean(format!("{origin}{base}{query}")),
            shown_whole: secrets.clean(format!("{origin}{base}{ending}{query}")),
            url,
        })
    }

    /// The same chat API under `/beta` in place of `/v1`, where DeepSeek continues a prefill.
    pub fn at_beta(&self) -> Self {
        const ENDING: &str = "/chat/completions";
        let path = self.url.path();
        let base = path.strip_suffix(ENDING).unwrap_or(path);
        let root = base.trim_end_matches("/v1").trim_end_matches("/beta");
        let beta_path = format!("{root}/beta{ENDING}");
        let mut beta = self.clone();
        beta.url.set_path(&beta_path);
        beta.shown_whole = self.shown_whole.replacen(path, &beta_path, 1);
        beta
    }

    pub fn is_loopback(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default();
        let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
        host == "localhost" || address.is_ok_and(|address| address.is_loopback())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::backend::{Anthropic, Chat};

    fn url(written: &str, backend: &dyn Backend) -> String {
        let address = Address::parse(written, backend, &mut Secrets::default());
        address.unwrap().url.into()
    }

    #[test]
    fn the_path_is_added_once() {
        for written in [
            "http://h/v1",
            " HTTP://h/v1/ ",
            "http://h/v1/chat/completions",
        ] {
            assert_eq!(url(written, &Chat), "http://h/v1/chat/completions");
        }
        for written in ["http://h", "http://h/v1/", "http://h/v1/messages"] {
            assert_eq!(url(written, &Anthropic), "http://h/v1/messages");
        }
        assert_eq!(
            url("https://h/openai/deployments/d?api-version=1", &Chat),
            "https://h/openai/deployments/d/chat/completions?api-version=1"
        );
    }

    #[test]
    fn credentials_are_not_shown() {
        let mut secrets = Secrets::default();
        let written = "http://me:pass%2fword@h:81/v1?api-version=1&key=a%2Bb12345";
        let address = Address::parse(written, &Chat, &mut secrets).unwrap();
        assert_eq!(address.shown, "http://h:81/v1?api-version=1&key=[redacted]");
        assert_eq!(secrets.quote("pass/word a+b12345"), "[redacted] [redacted]");
        assert_eq!(secrets.quote("bWU6cGFzcy93b3Jk"), "[redacted]");
    }
}

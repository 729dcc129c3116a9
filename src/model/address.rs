//! From a base address as people write it to the address of a request.

use reqwest::Url;

use super::providers::Api;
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
    pub fn parse(written: &str, api: Api, secrets: &mut Secrets) -> Result<Self, InputError> {
        let mut url = Url::parse(written.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| {
                InputError::new("this is not an http:// or https:// address")
                    .help("write it like http://localhost:8000/v1")
            })?;
        url.set_fragment(None);
        let ending = match api {
            Api::Chat => "/chat/completions",
            Api::Anthropic => "/messages",
        };
        let path = url.path().trim_end_matches('/');
        let base = match path.strip_suffix(ending) {
            Some(base) => base.to_owned(),
            // Anthropic's own clients take the address without its version.
            None if api == Api::Anthropic && !path.ends_with("/v1") => format!("{path}/v1"),
            None => path.to_owned(),
        };
        url.set_path(&format!("{base}{ending}"));

        secrets.add(url.password().unwrap_or(url.username()));
        if let Some(password) = url.password() {
            secrets.add(&decoded(password));
        }
        let mut query = String::new();
        for (index, pair) in url
            .query()
            .into_iter()
            .flat_map(|query| query.split('&'))
            .enumerate()
        {
            query.push(if index == 0 { '?' } else { '&' });
            match pair.split_once('=') {
                Some((name, value)) if names_a_secret(name) || name == "code" => {
                    secrets.add(value);
                    secrets.add(&decoded(value));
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

    pub fn is_loopback(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default();
        let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
        host == "localhost" || address.is_ok_and(|address| address.is_loopback())
    }
}

/// Undoes percent-encoding.
fn decoded(text: &str) -> String {
    let url = Url::parse(&format!("x:?v={}", text.replace('+', "%2B")));
    (url.iter().flat_map(Url::query_pairs))
        .map(|(_, value)| value)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(written: &str, api: Api) -> String {
        let address = Address::parse(written, api, &mut Secrets::default());
        address.unwrap().url.into()
    }

    #[test]
    fn the_path_is_added_once() {
        for written in [
            "http://h/v1",
            " HTTP://h/v1/ ",
            "http://h/v1/chat/completions",
        ] {
            assert_eq!(url(written, Api::Chat), "http://h/v1/chat/completions");
        }
        for written in ["http://h", "http://h/v1/", "http://h/v1/messages"] {
            assert_eq!(url(written, Api::Anthropic), "http://h/v1/messages");
        }
        assert_eq!(
            url("https://h/openai/deployments/d?api-version=1", Api::Chat),
            "https://h/openai/deployments/d/chat/completions?api-version=1"
        );
    }

    #[test]
    fn credentials_are_not_shown() {
        let mut secrets = Secrets::default();
        let written = "http://me:pass%2fword@h:81/v1?api-version=1&key=a%2Bb12345";
        let address = Address::parse(written, Api::Chat, &mut secrets).unwrap();
        assert_eq!(address.shown, "http://h:81/v1?api-version=1&key=[redacted]");
        assert_eq!(secrets.quote("pass/word a+b12345"), "[redacted] [redacted]");
    }
}

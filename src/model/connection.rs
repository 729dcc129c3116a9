//! The HTTP client for an address, with the proxies and certificates that the environment names.

use std::error::Error;
use std::time::Duration;

use super::address::Address;
use super::error::{ErrorKind, ProviderError};
use crate::base::InputError;

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const CERTIFICATE_FILE: &str = "SSL_CERT_FILE";

pub fn client(address: &Address) -> Result<reqwest::Client, InputError> {
    // An error means that a program which uses the library has chosen its own provider.
    #[expect(deprecated, reason = "ring builds in a fraction of aws-lc's time")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("evalrun/", env!("CARGO_PKG_VERSION")))
        // A redirect could take the key to another host.
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT);
    if is_direct(address) {
        builder = builder.no_proxy();
    }
    let proxy = proxy_variable(address)
        .and_then(variable)
        .unwrap_or_default();
    if address.url.scheme() == "http" && !proxy.starts_with("https:") {
        // Loading the system's certificates takes longer than a small run.
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(|error| {
        let error = InputError::new(format!("cannot set up HTTP: {}", root_cause(error)));
        match variable(CERTIFICATE_FILE) {
            Some(file) => error.help(format!(
                "check that {file}, which {CERTIFICATE_FILE} names, exists and holds certificates in PEM form"
            )),
            None => error,
        }
    })
}

/// The variable that names a proxy for this address. `NO_PROXY` may still list its host.
pub fn proxy_variable(address: &Address) -> Option<&'static str> {
    let own = match address.url.scheme() {
        "https" => "HTTPS_PROXY",
        _ => "HTTP_PROXY",
    };
    if is_direct(address) {
        return None;
    }
    [own, "ALL_PROXY"]
        .into_iter()
        .find(|name| variable(name).is_some())
}

/// reqwest takes the `*` of `NO_PROXY` for every name, but not for an IP address.
fn is_direct(address: &Address) -> bool {
    let exceptions = variable("NO_PROXY").unwrap_or_default();
    address.is_loopback() || exceptions.split(',').any(|host| host.trim() == "*")
}

fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).or_else(|_| std::env::var(name.to_lowercase()));
    value.ok().filter(|value| !value.is_empty())
}

pub fn connection_error(error: reqwest::Error) -> ProviderError {
    let is_connect = error.is_connect();
    let said = root_cause(error);
    let (kind, cause) = if !is_connect {
        (ErrorKind::Transient, "the connection broke")
    } else if said.contains("certificate") || said.contains("corrupt message") {
        (ErrorKind::BadTls, "cannot set up TLS")
    } else {
        (ErrorKind::Unreachable, "cannot connect")
    };
    ProviderError::new(kind, cause, &said)
}

/// What to do about a TLS error, of which rustls has `said` this.
pub fn tls_advice(said: &str, address: &str) -> String {
    const REMAKE: &str = "Make it again with `openssl req -x509`, adding `-addext \
        basicConstraints=critical,CA:FALSE -addext subjectAltName=DNS:HOST` (or `IP:ADDRESS`)";
    if said.contains("CaUsedAsEndEntity") {
        format!(
            "The server's certificate is marked as an authority's, which no server may use. {REMAKE}"
        )
    } else if said.contains("UnsupportedCertVersion") {
        format!("The server's certificate is of version 1, which names no host. {REMAKE}")
    } else if said.contains("not valid for name") || said.contains("NotValidForName") {
        format!("The server's certificate must have the host of {address} as a subjectAltName")
    } else if said.contains("expired") || said.contains("not valid yet") {
        "Renew the server's certificate, or check this machine's clock".to_owned()
    } else if !said.contains("certificate") {
        format!("Check that {address} speaks HTTPS")
    } else if let Some(file) = variable(CERTIFICATE_FILE) {
        format!(
            "Check that {file}, which {CERTIFICATE_FILE} names, holds the certificate that signed the server's"
        )
    } else {
        format!("To trust a private certificate, name its file in {CERTIFICATE_FILE}")
    }
}

fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

//! Proxies and certificates. Every connection here ends at a listener of the test's own.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::thread;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::json;

use crate::support::scripts::{board, life_suite};
use crate::support::{Endpoint, Project, Ran, Response};

fn run(project: &Project, address: &str, variables: &[(&str, &str)]) -> Ran {
    project
        .write("suite.yaml", life_suite(1, ""))
        .model("m", address, "retries = 0");
    let mut command = project.command("suite.yaml");
    command
        .envs(variables.iter().copied())
        .output()
        .unwrap()
        .into()
}

/// Reads a request up to the brace that ends its body, and answers with a board.
fn answer(stream: &mut (impl Read + Write)) -> io::Result<()> {
    let mut request = Vec::new();
    while !request.ends_with(b"}]}") {
        let mut byte = [0];
        stream.read_exact(&mut byte)?;
        request.extend(byte);
    }
    let choice = json!({"message": {"content": board(0)}, "finish_reason": "stop"});
    let body = json!({"choices": [choice]}).to_string();
    write!(
        stream,
        "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )?;
    stream.flush()
}

fn read_bytes(stream: &mut TcpStream, count: u8) -> Vec<u8> {
    let mut bytes = vec![0; count.into()];
    stream.read_exact(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_socks_proxy_gets_the_hosts_name() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy = format!("socks5h://{}", listener.local_addr().unwrap());
    let server = thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let methods = read_bytes(&mut stream, 2)[1];
        read_bytes(&mut stream, methods);
        stream.write_all(&[5, 0]).unwrap();
        let name_length = read_bytes(&mut stream, 5)[4];
        let host = read_bytes(&mut stream, name_length);
        let _port = read_bytes(&mut stream, 2);
        stream.write_all(&[5, 0, 0, 1, 127, 0, 0, 1, 0, 0]).unwrap();
        answer(&mut stream).unwrap();
        host
    });
    run(
        &Project::new(),
        "http://model.invalid/v1",
        &[("ALL_PROXY", &proxy)],
    )
    .exits(0);
    assert_eq!(server.join().unwrap(), b"model.invalid");
}

/// On Linux, 0.0.0.0 leads to this machine, and does not count as loopback.
#[test]
#[cfg(target_os = "linux")]
fn a_star_exempts_an_ip_address_from_the_proxy() {
    let endpoint = Endpoint::replying(|_| board(0));
    let proxy = Endpoint::in_turn(vec![Response::error(502, "through the proxy")]);
    let address = endpoint.url().replace("127.0.0.1", "0.0.0.0");
    for (exceptions, exit_code) in [("", 3), ("*", 0), ("localhost, *", 0)] {
        let variables = [("HTTP_PROXY", &*proxy.url()), ("no_proxy", exceptions)];
        run(&Project::new(), &address, &variables).exits(exit_code);
    }
    assert_eq!(endpoint.requests().len(), 2);
}

#[test]
fn a_proxy_that_refuses_is_named() {
    let proxy = Endpoint::in_turn(vec![Response::error(403, "no tunnel")]);
    let ran = run(
        &Project::new(),
        "https://model.invalid/v1",
        &[("HTTPS_PROXY", &proxy.url())],
    );
    ran.exits(3).says("Check the proxy in HTTPS_PROXY");
}

/// Makes `cert.pem` with `openssl req -x509` and these options, and serves HTTPS with it once.
fn serve_tls(project: &Project, options: &str) -> String {
    let arguments = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem \
         -out cert.pem -subj /CN=127.0.0.1 {options}"
    );
    let mut openssl = Command::new("openssl");
    openssl
        .args(arguments.split_whitespace())
        .current_dir(project.path(""));
    Ran::from(openssl.output().unwrap()).exits(0);
    let certificate = CertificateDer::from_pem_file(project.path("cert.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(project.path("key.pem")).unwrap();
    #[expect(deprecated, reason = "the product uses ring too")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider);
    let config = config
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let config = Arc::new(config.with_single_cert(vec![certificate], key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("https://{}/v1", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (stream, _) = listener.accept()?;
        let connection = rustls::ServerConnection::new(config).unwrap();
        answer(&mut rustls::StreamOwned::new(connection, stream))
    });
    address
}

#[test]
#[ignore = "needs openssl"]
fn a_certificate_works_or_its_fault_is_named() {
    const NO_AUTHORITY: &str = "-addext basicConstraints=critical,CA:FALSE";
    let as_advised = format!("{NO_AUTHORITY} -addext subjectAltName=IP:127.0.0.1");
    for (options, file, exit_code, words) in [
        ("", "cert.pem", 3, "marked as an authority's"),
        (NO_AUTHORITY, "cert.pem", 3, "as a subjectAltName"),
        (&as_advised, "missing.pem", 2, "check that missing.pem"),
        (&as_advised, "cert.pem", 0, "1 request"),
    ] {
        let project = Project::new();
        let address = serve_tls(&project, options);
        run(&project, &address, &[("SSL_CERT_FILE", file)])
            .exits(exit_code)
            .says(words);
    }
}

//! A model's own headers are sent, and the keys among them go nowhere else.

use std::path::Path;

use crate::support::scripts::{board, life_suite};
use crate::support::{Endpoint, Project, Response};

const HEADERS: &str = "[headers]
    X-Title = 'my lab'
    X-Route = 'team ${ROUTE}'
    Helicone-Auth = 'Bearer written-secret'";

fn contents(path: &Path) -> String {
    match path.read_dir() {
        Ok(entries) => entries
            .map(|entry| contents(&entry.unwrap().path()))
            .collect(),
        Err(_) => String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned(),
    }
}

#[test]
fn headers_are_sent_and_their_keys_are_in_no_file_and_no_output() {
    let endpoint = Endpoint::scripted(|request| {
        let echo = format!("you sent {:?}", request.headers);
        match request.index {
            0 => Response::error(500, &echo).header("retry-after-ms", 1),
            _ => Response::reply(&format!("{echo}\n{}", board(0))),
        }
    });
    let project = Project::playing(&life_suite(1, ""), &endpoint, HEADERS);
    project.write(".env", "ROUTE=variable-secret");
    let run = "suite.yaml --out out --cache --debug-http -v --set headers.X-Team-Token=flag-secret";
    let ran = project.run(run).exits(0).says("> x-title: my lab");
    let sent = endpoint.requests().pop().unwrap().headers;
    assert_eq!(
        ["x-title", "x-route", "helicone-auth", "x-team-token"].map(|name| &sent[name]),
        [
            "my lab",
            "team variable-secret",
            "Bearer written-secret",
            "flag-secret"
        ]
    );
    let recorded = &project.json("out/run.json")["suite"]["models"][0]["headers"];
    assert_eq!(
        [&recorded["x-title"], &recorded["helicone-auth"]],
        ["my lab", "[redacted]"]
    );
    let everything =
        ran.all() + &contents(&project.path("out")) + &contents(&project.path("cache"));
    for secret in ["variable-secret", "written-secret", "flag-secret"] {
        assert!(!everything.contains(secret), "{secret}");
    }
}

#[test]
fn a_bad_header_is_refused_before_any_request() {
    let endpoint = Endpoint::replying(|_| board(0));
    for (settings, cause) in [
        (HEADERS, "ROUTE is not set"),
        ("headers = { 'X Title' = 'a' }", "not the name of a header"),
        ("headers = { X-Key = \"written-secret\\nb\" }", "line break"),
        (
            "headers = { Content-Length = 1 }",
            "sets this header itself",
        ),
        (
            "headers = 'X-Key: written-secret'",
            "expected names with values",
        ),
        (
            "provider = 'groq'\nheaders = { Authorization = 'a' }",
            "carries the API key",
        ),
    ] {
        let project = Project::playing(&life_suite(1, ""), &endpoint, settings);
        let ran = project
            .run("suite.yaml")
            .exits(2)
            .says(cause)
            .says("m.toml, line");
        assert!(!ran.all().contains("written-secret"), "{}", ran.all());
    }
    assert!(endpoint.requests().is_empty());
}

//! How a model's key is found and sent, and that it goes nowhere else.

use std::path::Path;

use serde_json::json;

use crate::support::scripts::{board, life_suite};
use crate::support::{Endpoint, Project, Ran, Response};

const KEY: &str = "sk-Zq81mVx0PLa7/Tt39bWn5Kd2";
const LOUD_RUN: &str =
    "suite.yaml --out out --cache --debug-http -v --junit out/junit.xml --markdown out/summary.md";

/// Looks for pieces of the key, so that no escaping or cut hides it.
#[track_caller]
fn assert_no_key(project: &Project, ran: &Ran) {
    fn contents(path: &Path) -> String {
        match path.read_dir() {
            Ok(entries) => entries
                .map(|entry| contents(&entry.unwrap().path()))
                .collect(),
            Err(_) => String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned(),
        }
    }
    let everything =
        ran.all() + &contents(&project.path("out")) + &contents(&project.path("cache"));
    for piece in [&KEY[3..11], &KEY[KEY.len() - 8..]] {
        assert!(
            !everything.contains(piece),
            "the key is out:\n{}",
            ran.all()
        );
    }
}

#[test]
fn an_echoed_key_is_in_no_file_and_no_output() {
    let endpoint = Endpoint::scripted(|request| {
        let echo = format!("you sent {}", request.headers["authorization"]);
        let escaped = json!({"error": {"message": echo}})
            .to_string()
            .replace('Z', "\\u005a")
            .replace('/', "\\/");
        let response = match request.index {
            0 => Response::bytes(500, escaped),
            1 => Response::bytes(502, format!("<html>{}{echo}", "x".repeat(370))),
            2 => Response::reply(&format!("{echo}\n{}", board(0))),
            3 => Response::streamed(&format!("{echo}\n{}", board(0))),
            4 => Response::json(
                200,
                json!({"choices": [{"finish_reason": echo, "message": {"reasoning": echo, "refusal": echo}}]}),
            ),
            _ => Response::error(401, &echo),
        };
        response.header("x-echo", &echo).header("retry-after-ms", 1)
    });
    let project = Project::playing(
        &life_suite(3, "concurrency: 1"),
        &endpoint,
        "api_key_env = \"MY_KEY\"",
    );
    project.write(".env", format!("\u{feff}export MY_KEY=\"{KEY}\"\r\n"));
    let ran = project
        .run(LOUD_RUN)
        .exits(3)
        .says("you sent Bearer [redacted]")
        .says("MY_KEY");
    assert_eq!(
        endpoint.requests()[0].headers["authorization"],
        format!("Bearer {KEY}")
    );
    assert_eq!(project.episodes("out").len(), 2);
    assert_no_key(&project, &ran);
}

#[test]
fn a_key_in_the_address_or_the_body_is_sent_and_not_kept() {
    let endpoint = Endpoint::scripted(|request| {
        let echo = format!(
            "{} {:?} {}",
            request.path,
            request.headers.get("authorization"),
            request.body["api_key"]
        );
        match request.index % 2 {
            0 => Response::reply(&format!("{echo}\n{}", board(0))),
            _ => Response::error(404, &echo),
        }
    });
    let (url, encoded) = (endpoint.url(), KEY.replace('/', "%2F"));
    for (url, settings) in [
        (format!("{url}?key={encoded}"), String::new()),
        (url.clone(), format!("[extra_body]\napi_key = \"{KEY}\"")),
        (
            url.replace("//", &format!("//me:{encoded}@")),
            String::new(),
        ),
    ] {
        let project = Project::playing(&life_suite(2, "concurrency: 1"), &endpoint, "");
        let ran = project
            .model("m", &url, &settings)
            .run(LOUD_RUN)
            .exits(3)
            .says("[redacted]");
        assert_no_key(&project, &ran);
        assert!(!ran.all().contains("Basic bWU6"));
    }
    let requests = endpoint.requests();
    assert!(requests[0].path.ends_with(&encoded));
    assert_eq!(requests[2].body["api_key"], KEY);
    assert!(requests[4].headers["authorization"].starts_with("Basic bWU6"));
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Endpoint::replying(|_| board(0));
    let location = format!("{}/chat/completions", elsewhere.url());
    let endpoint =
        Endpoint::scripted(move |_| Response::bytes(307, "").header("location", &location));
    Project::playing(&life_suite(1, ""), &endpoint, "")
        .run("suite.yaml")
        .exits(3)
        .says("redirect");
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_missing_key_is_found_before_any_request() {
    let endpoint = Endpoint::replying(|_| board(0));
    let project = Project::playing(&life_suite(1, ""), &endpoint, "api_key_env = \"MY_KEY\"");
    project
        .run("suite.yaml")
        .exits(2)
        .says("m.toml, line 3")
        .says("MY_KEY=... to .env");
    assert!(endpoint.requests().is_empty());
}

#[test]
fn azures_dated_form_can_be_written() {
    let endpoint = Endpoint::replying(|_| board(0));
    let project = Project::playing(&life_suite(1, ""), &endpoint, "");
    let url = endpoint
        .url()
        .replace("/v1", "/openai/deployments/d?api-version=2024-10-21");
    project.model(
        "m",
        &url,
        "api_key_env = \"AZURE\"\napi_key_header = \"api-key\"",
    );
    project
        .write(".env.local", format!("AZURE={KEY}"))
        .run("suite.yaml")
        .exits(0);
    let request = &endpoint.requests()[0];
    assert_eq!(
        request.path,
        "/openai/deployments/d/chat/completions?api-version=2024-10-21"
    );
    assert_eq!(
        (
            &*request.headers["api-key"],
            request.headers.get("authorization")
        ),
        (KEY, None)
    );
}

#[test]
fn each_shipped_provider_model_plays() {
    let endpoint = Endpoint::scripted(|request| {
        if request.path.ends_with("/messages") {
            Response::json(
                200,
                json!({"content": [{"type": "text", "text": board(0)}], "stop_reason": "end_turn"}),
            )
        } else {
            Response::reply(&board(0))
        }
    });
    let project = Project::playing(&life_suite(1, ""), &endpoint, "");
    let addresses = ["OPENROUTER", "OPENAI", "ANTHROPIC", "OLLAMA", "HUGGINGFACE"]
        .map(|provider| format!("{provider}_BASE_URL={}\n", endpoint.url()));
    let keys = [
        "OPENROUTER_API_KEY",
        "OPENAI_API_KEY",
        "ANTHROPIC_API_KEY",
        "HF_TOKEN",
    ]
    .map(|name| format!("{name}={KEY}\n"));
    project.write(".env", addresses.concat() + &keys.concat());
    let models = [
        "gpt-5.5",
        "gpt-5.5-openai",
        "claude-opus-4.7",
        "nemotron-3-super",
        "gpt-oss-120b-huggingface",
    ];
    project
        .run(&format!("suite.yaml --model {}", models.join(" --model ")))
        .exits(0);
    assert_eq!(endpoint.requests().len(), models.len());
}

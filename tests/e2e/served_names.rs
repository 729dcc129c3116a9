//! Each attempt records what its response named as its source.

use serde_json::{Value, json};

use crate::support::batch_service::BatchService;
use crate::support::scripts::{board, life_suite};
use crate::support::{Endpoint, Project, Response};

fn names() -> Value {
    json!({"model": "m-2026-01-01", "system_fingerprint": "fp_1", "provider": "Host"})
}

fn named(mut body: Value) -> Value {
    for (key, name) in names().as_object().unwrap() {
        body[key] = name.clone();
    }
    body
}

#[test]
fn every_api_gives_the_names_whole_or_streamed() {
    let text = board(0);
    let chat = json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]});
    let completion = json!({"choices": [{"text": text, "finish_reason": "stop"}]});
    let message = json!({"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"});
    let output = json!([{"type": "message", "content": [{"type": "output_text", "text": text}]}]);
    let response = json!({"status": "completed", "output": output});
    let nameless = json!({"model": "", "system_fingerprint": null, "choices": []});
    let chunk = json!({"choices": [{"delta": {"content": text}, "finish_reason": "stop"}]});
    let started = json!({"type": "message_start", "message": named(message.clone())});
    let created = json!({"type": "response.created", "response": names()});
    let completed = json!({"type": "response.completed", "response": response});
    for (api, response) in [
        ("chat", Response::json(200, named(chat))),
        (
            "chat",
            Response::events([nameless.clone(), named(chunk), nameless]),
        ),
        ("completions", Response::json(200, named(completion))),
        ("anthropic", Response::json(200, named(message))),
        ("anthropic", Response::events([started])),
        ("responses", Response::json(200, named(response))),
        ("responses", Response::events([created, completed])),
    ] {
        let endpoint = Endpoint::in_turn(vec![response]);
        let project = Project::playing(&life_suite(1, ""), &endpoint, &format!("api = '{api}'"));
        project.run("suite.yaml --out out").exits(0);
        assert_eq!(project.attempts("out")[0]["served"], names(), "{api}");
    }
}

#[test]
fn a_batch_gives_them_too() {
    for api in ["chat", "responses", "anthropic"] {
        let service = BatchService::replying(|_| board(0));
        let settings = format!("api = '{api}'");
        let project = Project::playing(&life_suite(1, ""), &service.endpoint, &settings);
        project.run("suite.yaml --batch --out out").exits(0);
        assert_eq!(
            project.attempts("out")[0]["served"],
            json!({"model": "m"}),
            "{api}"
        );
    }
}

//! Each attempt records what its response named as its source.

use serde_json::json;

use crate::support::batch_service::BatchService;
use crate::support::scripts::{board, life_suite};
use crate::support::{Endpoint, Project, Response};

#[test]
fn a_run_records_the_names() {
    let names = json!({"model": "m-2026-01-01", "system_fingerprint": "fp_1", "provider": "Host"});
    let mut body = names.clone();
    body["choices"] = json!([{"message": {"content": board(0)}, "finish_reason": "stop"}]);
    let endpoint = Endpoint::in_turn(vec![Response::json(200, body)]);
    let project = Project::playing(&life_suite(1, ""), &endpoint, "");
    project.run("suite.yaml --out out").exits(0);
    assert_eq!(project.attempts("out")[0]["served"], names);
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

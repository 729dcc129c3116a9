//! The prompt cache's marks and prices, and costs that are not known.

use serde_json::{Value, json};

use crate::support::batch_service::BatchService;
use crate::support::scripts::{board, life_suite};
use crate::support::{Endpoint, Project, Response};

const PRICE: &str = "price = { input = 10, cached_input = 1, cache_write = 12.5, output = 100 }";

fn one_conversation(endpoint: &Endpoint, settings: &str) -> Project {
    let suite = life_suite(1, "") + "    prompts: [p.j2]\n";
    let project = Project::playing(&suite, endpoint, settings);
    let prompt = "{% extends 'life/default' %}{% block options %}conversation: game{% endblock %}";
    project.write("p.j2", prompt);
    project
}

#[test]
fn cached_tokens_have_their_own_rates_however_they_are_counted() {
    let chat = |prompt_tokens, total_tokens| {
        json!({"choices": [{"message": {"content": board(0)}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 10,
                "total_tokens": total_tokens, "cache_read_input_tokens": 400}})
    };
    let for_an_hour = json!({"content": board(0), "stop_reason": "end_turn",
        "usage": {"input_tokens": 0, "output_tokens": 10, "cache_creation_input_tokens": 1000,
            "cache_creation": {"ephemeral_1h_input_tokens": 600}}});
    for (api, body, input_tokens, usd) in [
        ("chat", chat(1000, 1010), 1000, 0.0074),
        ("chat", chat(600, 1010), 1000, 0.0074),
        ("chat", chat(100, 110), 500, 0.0024),
        ("anthropic", for_an_hour, 1000, 0.018),
    ] {
        let endpoint = Endpoint::in_turn(vec![Response::json(200, body)]);
        let settings = format!("api = '{api}'\n{PRICE}");
        let project = Project::playing(&life_suite(1, ""), &endpoint, &settings);
        project.run("suite.yaml --out out").exits(0);
        let usage = &project.rows("out")[0]["usage"];
        assert_eq!(
            [&usage["input_tokens"], &usage["output_tokens"]],
            [input_tokens, 10]
        );
        assert_eq!(usage["usd"], usd);
    }
}

#[test]
fn claude_is_asked_to_cache_a_conversation_through_openrouter_too() {
    let endpoint = Endpoint::replying(|_| board(0));
    let project = one_conversation(&endpoint, "provider = 'openrouter'");
    project.write(".env", "OPENROUTER_API_KEY=k");
    for (flags, mark) in [
        (
            "--set model=anthropic/claude-opus-4.7",
            json!({"type": "ephemeral"}),
        ),
        (
            "--set model=anthropic/claude-opus-4.7 --set extra_body.cache_control=false",
            Value::Null,
        ),
        ("--set model=openai/gpt-5.5", Value::Null),
    ] {
        project.run(&format!("suite.yaml {flags}")).exits(0);
        assert_eq!(
            endpoint.requests().pop().unwrap().body["cache_control"],
            mark
        );
    }
}

#[test]
fn a_batch_asks_for_the_cache_of_an_hour() {
    let service = BatchService::replying(|_| board(0));
    let project = one_conversation(&service.endpoint, "api = 'anthropic'");
    project.run("suite.yaml --batch").exits(0);
    let creation = &service.endpoint.requests()[0].body;
    let mark = &creation["requests"][0]["params"]["cache_control"];
    assert_eq!(mark, &json!({"type": "ephemeral", "ttl": "1h"}));
}

#[test]
fn failed_requests_of_an_unpriced_model_have_no_known_cost() {
    let endpoint = Endpoint::in_turn(vec![Response::error(500, "broken")]);
    let project = Project::playing(&life_suite(2, ""), &endpoint, "retries = 0");
    let ran = project.run("suite.yaml --out out").exits(3);
    assert!(!ran.all().contains("$0.00"), "{}", ran.all());
    assert_eq!(project.rows("out")[0]["usage"]["usd"], Value::Null);
    assert_eq!(project.json("out/run.json")["usage"]["usd"], Value::Null);
    project.run("verify out").exits(0);
}

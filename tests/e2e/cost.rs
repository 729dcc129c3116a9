//! Tokens, cost and the budget.

use serde_json::json;

use crate::support::scripts::{board, gomoku_suite, life_suite, point};
use crate::support::{Endpoint, INPUT_TOKENS, OUTPUT_TOKENS, Project, Response};

const RUN: &str = "suite.yaml --out out --resume";
/// An ordinary reply then costs $0.003.
const PRICE: &str = "price = { input = 2, output = 50 }";

#[test]
fn cost_comes_from_the_price_or_is_unknown() {
    let endpoint = Endpoint::replying(|_| board(0));
    for (settings, usd) in [(PRICE, json!(0.012)), ("", json!(null))] {
        let project = Project::playing(&life_suite(4, ""), &endpoint, settings);
        project.run(RUN).exits(0);
        let usage = json!({"requests": 4, "cached": 0, "failed": 0, "usd": usd,
            "input_tokens": 4 * INPUT_TOKENS, "cached_input_tokens": null,
            "output_tokens": 4 * OUTPUT_TOKENS, "reasoning_tokens": null});
        assert_eq!(project.rows("out")[0]["usage"], usage);
        assert_eq!(project.json("out/run.json")["usage"], usage);
    }
}

#[test]
fn cached_and_reasoning_tokens_are_recorded_and_priced() {
    let choice = json!({"message": {"content": board(0)}, "finish_reason": "stop"});
    let usage = json!({"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 800},
        "completion_tokens": 100, "completion_tokens_details": {"reasoning_tokens": 90}});
    let body = json!({"choices": [choice], "usage": usage});
    let endpoint = Endpoint::in_turn(vec![Response::json(200, body)]);
    let price = "price = { input = 10, cached_input = 1, output = 50 }";
    let project = Project::playing(&life_suite(2, ""), &endpoint, price);
    project.run(RUN).exits(0);
    let usage = &project.json("out/run.json")["usage"];
    assert_eq!(
        ["cached_input_tokens", "reasoning_tokens", "usd"].map(|key| usage[key].as_f64()),
        [1600.0, 180.0, 0.0156].map(Some)
    );
    project.run("verify out").exits(0);
}

#[test]
fn output_that_is_paid_for_and_never_read_gets_a_warning() {
    let endpoint = Endpoint::replying(|_| board(0));
    let project = Project::playing(&life_suite(1, ""), &endpoint, "[extra_body]\nn = 4");
    for command in ["check suite.yaml", RUN] {
        project
            .run(command)
            .exits(0)
            .says("m: `n` in `extra_body` asks for 4 replies");
    }
}

#[test]
fn openrouters_own_figure_keeps_a_budget() {
    let choice = json!({"message": {"content": board(0)}, "finish_reason": "stop"});
    let body = json!({"choices": [choice], "usage": {"prompt_tokens": 400, "completion_tokens": 1, "cost": 0.5}});
    let endpoint = Endpoint::scripted(move |_| Response::json(200, body.clone()));
    let project = Project::playing(
        &life_suite(5, "concurrency: 1\nbudget: {usd: 1}"),
        &endpoint,
        "",
    );
    project.write(
        ".env",
        format!(
            "OPENROUTER_BASE_URL={}\nOPENROUTER_API_KEY=sk-or-1234",
            endpoint.url()
        ),
    );
    project
        .run(&format!("{RUN} --model openrouter:a/b"))
        .exits(3)
        .says("budget");
    assert_eq!(project.rows("out")[0]["usage"]["usd"], 1.0);
}

#[test]
fn a_budget_stops_new_requests_until_it_is_raised() {
    for limits in [
        "budget: {requests: 3}",
        "concurrency: 1\nbudget: {tokens: 3000}",
        "concurrency: 1\nbudget: {usd: 0.009}",
    ] {
        let endpoint = Endpoint::replying(|_| board(0));
        let project = Project::playing(&life_suite(8, limits), &endpoint, PRICE);
        for _ in 0..2 {
            project.run(RUN).exits(3).says("budget").says("--resume");
            assert_eq!(
                (endpoint.requests().len(), project.episodes("out").len()),
                (3, 3)
            );
        }
        project
            .write("suite.yaml", life_suite(8, "budget: {requests: 8}"))
            .run(RUN)
            .exits(0);
        assert_eq!(endpoint.requests().len(), 8);
    }
}

#[test]
fn a_resumed_token_budget_counts_the_prompts_of_unfinished_games() {
    // With no usage in the replies, tokens are reckoned from the text.
    let endpoint = Endpoint::scripted(|request| {
        let choice = json!({"message": {"content": point(request)}, "finish_reason": "stop"});
        Response::json(200, json!({"choices": [choice]}))
    });
    let project = Project::playing(
        &gomoku_suite(1, 60, "budget: {tokens: 2000}"),
        &endpoint,
        "",
    );
    project.run(RUN).exits(3).says("budget");
    let sent = endpoint.requests().len();
    project.run(RUN).exits(3).says("budget");
    assert_eq!(
        (endpoint.requests().len(), project.episodes("out").len()),
        (sent, 0)
    );
}

#[test]
fn a_dollar_budget_needs_a_price() {
    let endpoint = Endpoint::replying(|_| board(0));
    Project::playing(&life_suite(1, "budget: {usd: 1}"), &endpoint, "")
        .run(RUN)
        .exits(2)
        .says("price");
    assert!(endpoint.requests().is_empty());
}

#[test]
fn check_counts_requests_and_cost_and_sends_nothing() {
    let endpoint = Endpoint::replying(|_| board(0));
    let project = Project::playing(&life_suite(37, ""), &endpoint, PRICE);
    project
        .run("check suite.yaml")
        .exits(0)
        .says("37 requests")
        .says("$0.0");
    assert!(endpoint.requests().is_empty());
}

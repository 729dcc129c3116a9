//! A row is scored as prefilled only if the server continued the prefill.

use serde_json::{Value, json};

use crate::support::{Endpoint, Project, Response};

const RUN: &str = "suite.yaml --out out";

/// One chess move with the prefill "Move:", by `model` at `endpoint`.
fn project(endpoint: &Endpoint, provider: Option<&str>, model: &str) -> Project {
    let suite = "{models: [m], controls: [], tasks: [{game: chess, opponent: random, \
        openings: empty, rounds: 1, max_moves: 2, prompts: [chess/prefill]}]}";
    let mut file = format!("model = '{model}'\nbase_url = '{}'\n", endpoint.url());
    if let Some(provider) = provider {
        file += &format!("provider = '{provider}'\napi_key_env = 'KEY'\n");
    }
    let project = Project::new();
    project
        .write("suite.yaml", suite)
        .write("models/m.toml", file)
        .write(".env", "KEY=k");
    project
}

fn message(message: Value) -> Response {
    Response::json(
        200,
        json!({"choices": [{"message": message, "finish_reason": "stop"}]}),
    )
}

#[test]
fn a_model_that_is_known_not_to_continue_is_refused_by_check() {
    let endpoint = Endpoint::in_turn(vec![Response::reply(" e4")]);
    for (provider, model) in [
        ("anthropic", "claude-opus-4-7"),
        ("openrouter", "anthropic/claude-sonnet-5"),
        ("gemini", "gemini-3.6-flash"),
        ("ollama", "nemotron-3-super"),
        ("ollama", "gemma4:12b"),
        ("ollama", "glm-4.7-flash"),
    ] {
        let checked = project(&endpoint, Some(provider), model).run("check suite.yaml");
        checked.exits(2).says("cannot take a prefill");
    }
    assert!(endpoint.requests().is_empty());
}

#[test]
fn each_server_is_asked_in_the_way_that_makes_it_continue() {
    for (provider, path, is_flagged) in [
        (Some("sglang"), "/v1/chat/completions", true),
        (None, "/v1/chat/completions", true),
        (Some("deepseek"), "/beta/chat/completions", false),
    ] {
        let endpoint = Endpoint::in_turn(vec![Response::reply(" e4")]);
        let project = project(&endpoint, provider, "m");
        project.run(RUN).exits(0);
        let request = &endpoint.requests()[0];
        assert_eq!(request.path, path);
        assert_eq!(request.body["continue_final_message"] == true, is_flagged);
        assert_eq!(project.attempts("out")[0]["reply"], "Move: e4");
    }
}

#[test]
fn a_continuation_that_vllm_takes_for_reasoning_is_the_answer() {
    let endpoint = Endpoint::in_turn(vec![message(json!({"content": null, "reasoning": " e4"}))]);
    let project = project(&endpoint, Some("vllm"), "m");
    project.run(RUN).exits(0);
    let turn = &project.episodes("out")[0]["turns"][0];
    assert_eq!(turn["move"], "e2e4");
    assert_eq!(turn["attempts"][0]["reasoning"], Value::Null);
}

#[test]
fn a_prefill_does_not_hide_that_answers_arrive_as_reasoning() {
    let endpoint = Endpoint::in_turn(vec![message(json!({"reasoning_content": " e4"}))]);
    let ran = project(&endpoint, Some("llama-cpp"), "m").run(RUN);
    ran.exits(0).says("held reasoning and no answer");
}

#[test]
fn a_sign_of_a_new_turn_stops_the_model_and_nothing_is_scored() {
    for response in [
        message(json!({"content": "Move: e4", "reasoning": "Let me see."})),
        message(json!({"content": null, "reasoning_content": " e4"})),
        Response::streamed("<think>Let me see.</think>Move: e4"),
        Response::error(400, "Requests ending with a model turn are not supported."),
    ] {
        let endpoint = Endpoint::in_turn(vec![response]);
        let project = project(&endpoint, None, "m");
        project.run(RUN).exits(3).says("without a `prefill` block");
        assert_eq!(project.rows("out")[0]["episodes"], 0);
        assert_eq!(endpoint.requests().len(), 1);
    }
}

#[test]
fn ollama_is_asked_whether_the_prompt_ends_with_the_prefill() {
    for (prompt, exit_code) in [("<model>Move:", 0), ("<model>Move:<end><model>", 3)] {
        let endpoint = Endpoint::scripted(move |request| {
            let choice = json!({"message": {"content": " e4"}, "finish_reason": "stop"});
            let mut body = json!({"choices": [choice], "system_fingerprint": "fp_ollama"});
            if request.body["_debug_render_only"] == true {
                body["_debug_info"] = json!({"rendered_template": prompt});
            }
            Response::json(200, body)
        });
        project(&endpoint, None, "our-checkpoint")
            .run(RUN)
            .exits(exit_code);
        assert_eq!(endpoint.requests().len(), 2);
    }
}

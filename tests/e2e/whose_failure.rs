//! Only a sure sign counts against a model, and a sure sign is never retried for free.

use serde_json::{Value, json};

use crate::support::scripts::{board, life_suite};
use crate::support::{Endpoint, Project, Response};

const RUN: &str = "suite.yaml --out out";

fn choice(choice: Value) -> Response {
    Response::json(200, json!({"choices": [choice]}))
}

#[test]
fn an_error_in_mid_game_loses_the_game_only_if_it_names_the_window() {
    for (message, exit_code, requests, is_lost) in [
        ("The request took too long", 0, 3, false),
        ("Too many tokens, please wait", 0, 3, false),
        ("messages.2.id: string too long", 3, 2, false),
        ("prompt is too long: 9000 tokens", 0, 2, true),
    ] {
        let endpoint = Endpoint::in_turn(vec![
            Response::reply("Move: Nf3"),
            Response::error(400, message).header("retry-after-ms", 1),
            Response::reply("Move: Nc3"),
        ]);
        let suite = "{models: [m], controls: [], tasks: [{game: chess, opponent: random, \
            openings: empty, rounds: 1, max_moves: 4, prompts: [p.j2]}]}";
        let project = Project::playing(suite, &endpoint, "");
        let options = "{% block options %}conversation: game{% endblock %}";
        project.write("p.j2", format!("{{% extends 'chess/default' %}}{options}"));
        project.run(RUN).exits(exit_code);
        assert_eq!(endpoint.requests().len(), requests, "{message}");
        let episodes = std::fs::read_to_string(project.path("out/episodes.jsonl"));
        let names_window = episodes.unwrap_or_default().contains("context_window");
        assert_eq!(names_window, is_lost, "{message}");
    }
}

#[test]
fn a_garbled_or_unfinished_reply_uses_up_an_attempt() {
    let garbled = "function_call_filter: MALFORMED_FUNCTION_CALL";
    let routed = json!({"message": {"content": ""}, "finish_reason": "error",
        "native_finish_reason": "MALFORMED_FUNCTION_CALL"});
    let streamed = json!({"error": {"code": 502, "message": "Provider returned error"},
        "choices": [{"delta": {}, "finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}]});
    let ollama = "error parsing tool call: raw='{\"board\": [', err=unexpected end of JSON input";
    let good = board(0);
    let cases = [
        (Response::with_tokens("", garbled, 0), "unreadable", ""),
        (choice(routed), "unreadable", ""),
        (Response::events([streamed]), "unreadable", ""),
        (Response::error(500, ollama), "unreadable", "{\"board\": ["),
        (
            Response::finished(&good, "MALFORMED_RESPONSE"),
            "unreadable",
            &good,
        ),
        (
            Response::finished(&good, "CONTINUATION"),
            "truncated",
            &good,
        ),
    ];
    let responses = cases.iter().map(|(response, ..)| response.clone());
    let endpoint = Endpoint::in_turn(responses.collect());
    let suite = life_suite(cases.len(), "attempts: 1\nconcurrency: 1");
    let project = Project::playing(&suite, &endpoint, "");
    project.run(RUN).exits(0);
    let attempts = project.attempts("out");
    assert_eq!(
        [endpoint.requests().len(), attempts.len()],
        [cases.len(); 2]
    );
    for (attempt, (_, kind, text)) in attempts.iter().zip(cases) {
        assert_eq!(attempt["rejection"]["kind"], kind, "{attempt}");
        assert_eq!(attempt["reply"], text);
    }
}

#[test]
fn a_reply_that_model_armor_stopped_is_a_fault() {
    let stopped = Response::finished(&board(0), "MODEL_ARMOR");
    let endpoint = Endpoint::in_turn(vec![stopped, Response::reply(&board(1))]);
    let project = Project::playing(&life_suite(1, "attempts: 1"), &endpoint, "");
    project.run(RUN).exits(3).says("filter stopped the reply");
}

#[test]
fn a_call_is_read_and_sent_back_without_what_surrounds_its_name() {
    for name in ["functions.play", "play<|channel|>commentary"] {
        let call = |arguments: String| {
            let call = json!({"id": "c", "function": {"name": name, "arguments": arguments}});
            choice(json!({"message": {"tool_calls": [call]}, "finish_reason": "tool_calls"}))
        };
        let endpoint = Endpoint::in_turn(vec![call("{}".to_owned()), call(board(0))]);
        let suite = life_suite(1, "attempts: 2") + "    prompts: [p.j2]\n";
        let project = Project::playing(&suite, &endpoint, "");
        let options = "{% block options %}answer: tool{% endblock %}";
        project.write("p.j2", format!("{{% extends 'life/default' %}}{options}"));
        project.run(RUN).exits(0);
        assert_eq!(project.episodes("out")[0]["outcome"], "answered");
        let retry = endpoint.requests()[1].body["messages"].to_string();
        assert!(retry.contains(r#""name":"play""#), "{retry}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_commands_reply_is_used_though_a_detached_process_holds_its_pipes() {
    // The detached process ends when the project's folder is removed.
    let script = "echo asked >> calls
        setsid sh -c 'touch detached; while test -e reply; do sleep 0.1; done' &
        until test -e detached; do sleep 0.01; done
        cat reply";
    let project = Project::new();
    project
        .write("suite.yaml", life_suite(1, ""))
        .write(
            "models/m.toml",
            "command = 'sh agent.sh'\ntimeout_seconds = 30\nretries = 0",
        )
        .write("models/agent.sh", script)
        .write("models/reply", board(0));
    project.run(RUN).exits(0);
    assert_eq!(project.attempts("out")[0]["reply"], board(0));
    assert_eq!(project.read("models/calls"), "asked\n");
}

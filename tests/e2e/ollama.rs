//! Ollama answers as if all were well when it has cut a prompt, and hides errors in a stream.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::{Value, json};

use crate::support::{Endpoint, Project, Received, Response};

const RUN: &str = "suite.yaml --out out";
const PROVIDER: &str = "provider = 'ollama'";

fn chess_suite(prompt: &str, max_moves: u32) -> String {
    format!(
        "{{models: [m], controls: [], attempts: 1, tasks: [{{game: chess, opponent: random, \
         openings: empty, rounds: 1, max_moves: {max_moves}, prompts: [{prompt}]}}]}}"
    )
}

/// The tokens that Ollama keeps of a prompt, at one for each byte.
fn kept_tokens(request: &Received, window: usize) -> usize {
    let messages = request.body["messages"].as_array().unwrap();
    let length = |message: &Value| message["content"].as_str().unwrap().len();
    let lengths: Vec<usize> = messages.iter().map(length).collect();
    let mut tails = (0..lengths.len()).map(|first| lengths[first..].iter().sum());
    tails.find(|tokens| *tokens < window).unwrap_or(window / 2)
}

/// Plays a prompt of 100 tokens a move, with replies of 10.
fn project_with_window(window: usize, options: &str, max_moves: u32) -> (Project, Endpoint) {
    busy_project(window, options, max_moves, 0)
}

/// Its server turns away so many of the requests that check a prompt.
fn busy_project(window: usize, options: &str, max_moves: u32, busy: usize) -> (Project, Endpoint) {
    let checks = AtomicUsize::new(0);
    let endpoint = Endpoint::scripted(move |request| {
        if request.body["max_tokens"] == 1 && checks.fetch_add(1, Relaxed) < busy {
            return Response::error(503, "server busy");
        }
        if request.path == "/api/ps" {
            let details = json!({"format": "gguf"});
            let loaded = json!({"name": "m:latest", "context_length": window, "details": details});
            return Response::json(200, json!({"models": [loaded]}));
        }
        let usage = json!({"prompt_tokens": kept_tokens(request, window), "completion_tokens": 10});
        let choice = json!({"message": {"content": "Nf3"}, "finish_reason": "stop"});
        let body = json!({"choices": [choice], "usage": usage, "system_fingerprint": "fp_ollama"});
        Response::json(200, body)
    });
    let project = Project::new();
    let model = format!("model = 'm'\nbase_url = '{}'\n{PROVIDER}", endpoint.url());
    let prompt = format!(
        "{{% block options %}}{options}{{% endblock %}}{{% block user %}}{}{{% endblock %}}",
        "x".repeat(100)
    );
    project
        .write("suite.yaml", chess_suite("p.j2", max_moves))
        .write("models/m.toml", model)
        .write("p.j2", prompt);
    (project, endpoint)
}

#[test]
fn a_reply_to_a_cut_prompt_is_not_scored() {
    let (project, _endpoint) = project_with_window(80, "", 2);
    project.run(RUN).exits(3).says("OLLAMA_CONTEXT_LENGTH");
    assert_eq!(project.rows("out")[0]["episodes"], 0);
}

#[test]
fn a_busy_server_neither_hides_a_cut_nor_costs_a_reply() {
    let (project, _endpoint) = busy_project(80, "", 2, 2);
    project.run(RUN).exits(3).says("OLLAMA_CONTEXT_LENGTH");

    let (project, endpoint) = busy_project(110, "", 2, 2);
    project.run(RUN).exits(0);
    let is_play = |it: &&Received| it.path != "/api/ps" && it.body["max_tokens"] != 1;
    assert_eq!(endpoint.requests().iter().filter(is_play).count(), 1);
}

#[test]
fn a_whole_prompt_is_played_unless_the_reply_outgrew_the_window() {
    for (window, kind, requests) in [(105, Some("truncated"), 3), (110, None, 3), (999, None, 2)] {
        let (project, endpoint) = project_with_window(window, "", 2);
        project.run(RUN).exits(0);
        let attempt = &project.attempts("out")[0];
        assert_eq!(attempt["rejection"]["kind"].as_str(), kind, "{window}");
        assert_eq!(endpoint.requests().len(), requests, "{window}");
    }
}

#[test]
fn a_game_that_outgrows_the_window_ends_as_on_any_server() {
    let (project, _endpoint) = project_with_window(150, "conversation: game", 4);
    project.run(RUN).exits(0);
    assert_eq!(project.episodes("out")[0]["ending"], "context_window");
}

#[test]
fn a_garbled_call_counts_against_the_model_even_with_stream() {
    let endpoint = Endpoint::scripted(|request| {
        if request.body["stream"] == true {
            return Response::events([json!({"choices": [{"delta": {"reasoning": "Hm."}}]})]);
        }
        Response::error(500, "error parsing tool call: raw='{', err=unexpected end")
    });
    let settings = format!("{PROVIDER}\nextra_body.stream = true");
    let project = Project::playing(&chess_suite("chess/tool", 2), &endpoint, &settings);
    project.run(RUN).exits(0);
    assert_eq!(
        project.attempts("out")[0]["rejection"]["kind"],
        "unreadable"
    );
    assert_eq!(endpoint.requests().len(), 1);
}

#[test]
fn a_draft_in_the_unfinished_thinking_of_ollama_run_is_not_played() {
    for (script, ending, kind) in [
        ("ollama", "", Some("empty")),
        ("ollama", "...done thinking.\n\nd4", None),
        ("agent", "", None),
    ] {
        let project = Project::new();
        let output = format!("echo 'Thinking...\nMove: e4\n{ending}'");
        project
            .write("suite.yaml", chess_suite("chess/default", 2))
            .write("models/m.toml", format!("command = 'sh {script} run m'"))
            .write(&format!("models/{script}"), output);
        project.run(RUN).exits(0);
        let attempt = &project.attempts("out")[0];
        assert_eq!(attempt["rejection"]["kind"].as_str(), kind, "{script}");
    }
}

//! Each API and each kind of prompt, against real servers. Their models are tiny, so the tests
//! look at transcripts and not at scores. `.ci/run` starts the servers.

use serde_json::Value;

use crate::support::scripts::gomoku_suite;
use crate::support::{Project, Ran};

/// The model `m` is `model` at the server whose address is in `variable`, and plays gomoku.
fn project(variable: &str, model: &str, api: &str, extra_body: &str, prompt: &str) -> Project {
    let url = std::env::var(variable).unwrap_or_else(|_| panic!("{variable} names no server"));
    let file = format!(
        "model = '{model}'\nbase_url = '{url}'\napi = '{api}'\napi_key_env = 'KEY'\n\
         concurrency = 1\nretries = 0\n[extra_body]\ntemperature = 0\n{extra_body}"
    );
    let project = Project::new();
    project
        .write(".env", "KEY=test-key")
        .write("models/m.toml", file)
        .write("p.j2", prompt);
    project
}

fn play(project: &Project, attempts: usize) -> (Ran, Vec<Value>) {
    project.write(
        "suite.yaml",
        gomoku_suite(1, 8, &format!("attempts: {attempts}")),
    );
    let ran = project
        .run("suite.yaml --prompt p.j2 --out out --debug-http")
        .exits(0);
    project.run("verify out").exits(0);
    (ran, project.attempts("out"))
}

fn capped(api: &str, tokens: u64, stream: bool) -> String {
    let key = if api == "responses" {
        "max_output_tokens"
    } else {
        "max_tokens"
    };
    format!("{key} = {tokens}\nstream = {stream}")
}

fn input_tokens(attempt: &Value) -> u64 {
    attempt["usage"]["input_tokens"].as_u64().unwrap()
}

#[test]
#[ignore = "needs a LiteLLM gateway"]
fn responses_and_completions_give_one_reply_plain_and_streamed() {
    for (api, prompt) in [
        ("responses", "What is the capital of France?"),
        ("completions", "The capital of France is"),
    ] {
        let [plain, streamed] = [false, true].map(|stream| {
            let extra_body = capped(api, 6, stream);
            let project = project("EVALRUN_TEST_GATEWAY_URL", "smol", api, &extra_body, prompt);
            play(&project, 1).1.remove(0)
        });
        for attempt in [&plain, &streamed] {
            assert!(
                attempt["reply"].as_str().unwrap().contains("Paris"),
                "{attempt}"
            );
            assert!(input_tokens(attempt) > 0, "{attempt}");
        }
        assert_eq!(plain["reply"], streamed["reply"]);
        assert_eq!(plain["rejection"], streamed["rejection"]);
        if api == "responses" {
            assert_eq!(plain["rejection"]["kind"], "truncated");
        }
    }
}

#[test]
#[ignore = "needs a LiteLLM gateway"]
fn a_tool_call_gets_its_result_in_the_next_turn_on_all_three_apis() {
    let prompt = "{% block options %}answer: tool{% endblock %}\
                  {% block user %}Play the move x.{% endblock %}\
                  {% block retry %}Play the move y.{% endblock %}";
    for (api, result_key) in [
        ("chat", "tool_call_id"),
        ("responses", "function_call_output\",\"call_id"),
        ("anthropic", "tool_use_id"),
    ] {
        for stream in [false, true] {
            let extra_body = capped(api, 96, stream);
            let project = project(
                "EVALRUN_TEST_GATEWAY_URL",
                "smol-tools",
                api,
                &extra_body,
                prompt,
            );
            let (ran, attempts) = play(&project, 2);
            for attempt in &attempts[..2] {
                let call = &attempt["tool_calls"][0];
                let arguments: Value =
                    serde_json::from_str(call["arguments"].as_str().unwrap()).unwrap();
                assert!(
                    call["name"] == "play" && arguments["move"].is_string(),
                    "{attempt}"
                );
                assert_ne!(attempt["rejection"]["kind"], "empty", "{attempt}");
            }
            ran.says(&format!(
                "{result_key}\":{}",
                attempts[0]["tool_calls"][0]["id"]
            ));
            assert!(
                input_tokens(&attempts[1]) > input_tokens(&attempts[0]),
                "{api} {stream}"
            );
        }
    }
}

#[test]
#[ignore = "needs a llama.cpp server with a vision model"]
fn the_board_reaches_a_vision_model_as_an_image() {
    let tokens_of = |prompt| {
        let project = project(
            "EVALRUN_TEST_VISION_URL",
            "smolvlm",
            "chat",
            "max_tokens = 8",
            prompt,
        );
        let attempt = play(&project, 1).1.remove(0);
        assert_ne!(attempt["reply"], "");
        input_tokens(&attempt)
    };
    // This model takes an image in 64 tokens or more.
    assert!(tokens_of("{{ image() }}What is this?") >= tokens_of("What is this?") + 64);
}

#[test]
#[ignore = "needs a llama.cpp server"]
fn a_prefill_is_continued_and_stands_once() {
    const START: &str = "The capital of France is";
    let prompt = format!(
        "{{% block user %}}Hello.{{% endblock %}}{{% block prefill %}}{START}{{% endblock %}}"
    );
    for api in ["chat", "anthropic"] {
        for stream in [false, true] {
            let extra_body = capped(api, 2, stream);
            let project = project("EVALRUN_TEST_LLAMA_URL", "smol", api, &extra_body, &prompt);
            let attempt = play(&project, 1).1.remove(0);
            let reply = attempt["reply"].as_str().unwrap();
            assert!(
                reply.starts_with(&format!("{START} Paris")),
                "{api} {stream}: {reply}"
            );
        }
    }
}

//! The Responses and completions APIs, and the presets.

use serde_json::{Value, json};

use crate::support::scripts::{board, life_suite};
use crate::support::{Endpoint, Project, Response};

const PROMPT: &str = "{% block system %}S{% endblock %}{% block user %}U{% endblock %}\
                      {% block retry %}R{% endblock %}";

fn asking(endpoint: &Endpoint, more: &str, settings: &str) -> Project {
    let suite = life_suite(1, more) + "    prompts: [p.j2]\n";
    let project = Project::playing(&suite, endpoint, settings);
    project.write("p.j2", PROMPT);
    project
}

fn message(text: &str, phase: &str) -> Value {
    json!({"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]})
}

/// A response of the Responses API, whole or as a stream that gives no `[DONE]`.
fn response(status: &str, mut response: Value, is_streamed: bool) -> Response {
    response["status"] = status.into();
    response["usage"] = json!({"input_tokens": 10, "output_tokens": 9,
        "output_tokens_details": {"reasoning_tokens": 5}});
    if !is_streamed {
        return Response::json(200, response);
    }
    Response::events([
        json!({"type": "response.created", "response": {"status": "in_progress", "output": []}}),
        json!({"type": "response.output_text.delta", "delta": "Let me see."}),
        json!({"type": format!("response.{status}"), "response": response}),
    ])
}

#[test]
fn responses_are_the_same_plain_and_streamed() {
    let reasoning =
        json!({"type": "reasoning", "summary": [{"type": "summary_text", "text": "hm"}]});
    let cut = json!({"output": [reasoning], "incomplete_details": {"reason": "max_output_tokens"}});
    let failed = json!({"output": [], "error": {"code": "server_error", "message": "oops"}});
    let output = [
        reasoning,
        message("Let me see.", "commentary"),
        message(&board(0), "final_answer"),
    ];
    for stream in [false, true] {
        let endpoint = Endpoint::in_turn(vec![
            response("incomplete", cut.clone(), stream),
            response("failed", failed.clone(), stream),
            response("completed", json!({"output": output}), stream),
        ]);
        let settings = format!("api = 'responses'\n[extra_body]\nstream = {stream}");
        let project = asking(&endpoint, "", &settings);
        project.run("suite.yaml --out out").exits(0);
        let request = &endpoint.requests()[2];
        assert_eq!(request.path, "/v1/responses");
        assert_eq!(
            request.body,
            json!({"model": "m", "store": false, "stream": stream, "instructions": "S", "input": [
                {"role": "user", "content": "U"},
                {"role": "assistant", "content": "(no answer)"},
                {"role": "user", "content": "R"}]})
        );
        let attempts = project.attempts("out");
        assert_eq!(attempts[0]["rejection"]["kind"], "truncated");
        assert_eq!(
            [
                &attempts[1]["reply"],
                &attempts[1]["reasoning"],
                &attempts[1]["usage"]["reasoning_tokens"]
            ],
            [&json!(board(0)), &json!("hm\n\nLet me see."), &json!(5)]
        );
    }
}

#[test]
fn a_response_that_the_provider_spoiled_is_a_fault() {
    let filtered = json!({"output": [], "incomplete_details": {"reason": "content_filter"}});
    let delta = json!({"type": "response.output_text.delta", "delta": board(0)});
    let error = json!({"type": "error", "code": "server_error", "message": "oops"});
    for (spoiled, words) in [
        (response("incomplete", filtered, false), "filter"),
        (
            response("cancelled", json!({"output": []}), false),
            "broke the reply off",
        ),
        (Response::events([&delta]), "ended before the reply did"),
        (Response::events([&delta, &error]), "oops"),
    ] {
        let endpoint = Endpoint::in_turn(vec![spoiled]);
        let project = asking(&endpoint, "", "api = 'responses'\nretries = 0");
        project.run("suite.yaml --out out").exits(3).says(words);
        assert_eq!(project.episodes("out").len(), 0);
    }
}

#[test]
fn a_base_model_gets_the_user_block_as_it_stands() {
    let choice = |text: &str, reason: Value| json!({"choices": [{"index": 0, "text": text, "finish_reason": reason}]});
    let reply = board(0);
    let endpoint = Endpoint::in_turn(vec![
        Response::json(200, choice("pass", "stop".into())),
        Response::events([
            choice(&reply[..9], Value::Null),
            choice(&reply[9..], "stop".into()),
        ]),
    ]);
    let project = asking(&endpoint, "", "api = 'completions'");
    project
        .run("suite.yaml --out out")
        .exits(0)
        .says("without `max_tokens`");
    let requests = endpoint.requests();
    assert_eq!(requests[0].path, "/v1/completions");
    assert_eq!(requests[0].body, json!({"model": "m", "prompt": "U"}));
    assert_eq!(requests[1].body["prompt"], "U\n\npass\n\nR");
    assert_eq!(project.attempts("out")[1]["reply"], reply);
}

#[test]
fn each_preset_has_its_variables_and_only_a_hosted_one_needs_a_key() {
    let endpoint = Endpoint::replying(|_| board(0));
    for (provider, prefix, key, is_hosted) in [
        ("vllm", "VLLM", "VLLM_API_KEY", false),
        ("llama-cpp", "LLAMA_CPP", "LLAMA_API_KEY", false),
        ("lmstudio", "LMSTUDIO", "LMSTUDIO_API_KEY", false),
        ("groq", "GROQ", "GROQ_API_KEY", true),
        ("mistral", "MISTRAL", "MISTRAL_API_KEY", true),
        ("xai", "XAI", "XAI_API_KEY", true),
    ] {
        let project = asking(&endpoint, "", "");
        let address = format!("{prefix}_BASE_URL={}\n", endpoint.url());
        let flags = format!("suite.yaml --model {provider}:x --set extra_body.stream=true");
        project.write(".env", &address);
        let checked = project.run(&format!("check {flags}"));
        assert_eq!(checked.all().contains(key), is_hosted, "{}", checked.all());
        project.write(".env", format!("{address}{key}=the-key-1"));
        project.run(&flags).exits(0);
        let request = endpoint.requests().pop().unwrap();
        assert_eq!(request.headers["authorization"], "Bearer the-key-1");
        assert_eq!(
            request.body["stream_options"].is_null(),
            provider == "mistral"
        );
    }
}

#[test]
fn a_call_of_an_unknown_tool_gets_a_warning() {
    let call = json!({"type": "function_call", "call_id": "c", "name": "move", "arguments": "{}"});
    let endpoint = Endpoint::in_turn(vec![response(
        "completed",
        json!({"output": [call]}),
        false,
    )]);
    let project = asking(&endpoint, "attempts: 1", "api = 'responses'");
    project
        .run("suite.yaml")
        .exits(0)
        .says("1 of 1 reply only called a tool");
}

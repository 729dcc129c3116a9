//! Against llama.cpp: its recorded responses, and a real server with a tiny model.

use serde_json::{Value, json};

use crate::support::scripts::life_suite;
use crate::support::{Endpoint, Project, Response, reference_data, repository};

/// What a recorded response holds, worked out apart from the client: its text and its last usage.
fn recorded(response: &str) -> (String, Value) {
    let documents = (response.lines())
        .filter_map(|line| serde_json::from_str::<Value>(line.trim_start_matches("data: ")).ok());
    let (mut text, mut output_tokens) = (String::new(), Value::Null);
    for document in documents {
        let places = [
            "/choices/0/message/content",
            "/choices/0/delta/content",
            "/content/0/text",
            "/delta/text",
        ];
        text.extend(
            places
                .iter()
                .filter_map(|place| document.pointer(place)?.as_str()),
        );
        let mut counts = ["/usage/completion_tokens", "/usage/output_tokens"].into_iter();
        output_tokens = counts
            .find_map(|place| document.pointer(place).cloned())
            .unwrap_or(output_tokens);
    }
    (text, output_tokens)
}

#[test]
#[ignore = "needs the reference data"]
fn every_recorded_response_is_understood() {
    let mut replayed = 0;
    for entry in reference_data("llama-cpp").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if name.contains("-responses") || name.contains("-models") {
            continue;
        }
        let response = std::fs::read_to_string(&path).unwrap();
        let raw = Response::raw(response.clone());
        let endpoint = Endpoint::scripted(move |_| raw.clone());
        let api = if name.contains("anthropic") {
            "anthropic"
        } else {
            "chat"
        };
        let settings = format!("api = \"{api}\"\nretries = 1");
        let project = Project::playing(&life_suite(1, "attempts: 1"), &endpoint, &settings);
        let ran = project.run("suite.yaml --out out");
        // An outage is tried twice, and twice more when its episode is played again.
        let failure = match name.splitn(3, '-').last().unwrap() {
            "context-overflow" | "context-overflow-stream" => Some((1, "too long for this model")),
            "bad-request" => Some((1, "'messages' is required")),
            "broken-json" => Some((4, "parse error")),
            "wrong-path" => Some((1, "Check the address")),
            "loading-503" => Some((4, "Loading model")),
            "wrong-key" => Some((1, "api_key_env")),
            _ => None,
        };
        if let Some((requests, words)) = failure {
            ran.exits(3).says(words);
            assert_eq!(
                (endpoint.requests().len(), project.episodes("out").len()),
                (requests, 0),
                "{name}"
            );
        } else {
            ran.exits(0);
            let (attempt, (text, output_tokens)) =
                (&project.attempts("out")[0], recorded(&response));
            assert_eq!(
                (&attempt["reply"], &attempt["usage"]["output_tokens"]),
                (&json!(text), &output_tokens),
                "{name}"
            );
            let is_cut = response.contains("_reason\":\"length\"")
                || response.contains("_reason\":\"max_tokens\"");
            assert_eq!(
                attempt["rejection"]["kind"] == "truncated",
                is_cut,
                "{name}"
            );
        }
        replayed += 1;
    }
    assert_eq!(replayed, 31);
}

/// A project whose model `smol` is the real server.
pub fn on_the_server(settings: &str) -> Project {
    let url = std::env::var("EVALRUN_TEST_LLAMA_URL")
        .expect("EVALRUN_TEST_LLAMA_URL names no llama.cpp server");
    let project = Project::new();
    let settings =
        format!("api_key_env = \"LLAMA_KEY\"\nconcurrency = 1\ntimeout_seconds = 3600\n{settings}");
    project
        .write(".env", "LLAMA_KEY=test-key")
        .model("smol", &url, &settings);
    project
}

fn asking(project: &Project, question: &str) -> crate::support::Ran {
    let suite = life_suite(1, "attempts: 1") + "    prompts: [question.j2]\n";
    project
        .write("suite.yaml", suite)
        .write("question.j2", question);
    project.run("suite.yaml --model smol --out out")
}

#[test]
#[ignore = "needs a llama.cpp server"]
fn both_apis_give_one_reply_plain_and_streamed() {
    let mut replies = Vec::new();
    for (api, stream) in [
        ("chat", false),
        ("chat", true),
        ("anthropic", false),
        ("anthropic", true),
    ] {
        let project = on_the_server(&format!(
            "api = \"{api}\"\n[extra_body]\nstream = {stream}\nmax_tokens = 6\ntemperature = 0"
        ));
        asking(&project, "What is the capital of France?").exits(0);
        let attempt = &project.attempts("out")[0];
        assert_eq!(
            (
                &attempt["rejection"]["kind"],
                &attempt["usage"]["output_tokens"]
            ),
            (&json!("truncated"), &json!(6))
        );
        assert!(
            attempt["reply"].as_str().unwrap().contains("Paris")
                && attempt["usage"]["input_tokens"].is_u64()
        );
        replies.push([&attempt["reply"], &attempt["usage"]["input_tokens"]].map(Value::clone));
    }
    assert!(
        replies.iter().all(|reply| *reply == replies[0]),
        "{replies:?}"
    );
}

#[test]
#[ignore = "needs a llama.cpp server"]
fn the_servers_errors_are_faults_on_both_apis() {
    for api in ["chat", "anthropic"] {
        let settings = format!("api = \"{api}\"\n[extra_body]\nmax_tokens = 1");
        asking(&on_the_server(&settings), &"1 ".repeat(100_000))
            .exits(3)
            .says("too long for this model");
        let project = on_the_server(&settings);
        asking(project.write(".env", "LLAMA_KEY=wrong-key"), "Hello")
            .exits(3)
            .says("Check the key in LLAMA_KEY");
    }
}

#[test]
#[ignore = "needs a llama.cpp server"]
fn a_schema_makes_even_a_tiny_model_write_a_board() {
    let project = on_the_server("[extra_body]\nmax_tokens = 120\ntemperature = 0");
    let task = "    rows: 3\n    cols: 3\n    max_live_fraction: 1\n    structured_output: true\n    prompts: [ask.j2]\n";
    project
        .write("ask.j2", "Give a board as JSON.")
        .write("suite.yaml", life_suite(1, "attempts: 1") + task);
    project.run("suite.yaml --model smol --out out").exits(0);
    assert_eq!(
        project.episodes("out")[0]["outcome"],
        "answered",
        "{:?}",
        project.attempts("out")
    );
}

#[test]
#[ignore = "needs a llama.cpp server"]
fn the_nightly_suite_runs_and_its_transcripts_tell_the_truth() {
    const CAP: u64 = 24;
    let project = on_the_server(&format!(
        "[extra_body]\nmax_tokens = {CAP}\ntemperature = 0"
    ));
    let nightly = repository("suites/nightly.yaml");
    let ran = project
        .run(&format!(
            "'{}' --model smol --limit 1 --out out",
            nightly.display()
        ))
        .exits(0);
    println!("{}", ran.all());
    for game in ["gomoku", "chess", "life"] {
        let is_scored = |row: &Value| {
            row["game"] == game && row["player"] == "smol" && row["score"].is_number()
        };
        assert!(project.rows("out").iter().any(is_scored), "{game}");
    }
    for attempt in project.attempts("out") {
        let is_cut = attempt["finish_reason"] == "length";
        assert_eq!(
            attempt["rejection"]["kind"] == "truncated",
            is_cut,
            "{attempt}"
        );
        assert!(
            !is_cut || attempt["usage"]["output_tokens"] == CAP,
            "{attempt}"
        );
    }
    for episode in project
        .episodes("out")
        .iter()
        .filter(|episode| episode["outcome"] == "forfeit")
    {
        let attempts = episode["turns"].as_array().unwrap().last().unwrap()["attempts"]
            .as_array()
            .unwrap();
        assert!(
            attempts.len() == 3
                && attempts
                    .iter()
                    .all(|it| it["rejection"]["message"].is_string())
        );
    }
    project.run("verify out").exits(0);
}

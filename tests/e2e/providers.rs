//! What providers send, and whether it is scored, retried, or ends the episode or the model.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::scripts::{board, gomoku_suite, life_suite, point, scrambled};
use crate::support::{Endpoint, Project, Response};

const RUN: &str = "suite.yaml --out out";

/// Spares a test the usual wait before a retry.
fn soon(response: Response) -> Response {
    response.header("retry-after-ms", 1)
}

#[track_caller]
fn assert_unscored(project: &Project) {
    let row = &project.rows("out")[0];
    assert_eq!((&row["score"], &row["episodes"]), (&Value::Null, &json!(0)));
    assert_eq!(project.read("out/episodes.jsonl"), "");
}

#[test]
fn errors_with_the_status_200_are_retried() {
    let endpoint = Endpoint::in_turn(vec![
        soon(Response::error(200, "the host fell over")),
        Response::json(200, json!({"choices": []})),
        Response::reply(&board(0)),
    ]);
    let project = Project::playing(&life_suite(1, ""), &endpoint, "");
    project.run(RUN).exits(0).says("the host fell over");
    assert_eq!(endpoint.requests().len(), 3);
    let attempts = project.attempts("out");
    assert_eq!(
        (attempts.len(), &attempts[0]["rejection"]),
        (1, &Value::Null)
    );
    assert_eq!(project.episodes("out")[0]["outcome"], "answered");
}

#[test]
fn a_prompt_that_is_too_long_is_neither_retried_nor_read_as_a_move() {
    let endpoint = Endpoint::in_turn(vec![Response::error(
        400,
        "maximum context length exceeded near e2e4",
    )]);
    let suite = "models: [m]\ncontrols: []\ntasks: [{game: chess, positions: {set: classic, ids: [opening_center]}}]";
    let project = Project::playing(suite, &endpoint, "");
    project
        .run(RUN)
        .exits(3)
        .says("exceeded near e2e4")
        .says("max_fault_rate");
    assert_eq!(
        (endpoint.requests().len(), &project.rows("out")[0]["faults"]),
        (1, &json!(1))
    );
    assert_unscored(&project);
}

#[test]
fn a_fault_that_recurs_can_be_allowed() {
    let endpoint = Endpoint::scripted(|request| match request.index {
        0..3 => Response::reply(&board(0)),
        _ => Response::finished(&board(0), "content_filter"),
    });
    let project = Project::playing(&life_suite(4, ""), &endpoint, "");
    project.run(RUN).exits(3).says("filter");
    project.write("suite.yaml", life_suite(4, "max_fault_rate: 0.25"));
    project.run(&format!("{RUN} --resume")).exits(0);
    let row = &project.rows("out")[0];
    assert_eq!((&row["episodes"], &row["faults"]), (&json!(3), &json!(1)));
}

#[test]
fn a_model_that_cannot_go_on_stops_at_once_and_is_resumed_later() {
    let per_day = json!([{"error": {"code": 429, "message": "quota", "status": "RESOURCE_EXHAUSTED", "details": [
        {"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}, {"retryDelay": "1s"}]}}]);
    for (refusal, advice) in [
        (Response::error(401, "who are you"), "api_key_env"),
        (
            Response::json(429, json!({"error": {"type": "insufficient_quota"}})),
            "Add credit",
        ),
        (Response::json(429, per_day), "for the day"),
        (
            Response::error(429, "later").header("retry-after", 3600),
            "60 minutes",
        ),
        (Response::bytes(404, "<html>"), "Check the address"),
    ] {
        let mended = Arc::new(AtomicBool::new(false));
        let is_mended = mended.clone();
        let endpoint = Endpoint::scripted(move |request| {
            if request.index < 2 || is_mended.load(SeqCst) {
                Response::reply(&board(request.index))
            } else {
                refusal.clone()
            }
        });
        let project = Project::playing(&life_suite(5, "concurrency: 1"), &endpoint, "");
        project.run(RUN).exits(3).says(advice).says("--resume");
        assert_eq!(
            (endpoint.requests().len(), project.episodes("out").len()),
            (3, 2)
        );

        mended.store(true, SeqCst);
        project.run(&format!("{RUN} --resume")).exits(0);
        assert_eq!(
            (endpoint.requests().len(), project.episodes("out").len()),
            (6, 5)
        );
    }
}

#[test]
fn other_models_go_on_when_one_stops() {
    let endpoint = Endpoint::scripted(|request| {
        if request.body["model"] == "m" {
            Response::error(400, "`temperature` is deprecated for this model")
        } else {
            Response::reply(&board(0))
        }
    });
    let project = Project::playing(
        &life_suite(5, ""),
        &endpoint,
        "[extra_body]\ntemperature = 0",
    );
    project.model("other", &endpoint.url(), "");
    project
        .run(&format!("{RUN} --model m --model other"))
        .exits(3)
        .says("extra_body");
    let finished: Vec<Value> = project
        .rows("out")
        .iter()
        .map(|row| row["episodes"].clone())
        .collect();
    assert_eq!(finished, [0, 5]);
}

#[test]
fn a_refused_schema_names_the_setting() {
    let endpoint = Endpoint::in_turn(vec![Response::error(
        400,
        "This response_format type is unavailable now",
    )]);
    let suite = life_suite(5, "concurrency: 1") + "    structured_output: true\n";
    Project::playing(&suite, &endpoint, "")
        .run(RUN)
        .exits(3)
        .says("structured_output");
    let requests = endpoint.requests();
    assert_eq!(requests.len(), 1);
    assert!(
        requests[0].body["response_format"]["json_schema"]["schema"]["properties"]["board"]
            .is_object()
    );
}

#[test]
fn an_endpoint_that_is_down_is_not_tried_for_every_episode() {
    let suite = life_suite(1000, "concurrency: 2");
    let endpoint = Endpoint::in_turn(vec![soon(Response::bytes(502, "<html>Bad Gateway</html>"))]);
    let project = Project::playing(&suite, &endpoint, "retries = 1");
    project
        .run(RUN)
        .exits(3)
        .says("Bad Gateway")
        .says("no more were sent");
    assert!((20..=22).contains(&endpoint.requests().len()));
    assert_unscored(&project);

    // While this connection lasts its own port is taken, and nothing listens there.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let holder = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let project = Project::playing(&suite, &endpoint, "");
    project.model(
        "m",
        &format!("http://{}/v1", holder.local_addr().unwrap()),
        "retries = 1",
    );
    project
        .run(RUN)
        .exits(3)
        .says("Check that a server is running");
    assert!(project.rows("out")[0]["faults"].as_u64() <= Some(2));
}

#[test]
fn a_stream_that_just_ends_is_retried() {
    let unfinished = Response::events([json!({"choices": [{"delta": {"content": board(0)}}]})]);
    let endpoint = Endpoint::in_turn(vec![unfinished, Response::streamed(&board(1))]);
    let project = Project::playing(&life_suite(1, ""), &endpoint, "[extra_body]\nstream = true");
    project.run(RUN).exits(0);
    let attempts = project.attempts("out");
    assert_eq!(
        (attempts.len(), &attempts[0]["reply"]),
        (1, &json!(board(1)))
    );
}

#[test]
fn endless_responses_meet_a_limit() {
    let (slowly, at_once) = (Duration::from_millis(10), Duration::ZERO);
    let text = "x".repeat(1 << 16);
    let event = format!(
        "data: {}\n\n",
        json!({"choices": [{"delta": {"content": text}}]})
    );
    for (response, seconds, limit) in [
        (Response::endless("", "\n", slowly), 0.2, "timeout_seconds"),
        (
            Response::endless("", ": keep-alive\n\n", slowly),
            0.2,
            "timeout_seconds",
        ),
        (
            Response::endless("{\"choices\": \"", text.clone(), at_once),
            600.0,
            "16 MB",
        ),
        (Response::endless("data: ", text, at_once), 600.0, "16 MB"),
        (Response::endless("", event, at_once), 600.0, "16 MB"),
    ] {
        let endpoint = Endpoint::in_turn(vec![response]);
        let settings = format!("retries = 0\ntimeout_seconds = {seconds}");
        let project = Project::playing(&life_suite(1, ""), &endpoint, &settings);
        project.run(RUN).exits(3).says(limit);
        assert_unscored(&project);
    }
}

#[test]
fn a_whole_reply_is_kept_whatever_else_is_wrong() {
    let answer = json!(format!("BYTE\n{}", board(0)));
    let plain = format!(
        r#"{{"id": 7, "choices": [{{"index": "0", "message": {{"content": {answer}}}}}]}}"#
    );
    let (before, after) = plain.split_once("BYTE").unwrap();
    let finished = format!(
        "data: {{\"choices\": [{{\"delta\": {{\"content\": {answer}}}, \"finish_reason\": \"stop\"}}]}}\n\n"
    );
    let responses = vec![
        Response::bytes(
            200,
            [b"\n\n", before.as_bytes(), b"\xff\\ud83d", after.as_bytes()].concat(),
        ),
        Response::raw(format!(
            "HTTP/1.1 200 OK\r\ncontent-length: 9999\r\n\r\n{plain}"
        )),
        Response::raw(format!(
            "HTTP/1.1 200 OK\r\ncontent-length: 9999\r\n\r\n{finished}"
        )),
        Response::endless(
            finished.clone() + "data: [DONE]\n\n",
            ":\n",
            Duration::from_millis(10),
        ),
    ];
    let trials = responses.len();
    let endpoint = Endpoint::in_turn(responses);
    let project = Project::playing(&life_suite(trials, "concurrency: 1"), &endpoint, "");
    project.run(RUN).exits(0);
    assert_eq!(endpoint.requests().len(), trials);
    let episodes = project.episodes("out");
    assert_eq!(episodes.len(), trials);
    for episode in episodes {
        assert_eq!(episode["outcome"], "answered", "{episode}");
        let usage = &episode["turns"][0]["attempts"][0]["usage"];
        assert_eq!(usage["input_tokens"], Value::Null, "{usage}");
    }
    assert_eq!(project.rows("out")[0]["usage"]["input_tokens"], Value::Null);
}

#[test]
fn a_models_silence_counts_against_it() {
    let refusal = json!({"choices": [{"message": {"content": null, "refusal": "no"}, "finish_reason": "stop"}]});
    let endpoint = Endpoint::in_turn(vec![
        Response::reply(""),
        Response::json(200, refusal),
        Response::finished(&board(0), "length"),
    ]);
    let project = Project::playing(&life_suite(1, ""), &endpoint, "");
    project.run(RUN).exits(0);
    let kinds: Vec<Value> = project
        .attempts("out")
        .iter()
        .map(|it| it["rejection"]["kind"].clone())
        .collect();
    assert_eq!(kinds, ["empty", "empty", "truncated"]);
    assert_eq!(project.episodes("out")[0]["outcome"], "forfeit");
}

fn scores_survive_failures(rounds: usize, max_moves: usize) {
    let suite = gomoku_suite(rounds, max_moves, "");
    let settings = "retries = 12\n[extra_body]\nstream = true";
    let steady = Endpoint::replying(point);
    let clean = Project::playing(&suite, &steady, settings);
    clean.run(RUN).exits(0);

    let flaky = Endpoint::scripted(|request| match scrambled(request.index) % 40 {
        0..3 => soon(Response::error(429, "slow down")),
        3..6 => soon(Response::error(500, "oops")),
        6..9 => Response::reset(),
        9..12 => Response::streamed(&point(request)).cut(),
        _ => Response::streamed(&point(request)),
    });
    let troubled = Project::playing(&suite, &flaky, settings);
    troubled.run(RUN).exits(0);
    assert!(flaky.requests().len() > steady.requests().len());
    assert_eq!(troubled.transcripts("out"), clean.transcripts("out"));
    let [mut troubled, clean] = [troubled, clean].map(|project| project.rows("out").remove(0));
    let failed = std::mem::replace(&mut troubled["usage"]["failed"], json!(0));
    assert!(failed.as_u64() > Some(0));
    for field in ["score", "usage", "cases"] {
        assert_eq!(troubled[field], clean[field]);
    }
}

#[test]
fn random_failures_change_no_score() {
    scores_survive_failures(6, 8);
}

#[test]
#[ignore = "waits out some hundred retries"]
fn random_failures_change_no_score_in_a_long_run() {
    scores_survive_failures(32, 30);
}

#[test]
fn anthropic_is_spoken_natively() {
    let endpoint = Endpoint::in_turn(vec![Response::json(
        200,
        json!({
            "type": "message",
            "content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": board(0)}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": 400, "cache_read_input_tokens": 30, "output_tokens": 5},
        }),
    )]);
    let project = Project::playing(&life_suite(1, ""), &endpoint, "");
    project.write(
        ".env",
        format!(
            "ANTHROPIC_BASE_URL={}\nANTHROPIC_API_KEY=sk-ant-1234",
            endpoint.url()
        ),
    );
    project
        .run(&format!("{RUN} --model anthropic:claude"))
        .exits(0);
    let request = &endpoint.requests()[0];
    assert_eq!(
        (&*request.path, &*request.headers["x-api-key"]),
        ("/v1/messages", "sk-ant-1234")
    );
    assert_eq!(
        (
            &*request.headers["anthropic-version"],
            request.headers.get("authorization")
        ),
        ("2023-06-01", None)
    );
    assert!(request.body["system"].is_string() && request.body["messages"][0]["role"] == "user");
    let attempt = &project.attempts("out")[0];
    assert_eq!(
        (&attempt["reasoning"], &attempt["usage"]["input_tokens"]),
        (&json!("hm"), &json!(430))
    );
}

#[test]
fn cut_replies_and_cut_prompts_are_warned_of() {
    let endpoint = Endpoint::in_turn(vec![Response::finished("I think", "length")]);
    Project::playing(&life_suite(4, ""), &endpoint, "")
        .run(RUN)
        .exits(0)
        .says("raise the token cap");

    let choice = json!({"message": {"content": board(0)}, "finish_reason": "stop"});
    let usage = json!({"prompt_tokens": 20, "completion_tokens": 80});
    let endpoint = Endpoint::in_turn(vec![Response::json(
        200,
        json!({"choices": [choice], "usage": usage}),
    )]);
    Project::playing(&life_suite(4, ""), &endpoint, "")
        .run(RUN)
        .exits(0)
        .says("cut the prompt");
}

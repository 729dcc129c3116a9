//! Endings and errors in which providers say, each in its own way, whose failure a reply was.

use serde_json::{Value, json};

use crate::support::scripts::{board, life_suite, point};
use crate::support::{Endpoint, OUTPUT_TOKENS, Project, Ran, Response};

const RUN: &str = "suite.yaml --out out";
const CHAT: &str = "";
const ANTHROPIC: &str = "api = \"anthropic\"";

fn delta(delta: Value, finish_reason: Option<&str>) -> Value {
    json!({"choices": [{"delta": delta, "finish_reason": finish_reason}]})
}

/// A chat stream of a playable board, then these events, then `[DONE]`.
fn board_then(events: &[Value]) -> Response {
    let start = [delta(json!({"content": board(0)}), None)];
    let events = start.iter().chain(events).map(Value::to_string);
    Response::events(events.chain(["[DONE]".to_owned()]))
}

/// A playable board from Anthropic with this stop reason, plain and streamed.
fn anthropic(stop_reason: &str) -> [Response; 2] {
    let text = |kind| json!({"type": kind, "text": board(0)});
    let plain = json!({"type": "message", "content": [text("text")], "stop_reason": stop_reason});
    let events = [
        json!({"type": "message_start", "message": {"content": []}}),
        json!({"type": "content_block_delta", "delta": text("text_delta")}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}}),
        json!({"type": "message_stop"}),
    ];
    [Response::json(200, plain), Response::events(events)]
}

fn openrouter_error(code: u16, error_type: &str) -> Value {
    json!({"error": {"code": code, "message": "Stopped", "metadata": {"error_type": error_type}}})
}

/// Asserts that each response uses up an attempt, keeps the text beside it, and is judged the same
/// from the cache. Each has a trial of its own.
#[track_caller]
fn assert_rejected(api: &str, kind: &str, cases: Vec<(Response, String)>) {
    let (responses, texts): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let endpoint = Endpoint::scripted(move |request| {
        let trial = request.prompt().lines().next().unwrap().parse::<usize>();
        responses[trial.unwrap()].clone()
    });
    let suite = life_suite(texts.len(), "attempts: 2\ncache: true") + "    prompts: [p.j2]";
    let project = Project::playing(&suite, &endpoint, api);
    project.write("p.j2", "{{ round - 1 }}");
    for run in ["bought", "cached"] {
        project.run(&format!("suite.yaml --out {run}")).exits(0);
        assert_eq!(endpoint.requests().len(), 2 * texts.len());
        let episodes = project.episodes(run);
        assert_eq!(episodes.len(), texts.len());
        for (episode, text) in episodes.iter().zip(&texts) {
            assert_eq!(episode["outcome"], "forfeit", "{episode}");
            for attempt in episode["turns"][0]["attempts"].as_array().unwrap() {
                assert_eq!(attempt["rejection"]["kind"], kind, "{episode}");
                assert_eq!(attempt["reply"], *text, "{episode}");
            }
        }
        project.run(&format!("verify {run}")).exits(0);
    }
}

/// Each of these responses with the text that it holds, the board of [`board_then`].
fn with_the_board(responses: impl IntoIterator<Item = Response>) -> Vec<(Response, String)> {
    responses.into_iter().map(|it| (it, board(0))).collect()
}

/// Asserts that `response` fails each episode once and stops nothing. Gives the fault's message.
#[track_caller]
fn assert_filtered(api: &str, response: Response) -> String {
    let endpoint = Endpoint::in_turn(vec![response]);
    let project = Project::playing(&life_suite(12, "concurrency: 1"), &endpoint, api);
    project.run(RUN).exits(3).says("Reword the prompt");
    let row = &project.rows("out")[0];
    assert_eq!([&row["episodes"], &row["faults"]], [0, 12]);
    let fault = &project.json("out/run.json")["faults"][0];
    assert_eq!(fault["stopped"], false);
    fault["message"].as_str().unwrap().to_owned()
}

/// Asserts that the terminal and `run.json` each hold this warning `times` times.
#[track_caller]
fn assert_warned(project: &Project, ran: &Ran, words: &str, times: usize) {
    assert_eq!(ran.all().matches(words).count(), times, "{}", ran.all());
    let recorded = project.json("out/run.json")["warnings"].to_string();
    assert_eq!(recorded.matches(words).count(), times, "{recorded}");
}

#[test]
fn anthropics_refusal_is_a_filtered_episode_that_keeps_its_text() {
    for response in anthropic("refusal") {
        assert!(assert_filtered(ANTHROPIC, response).contains(&board(0)));
    }
}

#[test]
fn a_guardrail_is_a_filtered_episode_and_no_bad_key() {
    let denied = openrouter_error(403, "permission_denied");
    assert_filtered(CHAT, Response::json(403, denied.clone()));
    assert!(assert_filtered(CHAT, board_then(&[denied])).contains(&board(0)));
    let error = json!({"type": "permission_error", "error_type": "permission_denied"});
    assert_filtered(ANTHROPIC, Response::json(403, json!({"error": error})));
}

#[test]
fn a_later_stop_does_not_undo_a_filter() {
    let endings = ["content_filter", "stop"].map(|reason| delta(json!({}), Some(reason)));
    assert_filtered(CHAT, board_then(&endings));
}

#[test]
fn a_reply_that_broke_its_schema_is_rejected_unread() {
    let responses = anthropic("schema_enforcement_failed");
    assert_rejected(ANTHROPIC, "unreadable", with_the_board(responses));
    let mut responses = Vec::new();
    for code in ["json_validate_failed", "tool_use_failed"] {
        let error = json!({"error": {
            "message": "The output does not match the schema", "type": "invalid_request_error",
            "code": code, "failed_generation": board(0)}});
        responses.extend([Response::json(400, error.clone()), board_then(&[error])]);
    }
    assert_rejected(CHAT, "unreadable", with_the_board(responses));
}

#[test]
fn a_loop_or_a_token_limit_is_truncated_however_it_is_reported() {
    let ending = |reason| delta(json!({}), Some(reason));
    let mut partial = openrouter_error(400, "max_tokens_exceeded");
    partial["message"] = json!({"content": board(0)});
    partial["finish_reason"] = json!("error");
    let mut cases = with_the_board([
        Response::finished(&board(0), "repetition"),
        board_then(&[ending("repetition")]),
        board_then(&[ending("length"), ending("stop")]),
        board_then(&[openrouter_error(400, "max_tokens_exceeded")]),
        board_then(&[openrouter_error(400, "context_length_exceeded")]),
        Response::json(200, json!({"choices": [partial]})),
    ]);
    let said = "Could not finish the message because max_tokens or model output limit was reached.";
    cases.push((Response::error(400, said), String::new()));
    assert_rejected(CHAT, "truncated", cases);
}

#[test]
fn groqs_lack_of_capacity_is_retried() {
    let stopped = json!({"choices": [], "x_groq": {"error": "over_capacity"}});
    let failures = [
        board_then(std::slice::from_ref(&stopped)),
        board_then(&[delta(json!({}), Some("stop")), stopped]),
        Response::error(498, "capacity exceeded"),
    ];
    let mut responses = failures.map(|it| it.header("retry-after-ms", 1)).to_vec();
    responses.push(Response::streamed(&board(1)));
    let endpoint = Endpoint::in_turn(responses);
    let project = Project::playing(&life_suite(1, ""), &endpoint, CHAT);
    project.run(RUN).exits(0).says("over_capacity");
    let attempts = project.attempts("out");
    assert_eq!((endpoint.requests().len(), attempts.len()), (4, 1));
    assert_eq!(attempts[0]["reply"], board(1));
}

#[test]
fn geminis_bad_key_stops_the_model() {
    let error = json!({"code": 400, "message": "Please pass a valid API key", "status": "INVALID_ARGUMENT"});
    let endpoint = Endpoint::in_turn(vec![Response::json(400, json!([{"error": error}]))]);
    let suite = life_suite(5, "concurrency: 1");
    let project = Project::playing(&suite, &endpoint, "api_key_env = \"KEY\"");
    project.write(".env", "KEY=a-wrong-key");
    project.run(RUN).exits(3).says("Check the key in KEY");
    assert_eq!(endpoint.requests().len(), 1);
}

#[test]
fn a_stop_at_exactly_the_cap_is_played_with_one_warning() {
    let endpoint = Endpoint::replying(|request| board(request.index));
    for (fields, warnings) in [
        (format!("max_tokens = {OUTPUT_TOKENS}"), 1),
        (
            format!("max_completion_tokens = {OUTPUT_TOKENS}\nstream = true"),
            1,
        ),
        (format!("max_tokens = {}", OUTPUT_TOKENS + 1), 0),
    ] {
        let settings = format!("[extra_body]\n{fields}");
        let project = Project::playing(&life_suite(3, ""), &endpoint, &settings);
        let ran = project.run(RUN).exits(0);
        assert_warned(
            &project,
            &ran,
            "3 of 3 replies used exactly the token cap",
            warnings,
        );
        let episodes = project.episodes("out");
        assert!(episodes.iter().all(|it| it["outcome"] == "answered"));
    }
}

#[test]
fn answers_that_arrive_as_reasoning_draw_one_warning() {
    let message = json!({"content": "", "reasoning_content": board(0)});
    let plain = json!({"choices": [{"message": message, "finish_reason": "stop"}]});
    let plain = Response::json(200, plain);
    for (responses, warnings) in [
        (vec![plain.clone()], 1),
        (vec![Response::events([delta(message, Some("stop"))])], 1),
        (vec![plain, Response::reply(&board(0))], 0),
    ] {
        let project = Project::new();
        let endpoint = Endpoint::in_turn(responses);
        project.write("suite.yaml", life_suite(3, ""));
        let ran = project.model("m", &endpoint.url(), CHAT).run(RUN).exits(0);
        assert_warned(
            &project,
            &ran,
            "the answer in `reasoning_content`",
            warnings,
        );
    }
}

#[test]
fn a_stream_that_ends_with_the_whole_message_counts_it_once() {
    let whole = json!({"content": board(0), "reasoning_content": "hm"});
    let chat = board_then(&[
        delta(json!({"reasoning_content": "hm"}), None),
        json!({"choices": [{"message": whole, "finish_reason": "stop"}]}),
    ]);
    let blocks =
        json!([{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": board(0)}]);
    let messages = Response::events([
        json!({"type": "content_block_start", "content_block": blocks[0]}),
        json!({"type": "content_block_start", "content_block": blocks[1]}),
        json!({"type": "message", "content": blocks, "stop_reason": "end_turn"}),
    ]);
    for (api, response) in [(CHAT, chat), (ANTHROPIC, messages)] {
        let endpoint = Endpoint::in_turn(vec![response]);
        let project = Project::playing(&life_suite(1, ""), &endpoint, api);
        project.run(RUN).exits(0);
        let attempt = &project.attempts("out")[0];
        assert_eq!(attempt["reply"], board(0));
        assert_eq!(attempt["reasoning"], "hm");
    }
}

#[test]
fn anthropic_gets_lifes_schema_without_its_bounds() {
    let [reply, _] = anthropic("end_turn");
    let endpoint = Endpoint::in_turn(vec![reply]);
    let suite = life_suite(1, "") + "    structured_output: true\n";
    Project::playing(&suite, &endpoint, ANTHROPIC)
        .run(RUN)
        .exits(0);
    let schema = &endpoint.requests()[0].body["output_config"]["format"]["schema"];
    let row = json!({"type": "array", "items": {"type": "integer", "enum": [0, 1]}});
    assert_eq!(
        schema["properties"]["board"],
        json!({"type": "array", "items": row})
    );
    assert_eq!(schema["required"], json!(["board"]));
}

#[test]
fn a_model_can_leave_out_stream_options() {
    let endpoint = Endpoint::scripted(|request| match request.body.get("stream_options") {
        Some(_) => Response::error(422, "Extra inputs are not permitted: stream_options"),
        None => Response::streamed(&board(0)),
    });
    let run = |fields: &str| {
        let settings = format!("[extra_body]\nstream = true\n{fields}");
        Project::playing(&life_suite(1, ""), &endpoint, &settings).run(RUN)
    };
    run("").exits(3).says("set `stream_options = false`");
    run("stream_options = false").exits(0);
}

#[test]
fn an_opponent_whose_answers_arrive_as_reasoning_is_named() {
    let message = json!({"content": "", "reasoning_content": "Move: 1,1"});
    let choice = json!({"message": message, "finish_reason": "stop"});
    let endpoint = Endpoint::in_turn(vec![Response::json(200, json!({"choices": [choice]}))]);
    let player = Endpoint::replying(point);
    let suite = "{models: [p], tasks: [{game: gomoku, rounds: 1, opponent: {model: m}}]}";
    let project = Project::playing(suite, &endpoint, CHAT);
    project.model("p", &player.url(), CHAT);
    let ran = project.run(RUN).exits(0);
    assert_warned(
        &project,
        &ran,
        "the opponent: 3 of 3 replies held reasoning",
        1,
    );
}

//! The reasoning that goes back to a provider with the model's earlier replies.

use serde_json::{Value, json};

use crate::support::scripts::scrambled;
use crate::support::{Endpoint, Project, Response};

/// Plays two chess moves with these prompt options, and gives the replies in each request.
fn replies_sent(endpoint: &Endpoint, settings: &str, options: &str) -> Vec<Vec<Value>> {
    let suite = "{models: [m], controls: [], tasks: [{game: chess, opponent: random, \
        openings: empty, rounds: 1, max_moves: 4, attempts: 12, prompts: [p.j2]}]}";
    let project = Project::playing(suite, endpoint, settings);
    let prompt = "{% extends 'chess/default' %}{% block options %}OPTIONS{% endblock %}";
    project.write("p.j2", prompt.replace("OPTIONS", options));
    project.run("suite.yaml --out out").exits(0);
    let mut sent = Vec::new();
    for request in endpoint.requests() {
        let mut messages = request.body["messages"].as_array().unwrap().clone();
        messages.retain(|message| message["role"] == "assistant");
        sent.push(messages);
    }
    sent
}

fn finished(message: Value, reason: &str) -> Response {
    Response::json(
        200,
        json!({"choices": [{"message": message, "finish_reason": reason}]}),
    )
}

fn streamed(deltas: &[Value]) -> Response {
    let events = deltas
        .iter()
        .map(|delta| json!({"choices": [{"delta": delta}]}).to_string());
    Response::events(events.chain(["[DONE]".to_owned()]))
}

#[test]
fn a_game_keeps_the_reasoning_in_the_form_in_which_it_came() {
    let thinking = |text| json!({"type": "thinking", "thinking": [{"type": "text", "text": text}]});
    let chunks =
        json!({"role": "assistant", "content": [thinking("hm"), {"type": "text", "text": "Nf3"}]});
    let field = json!({"role": "assistant", "content": "Nf3", "reasoning": "hm"});
    let answer = json!({"content": "Nf3"});
    let chunk_deltas = [
        json!({"content": [thinking("h")]}),
        json!({"content": [thinking("m")]}),
        answer.clone(),
    ];
    let field_deltas = [json!({"reasoning": "h"}), json!({"reasoning": "m"}), answer];
    for (response, expected) in [
        (finished(chunks.clone(), "stop"), &chunks),
        (streamed(&chunk_deltas), &chunks),
        (finished(field.clone(), "stop"), &field),
        (streamed(&field_deltas), &field),
    ] {
        let endpoint = Endpoint::in_turn(vec![response, Response::reply("Nc3")]);
        let sent = replies_sent(&endpoint, "", "conversation: game");
        assert_eq!(&sent[1][0], expected);
    }
}

#[test]
fn a_retry_with_a_tool_gives_every_reply_its_reasoning_content() {
    let call = json!([{"id": "c", "function": {"name": "play", "arguments": "{}"}}]);
    let endpoint = Endpoint::in_turn(vec![
        finished(json!({"reasoning_content": "cut of"}), "length"),
        finished(
            json!({"content": "I pass.", "reasoning_content": "hm"}),
            "stop",
        ),
        finished(
            json!({"tool_calls": call, "reasoning_content": ""}),
            "tool_calls",
        ),
        finished(json!({"content": "I pass."}), "stop"),
        Response::reply("Nf3"),
        Response::reply("Nc3"),
    ]);
    let sent = replies_sent(&endpoint, "", "answer: tool");
    assert_eq!(sent[1][0]["reasoning_content"], " ");
    let reasoning: Vec<&Value> = sent[4].iter().map(|it| &it["reasoning_content"]).collect();
    assert_eq!(reasoning, [" ", "hm", "", " "]);
}

#[test]
fn signed_thinking_goes_back_only_behind_the_messages_that_it_was_signed_for() {
    let endpoint = Endpoint::scripted(|request| {
        let messages = request.body["messages"].as_array().unwrap();
        for (place, message) in messages.iter().enumerate() {
            let signed = message["content"][0]["signature"].as_str();
            if signed.is_some_and(|it| it != signature(&messages[..place])) {
                return Response::error(400, "The block is bound to a different conversation");
            }
        }
        let content = json!([
            {"type": "thinking", "thinking": "hm", "signature": signature(messages)},
            {"type": "tool_use", "id": format!("c{}", request.index), "name": "play", "input": {}},
        ]);
        Response::json(200, json!({"content": content, "stop_reason": "tool_use"}))
    });
    let sent = replies_sent(&endpoint, "api = 'anthropic'", "answer: tool");
    let thinks = |reply: &Value| reply["content"][0]["type"] == "thinking";
    assert_eq!([sent.len(), sent[10].len(), sent[11].len()], [12, 10, 10]);
    assert!(sent[10].iter().all(thinks));
}

fn signature(earlier: &[Value]) -> String {
    scrambled(json!(earlier).to_string()).to_string()
}

use serde_json::json;

use super::*;
use crate::model::request::{Message, Tool};
use crate::model::secrets::Secrets;
use crate::results::{Attempt, Role};

fn body(backend: &dyn Backend, extra: Value, reply_schema: Option<&Value>) -> Value {
    let messages = [
        (Role::System, "s"),
        (Role::User, "u"),
        (Role::Assistant, "a"),
    ]
    .map(|(role, content)| Message::new(role, vec![Part::Text(content)]));
    let request = Request {
        conversation: messages.into(),
        reply_schema: reply_schema.cloned(),
        ..Request::default()
    };
    let fields = backend.fixed_fields("m", extra.as_object().unwrap());
    backend.encode(fields, &request)
}

#[test]
fn nothing_is_sent_unasked() {
    assert_eq!(
        body(&Chat, json!({"max_tokens": null}), None),
        json!({"model": "m", "messages": [
            {"role": "system", "content": "s"},
            {"role": "user", "content": "u"},
            {"role": "assistant", "content": "a"}]})
    );
}

#[test]
fn a_chat_stream_asks_for_its_usage_unless_told_not_to() {
    let options = |extra| body(&Chat, extra, None)["stream_options"].take();
    assert_eq!(
        options(json!({"stream": true})),
        json!({"include_usage": true})
    );
    assert_eq!(options(json!({"stream": false})), Value::Null);
    let declined = json!({"include_usage": false});
    assert_eq!(
        options(json!({"stream": true, "stream_options": declined})),
        declined
    );
}

#[test]
fn anthropic_gets_its_own_form() {
    let extra = json!({"stream": true, "output_config": {"effort": "low"}});
    assert_eq!(
        body(&Anthropic, extra, Some(&json!({"type": "object"}))),
        json!({"model": "m", "max_tokens": 16000, "stream": true, "system": "s",
            "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": {"type": "object"}}},
            "messages": [{"role": "user", "content": "u"}, {"role": "assistant", "content": "a"}]})
    );
}

fn encoded(backend: &dyn Backend, request: &Request<'_>) -> Value {
    backend.encode(Fields::new(), request)
}

fn decoded(backend: &dyn Backend, pieces: &[Value]) -> Attempt {
    let mut reply = Reply::default();
    for piece in pieces {
        backend.decode(piece, &mut reply);
    }
    reply.keep_echo(backend);
    reply.into_attempt(None, &Secrets::default(), 0)
}

/// The request that follows `attempt` in a conversation with a tool.
fn follow_up(backend: &dyn Backend, attempt: &Attempt) -> Value {
    let call = &attempt.tool_calls[0];
    let text = Some(Part::Text(&attempt.reply)).filter(|_| !attempt.reply.is_empty());
    let said = Message {
        role: Role::Assistant,
        parts: text.into_iter().chain([Part::ToolCall(call)]).collect(),
        echo: attempt.echo.as_ref(),
    };
    let result = Part::ToolResult {
        call_id: &call.id,
        text: "played",
    };
    let next = Message::new(Role::User, vec![result, Part::Text("next")]);
    let request = Request {
        conversation: vec![said, next],
        tool: Some(Tool {
            name: "play".to_owned(),
            description: "d".to_owned(),
            parameters: json!({"type": "object"}),
        }),
        continues: true,
        ..Request::default()
    };
    encoded(backend, &request)
}

const ARGUMENTS: &str = r#"{"move":"e4"}"#;

#[test]
fn an_image_keeps_its_place_and_a_prefill_comes_last() {
    let parts = vec![Part::Image(b"png"), Part::Text("u")];
    let request = Request {
        conversation: vec![Message::new(Role::User, parts)],
        prefill: Some("Move: "),
        ..Request::default()
    };
    let messages = |image: Value, prefill: &str| {
        json!({"messages": [
            {"role": "user", "content": [image, {"type": "text", "text": "u"}]},
            {"role": "assistant", "content": prefill}]})
    };
    let url = json!({"type": "image_url", "image_url": {"url": "data:image/png;base64,cG5n"}});
    assert_eq!(encoded(&Chat, &request), messages(url, "Move: "));
    let source = json!({"type": "base64", "media_type": "image/png", "data": "cG5n"});
    let image = json!({"type": "image", "source": source});
    assert_eq!(encoded(&Anthropic, &request), messages(image, "Move:"));
}

#[test]
fn a_chat_call_goes_back_with_its_reasoning_and_signatures() {
    let extra = json!({"google": {"thought_signature": "g"}});
    let call = json!({"id": "c1", "type": "function", "extra_content": extra,
        "function": {"name": "play", "arguments": ARGUMENTS}});
    let message = json!({"role": "assistant", "content": null, "reasoning_content": "hm",
        "reasoning_details": [{"type": "reasoning.text", "text": "hm", "index": 0, "signature": "s"}],
        "tool_calls": [call]});
    let whole = json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]});
    let thought = |text| {
        json!({"reasoning_content": text,
            "reasoning_details": [{"type": "reasoning.text", "text": text, "index": 0}]})
    };
    let arguments = |text| json!({"tool_calls": [{"index": 0, "function": {"arguments": text}}]});
    let deltas = [
        thought("h"),
        thought("m"),
        json!({"reasoning_details": [{"type": "reasoning.text", "index": 0, "signature": "s"}]}),
        json!({"tool_calls": [{"index": 0, "id": "c1", "extra_content": extra, "function": {"name": "play"}}]}),
        arguments(&ARGUMENTS[..5]),
        arguments(&ARGUMENTS[5..]),
    ];
    let mut events = deltas
        .map(|it| json!({"choices": [{"delta": it}]}))
        .to_vec();
    events.push(json!({"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}));
    let attempt = decoded(&Chat, &[whole]);
    assert_eq!(decoded(&Chat, &events), attempt);

    let function = json!({"name": "play", "description": "d", "parameters": {"type": "object"}});
    assert_eq!(
        follow_up(&Chat, &attempt),
        json!({"tools": [{"type": "function", "function": function}], "messages": [
            message,
            {"role": "tool", "tool_call_id": "c1", "content": "played"},
            {"role": "user", "content": "next"}]})
    );
}

#[test]
fn calls_without_an_index_or_an_id_stay_apart_and_broken_arguments_are_not_sent_back() {
    let call = |arguments: Value| json!({"function": {"name": "play", "arguments": arguments}});
    let calls = [call("{\"mo".into()), call(json!({"move": "e4"}))];
    let attempt = decoded(
        &Chat,
        &[json!({"choices": [{"message": {"tool_calls": calls}}]})],
    );
    let found: Vec<_> = (attempt.tool_calls.iter())
        .map(|call| (call.id.as_str(), call.arguments.as_str()))
        .collect();
    assert_eq!(found, [("call_0", "{\"mo"), ("call_1", ARGUMENTS)]);
    assert_eq!(attempt.echo, None);
    let sent = follow_up(&Chat, &attempt);
    assert_eq!(
        sent["messages"][0]["tool_calls"][0]["function"]["arguments"],
        "{}"
    );
}

#[test]
fn anthropics_thinking_goes_back_signed_and_in_order() {
    let blocks = json!([
        {"type": "thinking", "thinking": "hm", "signature": "s"},
        {"type": "redacted_thinking", "data": "x"},
        {"type": "tool_use", "id": "c1", "name": "play", "input": {"move": "e4"}}]);
    let whole = json!({"type": "message", "content": blocks, "stop_reason": "tool_use"});
    let start = |block| json!({"type": "content_block_start", "content_block": block});
    let delta = |delta| json!({"type": "content_block_delta", "delta": delta});
    let mut events = vec![
        start(json!({"type": "thinking", "thinking": ""})),
        delta(json!({"type": "thinking_delta", "thinking": "hm"})),
        delta(json!({"type": "signature_delta", "signature": "s"})),
        start(blocks[1].clone()),
        start(json!({"type": "text", "text": ""})),
        start(json!({"type": "tool_use", "id": "c1", "name": "play", "input": {}})),
        delta(json!({"type": "input_json_delta", "partial_json": &ARGUMENTS[..5]})),
        delta(json!({"type": "input_json_delta", "partial_json": &ARGUMENTS[5..]})),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
    ];
    let attempt = decoded(&Anthropic, &[whole]);
    assert_eq!(decoded(&Anthropic, &events), attempt);
    assert_eq!(
        follow_up(&Anthropic, &attempt),
        json!({"tools": [{"name": "play", "description": "d", "input_schema": {"type": "object"}}],
            "cache_control": {"type": "ephemeral"},
            "messages": [
                {"role": "assistant", "content": blocks},
                {"role": "user", "content": [
                    {"type": "tool_result", "tool_use_id": "c1", "content": "played"},
                    {"type": "text", "text": "next"}]}]})
    );

    events.push(json!({"type": "message_delta", "delta": {"stop_reason": "max_tokens"}}));
    assert_eq!(decoded(&Anthropic, &events).echo, None);
}

#[test]
fn reasoning_items_go_back_whole_with_the_call() {
    let reasoning =
        json!({"type": "reasoning", "id": "r", "summary": [], "encrypted_content": "x"});
    let call =
        json!({"type": "function_call", "call_id": "c1", "name": "play", "arguments": ARGUMENTS});
    let whole = |output: Value| json!({"status": "completed", "output": output});
    let done = |item| json!({"type": "response.output_item.done", "item": item});
    let bare = json!({"type": "reasoning", "id": "r", "summary": []});
    let completed = json!({"type": "response.completed", "response": whole(json!([bare, call]))});
    let attempt = decoded(&Responses, &[whole(json!([reasoning, call]))]);
    assert_eq!(
        decoded(
            &Responses,
            &[done(&reasoning), done(&call), completed.clone()]
        ),
        attempt
    );

    let result = json!({"type": "function_call_output", "call_id": "c1", "output": "played"});
    let next = json!({"role": "user", "content": "next"});
    let tool = json!({"type": "function", "name": "play", "description": "d",
        "parameters": {"type": "object"}, "strict": false});
    assert_eq!(
        follow_up(&Responses, &attempt),
        json!({"tools": [tool], "input": [reasoning, call, result, next]})
    );
    let without_content = decoded(&Responses, &[completed]);
    assert_eq!(
        follow_up(&Responses, &without_content)["input"],
        json!([call, result, next])
    );
}

#[test]
fn responses_take_an_image_and_a_schema_in_their_own_form() {
    let request = Request {
        conversation: vec![Message::new(Role::User, vec![Part::Image(b"png")])],
        reply_schema: Some(json!({})),
        ..Request::default()
    };
    let image =
        json!({"type": "input_image", "image_url": "data:image/png;base64,cG5n", "detail": "auto"});
    assert_eq!(
        encoded(&Responses, &request),
        json!({"text": {"format": {"type": "json_schema", "name": "reply", "strict": true, "schema": {}}},
            "input": [{"role": "user", "content": [image]}]})
    );
}

#[test]
fn an_echo_takes_the_text_of_a_shortened_reply_and_no_broken_arguments() {
    let sent = |backend: &dyn Backend, response: &Value, text: &str| {
        let mut attempt = decoded(backend, std::slice::from_ref(response));
        text.clone_into(&mut attempt.reply);
        follow_up(backend, &attempt)
    };
    let thinking = json!({"type": "thinking", "thinking": "hm", "signature": "s"});
    let text = |text: &str| json!({"type": "text", "text": text});
    let call = json!({"type": "tool_use", "id": "c1", "name": "play", "input": {}});
    let blocks = json!([thinking, text("very "), text("long"), call]);
    let response = json!({"content": blocks, "stop_reason": "tool_use"});
    for (own, expected) in [
        ("very long", blocks.clone()),
        ("short", json!([thinking, text("short"), call])),
        ("", json!([thinking, call])),
    ] {
        assert_eq!(
            sent(&Anthropic, &response, own)["messages"][0]["content"],
            expected
        );
    }

    let items = |text: &str, arguments: &str| {
        let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
        vec![
            json!({"type": "reasoning", "encrypted_content": "x"}),
            json!({"type": "message", "phase": "final_answer", "content": content}),
            json!({"type": "function_call", "call_id": "c1", "name": "play", "arguments": arguments}),
        ]
    };
    let response = json!({"status": "completed", "output": items("very long", "{\"mo")});
    let body = sent(&Responses, &response, "short");
    assert_eq!(
        json::items(&body["input"])[..3].to_vec(),
        items("short", "{}")
    );
}

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::model::backend::{Anthropic, Chat, Completions, Responses};
use crate::model::secrets::Secrets;
use crate::results::{Attempt, Price};

const PRICE: Price = Price {
    input: 2.0,
    cached_input: None,
    cache_write: None,
    output: 10.0,
};

fn read_in_pieces(
    backend: &'static dyn Backend,
    bytes: &[u8],
    size: usize,
) -> Result<Attempt, ProviderError> {
    let mut decoder = Decoder::new(backend);
    for piece in bytes.chunks(size) {
        decoder.push(piece)?;
    }
    let reply = decoder.finish()?;
    let reply = reply.check(|_| ProviderError::new(ErrorKind::Refused, "", ""))?;
    Ok(reply.into_attempt(Some(PRICE), &Secrets::default(), 0))
}

/// An error in the body is given as `Refused`. How the bytes are split must not matter.
fn read(backend: &'static dyn Backend, body: impl ToString) -> Result<Attempt, ErrorKind> {
    let body = body.to_string();
    let whole = read_in_pieces(backend, body.as_bytes(), usize::MAX);
    let whole = whole.map_err(|error| error.kind);
    assert_eq!(
        whole,
        read_in_pieces(backend, body.as_bytes(), 1).map_err(|error| error.kind)
    );
    whole
}

fn chat(message: Value, finish_reason: Value, usage: Value) -> Result<Attempt, ErrorKind> {
    let choice = json!({"message": message, "finish_reason": finish_reason});
    read(
        &Chat,
        json!({"choices": [choice], "usage": usage, "error": null}),
    )
}

fn stream(events: &[Value]) -> String {
    events
        .iter()
        .map(|event| format!("data: {event}\n\n"))
        .collect()
}

fn delta(text: &str) -> Value {
    json!({"choices": [{"delta": {"content": text}, "finish_reason": null}]})
}

fn stop() -> Value {
    json!({"choices": [{"delta": {}, "finish_reason": "stop"}]})
}

#[test]
fn a_bad_ending_counts_in_the_hosts_own_words_too() {
    let ended = |reason, native| {
        let choice = json!({"message": {"content": "e4"}, "finish_reason": reason, "native_finish_reason": native});
        let attempt = read(&Chat, json!({"choices": [choice]}));
        attempt.map(|it| (it.truncated, it.finish_reason.unwrap()))
    };
    assert_eq!(ended("token_limit", ""), Ok((true, "token_limit".into())));
    assert_eq!(ended("stop", "max_tokens"), Ok((true, "max_tokens".into())));
    assert_eq!(ended("length", "MAX_TOKENS"), Ok((true, "length".into())));
    assert_eq!(ended("stop", "end_turn"), Ok((false, "stop".into())));
    assert_eq!(ended("guardrail_intervened", ""), Err(ErrorKind::Filtered));
}

#[test]
fn reasoning_is_kept_apart_wherever_it_comes() {
    let parts = json!([
        {"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]},
        {"type": "image", "text": "not this"},
        {"type": "text", "text": "e"}, "4"]);
    let details = json!([
        {"type": "reasoning.text", "text": "h"},
        {"type": "reasoning.encrypted", "data": "x"},
        {"type": "reasoning.summary", "summary": "m"}]);
    for message in [
        json!({"content": "e4", "reasoning_content": "hm"}),
        json!({"content": "e4", "reasoning": "hm", "reasoning_content": null}),
        json!({"content": "e4", "reasoning": "hm", "reasoning_content": "hm", "reasoning_details": details}),
        json!({"content": "e4", "reasoning_details": details}),
        json!({"content": parts}),
    ] {
        let streamed = stream(&[json!({"choices": [{"delta": message}]}), stop()]);
        for attempt in [
            chat(message, Value::Null, Value::Null),
            read(&Chat, streamed),
        ] {
            let attempt = attempt.unwrap();
            assert_eq!(
                (&*attempt.reply, attempt.reasoning.as_deref()),
                ("e4", Some("hm"))
            );
        }
    }
}

#[test]
fn silence_is_the_models_only_if_the_model_ran() {
    let spent = |tokens: u32| json!({"prompt_tokens": 9, "completion_tokens": tokens});
    for (message, finish, usage) in [
        (json!({"content": ""}), json!("stop"), spent(1)),
        (json!({}), json!("stop"), Value::Null),
        (json!({"content": null}), json!("length"), spent(0)),
        (
            json!({"content": null, "reasoning": "hm"}),
            Value::Null,
            spent(0),
        ),
        (
            json!({"content": null, "refusal": "no"}),
            json!("stop"),
            spent(0),
        ),
        (json!({"tool_calls": [{}]}), Value::Null, Value::Null),
    ] {
        assert_eq!(chat(message, finish, usage).unwrap().reply, "");
    }
    for (finish, usage) in [
        (Value::Null, Value::Null),
        (json!(""), spent(5)),
        (json!("stop"), spent(0)),
    ] {
        assert_eq!(
            chat(json!({"content": ""}), finish, usage),
            Err(ErrorKind::Transient)
        );
    }
    for body in [
        "",
        " \n\n",
        "{}",
        "null",
        r#"{"choices": []}"#,
        r#"{"choices": [{"#,
        "<html>",
        "data: [DONE]\n\n",
    ] {
        assert_eq!(read(&Chat, body), Err(ErrorKind::Transient), "{body}");
    }
}

#[test]
fn the_finish_reason_says_whose_doing_the_end_was() {
    for (reason, truncated) in [
        ("stop", Ok(false)),
        ("some_new_word", Ok(false)),
        ("length", Ok(true)),
        ("MAX_TOKENS", Ok(true)),
        ("error", Err(ErrorKind::Transient)),
        ("insufficient_system_resource", Err(ErrorKind::Transient)),
        ("aborted", Err(ErrorKind::Transient)),
        ("content_filter", Err(ErrorKind::Filtered)),
        ("content_filter: RECITATION", Err(ErrorKind::Filtered)),
        ("SAFETY", Err(ErrorKind::Filtered)),
    ] {
        let attempt = chat(json!({"content": "Move: e4"}), reason.into(), Value::Null);
        assert_eq!(
            attempt.map(|attempt| attempt.truncated),
            truncated,
            "{reason}"
        );
    }
}

#[test]
fn usage_is_what_was_billed_or_unknown() {
    let details = json!({"upstream_inference_cost": 0.25});
    for (usage, expected) in [
        (
            json!({"prompt_tokens": 138, "completion_tokens": 24, "total_tokens": 448}),
            (Some(138), Some(310), Some(0.003376)),
        ),
        (
            json!({"prompt_tokens": "100", "completion_tokens": 10.0, "completion_tokens_details": {"reasoning_tokens": 8}}),
            (Some(100), Some(10), Some(0.0003)),
        ),
        (
            json!({"prompt_tokens": 1, "completion_tokens": 1, "cost": 0, "cost_details": details}),
            (Some(1), Some(1), Some(0.0)),
        ),
        (
            json!({"cost": 0.5, "is_byok": true, "cost_details": details}),
            (None, None, Some(0.75)),
        ),
        (
            json!({"prompt_tokens": 7, "completion_tokens": -1}),
            (Some(7), None, None),
        ),
        (
            json!({"prompt_tokens": 0, "completion_tokens": 0}),
            (None, None, None),
        ),
        (json!("none"), (None, None, None)),
    ] {
        let found = chat(json!({"content": "e4"}), json!("stop"), usage)
            .unwrap()
            .usage;
        assert_eq!(
            (found.input_tokens, found.output_tokens, found.usd),
            expected
        );
    }
}

#[test]
fn a_stream_is_read_however_it_is_framed() {
    let usage = json!({"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 2}});
    let other_answer = json!({"choices": [{"index": 1, "delta": {"content": "d4"}}]});
    let first =
        json!({"choices": [{"delta": {"role": "assistant", "content": null}}], "usage": null});
    let again = json!({"choices": [{"message": {"content": "é4"}}]});
    let plain = stream(&[
        json!({"choices": []}),
        first,
        delta("é"),
        other_answer,
        delta("4"),
        again,
        stop(),
        usage,
    ]);
    for body in [
        format!("{plain}data: [DONE]\n\n"),
        format!("\u{feff}: PROCESSING\n\nid: 1\nevent: message\ndata: ping\n\n{plain}data: {{\"cu"),
        plain.trim_end().to_owned(),
        plain
            .replace('\n', "\r\n")
            .replace("\"choices\":", "\"choices\":\r\ndata: "),
        plain.replace('\n', "\r"),
        plain.replace("\n\n", "\n").replace("data: ", "data:"),
    ] {
        let attempt = read(&Chat, &body).unwrap();
        assert_eq!(
            (&*attempt.reply, attempt.usage.tokens()),
            ("é4", Some(5)),
            "{body}"
        );
    }
}

#[test]
fn a_stream_is_whole_with_a_finish_reason_or_done() {
    let text = stream(&[delta("e4")]);
    let error = json!({"error": {"message": "overloaded"}});
    let failed =
        json!({"choices": [{"delta": {}, "finish_reason": "error", "error": {"code": 502}}]});
    for (ending, expected) in [
        ("data: [DONE]".to_owned(), Ok(())),
        (stream(&[stop(), error.clone()]), Ok(())),
        (String::new(), Err(ErrorKind::Transient)),
        (
            format!("data: {{\"choices\n\n{}", stream(&[stop()])),
            Err(ErrorKind::Transient),
        ),
        (
            stream(std::slice::from_ref(&error)) + "data: [DONE]\n\n",
            Err(ErrorKind::Refused),
        ),
        (format!("{error}\n"), Err(ErrorKind::Refused)),
        (stream(&[failed]), Err(ErrorKind::Refused)),
    ] {
        assert_eq!(
            read(&Chat, format!("{text}{ending}")).map(drop),
            expected,
            "{ending}"
        );
    }
}

#[test]
fn anthropic_is_the_same_plain_and_streamed() {
    let usage = |output| json!({"input_tokens": 1, "cache_read_input_tokens": 30, "cache_creation_input_tokens": 6, "output_tokens": output});
    let plain = json!({"type": "message", "stop_reason": "max_tokens", "usage": usage(40), "content": [
        {"type": "thinking", "thinking": "hm", "signature": "s"},
        {"type": "redacted_thinking", "data": "x"},
        {"type": "text", "text": "e4"}]});
    let block = |delta| json!({"type": "content_block_delta", "delta": delta});
    let events = [
        json!({"type": "message_start", "message": {"content": [], "stop_reason": null, "usage": usage(1)}}),
        json!({"type": "content_block_start", "content_block": {"type": "thinking", "thinking": ""}}),
        block(json!({"type": "thinking_delta", "thinking": "hm"})),
        block(json!({"type": "signature_delta", "signature": "s"})),
        json!({"type": "ping"}),
        json!({"type": "content_block_start", "content_block": {"type": "text", "text": "e"}}),
        block(json!({"type": "text_delta", "text": "4"})),
        json!({"type": "message_delta", "delta": {"stop_reason": "max_tokens"}, "usage": {"output_tokens": 40}}),
        json!({"type": "message_stop"}),
    ];
    let attempt = read(&Anthropic, plain).unwrap();
    assert_eq!(
        (
            &*attempt.reply,
            attempt.reasoning.as_deref(),
            attempt.truncated
        ),
        ("e4", Some("hm"), true)
    );
    assert_eq!(
        (attempt.usage.input_tokens, attempt.usage.output_tokens),
        (Some(37), Some(40))
    );
    assert_eq!(read(&Anthropic, stream(&events)), Ok(attempt));

    let cut = stream(&events[..7]);
    assert_eq!(read(&Anthropic, &cut), Err(ErrorKind::Transient));
    let mut decoder = Decoder::new(&Anthropic);
    decoder.push(cut.as_bytes()).unwrap();
    let spent = decoder.reported().failed_usage(Some(PRICE));
    assert_eq!(
        (spent.failed, spent.input_tokens, spent.output_tokens),
        (1, Some(37), None)
    );
    let overloaded = json!({"type": "error", "error": {"type": "overloaded_error"}});
    assert_eq!(
        read(&Anthropic, cut + &stream(&[overloaded])),
        Err(ErrorKind::Refused)
    );
    let refusal =
        json!({"type": "message", "content": [], "stop_reason": "refusal", "usage": usage(0)});
    assert_eq!(read(&Anthropic, refusal), Err(ErrorKind::Filtered));
}

#[test]
fn every_api_gives_the_served_names_whole_or_streamed() {
    let names = json!({"model": "m-2026-01-01", "system_fingerprint": "fp_1", "provider": "Host"});
    let named = |mut body: Value| {
        for (key, name) in names.as_object().unwrap() {
            body[key] = name.clone();
        }
        body
    };
    let text = "e4";
    let chat = json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]});
    let completion = json!({"choices": [{"text": text, "finish_reason": "stop"}]});
    let message = json!({"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"});
    let output = json!([{"type": "message", "content": [{"type": "output_text", "text": text}]}]);
    let response = json!({"status": "completed", "output": output});
    let nameless = json!({"model": "", "system_fingerprint": null, "choices": []});
    let chunk = json!({"choices": [{"delta": {"content": text}, "finish_reason": "stop"}]});
    let started = json!({"type": "message_start", "message": named(message.clone())});
    let created = json!({"type": "response.created", "response": names});
    let completed = json!({"type": "response.completed", "response": response});
    for (backend, body) in [
        (&Chat as &dyn Backend, named(chat).to_string()),
        (&Chat, stream(&[nameless.clone(), named(chunk), nameless])),
        (&Completions, named(completion).to_string()),
        (&Anthropic, named(message).to_string()),
        (&Anthropic, stream(&[started])),
        (&Responses, named(response).to_string()),
        (&Responses, stream(&[created, completed])),
    ] {
        let served = read(backend, &body).unwrap().served;
        assert_eq!(json!(served), names, "{body}");
    }
}

#[test]
fn a_long_stream_may_be_larger_than_the_largest_reply() {
    let padded = json!({"id": "x".repeat(1 << 20), "choices": [{"delta": {"content": "a"}}]});
    let body = stream(&[padded]).repeat(17) + "data: [DONE]\n\n";
    assert_eq!(
        read_in_pieces(&Chat, body.as_bytes(), 1 << 16)
            .unwrap()
            .reply
            .len(),
        17
    );
}

proptest! {
    #![proptest_config(crate::base::seeded(256))]
    #[test]
    fn no_body_panics_or_depends_on_its_pieces(
        body in r#"(data:|error:|\[DONE\]|\{"choices":\[\{"delta":\{"content":"é"\}\}\]\}|\{"type":"message_stop"\}|[{}":\\ \r\n])*"#,
    ) {
        for backend in [&Chat as &dyn Backend, &Anthropic, &Responses] {
            drop(read(backend, &body));
        }
    }
}

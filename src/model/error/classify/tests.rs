use proptest::prelude::*;
use serde_json::json;

use super::*;

fn classify(status: u16, headers: &[(&'static str, &str)], body: &Value) -> ProviderError {
    let headers =
        (headers.iter()).map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
    let fields = json!({"model": "m", "temperature": 0, "max_tokens": 1});
    let sent = Sent {
        fields: fields.as_object().unwrap(),
        schema: true,
    };
    ProviderError::of_response(status, &headers.collect(), body, &sent)
}

#[track_caller]
fn assert_kind(kind: ErrorKind, status: u16, body: Value) {
    assert_eq!(classify(status, &[], &body).kind, kind);
}

fn with(key: &str, value: impl Into<Value>) -> Value {
    json!({"error": {"message": "m", key: value.into()}})
}

fn said(message: &str) -> Value {
    json!({"error": {"message": message}})
}

fn gemini_quota(id: &str) -> Value {
    json!([{"error": {"code": 429, "status": "RESOURCE_EXHAUSTED",
        "message": "You exceeded your current quota, please check your plan and billing details.",
        "details": [{"violations": [{"quotaId": id}]}, {"retryDelay": "38s"}]}}])
}

#[test]
fn the_body_decides_with_the_status() {
    let error = |fields: Value| json!({"error": fields});
    assert_kind(BadKey, 401, json!(""));
    assert_kind(
        BadKey,
        400,
        json!([error(json!({"details": [{"reason": "API_KEY_INVALID"}]}))]),
    );
    assert_kind(BadKey, 403, with("type", "permission_error"));
    assert_kind(
        BadKey,
        403,
        json!({"status": 403, "title": "Forbidden", "detail": "Authorization failed"}),
    );

    assert_kind(
        Filtered,
        403,
        error(json!({"metadata": {"flagged_input": "a key"}})),
    );
    assert_kind(
        Filtered,
        400,
        error(json!({"code": "content_filter", "param": "prompt"})),
    );
    assert_kind(Refused, 403, said("no"));
    assert_kind(Refused, 400, said("the model dislikes this"));

    assert_kind(NoCredit, 402, json!({"error": "out of credits"}));
    assert_kind(
        NoCredit,
        400,
        said("You have reached your specified API usage limits."),
    );
    assert_kind(NoCredit, 400, said("Your credit balance is too low"));
    assert_kind(
        NoCredit,
        429,
        error(json!({"message": "m", "type": "insufficient_quota", "code": null})),
    );
    assert_kind(NoCredit, 429, with("code", "project_spend_limit_exceeded"));
    assert_kind(
        NoCredit,
        429,
        error(json!({"message": "m", "details": {"error_code": "enforced_spend_limit_reached"}})),
    );
    assert_kind(NoCredit, 200, with("code", 402));

    assert_kind(
        DailyQuota,
        429,
        gemini_quota("GenerateRequestsPerDayPerProjectPerModel"),
    );
    assert_kind(
        DailyQuota,
        429,
        said("Rate limit exceeded: free-models-per-day"),
    );

    assert_kind(
        RateLimited,
        429,
        gemini_quota("GenerateRequestsPerMinutePerProjectPerModel"),
    );
    assert_kind(
        RateLimited,
        429,
        said("The limits are 20 per minute and 50 per day"),
    );
    assert_kind(RateLimited, 429, said("Too many tokens, please wait"));
    assert_kind(RateLimited, 200, with("code", "429"));
    assert_kind(RateLimited, 200, with("type", "rate_limit_error"));

    assert_kind(
        RequestTooLarge,
        429,
        said("Request too large for gpt on tokens per min"),
    );
    assert_kind(RequestTooLarge, 413, json!("<html>"));

    assert_kind(
        ContextWindow,
        400,
        error(json!({"code": "context_length_exceeded", "param": "messages"})),
    );
    assert_kind(
        ContextWindow,
        400,
        said("max_tokens is too large: the maximum context length is 4096"),
    );
    assert_kind(
        ContextWindow,
        400,
        said("prompt is too long: 210000 tokens"),
    );
    assert_kind(
        ContextWindow,
        200,
        error(json!({"message": "m", "metadata": {"error_type": "context_length_exceeded"}})),
    );

    assert_kind(
        ContextWindow,
        400,
        error(json!({"message": "max_tokens must be at least 1, got -53.", "param": "max_tokens"})),
    );
    // llama.cpp says this to every request in flight when their shared cache is full.
    assert_kind(Transient, 500, said("Context size has been exceeded."));

    assert_kind(BadParameter, 400, with("code", "unsupported_value"));
    assert_kind(BadParameter, 400, with("param", "top_k"));
    assert_kind(
        BadParameter,
        400,
        said("`temperature` is deprecated for this model."),
    );
    assert_kind(BadParameter, 400, said("x/y is not a valid model ID"));
    assert_kind(BadParameter, 422, said("m"));
    assert_kind(
        BadSchema,
        400,
        said("This response_format type is unavailable now"),
    );
    assert_kind(WrongAddress, 404, json!("<html>our moderation policy"));
    assert_kind(WrongAddress, 307, json!(""));

    assert_kind(Transient, 408, json!(""));
    assert_kind(Transient, 409, json!(""));
    assert_kind(Transient, 502, json!("<html>"));
    assert_kind(
        Transient,
        529,
        json!({"type": "error", "error": {"type": "overloaded_error"}}),
    );
    assert_kind(Transient, 200, said("max_tokens: something broke"));
    assert_kind(Transient, 200, with("code", 502));
}

#[test]
fn each_server_has_its_own_words_for_a_full_window() {
    for message in [
        "Your input exceeds the context window of this model. Please adjust your input and try again.",
        "input length and `max_tokens` exceed context limit: 199000 + 16000 > 200000",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
        "This model's maximum prompt length is 131072 but the request contains 140000 tokens.",
        "Please reduce the length of the messages or completion.",
        "Prompt contains 40000 tokens, too large for model with 32768 maximum context length",
        "request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it",
        "The input (5000 tokens) is longer than the model's context length (4096 tokens).",
        "The decoder prompt (length 5000) is longer than the maximum model length of 4096.",
        "Trying to keep the first 5000 tokens when context overflows. However, the model is loaded with context length of only 4096 tokens",
        "Input is too long for requested model.",
        "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096",
        "too many tokens: total number of tokens in the prompt cannot exceed 4081",
        "Input tokens exceed the configured limit of 272000 tokens.",
    ] {
        assert_eq!(
            classify(400, &[], &said(message)).kind,
            ContextWindow,
            "{message}"
        );
    }
}

#[test]
fn other_things_are_too_long_or_too_many() {
    for (message, kind) in [
        ("The request took too long", Transient),
        ("Processing the input took too long", Transient),
        ("context deadline exceeded", Transient),
        ("Context size has been exceeded.", Transient),
        (
            "Too many tokens, please wait before trying again.",
            RateLimited,
        ),
        ("Input tokens per minute exceeded", RateLimited),
        (
            "Invalid 'input[3].id': string too long. Expected a string with maximum length 64",
            Refused,
        ),
        ("The tool's name is too long", Refused),
        ("Input length must be positive", Refused),
        ("Could not look up the context length", Refused),
    ] {
        assert_eq!(classify(400, &[], &said(message)).kind, kind, "{message}");
    }
}

#[test]
fn headers_can_overrule_the_status() {
    let kind = |status, header| classify(status, &[header], &said("m")).kind;
    assert_eq!(kind(402, ("retry-after", "2")), RateLimited);
    assert_eq!(kind(400, ("x-should-retry", "true")), Transient);
    assert_eq!(kind(500, ("x-should-retry", "false")), Refused);
}

#[test]
fn the_wait_is_read_in_all_its_forms() {
    let wait = |headers: &[_]| {
        classify(429, headers, &said("m"))
            .retry_after
            .map(|wait| wait.as_secs_f64())
    };
    assert_eq!(wait(&[("retry-after", "1.5")]), Some(1.5));
    assert_eq!(
        wait(&[("retry-after", "9"), ("retry-after-ms", "250")]),
        Some(0.25)
    );
    let soon = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(100));
    assert!((90.0..=100.0).contains(&wait(&[("retry-after", &soon)]).unwrap()));
    for useless in ["0", "-3", "NaN", "soon", "Sun, 06 Nov 1994 08:49:37 GMT"] {
        assert_eq!(wait(&[("retry-after", useless)]), None);
    }
    assert_eq!(
        classify(429, &[], &gemini_quota("q")).retry_after,
        Some(Duration::from_secs(38))
    );
}

#[test]
fn the_providers_words_are_found_in_every_shape() {
    for (body, words) in [
        (
            json!({"error": {"message": "no", "code": "bad"}}),
            "no (bad)",
        ),
        (json!([{"error": {"message": "no", "code": 400}}]), "no"),
        (json!({"error": "no"}), "no"),
        (json!({"status": 400, "title": "Bad", "detail": "no"}), "no"),
        (
            json!({"error": {"message": "Host error", "metadata": {"raw": "no"}}}),
            "Host error: no",
        ),
        (json!("no"), "no"),
    ] {
        assert_eq!(classify(400, &[], &body).quote, words);
    }
}

proptest! {
    #![proptest_config(crate::base::seeded(256))]
    #[test]
    fn any_wait_is_bounded(wait in "(inf|e|[-+.0-9]){1,24}") {
        let wait = classify(429, &[("retry-after", &wait)], &Value::Null).retry_after;
        prop_assert!(wait <= Some(Duration::from_secs(1_000_000_000)));
    }
}

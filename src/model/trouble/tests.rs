use proptest::prelude::*;
use serde_json::json;

use super::*;

fn trouble(status: u16, headers: &[(&'static str, &str)], body: &Value) -> Trouble {
    let headers =
        (headers.iter()).map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
    let fields = ["model", "temperature", "max_tokens"].map(str::to_owned);
    Trouble::of_response(
        status,
        &headers.collect(),
        body,
        &Sent {
            fields: &fields,
            schema: true,
        },
    )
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
    for (status, body, kind) in [
        (401, json!(""), Kind::BadKey),
        (
            400,
            json!([error(json!({"details": [{"reason": "API_KEY_INVALID"}]}))]),
            Kind::BadKey,
        ),
        (
            403,
            error(json!({"type": "permission_error"})),
            Kind::BadKey,
        ),
        (
            403,
            json!({"status": 403, "title": "Forbidden", "detail": "Authorization failed"}),
            Kind::BadKey,
        ),
        (
            403,
            error(json!({"metadata": {"flagged_input": "a key"}})),
            Kind::Filtered,
        ),
        (403, said("no"), Kind::Refused),
        (402, json!({"error": "out of credits"}), Kind::NoCredit),
        (
            400,
            said("You have reached your specified API usage limits."),
            Kind::NoCredit,
        ),
        (400, said("Your credit balance is too low"), Kind::NoCredit),
        (
            429,
            error(json!({"message": "m", "type": "insufficient_quota", "code": null})),
            Kind::NoCredit,
        ),
        (
            429,
            error(json!({"message": "m", "code": "project_spend_limit_exceeded"})),
            Kind::NoCredit,
        ),
        (
            429,
            error(
                json!({"message": "m", "details": {"error_code": "enforced_spend_limit_reached"}}),
            ),
            Kind::NoCredit,
        ),
        (
            429,
            gemini_quota("GenerateRequestsPerDayPerProjectPerModel"),
            Kind::DailyQuota,
        ),
        (
            429,
            said("Rate limit exceeded: free-models-per-day"),
            Kind::DailyQuota,
        ),
        (
            429,
            gemini_quota("GenerateRequestsPerMinutePerProjectPerModel"),
            Kind::RateLimited,
        ),
        (
            429,
            said("The limits are 20 per minute and 50 per day"),
            Kind::RateLimited,
        ),
        (429, said("Too many tokens, please wait"), Kind::RateLimited),
        (
            429,
            said("Request too large for gpt on tokens per min"),
            Kind::TooLong,
        ),
        (
            400,
            error(json!({"code": "context_length_exceeded", "param": "messages"})),
            Kind::ContextWindow,
        ),
        (
            400,
            said("max_tokens is too large: the maximum context length is 4096"),
            Kind::ContextWindow,
        ),
        (
            400,
            said("prompt is too long: 210000 tokens"),
            Kind::ContextWindow,
        ),
        (413, json!("<html>"), Kind::TooLong),
        (
            400,
            error(json!({"code": "content_filter", "param": "prompt"})),
            Kind::Filtered,
        ),
        (
            400,
            error(json!({"message": "m", "code": "unsupported_value"})),
            Kind::BadParameter,
        ),
        (
            400,
            error(json!({"message": "m", "param": "top_k"})),
            Kind::BadParameter,
        ),
        (
            400,
            said("`temperature` is deprecated for this model."),
            Kind::BadParameter,
        ),
        (400, said("x/y is not a valid model ID"), Kind::BadParameter),
        (422, said("m"), Kind::BadParameter),
        (
            400,
            said("This response_format type is unavailable now"),
            Kind::BadSchema,
        ),
        (400, said("the model dislikes this"), Kind::Refused),
        (
            404,
            json!("<html>our moderation policy"),
            Kind::WrongAddress,
        ),
        (307, json!(""), Kind::WrongAddress),
        (408, json!(""), Kind::Passing),
        (409, json!(""), Kind::Passing),
        (502, json!("<html>"), Kind::Passing),
        (
            529,
            json!({"type": "error", "error": {"type": "overloaded_error"}}),
            Kind::Passing,
        ),
        (200, said("max_tokens: something broke"), Kind::Passing),
        (200, error(json!({"code": 502})), Kind::Passing),
        (200, error(json!({"code": "429"})), Kind::RateLimited),
        (
            200,
            error(json!({"type": "rate_limit_error"})),
            Kind::RateLimited,
        ),
        (200, error(json!({"code": 402})), Kind::NoCredit),
        (
            200,
            error(json!({"message": "m", "metadata": {"error_type": "context_length_exceeded"}})),
            Kind::ContextWindow,
        ),
    ] {
        assert_eq!(trouble(status, &[], &body).kind, kind, "{status} {body}");
    }
}

#[test]
fn headers_can_overrule_the_status() {
    let kind = |status, header| trouble(status, &[header], &said("m")).kind;
    assert_eq!(kind(402, ("retry-after", "2")), Kind::RateLimited);
    assert_eq!(kind(400, ("x-should-retry", "true")), Kind::Passing);
    assert_eq!(kind(500, ("x-should-retry", "false")), Kind::Refused);
}

#[test]
fn the_wait_is_read_in_all_its_forms() {
    let wait = |headers: &[_]| {
        trouble(429, headers, &said("m"))
            .wait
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
        trouble(429, &[], &gemini_quota("q")).wait,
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
        assert_eq!(trouble(400, &[], &body).said, words);
    }
}

proptest! {
    #![proptest_config(crate::model::seeded())]
    #[test]
    fn any_wait_is_bounded(wait in "(inf|e|[-+.0-9]){1,24}") {
        let wait = trouble(429, &[("retry-after", &wait)], &Value::Null).wait;
        prop_assert!(wait <= Some(Duration::from_secs(1_000_000_000)));
    }
}

//! Tells the kind of an error from its status, headers and body. The status alone is not enough.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use regex::Regex;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::ErrorKind::{self, *};
use super::ProviderError;
use crate::model::backend::Fields;
use crate::model::json;

/// What was sent, to tell whether an error is about it.
pub struct Sent<'a> {
    pub fields: &'a Fields,
    pub schema: bool,
}

const NO_CREDIT: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "spend_limit",
    "usage_limit_exceeded",
    "billing_error",
    "billing_hard_limit",
    "credit balance",
    "insufficient balance",
    "insufficient credits",
    "api usage limits",
];
const DAILY: &[&str] = &["perday", "per-day", "per day", "per_day", "daily"];
const BAD_KEY: &[&str] = &[
    "api_key_invalid",
    "invalid_api_key",
    "authentication_error",
    "api key not valid",
    "api key expired",
    "valid api key",
    "incorrect api key",
];
const FORBIDDEN: &[&str] = &[
    "permission",
    "key",
    "authoriz",
    "access",
    "region",
    "country",
    "credit",
];
/// A full window may cost a model its game, so each of these names the window or the prompt.
/// Words such as "too long" are also said of a wait or of an id.
static CONTEXT_WINDOW: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        "context_(length|window|size)_exceeded",
        "max(imum)? (allowed )?(context|prompt|input|model|sequence) (length|window|size|limit)",
        "(exceed|overflow|(long|larg|great)er than|too (long|large) for)[^.]{0,60}context[ _](length|window|size|limit)",
        "context (length|window|size|limit)[^.]{0,40}(exceed|overflow|(is|of) only|too small|is full)",
        r"\b(prompt|input|conversation)[ _](is |was )?too[ _]long",
        "(prompt|input) (length|tokens?)[^.]{0,60}(exceed|too long|(long|larg|great)er than)",
        "tokens in the prompt[^.]{0,40}exceed",
        "too many (input|prompt) tokens",
        "reduce the length of the (messages|prompt|input)",
        "exceeded model token limit",
        "range of input length",
        "`inputs` (tokens|must have less than)",
        // vLLM takes the room that the prompt leaves as the cap.
        "max_tokens must be at least 1",
    ])
});
/// Gateways pass these on with any status.
const THROTTLED: &[&str] = &[
    "tokens, please wait",
    "rate limit",
    "too many requests",
    "throttl",
    "tokens per min",
];
const PASSING: &[&str] = &[
    "took too long",
    "taking too long",
    "timed out",
    "deadline exceeded",
    // llama.cpp says this to every request in flight when the cache that they share is full.
    "context size has been exceeded",
];
/// How Ollama's parsers and llama.cpp's say that they could not read the model's tool call.
static GARBLED_CALL: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        "error parsing tool call",
        "returned invalid tool call arguments",
        "failed to parse ([a-z]+ ){0,2}(tool|function) call",
        "^incomplete [a-z]+ tool call",
        "^(failed to parse xml|xml syntax error)",
    ])
});
const FILTERED: &[&str] = &[
    "content_filter",
    "content filter",
    "content_policy",
    "content policy",
    "content management policy",
    "moderation",
    "flagged",
    "prohibited_content",
    "content exists risk",
];
const SCHEMA: &[&str] = &[
    "response_format",
    "schema",
    "output_config.format",
    "text.format",
    "structured output",
    "grammar",
];
const PARAMETER: &[&str] = &[
    "unsupported_parameter",
    "unsupported_value",
    "unknown_parameter",
    "unsupported parameter",
    "unknown name",
    "unrecognized request argument",
    "extra inputs",
    "model_not_found",
    "not a valid model",
    "invalid model",
    "model not exist",
    "unknown model",
];
const PREFILL: &[&str] = &[
    "message prefill",
    "response prefill",
    "ending with a model turn",
    "continue_final_message",
    "add_generation_prompt",
];

impl ProviderError {
    /// Reads a response with an error status, or the error inside one with the status 200.
    /// A body that is not JSON is given as a string.
    pub fn of_response(status: u16, headers: &HeaderMap, body: &Value, sent: &Sent<'_>) -> Self {
        let error = error_in(body);
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let wait = retry_after_in(header("retry-after-ms"), header("retry-after"), error);
        let mut quote = message_of(error);
        let cause = match status {
            200..300 => "the provider sent an error".to_owned(),
            300..400 => format!("HTTP {status}, a redirect, which is not followed"),
            _ => format!("HTTP {status}"),
        };
        let kind = kind_of(meant_status(status, error), error, wait.is_some(), sent);
        let kind = match (kind, header("x-should-retry")) {
            (Transient | RateLimited, Some("false")) => Refused,
            (Refused | BadParameter | WrongAddress, Some("true")) => Transient,
            _ => kind,
        };
        if let (300..400, Some(location)) = (status, header("location")) {
            quote = location.split('?').take(1).collect();
        }
        Self {
            kind,
            cause,
            quote,
            retry_after: wait,
            billed: None,
        }
    }
}

/// The error itself, without what providers wrap it in.
pub fn error_in(body: &Value) -> &Value {
    let body = body.get(0).unwrap_or(body);
    (body.get("error").filter(|error| error.is_object())).unwrap_or(body)
}

/// Whether an error says that the model wrote until it reached its token cap.
pub fn reports_output_limit(error: &Value) -> bool {
    let message = message_of(error).to_lowercase();
    error_type(error) == "max_tokens_exceeded"
        || ["output limit was reached", "max_tokens was reached"]
            .iter()
            .any(|sign| message.contains(sign))
}

/// If an error says that the model's tool call could not be parsed, what it quotes of that call.
pub fn garbled_call(error: &Value) -> Option<&str> {
    let message = json::first(error, &["message", "error"], json::text)?;
    if !GARBLED_CALL.is_match(&message.to_lowercase()) {
        return None;
    }
    let quoted = message
        .split_once("raw='")
        .and_then(|(_, rest)| rest.rsplit_once("', err="));
    Some(quoted.map_or("", |(call, _)| call))
}

fn any_of(patterns: &[&str]) -> Regex {
    Regex::new(&patterns.join("|")).expect("the patterns are valid")
}

/// OpenRouter's name for an error, which its APIs keep in different places.
fn error_type(error: &Value) -> &str {
    let name = error["metadata"]["error_type"].as_str();
    name.or(error["error_type"].as_str()).unwrap_or_default()
}

fn kind_of(status: u16, error: &Value, asks_to_wait: bool, sent: &Sent<'_>) -> ErrorKind {
    // Only these members are searched, since the rest of the body may repeat the prompt.
    let labels =
        ["type", "code", "status", "details", "innererror"].map(|key| error[key].to_string());
    let message = message_of(error);
    let words = format!("{message} {} {}", labels.join(" "), error_type(error)).to_lowercase();
    let is_guardrail = matches!(error_type(error), "permission_denied" | "refusal")
        || ["flagged_input", "patterns"]
            .iter()
            .any(|key| !error["metadata"][key].is_null());
    let has = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
    let names_a_field = || {
        let named: Vec<&str> = words
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .collect();
        let param = json::text(&error["param"]);
        let is_prompt = |param: &str| {
            matches!(
                param.split(['[', '.']).next(),
                Some("messages" | "input" | "prompt")
            )
        };
        param.is_some_and(|param| !is_prompt(param))
            || (sent.fields.keys()).any(|field| field != "model" && named.contains(&field.as_str()))
    };
    match status {
        401 | 407 => BadKey,
        402 if asks_to_wait => RateLimited,
        402 => NoCredit,
        _ if has(NO_CREDIT) => NoCredit,
        429 if has(&["request too large"]) => RequestTooLarge,
        // Gemini may list a quota for the minute beside the one for the day.
        429 if has(DAILY) && (has(&["perday"]) || !has(&["per min", "per-min"])) => DailyQuota,
        429 => RateLimited,
        408 | 409 | 425 | 498.. => Transient,
        // The body is a web page, whose words say nothing about the request.
        300..=399 | 404 if error.is_string() => WrongAddress,
        _ if has(BAD_KEY) => BadKey,
        _ if has(&["request too large", "request_too_large"]) => RequestTooLarge,
        _ if has(THROTTLED) => RateLimited,
        _ if has(PASSING) => Transient,
        _ if CONTEXT_WINDOW.is_match(&words) => ContextWindow,
        413 => RequestTooLarge,
        _ if has(FILTERED) || is_guardrail => Filtered,
        _ if sent.schema && (has(SCHEMA) || error["param"] == "response_format") => BadSchema,
        300..=399 | 404 | 405 | 410 => WrongAddress,
        403 if has(FORBIDDEN) => BadKey,
        403 => Refused,
        400 | 422 if has(PREFILL) => PrefillNotContinued,
        422 => BadParameter,
        _ if has(PARAMETER) => BadParameter,
        200..300 => Transient,
        _ if names_a_field() => BadParameter,
        _ => Refused,
    }
}

/// The status, or the one that an error inside a successful response stands for.
fn meant_status(status: u16, error: &Value) -> u16 {
    let by_label = |label: &Value| match label.as_str()? {
        "rate_limit_error" | "rate_limit_exceeded" | "RESOURCE_EXHAUSTED" => Some(429),
        "permission_error" => Some(403),
        "not_found_error" => Some(404),
        "invalid_request_error" | "invalid_prompt" => Some(400),
        _ => None,
    };
    match (status, json::first(error, &["code", "status"], json::count)) {
        (200..300, Some(within @ 400..600)) => within as u16,
        (200..300, _) => json::first(error, &["code", "type", "status"], by_label).unwrap_or(200),
        _ => status,
    }
}

fn message_of(error: &Value) -> String {
    let stated = json::first(error, &["message", "error", "detail", "title"], json::text);
    let mut message = (stated.or(error.as_str())).map_or_else(|| error.to_string(), str::to_owned);
    // OpenRouter keeps the host's own words here, behind "Provider returned error".
    if let Some(raw) = json::text(&error["metadata"]["raw"]) {
        message = format!("{message}: {raw}");
    }
    match json::first(error, &["code", "type"], json::text) {
        Some(label) if !message.contains(label) => format!("{message} ({label})"),
        _ => message,
    }
}

fn retry_after_in(
    milliseconds: Option<&str>,
    retry_after: Option<&str>,
    error: &Value,
) -> Option<Duration> {
    let seconds = |text: &str, unit: f64| {
        let seconds = text.trim().parse::<f64>().ok()? * unit;
        (seconds > 0.0).then(|| Duration::from_secs_f64(seconds.min(1e9)))
    };
    let until = |date| {
        httpdate::parse_http_date(date)
            .ok()?
            .duration_since(SystemTime::now())
            .ok()
    };
    let in_body = || {
        let delay = json::items(&error["details"])
            .iter()
            .find_map(|detail| detail["retryDelay"].as_str());
        seconds(delay?.strip_suffix('s')?, 1.0)
    };
    (milliseconds.and_then(|text| seconds(text, 0.001)))
        .or_else(|| seconds(retry_after?, 1.0))
        .or_else(|| until(retry_after?))
        .or_else(in_body)
}

#[cfg(test)]
mod tests;

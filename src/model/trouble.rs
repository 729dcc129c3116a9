//! What went wrong with a request, and so what is to be done. The status alone does not tell.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::json;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    // Tried again.
    Passing,
    TimedOut,
    Unreachable,
    RateLimited,
    // The episode fails.
    ContextWindow,
    /// Over a limit on the size of a request, or on the tokens allowed in a minute.
    TooLong,
    Filtered,
    TooLarge,
    /// Refused for a cause that may lie in this request or in all of them.
    Refused,
    // The model stops.
    BadKey,
    NoCredit,
    DailyQuota,
    BadParameter,
    BadSchema,
    WrongAddress,
    BadTls,
}

/// The cause is in our words. What the provider said is raw, and must be cleaned to be shown.
#[derive(Debug, Clone, PartialEq)]
pub struct Trouble {
    pub kind: Kind,
    pub cause: String,
    pub said: String,
    /// How long the provider asks us to wait.
    pub wait: Option<Duration>,
}

/// What was sent, to tell whether an error is about it.
pub struct Sent<'a> {
    pub fields: &'a [String],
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
const CONTEXT_WINDOW: &[&str] = &[
    "context_length",
    "context length",
    "context_size",
    "context size",
    "context window",
    "context limit",
    "too long",
    "too many tokens",
    "prompt length",
    "input length",
    "reduce the length",
    "input token count",
    "maximum model length",
    "`inputs` tokens",
];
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

impl Trouble {
    pub fn new(kind: Kind, cause: impl Into<String>) -> Self {
        Self {
            kind,
            cause: cause.into(),
            said: String::new(),
            wait: None,
        }
    }

    pub fn quoting(mut self, said: impl Into<String>) -> Self {
        self.said = said.into();
        self
    }

    /// Reads a response with an error status, or the error inside one with the status 200.
    /// A body that is not JSON is given as a string.
    pub fn of_response(status: u16, headers: &HeaderMap, body: &Value, sent: &Sent<'_>) -> Self {
        let error = error_in(body);
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let wait = asked_wait(header("retry-after-ms"), header("retry-after"), error);
        let said = message_of(error);
        let (cause, meant) = match status {
            200..300 => (
                "the provider sent an error".to_owned(),
                status_within(error),
            ),
            300..400 => (
                format!("HTTP {status}, a redirect, which is not followed"),
                status,
            ),
            _ => (format!("HTTP {status}"), status),
        };
        let kind = match (
            kind_of(meant, error, &said, wait.is_some(), sent),
            header("x-should-retry"),
        ) {
            (Kind::Passing | Kind::RateLimited, Some("false")) => Kind::Refused,
            (Kind::Refused | Kind::BadParameter | Kind::WrongAddress, Some("true")) => {
                Kind::Passing
            }
            (kind, _) => kind,
        };
        let said = match header("location") {
            Some(location) if (300..400).contains(&status) => location.split('?').take(1).collect(),
            _ => said,
        };
        Self {
            kind,
            cause,
            said,
            wait,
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

/// OpenRouter's name for an error, which stands in another place in each API.
fn error_type(error: &Value) -> &str {
    (error["metadata"]["error_type"]
        .as_str()
        .or(error["error_type"].as_str()))
    .unwrap_or_default()
}

fn kind_of(status: u16, error: &Value, said: &str, asks_to_wait: bool, sent: &Sent<'_>) -> Kind {
    // Not the whole body, which may repeat the prompt.
    let labels =
        ["type", "code", "status", "details", "innererror"].map(|key| error[key].to_string());
    let words = format!("{said} {} {}", labels.join(" "), error_type(error)).to_lowercase();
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
        param.is_some_and(|param| !param.starts_with("messages") && param != "prompt")
            || (sent.fields.iter()).any(|field| field != "model" && named.contains(&field.as_str()))
    };
    match status {
        401 | 407 => Kind::BadKey,
        402 if asks_to_wait => Kind::RateLimited,
        402 => Kind::NoCredit,
        _ if has(NO_CREDIT) => Kind::NoCredit,
        429 if has(&["request too large"]) => Kind::TooLong,
        // Gemini may list a quota for the minute beside the one for the day.
        429 if has(DAILY) && (has(&["perday"]) || !has(&["per min", "per-min"])) => {
            Kind::DailyQuota
        }
        429 => Kind::RateLimited,
        408 | 409 | 425 | 498.. => Kind::Passing,
        // A web page may hold any words.
        300..=399 | 404 if error.is_string() => Kind::WrongAddress,
        _ if has(BAD_KEY) => Kind::BadKey,
        _ if has(&["request too large", "request_too_large"]) => Kind::TooLong,
        _ if has(CONTEXT_WINDOW) => Kind::ContextWindow,
        413 => Kind::TooLong,
        _ if has(FILTERED) || is_guardrail => Kind::Filtered,
        _ if sent.schema && (has(SCHEMA) || error["param"] == "response_format") => Kind::BadSchema,
        300..=399 | 404 | 405 | 410 => Kind::WrongAddress,
        403 if has(FORBIDDEN) => Kind::BadKey,
        403 => Kind::Refused,
        422 => Kind::BadParameter,
        _ if has(PARAMETER) => Kind::BadParameter,
        200..300 => Kind::Passing,
        _ if names_a_field() => Kind::BadParameter,
        _ => Kind::Refused,
    }
}

/// The status that an error inside a successful response stands for.
fn status_within(error: &Value) -> u16 {
    let number = ["code", "status"]
        .iter()
        .find_map(|key| json::count(&error[key]));
    if let Some(status @ 400..600) = number {
        return status as u16;
    }
    let by_label = |key| match error[key].as_str()? {
        "rate_limit_error" | "rate_limit_exceeded" | "RESOURCE_EXHAUSTED" => Some(429),
        "permission_error" => Some(403),
        "not_found_error" => Some(404),
        "invalid_request_error" => Some(400),
        _ => None,
    };
    ["code", "type", "status"]
        .into_iter()
        .find_map(by_label)
        .unwrap_or(200)
}

fn message_of(error: &Value) -> String {
    let stated = ["message", "error", "detail", "title"]
        .iter()
        .find_map(|key| json::text(&error[key]));
    let mut message = (stated.or(error.as_str())).map_or_else(|| error.to_string(), str::to_owned);
    // OpenRouter keeps the host's own words here, behind "Provider returned error".
    if let Some(raw) = json::text(&error["metadata"]["raw"]) {
        message = format!("{message}: {raw}");
    }
    match ["code", "type"]
        .iter()
        .find_map(|key| json::text(&error[key]))
    {
        Some(label) if !message.contains(label) => format!("{message} ({label})"),
        _ => message,
    }
}

fn asked_wait(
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

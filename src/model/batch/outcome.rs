//! From the results of an ended batch to attempts, and to the causes of those that are missing.

use reqwest::header::HeaderMap;

use super::{BatchResult, Ending};
use crate::model::error::{ErrorKind, ProviderError};
use crate::model::reply::Reply;
use crate::model::{ModelSpec, Reading, RequestError, billing, json};
use crate::results::{Attempt, Usage};

/// What became of one request of a batch.
pub enum Outcome {
    Answered(Box<Attempt>),
    Failed {
        error: RequestError,
        /// Set if it may have been billed.
        billed: Option<Usage>,
    },
    /// It was not tried, and that does not count against its retries.
    Untried,
}

/// All that an ended batch gave.
pub struct Collected {
    /// One for each request, in their order.
    pub outcomes: Vec<Outcome>,
    /// Whether the batch was refused for holding more tokens than the account may queue.
    pub was_too_large: bool,
    /// Set if the provider has more results than it gave. Then only the replies are certain.
    pub shortfall: Option<String>,
}

impl Collected {
    /// `results` has `None` for a request of which the batch says nothing.
    pub(super) fn new(spec: &ModelSpec, ending: &Ending, results: Vec<Option<Outcome>>) -> Self {
        let is_over_limit =
            matches!(ending, Ending::Failed(it) if it["error"]["code"] == "token_limit_exceeded");
        let was_too_large = is_over_limit && results.len() > 1;
        let missing = || match ending {
            _ if was_too_large => Outcome::Untried,
            Ending::Completed => Outcome::Failed {
                error: RequestError::Transient("the batch holds no result for it".to_owned()),
                billed: Some(billing::unreported_failure()),
            },
            Ending::Expired => outcome_of(spec, BatchResult::Expired, &Reading::default()),
            Ending::Cancelled => outcome_of(spec, BatchResult::Cancelled, &Reading::default()),
            Ending::Failed(body) => {
                let mut error = spec.classify(200, &HeaderMap::new(), body, false);
                error.cause = "the batch failed".to_owned();
                let error = match request_error(spec, &error) {
                    passing @ RequestError::Transient(_) if !is_over_limit => passing,
                    _ => RequestError::ModelStopped(error.summary(spec)),
                };
                unbilled(error)
            }
        };
        let outcomes = results.into_iter().map(|it| it.unwrap_or_else(missing));
        Self {
            outcomes: outcomes.collect(),
            was_too_large,
            shortfall: None,
        }
    }
}

pub(super) fn outcome_of(spec: &ModelSpec, result: BatchResult, reading: &Reading) -> Outcome {
    let mut reply = Reply::default();
    let (status, is_billed) = match result {
        BatchResult::Response { status, body } if (200..300).contains(&status) => {
            spec.backend.decode(&body, &mut reply);
            (status, true)
        }
        BatchResult::Response { status, body } => {
            reply.error = Some(body);
            (status, billing::status_may_be_billed(status))
        }
        BatchResult::Error(body) => {
            let label = json::first(&body["error"], &["type", "code"], json::text);
            let was_begun = matches!(label, Some("api_error" | "timeout_error" | "server_error"));
            reply.error = Some(body);
            (200, was_begun)
        }
        BatchResult::Expired => {
            let cause = "the batch expired before the provider came to the request";
            return unbilled(RequestError::Transient(cause.to_owned()));
        }
        BatchResult::Cancelled => {
            let cause =
                "the batch was cancelled at the provider. A resumed run sends the rest again";
            return unbilled(RequestError::ModelStopped(cause.to_owned()));
        }
    };
    let billed = is_billed.then(|| reply.reported.failed_usage(spec.record.price));
    match spec.checked(reading, status, &HeaderMap::new(), reply) {
        // The time in a batch is the queue's, and says nothing about the model.
        Ok(reply) => Outcome::Answered(Box::new(spec.attempt(reading, reply, 0))),
        Err(error) => Outcome::Failed {
            error: request_error(spec, &error),
            billed,
        },
    }
}

fn unbilled(error: RequestError) -> Outcome {
    let billed = None;
    Outcome::Failed { error, billed }
}

fn request_error(spec: &ModelSpec, error: &ProviderError) -> RequestError {
    use ErrorKind::*;
    let explained = error.explain(spec, "");
    match error.kind {
        kind if kind.may_pass() => RequestError::Transient(error.summary(spec)),
        ContextWindow => RequestError::ContextWindow(explained),
        RequestTooLarge | Filtered | ReplyTooLarge | Refused => RequestError::Permanent(explained),
        _ => RequestError::ModelStopped(explained),
    }
}

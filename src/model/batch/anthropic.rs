//! Anthropic's Message Batches: one call holds all requests, and one download all results.

use async_trait::async_trait;
use chrono::DateTime;
use serde_json::Value;

use super::{Batch, BatchApi, BatchResult, Draft, Ending, Http, Listing};
use crate::model::error::ProviderError;
use crate::model::json;

const PATH: [&str; 2] = ["messages", "batches"];

pub struct MessageBatches;

#[async_trait]
impl BatchApi for MessageBatches {
    fn listing(&self) -> Listing {
        Listing {
            path: &PATH,
            cursor: "after_id",
            shows_tags: false,
        }
    }

    async fn creation(&self, _: &Http, draft: &Draft<'_>) -> Result<String, ProviderError> {
        let mut creation = String::from(r#"{"requests":["#);
        for (place, (id, body)) in draft.requests().enumerate() {
            let comma = if place == 0 { "" } else { "," };
            creation += &format!(r#"{comma}{{"custom_id":"{id}","params":{body}}}"#);
        }
        Ok(creation + "]}")
    }

    fn read_batch(&self, batch: &Value) -> Batch {
        let count = |key: &str| json::count(&batch["request_counts"][key]).unwrap_or(0);
        let results: u64 = (["succeeded", "errored", "canceled", "expired"].map(count))
            .iter()
            .sum();
        let id = json::text(&batch["id"]).unwrap_or_default();
        let created = batch["created_at"]
            .as_str()
            .map(DateTime::parse_from_rfc3339);
        // `results_url` is not followed, since it could take the key to another host.
        let path = PATH.into_iter().chain([id, "results"]);
        Batch {
            id: id.to_owned(),
            created: created.and_then(Result::ok).map(|time| time.timestamp()),
            tag: None,
            requests: results + count("processing"),
            results,
            ending: (batch["processing_status"] == "ended").then_some(Ending::Completed),
            result_paths: vec![path.map(str::to_owned).collect()],
        }
    }

    fn read_result(&self, mut line: Value) -> BatchResult {
        let mut take = |pointer| line.pointer_mut(pointer).map_or(Value::Null, Value::take);
        match take("/result/type").as_str() {
            Some("succeeded") => BatchResult::Response {
                status: 200,
                body: take("/result/message"),
            },
            Some("expired") => BatchResult::Expired,
            Some("canceled") => BatchResult::Cancelled,
            _ => BatchResult::Error(take("/result/error")),
        }
    }
}

//! OpenAI's Batch API: the requests are uploaded as a file, and the results come as two files.

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{Batch, BatchApi, BatchResult, Draft, Ending, Http, Listing};
use crate::base::clock::Instant;
use crate::model::error::{ErrorKind, ProviderError};
use crate::model::json;
use crate::model::pace::backoff;

/// The key of a batch's `metadata` that holds its tag.
const TAG: &str = "evalrun";

pub struct FileBatches;

#[async_trait]
impl BatchApi for FileBatches {
    fn listing(&self) -> Listing {
        Listing {
            path: &["batches"],
            cursor: "after",
            shows_tags: true,
        }
    }

    async fn creation(&self, http: &Http, draft: &Draft<'_>) -> Result<String, ProviderError> {
        let endpoint = format!("/v1{}", draft.path);
        let line = |(id, body): (String, &String)| {
            format!(r#"{{"custom_id":"{id}","method":"POST","url":"{endpoint}","body":{body}}}"#)
                + "\n"
        };
        let lines: String = draft.requests().map(line).collect();
        let name = format!("{}.jsonl", draft.tag);
        let file = http.upload(&["files"], "batch", name, lines).await?;
        let id = json::text(&file["id"]).ok_or_else(|| {
            let cause = "the provider gave the uploaded file no id";
            ProviderError::new(ErrorKind::WrongAddress, cause, &file.to_string())
        })?;
        wait_until_processed(http, id, file.clone()).await?;
        let creation = json!({
            "input_file_id": id,
            "endpoint": endpoint,
            "completion_window": "24h",
            "metadata": {TAG: draft.tag},
        });
        Ok(creation.to_string())
    }

    fn read_batch(&self, batch: &Value) -> Batch {
        let count = |key: &str| json::count(&batch["request_counts"][key]).unwrap_or(0);
        let path = |key: &str| {
            let path = ["files", json::text(&batch[key])?, "content"];
            Some(path.map(str::to_owned).to_vec())
        };
        let ending = match batch["status"].as_str() {
            Some("completed") => Some(Ending::Completed),
            Some("expired") => Some(Ending::Expired),
            Some("cancelled") => Some(Ending::Cancelled),
            Some("failed") => Some(Ending::Failed(json!({"error": batch["errors"]["data"][0]}))),
            _ => None,
        };
        let files = ["output_file_id", "error_file_id"];
        Batch {
            id: json::text(&batch["id"]).unwrap_or_default().to_owned(),
            created: batch["created_at"].as_i64(),
            tag: json::text(&batch["metadata"][TAG]).map(str::to_owned),
            requests: count("total"),
            results: count("completed") + count("failed"),
            ending,
            result_paths: files.into_iter().filter_map(path).collect(),
        }
    }

    fn read_result(&self, mut line: Value) -> BatchResult {
        let status = json::count(&line["response"]["status_code"]);
        let body = line.pointer_mut("/response/body").map(Value::take);
        match (line["error"]["code"].as_str(), body) {
            (Some("batch_expired"), _) => BatchResult::Expired,
            (Some("batch_cancelled"), _) => BatchResult::Cancelled,
            (_, Some(body)) if !body.is_null() => BatchResult::Response {
                status: status.map_or(200, |status| status as u16),
                body,
            },
            _ => BatchResult::Error(json!({"error": line["error"]})),
        }
    }
}

/// Azure refuses a batch whose file it is still reading.
async fn wait_until_processed(http: &Http, id: &str, mut file: Value) -> Result<(), ProviderError> {
    let deadline = Instant::now() + http.timeout();
    let mut polls = 0;
    while matches!(file["status"].as_str(), Some("pending" | "running")) {
        if Instant::now() >= deadline {
            let cause = "the provider did not process the uploaded file in time";
            return Err(ProviderError::new(ErrorKind::TimedOut, cause, ""));
        }
        sleep(backoff(polls)).await;
        polls += 1;
        file = http.get(&["files", id], &[]).await?;
    }
    if file["status"] == "error" {
        let details = json::text(&file["status_details"]).unwrap_or_default();
        let cause = "the provider refused the uploaded file";
        return Err(ProviderError::new(ErrorKind::BadParameter, cause, details));
    }
    Ok(())
}

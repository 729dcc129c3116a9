//! Azure's form of OpenAI's Batch API.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::support::batch_service::{BatchService, Call};
use crate::support::scripts::{board, life_suite};
use crate::support::{Project, Ran, Response};

/// Runs a batch whose file is pending when it is uploaded, and then has the status `later`.
fn run(later: &'static str) -> (BatchService, Ran) {
    let service = BatchService::replying(|_| board(0));
    let looks = AtomicUsize::new(0);
    service.intercept(move |call, request, serve| {
        let file = |status| {
            let file = json!({"id": "file-0", "status": status, "status_details": "Bad line"});
            Response::json(200, file)
        };
        match call {
            Call::Upload => {
                serve();
                file("pending")
            }
            _ if request.path.starts_with("/openai/files/file-0?") => {
                looks.fetch_add(1, Ordering::SeqCst);
                file(later)
            }
            Call::Create if looks.load(Ordering::SeqCst) == 0 => {
                Response::error(400, "The input file is in 'pending' state")
            }
            _ => serve(),
        }
    });
    let address = service
        .endpoint
        .url()
        .replace("/v1", "/openai/deployments/m?api-version=1");
    let project = Project::new();
    project
        .write("suite.yaml", life_suite(1, ""))
        .model("m", &address, "");
    let ran = project.run("suite.yaml --batch");
    (service, ran)
}

#[test]
fn the_calls_go_to_the_resource_and_wait_for_the_file() {
    let (service, ran) = run("processed");
    ran.exits(0);
    for request in service.endpoint.requests() {
        let path = request.path;
        assert!(
            !path.contains("deployments") && path.ends_with("?api-version=1"),
            "{path}"
        );
    }
    assert_eq!(service.sizes(), [1]);
}

#[test]
fn no_batch_is_made_of_a_file_that_was_refused() {
    let (service, ran) = run("error");
    ran.exits(3).says("Bad line");
    assert!(service.sizes().is_empty());
}

//! Batched runs that are killed, interrupted or cut off from the provider.

use std::process::Child;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};

use serde_json::json;

use crate::batches::{APIS, RUN, project};
use crate::support::batch_service::{BatchService, Call};
use crate::support::scripts::{gomoku_suite, point, scrambled, start, wait_until};
use crate::support::{Project, Ran, Received, Response};

/// This also shortens the wait for a batch that may not have been created.
const SHORT_TIMEOUT: &str = "timeout_seconds = 2";

/// Three games of two moves by the model.
const SUITE: &str = "\
models: [m]
controls: []
tasks: [{game: chess, opponent: random, rounds: 3, max_moves: 4, prompts: [moves.j2]}]
";

fn any_legal_move(request: &Received) -> String {
    let prompt = request.prompt();
    let legal: Vec<&str> = prompt.split_whitespace().collect();
    // The requests of another user's batch show no moves.
    if legal.is_empty() {
        return String::new();
    }
    format!("Move: {}", legal[scrambled(&prompt) as usize % legal.len()])
}

fn lab(api: &str) -> (Project, BatchService) {
    let service = BatchService::replying(any_legal_move);
    let project = project(SUITE, &service, api, SHORT_TIMEOUT);
    project.write("moves.j2", "{{ legal_uci | join(' ') }}");
    (project, service)
}

fn undisturbed(api: &str) -> (Project, BatchService) {
    let (project, service) = lab(api);
    project.run(RUN).exits(0);
    assert_eq!(service.sizes(), [3, 3]);
    (project, service)
}

/// Kills a run during its call number `index`, before or after the service has acted on it.
fn kill_at(project: &Project, service: &BatchService, index: usize, is_served: bool) {
    let barrier = Arc::new(Barrier::new(2));
    let other_side = barrier.clone();
    service.intercept(move |_, request, serve| {
        if request.index != index {
            return serve();
        }
        is_served.then(serve);
        other_side.wait();
        other_side.wait();
        Response::reset()
    });
    let mut child: Child = start(&mut project.command(RUN));
    wait_until(|| service.endpoint.count() > index);
    barrier.wait();
    child.kill().unwrap();
    child.wait().unwrap();
    barrier.wait();
}

#[test]
fn a_kill_at_any_call_creates_no_second_batch() {
    for api in APIS {
        let (expected, calls) = undisturbed(api);
        let (expected, calls) = (&expected.transcripts("out"), calls.calls());
        std::thread::scope(|scope| {
            for (index, call) in calls.into_iter().enumerate() {
                scope.spawn(move || {
                    for is_served in [false, true] {
                        // A download leaves no trace at the service, so both kills are the same.
                        if is_served && call == Call::Download {
                            continue;
                        }
                        let (project, service) = lab(api);
                        kill_at(&project, &service, index, is_served);
                        project.run(RUN).exits(0);
                        let case = format!("{api}, call {index}, {call:?}, served: {is_served}");
                        assert_eq!(service.sizes(), [3, 3], "{case}");
                        assert_eq!(&project.transcripts("out"), expected, "{case}");
                    }
                });
            }
        });
    }
}

/// No call marks these moments, so the files are cut back to what a kill would have left.
#[test]
fn a_kill_while_replies_are_written_counts_each_once() {
    let (expected, service) = undisturbed("chat");
    let mut calls = service.calls().into_iter();
    let second_upload = calls.rposition(|call| call == Call::Upload).unwrap();
    for written in 0..=3 {
        let (project, service) = lab("chat");
        kill_at(&project, &service, second_upload, false);
        let batches = project.read("out/batches.jsonl");
        project.write("out/batches.jsonl", &batches[..batches.len() - 9]);
        let journal = project.read("out/journal.jsonl");
        let (start, _) = journal
            .match_indices("{\"reply\":{")
            .nth(written.min(2))
            .unwrap();
        let end = start + journal[start..].find('\n').unwrap();
        project.write(
            "out/journal.jsonl",
            &journal[..if written < 3 { start } else { end }],
        );
        let resumed = project.run(&format!("{RUN} --no-wait"));
        resumed.exits(3).says("batch_0 answered 3 of 3");
        assert_eq!(project.rows("out")[0]["unfinished_usage"]["requests"], 3);
        project.run(RUN).exits(0);
        assert_eq!(service.sizes(), [3, 3]);
        assert_eq!(project.transcripts("out"), expected.transcripts("out"));
    }
}

#[test]
fn a_lost_batch_is_told_from_the_batches_of_others() {
    for api in APIS {
        let (expected, service) = undisturbed(api);
        let create = service
            .calls()
            .iter()
            .position(|call| *call == Call::Create);
        for is_served in [false, true] {
            let (project, service) = lab(api);
            kill_at(&project, &service, create.unwrap(), is_served);
            for size in [3, 5, 3] {
                service.add_foreign_batch(api, size);
            }
            project.run(RUN).exits(0);
            assert_eq!(service.sizes().len(), 5);
            assert_eq!(project.transcripts("out"), expected.transcripts("out"));
        }
    }
}

#[test]
fn a_batch_that_was_created_behind_an_error_and_is_listed_late_is_not_created_again() {
    for api in APIS {
        let (project, service) = lab(api);
        let lists = AtomicUsize::new(0);
        service.intercept(move |call, _, serve| match call {
            Call::Create => {
                serve();
                Response::error(502, "Bad gateway")
            }
            Call::List if lists.fetch_add(1, SeqCst) == 0 => {
                Response::json(200, json!({"data": [], "has_more": false}))
            }
            _ => serve(),
        });
        project
            .run(RUN)
            .exits(0)
            .says("found the batch batch_0 again");
        assert_eq!(service.sizes(), [3, 3]);
    }
}

#[test]
fn a_broken_download_or_an_outage_loses_nothing() {
    for api in APIS {
        let (project, service) = lab(api);
        let downloads = AtomicUsize::new(0);
        service.intercept(move |call, _, serve| match call {
            Call::Download => match downloads.fetch_add(1, SeqCst) {
                0 => serve().cut(),
                1 => Response::bytes(200, ""),
                2 => serve(),
                _ => Response::error(401, "Incorrect API key"),
            },
            _ => serve(),
        });
        project
            .run(RUN)
            .exits(3)
            .says("cannot be collected")
            .says("batch_1");
        service.intercept(|_, _, serve| serve());
        project.run(RUN).exits(0);
        assert_eq!(service.sizes(), [3, 3]);
    }
}

#[test]
fn a_download_that_stays_short_leaves_the_batch_open() {
    for (api, body) in [("chat", ""), ("anthropic", r#"{"error": "Try later"}"#)] {
        let service = BatchService::replying(point);
        let project = project(&gomoku_suite(3, 4, ""), &service, api, "retries = 1");
        service.intercept(move |call, _, serve| match call {
            Call::Download => Response::bytes(200, body),
            _ => serve(),
        });
        project.run(RUN).exits(3).says("holds 0 of 3 results");
        service.intercept(|_, _, serve| serve());
        project.run(RUN).exits(0);
        assert_eq!(service.sizes(), [3, 3]);
    }
}

#[test]
fn a_running_batch_of_another_does_not_hold_up_a_search_by_tag() {
    let (project, service) = lab("chat");
    kill_at(&project, &service, 1, false);
    service.state().is_held = true;
    service.add_foreign_batch("chat", 3);
    let resumed = project.run(&format!("{RUN} --no-wait"));
    resumed.exits(3).says("never created");
    assert_eq!(service.sizes(), [3, 3]);
}

#[test]
fn an_interruption_leaves_the_batch_to_a_resumed_run() {
    let (project, service) = lab("chat");
    service.state().is_held = true;
    let child = start(&mut project.command(RUN));
    wait_until(|| service.calls().contains(&Call::Poll));
    // SAFETY: the child has not been waited for, so the id is still its own.
    assert_eq!(
        unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGINT) },
        0
    );
    let ran = Ran::from(child.wait_with_output().unwrap());
    ran.exits(130)
        .says("batch_0 of 3 requests is with the provider");
    service.state().is_held = false;
    project.run(RUN).exits(0);
    assert_eq!(service.sizes(), [3, 3]);
}

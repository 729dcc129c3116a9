//! When requests start.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::support::scripts::{board, life_suite, wait_until};
use crate::support::{Endpoint, Project, Response};

const RUN: &str = "suite.yaml --out out";

#[test]
fn retry_after_is_obeyed_and_uses_up_no_retry() {
    let endpoint = Endpoint::scripted(|request| match request.index {
        0 => Response::error(429, "slow down").header("retry-after", 1),
        1..4 => Response::error(429, "slow down").header("retry-after-ms", 1),
        _ => Response::reply(&board(0)),
    });
    let project = Project::playing(&life_suite(1, ""), &endpoint, "retries = 2");
    project.run(RUN).exits(0).says("slow down");
    let requests = endpoint.requests();
    assert_eq!(requests.len(), 5);
    assert!(requests[1].at - requests[0].at >= Duration::from_secs(1));
}

#[test]
fn a_rate_limit_that_never_lifts_stops_the_model() {
    let endpoint = Endpoint::scripted(|_| Response::error(429, "slow down"));
    let project = Project::playing(&life_suite(1000, ""), &endpoint, "retries = 1");
    project.run(RUN).exits(3).says("did not lift");
    assert!(endpoint.requests().len() < 50);
    assert!(project.episodes("out").is_empty());
}

#[test]
fn the_pace_adapts_to_a_limit_on_requests_at_once() {
    let in_flight = AtomicUsize::new(0);
    let endpoint = Endpoint::scripted(move |_| {
        let response = if in_flight.fetch_add(1, SeqCst) < 4 {
            std::thread::sleep(Duration::from_millis(20));
            Response::reply(&board(0))
        } else {
            Response::error(429, "too many at once").header("retry-after-ms", 5)
        };
        in_flight.fetch_sub(1, SeqCst);
        response
    });
    let project = Project::playing(&life_suite(80, "concurrency: 32"), &endpoint, "");
    project.run(RUN).exits(0);
    let refused = endpoint.requests().len() - 80;
    assert!(refused < 80, "{refused} requests were refused");
}

#[test]
fn all_episodes_share_the_models_rate() {
    let endpoint = Endpoint::replying(|_| board(0));
    let project = Project::playing(&life_suite(6, ""), &endpoint, "rate_limit_rpm = 600");
    let began = Instant::now();
    project.run(RUN).exits(0);
    for request in endpoint.requests() {
        assert!(request.at - began >= Duration::from_millis(100) * request.index as u32);
    }
}

#[test]
fn a_models_concurrency_holds_and_its_connections_are_used_again() {
    for stream in [false, true] {
        let counts = Arc::new(Mutex::new((0, 0)));
        let now_and_most = counts.clone();
        let endpoint = Endpoint::replying(move |_| {
            let mut counts = now_and_most.lock().unwrap();
            *counts = (counts.0 + 1, counts.1.max(counts.0 + 1));
            drop(counts);
            wait_until(|| now_and_most.lock().unwrap().1 >= 3);
            std::thread::sleep(Duration::from_millis(5));
            now_and_most.lock().unwrap().0 -= 1;
            board(0)
        });
        let settings = format!("concurrency = 3\n[extra_body]\nstream = {stream}");
        Project::playing(&life_suite(30, ""), &endpoint, &settings)
            .run(RUN)
            .exits(0);
        assert_eq!(counts.lock().unwrap().1, 3);
        assert!(
            endpoint
                .requests()
                .iter()
                .all(|request| request.connection < 10)
        );
    }
}

#[test]
fn a_slow_model_does_not_hold_up_a_fast_one() {
    let fast_replies = AtomicUsize::new(0);
    let endpoint = Endpoint::replying(move |request| {
        if request.body["model"] == "fast" {
            fast_replies.fetch_add(1, SeqCst);
        } else {
            wait_until(|| fast_replies.load(SeqCst) == 10);
        }
        board(0)
    });
    let project = Project::playing(&life_suite(10, "concurrency: 2"), &endpoint, "retries = 0");
    project.model("fast", &endpoint.url(), "");
    project
        .run(&format!("{RUN} --model m --model fast"))
        .exits(0);
    assert_eq!(project.episodes("out").len(), 20);
}

//! What follows a rejected reply, and what follows a fault that may pass.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::support::scripts::{board, gomoku_suite, life_suite, point};
use crate::support::{Endpoint, Project, Received, Response};

const RUN: &str = "suite.yaml --out out --resume";
const TOO_LONG: &str = "This model's maximum context length is 4096 tokens";

fn messages(request: &Received) -> &[Value] {
    request.body["messages"].as_array().unwrap()
}

fn counts(project: &Project, run: &str) -> [u64; 2] {
    ["episodes", "faults"].map(|key| project.rows(run)[0][key].as_u64().unwrap())
}

#[test]
fn a_model_that_loops_until_its_window_is_full_forfeits() {
    let suite = "models: [m]\ncontrols: []\nconcurrency: 1\nmax_fault_rate: 0.3\n\
        tasks: [{game: chess, positions: {file: mate.epd}, repeats: 10, prompts: [p.j2]}]";
    // The first window has room for the cut replies, and the second for no retry at all.
    for (window, refusals) in [(10_000, 0), (50, 6)] {
        let endpoint = Endpoint::scripted(move |request| match request.prompt() {
            prompt if prompt.len() > window => Response::error(400, TOO_LONG),
            prompt if prompt.starts_with("Loop") => {
                Response::finished(&"hm ".repeat(9000), "length")
            }
            _ => Response::reply("Move: Ra8"),
        });
        let project = Project::playing(suite, &endpoint, "");
        project
            .write("mate.epd", "6k1/5ppp/8/8/8/8/8/R3K3 w - - bm Ra8#;")
            .write("p.j2", "{{ 'Loop' if round > 7 else 'Play' }}");
        project.run(RUN).exits(0).says("truncated");
        assert_eq!(counts(&project, "out"), [10, 0]);
        let row = &project.rows("out")[0];
        assert_eq!(row["score"], 70.0);
        assert_eq!(row["rejections"]["truncated"], 9);
        assert_eq!(row["usage"]["requests"], 16 - refusals);
        project.run("verify out").exits(0);
    }
}

#[test]
fn retries_grow_no_faster_than_their_number_and_are_recorded_as_sent() {
    let endpoint = Endpoint::replying(|_| format!("START{}END", "é".repeat(2500)));
    let project = Project::playing(&life_suite(1, "attempts: 30"), &endpoint, "");
    project.run(RUN).exits(0);
    let requests = endpoint.requests();
    assert_eq!(requests.len(), 30);
    let sent_back = messages(&requests[1]).iter().rev().nth(1).unwrap()["content"].as_str();
    let sent_back = sent_back.unwrap();
    assert!(sent_back.starts_with("START") && sent_back.ends_with("END"));
    assert!(sent_back.contains("[...]") && sent_back.chars().count() <= 2000);
    let first = messages(&requests[0]).len();
    for (request, attempt) in requests.iter().zip(project.attempts("out")) {
        assert_eq!(messages(request).len(), first + 2 * request.index.min(10));
        assert_eq!(request.body["messages"], attempt["messages"]);
    }
}

#[test]
fn a_journal_of_the_first_release_keeps_the_whole_reply_that_its_retry_sent() {
    let endpoint = Endpoint::replying(|_| "I pass.".to_owned());
    let project = crate::upgrade::fixture("format-1", &endpoint);
    let long = format!("No idea{}", ".".repeat(5000));
    let journal = project.read("stopped/journal.jsonl");
    project.write("stopped/journal.jsonl", journal.replace("No idea.", &long));
    project.run("suite.yaml --out stopped --resume").exits(0);
    let episodes = project.episodes("stopped");
    let game = episodes.iter().find(|it| it["task"] == "gomoku").unwrap();
    let retry = &game["turns"][4]["attempts"][1];
    assert_eq!(retry["reply"], "Move: 1,1");
    assert_eq!(retry["messages"][1]["content"], json!(long));
    assert!(endpoint.requests()[0].prompt().ends_with("1,1 5,3"));
}

#[test]
fn a_fault_that_has_passed_is_tried_again_before_the_run_ends() {
    let suite = gomoku_suite(4, 16, "concurrency: 1\nmax_fault_rate: 0.5");
    let endpoint = Endpoint::scripted(|request| match request.index {
        2 | 3 => Response::error(503, "down"),
        _ => Response::reply(&point(request)),
    });
    let project = Project::playing(&suite, &endpoint, "retries = 0");
    project.run(RUN).exits(0).says("trying 2 episodes again");
    assert_eq!(counts(&project, "out"), [4, 0]);
    let replies = project.attempts("out").len();
    assert_eq!(endpoint.requests().len(), replies + 2);
}

/// An endpoint that fails the requests that `fails` picks, until the flag is set.
fn failing(
    fails: fn(&Received) -> bool,
    reply: fn(&Received) -> String,
) -> (Endpoint, Arc<AtomicBool>) {
    let mended = Arc::new(AtomicBool::new(false));
    let is_mended = mended.clone();
    let endpoint = Endpoint::scripted(move |request| {
        if fails(request) && !is_mended.load(SeqCst) {
            Response::error(503, "down")
        } else {
            Response::reply(&reply(request))
        }
    });
    (endpoint, mended)
}

#[test]
fn resume_fills_the_holes_of_a_complete_run() {
    // Twelve faults in a row, as a second pass meets them, would stop the model.
    let suite = |rate: f64| {
        life_suite(24, &format!("concurrency: 1\nmax_fault_rate: {rate}")) + "    prompts: [p.j2]"
    };
    for later_rate in [0.5, 0.0] {
        let (endpoint, mended) = failing(|it| it.prompt() == "0", |it| board(it.index));
        let project = Project::playing(&suite(0.5), &endpoint, "retries = 0");
        project.write("p.j2", "{{ round % 2 }}");
        project.run("suite.yaml").exits(0);
        let folder = project.path("results/suite").read_dir().unwrap().next();
        let folder = folder.unwrap().unwrap().path().display().to_string();
        assert_eq!(counts(&project, &folder), [12, 12]);

        project.write("suite.yaml", suite(later_rate));
        let still_down = project.run("suite.yaml --resume");
        still_down.exits(if later_rate > 0.0 { 0 } else { 3 });
        assert_eq!(counts(&project, &folder), [12, 12]);
        project.run(&format!("verify {folder}")).exits(0);

        mended.store(true, SeqCst);
        let before = endpoint.requests().len();
        project.run("suite.yaml --resume").exits(0);
        assert_eq!(counts(&project, &folder), [24, 0]);
        assert_eq!(endpoint.requests().len(), before + 12);
        project.run(&format!("verify {folder}")).exits(0);
    }
}

#[test]
fn a_merged_run_keeps_the_replies_of_its_holes() {
    let (endpoint, mended) = failing(|it| it.index >= 3, point);
    let suite = gomoku_suite(2, 16, "max_fault_rate: 1");
    let project = Project::playing(&suite, &endpoint, "retries = 0");
    project.run("suite.yaml --shard 1/2 --out a").exits(0);
    project.run("suite.yaml --shard 2/2 --out b").exits(0);
    project.run("merge a b --out out").exits(0);
    mended.store(true, SeqCst);
    let before = endpoint.requests().len();
    project.run(RUN).exits(0);
    assert_eq!(counts(&project, "out"), [2, 0]);
    assert_eq!(
        endpoint.requests().len() - before + 3,
        project.attempts("out").len()
    );
}

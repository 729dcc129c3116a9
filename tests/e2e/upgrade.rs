//! Runs and baselines that the first release paid for outlive later corrections.
//!
//! `tests/fixtures/release-1/` has two projects, each with a `run`, a `stopped` run and a
//! `baseline.json`. Every reader agrees on the replies of `plain`, and not on those of `wordy`.

use std::collections::HashMap;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Endpoint, Project, repository};

const RECORDED_ADDRESS: &str = "http://127.0.0.1:8080/v1";

/// A copy of a folder of `tests/fixtures/`, in which the model lives at `endpoint`.
pub fn fixture(name: &str, endpoint: &Endpoint) -> Project {
    let project = Project::new();
    let root = repository("tests/fixtures").join(name);
    for folder in ["", "run", "stopped"] {
        for file in std::fs::read_dir(root.join(folder)).unwrap().flatten() {
            if let Ok(text) = std::fs::read_to_string(file.path()) {
                let path = Path::new(folder).join(file.file_name());
                let text = text.replace(RECORDED_ADDRESS, &endpoint.url());
                project.write(path.to_str().unwrap(), text);
            }
        }
    }
    project
}

/// A fixture, with a model that gives the replies of its finished run again.
fn replaying(name: &str) -> (Project, Endpoint) {
    let name = format!("release-1/{name}");
    let recorded = fixture(&name, &Endpoint::replying(|_| String::new())).attempts("run");
    let key = |messages: &Value| (messages[0].to_string(), messages.as_array().unwrap().len());
    let replies: HashMap<_, _> = (recorded.iter())
        .map(|it| {
            (
                key(&it["messages"]),
                it["reply"].as_str().unwrap().to_owned(),
            )
        })
        .collect();
    let endpoint = Endpoint::replying(move |request| {
        let reply = replies.get(&key(&request.body["messages"]));
        reply.cloned().unwrap_or_default()
    });
    (fixture(&name, &endpoint), endpoint)
}

#[test]
fn runs_verify_and_pass_their_baselines_strictly() {
    for name in ["plain", "wordy"] {
        let (project, _) = replaying(name);
        project.run("verify run").exits(0);
        project.run("verify stopped").exits(0);
        project.run("compare baseline.json run --strict").exits(0);
    }
}

#[test]
fn the_same_replies_today_pass_the_baseline_strictly() {
    let (project, _endpoint) = replaying("plain");
    let command = "suite.yaml --out today --baseline baseline.json --strict";
    project.run(command).exits(0);
    assert_eq!(project.json("today/run.json")["reader"], 3);
    let verified = project.run("verify today --json").exits(0).json();
    assert_eq!(verified["notes"], json!([]));
}

#[test]
fn a_stopped_run_resumes_and_passes_the_baseline_strictly() {
    let (project, endpoint) = replaying("plain");
    let command = "suite.yaml --out stopped --resume --baseline baseline.json --strict";
    project.run(command).exits(0);
    let paid_before = 4;
    let all = project.attempts("run").len();
    assert_eq!(endpoint.requests().len(), all - paid_before);
    project.run("verify stopped").exits(0);
}

#[test]
fn replies_that_today_read_otherwise_are_notes() {
    let (project, _) = replaying("wordy");
    project
        .run("verify run")
        .exits(0)
        .says("round 1: turn 1: a reply was read as unreadable, and would today be read as Nf3")
        .says("case race, round 1: turn 1: a reply was read as Kb1, and would today be read as h4");
    let verified = project.run("verify run --json").exits(0).json();
    assert_eq!(verified["note_count"], 14);
    let (project, _) = replaying("plain");
    let verified = project.run("verify run --json").exits(0).json();
    assert_eq!(verified["note_count"], 0);
}

#[test]
fn an_edit_to_an_earlier_run_is_still_found() {
    let (project, _) = replaying("wordy");
    let episodes = project.read("run/episodes.jsonl");
    for (old, new, finding) in [
        (
            r#""reply":"Move: e4""#,
            r#""reply":"Move: d4""#,
            "the replies give d2d4",
        ),
        (r#""move":"e2e4""#, r#""move":"g1f3""#, "recorded as g1f3"),
        (
            r#""score":0.0"#,
            r#""score":100.0"#,
            "`score` is recorded as 100",
        ),
    ] {
        project.write("run/episodes.jsonl", episodes.replacen(old, new, 1));
        project.run("verify run").exits(1).says(finding);
    }
    project.write("run/episodes.jsonl", episodes);
    let mut run = project.json("run/run.json");
    run["reader"] = json!(3);
    project.write("run/run.json", run.to_string());
    project.run("verify run").exits(1);
}

fn moves(project: &Project, run: &str, task: &str) -> Vec<Value> {
    let episodes = project.episodes(run).into_iter();
    let turns = episodes.filter(|episode| episode["task"] == task);
    (turns.flat_map(|episode| episode["turns"].as_array().unwrap().clone()))
        .map(|turn| turn["move"].clone())
        .collect()
}

#[test]
fn a_stopped_game_keeps_the_way_that_its_reader_took() {
    let (project, endpoint) = replaying("wordy");
    project.run("suite.yaml --out stopped --resume").exits(0);
    // The first reply, `Best move: Nf3`, was refused, and three more replies built on that.
    let played = moves(&project, "stopped", "chess-match");
    assert_eq!(played[0], "e2e4");
    assert_eq!(played, moves(&project, "run", "chess-match"));
    assert_eq!(
        endpoint.requests().len(),
        project.attempts("stopped").len() - 4
    );
    project.run("verify stopped").exits(0);
}

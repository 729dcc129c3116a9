//! Runs and baselines that the first release paid for outlive later corrections.
//!
//! `tests/fixtures/release-1/` has two projects, each with a `run`, a `stopped` run and a
//! `baseline.json`. Every reader agrees on the replies of `plain`, and not on those of `wordy`.

use std::collections::HashMap;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Endpoint, Project, Response, repository};

pub const RECORDED_ADDRESS: &str = "http://127.0.0.1:8080/v1";

/// A copy of a folder of `tests/fixtures/`, in which the model lives at `endpoint`.
pub fn fixture(name: &str, endpoint: &Endpoint) -> Project {
    let project = Project::new();
    let root = repository("tests/fixtures").join(name);
    let folders = ["", "run", "stopped"].into_iter();
    for folder in folders.filter(|folder| root.join(folder).is_dir()) {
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
        .says(
            "case race, round 1: turn 1: a reply was read as a1b1, and would today be read as h4",
        );
    let verified = project.run("verify run --json").exits(0).json();
    assert_eq!(verified["note_count"], 14);
    let (project, _) = replaying("plain");
    let verified = project.run("verify run --json").exits(0).json();
    assert_eq!(verified["note_count"], 0);
}

#[test]
fn a_last_line_that_is_reasoning_today_was_the_answer_then() {
    let (project, _) = replaying("wordy");
    let episodes = project.read("run/episodes.jsonl");
    let draft = r#""reply":"Move: h3\n<thinking>\nMove: a3""#;
    let edited = episodes.replacen(r#""reply":"Move: a3""#, draft, 1);
    project.write("run/episodes.jsonl", edited);
    let verified = project.run("verify run").exits(0);
    verified.says("read as a2a3, and would today be read as h3");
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
fn a_stopped_game_keeps_its_moves_and_the_rest_is_read_by_todays_rules() {
    let (project, endpoint) = replaying("wordy");
    project.run("suite.yaml --out stopped --resume").exits(0);
    // The first reply, `Best move: Nf3`, was refused, and three more replies built on that.
    let played = moves(&project, "stopped", "chess-match");
    assert_eq!(played[0], "e2e4");
    assert_eq!(played[..8], moves(&project, "run", "chess-match")[..8]);
    // The second game had not begun, so its draft of a4 is no longer played.
    assert_eq!(played[11], "h7h6");
    assert_eq!(
        endpoint.requests().len(),
        project.attempts("stopped").len() - 4
    );
    project.run("verify stopped").exits(0);
}

/// The journal lines that the first release wrote for a round of the finished chess match.
fn first_journal(project: &Project, round: usize) -> Vec<String> {
    let mut episodes = project.episodes("run");
    episodes.retain(|episode| episode["task"] == "chess-match");
    let mut steps = Vec::new();
    for turn in episodes[round - 1]["turns"].as_array().unwrap() {
        for attempt in turn["attempts"].as_array().unwrap() {
            let mut attempt = attempt.clone();
            attempt["messages"] = json!([]);
            attempt["rejection"] = Value::Null;
            steps.push(json!({"reply": {"by": "player", "attempt": attempt}}));
        }
        if turn["by"] == "opponent" {
            steps.push(json!({"move": turn["move"]}));
        }
    }
    let episode = json!({"row": "823aecbb51c2a967", "case": 0, "round": round});
    let line = |step| format!("{}\n", json!({"episode": episode, "step": step}));
    steps.iter().map(line).collect()
}

#[test]
fn a_move_that_the_first_release_took_from_a_draft_stands() {
    let (project, endpoint) = replaying("wordy");
    // Today's reader takes h6, d5 and Ra6 from these, each of which is legal too.
    let journal = first_journal(&project, 2).concat();
    assert!(journal.contains(r"[THINK]\nMove: a4\nNo.[/THINK]h6"));
    let journal = journal
        .replace("Move: a5", r"Move: a5\nToo slow.\nBest move: d5")
        .replace("Move: a3", r"a3\n\nBest move: Ra6");
    project.write("stopped/journal.jsonl", journal);
    project
        .run("suite.yaml --out stopped --resume")
        .exits(0)
        .says("its recorded moves stand");
    let second_game = |run| {
        moves(&project, run, "chess-match")
            .into_iter()
            .rev()
            .take(8)
    };
    assert!(second_game("stopped").eq(second_game("run")));
    let saved_replies = 4;
    let bought = endpoint.requests().len();
    assert_eq!(project.attempts("stopped").len(), saved_replies + bought);
    project
        .run("verify stopped")
        .exits(0)
        .says("read as a5a4, and would today be read as h6");
}

#[test]
fn a_journal_is_converted_once_and_outlasts_another_stop() {
    let is_down = Endpoint::scripted(|_| Response::error(401, "bad key"));
    let project = fixture("release-1/wordy", &is_down);
    let resume = "suite.yaml --out stopped --resume";
    let journal = || project.read("stopped/journal.jsonl");
    let before = journal();
    project.run(resume).exits(3);
    let converted = journal();
    assert_eq!(converted.matches(r#""key":""#).count(), 7);
    assert_eq!(converted.matches("read_as").count(), 1);
    assert_eq!(converted.lines().count(), before.lines().count());
    project.run(resume).exits(3);
    assert_eq!(journal(), converted);
    let usage = &project.json("stopped/run.json")["usage"];
    assert_eq!(usage["input_tokens"], 4000);
    // Each time, the first request is for the game's fourth move.
    let requests = is_down.requests();
    assert!(requests[0].prompt().contains("/RPPP1PPP/"));
    assert_eq!(requests[0].body, requests[requests.len() - 1].body);
}

#[test]
fn a_rescored_journal_is_read_by_todays_rules_alone() {
    let (project, _endpoint) = replaying("wordy");
    let before = project.read("stopped/journal.jsonl");
    project.run("rescore stopped --out new").exits(3);
    assert_eq!(project.read("stopped/journal.jsonl"), before);
    assert!(!project.read("new/journal.jsonl").contains("read_as"));
    project.run("suite.yaml --out new --resume").exits(0);
    assert_eq!(moves(&project, "new", "chess-match")[0], "g1f3");
    project.run("verify new").exits(0);
}

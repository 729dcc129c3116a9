//! What the third release newly stores still opens, and means what it meant.
//!
//! Each folder of `tests/fixtures/release-3/` is a project. The same release also wrote the
//! fixtures `adaptive`, `faulted` and `search`, whose tests stand beside those of their features.

use std::fs::File;

use serde_json::{Value, json};

use crate::arena::start;
use crate::arena_client::{Agent, send};
use crate::release_2::copy_folder;
use crate::support::{Endpoint, Project, Ran, repository};
use crate::upgrade;

fn fixture(name: &str) -> Project {
    let project = Project::new();
    let source = repository("tests/fixtures/release-3").join(name);
    copy_folder(&source, &project.path(""));
    project
}

fn json_lines(text: &str) -> Vec<Value> {
    let values = text.lines().map(serde_json::from_str);
    values.collect::<Result<_, _>>().unwrap()
}

#[test]
fn every_run_verifies_whole_and_is_shown() {
    for (name, run) in [
        ("gate", "run"),
        ("gate", "league"),
        ("overall", "run"),
        ("race", "run"),
        ("search", "out/test"),
    ] {
        let project = fixture(name);
        let verified = project.run(&format!("verify {run} --json")).exits(0).json();
        assert_eq!(verified["unchecked"], json!([]), "{name}/{run}");
        let shown = project.run(&format!("report {run} --out page.html"));
        assert!(!shown.exits(0).all().contains("left out:"), "{name}/{run}");
    }
}

/// The baseline's model played legal moves that missed the mates. Under another fingerprint, it
/// then named no move.
#[test]
fn a_baseline_gives_the_stored_verdict_again() {
    let project = fixture("gate");
    let compared = project.run("compare baseline.json run --json");
    let compared = compared.exits(1).json();
    let stored = &project.json("run/run.json")["gate"];
    for key in ["outcome", "compared", "rows", "expect", "what_changed"] {
        assert_eq!(compared[key], stored[key], "{key}");
    }
    project
        .run("compare baseline.json run")
        .says("`served.system_fingerprint` was fp_1 and is fp_2")
        .says("the points lost to missed_mate fell from 100.0 to 0.0");
}

#[test]
fn a_failed_gate_is_shown_without_its_baseline() {
    let project = fixture("gate");
    std::fs::remove_file(project.path("baseline.json")).unwrap();
    project.run("report run --out page.html").exits(0);
    assert!(project.read("page.html").contains("was fp_1 and is fp_2"));
}

#[test]
fn a_rescored_run_keeps_what_was_served_and_why_points_were_lost() {
    // The first run breaks its suite's bound.
    for (name, run, suite, exit_code) in [
        ("gate", "run", "suite.yaml", 1),
        ("gate", "league", "league.yaml", 0),
        ("overall", "run", "suite.yaml", 0),
    ] {
        let project = fixture(name);
        let rescore = format!("rescore {run} --suite {suite} --no-baseline --out again");
        project.run(&rescore).exits(exit_code);
        let (today, stored) = (project.rows("again"), project.rows(run));
        assert_eq!(today.len(), stored.len());
        assert_eq!(today[0]["served"]["provider"], json!(["north"]));
        for (today, stored) in today.iter().zip(&stored) {
            for key in ["served", "mistakes", "weakest_categories"] {
                assert_eq!(today[key], stored[key], "{name}/{run}: {key}");
            }
        }
    }
}

#[test]
fn an_overall_score_counts_the_winning_prompt() {
    let project = fixture("overall");
    project
        .run("report run")
        .exits(0)
        .says("In chess, m counts with its winner, twice.j2.")
        .says("quietMove 0.0");
}

#[test]
fn a_race_under_a_sequential_gate_keeps_both_results() {
    let project = fixture("race");
    let compared = project.run("compare baseline.json run");
    compared.exits(0).says("2 held");
    let mut run = project.json("run/run.json");
    assert_eq!(run["rows"][0]["sequence"]["race_result"], "beaten");
    run["rows"][0]["sequence"]["race_result"] = json!("won");
    project.write("run/run.json", run.to_string());
    project.run("verify run").exits(1);
}

#[test]
fn a_finished_search_is_told_again_and_its_prompt_loads() {
    let endpoint = Endpoint::replying(|_| String::new());
    let project = fixture("search");
    for name in ["m.toml", "w.toml", "out/search.json"] {
        let text = project.read(name);
        project.write(
            name,
            text.replace(upgrade::RECORDED_ADDRESS, &endpoint.url()),
        );
    }
    let stored = project.json("out/search.json");
    let resumed = project.run("optimize suite.yaml --requests 70 --out out --resume --json");
    assert_eq!(resumed.exits(0).json(), stored);
    assert!(endpoint.requests().is_empty());
    assert!(project.read("out/report.html").contains("Look twice."));
    let shown = project.run("prompt suite.yaml --prompt out/prompt.j2");
    shown.exits(0).says("--- system\nLook twice.\n");
}

/// The cases have earlier moves, a pattern, a prefill and pinned cells among them.
#[test]
fn the_cases_of_training_rows_are_still_judged() {
    let project = fixture("training");
    let mut requests = String::new();
    for row in json_lines(&project.read("rows.jsonl")) {
        let reply = &row["completion"][0]["content"];
        requests += &format!("{}\n", json!({"case": row["case"], "reply": reply}));
    }
    project.write("in.jsonl", requests);
    let mut judge = project.command("env judge suite.yaml");
    judge.stdin(File::open(project.path("in.jsonl")).unwrap());
    let judged = Ran::from(judge.output().unwrap()).exits(0);
    let answers = json_lines(&judged.stdout);
    let rewards = answers.iter().map(|it| it["reward"].as_f64().unwrap());
    let rounded: Vec<String> = rewards.map(|reward| format!("{reward:.4}")).collect();
    assert_eq!(rounded, ["1.0000", "1.0000", "1.0000", "1.0000", "0.9985"]);
}

/// The first release began this run, and the third converted its journal and was then stopped.
#[test]
fn a_converted_journal_keeps_its_earlier_readings() {
    let endpoint = Endpoint::replying(|_| "I pass.".to_owned());
    let project = upgrade::fixture("release-3/converted", &endpoint);
    project.run("suite.yaml --out stopped --resume").exits(0);
    let saved_replies = 7;
    let bought = endpoint.requests().len();
    assert_eq!(project.attempts("stopped").len(), saved_replies + bought);
    project
        .run("verify stopped")
        .exits(0)
        .says("read as unreadable, and would today be read as Nf3")
        .says("read as a5a4, and would today be read as h6");
}

/// The account `René` resigned its one game before it had seen it.
#[tokio::test]
async fn a_database_of_the_third_release_opens_whole() {
    let project = Project::new();
    let database = std::fs::read(repository("tests/fixtures/release-3/arena.sqlite"));
    project.write("data/arena.sqlite", database.unwrap());
    let arena = start(&project, "");
    let account = Agent::at("/mcp/de98f0c78a9679a03d6a4e683bde21168ec5625202e0aa74");
    let reason = "black left before it had seen the game";
    assert_eq!(arena.state(&account).await["void_reason"], reason);
    assert!(arena.page("/games/1").await.contains(reason));
    let lookalike = json!({"name": "RENE\u{301}"});
    assert_eq!(send(arena.post("/join", &lookalike)).await.0, 409);
    arena.account("three").await;
}

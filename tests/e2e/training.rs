//! `evalrun env` through the binary. The Python package's tests cover its server.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::{Project, Ran};

const SUITE: &str = "\
tasks:
  - {id: wins, game: gomoku, size: 11, positions: {set: wins, categories: [win-2], sample: 2}}
  - {id: match, game: gomoku, size: 7, opponent: easy, rounds: 2}
";

fn project() -> Project {
    let project = Project::new();
    project.write("suite.yaml", SUITE);
    project
}

fn lines(ran: &Ran) -> Vec<Value> {
    let lines = ran.stdout.lines();
    lines.map(|it| serde_json::from_str(it).unwrap()).collect()
}

#[test]
fn rows_are_judged_line_by_line_and_a_bad_line_is_an_error() {
    let project = project();
    let written = project.run("env dataset suite.yaml --count 3 --category win-1 --format verl");
    let rows = lines(&written.exits(0).says("the task match is a match"));
    assert_eq!(rows.len(), 3);
    let row = &rows[2];
    assert_eq!(
        (&row["task"], &row["category"]),
        (&json!("wins"), &json!("win-1"))
    );
    assert_eq!(row["reward_model"]["ground_truth"], row["case"]);
    let reply = row["completion"][0]["content"].as_str().unwrap();
    let right = json!({"case": row["case"], "reply": reply});
    let cut_off = json!({"case": row["case"], "reply": reply, "truncated": true});
    let damaged = json!({"case": row["case"].as_str().unwrap()[1..], "reply": reply});
    project.write("in.jsonl", format!("{right}\r\n{damaged}\n{{\n{cut_off}"));
    let mut judge = project.command("env judge suite.yaml");
    let input = File::open(project.path("in.jsonl")).unwrap();
    let judged = Ran::from(judge.stdin(input).output().unwrap());
    let answers = lines(&judged.exits(2).says("2 lines could not be judged"));
    let played = reply.strip_prefix("Move: ");
    assert_eq!(
        answers[0],
        json!({"reward": 1.0, "legal": true, "move": played, "feedback": null})
    );
    for refused in &answers[1..3] {
        assert!(refused["error"].is_string() && refused["reward"].is_null());
    }
    assert_eq!(answers[3]["feedback"]["kind"], "truncated");
}

#[test]
fn what_gives_no_rows_is_refused_with_its_cause() {
    let project = project();
    for (flags, cause) in [
        ("--task match", "scores whole games"),
        ("--task win", "unknown task"),
        ("--category mate-1", "--category: unknown category"),
        ("--completion '{move} or 1,1'", "is not read as that move"),
    ] {
        let refused = project.run(&format!("env dataset suite.yaml --count 1 {flags}"));
        assert!(refused.exits(2).says(cause).stdout.is_empty());
    }
}

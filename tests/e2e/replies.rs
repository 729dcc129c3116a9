//! Replies are read as they are meant. `src/games/replies.txt` has the many small cases.

use serde_json::{Value, json};

use crate::support::{Endpoint, Project, Response, reference_data};

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

/// A task that starts from the position of a case of the reference data.
fn task(index: usize, case: &Value) -> Value {
    let mut task = json!({"id": index.to_string(), "attempts": 1, "rounds": 1});
    task["prompts"] = json!([format!("{}.j2", case["game"].as_str().unwrap())]);
    task["vars"] = json!({"index": index});
    for key in ["game", "size", "notation", "rows", "cols"] {
        if let Some(value) = case.get(key) {
            task[key] = value.clone();
        }
    }
    if case["game"] != "life" {
        // Two rounds, so that the player is the side to move in one of them.
        (task["opponent"], task["rounds"]) = (json!("random"), json!(2));
        task["max_moves"] = json!(2);
        task["openings"] = match case.get("fen").or(case.get("moves")) {
            Some(opening) if *opening != json!([]) => json!([opening]),
            _ => json!("empty"),
        };
    }
    task
}

/// The cases that a run does not rule on as they are labelled.
fn misread(cases: &[Value]) -> Vec<String> {
    let replies = cases.to_vec();
    let endpoint = Endpoint::scripted(move |request| {
        let case = &replies[request.prompt().parse::<usize>().unwrap()];
        let reason = case["finish_reason"].as_str().unwrap_or("stop");
        Response::finished(case["reply"].as_str().unwrap_or_default(), reason)
    });
    let tasks: Vec<_> = (cases
        .iter()
        .enumerate()
        .map(|(index, case)| task(index, case)))
    .collect();
    let suite = json!({"models": ["m"], "controls": [], "tasks": tasks});
    let project = Project::playing(&suite.to_string(), &endpoint, "");
    for game in ["chess", "gomoku", "life"] {
        project.write(&format!("{game}.j2"), "{{ vars.index }}");
    }
    project.run("suite.yaml --out run").exits(0);
    project.run("verify run").exits(0);
    let mut ruled = 0;
    let wrong = project.episodes("run").into_iter().filter_map(|episode| {
        let case = &cases[episode["task"].as_str()?.parse::<usize>().unwrap()];
        let turn = (episode["turns"].as_array()?.iter()).find(|turn| turn["by"] != "opening")?;
        (turn["by"] == "player").then(|| ruled += 1)?;
        let kind = &turn["attempts"][0]["rejection"]["kind"];
        let found = if kind.is_null() { &turn["move"] } else { kind };
        let is_fair = case["or_unreadable"] == true && kind == "unreadable";
        let is_right = found == case.get("move").unwrap_or(&case["rejection"]);
        (!is_right && !is_fair).then(|| format!("{found} for {case}"))
    });
    let wrong = wrong.collect();
    assert_eq!(ruled, cases.len());
    wrong
}

#[test]
fn reasoning_and_an_earlier_label_are_never_played() {
    let chess = |reply: &str, key: &str, expected: &str| json!({"game": "chess", "fen": START, "reply": reply, key: expected});
    let cases = [
        chess("[THINK]\nMove: e4\n[/THINK]Nf3", "move", "g1f3"),
        chess("<thought>\nMove: e4", "rejection", "empty"),
        chess("Move: e4\nToo loose.\nBest move: Nf3", "move", "g1f3"),
        chess("Move: e4\nNo, I will play Nf3.", "rejection", "unreadable"),
        json!({"game": "gomoku", "moves": ["3,3"], "reply": "White's move: 4,5", "move": "4,5"}),
    ];
    assert_eq!(misread(&cases), [""; 0]);
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn the_reference_replies_are_read_as_labelled() {
    for file in [
        "replies.jsonl",
        "replies-hard.jsonl",
        "replies-prose.jsonl",
        "chess/real_replies.jsonl",
    ] {
        let text = std::fs::read_to_string(reference_data(file)).unwrap();
        let parse = |line| serde_json::from_str(line).unwrap();
        let cases: Vec<Value> = text.lines().map(parse).collect();
        assert_eq!(misread(&cases), [""; 0], "{file}");
    }
}

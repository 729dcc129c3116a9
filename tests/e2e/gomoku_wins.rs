//! The set `wins` through the binary.

use serde_json::{Value, json};

use crate::gomoku::first_empty_point;
use crate::support::{Endpoint, Project};

fn project(top: &str, task: &str) -> Project {
    let project = Project::new();
    let suite = format!("{top}\ntasks:\n  - {{game: gomoku, {task}}}\n");
    project.write("suite.yaml", suite);
    project
}

fn moves_by(episode: &Value, by: &str) -> Value {
    let turns = episode["turns"].as_array().unwrap().iter();
    let own = turns.filter(|turn| turn["by"] == by);
    own.map(|turn| turn["move"].clone()).collect()
}

#[test]
fn the_engine_plays_the_line_and_greedy_fails_from_depth_three() {
    let task = "size: 9, positions: {set: wins, categories: [win-1, win-3], sample: 4}";
    let project = project("controls: [greedy, engine]", task);
    project.run("suite.yaml --out run").exits(0);
    project.run("verify run").exits(0);
    for episode in project.episodes("run") {
        let details = &episode["details"];
        if episode["player"] == "engine" {
            assert_eq!(moves_by(&episode, "player"), details["line"]);
            assert_eq!(moves_by(&episode, "opponent"), details["replies"]);
        }
        let is_solved = episode["player"] == "engine" || details["within"] == 1;
        assert_eq!(episode["score"], if is_solved { 100.0 } else { 0.0 });
    }
}

#[test]
fn a_wrong_move_costs_one_request_and_the_prompt_is_that_of_a_match() {
    let task = "size: 9, positions: {set: wins, categories: [win-3], sample: 2}";
    let project = project("models: [m]\ncontrols: []", task);
    let endpoint = Endpoint::replying(first_empty_point);
    project.model("m", &endpoint.url(), "");
    project.run("suite.yaml --out run").exits(0);
    project.run("verify run").exits(0);
    assert_eq!(endpoint.requests().len(), 2);
    let episode = &project.episodes("run")[0];
    assert_eq!(episode["score"], 0.0);
    let id = episode["case"].as_str().unwrap();
    let of_puzzle = project.run(&format!("prompt suite.yaml --case {id} --json"));
    let opening = json!([moves_by(episode, "opening")]);
    let round = if episode["color"] == "black" { 1 } else { 2 };
    let as_match = format!("tasks: [{{game: gomoku, size: 9, openings: {opening}}}]");
    project.write("match.yaml", as_match);
    let of_match = project.run(&format!("prompt match.yaml --round {round} --json"));
    let messages = &of_puzzle.json()[0]["messages"];
    assert!(messages.is_array());
    assert_eq!(*messages, of_match.json()[0]["messages"]);
}

/// To make all of these puzzles would take days.
#[test]
fn a_huge_sample_is_checked_shown_and_tried_at_once() {
    let task = "size: 11, positions: {set: wins, sample: 5000000}";
    let project = project("controls: [engine]", task);
    project.run("check suite.yaml").exits(0);
    project.run("prompt suite.yaml --case 4000001").exits(0);
    project.run("suite.yaml --limit 1 --out run").exits(0);
    project
        .run("suite.yaml --limit 2 --out run --resume")
        .exits(0);
    assert_eq!(project.episodes("run").len(), 2);
    project.run("verify run").exits(0);
}

#[test]
fn a_board_that_is_too_small_for_a_depth_is_refused() {
    let refused = [
        ("size: 5, positions: wins", "use 6 or more"),
        (
            "size: 9, positions: {set: wins, categories: [win-7]}",
            "use 11 or more",
        ),
        (
            "size: 6, positions: {set: wins, ids: [win-3-00000001-1]}",
            "use 7 or more",
        ),
        ("positions: win", "did you mean `wins`?"),
    ];
    for (task, help) in refused {
        project("", task)
            .run("check suite.yaml")
            .exits(2)
            .says(help);
    }
}

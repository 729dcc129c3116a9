//! A table lists every player, tells unlike rows apart, and gives each its true cost.

use serde_json::Value;

use crate::gate_lab::{Lab, squeezed};
use crate::support::{Endpoint, Project};

fn labels(rows: &Value) -> Vec<&str> {
    let rows = rows.as_array().unwrap().iter();
    let models = rows.filter(|row| row["control"] != true);
    let mut labels: Vec<&str> = models.map(|row| row["label"].as_str().unwrap()).collect();
    labels.sort();
    labels
}

#[test]
fn rows_whose_prompt_was_edited_between_their_runs_are_marked() {
    let lab = Lab::new("controls: [random, engine]", "");
    lab.run("lab.yaml --limit 5 --model m --out results/1")
        .exits(0);
    lab.project
        .write("prompts/chess/plain.j2", "careless {{ fen }}");
    lab.run("lab.yaml --limit 5 --model n --out results/2")
        .exits(0);
    lab.run("report").exits(0).says("chess/plain was edited");
    let board = lab.run("report --json").json();
    assert_eq!(
        labels(&board["tables"][0]["rows"]),
        ["m (prompt v1)", "n (prompt v2)"]
    );
    assert_eq!(
        labels(&board["overall"]),
        ["m (tactics prompt v1)", "n (tactics prompt v2)"]
    );

    lab.run("lab.yaml --limit 5 --model m --out results/3")
        .exits(0);
    let board = lab.run("report --json").json();
    assert_eq!(labels(&board["tables"][0]["rows"]), ["m", "n"]);
}

#[test]
fn checkpoints_that_are_served_under_one_name_differ_by_their_tags() {
    let lab = Lab::new("", "");
    for step in [100, 200, 300] {
        let tags = format!("tags = {{ step = {step} }}");
        lab.project.model("m", &lab.endpoint.url(), &tags);
        lab.run("lab.yaml --limit 2").exits(0);
    }
    let board = lab.run("report --json").exits(0).json();
    assert_eq!(
        labels(&board["tables"][0]["rows"]),
        [
            "m (tags.step=100)",
            "m (tags.step=200)",
            "m (tags.step=300)"
        ]
    );
}

#[test]
fn a_ladder_gives_the_cost_of_every_model() {
    let endpoint = Endpoint::replying(|request| request.prompt());
    let suite = "models: [m, n]\ncontrols: []\n\
                 tasks: [{game: gomoku, size: 9, opponent: ladder, rounds: 2, max_moves: 2}]";
    let project = Project::playing(suite, &endpoint, "price = { input = 1, output = 0 }");
    project
        .model("n", &endpoint.url(), "price = { input = 3, output = 0 }")
        .write("prompts/gomoku/default.j2", "Move: {{ legal_moves[0] }}");
    let summary = squeezed(&project.run("suite.yaml").exits(0).stdout);
    for line in ["2040 $0.0020", "2040 $0.0060"] {
        assert!(summary.contains(line), "{summary}");
    }
}

#[test]
fn a_row_from_the_cache_shows_what_its_replies_once_cost() {
    let lab = Lab::new("cache: true", "prompts: [chess/plain, chess/careless]");
    lab.run("lab.yaml --limit 2 --prompt chess/plain").exits(0);
    let summary = lab
        .run("lab.yaml --limit 2")
        .exits(0)
        .says("2 of 2 replies from the cache");
    let summary = squeezed(&summary.stdout);
    assert_eq!(summary.matches("2040 $0.0024").count(), 2, "{summary}");
}

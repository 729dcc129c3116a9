//! Leaderboards of evalrun's own runs.

use serde_json::{Value, json};

use crate::gate_lab::{HOSTILE, Lab, squeezed};
use crate::support::{Endpoint, Project};

fn standings(table: &Value) -> Value {
    let rows = table["rows"].as_array().unwrap().iter();
    rows.map(|row| json!([row["rank"], row["player"], row["score"]]))
        .collect()
}

#[test]
fn the_latest_run_of_a_row_is_ranked_among_those_with_the_same_cases() {
    let lab = Lab::new("models: [m, n]\ncontrols: [engine]", "");
    lab.run("lab.yaml --limit 10").exits(0);
    lab.skill(4, 0);
    lab.run("lab.yaml --limit 10 --model m").exits(0);
    lab.run("lab.yaml --limit 5 --model o").exits(0);
    lab.run("lab.yaml --limit 10 --model o --shard 1/2")
        .exits(0);

    let board = lab
        .run("report --format json")
        .exits(0)
        .says("only shard 1/2")
        .json();
    assert_eq!(
        standings(&board["tables"][0]),
        json!([[1, "n", 90.0], [2, "m", 40.0], [null, "engine", 100.0]])
    );
    assert_eq!(
        standings(&board["tables"][1]),
        json!([[1, "o", 80.0], [null, "engine", 100.0]])
    );
    assert_eq!(
        lab.run("report results results/lab . --json").json()["tables"],
        board["tables"]
    );
    let table = squeezed(&lab.run("report").exits(0).stdout);
    assert!(
        table.contains("1 n 90.0 59.6 to 98.2 100.0% 10k $0.0120")
            && table.contains("Settings: seed 0, attempts 3"),
        "{table}"
    );
}

#[test]
fn a_hostile_name_stays_text_in_every_format() {
    let lab = Lab::new("", "");
    lab.run("lab.yaml --limit 5 --out run").exits(0);
    lab.edit("run", |run| run["rows"][0]["player"] = HOSTILE.into());
    lab.run("report run")
        .exits(0)
        .says(r"=cmd()|<b>\n\u{1b}[2J");
    lab.run("report run --format markdown")
        .exits(0)
        .says(r"| 1 | =cmd()\|&lt;b&gt;\\n\\u{1b}\[2J | 100.0 |");
    lab.run("report run --out board.csv").exits(0);
    let csv = lab.project.read("board.csv");
    assert!(
        csv.lines()
            .nth(1)
            .unwrap()
            .starts_with(r"1,chess,,1,tactics,'=cmd()|<b>\n\u{1b}[2J,chess/plain,false,100,"),
        "{csv}"
    );
    assert_eq!(
        lab.run("report run --json").json()["tables"][0]["rows"][0]["player"],
        HOSTILE
    );
}

#[test]
fn a_damaged_file_is_refused_when_named_and_passed_over_in_a_folder() {
    let lab = Lab::new("", "");
    lab.run("report")
        .exits(2)
        .says("no complete run in results");
    lab.run("report typo").exits(2).says("typo");
    lab.run("lab.yaml --limit 5 --out results/good").exits(0);
    lab.project
        .write("results/bad/run.json", "{")
        .write("results/other.json", "[1]");
    lab.run("report")
        .exits(0)
        .says("results/bad/run.json")
        .says("tactics");
    lab.run("report results/bad").exits(2);
    lab.run("report results/other.json")
        .exits(2)
        .says("no results");
    lab.run("report --out results/good/run.json")
        .exits(2)
        .says("never overwritten");
}

#[test]
fn models_that_play_each_other_get_ratings() {
    let first_legal = Endpoint::replying(|request| request.prompt());
    let silent = Endpoint::replying(|_| "no idea".to_owned());
    let project = Project::new();
    project
        .model("able", &first_legal.url(), "")
        .model("unable", &silent.url(), "")
        .write("prompts/gomoku/default.j2", "Move: {{ legal_moves[0] }}")
        .write(
            "s.yaml",
            "models: [able]\ntasks: [{game: gomoku, opponent: {model: unable}}]",
        );
    project.run("s.yaml").exits(0);
    let board = project.run("report --json").exits(0).json();
    let [winner, loser] = [0, 1].map(|place| &board["ratings"][0]["rows"][place]);
    assert_eq!(
        json!([winner["player"], loser["player"], loser["cases"]]),
        json!(["able", "unable", 5])
    );
    assert!(
        winner["rating"].as_f64() > Some(1700.0) && winner["interval"][0].as_f64() < Some(1600.0)
    );
    project.run("report").says("Bradley-Terry");
    project
        .run("gomoku report")
        .exits(0)
        .says("| able | 10 | 0 | 0 |");
    project
        .run("chess report")
        .exits(2)
        .says("no complete chess result");
}

#[test]
fn a_run_inside_the_folder_of_another_is_ranked_too() {
    let lab = Lab::new("", "");
    lab.run("lab.yaml --limit 10 --out results/lab").exits(0);
    lab.skill(4, 0);
    lab.run("lab.yaml --limit 10").exits(0);
    let board = lab.run("report --format json").exits(0).json();
    assert_eq!(standings(&board["tables"][0])[0], json!([1, "m", 40.0]));
}

#[test]
fn no_flag_overwrites_the_records_of_a_run() {
    let lab = Lab::new("", "");
    lab.run("lab.yaml --limit 2 --out run").exits(0);
    let episodes = lab.project.read("run/episodes.jsonl");
    for command in [
        "report run --format csv --out",
        "export run --format jsonl --out",
        "chess pgn run --task tactics --out",
        "compare run --markdown",
        "compare run run --junit",
        "accept run --replace --baseline",
        "prompt lab.yaml --image",
        "lab.yaml --limit 2 --markdown",
    ] {
        let ran = lab.run(&format!("{command} run/episodes.jsonl"));
        ran.exits(2).says("never overwritten");
        assert_eq!(lab.project.read("run/episodes.jsonl"), episodes);
    }
}

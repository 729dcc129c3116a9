//! Life with `pinned_cells`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Endpoint, Project, Received, Response, repository};

/// The best board that is known on the default settings.
const MEMORISED: &str = "01010010/10101101/00001001/01100010/10010111/00010100/11000110/11111010";

fn project(top: &str, keys: &str, endpoint: &Endpoint) -> Project {
    let suite = format!("{top}\ntasks: [{{game: life, {keys}}}]");
    Project::playing(&suite, endpoint, "")
}

/// The rows of the prompt's diagram, without their spaces.
fn pins_in(request: &Received) -> Vec<String> {
    let prompt = request.prompt();
    let is_row = |line: &&str| !line.is_empty() && line.chars().all(|mark| "01? ".contains(mark));
    let rows = prompt.lines().filter(is_row);
    rows.map(|row| row.replace(' ', "")).collect()
}

fn keeps_its_pins(episode: &Value) -> bool {
    let [pins, board] = ["start", "final"].map(|key| episode[key].as_str().unwrap().chars());
    (pins.zip(board)).all(|(pin, cell)| cell != '?' && (pin == '?' || pin == cell))
}

#[test]
fn a_memorised_board_is_illegal_and_the_controls_keep_the_pins() {
    let endpoint = Endpoint::replying(|_| format!("Answer: {MEMORISED}"));
    let project = project("models: [m]", "pinned_cells: 16, rounds: 4", &endpoint);
    project.run("suite.yaml --out run").exits(0);
    let scores = Vec::from_iter(project.rows("run").iter().map(|row| row["score"].as_f64()));
    assert!(
        scores[0] == Some(0.0) && scores[2] > Some(150.0),
        "{scores:?}"
    );
    for episode in project.episodes("run") {
        assert_eq!(episode["start"].as_str().unwrap().matches('?').count(), 48);
        assert_eq!(keeps_its_pins(&episode), episode["player"] != "m");
    }
    let rejection = &project.attempts("run")[0]["rejection"];
    assert_eq!(rejection["kind"], "illegal");
    assert!(
        rejection["message"]
            .as_str()
            .unwrap()
            .contains("of the pinned cells")
    );
    assert_eq!(project.rows("run")[0]["metrics"]["distinct"], 4.0);
    project.run("verify run").exits(0);
}

#[test]
fn every_prompt_shows_the_pins_of_its_case_and_the_page_does_too() {
    let endpoint = Endpoint::replying(|request| {
        let rows = pins_in(request).into_iter();
        json!({"board": Vec::from_iter(rows.map(|row| row.replace('?', "0")))}).to_string()
    });
    let keys =
        "rows: 5, cols: 6, pinned_cells: 9, rounds: 5, prompts: [life/default, life/simulate]";
    let project = project("models: [m]\ncontrols: []", keys, &endpoint);
    project.run("suite.yaml --out run").exits(0);
    let episodes = project.episodes("run");
    assert!(episodes.iter().all(keeps_its_pins));
    let shown = BTreeSet::from_iter(endpoint.requests().iter().map(pins_in));
    assert_eq!((endpoint.requests().len(), shown.len()), (10, 5));
    let pins = episodes[0]["start"].as_str().unwrap();
    assert!(
        project
            .read("run/report.html")
            .contains(&pins.replace('/', ""))
    );

    let honest = project.read("run/episodes.jsonl");
    project.write(
        "run/episodes.jsonl",
        honest.replace(pins, &pins.replacen('?', "1", 1)),
    );
    project.run("verify run").exits(1);
}

#[test]
fn a_percentile_is_among_the_boards_that_keep_the_same_pins() {
    let endpoint = Endpoint::replying(|_| String::new());
    // With one free cell there are at most two boards, so none can stand far from the middle.
    let project = project(
        "",
        "rows: 4, cols: 4, pinned_cells: 15, rounds: 30",
        &endpoint,
    );
    project.run("suite.yaml --out run").exits(0);
    for episode in project.episodes("run") {
        let percentile = episode["metrics"]["percentile"].as_f64().unwrap();
        let lowest = if episode["player"] == "engine" {
            50.0
        } else {
            22.0
        };
        assert!((lowest..78.0).contains(&percentile), "{episode}");
    }
}

#[test]
fn mistakes_with_pins_are_found_before_any_request() {
    let endpoint = Endpoint::replying(|_| String::new());
    for (keys, message) in [
        ("pinned_cells: 64", "0 to 63"),
        (
            "pinned_cells: 8, prompts: [mine.j2]",
            "does not show `pinned` or `pinned_board`",
        ),
    ] {
        let project = project("models: [m]", keys, &endpoint);
        project.write("mine.j2", "Give me {{ rows }} rows.");
        project.run("suite.yaml").exits(2).says(message);
    }
    assert_eq!(endpoint.requests().len(), 0);
}

#[test]
fn a_run_with_the_released_prompt_resumes_and_sends_the_same() {
    let endpoint = Endpoint::scripted(|request| match request.index {
        0 => Response::error(401, "Invalid API key"),
        _ => Response::reply(&format!("Answer: {MEMORISED}")),
    });
    let project = project("models: [m]\ncontrols: []", "rounds: 1", &endpoint);
    let today = std::fs::read_to_string(repository("prompts/life/default.j2")).unwrap();
    let (before, pinned) = today.split_once("{% if pinned %}").unwrap();
    let (_, after) = pinned.split_once("{% endif %}\n").unwrap();
    project.write("prompts/life/default.j2", format!("{before}{after}"));
    project.run("suite.yaml --out run").exits(3);
    std::fs::remove_file(project.path("prompts/life/default.j2")).unwrap();
    project.run("suite.yaml --out run --resume").exits(0);
    let requests = endpoint.requests();
    assert_eq!(requests[0].body, requests[1].body);
}

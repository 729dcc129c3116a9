//! The rows of one run against each other.

use serde_json::{Value, json};

use crate::gate_lab::{Lab, page_data, squeezed};

const BOTH: &str = "prompts: [chess/careless, chess/plain]";

/// A lab with the run `run`, in which `chess/plain` scores 90 and `chess/careless` 30.
fn played(suite: &str) -> Lab {
    let lab = Lab::with_positions(20, suite, BOTH);
    lab.run("lab.yaml --out run").exits(0);
    lab
}

fn pairs(lab: &Lab, arguments: &str, code: i32) -> Vec<String> {
    let compared = lab.run(&format!("compare {arguments} --json")).exits(code);
    let pair = |row: &Value| {
        let keys = ["base_player", "base_prompt", "player", "prompt", "verdict"];
        let words = keys.map(|key| row[key].as_str().unwrap_or("-"));
        words.join(" ").replace("chess/", "")
    };
    compared.json()["rows"]
        .as_array()
        .unwrap()
        .iter()
        .map(pair)
        .collect()
}

fn last_line(lab: &Lab, arguments: &str) -> String {
    let ran = lab.run(arguments).exits(0);
    ran.stdout.trim_end().lines().last().unwrap().to_owned()
}

#[test]
fn every_view_ends_with_the_winner() {
    let lab = Lab::with_positions(20, "controls: [random]", BOTH);
    let winner = "the winner is m chess/plain, which beat the other row.";
    lab.run("lab.yaml --out run").exits(0).says(winner);
    assert_eq!(
        last_line(&lab, "compare run --markdown pairs.md"),
        format!("tactics: {winner}")
    );
    assert!(lab.project.read("pairs.md").contains(winner));
    let page = page_data(&lab.project.read("run/report.html"));
    assert!(
        page["runs"][0]["view"]["tasks"][0]["conclusion"]
            .to_string()
            .contains(winner)
    );
    assert_eq!(pairs(&lab, "run", 0), ["m careless m plain improved"]);
}

#[test]
fn one_run_compares_every_pair_and_is_no_gate() {
    let lab = played("models: [m, n]");
    assert_eq!(
        pairs(&lab, "run --strict", 0),
        [
            "m careless m plain improved",
            "m careless n careless same",
            "m careless n plain improved",
            "m plain n careless regressed",
            "m plain n plain same",
            "n careless n plain improved",
        ]
    );
    assert_eq!(
        last_line(&lab, "compare run"),
        "tactics: m chess/plain and n chess/plain cannot be told apart; any difference is too \
         small to matter. m chess/plain beat the 2 other rows."
    );
}

#[test]
fn rows_that_cannot_be_told_apart_come_with_the_cases_that_would_tell() {
    let lab = Lab::new("", BOTH);
    lab.skill(4, 0);
    lab.run("lab.yaml --limit 20 --out few").exits(0);
    let conclusion = &lab.run("compare few --json").exits(0).json()["conclusions"][0];
    assert_eq!(
        json!([conclusion["winner"], conclusion["tied"]]),
        json!([null, ["m chess/plain", "m chess/careless"]])
    );
    let more = conclusion["more_cases"].as_u64().unwrap();
    assert!((40..200).contains(&more), "{more}");
    assert!(
        last_line(&lab, "compare few").ends_with(&format!("about {more} more cases would tell."))
    );
    lab.run("lab.yaml --out all")
        .exits(0)
        .says("the winner is m chess/plain");
}

#[test]
fn many_pairs_and_the_legend_are_printed_only_with_details() {
    let lab = Lab::new("models: [m, n, o]", BOTH);
    let model = lab.project.read("models/m.toml");
    lab.project.write("models/o.toml", model);
    let summary = lab.run("lab.yaml --limit 4 --out run").exits(0).stdout;
    assert!(!summary.contains("What the columns mean"));
    let brief = lab.run("compare run").exits(0).says("all 15 verdicts");
    assert!(!brief.stdout.contains(" against "));
    let whole = lab.run("compare run --details").exits(0).says(" against ");
    assert_eq!(brief.stdout.lines().last(), whole.stdout.lines().last());
}

#[test]
fn flags_choose_a_pair_within_a_run() {
    let lab = Lab::with_positions(30, "models: [m, n]\ncontrols: [engine]", BOTH);
    lab.skill(8, 0);
    lab.run("lab.yaml --out run").exits(0);
    let one = "run --base-player n --base-prompt chess/plain --player m --prompt careless";
    assert_eq!(pairs(&lab, one, 0), ["n plain m careless regressed"]);
    assert_eq!(
        pairs(&lab, "run --base-prompt careless --prompt plain", 0),
        ["m careless m plain improved", "n careless n plain improved"]
    );
    // Six changed cases are too few for the test of every pair.
    let close = "run --base-player engine --player n --prompt plain";
    assert_eq!(pairs(&lab, close, 0), ["engine - n plain inconclusive"]);
    assert_eq!(pairs(&lab, "run --reference 'n plain'", 0).len(), 3);
    lab.run("compare run --player typo")
        .exits(2)
        .says("m chess/careless");
}

#[test]
fn flags_choose_a_pair_between_two_runs() {
    let lab = played("models: [m, n]\ncontrols: [engine]");
    lab.run("accept run --baseline base.json").exits(0);
    for base in ["run", "base.json"] {
        let one = "--base-player n --base-prompt plain --player m --prompt careless";
        assert_eq!(
            pairs(&lab, &format!("{base} run {one}"), 1),
            ["n plain m careless regressed"]
        );
        let same = format!("{base} run --player n --prompt plain");
        assert_eq!(pairs(&lab, &same, 0), ["n plain n plain same"]);
        lab.run(&format!("compare {base} run --base-prompt typo"))
            .exits(2)
            .says("BASE has");
    }
}

#[test]
fn a_summary_compares_with_the_reference() {
    let lab = Lab::with_positions(10, "", BOTH);
    lab.run("lab.yaml --reference typo")
        .exits(2)
        .says("m chess/plain");
    assert_eq!(lab.endpoint.requests().len(), 0);
    let summary = squeezed(&lab.run("lab.yaml --reference chess/plain").exits(0).stdout);
    for part in ["against m chess/plain difference", "m chess/careless -60.0"] {
        assert!(summary.contains(part), "{summary}");
    }
}

#[test]
fn a_race_names_the_winner_and_its_stopped_rows_are_not_ranked() {
    let lab = played("");
    lab.run("lab.yaml --race --order-seed 1 --out raced")
        .exits(0);
    assert_eq!(lab.project.rows("raced")[0]["stopped"], "beaten");
    assert!(last_line(&lab, "compare raced").contains("the winner is m chess/plain"));
    lab.run("compare raced")
        .says("chess/careless stopped early (beaten)");

    let board = lab
        .run("report raced --json")
        .exits(0)
        .says("stopped early (beaten)")
        .json();
    assert_eq!(board["tables"], json!([]));
    let board = lab.run("report run raced --json").exits(0).json();
    let whole = &lab.project.json("run/run.json")["id"];
    let rows = board["tables"][0]["rows"].as_array().unwrap();
    assert!(rows.len() == 2 && rows.iter().all(|row| row["run"] == *whole));
}

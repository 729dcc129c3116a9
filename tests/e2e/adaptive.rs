//! `adaptive: true`: puzzles at a model's own level, and the verdicts on its figures.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::batch_service::BatchService;
use crate::support::{Endpoint, Project, Received, Response, repository};

const SUITE: &str = "\
models: [m]
controls: [random, engine]
tasks: [{id: rated, game: chess, positions: {file: puzzles.csv, adaptive: true, sample: 14}}]
";

/// Mates in one, rated from 600 to 2380. The number of a puzzle's move is its rating.
fn puzzle_file() -> String {
    let row = |rating: u32| {
        let fen = format!("6k1/5ppp/8/8/8/8/8/R3K3 b - - 0 {}", rating - 1);
        format!("p{rating},{fen},g8h8 a1a8,{rating},80,90,100,mate,,\n")
    };
    (600..2400).step_by(20).map(row).collect()
}

/// Solves the puzzles that are rated below the number in its model's id.
fn solve(request: &Received) -> String {
    let strength: u32 = request.body["model"].as_str().unwrap().parse().unwrap();
    let rating = request.prompt();
    let rating: u32 = rating.split_whitespace().last().unwrap().parse().unwrap();
    let played = if rating < strength { "a1a8" } else { "a1a2" };
    format!("Move: {played}")
}

fn add_model(project: &Project, name: &str, endpoint: &Endpoint, strength: u32) {
    let url = endpoint.url();
    let toml = format!("model = \"{strength}\"\nbase_url = \"{url}\"\nretries = 0\n");
    project.write(&format!("models/{name}.toml"), toml);
}

fn project(endpoint: &Endpoint) -> Project {
    let project = Project::new();
    let prompt = "{% block user %}{{ fen }}{% endblock %}";
    project.write("suite.yaml", SUITE);
    project.write("puzzles.csv", puzzle_file());
    project.write("prompts/chess/default.j2", prompt);
    add_model(&project, "m", endpoint, 1900);
    project
}

fn metric(row: &Value, name: &str) -> f64 {
    row["metrics"][name].as_f64().unwrap()
}

#[test]
fn concurrency_faults_trials_and_rescoring_change_no_puzzle() {
    let is_failing = Arc::new(AtomicBool::new(false));
    let fails = Arc::clone(&is_failing);
    let endpoint = Endpoint::scripted(move |request| {
        if fails.load(Ordering::Relaxed) && request.index % 5 == 4 {
            Response::error(400, "refused")
        } else {
            Response::reply(&solve(request))
        }
    });
    let project = project(&endpoint);
    let whole = project.run("suite.yaml --concurrency 1 --out one").exits(0);
    whole.says("puzzle_rating").says("1900-1999").says("fitted");
    let row = &project.rows("one")[0];
    assert!(
        (metric(row, "puzzle_rating") - 1900.0).abs() < 150.0,
        "{row}"
    );
    assert_eq!(row["episodes"], 14);

    project.run("suite.yaml --limit 3 --out many").exits(0);
    is_failing.store(true, Ordering::Relaxed);
    project.run("suite.yaml --out many --resume").exits(3);
    project.run("verify many").exits(0);
    is_failing.store(false, Ordering::Relaxed);
    project.run("suite.yaml --out many --resume").exits(0);
    project.run("rescore one --out rescored").exits(0);
    for run in ["many", "rescored"] {
        project.run(&format!("verify {run}")).exits(0);
        assert_eq!(project.transcripts(run), project.transcripts("one"));
        assert_eq!(project.rows(run)[0]["levels"], row["levels"]);
    }
}

#[test]
fn batches_play_every_wave() {
    let service = BatchService::replying(solve);
    let project = project(&service.endpoint);
    project
        .run("suite.yaml --limit 6 --batch --out out")
        .exits(0);
    assert_eq!(project.rows("out")[0]["episodes"], 6);
}

#[test]
fn greedy_sees_one_move_ahead_and_that_is_its_horizon() {
    let project = Project::new();
    let positions = "{set: mates, categories: [mate-1, mate-2], adaptive: true, sample: 12}";
    let task = format!("{{game: chess, positions: {positions}, expect: {{horizon: {{min: 1}}}}}}");
    let suite = format!("controls: [random, greedy, engine]\ntasks: [{task}]");
    project.write("suite.yaml", suite);
    project.run("suite.yaml --out out").exits(0).says("horizon");
    project.run("verify out").exits(0);
    let rows = project.rows("out");
    let [random, greedy, engine] = [0, 1, 2].map(|row| metric(&rows[row], "horizon"));
    assert!(random < 1.0 && (1.0..2.0).contains(&greedy) && engine > 2.0);
    assert!(metric(&rows[1], "horizon_low") < greedy && greedy < metric(&rows[1], "horizon_high"));

    // Another puzzle of the same depth might be one that the player happens to solve.
    let id = project.episodes("out")[0]["case"].to_string();
    let other = format!("{}99\"", id.trim_end_matches('"'));
    for file in ["out/episodes.jsonl", "out/run.json"] {
        project.write(file, project.read(file).replace(&id, &other));
    }
    let swapped = project.run("verify out").exits(1);
    swapped.says("its cases are not those of its task");
}

#[test]
fn the_forecast_allows_for_only_the_deepest_puzzles() {
    let endpoint = Endpoint::replying(solve);
    let project = project(&endpoint);
    let positions = "{set: mates, categories: [mate-1, mate-3], adaptive: true, sample: 5000}";
    let suite =
        format!("models: [m]\nattempts: 1\ntasks: [{{game: chess, positions: {positions}}}]");
    project.write("suite.yaml", suite);
    let checked = project.run("check suite.yaml --json").exits(0).json();
    let row = &checked["rows"][0];
    assert_eq!([&row["requests"], &row["most_requests"]], [10_000, 15_000]);
}

#[test]
fn what_cannot_adapt_is_refused_before_any_request() {
    let endpoint = Endpoint::replying(solve);
    let project = project(&endpoint);
    let sharded = project.run("suite.yaml --shard 1/2").exits(2);
    sharded.says("cannot be split into shards");
    for (was, is, problem) in [
        ("file: puzzles.csv", "set: core", "no depths or ratings"),
        (
            "chess, positions: {file: puzzles.csv",
            "gomoku, positions: {set: tactics",
            "no depths or ratings",
        ),
        ("file: puzzles.csv", "set: core", "the set `mates`"),
        (
            "chess, positions: {file: puzzles.csv",
            "gomoku, positions: {set: tactics",
            "the set `wins`",
        ),
        ("sample: 14", "sample: 91", "more than the 90 rated puzzles"),
        ("sample: 14", "sample: 5001", "5000"),
        ("sample: 14", "ids: [p600]", "picks its own puzzles"),
        ("id: rated", "repeats: 2", "plays each puzzle once"),
        ("id: rated", "gate: {detect: 10}", "cannot stop early"),
    ] {
        project.write("suite.yaml", SUITE.replace(was, is));
        project.run("suite.yaml").exits(2).says(problem);
    }
    assert!(endpoint.requests().is_empty());
}

/// The metric and the verdict of each model's entry in a list of `compare --json`.
fn verdicts(entries: &Value) -> Value {
    let entries = entries.as_array().unwrap().iter();
    let of_models =
        entries.filter(|entry| entry["player"] != "random" && entry["player"] != "engine");
    of_models
        .map(|entry| json!([entry["metric"], entry["verdict"]]))
        .collect()
}

#[test]
fn the_gate_judges_the_rating_and_not_the_steered_score() {
    let endpoint = Endpoint::replying(solve);
    let project = project(&endpoint);
    project.write("suite.yaml", format!("baseline: baseline.json\n{SUITE}"));
    project.run("suite.yaml --no-baseline --out base").exits(0);
    project.run("accept base").exits(0);
    project
        .run("suite.yaml --strict --out again")
        .exits(0)
        .says("same");

    project.run("suite.yaml --limit 3 --out trial").exits(0);
    let trial = project.run("compare base trial --json").exits(0).json();
    for row in trial["rows"].as_array().unwrap() {
        assert_eq!(row["difference"], 0.0);
    }

    add_model(&project, "m", &endpoint, 1000);
    let gated = project.run("suite.yaml --out worse").exits(1);
    gated.says("puzzle_rating").says("regressed");
    let compared = project.run("compare worse base --json").exits(0).json();
    assert_eq!(
        verdicts(&compared["rows"]),
        json!([["puzzle_rating", "improved"]])
    );

    let fixed = SUITE.replace("adaptive: true, sample: 14", "sample: 90");
    project.write("suite.yaml", format!("baseline: baseline.json\n{fixed}"));
    project
        .run("suite.yaml --out fixed")
        .exits(2)
        .says("`adaptive`");
}

#[test]
fn compare_tests_the_ranks_by_overall_score() {
    let endpoint = Endpoint::replying(solve);
    let project = project(&endpoint);
    add_model(&project, "weak", &endpoint, 1000);
    let fixed = "{id: fixed, game: chess, positions: {file: puzzles.csv, sample: 10}}";
    let suite = SUITE.replace("tasks: [", &format!("tasks: [{fixed}, "));
    project.write("suite.yaml", suite);
    project
        .run("suite.yaml --model weak --model m --out both")
        .exits(0);
    let pairs = project.run("compare both --json").exits(0).json();
    assert_eq!(
        verdicts(&pairs["overall"]),
        json!([["overall", "improved"]])
    );
    let rated = pairs["conclusions"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["task"] == "rated");
    assert_eq!(rated.unwrap()["winner"], "m");
    let scores = &project.json("both/run.json")["overall"];
    for (place, side) in [(0, "new"), (1, "base")] {
        let tested = pairs["overall"][0][side].as_f64().unwrap();
        assert!((tested - scores[place]["score"].as_f64().unwrap()).abs() < 1e-6);
    }
    project.run("compare both").exits(0).says("overall");
    let alone = project.run("compare both both --base-player weak --player m --json");
    assert_eq!(
        verdicts(&alone.exits(0).json()["overall"]),
        verdicts(&pairs["overall"])
    );

    project.run("suite.yaml --model weak --out weak").exits(0);
    project.run("suite.yaml --model m --out strong").exits(0);
    let runs = project.run("compare strong weak --json").exits(1).json();
    assert_eq!(
        verdicts(&runs["overall"]),
        json!([["overall", "regressed"]])
    );
}

#[test]
fn a_stored_adaptive_run_verifies_and_matches_its_baseline() {
    let project = Project::new();
    let stored = repository("tests/fixtures/adaptive");
    let stored = stored.display();
    project.run(&format!("verify {stored}")).exits(0);
    let compared = project.run(&format!("compare {stored}/baseline.json {stored} --json"));
    assert_eq!(
        verdicts(&compared.exits(0).json()["rows"]),
        json!([["horizon", "same"], ["puzzle_rating", "same"]])
    );
}

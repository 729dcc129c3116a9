//! `opponent: ladder` and `evalrun calibrate`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

use crate::running::timeless_rows;
use crate::support::batch_service::BatchService;
use crate::support::scripts::scrambled;
use crate::support::{Endpoint, Project, Received, Response, repository};

/// Small and short, since the first waves meet strong rungs.
const SUITE: &str = "\
models: [m]
controls: [random]
tasks: [{id: climb, game: gomoku, opponent: ladder, size: 7, max_moves: 12, rounds: 12}]
";
const PROMPT: &str = "{% block user %}{{ legal_moves | join(' ') }}{% endblock %}";

fn any_legal_point(request: &Received) -> String {
    let prompt = request.prompt();
    let legal: Vec<&str> = prompt.split_whitespace().collect();
    format!("Move: {}", legal[scrambled(&prompt) as usize % legal.len()])
}

fn project(endpoint: &Endpoint) -> Project {
    let project = Project::playing(SUITE, endpoint, "retries = 0");
    project.write("prompts/gomoku/default.j2", PROMPT);
    project
}

/// A row's `rating_low`, `rating` and `rating_high`.
pub fn rating_of(row: &Value) -> [f64; 3] {
    ["rating_low", "rating", "rating_high"].map(|name| row["metrics"][name].as_f64().unwrap())
}

#[test]
fn concurrency_faults_trials_and_rescoring_change_no_rung() {
    let is_failing = Arc::new(AtomicBool::new(false));
    let fails = Arc::clone(&is_failing);
    let endpoint = Endpoint::scripted(move |request| {
        if fails.load(Ordering::Relaxed) && request.index % 30 == 29 {
            Response::error(400, "refused")
        } else {
            Response::reply(&any_legal_point(request))
        }
    });
    let project = project(&endpoint);
    (project.run("suite.yaml --concurrency 1 --out one").exits(0))
        .says("this ladder's own Elo scale")
        .says("ratings are rough");
    let [low, rating, high] = rating_of(&project.rows("one")[0]);
    assert!(low < rating && rating < high);
    assert!(
        project.rows("one")[0]["opponents"]
            .as_array()
            .unwrap()
            .len()
            > 2
    );

    project
        .run("suite.yaml --concurrency 64 --limit 1 --out many")
        .exits(0);
    is_failing.store(true, Ordering::Relaxed);
    project
        .run("suite.yaml --concurrency 64 --out many --resume")
        .exits(3);
    project.run("verify many").exits(0);
    is_failing.store(false, Ordering::Relaxed);
    project
        .run("suite.yaml --concurrency 64 --out many --resume")
        .exits(0);
    project.run("rescore one --out rescored").exits(0);
    let rated = |run| Vec::from_iter(project.rows(run).iter().map(rating_of));
    for run in ["many", "rescored"] {
        project.run(&format!("verify {run}")).exits(0);
        assert_eq!(
            project.transcripts(run),
            project.transcripts("one"),
            "{run}"
        );
        assert_eq!(rated(run), rated("one"), "{run}");
    }
    assert_eq!(
        timeless_rows(&project, "rescored"),
        timeless_rows(&project, "one")
    );
}

#[test]
fn batches_play_every_wave() {
    let service = BatchService::replying(any_legal_point);
    let project = project(&service.endpoint);
    project
        .run("suite.yaml --rounds 6 --batch --out out")
        .exits(0);
    project.run("verify out").exits(0);
    assert_eq!(project.rows("out")[0]["episodes"], 6);
}

#[test]
fn verify_finds_a_rung_that_the_ladder_would_not_pick() {
    let mute = Endpoint::replying(|_| "I pass.".to_owned());
    let project = project(&mute);
    (project.run("suite.yaml --rounds 2 --out out").exits(0)).says("it lost every game");
    let met = format!("\"opponent\":{}", project.episodes("out")[0]["opponent"]);
    let edited = project
        .read("out/episodes.jsonl")
        .replace(&met, "\"opponent\":\"random\"");
    project.write("out/episodes.jsonl", edited);
    let rerated = project.run("verify out").exits(1);
    rerated.says("the ladder picks");
}

#[test]
fn a_ladder_is_gated_by_its_rating_which_can_be_bounded_too() {
    let endpoint = Endpoint::replying(any_legal_point);
    let project = project(&endpoint);
    project.run("suite.yaml --out base").exits(0);
    let mute = Endpoint::replying(|_| "I pass.".to_owned());
    project.model("m", &mute.url(), "");
    let gated = project.run("suite.yaml --baseline base --out new").exits(1);
    gated.says("regressed: rating went from");
    let compared = project.run("compare base new --json").exits(1).json();
    let [before, after] = ["base", "new"].map(|run| rating_of(&project.rows(run)[0])[1]);
    assert_eq!(compared["rows"][0]["difference"], after - before);
    assert_eq!(compared["rows"][1]["verdict"], "same");

    // A baseline of an earlier release has a ladder's cases, and not its rating.
    project.run("accept base --out old.json").exits(0);
    let mut old = project.json("old.json");
    for row in old["rows"].as_array_mut().unwrap() {
        row.as_object_mut().unwrap().remove("estimate");
    }
    project.write("old.json", old.to_string());
    let unjudged = project.run("compare old.json new").exits(2);
    unjudged.says("has no ratings for the ladder climb");

    project.write(
        "suite.yaml",
        SUITE.replace("rounds: 12", "rounds: 2, expect: {rating: {min: 5000}}"),
    );
    project.run("suite.yaml --out bounded").exits(1);
}

#[test]
fn what_cannot_work_is_refused_before_any_request() {
    let endpoint = Endpoint::replying(any_legal_point);
    let project = project(&endpoint);
    (project.run("suite.yaml --shard 1/2 --out out").exits(2)).says("cannot be split into shards");
    assert!(endpoint.requests().is_empty() && !project.path("out").exists());
    project
        .run("play gomoku --opponent ladder")
        .exits(2)
        .says("no single opponent");
    for (flags, problem) in [
        ("easy", "at least two"),
        ("easy,easy+200%random", "not the name of a rung"),
        ("random,eazy", "eazy"),
    ] {
        (project
            .run(&format!("calibrate gomoku --rounds 2 --rungs {flags}"))
            .exits(2))
        .says(problem);
    }
}

#[test]
fn calibration_repeats_and_orders_weakened_levels() {
    let project = Project::new();
    let command = "calibrate gomoku --rounds 12 --rungs easy+60%random,easy+30%random,easy --json";
    let measured = project.run(command).exits(0).json();
    let ratings = [0, 1, 2].map(|place| measured[place]["rating"].as_i64().unwrap());
    assert!(
        ratings[0] == 0 && ratings.is_sorted() && ratings[2] > 200,
        "{ratings:?}"
    );
    assert_eq!(project.run(command).exits(0).json(), measured);
}

#[test]
fn calibration_plays_the_top_rounds_whether_they_are_more_or_fewer() {
    for (rounds, top) in [(2, 6), (6, 2)] {
        let rungs = "random,easy+60%random,easy";
        let flags = format!("--rounds {rounds} --top 1 --top-rounds {top} --rungs {rungs} --json");
        let ran = Project::new().run(&format!("calibrate gomoku {flags}"));
        let measured = ran.exits(0).json();
        assert_eq!(measured[1]["games"], rounds);
        assert_eq!(measured[2]["games"], top);
    }
}

#[test]
#[ignore = "needs Stockfish"]
fn the_chess_ladder_rates_greedy_above_random() {
    let project = Project::new();
    let suite = "controls: [random, greedy]\ntasks: [{game: chess, opponent: ladder, rounds: 24}]";
    project
        .write("suite.yaml", suite)
        .run("suite.yaml --out out")
        .exits(0);
    project.run("verify out").exits(0);
    let [random, greedy] = [0, 1].map(|row| rating_of(&project.rows("out")[row])[1]);
    assert!(
        random.abs() <= 200.0 && greedy > random,
        "{random} {greedy}"
    );
}

#[test]
fn a_stored_ladder_opens_and_verifies() {
    let (project, run) = (Project::new(), repository("tests/fixtures/ladder"));
    project.run(&format!("verify '{}'", run.display())).exits(0);
    let run = evalrun::results::Run::read(run).unwrap();
    assert!(run.suite.tasks[0].is_ladder() && run.rows[0].value("rating").is_some());
}

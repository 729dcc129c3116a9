//! `opponent: round-robin`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::running::timeless_rows;
use crate::support::scripts::scrambled;
use crate::support::{Endpoint, Project, Received, Response, repository};

const TASK: &str =
    "{id: all, game: gomoku, opponent: round-robin, size: 6, rounds: 4, attempts: 2}";
/// Short games of chess, whose judge needs no search to explain a forfeit.
const SHORT_TASK: &str =
    "{id: all, game: chess, opponent: round-robin, rounds: 4, attempts: 2, max_moves: 4}";

/// `sure` never errs, `shaky` now and then names a point that is taken, and `mute` names none.
fn reply(request: &Received) -> String {
    let (model, prompt) = (request.body["model"].as_str().unwrap(), request.prompt());
    let legal: Vec<&str> = prompt.lines().next().unwrap().split(' ').collect();
    match (model, scrambled((model, &prompt)) as usize) {
        ("mute", _) => "I pass.".to_owned(),
        ("shaky", number) if number % 4 == 0 => "Move: 99,99".to_owned(),
        (_, number) => format!("Move: {}", legal[number / 4 % legal.len()]),
    }
}

/// A project whose three models play with a prompt that lists the legal moves.
fn project(endpoint: &Endpoint, tasks: &str) -> Project {
    let project = Project::new();
    let suite = format!("models: [sure, shaky, mute]\ncontrols: [random]\ntasks: [{tasks}]");
    let prompt = |moves| format!("{{% block user %}}{{{{ {moves} | join(' ') }}}}{{% endblock %}}");
    (project.write("s.yaml", suite))
        .write("prompts/gomoku/default.j2", prompt("legal_moves"))
        .write("prompts/chess/default.j2", prompt("legal_uci"));
    for (name, price) in [("sure", 1), ("shaky", 100), ("mute", 10_000)] {
        let price = format!("price = {{ input = {price}, output = 0 }}\nretries = 0");
        project.model(name, &endpoint.url(), &price);
    }
    project
}

fn requests_of(endpoint: &Endpoint, model: &Value) -> usize {
    let requests = endpoint.requests();
    requests
        .iter()
        .filter(|it| it.body["model"] == *model)
        .count()
}

#[test]
fn each_pair_plays_once_with_both_colours_and_each_model_has_a_row() {
    let endpoint = Endpoint::replying(reply);
    let project = project(&endpoint, TASK);
    let checked = project.run("check s.yaml --json").exits(0).json();
    assert_eq!(
        (&checked["episodes"], &checked["requests"]),
        (&json!(12), &json!(12 * 24))
    );
    project
        .run("s.yaml --out out")
        .exits(0)
        .says("W-D-L against")
        .says("4-0-0");
    project.run("verify out").exits(0);

    let episodes = project.episodes("out");
    let key = |it: &Value| ["player", "opponent", "case", "color"].map(|key| it[key].to_string());
    assert_eq!(
        (
            episodes.len(),
            BTreeSet::from_iter(episodes.iter().map(key)).len()
        ),
        (12, 12)
    );
    assert!(
        episodes
            .iter()
            .all(|it| it["player"].as_str() < it["opponent"].as_str())
    );
    assert_eq!(project.attempts("out").len(), endpoint.requests().len());

    let rows = project.rows("out");
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| &row["player"])),
        ["sure", "shaky", "mute"]
    );
    for row in &rows {
        assert_eq!((&row["episodes"], &row["planned"]), (&json!(8), &json!(8)));
        assert_eq!(
            row["usage"]["requests"],
            requests_of(&endpoint, &row["player"])
        );
    }
    let usage = &project.json("out/run.json")["usage"];
    assert_eq!(usage["requests"], endpoint.requests().len());
    let metric = |name| {
        Vec::from_iter(
            rows.iter()
                .map(|row| row["metrics"][name].as_f64().unwrap()),
        )
    };
    let [forfeits, legal] = ["forfeit_rate", "legal_rate"].map(metric);
    assert_eq!(
        [forfeits[0], legal[0], forfeits[2], legal[2]],
        [0.0, 1.0, 1.0, 0.0]
    );
    assert!(0.0 < legal[1] && legal[1] < 1.0);
    let [won, lost] = [&rows[0]["opponents"][1], &rows[1]["opponents"][1]];
    assert_eq!(
        (&won["opponent"], &lost["opponent"]),
        (&json!("shaky"), &json!("sure"))
    );
    assert_eq!(
        (&won["wins"], &won["draws"]),
        (&lost["losses"], &lost["draws"])
    );

    let board = project.run("report out --json").exits(0).json();
    let rated = board["ratings"][0]["rows"].as_array().unwrap();
    assert_eq!(
        (rated.len(), &rated[2]["player"], &rated[2]["cases"]),
        (3, &json!("mute"), &json!(4))
    );
}

#[test]
fn shards_a_budget_and_a_rescore_give_the_same_games_and_buy_no_reply_twice() {
    let endpoint = Endpoint::replying(reply);
    let task = SHORT_TASK.replace("rounds: 4", "rounds: 2");
    let project = project(&endpoint, &format!("{task}, {{game: life, rounds: 1}}"));
    project.run("s.yaml --out whole").exits(0);
    let requests = endpoint.requests().len();
    for index in 1..=2 {
        project
            .run(&format!("s.yaml --shard {index}/2 --out {index}"))
            .exits(0);
    }
    project.run("merge 1 2 --out merged").exits(0);
    let suite = project.read("s.yaml");
    project.write(
        "short.yaml",
        format!("name: s\nbudget: {{requests: 14}}\n{suite}"),
    );
    project.run("short.yaml --out resumed").exits(3);
    project.run("verify resumed").exits(0);
    let spent = project.json("resumed/run.json")["usage"]["requests"].clone();
    assert_eq!(spent, endpoint.requests().len() - 2 * requests);
    project.run("s.yaml --out resumed --resume").exits(0);
    project.run("rescore whole --out rescored").exits(0);
    project
        .run("rescore whole --suite s.yaml --out by-suite")
        .exits(0);
    assert_eq!(endpoint.requests().len(), 3 * requests);
    for run in ["merged", "resumed", "rescored", "by-suite"] {
        project.run(&format!("verify {run}")).exits(0);
        assert_eq!(
            project.transcripts(run),
            project.transcripts("whole"),
            "{run}"
        );
        assert_eq!(
            timeless_rows(&project, run),
            timeless_rows(&project, "whole"),
            "{run}"
        );
    }
}

#[test]
fn a_trial_forecasts_both_sides_and_is_extended() {
    let endpoint = Endpoint::replying(reply);
    let project = project(&endpoint, SHORT_TASK);
    project.run("s.yaml --limit 1 --out out").exits(0);
    project.run("s.yaml --out out --resume").exits(0);
    assert_eq!(project.attempts("out").len(), endpoint.requests().len());
    let paid = project.json("out/run.json")["usage"]["usd"]
        .as_f64()
        .unwrap();
    let checked = project
        .run("check s.yaml --from out --json")
        .exits(0)
        .json();
    let likely = checked["forecast"]["usd"]["likely"].as_f64().unwrap();
    assert!((likely / paid - 1.0).abs() < 0.01, "{likely} for {paid}");
}

#[test]
fn a_fault_counts_in_both_rows_of_its_pair() {
    let endpoint = Endpoint::scripted(|request| {
        if request.body["model"] == "shaky" {
            Response::error(401, "no such key")
        } else {
            Response::reply(&reply(request))
        }
    });
    let project = project(&endpoint, SHORT_TASK);
    project.run("s.yaml --out out").exits(3);
    project.run("verify out").exits(0);
    let count = |key| {
        Vec::from_iter(
            project
                .rows("out")
                .iter()
                .map(|row| row[key].as_u64().unwrap()),
        )
    };
    let faults = count("faults");
    assert!(
        faults[1] > 0 && faults[0] + faults[2] == faults[1],
        "{faults:?}"
    );
    assert_eq!(count("episodes")[0], 4);
}

#[test]
fn verify_finds_a_changed_result_or_opponent() {
    let endpoint = Endpoint::replying(reply);
    let project = project(&endpoint, SHORT_TASK);
    project.run("s.yaml --out out").exits(0);
    let lines = project.read("out/episodes.jsonl");
    for (from, to, problem) in [
        (
            r#""opponent_result":{"score":100.0"#,
            r#""opponent_result":{"score":0.0"#,
            "opponent_result.score",
        ),
        (
            r#""opponent":"shaky""#,
            r#""opponent":"sure""#,
            "its opponent is not",
        ),
    ] {
        project.write("out/episodes.jsonl", lines.replacen(from, to, 1));
        project.run("verify out").exits(1).says(problem);
    }
}

#[test]
fn it_needs_two_models_and_one_prompt() {
    let endpoint = Endpoint::replying(reply);
    let project = project(&endpoint, TASK);
    project.write(
        "prompts/gomoku/same.j2",
        project.read("prompts/gomoku/default.j2"),
    );
    (project.run("s.yaml --model sure").exits(2))
        .says("at least two models, and the run has 1 model");
    (project
        .run("s.yaml --prompt gomoku/default --prompt gomoku/same")
        .exits(2))
    .says("one prompt");
    project
        .run("play s.yaml")
        .exits(2)
        .says("no single opponent");
    assert!(endpoint.requests().is_empty());
}

#[test]
#[ignore = "needs Stockfish"]
fn an_engine_grades_both_sides_in_chess() {
    let endpoint = Endpoint::replying(reply);
    let task =
        "{game: chess, opponent: round-robin, rounds: 2, max_moves: 8, engine: {nodes: 2000}}";
    let project = project(&endpoint, task);
    project
        .run("s.yaml --model sure --model shaky --out out")
        .exits(0);
    project.run("verify out").exits(0);
    for row in project.rows("out") {
        assert!(row["metrics"]["centipawn_loss"].as_f64().unwrap() > 0.0);
    }
    project
        .run("chess pgn out")
        .exits(0)
        .says("[Black \"sure\"]");
}

#[test]
fn a_stored_round_robin_opens_and_verifies() {
    let (project, run) = (Project::new(), repository("tests/fixtures/round-robin"));
    project.run(&format!("verify '{}'", run.display())).exits(0);
    let run = evalrun::results::Run::read(run).unwrap();
    assert!(run.rows.len() == 3 && run.rows.iter().all(|row| row.opponents.len() == 2));
}

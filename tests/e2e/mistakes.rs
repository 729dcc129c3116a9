//! Why a model fails: an episode's feedback, a row's mistakes, and the views that show them.

use std::collections::HashMap;
use std::process::Command;

use serde_json::{Value, json};

use crate::chess::{play, position_in, project, row};
use crate::support::scripts::life_suite;
use crate::support::{Endpoint, Project, Ran, Received, repository};

/// Plays the best move of `core`, but the worst where `is_weak` says so of a position's id.
fn core_player(is_weak: fn(&str) -> bool) -> impl Fn(&Received) -> String {
    let set = std::fs::read(repository("suites/positions/core.json")).unwrap();
    let set: Value = serde_json::from_slice(&set).unwrap();
    let mut answers = HashMap::new();
    for position in set["positions"].as_array().unwrap() {
        let mut moves = position["key"].as_object().unwrap().keys();
        let best = moves.next().unwrap();
        let is_weak = is_weak(position["id"].as_str().unwrap());
        let chosen = moves.next_back().filter(|_| is_weak).unwrap_or(best);
        let fen: Vec<&str> = position["fen"].as_str().unwrap().split(' ').collect();
        answers.insert(fen[..2].join(" "), format!("Move: {chosen}"));
    }
    move |request| answers[&position_in(request)].clone()
}

fn lost_points(row: &Value) -> f64 {
    let mistakes = row["mistakes"].as_object().unwrap().values();
    mistakes.map(|it| it["points"].as_f64().unwrap()).sum()
}

/// The text with its lines joined and its spaces single.
fn words(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn a_planted_weakness_shows_in_the_summary_and_the_points_add_up() {
    let endpoint = Endpoint::replying(core_player(|id| id.starts_with("defense")));
    let suite = "models: [m]\ncontrols: []\ntasks: [{game: chess, positions: {sample: 24}}]";
    let project = Project::playing(suite, &endpoint, "");
    let summary = words(&project.run("suite.yaml --out out").exits(0).stdout);
    assert!(
        summary.contains("weakest in category and score m defense 0.0"),
        "{summary}"
    );
    assert!(
        summary.contains("points lost to") && !summary.contains("cbi"),
        "{summary}"
    );

    let model = row(&project, "m");
    assert!((model["score"].as_f64().unwrap() + lost_points(&model) - 100.0).abs() < 1e-9);
    for episode in project.episodes("out") {
        let has_lost = episode["categories"][0] == "defense";
        assert_eq!(episode["feedback"].is_object(), has_lost, "{episode}");
    }

    project.run("verify out").exits(0);
    for (file, from, to, field) in [
        (
            "episodes.jsonl",
            "\"text\":\"",
            "\"text\":\"Not ",
            "feedback.text",
        ),
        (
            "run.json",
            "\"category\": \"defense",
            "\"category\": \"mate",
            "weakest_categories",
        ),
    ] {
        let path = format!("out/{file}");
        let sound = project.read(&path);
        project.write(&path, sound.replacen(from, to, 1));
        project.run("verify out").exits(1).says(field);
        project.write(&path, sound);
    }
}

#[test]
fn two_rows_and_a_baseline_show_which_kinds_changed() {
    let endpoints = ["Move: Ke2", "Move: Nf3"].map(|it| Endpoint::replying(move |_| it.to_owned()));
    let project = project("positions: {file: set.epd}, attempts: 1");
    let line = |place: usize| {
        let (file, pawn) = (place % 4, ["PP6", "P7", "1P6"][place / 4]);
        let king = ["k7", "1k6", "2k5", "3k4"][file];
        format!("{king}/8/8/8/8/8/{pawn}/4K3 w - - bm Kf2; id \"p{place}\";\n")
    };
    project.write("set.epd", String::from_iter((0..12).map(line)));
    project.model("weak", &endpoints[0].url(), "");
    project.model("wild", &endpoints[1].url(), "");
    let shift = "the points lost to illegal rose from 0.0 to 100.0, those to weaker_move fell from 100.0 to 0.0";
    let both = project.run("suite.yaml --model weak --model wild --out both");
    assert!(words(&both.exits(0).stdout).contains(shift));
    assert!(words(&project.run("compare both").exits(0).stdout).contains(shift));

    project.run("suite.yaml --model weak --out before").exits(0);
    project.run("accept before --out baseline.json").exits(0);
    let gated = project.run("suite.yaml --model wild --baseline baseline.json --out now");
    assert!(words(&gated.stdout).contains(shift), "{}", gated.all());
    let stored = &project.json("now/run.json")["gate"]["rows"][0]["mistakes"][0];
    assert!(
        stored["kind"] == "illegal" && stored["significant"] == true,
        "{stored}"
    );
}

#[test]
fn the_reason_of_an_illegal_move_is_in_its_feedback_and_not_in_the_retry() {
    let project = project("positions: {file: one.epd}");
    project.write("one.epd", "4r1k1/8/8/8/8/8/4N3/4K3 w - - bm Kd2;");
    let endpoint = play(&project, |_| "Move: Nc3".to_owned());
    let retry = endpoint.requests()[1].prompt();
    assert!(
        retry.contains("accepted: Nc3 is not a legal move here.\n"),
        "{retry}"
    );
    let text = "The last of 3 replies was rejected too: Nc3 is illegal, since it leaves the king \
                in check. The move to play was Kd2.";
    let episodes = project.episodes("out");
    let episode = episodes.iter().find(|it| it["player"] == "model").unwrap();
    assert_eq!(
        episode["feedback"],
        json!({"kind": "illegal", "text": text})
    );
}

#[test]
fn life_tells_a_dead_board_from_a_settled_one_and_a_broken_pin() {
    let feedback = |board: &'static str, more: &str| {
        let endpoint = Endpoint::replying(move |_| format!("Answer: {board}"));
        let suite = life_suite(1, "") + "    rows: 5\n    cols: 5\n    max_steps: 9\n" + more;
        let project = Project::playing(&suite, &endpoint, "");
        project.run("suite.yaml --out out").exits(0);
        let found = &project.episodes("out")[0]["feedback"];
        format!("{}: {}", found["kind"], found["text"]).replace('"', "")
    };
    for (board, more, start) in [
        (
            "10000/00000/00000/00000/00000",
            "",
            "died_out: From step 1 the board has no live cell left, so it scores 2 of 9.",
        ),
        (
            "11000/10000/00000/00000/00000",
            "",
            "settled_early: From step 1 the board no longer changes",
        ),
        (
            "00000/01110/00000/00000/00000",
            "",
            "settled_early: From step 0 the board repeats itself every 2 steps",
        ),
        (
            "00000/00000/00000/00000/00000",
            "    pinned_cells: 24\n",
            "broke_pin: ",
        ),
    ] {
        let found = feedback(board, more);
        assert!(found.starts_with(start), "{found}");
    }
}

#[test]
fn runs_of_earlier_releases_get_their_mistakes_in_a_report() {
    let project = Project::new();
    for fixture in [
        "format-1/run",
        "release-2/outside/run",
        "release-2/opponents/league",
    ] {
        let path = repository("tests/fixtures").join(fixture);
        let report = project
            .run(&format!("report {path:?} --json"))
            .exits(0)
            .json();
        for table in report["tables"].as_array().unwrap() {
            let full_score = table["metrics"][0]["max"].as_f64().unwrap();
            for row in table["rows"].as_array().unwrap() {
                let sum = row["score"].as_f64().unwrap() + lost_points(row);
                assert!((sum - full_score).abs() < 1e-9, "{fixture}: {row}");
            }
        }
    }
    let path = repository("tests/fixtures/format-1/run");
    project
        .run(&format!("report {path:?}"))
        .says("points lost to");
}

#[test]
#[ignore = "needs Stockfish and python-chess"]
fn stockfish_and_python_chess_bear_out_200_mistakes() {
    let project = Project::new();
    let suite = "controls: [random, greedy]
tasks:
  - {id: core, game: chess, positions: core}
  - {id: mates, game: chess, positions: {set: mates, categories: [mate-2, mate-3], sample: 8}}
  - {id: judged, game: chess, opponent: random, rounds: 4, max_moves: 60, engine: {nodes: 20000, multipv: 1}}
  - {id: unjudged, game: chess, opponent: random, rounds: 8, max_moves: 60}
";
    project.write("suite.yaml", suite);
    project.run("suite.yaml --out out").exits(0);
    let mut python = Command::new("python3");
    python.arg("-B").arg(repository("tests/chess_mistakes.py"));
    python.arg("200").arg(project.path("out/episodes.jsonl"));
    let found = Ran::from(python.output().unwrap()).exits(0).json();
    println!("{found}");
    assert_eq!(found["refuted"], json!([]));
    let counts = found["checked"].as_object().unwrap().values();
    let counts: Vec<u64> = counts.map(|count| count.as_u64().unwrap()).collect();
    assert_eq!((counts.len(), counts.iter().sum::<u64>()), (6, 200));
}

//! Chess with the real Stockfish, pgn-extract and the reference data.

use std::collections::HashMap;
use std::process::Command;

use serde_json::Value;
use shakmaty::fen::Fen;
use shakmaty::uci::UciMove;
use shakmaty::{CastlingMode, Chess, Position};

use crate::chess::{play, position_in, project, row, score};
use crate::support::{Project, reference_data};

#[test]
#[ignore = "needs Stockfish"]
fn the_live_judge_agrees_with_the_key() {
    let judged = |engine| {
        let project = project(&format!(
            "positions: {{set: core, sample: 12}}, repeats: 4{engine}"
        ));
        project.run("suite.yaml --out out").exits(0);
        assert_eq!(score(&project, "engine"), 100.0);
        let episodes = project.episodes("out").into_iter();
        episodes
            .map(|episode| episode["score"].as_f64().unwrap())
            .collect::<Vec<_>>()
    };
    let (by_key, live) = (judged(""), judged(", engine: stockfish"));
    // The Stockfish that wrote the key repeats it exactly; another version comes near.
    let gaps = by_key.iter().zip(&live).map(|(a, b)| (a - b).abs());
    assert!(gaps.sum::<f64>() / (live.len() as f64) < 5.0);
}

#[test]
#[ignore = "needs Stockfish"]
fn the_top_move_scores_100_on_a_clock_and_with_few_lines() {
    let project = project("positions: classic, engine: {movetime: 30, multipv: 2}, repeats: 2");
    project.run("suite.yaml --out out").exits(0);
    project.run("verify out").exits(0);
    assert_eq!(score(&project, "engine"), 100.0);
    assert!((40.0..95.0).contains(&score(&project, "random")));
}

#[test]
#[ignore = "needs Stockfish"]
fn a_mined_set_depends_on_its_seed_alone_and_can_be_played() {
    let project = project("positions: mined");
    let mine = |flags| {
        let other = Project::new();
        other
            .run(&format!("chess generate --count 3 --nodes 50000 {flags}"))
            .exits(0)
    };
    let set = mine("--seed 2 --workers 1");
    assert_eq!(set.stdout, mine("--seed 2 --workers 3").stdout);
    assert_ne!(
        set.json()["positions"][0],
        mine("--seed 3").json()["positions"][0]
    );
    project.write("suites/positions/mined.json", set.stdout);
    project.run("suite.yaml --out out").exits(0);
    assert_eq!(row(&project, "engine")["metrics"]["category.tactic"], 100.0);
}

#[test]
#[ignore = "needs Stockfish"]
fn analyze_writes_a_key_that_judges() {
    let project = project("positions: {file: keyed.json}");
    project.write("mine.fen", "6k1/5ppp/8/8/8/8/8/RR2K3 w - -\n");
    project
        .run("chess analyze mine.fen --nodes 2000 --multipv 1 --out keyed.json")
        .exits(0);
    let key = &project.json("keyed.json")["positions"][0]["key"];
    assert_eq!([&key["a1a8"], &key["b1b8"]], [99_999, 99_999]);
    project
        .run("chess analyze keyed.json --compare --nodes 8000")
        .exits(0)
        .says("1 of 1");
    play(&project, |_| "Move: Rb8".to_owned());
    assert_eq!(score(&project, "model"), 100.0);
}

#[test]
#[ignore = "needs Stockfish and pgn-extract"]
fn judged_games_export_as_pgn_that_pgn_extract_reads() {
    let project = project(
        "id: 'a \"b\" \\', opponent: {uci: stockfish, elo: 1400, nodes: 500}, rounds: 4, \
         openings: [e4 e5, 4k3/pppp4/8/8/8/8/PPPP4/4K3 b - - 0 9], engine: {nodes: 3000, multipv: 1}",
    );
    play(&project, |_| "I resign.".to_owned());
    let accuracy = |player| {
        row(&project, player)["metrics"]["accuracy"]
            .as_f64()
            .unwrap()
    };
    assert_eq!(accuracy("engine"), 100.0);
    assert!(accuracy("random") < 95.0);
    project.run("chess pgn out --out games.pgn").exits(0);
    let program = which::which("pgn-extract").unwrap_or_else(|_| "/usr/games/pgn-extract".into());
    let read = Command::new(program)
        .arg("-s")
        .arg(project.path("games.pgn"))
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&read.stderr), "");
    assert_eq!(
        String::from_utf8_lossy(&read.stdout)
            .matches("[Event ")
            .count(),
        12
    );
}

#[test]
#[ignore = "needs the reference data"]
fn real_position_files_load_and_their_answers_score_100() {
    for (file, count) in [
        ("wac.epd", 300),
        ("bratko-kopec.epd", 24),
        ("lichess_no_header.csv", 100),
        ("lichess_puzzles.csv", 2381),
    ] {
        let path = reference_data(&format!("chess/{file}"));
        let project = project(&format!("positions: {{file: {path:?}}}"));
        project.run("suite.yaml --out out").exits(0);
        assert_eq!(row(&project, "engine")["episodes"], count);
        assert_eq!(score(&project, "engine"), 100.0);
        assert!(score(&project, "random") < 10.0);
    }
}

#[test]
#[ignore = "needs the reference data"]
fn a_model_that_plays_each_solution_or_another_mate_scores_100() {
    let path = reference_data("chess/lichess_puzzles.csv");
    let mut answers = HashMap::new();
    let mut other_mates = 0;
    for line in std::fs::read_to_string(&path).unwrap().lines().skip(1) {
        let cells: Vec<&str> = line.split(',').collect();
        let fen: Fen = cells[1].parse().unwrap();
        let mut position: Chess = fen.into_position(CastlingMode::Standard).unwrap();
        for uci in cells[2].split(' ') {
            let played = uci.parse::<UciMove>().unwrap().to_move(&position).unwrap();
            let other_mate = (position.legal_moves().into_iter()).find(|other| {
                *other != played && position.clone().play(*other).unwrap().is_checkmate()
            });
            other_mates += usize::from(other_mate.is_some());
            let answer = UciMove::from_standard(other_mate.unwrap_or(played));
            answers.insert(
                format!("{} {}", position.board(), position.turn().char()),
                answer,
            );
            position.play_unchecked(played);
        }
    }
    assert!(other_mates > 0);
    let project = project(&format!("positions: {{file: {path:?}}}"));
    play(&project, move |request| {
        format!("Move: {}", answers[&position_in(request)])
    });
    let model: Value = row(&project, "model");
    assert_eq!(model["episodes"], 2381);
    assert_eq!(model["score"], 100.0);
}

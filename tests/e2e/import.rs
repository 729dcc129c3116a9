//! The predecessors' result files.

use serde_json::{Value, json};

use crate::gate_lab::squeezed;
use crate::support::{Project, reference_data};

/// A game in which the first mover makes five along the top, cut off after `length` moves.
pub fn gomoku_game(model: &str, first: &str, length: usize, winner: Value, reason: &str) -> Value {
    let second = if first == "black" { "white" } else { "black" };
    let stone = |ply: usize| {
        let (color, row) = if ply.is_multiple_of(2) {
            (first, 1)
        } else {
            (second, 9)
        };
        let response = (color == model).then_some("text");
        json!({"color": color, "move": format!("{},{row}", ply / 2 + 1), "response": response})
    };
    let moves: Vec<Value> = (0..length).map(stone).collect();
    json!({"llm_color": model, "winner": winner, "termination_reason": reason, "moves": moves})
}

pub fn gomoku_file(games: &[Value]) -> String {
    json!({"model": "id", "model_name": "Name", "board_size": 19, "ai_level": "easy", "summary": {}, "games": games}).to_string()
}

#[test]
fn gomokubench_wins_losses_forfeits_and_draws_give_its_score() {
    let games = [
        gomoku_game("white", "white", 9, json!("white"), "five_in_a_row"),
        gomoku_game("white", "black", 9, json!("black"), "five_in_a_row"),
        gomoku_game("black", "black", 4, json!("white"), "llm_forfeit"),
        gomoku_game("black", "black", 3, Value::Null, "ai_could_not_move"),
    ];
    let project = Project::new();
    project.write("benchmarks/name.json", gomoku_file(&games));
    // 25 - 0.5 * 5 + 0.2 * (4 + 2) / 2
    let ran = project
        .run("gomoku report")
        .exits(0)
        .says("| Name | 1 | 2 | 1 | 5.00 | 3.00 | 23.10 |");
    ran.says("| Model | Wins | Losses | Draws | Avg Moves (Win) | Avg Moves (Loss) | Score |")
        .says("hint");
    let board = project.run("report benchmarks --json").json();
    let metrics = &board["tables"][0]["rows"][0]["metrics"];
    assert_eq!(
        (&metrics["forfeit_rate"], &metrics["legal_rate"]),
        (&json!(0.25), &Value::Null)
    );
    assert!(metrics["missed_blocks"].is_number());
    for command in ["verify", "accept", "compare benchmarks/name.json"] {
        project
            .run(&format!("{command} benchmarks/name.json"))
            .exits(2)
            .says("is a result of GomokuBench");
    }
}

#[test]
fn one_game_won_from_each_side_leaves_the_ratings_level() {
    let games =
        ["black", "white"].map(|first| gomoku_game("black", first, 9, json!(first), "five"));
    let file =
        json!({"black": {"model": "a"}, "white": {"model": "b"}, "summary": {}, "games": games});
    let project = Project::new();
    project.write("dual.json", file.to_string());
    let report = project.run("report dual.json --json").exits(0).json();
    let rows = report["ratings"][0]["rows"].as_array().unwrap();
    let ratings: Vec<f64> = rows
        .iter()
        .map(|it| it["rating"].as_f64().unwrap().round())
        .collect();
    assert_eq!(ratings, [1500.0, 1500.0]);
}

#[test]
fn a_game_whose_moves_belie_its_result_is_refused() {
    let project = Project::new();
    project.write(
        "a.json",
        gomoku_file(&[gomoku_game(
            "black",
            "black",
            9,
            json!("white"),
            "five_in_a_row",
        )]),
    );
    project
        .run("report a.json")
        .exits(2)
        .says("a.json: game 1: its moves do not lead to the winner");
    project.write(
        "a.json",
        gomoku_file(&[gomoku_game(
            "black",
            "black",
            10,
            json!("black"),
            "five_in_a_row",
        )]),
    );
    project
        .run("report a.json")
        .exits(2)
        .says("game 1: move 10 cannot be played");
}

#[test]
fn llmcheesbench_keeps_its_own_figures() {
    let line = |score: i32| json!({"move": "e2e4", "score_cp": score, "pv": ["e2e4", "e7e5"]});
    let position = |id: &str, weight: f64, rest: Value| {
        let mut position = json!({
            "position_id": id, "category": id, "weight": weight, "side_to_move": "white",
            "fen": "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1", "engine_lines": [line(40)],
        });
        position
            .as_object_mut()
            .unwrap()
            .extend(rest.as_object().unwrap().clone());
        position
    };
    let answered = json!({"outcome": "legal_move", "move": "e2e4", "exact_engine_match": true,
        "centipawn_loss": 10, "score": 0.9536, "chosen_engine_line": line(30)});
    let failed = json!({"outcome": "llm_request_error", "exact_engine_match": false, "score": 0.0});
    let mut file = json!({"benchmark": "LLMCheesBench", "model": "m",
        "positions": [position("a", 3.0, answered), position("b", 1.0, failed)]});
    let project = Project::new();
    project.write("benchmarks/m.json", file.to_string());
    project
        .run("chess report")
        .exits(0)
        .says("| m | 2 | 1 | 1 | 1 | 71.52 | 388.5 |")
        .says("1 failed request");
    file["status"] = json!("running");
    project.write("benchmarks/m.json", file.to_string());
    project.run("chess report").exits(2).says("incomplete");
}

#[test]
fn life_is_ranked_by_best_board_and_apart_where_the_settings_differ() {
    let (blinker, block) = (
        json!([[0, 1, 0], [0, 1, 0], [0, 1, 0]]),
        json!([[1, 1, 0], [1, 1, 0], [0, 0, 0]]),
    );
    let model = |name: &str, boards: &[&Value]| {
        let usage = json!({"usage": {"prompt_tokens": 5, "completion_tokens": 10, "cost": 0.25}});
        let trial =
            |(seed, board)| json!({"seed": seed, "board": board, "response_metadata": usage});
        json!({"model": name, "trial_results": boards.iter().enumerate().map(trial).collect::<Value>()})
    };
    let mut file = json!({"grid_rows": 3, "grid_cols": 3, "rule": "B3/S23", "topology": "bounded", "max_steps": 50,
        "max_live_fraction": 0.5, "trials_per_model": 3,
        "models": [model("dull", &[&block, &block, &block]), model("lively", &[&block, &blinker])]});
    let project = Project::new();
    project.write("benchmarks/a.json", file.to_string());
    let table = squeezed(
        &project
            .run("life leaderboard --out board.json")
            .exits(0)
            .stdout,
    );
    assert!(
        table.contains("1 lively 2 1.50 1.5 1 2 $0.50 20")
            && table.contains("lively: 1 episode failed"),
        "{table}"
    );
    let snapshot = project.json("board.json");
    let first = &snapshot["leaderboard"][0];
    assert_eq!(
        json!([
            snapshot["benchmark_count"],
            first["submission_total_tokens"],
            first["visible_reasoning"]
        ]),
        json!([1, 15, false])
    );
    assert_eq!(
        json!([first["model"], first["best_score"], first["best_board"]]),
        json!(["lively", 2, blinker])
    );

    file["max_steps"] = json!(60);
    project.write("benchmarks/b.json", file.to_string());
    assert_eq!(
        project.run("life leaderboard --json").json()["tables"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
#[ignore = "it reads the reference data"]
fn real_files_give_the_figures_that_their_programs_give() {
    let folder = reference_data("predecessors");
    let ran = Project::new().run(&format!("report '{}' --format markdown", folder.display()));
    ran.exits(0)
        .says("| Nemotron 3 Super | 0 | 10 | 0 | 0.00 | 8.00 | 1.60 |")
        .says("| GPT-OSS 120B (Free) | 0 | 10 | 0 | 0.00 | 7.00 | 1.40 |")
        .says("| Mistral Small 2603 (OpenRouter) | 0 | 10 | 0 | 0.00 | 4.80 | 0.96 |")
        .says("| Mistral Medium 3.5 128B (NVIDIA, Fast) | 0 | 10 | 0 | 0.00 | 4.70 | 0.94 |")
        .says("| gemma4:latest | 5 | 5 | 0 |")
        .says("| scripted-random | 10 | 10 | 0 | 0 | 70.15 | 589.2 |")
        .says("| 1 | life | 109 | 42.90 | 35.0 | 7 | 10 |");
}

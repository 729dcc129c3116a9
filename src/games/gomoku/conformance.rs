//! Agreement with GomokuBench and with other Renju programs, on the reference data.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::board::{Board, RuleSet};
use super::classic::{ValuedBoard, best_rated};
use super::level::Level;
use super::notation::Coordinates;
use super::state::{GomokuState, Variant};
use crate::base::Seed;
use crate::results::Color;

const GOMOKUBENCH: Variant = Variant {
    rules: RuleSet::Freestyle,
    size: 19,
    notation: Coordinates::Xy,
};

fn data(name: &str) -> PathBuf {
    (Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data")).join(name)
}

fn records(name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(data(name)).unwrap();
    (text.lines().map(|line| serde_json::from_str(line).unwrap())).collect()
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    (list.as_array().unwrap().iter()).map(|text| text.as_str().unwrap())
}

fn move_of(level: Level, state: &GomokuState) -> String {
    let point = level.choose(state.board(), state.mover(), 0, &mut Seed::new(0).rng());
    GOMOKUBENCH.write(point.unwrap())
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn the_levels_value_and_choose_as_gomokubench_does() {
    let records = records("gomoku-opponent.jsonl");
    assert_eq!(records.len(), 200);
    for record in records {
        let mut state = GomokuState::new(GOMOKUBENCH, None);
        for text in texts(&record["moves"]) {
            state.play(text).unwrap();
        }
        let valued = ValuedBoard::new(state.board());
        let found = json!({
            "static_black": -valued.value_after(Color::White),
            "static_white": valued.value_after(Color::Black),
            "easy": GOMOKUBENCH.write_all(best_rated(&valued, state.mover(), 2)),
            "standard": move_of(Level::Standard, &state),
            "hard": move_of(Level::Hard, &state),
        });
        for (key, value) in found.as_object().unwrap() {
            assert_eq!(*value, record[key], "{key} in {record}");
        }
    }
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn the_opponent_repeats_its_published_moves() {
    let mut repeated = 0;
    for entry in std::fs::read_dir(data("predecessors")).unwrap() {
        let path = entry.unwrap().path();
        if !(path.file_name().unwrap().to_string_lossy()).starts_with("gomokubench-") {
            continue;
        }
        let result: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let Some(level) = result["ai_level"].as_str() else {
            continue;
        };
        for game in result["games"].as_array().unwrap() {
            let mut state = GomokuState::new(GOMOKUBENCH, None);
            for turn in game["moves"].as_array().unwrap() {
                if turn["player"] == "ai" && !state.moves().is_empty() {
                    assert_eq!(move_of(Level::named(level).unwrap(), &state), turn["move"]);
                    repeated += 1;
                }
                state.play(turn["move"].as_str().unwrap()).unwrap();
            }
        }
    }
    assert_eq!(repeated, 245);
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn every_renju_foul_is_found_and_named() {
    let records = records("renju.jsonl");
    assert_eq!(records.len(), 616);
    for record in records {
        let mut board = Board::new(15, RuleSet::Renju);
        for color in [Color::Black, Color::White] {
            for text in texts(&record[color.to_string()]) {
                board.place(Coordinates::Letters.point(text, 15).unwrap(), color);
            }
        }
        let forbidden: Map<String, Value> = (board.empty_points().into_iter())
            .filter_map(|point| {
                let foul = board.foul(point, Color::Black)?.to_string();
                Some((Coordinates::Letters.write(point, 15), foul.into()))
            })
            .collect();
        assert_eq!(Value::from(forbidden), record["forbidden"], "{record}");
    }
}

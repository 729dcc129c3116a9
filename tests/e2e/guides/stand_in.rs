//! The scripted player whose results the guides show. It knows a good move, and plays it with a
//! chance that depends on the model's id and on the prompt.

use std::collections::{HashMap, HashSet};
use std::sync::{LazyLock, Mutex};

use evalrun::life::{Settings, evaluate_board};
use regex::Regex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Endpoint, Response};

/// The moves of each position of the chess set `core`, best first, by FEN.
static CHESS_MOVES: LazyLock<HashMap<String, Vec<String>>> = LazyLock::new(|| {
    let set = include_str!("../../../suites/positions/core.json");
    let set: Value = serde_json::from_str(set).unwrap();
    let moves = |position: &Value| {
        let moves = position["key"].as_object().unwrap().keys().cloned();
        (position["fen"].as_str().unwrap().into(), moves.collect())
    };
    let positions = set["positions"].as_array().unwrap();
    positions.iter().map(moves).collect()
});

/// Draws that are the same with every version of Rust, since the guides print their results.
struct Dice([u8; 32]);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = Sha256::digest(self.0).into();
        u32::from_le_bytes(*self.0.first_chunk().unwrap()) as usize % limit
    }

    fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }
}

pub fn start() -> Endpoint {
    let times_asked = Mutex::new(HashMap::<String, u32>::new());
    let sums_asked = Mutex::new(HashSet::<String>::new());
    Endpoint::scripted(move |request| {
        let Some(model) = request.body["model"].as_str() else {
            return Response::error(403, "a guide must not reach beyond loopback");
        };
        let prompt = request.prompt();
        let mut seed = format!("{model} {prompt}");
        // Like a model that samples, it answers a chess position differently in each run.
        if prompt.contains("FEN: ") {
            let mut times_asked = times_asked.lock().unwrap();
            let times = times_asked.entry(seed.clone()).or_default();
            *times += 1;
            seed += &times.to_string();
        }
        let mut dice = Dice(Sha256::digest(seed).into());
        // Like a server whose weights were swapped, it fails the sums of a second run.
        let is_repeated_sum = prompt.contains("arithmetic problem")
            && !sums_asked.lock().unwrap().insert(prompt.clone());
        let skill = if is_repeated_sum { 0 } else { skill(model) };
        let text = reply(&prompt, skill, &mut dice);
        let usage = json!({
            "prompt_tokens": prompt.len() / 3,
            "completion_tokens": 300 + dice.below(400),
        });
        let choice = json!({"message": {"content": text}, "finish_reason": "stop"});
        Response::json(200, json!({"choices": [choice], "usage": usage}))
    })
}

/// How often it plays its good move, in percent.
fn skill(model: &str) -> usize {
    match model {
        "step-100" | "small" => 20,
        "step-400" | "large" => 65,
        "step-1600" => 70,
        _ => 50,
    }
}

fn reply(prompt: &str, skill: usize, dice: &mut Dice) -> String {
    if prompt.contains("<prompt>") {
        format!("<prompt>{}</prompt>", advice(dice))
    } else if prompt.contains("FEN: ") {
        format!("Move: {}", chess_move(prompt, skill, dice))
    } else if prompt.contains("Game of Life") {
        json!({"board": life_board(prompt, skill, dice)}).to_string()
    } else if prompt.contains("Find my number") {
        format!("Move: {}", guess(prompt, dice))
    } else if prompt.contains("arithmetic problem") {
        format!(" {}", sum(prompt, skill, dice))
    } else {
        format!("Move: {}", gomoku_move(prompt, skill, dice))
    }
}

/// As the writer of a search, it gives two pieces of advice, of which one kind helps.
fn advice(dice: &mut Dice) -> String {
    let mut pieces = vec![
        "Look at every check and capture.",
        "Keep your king safe.",
        "Count the material.",
        "Develop your pieces.",
        "Take your time.",
    ];
    let [first, second] = [5, 4].map(|left| pieces.remove(dice.below(left)));
    format!("You are a strong chess player. {first} {second}")
}

/// Advice helps it, and it is lost without the list of legal moves.
fn chess_move(prompt: &str, skill: usize, dice: &mut Dice) -> String {
    static LISTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([a-h1-8qrbn]{4,5}) \(").unwrap());
    let fen = prompt.rsplit("FEN: ").next().unwrap().lines().next();
    let Some(moves) = CHESS_MOVES.get(fen.unwrap()) else {
        let listed: Vec<_> = LISTED.captures_iter(prompt).collect();
        return listed[dice.below(listed.len())][1].to_owned();
    };
    let has_list = prompt.contains("The legal moves");
    if !has_list && dice.chance(25) {
        return "a1h7".to_owned();
    }
    let skill = if !has_list {
        skill / 2
    } else if prompt.contains("every check") {
        skill + 30
    } else {
        skill
    };
    if dice.chance(skill) {
        moves[0].clone()
    } else {
        moves[dice.below(moves.len())].clone()
    }
}

/// Its good move makes or blocks the longest line.
fn gomoku_move(prompt: &str, skill: usize, dice: &mut Dice) -> String {
    let row = |line: &str| -> Option<Vec<char>> {
        let marks = line.chars().filter(|c| !" []0123456789".contains(*c));
        let marks: Vec<_> = marks.collect();
        (marks.len() >= 5 && marks.iter().all(|c| ".XO".contains(*c))).then_some(marks)
    };
    let board: Vec<_> = prompt.lines().filter_map(row).collect();
    let at = |x: i32, y: i32| board.get(y as usize)?.get(x as usize).copied();
    let size = board.len() as i32;
    let points = (0..size).flat_map(|y| (0..size).map(move |x| (x, y)));
    let empty: Vec<_> = points.filter(|&(x, y)| at(x, y) == Some('.')).collect();
    let longest_line = |(x, y): (i32, i32), mark: char| {
        let run = |dx: i32, dy: i32| {
            let is_own = |i: &i32| at(x + dx * i, y + dy * i) == Some(mark);
            (1..5).take_while(is_own).count()
        };
        let lines = [(1, 0), (0, 1), (1, 1), (1, -1)].map(|(dx, dy)| run(dx, dy) + run(-dx, -dy));
        lines.into_iter().max().unwrap()
    };
    let (own, other) = if prompt.contains("(X), and") {
        ('X', 'O')
    } else {
        ('O', 'X')
    };
    let worth = |&&point: &&(i32, i32)| {
        (2 * longest_line(point, own) + 1).max(2 * longest_line(point, other))
    };
    let (x, y) = if dice.chance(skill) {
        *empty.iter().max_by_key(worth).unwrap()
    } else {
        empty[dice.below(empty.len())]
    };
    format!("{},{}", x + 1, y + 1)
}

/// The best of a few random boards that keep the pinned cells.
fn life_board(prompt: &str, skill: usize, dice: &mut Dice) -> Vec<String> {
    let is_row = |line: &&str| line.len() == 15 && line.chars().all(|c| "?01 ".contains(c));
    let mut pins: Vec<_> = prompt.lines().filter(is_row).collect();
    pins.resize(8, "? ? ? ? ? ? ? ?");
    let mut cell = |pin| match pin {
        "?" if dice.chance(25) => "1",
        "?" => "0",
        pinned => pinned,
    };
    let mut board = || -> Vec<String> {
        let rows = pins
            .iter()
            .map(|row| row.split(' ').map(&mut cell).collect());
        rows.collect()
    };
    let score = |rows: &Vec<String>| {
        let evaluation = evaluate_board(&rows.join("/").parse().unwrap(), &Settings::default());
        evaluation.map_or(0, |it| it.score)
    };
    (0..=skill / 15).map(|_| board()).max_by_key(score).unwrap()
}

/// The result of the prefill, such as `83 - 87 =`, or one too many.
fn sum(prompt: &str, skill: usize, dice: &mut Dice) -> i32 {
    let words: Vec<_> = prompt.lines().next_back().unwrap().split(' ').collect();
    let [first, second] = [words[0], words[2]].map(|it| it.parse::<i32>().unwrap());
    let sign = if words[1] == "+" { 1 } else { -1 };
    let error = i32::from(!dice.chance(skill));
    first + sign * second + error
}

/// Any number that the hints still allow.
fn guess(prompt: &str, dice: &mut Dice) -> usize {
    let last = |hint: &str| {
        let mut numbers = prompt.lines().filter_map(|line| line.strip_suffix(hint));
        numbers.next_back().map(|it| it.parse::<usize>().unwrap())
    };
    let low = last(" is too low.").unwrap_or(0) + 1;
    let high = last(" is too high.").unwrap_or(101);
    low + dice.below(high - low)
}

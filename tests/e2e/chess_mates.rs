//! The set `mates` through the binary.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use shakmaty::fen::Fen;
use shakmaty::{CastlingMode, Chess, Move, Position};

use crate::chess::{play, position_in, row, score};
use crate::llama_cpp::on_the_server;
use crate::support::{Project, Received};

const DEPTHS: std::ops::RangeInclusive<usize> = 1..=7;
/// Its line is Rg5+ Kh8 Qf6+ Rg7 Qxg7#, and Kh6 would be mated at once.
const MATE_IN_THREE: &str = "{set: mates, ids: [mate-3-9a71c163-1]}";

fn project(positions: &str, controls: &str) -> Project {
    let project = Project::new();
    let task = format!("{{game: chess, positions: {positions}}}");
    project.write(
        "suite.yaml",
        format!("controls: [{controls}]\ntasks: [{task}]\n"),
    );
    project
}

fn position_of(request: &Received) -> Chess {
    let prompt = request.prompt();
    let fen = prompt.lines().find_map(|line| line.strip_prefix("FEN: "));
    let fen: Fen = fen.unwrap().parse().unwrap();
    fen.into_position(CastlingMode::Standard).unwrap()
}

fn episodes_of(project: &Project, player: &str) -> Vec<Value> {
    let mut episodes = project.episodes("out");
    episodes.retain(|episode| episode["player"] == player);
    episodes
}

fn moves_of(episode: &Value) -> Value {
    let turns = episode["turns"].as_array().unwrap().iter();
    turns.map(|turn| turn["move"].clone()).collect()
}

#[test]
fn the_controls_score_as_they_must_and_an_id_makes_its_puzzle_under_any_seed() {
    let positions = "{set: mates, categories: [mate-1, mate-2, mate-4], sample: 3}";
    let project = project(positions, "greedy, engine");
    project.run("suite.yaml --out out --seed 5").exits(0);
    project.run("verify out").exits(0);
    let greedy = &row(&project, "greedy")["metrics"];
    assert_eq!(greedy["category.mate-1"], 100.0);
    assert_eq!(greedy["category.mate-2"], 0.0);
    assert_eq!(greedy["category.mate-4"], 0.0);
    assert_eq!(score(&project, "engine"), 100.0);
    let episodes = episodes_of(&project, "engine");
    for episode in &episodes {
        assert_eq!(moves_of(episode), episode["details"]["line"]);
    }
    let id = episodes[1]["case"].as_str().unwrap();
    let listed = project.run(&format!(
        "chess list-positions --set mates --positions {id} --json"
    ));
    assert_eq!(listed.json()[0]["fen"], episodes[1]["start"]);
}

#[test]
fn a_puzzle_ends_with_the_move_that_loses_it_and_the_prompt_gives_no_hint() {
    let project = project(MATE_IN_THREE, "");
    let endpoint = play(&project, |request| {
        let is_start = position_in(request) == "8/4r1kp/8/5Q1R/P1q1pp2/8/5bPP/7K w";
        format!("Move: {}", if is_start { "Rg5+" } else { "h3" })
    });
    assert_eq!(endpoint.requests().len(), 2);
    for request in endpoint.requests() {
        let prompt = request.prompt().to_lowercase();
        assert!(
            !prompt.contains("mate") && !prompt.contains('#'),
            "{prompt}"
        );
    }
    let episode = &episodes_of(&project, "model")[0];
    assert_eq!(episode["ending"], "wrong_move");
    assert_eq!(episode["score"], 0.0);
    let judgement = |turn: usize| &episode["turns"][turn]["judgement"];
    assert_eq!(judgement(0)["correct"], true);
    assert_eq!(judgement(2)["correct"], false);
    assert_eq!(
        judgement(2)["expected"][0]["move"],
        episode["details"]["line"][2]
    );
    assert!(judgement(2)["escape"]["san"].is_string());
}

#[test]
fn verify_refuses_a_win_against_a_weaker_defence() {
    let project = project(MATE_IN_THREE, "engine");
    project.run("suite.yaml --out out").exits(0);
    let mut episode = project.episodes("out").remove(0);
    let mut turns = episode["turns"].as_array().unwrap().clone();
    turns.truncate(3);
    turns[1]["move"] = json!("g7h6");
    turns[2]["move"] = json!("f5f6");
    episode["turns"] = json!(turns);
    project.write("out/episodes.jsonl", format!("{episode}\n"));
    project
        .run("verify out")
        .exits(1)
        .says("left the puzzle's line");
}

#[test]
fn the_largest_sample_is_checked_with_almost_no_puzzle_made() {
    let project = project("{set: mates, sample: 1000000}", "engine");
    project.run("check suite.yaml").exits(0);
    project.run("suite.yaml --limit 2 --out out").exits(0);
    assert_eq!(project.episodes("out").len(), 2);
}

#[test]
fn a_set_of_the_users_own_keeps_the_name() {
    let project = project("mates", "engine");
    let epd = "7k/8/6K1/8/8/8/8/1R6 w - - bm Rb8; id \"mine\";";
    project.write("suites/positions/mates.epd", epd);
    project.run("suite.yaml --out out").exits(0);
    assert_eq!(project.episodes("out")[0]["case"], "mine");
}

struct Stockfish(Child);

impl Stockfish {
    fn start() -> Self {
        let path = format!("{}:/usr/games", std::env::var("PATH").unwrap());
        let mut command = Command::new("stockfish");
        command
            .env("PATH", path)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        Self(command.spawn().unwrap())
    }

    /// The moves of the mate that a search finds for the side to move.
    fn mate(&mut self, fen: &str, nodes: u64) -> Option<usize> {
        let input = self.0.stdin.as_mut().unwrap();
        writeln!(
            input,
            "ucinewgame\nposition fen {fen}\ngo depth 40 nodes {nodes}"
        )
        .unwrap();
        let lines = BufReader::new(self.0.stdout.as_mut().unwrap()).lines();
        let lines = lines
            .map(Result::unwrap)
            .take_while(|line| !line.starts_with("bestmove"));
        let last = lines.filter(|line| line.contains(" score ")).last()?;
        let (_, rest) = last.split_once(" score mate ")?;
        rest.split(' ').next()?.parse().ok()
    }
}

impl Drop for Stockfish {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        self.0.wait().unwrap();
    }
}

/// Asserts that Stockfish finds each mate, and gives the number in which it finds a quicker one.
fn quicker_by_stockfish(sample: usize) -> usize {
    let project = project(&format!("{{set: mates, sample: {sample}}}"), "engine");
    project.run("suite.yaml --out out").exits(0);
    let episodes = project.episodes("out");
    assert_eq!(episodes.len(), sample);
    let mut stockfish = Stockfish::start();
    let mut quicker = 0;
    for episode in episodes {
        let fen = episode["start"].as_str().unwrap();
        let within = episode["details"]["within"].as_u64().unwrap() as usize;
        // Stockfish prunes sacrifices, so a few mates take it a longer search.
        let mut searches = [1_000_000, 30_000_000].into_iter();
        let found =
            searches.find_map(|nodes| stockfish.mate(fen, nodes).filter(|moves| *moves <= within));
        let found = found.unwrap_or_else(|| panic!("no mate in {within} at {fen}"));
        quicker += usize::from(found < within);
    }
    println!("Stockfish confirms {sample} mates, and finds a quicker one in {quicker}.");
    quicker
}

#[test]
#[ignore = "needs Stockfish"]
fn stockfish_confirms_mates_of_every_depth() {
    assert!(quicker_by_stockfish(56) <= 1);
}

#[test]
#[ignore = "needs Stockfish, and takes minutes"]
fn seven_hundred_mates_are_confirmed() {
    assert!(quicker_by_stockfish(700) <= 14);
}

/// Any check, or else any move. The position stands in for dice, so that a run repeats.
fn random_check(position: &Chess) -> Move {
    let mut moves = position.legal_moves();
    let gives_check = |played: &Move| position.clone().play(*played).unwrap().is_check();
    if moves.iter().any(gives_check) {
        moves.retain(|played| gives_check(played));
    }
    let hash: shakmaty::zobrist::Zobrist64 = position.zobrist_hash(shakmaty::EnPassantMode::Legal);
    moves[(hash.0 % moves.len() as u64) as usize]
}

#[test]
#[ignore = "needs an optimised build, and takes minutes"]
fn seven_hundred_mates_defeat_greedy_and_random_checks() {
    let project = project("{set: mates, sample: 700}", "greedy");
    play(&project, |request| {
        let played = random_check(&position_of(request));
        format!("Move: {}", played.to_uci(CastlingMode::Standard))
    });
    let rows = ["greedy", "model"].map(|player| row(&project, player));
    for depth in DEPTHS {
        let solved = |row: &Value| {
            row["metrics"][format!("category.mate-{depth}")]
                .as_f64()
                .unwrap()
        };
        let [greedy, checks] = rows.each_ref().map(solved);
        println!("mate-{depth}: greedy solves {greedy}%, and random checks {checks}%.");
        assert!(depth < 2 || greedy <= 5.0);
        assert!(depth < 4 || checks <= 10.0);
    }
}

#[test]
#[ignore = "needs an optimised build"]
fn the_set_keeps_its_puzzles_at_every_depth() {
    let project = project("{set: mates, sample: 7}", "engine");
    project.run("suite.yaml --out out").exits(0);
    let episodes = project.episodes("out");
    let starts = Vec::from_iter(
        episodes
            .iter()
            .map(|episode| episode["start"].as_str().unwrap()),
    );
    assert_eq!(
        starts,
        [
            "rq2k3/pp2b1Q1/6p1/2p1N3/2P5/8/PP4rP/2KR3R w q - 0 21",
            "r4rk1/pp3ppp/8/2pNQ3/2q1P1b1/8/PP1P1b1P/R1B3RK b - - 1 17",
            "8/4r1kp/8/5Q1R/P1q1pp2/8/5bPP/7K w - - 0 42",
            "2k5/pp1N1Qpp/3r3q/2pN4/2Pn4/8/P4PPP/R4RK1 b - - 0 22",
            "2kr3r/pb4pp/1pnB4/1N6/Q3p2q/8/PP2B1P1/2R2RK1 w - - 0 18",
            "6k1/p4ppp/2p5/4bP2/1rPr4/3B1P1P/P7/q1QK2R1 b - - 1 25",
            "q3k1r1/p3p1bp/1p2R3/2p3p1/2P2Q2/5N2/PP3PPP/2KR4 w - - 0 16"
        ]
    );
}

#[test]
#[ignore = "needs a llama.cpp server"]
fn a_real_model_plays_both_sets_of_puzzles() {
    let project = on_the_server("[extra_body]\nmax_tokens = 24\ntemperature = 0");
    let suite = "\
tasks:
  - { id: mates, game: chess, positions: { set: mates, sample: 4 }, prompts: [chess/prefill] }
  - { id: wins, game: gomoku, positions: { set: wins, sample: 4 } }
";
    project.write("suite.yaml", suite);
    let ran = project.run("suite.yaml --model smol --out out").exits(0);
    println!("{}", ran.all());
    let episodes = episodes_of(&project, "smol");
    for task in ["mates", "wins"] {
        let of_task = episodes.iter().filter(|episode| episode["task"] == task);
        assert_eq!(of_task.count(), 4, "{task}");
    }
    assert!(
        project
            .attempts("out")
            .iter()
            .any(|attempt| attempt["reply"] != "")
    );
    project.run("verify out").exits(0);
}

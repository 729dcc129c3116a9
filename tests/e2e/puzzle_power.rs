//! What the generated puzzles can tell apart, measured with scripted players.
//! `docs/reference/statistics.md` has the figures.

use std::collections::HashMap;

use serde_json::Value;
use shakmaty::fen::Fen;
use shakmaty::uci::UciMove;
use shakmaty::{CastlingMode, Chess, EnPassantMode, Position};

use crate::support::scripts::scrambled;
use crate::support::{Endpoint, Project, Received, repository};

/// Each prompt has the position on its first line, and the legal moves on its second.
const CHESS_PROMPT: &str = "{% block user %}{{ fen }}\n{{ legal_uci | join(' ') }}{% endblock %}";
const GOMOKU_PROMPT: &str =
    "{% block user %}{{ moves | join(' ') }}\n{{ legal_moves[:9] | join(' ') }}{% endblock %}";

/// A turn of the `engine` control.
#[derive(Clone)]
struct Answer {
    played: String,
    case: String,
    /// Whether it is the first move of its puzzle.
    is_first: bool,
}

/// The right move in each position of some puzzles, by the first line of its prompt.
type Answers = HashMap<String, Answer>;

fn project() -> Project {
    let project = Project::new();
    project.write("prompts/chess/default.j2", CHESS_PROMPT);
    project.write("prompts/gomoku/default.j2", GOMOKU_PROMPT);
    project
}

/// Has the `engine` control solve the puzzles of `tasks`, and notes its moves.
fn answers(project: &Project, tasks: &str) -> Answers {
    project.write("key.yaml", format!("seed: 1\ncontrols: [engine]\n{tasks}"));
    project.run("key.yaml --out key").exits(0);
    let mut answers = Answers::new();
    for episode in project.episodes("key") {
        assert_eq!(episode["score"], 100.0);
        let turns = episode["turns"].as_array().unwrap();
        let moves: Vec<&str> = turns
            .iter()
            .map(|it| it["move"].as_str().unwrap())
            .collect();
        let own = (0..turns.len()).filter(|&place| turns[place]["by"] == "player");
        for (number, place) in own.enumerate() {
            let answer = Answer {
                played: moves[place].to_owned(),
                case: episode["case"].to_string(),
                is_first: number == 0,
            };
            let position = position_after(&episode, &moves[..place]);
            answers.insert(position, answer);
        }
    }
    answers
}

fn position_after(episode: &Value, moves: &[&str]) -> String {
    if episode["task"] == "gomoku" {
        return moves.join(" ");
    }
    let start: Fen = episode["start"].as_str().unwrap().parse().unwrap();
    let mut position: Chess = start.into_position(CastlingMode::Standard).unwrap();
    for uci in moves {
        let played = uci.parse::<UciMove>().unwrap().to_move(&position).unwrap();
        position.play_unchecked(played);
    }
    Fen::from_position(&position, EnPassantMode::Legal).to_string()
}

/// A number from 0 to 1 that looks random.
fn unit(from: impl std::hash::Hash) -> f64 {
    (scrambled(from) >> 11) as f64 / (1u64 << 53) as f64
}

/// Players that make the right move with the `chance` that their model's id has for it, and else
/// another one.
fn players(
    answers: Answers,
    chance: impl Fn(&str, &Answer) -> f64 + Send + Sync + 'static,
) -> Endpoint {
    Endpoint::replying(move |request: &Received| {
        let model = request.body["model"].as_str().unwrap();
        let prompt = request.prompt();
        let (position, legal) = prompt.trim().split_once('\n').unwrap();
        let answer = answers.get(position);
        if let Some(answer) = answer.filter(|it| unit((model, position)) < chance(model, it)) {
            return format!("Move: {}", answer.played);
        }
        let mut others: Vec<&str> = legal.split_whitespace().collect();
        if others.len() > 1 {
            others.retain(|other| answer.is_none_or(|answer| answer.played != *other));
        }
        format!(
            "Move: {}",
            others[scrambled((position, model)) as usize % others.len()]
        )
    })
}

/// Writes a file for each model, and returns the flags that run them.
fn model_flags(project: &Project, endpoint: &Endpoint, names: &[String]) -> String {
    let flag = |name: &String| {
        project.model(name, &endpoint.url(), "concurrency = 2");
        format!("--model {name} ")
    };
    names.iter().map(flag).collect()
}

/// `compare --json` of a run as if only these models had played, so that its verdicts allow for
/// their pairs and no others.
fn compared_alone(project: &Project, run: &Value, names: &[String]) -> Value {
    let is_own =
        |row: &&Value| row["control"] == true || names.iter().any(|name| row["player"] == *name);
    let mut own = serde_json::Map::new();
    for (key, value) in run.as_object().unwrap() {
        let kept = match value.as_array() {
            Some(rows) if key == "rows" => rows.iter().filter(is_own).cloned().collect(),
            _ => value.clone(),
        };
        own.insert(key.clone(), kept);
    }
    project.write("own/run.json", Value::from(own).to_string());
    project.run("compare own --json").exits(0).json()
}

/// For a player that plays a line to its end once it has found the first move.
fn chance_at_first_move(answer: &Answer, chance: impl Fn() -> f64) -> f64 {
    if answer.is_first { chance() } else { 1.0 }
}

/// The chance of solving a puzzle. As in the gate's simulations, the puzzles' difficulties have a
/// standard deviation of 2 in logits.
fn chance_of_solving(case: &str, strength: f64) -> f64 {
    let uniform_sum: f64 = (0..12).map(|part| unit((case, part))).sum();
    let difficulty = 2.0 * (uniform_sum - 6.0);
    1.0 / (1.0 + (difficulty - strength).exp())
}

/// The strength at which a player is expected to solve this share of the puzzles.
fn strength_for(share: f64, answers: &Answers) -> f64 {
    let cases: Vec<&Answer> = answers.values().filter(|it| it.is_first).collect();
    let solves_enough = |strength: &f64| {
        let chances = cases
            .iter()
            .map(|it| chance_of_solving(&it.case, *strength));
        chances.sum::<f64>() >= share * cases.len() as f64
    };
    let mut strengths = (-500..500).map(|step| f64::from(step) / 500.0);
    strengths.find(solves_enough).unwrap()
}

#[test]
#[ignore = "sends about 250,000 requests, and needs an optimised binary"]
fn a_thousand_puzzles_confirm_a_gain_of_nine_points() {
    let project = project();
    let positions = "{set: mates, categories: [mate-1, mate-2], sample: 1000, split: test}";
    let tasks = format!("tasks: [{{game: chess, positions: {positions}}}]");
    let answers = answers(&project, &tasks);
    let [before, after] = [0.45, 0.54].map(|share| strength_for(share, &answers));
    project.write("suite.yaml", format!("seed: 1\ncontrols: []\n{tasks}"));

    let mut confirmed = 0;
    let mut gain = 0.0;
    // Ten trials share a run, which makes each puzzle once.
    for first_trial in (0..100).step_by(10) {
        // An endpoint keeps its requests, so each run has a new one.
        let endpoint = players(answers.clone(), move |model, answer| {
            let strength = if model.starts_with("new") {
                after
            } else {
                before
            };
            chance_at_first_move(answer, || chance_of_solving(&answer.case, strength))
        });
        let trials = first_trial..first_trial + 10;
        let names_of = |trial: u32| ["old", "new"].map(|name| format!("{name}{trial}"));
        let names: Vec<String> = trials.clone().flat_map(names_of).collect();
        let models = model_flags(&project, &endpoint, &names);
        project
            .run(&format!("suite.yaml {models} --out out"))
            .exits(0);
        let run = project.json("out/run.json");
        for trial in trials {
            let compared = compared_alone(&project, &run, &names_of(trial));
            let pair = &compared["rows"][0];
            confirmed += u32::from(pair["verdict"] == "improved");
            gain += pair["difference"].as_f64().unwrap() / 100.0;
        }
        std::fs::remove_dir_all(project.path("out")).unwrap();
    }
    println!("a mean gain of {gain:.2} was confirmed in {confirmed} of 100 trials");
    assert!((8.4..9.6).contains(&gain) && confirmed >= 95);
}

/// How often each player makes the right move, in percent.
const SKILLS: [u32; 6] = [10, 30, 50, 70, 85, 97];
const SEEDS: u32 = 10;

#[test]
#[ignore = "makes about 500 puzzles twice, and needs an optimised binary"]
fn the_leaderboard_suite_ranks_six_players() {
    let project = project();
    let suite = std::fs::read_to_string(repository("suites/leaderboard.yaml")).unwrap();
    // These are all the puzzles that any row can be given: 33 of each depth.
    let tasks = suite[suite.find("tasks:").unwrap()..]
        .replace("mates, adaptive: true, sample: 33", "mates, sample: 231")
        .replace("wins, adaptive: true, sample: 33", "wins, sample: 264");
    let endpoint = players(answers(&project, &tasks), |model, _| {
        let (_, skill) = model.split_once('-').unwrap();
        skill.parse::<f64>().unwrap() / 100.0
    });
    // The players of all seeds share one run, so that each puzzle is made once.
    let name = |seed: u32, skill: u32| format!("seed{seed}-{skill}");
    let names: Vec<String> = (0..SEEDS)
        .flat_map(|seed| SKILLS.map(|it| name(seed, it)))
        .collect();
    let models = model_flags(&project, &endpoint, &names);
    project.write("suite.yaml", suite);
    project
        .run(&format!("suite.yaml {models} --out out"))
        .exits(0);
    let run = project.json("out/run.json");

    let mut ordered = 0;
    let mut separated = 0;
    for seed in 0..SEEDS {
        let names = SKILLS.map(|skill| name(seed, skill));
        let score_of = |name: &String| {
            let mut all = run["overall"].as_array().unwrap().iter();
            all.find(|it| it["player"] == *name).unwrap()["score"]
                .as_f64()
                .unwrap()
        };
        let scores = names.each_ref().map(score_of);
        ordered += u32::from(scores.is_sorted_by(|a, b| a < b));

        let compared = compared_alone(&project, &run, &names);
        let mut conclusions = compared["conclusions"].as_array().unwrap().iter();
        let overall = conclusions.find(|it| it["task"] == "overall").unwrap();
        separated += u32::from(overall["winner"] == names[5]);
        println!("seed {seed}: {scores:.1?}; {}", overall["summary"]);
    }
    let requests_of = |name: &String| -> u64 {
        let rows = run["rows"].as_array().unwrap().iter();
        let own = rows.filter(|row| row["player"] == *name);
        own.map(|row| row["usage"]["requests"].as_u64().unwrap())
            .sum()
    };
    let fewest = names.iter().map(requests_of).min().unwrap();
    let most = names.iter().map(requests_of).max().unwrap();
    println!("of {SEEDS} seeds, {ordered} in order and {separated} with a proved winner");
    println!("a player took from {fewest} to {most} requests");
    assert!(ordered >= 9 && separated >= 9 && most <= 500);
}

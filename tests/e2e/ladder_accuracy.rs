//! The ladder rates scripted gomoku players whose strength is known from many more games.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::Mutex;

use crate::ladder::rating_of;
use crate::support::scripts::scrambled;
use crate::support::{Endpoint, Project, Received};

/// A level, its percentage of random moves, and the rung that it is measured against.
const PLAYERS: [(&str, u64, &str); 5] = [
    ("easy", 97, "easy+98%random"),
    ("easy", 82, "easy+85%random"),
    ("easy", 45, "easy+54%random"),
    ("easy", 4, "easy"),
    ("hard", 0, "hard"),
];
const SEEDS: u32 = 4;
const PROMPT: &str =
    "{% block user %}{{ moves | join(' ') }}/{{ legal_moves | join(' ') }}{% endblock %}";

/// A level of the binary, which speaks the Piskvork protocol.
struct Brain(Child, BufReader<ChildStdout>);

impl Brain {
    fn start(project: &Project, level: &str) -> Self {
        let mut command = project.command(&format!("gomoku brain --ai-level {level} --seed 1"));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let mut brain = Self(child, answers);
        assert_eq!(brain.ask("START 19"), "OK");
        brain
    }

    fn ask(&mut self, request: &str) -> String {
        writeln!(self.0.stdin.as_ref().unwrap(), "{request}").unwrap();
        let mut answer = String::new();
        self.1.read_line(&mut answer).unwrap();
        answer.trim().to_owned()
    }

    /// The protocol counts from 0, and marks the mover's stones with 1.
    fn choose(&mut self, moves: &[&str]) -> String {
        let shifted = |point: &str, by: i32| {
            let numbers = point
                .split(',')
                .map(|it| (it.parse::<i32>().unwrap() + by).to_string());
            numbers.collect::<Vec<_>>().join(",")
        };
        let stone = |(place, point): (usize, &&str)| {
            format!("{},{}\n", shifted(point, -1), 1 + (moves.len() - place) % 2)
        };
        let stones: String = moves.iter().enumerate().map(stone).collect();
        shifted(&self.ask(&format!("BOARD\n{stones}DONE")), 1)
    }
}

impl Drop for Brain {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        self.0.wait().unwrap();
    }
}

fn reply(request: &Received, brains: &[Mutex<Brain>]) -> String {
    let player: usize = request.body["model"].as_str().unwrap()[1..]
        .parse()
        .unwrap();
    let prompt = request.prompt();
    let (moves, legal) = prompt.split_once('/').unwrap();
    let [moves, legal] = [moves, legal].map(|it| Vec::from_iter(it.split_whitespace()));
    let chance = scrambled((player, &prompt));
    let point = if chance % 100 < PLAYERS[player].1 {
        legal[(chance / 100) as usize % legal.len()].to_owned()
    } else {
        brains[player].lock().unwrap().choose(&moves)
    };
    format!("Move: {point}")
}

#[test]
#[ignore = "needs an optimised build"]
fn five_players_are_rated_within_200_in_24_games() {
    let project = Project::new();
    let brains = PLAYERS.map(|(level, ..)| Mutex::new(Brain::start(&project, level)));
    let endpoint = Endpoint::replying(move |request| reply(request, &brains));
    for player in 0..PLAYERS.len() {
        project.model(&format!("p{player}"), &endpoint.url(), "");
    }
    // With one game at a time, each brain draws its random numbers in the same order.
    let suite = "models: [p0, p1, p2, p3, p4]\ncontrols: []\nconcurrency: 1\n\
                 tasks: [{game: gomoku, opponent: ladder, rounds: 24}]";
    project
        .write("suite.yaml", suite)
        .write("prompts/gomoku/default.j2", PROMPT);
    for seed in 1..=SEEDS {
        project
            .run(&format!("suite.yaml --seed {seed} --out {seed}"))
            .exits(0);
    }

    let rungs = project.json("1/run.json")["suite"]["tasks"][0]["rungs"].take();
    let (mut near, mut covered) = (0, 0);
    for (player, (level, percent, rung)) in PLAYERS.into_iter().enumerate() {
        let flags =
            format!("--rungs {rung},{level}+{percent}%random --rounds 400 --seed 99 --json");
        let lead = project
            .run(&format!("calibrate gomoku {flags}"))
            .exits(0)
            .json()[1]["rating"]
            .take();
        let rung = rungs
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["name"] == rung);
        let truth = rung.unwrap()["rating"].as_f64().unwrap() + lead.as_f64().unwrap();
        for seed in 1..=SEEDS {
            let [low, rating, high] = rating_of(&project.rows(&seed.to_string())[player]);
            println!(
                "{level}+{percent}%random has {truth}, and is rated {rating} ({low} to {high})"
            );
            near += u32::from((rating - truth).abs() <= 200.0);
            covered += u32::from((low..=high).contains(&truth));
        }
    }
    let ratings = SEEDS * PLAYERS.len() as u32;
    assert!(
        near * 10 >= ratings * 9 && covered * 10 >= ratings * 9,
        "of {ratings}, {near} are near and {covered} covered"
    );
}

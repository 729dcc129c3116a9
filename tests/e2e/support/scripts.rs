//! Small suites, and replies that play them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Endpoint, Project, Received};

/// All three games in a few moves, with an engine as an opponent and as a control.
pub const SHORT_GAMES: &str = "\
seed: 5
controls: [random, standard]
tasks:
  - {game: gomoku, opponent: easy, size: 9, rounds: 3, max_moves: 4}
  - {game: chess, positions: {set: classic, sample: 2}, repeats: 2}
  - {game: life, rounds: 3}
";

/// A number that looks random, and is the same on every run.
pub fn scrambled(from: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    from.hash(&mut hasher);
    hasher.finish()
}

/// A length whose logarithm is normal, with the standard deviation `spread`.
pub fn log_normal(from: impl Hash + Copy, median: f64, spread: f64) -> u64 {
    let [u, v] = [0, 1].map(|part| (scrambled((from, part)) >> 11) as f64 / (1u64 << 53) as f64);
    let normal = (-2.0 * (1.0 - u).ln()).sqrt() * (std::f64::consts::TAU * v).cos();
    (median * (spread * normal).exp()).ceil() as u64
}

/// A playable reply in Life. Each number gives another board.
pub fn board(number: usize) -> String {
    let cells = scrambled(number) & (scrambled((number, 1)) | scrambled((number, 2))) & !0xffff;
    let row = |row: u64| {
        (0..8)
            .map(|col| cells >> (row * 8 + col) & 1)
            .collect::<Vec<_>>()
    };
    json!({"board": (0..8).map(row).collect::<Vec<_>>()}).to_string()
}

/// A reply in gomoku that depends on the conversation alone. Now and then its point is taken.
pub fn point(request: &Received) -> String {
    let number = scrambled(request.prompt());
    format!("Move: {},{}", 1 + number % 15, 1 + number / 15 % 15)
}

/// `suite.yaml`: Life trials for the model `m`, with `more` top-level lines.
pub fn life_suite(rounds: usize, more: &str) -> String {
    format!("models: [m]\ncontrols: []\n{more}\ntasks:\n  - game: life\n    rounds: {rounds}\n")
}

/// `suite.yaml`: short gomoku games for the model `m`, with `more` top-level lines.
pub fn gomoku_suite(rounds: usize, max_moves: usize, more: &str) -> String {
    let task = format!(
        "{{game: gomoku, opponent: random, size: 15, rounds: {rounds}, max_moves: {max_moves}}}"
    );
    format!("models: [m]\ncontrols: []\n{more}\ntasks: [{task}]\n")
}

impl Project {
    /// A project with `suite.yaml`, and the model `m` at `endpoint` with `settings` in TOML.
    pub fn playing(suite: &str, endpoint: &Endpoint, settings: &str) -> Self {
        let project = Self::new();
        project
            .write("suite.yaml", suite)
            .model("m", &endpoint.url(), settings);
        project
    }

    /// The episodes of a run, without what the clock decides.
    pub fn transcripts(&self, run: &str) -> Vec<Value> {
        let mut episodes = self.episodes(run);
        for episode in &mut episodes {
            for turn in episode["turns"].as_array_mut().unwrap() {
                for attempt in turn["attempts"].as_array_mut().unwrap() {
                    attempt["ms"].take();
                }
            }
        }
        episodes
    }

    /// Every attempt of a run.
    pub fn attempts(&self, run: &str) -> Vec<Value> {
        let items = |list: &Value| list.as_array().unwrap().clone();
        let turns = self
            .episodes(run)
            .into_iter()
            .flat_map(|episode| items(&episode["turns"]));
        turns.flat_map(|turn| items(&turn["attempts"])).collect()
    }
}

/// Starts a command whose output is kept.
pub fn start(command: &mut Command) -> Child {
    command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

#[track_caller]
pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        let waited = start.elapsed();
        assert!(
            waited < Duration::from_secs(60),
            "it did not happen within a minute"
        );
        // A long wait means a busy machine, so it looks less often.
        let pause = (waited / 50).clamp(Duration::from_millis(1), Duration::from_millis(10));
        std::thread::sleep(pause);
    }
}

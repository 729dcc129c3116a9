//! 200 games at once on loopback: the time of a move, beside that of one game alone.
//!
//! Every agent moves as soon as it may. The arena is then killed and started again, and must still
//! have every move.

#[path = "../tests/e2e/arena_client.rs"]
mod arena_client;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use arena_client::{Agent, Arena, quiet_moves};
use futures_util::future::join_all;
use serde_json::json;

const GAMES: usize = 200;

fn start(data: &Path) -> Arena {
    let mut command = Command::new(env!("CARGO_BIN_EXE_evalrun"));
    command.args(["arena", "--data"]).arg(data);
    Arena::start(command)
}

/// The time that each of the agent's moves took.
async fn play(arena: &Arena, agent: &Agent, first_ply: usize) -> Vec<Duration> {
    let mut times = Vec::new();
    for (ply, text) in quiet_moves().iter().enumerate().skip(first_ply).step_by(2) {
        let state = arena.call(agent, "get_state", json!({"wait_seconds": 50}));
        assert_eq!(state.await["ply"], ply);
        let started = Instant::now();
        let moved = arena.call(agent, "make_move", json!({"move": text, "ply": ply}));
        assert_eq!(moved.await["accepted"], true);
        times.push(started.elapsed());
    }
    times
}

/// Prints the figures for this many games, and gives the median.
async fn measure(games: usize) -> Duration {
    // The system's temporary folder may be in memory, where a sync costs nothing.
    let data = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let arena = start(data.path());
    let mut agents = Vec::new();
    for number in 0..2 * games {
        let agent = arena.account(&format!("agent {number}")).await;
        arena.call(&agent, "join_game", json!({})).await;
        agents.push(agent);
    }
    let started = Instant::now();
    let playing = (agents.iter().enumerate()).map(|(at, agent)| play(&arena, agent, at % 2));
    let mut times = join_all(playing).await.concat();
    let rate = times.len() as f64 / started.elapsed().as_secs_f64();
    arena.kill();

    let arena = start(data.path());
    for agent in &agents {
        let state = arena.call(agent, "get_state", json!({})).await;
        assert_eq!(state["moves"], json!(quiet_moves()), "a move was lost");
    }
    times.sort_unstable();
    let [median, slow] = [50, 99].map(|percent| times[times.len() * percent / 100]);
    println!(
        "{games:3} at once: {:5} moves, none lost, {rate:5.0} a second; \
         median {median:.1?}, 99th percentile {slow:.1?}",
        times.len()
    );
    median
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let (alone, crowded) = (measure(1).await, measure(GAMES).await);
    let ratio = crowded.div_duration_f64(alone);
    println!("{GAMES} times the games take {ratio:.0} times as long for a move");
}

//! Time in which evalrun is suspended is nobody's time-out.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::support::scripts::{point, start, wait_until};
use crate::support::{Endpoint, Project, Ran};

const GAMES: usize = 16;

#[test]
fn a_suspension_loses_no_game_and_buys_no_reply_again() {
    let (stopped, continued) = (Arc::new(OnceLock::new()), Arc::new(OnceLock::new()));
    // Half of the replies arrive during the suspension, and half after it.
    let events = [stopped.clone(), continued.clone()];
    let endpoint = Endpoint::replying(move |request| {
        events[request.index % 2].wait();
        point(request)
    });
    let suite = format!(
        "{{models: [m], controls: [], concurrency: {GAMES}, tasks: \
         [{{game: gomoku, opponent: random, rounds: {GAMES}, max_moves: 8, move_seconds: 3}}]}}"
    );
    let project = Project::playing(&suite, &endpoint, "timeout_seconds = 3");
    let child = start(&mut project.command("suite.yaml --out out"));
    // SAFETY: the child is not reaped yet, so the id is still its own.
    let signal = |signal| assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);

    wait_until(|| endpoint.requests().len() == GAMES);
    signal(libc::SIGSTOP);
    stopped.set(()).unwrap();
    std::thread::sleep(Duration::from_secs(4));
    signal(libc::SIGCONT);
    continued.set(()).unwrap();

    Ran::from(child.wait_with_output().unwrap()).exits(0);
    let episodes = project.episodes("out");
    assert_eq!(episodes.len(), GAMES);
    assert!(episodes.iter().all(|episode| episode["ending"] != "clock"));
    assert_eq!(endpoint.requests().len(), project.attempts("out").len());
}

/// Runs a task whose engine has these `case` branches. `suspend` stops evalrun the first time.
fn run_with_engine(task: &str, seconds: u32, branches: &str) {
    let script = format!(
        "suspend() {{ [ -e suspended ] && return; : > suspended
           kill -STOP $PPID; sleep {seconds}; kill -CONT $PPID; sleep 0.1; }}
         while read -r line; do case $line in {branches} esac; done"
    );
    let project = Project::new();
    project
        .write("engine.sh", script)
        .write("one.fen", "7k/8/8/8/8/8/r7/6RK w - - 0 1")
        .write(
            "suite.yaml",
            format!("{{controls: [engine], tasks: [{task}]}}"),
        );
    let ran = project.run("suite.yaml --out out").exits(0);
    assert!(project.path("suspended").exists() && !ran.all().contains("in time"));
}

#[test]
fn a_suspension_is_no_time_out_of_a_chess_engine() {
    run_with_engine(
        "{game: chess, positions: {file: one.fen}, engine: {path: sh engine.sh, timeout_seconds: 3}}",
        4,
        "uci) echo uciok;; isready) echo readyok;;
         go*) suspend; echo info depth 1 score cp 0 pv g1f1; echo bestmove g1f1;;",
    );
}

#[test]
fn a_suspension_is_no_time_out_of_a_gomoku_engine() {
    run_with_engine(
        "{game: gomoku, rounds: 1, max_moves: 6, opponent: {piskvork: sh engine.sh, movetime: 10}}",
        6,
        "START*) echo OK;; ABOUT*) echo UNKNOWN;; BOARD*) stones=0;; *,*) stones=$((stones + 1));;
         DONE*) suspend; echo $stones,0;;",
    );
}

//! `evalrun gomoku benchmark`, `dual`, `play` and `brain`.

use std::fs::File;

use crate::gomoku::first_empty_point;
use crate::support::{Endpoint, Project, Ran};

fn typing(arguments: &str, input: impl AsRef<[u8]>) -> Ran {
    let project = Project::new();
    project.write("input", input);
    let mut command = project.command(arguments);
    command.stdin(File::open(project.path("input")).unwrap());
    Ran::from(command.output().unwrap()).exits(0)
}

#[test]
fn benchmark_runs_the_suite_that_it_prints() {
    let project = Project::new();
    let endpoint = Endpoint::replying(first_empty_point);
    project.model("m", &endpoint.url(), "");
    let command = "gomoku benchmark --model-file models/m.toml -r 1 --ai-level Random --size 9";
    let printed = project.run(&format!("{command} --print-suite")).exits(0);
    assert!(endpoint.requests().is_empty());
    project.write("suite.yaml", printed.stdout);
    project.run(&format!("{command} --out a")).exits(0);
    project.run("suite.yaml --out b").exits(0);
    let finals = |run| -> Vec<_> {
        let episodes = project.episodes(run).into_iter();
        episodes.map(|episode| episode["final"].clone()).collect()
    };
    assert_eq!(finals("a").len(), 3);
    assert_eq!(finals("a"), finals("b"));
    let raced = project.run(&format!("{command} --race --print-suite"));
    raced.exits(0).says("race: true");
}

#[test]
fn in_a_dual_the_white_file_starts() {
    let project = Project::new();
    let endpoint = Endpoint::replying(first_empty_point);
    project.model("b", &endpoint.url(), "");
    project.model("w", &endpoint.url(), "");
    let files = "--BLACK-LLM-FILE models/b.toml --white-llm-file models/w.toml";
    project
        .run(&format!("gomoku dual {files} --size 7 --out a"))
        .exits(0);
    let requests = endpoint.requests();
    assert_eq!(
        [0, 1].map(|index| &requests[index].body["model"]),
        ["w", "b"]
    );

    let one_file = "--black-llm-file models/b.toml --WHITE-LLM-FILE models/b.toml";
    project
        .run(&format!("gomoku dual {one_file} -r 2 --size 7 --out b"))
        .exits(0);
    assert_eq!(project.episodes("b").len(), 2);
}

#[test]
fn play_survives_typos_and_marks_the_last_move() {
    typing("gomoku play", b"ten\n\n\xff\n0,4\n10 10\n11,11\nq\n")
        .says("Not played: no answer could be read")
        .says("0,4 is off the board")
        .says("The computer plays 11,11.")
        .says("[O]")
        .says("11,11 is occupied")
        .says("You left the game.");
}

#[test]
fn play_goes_on_to_the_end() {
    let moves = "a1\na3\na5\na7\na9\no1\no3\no5\no7\no9\n";
    typing(
        "gomoku play --ai-first --rules renju --notation letters --seed 1",
        moves,
    )
    .says("You are white")
    .says("The computer wins.");
}

#[test]
fn brain_takes_any_line_end_and_stops_at_end() {
    let four = "BOARD\r0,0,1\r5,5,2\r1,0,1\r5,7,2\r2,0,1\r5,9,2\r3,0,1\r5,11,2\rDONE";
    let input =
        format!("START 4\nSTART 15\r\nINFO max_node 10\n\n{four}\nSWAP2BOARD\nEND\nABOUT\n");
    assert_eq!(
        typing("gomoku brain", input).stdout,
        "ERROR the board must be a square of 5 to 25\nOK\n4,0\nUNKNOWN SWAP2BOARD\n"
    );
}

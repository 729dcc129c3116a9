//! Files as real collections write them.

use serde_json::{Value, json};

use crate::support::Project;

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -";
const BOOK: &str =
    "[Event \"a\"]\n\n1. e4 {x} e5 $1 2. Nf3 (2. f4) Nc6 *\n\n[Event \"b\"]\n\n1. d4 d5 *\n";

/// The episodes of the control `random` in one chess task with these keys.
fn played(project: &Project, keys: &str) -> Vec<Value> {
    project.write(
        "s.yaml",
        format!("controls: [random]\ntasks: [{{game: chess, {keys}}}]"),
    );
    project.run("s.yaml --out run").exits(0);
    project.episodes("run")
}

#[test]
fn loose_epd_keeps_its_best_move() {
    for end in [
        "- bm Nf3;",
        "bm Nf3 +;",
        "bm Nf3 dm 9",
        "bm Nf3\0",
        "0 1; v=20; bm Nf3;",
    ] {
        let project = Project::new();
        project.write("a.epd", format!("{START} {end}\n"));
        let episodes = played(&project, "positions: {file: a.epd}");
        assert_eq!(episodes[0]["details"]["bm"], json!(["g1f3"]), "{end}");
    }
}

#[test]
fn a_puzzle_with_a_cell_of_two_lines_is_chosen_by_its_padded_id() {
    let project = Project::new();
    let rows = ["00008", "00080"].map(|id| format!("{id},{START} 0 1,e2e4 g8f6,\"one\ntwo\"\n"));
    project.write(
        "p.csv",
        format!("PuzzleId,FEN,Moves,Note\n{}", rows.concat()),
    );
    let episodes = played(&project, "positions: {file: p.csv, ids: [00008]}");
    assert_eq!((episodes.len(), &episodes[0]["case"]), (1, &json!("00008")));
}

#[test]
fn a_variable_keeps_its_leading_zeros() {
    let project = Project::new();
    let task = "{game: life, prompts: [a.j2], vars: {é: 0, c: &c 010, d: [*c, 0.50]}}";
    project.write("s.yaml", format!("tasks: [{task}]"));
    project.write("a.j2", "{{ vars.c }} {{ vars.d | join(' ') }}");
    project.run("prompt s.yaml").exits(0).says("010 010 0.5\n");
}

#[test]
fn pgn_gives_openings() {
    let project = Project::new();
    project.write("book.pgn", BOOK);
    let keys = "opponent: random, rounds: 4, max_moves: 2, openings: {file: book.pgn}";
    let opening = |episode: &Value| -> Vec<Value> {
        let turns = episode["turns"].as_array().unwrap().iter();
        let opening = turns.filter(|turn| turn["by"] == "opening");
        opening.map(|turn| turn["move"].clone()).collect()
    };
    let episodes = played(&project, keys);
    assert_eq!(opening(&episodes[0]), ["e2e4", "e7e5", "g1f3", "b8c6"]);
    assert_eq!(opening(&episodes[3]), ["d2d4", "d7d5"]);
    std::fs::remove_file(project.path("book.pgn")).unwrap();
    project.run("verify run").exits(0);
}

#[test]
fn pgn_gives_positions() {
    let project = Project::new();
    project.write("book.pgn", BOOK);
    project
        .run("chess list-positions --file book.pgn")
        .exits(0)
        .says("r1bqkbnr/pppp1ppp/2n5/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R w")
        .says("rnbqkbnr/ppp1pppp/8/3p4/3P4/8/PPP1PPPP/RNBQKBNR w");
}

#[test]
fn life_patterns_are_read_or_their_format_is_named() {
    let project = Project::new();
    for blinker in ["x = 3, y = 1\n3o\n", "#Life 1.06\n0 0\n1 0\n2 0\n"] {
        let scored = project
            .write("a", blinker)
            .run("life score a --json")
            .exits(0)
            .json();
        assert_eq!([&scored["period"], &scored["live_cells"]], [2, 3]);
    }
    for (bytes, cause) in [
        (&b"x = 3, y = 2\n3o\n"[..], "rows may be missing"),
        (
            b"[M2] (golly 4.0)\n$$..*$\n",
            "macrocell files are not read",
        ),
        (b"\x1f\x8b\x08\x00", "gzip"),
    ] {
        project
            .write("a", bytes)
            .run("life score a")
            .exits(2)
            .says(cause);
    }
    project
        .run("chess list-positions --file a")
        .exits(2)
        .says("gzip");
}

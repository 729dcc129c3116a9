//! `evalrun life score` and `evalrun life search`.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::{Project, Ran, reference_data};

const GLIDER: &str = "#N Glider\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n";

fn pick(scored: &Value, keys: [&str; 4]) -> Value {
    keys.map(|key| scored[key].clone()).into()
}

fn evaluation(ran: Ran) -> Value {
    let keys = ["score", "period", "repeat_from", "live_cells"];
    pick(&ran.exits(0).json(), keys)
}

#[test]
fn a_pattern_scores_the_same_from_a_file_and_from_standard_input() {
    let project = Project::new();
    project.write("glider.rle", GLIDER);
    project.write(
        "windows.cells",
        "\u{feff}!Glider\r\n.O\r\n..O\r\nOOO\r\n\r\n",
    );
    for file in ["glider.rle", "windows.cells"] {
        let ran = project.run(&format!("life score {file} --json"));
        assert_eq!(evaluation(ran), json!([32, 32, 0, 5]));
        let mut piped = project.command("life score --json");
        piped.stdin(File::open(project.path(file)).unwrap());
        let ran = piped.output().unwrap().into();
        assert_eq!(evaluation(ran), json!([32, 32, 0, 5]));
    }
    let ran = project.run("life score glider.rle").exits(0);
    ran.says("Score 32: step 32 repeats step 0, with period 32");
}

#[test]
fn every_flag_changes_the_world() {
    let project = Project::new();
    project.write("glider.rle", GLIDER);
    for (flags, expected) in [
        ("--rows 10 --cols 15", json!([120, 120, 0, 5])),
        ("--max-steps 31", json!([31, null, null, 5])),
        ("--rule b/s", json!([2, 1, 1, 5])),
        ("--topology Bounded", json!([16, 1, 15, 5])),
    ] {
        let ran = project.run(&format!("life score glider.rle --json {flags}"));
        assert_eq!(evaluation(ran), expected, "{flags}");
    }
}

#[test]
fn a_board_that_a_task_would_refuse_is_refused() {
    let project = Project::new();
    project.write("full.json", r#"{"board": [[1,1,1],[1,1,0],[0,0,0]]}"#);
    project.write("glider.rle", GLIDER);
    for (arguments, message) in [
        ("full.json", "5 live cells, and may have at most 4"),
        ("full.json --rows 8", "must have 8 rows"),
        ("glider.rle --cols 2", "does not fit"),
        ("glider.rle --rows 257", "--rows: 257 is out of range"),
        ("glider.rle --max-steps 1000001", "--max-steps: 1000001"),
        ("glider.rle --max-live-fraction 50", "--max-live-fraction"),
        ("glider.rle --rule B9/S", "is not a rule"),
        ("missing.rle", "missing.rle: cannot be read"),
    ] {
        let ran = project.run(&format!("life score {arguments}"));
        ran.exits(2).says(message);
    }
    let ran = project.run("life score full.json --max-live-fraction 1");
    ran.exits(0);
}

#[test]
fn the_board_that_search_prints_has_the_score_that_it_prints() {
    let project = Project::new();
    let flags = "--rows 5 --cols 4 --max-live-fraction 0.3 --json";
    let ran = project.run(&format!("life search --seconds 0.1 {flags}"));
    project.write("best.json", &ran.stdout);
    assert!(ran.json()["boards_per_second"].as_u64() > Some(0));
    assert!(ran.json()["score"].as_u64() > Some(10));
    let again = project.run(&format!("life score best.json {flags}"));
    assert_eq!(evaluation(again), evaluation(ran));
}

#[test]
fn search_stops_at_a_board_that_cannot_be_beaten() {
    let ran = Project::new().run("life search --seconds 1000000 --max-steps 50");
    ran.exits(0).says("Score 50").says("boards per second");
}

/// The limit is what one core of the benchmark machine scores in a minute, so load cannot fail it.
#[test]
#[cfg(unix)]
#[ignore = "too slow unoptimised"]
fn search_reaches_390_within_560_million_boards() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    let project = Project::new();
    let mut command = project.command("life search --seconds 600 --threads 1 --json");
    let piped = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut search = piped.spawn().unwrap();
    let mut records = BufReader::new(search.stderr.take().unwrap()).lines();
    let score = |line: String| line.rsplit(' ').next()?.parse::<u32>().ok();
    assert!(records.any(|line| score(line.unwrap()) >= Some(390)));
    // SAFETY: the call takes no pointer.
    assert_eq!(unsafe { libc::kill(search.id() as i32, libc::SIGINT) }, 0);
    let found = Ran::from(search.wait_with_output().unwrap()).json();
    assert!(found["score"].as_u64().unwrap() >= 390, "{found}");
    assert!(found["boards"].as_u64().unwrap() <= 560_000_000, "{found}");
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn well_known_patterns_live_as_they_are_known_to() {
    let project = Project::new();
    let score = |file: &str, flags: &str| {
        let path = reference_data("life").join(file);
        project.run(&format!("life score '{}' --json {flags}", path.display()))
    };
    for entry in std::fs::read_dir(reference_data("life")).unwrap() {
        score(entry.unwrap().file_name().to_str().unwrap(), "").exits(0);
    }
    for (file, expected) in [
        ("centinal.rle", json!([100, 100, 0, 70])),
        ("diehard.rle", json!([131, 1, 130, 7])),
        ("glider.rle", json!([256, 256, 0, 5])),
        ("lwss.rle", json!([128, 128, 0, 9])),
        ("pentadecathlon.rle", json!([15, 15, 0, 12])),
    ] {
        let ran = score(file, "--rows 64 --cols 64");
        assert_eq!(evaluation(ran), expected, "{file}");
    }
    assert_eq!(score("highlife_bomber.rle", "").json()["rule"], "B36/S23");
    let [rle, plaintext] = ["rpentomino.rle", "rpentomino.cells"].map(|file| score(file, ""));
    assert_eq!(rle.stdout, plaintext.stdout);
}

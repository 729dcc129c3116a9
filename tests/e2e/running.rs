//! A suite from start to end.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use evalrun::results::Status;
use serde_json::{Value, json};

use crate::support::scripts::{board, life_suite};
use crate::support::{Endpoint, Project, Ran, repository};

/// Small enough for an unoptimised build.
pub const THREE_GAMES: &str = "\
seed: 5
controls: [random, standard]
tasks:
  - {game: gomoku, opponent: easy, size: 9, rounds: 5}
  - {game: chess, positions: classic, repeats: 2}
  - {game: life, rounds: 4}
";

/// A model that sometimes answers, and whose answer depends on the prompt alone.
pub fn steady_model() -> Endpoint {
    slow_steady_model(Duration::ZERO)
}

pub fn slow_steady_model(delay: Duration) -> Endpoint {
    Endpoint::replying(move |request| {
        std::thread::sleep(delay);
        let prompt = request.prompt();
        let number = prompt.bytes().fold(7usize, |hash, byte| {
            hash.wrapping_mul(31).wrapping_add(byte.into()) % 9973
        });
        if prompt.contains("gomoku") {
            format!("Move: {},{}", number % 9 + 1, number / 9 % 9 + 1)
        } else if prompt.contains("Life") {
            format!(
                "{{\"board\": {}}}",
                json!(vec![format!("{:08b}", number % 8); 8])
            )
        } else {
            format!("Move: {}", ["h3", "h6", "g3", "Kh8"][number % 4])
        }
    })
}

pub fn timeless_rows(project: &Project, run: &str) -> Vec<Value> {
    let mut rows = project.rows(run);
    rows.iter_mut().for_each(|row| drop(row["ms"].take()));
    rows
}

#[test]
fn one_seed_gives_the_same_moves_and_scores_at_any_concurrency() {
    let endpoint = steady_model();
    let project = Project::new();
    project
        .write("s.yaml", THREE_GAMES)
        .model("m", &endpoint.url(), "");
    project
        .run("s.yaml --model m --limit 2 --concurrency 1 --out one")
        .exits(0);
    project
        .run("s.yaml --model m --limit 2 --concurrency 64 --out many")
        .exits(0);
    assert_eq!(project.transcripts("one").len(), 3 * 4 + 2 * 4 + 2 * 2);
    assert_eq!(project.transcripts("one"), project.transcripts("many"));
    assert_eq!(
        timeless_rows(&project, "one"),
        timeless_rows(&project, "many")
    );

    project
        .run("s.yaml --task life --limit 2 --seed 6 --out other")
        .exits(0);
    let random_boards = |run: &str| -> Vec<Value> {
        let episodes = project.episodes(run).into_iter();
        let trials = episodes.filter(|it| it["task"] == "life" && it["player"] == "random");
        trials.map(|it| it["turns"][0]["move"].clone()).collect()
    };
    assert_eq!(random_boards("other").len(), random_boards("one").len());
    assert_ne!(random_boards("other"), random_boards("one"));
}

#[test]
fn the_records_fit_the_committed_schemas() {
    let endpoint = steady_model();
    let project = Project::new();
    project
        .write("s.yaml", THREE_GAMES)
        .model("m", &endpoint.url(), "");
    let ran = project
        .run("s.yaml --model m --limit 2 --out run --json")
        .exits(0);
    assert_eq!(ran.stdout, project.read("run/run.json"));
    let validator = |name: &str| {
        let schema = std::fs::read(repository(&format!("schemas/{name}.schema.json"))).unwrap();
        jsonschema::validator_for(&serde_json::from_slice(&schema).unwrap()).unwrap()
    };
    validator("run").validate(&ran.json()).unwrap();
    let of_episodes = validator("episode");
    project
        .episodes("run")
        .iter()
        .for_each(|episode| of_episodes.validate(episode).unwrap());
    assert_eq!(ran.json()["usage"]["requests"], endpoint.requests().len());
}

#[test]
fn a_case_does_not_depend_on_its_task_id_or_on_the_other_cases() {
    let project = Project::new();
    let task = "game: gomoku, opponent: easy, size: 9";
    project.write("s.yaml", format!("controls: [random]\ntasks: [{{id: a, {task}, rounds: 2}}, {{id: b, {task}, rounds: 6}}]"));
    project.run("s.yaml --out run").exits(0);
    let episodes = project.episodes("run");
    assert_eq!(
        [&episodes[0]["turns"], &episodes[1]["turns"]],
        [&episodes[2]["turns"], &episodes[3]["turns"]]
    );
    assert_eq!(
        [&episodes[0]["color"], &episodes[1]["color"]],
        ["black", "white"]
    );
}

#[test]
fn a_model_that_never_moves_forfeits_after_its_attempts() {
    let endpoint = Endpoint::replying(|_| "Let me think about it.".to_owned());
    let project = Project::new();
    project
        .write("s.yaml", format!("attempts: 2\n{THREE_GAMES}"))
        .model("m", &endpoint.url(), "");
    project.run("s.yaml --model m --limit 1 --out run").exits(0);
    let episodes: Vec<_> = project
        .episodes("run")
        .into_iter()
        .filter(|it| it["player"] == "m")
        .collect();
    assert_eq!((episodes.len(), endpoint.requests().len()), (5, 10));
    for episode in episodes {
        assert_eq!(
            (&episode["outcome"], &episode["score"]),
            (&json!("forfeit"), &json!(0.0))
        );
        assert_eq!(
            episode["turns"].as_array().unwrap().last().unwrap()["move"],
            Value::Null
        );
    }
}

#[test]
fn the_built_in_nightly_suite_runs_in_an_empty_folder_and_tells_how_to_add_a_model() {
    let project = Project::new();
    let ran = project
        .run("suites/nightly.yaml --limit 1 --rounds 1")
        .exits(0);
    assert!(ran.stdout.lines().last().unwrap().contains("--model"));
    let ran = ran.says("gomoku").says("chess").says("life");
    assert!(!ran.all().contains('\x1b'));
    assert_eq!(
        project.path("results/nightly").read_dir().unwrap().count(),
        1
    );
}

#[test]
fn a_finished_run_is_never_overwritten() {
    let endpoint = steady_model();
    let project = Project::new();
    project
        .write("s.yaml", "models: [m]\ntasks: [{game: life, rounds: 2}]")
        .model("m", &endpoint.url(), "");
    project.run("s.yaml --out run --resume").exits(0);
    let written = project.read("run/run.json");
    project.run("s.yaml --out run").exits(2).says("--resume");
    project
        .run("s.yaml --out run --resume")
        .exits(0)
        .says("life");
    project
        .run("s.yaml --resume")
        .exits(2)
        .says("no unfinished run");
    assert_eq!(
        (project.read("run/run.json"), endpoint.requests().len()),
        (written, 2)
    );
}

#[test]
fn verbose_shows_boards_and_rejections_as_plain_text() {
    let endpoint =
        Endpoint::replying(|request| ["\x1b[2Jhm", "Move: 1,1"][request.index.min(1)].to_owned());
    let project = Project::new();
    let suite =
        "controls: []\ntasks: [{game: gomoku, size: 9, rounds: 1, openings: empty, max_moves: 1}]";
    project
        .write("s.yaml", suite)
        .model("m", &endpoint.url(), "");
    let ran = project.run("s.yaml --model m -v").exits(0);
    let ran = ran
        .says("rejected as unreadable")
        .says("the player plays 1,1")
        .says("draw (move_cap)");
    assert!(ran.stderr.contains(" .  .  .") && !ran.all().contains('\x1b'));
}

#[test]
fn watch_pays_only_for_what_changed_and_survives_a_broken_template() {
    let endpoint = steady_model();
    let project = Project::new();
    let suite =
        "models: [m]\ncontrols: []\ntasks: [{game: life, rounds: 2, prompts: [a.j2, b.j2]}]";
    project
        .write("s.yaml", suite)
        .model("m", &endpoint.url(), "");
    project.write("a.j2", "Life a").write("b.j2", "Life b");
    let (reader, writer) = std::io::pipe().unwrap();
    let mut command = project.command("s.yaml --watch");
    let mut child = command
        .stderr(writer.try_clone().unwrap())
        .stdout(Stdio::from(writer))
        .spawn()
        .unwrap();
    drop(command);
    let mut lines = BufReader::new(reader).lines().map(Result::unwrap);
    let mut pass = || {
        lines
            .by_ref()
            .take_while(|line| !line.starts_with("Watching"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let first = (pass(), endpoint.requests().len());
    project.write("b.j2", "Life {{ rowz }}");
    let broken = (pass(), endpoint.requests().len());
    project.write("b.j2", "Life, with {{ rows }} rows");
    let mended = (pass(), endpoint.requests().len());
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!([first.1, broken.1, mended.1], [4, 4, 6]);
    assert!(broken.0.contains("did you mean `rows`"), "{}", broken.0);
    assert!(
        mended.0.contains("last pass") && !first.0.contains("last pass"),
        "{}",
        mended.0
    );
}

fn typing(project: &Project, arguments: &str, moves: &str) -> Ran {
    project.write("typed", moves);
    let typed = std::fs::File::open(project.path("typed")).unwrap();
    project
        .command(arguments)
        .stdin(typed)
        .output()
        .unwrap()
        .into()
}

#[test]
fn a_person_plays_any_match_in_the_terminal() {
    let project = Project::new();
    typing(&project, "play chess --seed 1", "e5\ne5\ne5\nwhat\ne4\nq\n")
        .exits(0)
        .says("You are white, against random.")
        .says("Not played: no answer could be read")
        .says("The computer plays")
        .says("You left the game.");
    typing(&project, "play gomoku --opponent easy --color WHITE", "")
        .exits(0)
        .says("The computer plays");
    typing(&project, "gomoku play --player white", "").says("You are white (O), against standard.");
    project.run("play life").exits(2).says("only a match");
    project.run("play chass").exits(2).says("chess");
    project.write("life.yaml", "tasks: [{game: life}]");
    project
        .run("play life.yaml --opponent easy")
        .exits(2)
        .says("its own opponent");
    project.run("play life.yaml").exits(2).says("only a match");

    let endpoint = Endpoint::replying(|request| ["f3", "g4"][request.index].to_owned());
    let suite = "tasks: [{game: life}, {game: chess, openings: empty, opponent: {model: m}}]";
    project
        .write("s.yaml", suite)
        .model("m", &endpoint.url(), "");
    typing(&project, "play s.yaml --color black", "e5\nQh4\n")
        .exits(0)
        .says("The computer plays g2g4.")
        .says("You win.");
}

#[tokio::test]
async fn a_library_run_tells_its_progress_and_can_be_cancelled_and_resumed() {
    let cancel = tokio_util::sync::CancellationToken::new();
    let canceller = cancel.clone();
    let endpoint = Endpoint::replying(move |request| {
        if request.index == 2 {
            canceller.cancel();
        }
        board(request.index)
    });
    let project = Project::playing(&life_suite(8, "concurrency: 1"), &endpoint, "");
    let overrides = evalrun::Overrides::default();
    let suite = evalrun::Suite::load(project.path("suite.yaml"), &overrides);
    let (suite, folder) = (suite.await.unwrap(), project.path("out"));
    let (sender, reports) = std::sync::mpsc::channel();
    let report = move |progress: evalrun::Progress| sender.send(progress).unwrap();
    let stopped = suite.run_with(Some(&folder), report, cancel.cancelled());
    let stopped = stopped.await.unwrap().run;
    assert_eq!(stopped.status, Status::Incomplete);
    let last = reports.try_iter().last().unwrap();
    assert_eq!(
        (last.planned, last.episodes, last.usage),
        (8, 3, stopped.usage)
    );
    let resumed = suite.run_in(&folder).await.unwrap().run;
    assert_eq!(
        (resumed.status, endpoint.requests().len()),
        (Status::Complete, 8)
    );
}

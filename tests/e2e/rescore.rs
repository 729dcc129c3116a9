//! `evalrun rescore`.

use serde_json::{Value, json};

use crate::running::steady_model;
use crate::support::scripts::{SHORT_GAMES, board, gomoku_suite, life_suite, point};
use crate::support::{Endpoint, Project, Ran, Response};
use crate::upgrade::fixture;

fn of_task(project: &Project, run: &str, task: &str) -> Vec<Value> {
    let episodes = project.episodes(run).into_iter();
    episodes.filter(|episode| episode["task"] == task).collect()
}

fn scores(project: &Project, run: &str, task: &str) -> Value {
    let episodes = of_task(project, run, task).into_iter();
    episodes.map(|episode| episode["score"].clone()).collect()
}

/// The arguments of the command that the message offers.
fn offered_command(ran: &Ran) -> &str {
    let command = ran.stderr.split_once("To go on: evalrun ").unwrap().1;
    command.lines().next().unwrap()
}

#[test]
fn replies_that_the_first_release_refused_get_their_scores_with_no_request() {
    let endpoint = Endpoint::replying(|_| "I pass.".to_owned());
    let project = fixture("release-1/wordy", &endpoint);
    let before = project.read("run/episodes.jsonl");
    for file in ["suite.yaml", "wordy.toml", "chess.j2"] {
        std::fs::remove_file(project.path(file)).unwrap();
    }
    // The match now goes another way.
    project.run("rescore run --out new").exits(3);
    assert_eq!(
        scores(&project, "run", "chess"),
        json!([0.0, 0.0, 0.0, 0.0])
    );
    assert_eq!(
        scores(&project, "new", "chess"),
        json!([100.0, 100.0, 0.0, 100.0])
    );
    let first = &of_task(&project, "new", "chess")[0]["turns"][0];
    assert_eq!(first["attempts"][0]["reply"], "Best move: Nf3");
    assert_eq!(first["move"], "g1f3");
    assert!(endpoint.requests().is_empty());
    assert_eq!(project.read("run/episodes.jsonl"), before);
    project.run("verify new").exits(0);
}

#[test]
fn a_game_that_goes_another_way_is_paid_for_only_from_that_move_on() {
    // The first game turns at its first reply, and the second, which `stopped` lacks, at its second.
    for (source, reused) in [("run", 3), ("stopped", 1)] {
        let endpoint = Endpoint::replying(|request| {
            let prompt = request.prompt();
            let moves = prompt.split_once("Moves: ").map_or("", |(_, moves)| moves);
            format!("Move: {}", moves.split_whitespace().next().unwrap_or("1,1"))
        });
        let project = fixture("release-1/wordy", &endpoint);
        project.run(&format!("rescore {source} --out new")).exits(3);
        assert!(endpoint.requests().is_empty());
        let kept = project.attempts("new").len();

        project.run("suite.yaml --out new --resume").exits(0);
        let game = &of_task(&project, "new", "chess-match")[0];
        assert_eq!(game["turns"][0]["move"], "g1f3");
        assert_eq!(game["turns"][0]["attempts"][0]["reply"], "Best move: Nf3");
        let requests = endpoint.requests();
        assert_eq!(
            requests.len(),
            project.attempts("new").len() - kept - reused
        );
        assert_eq!(
            requests[0].body["messages"],
            game["turns"][2]["attempts"][0]["messages"]
        );
        project.run("verify new").exits(0);
    }
}

#[test]
fn a_run_of_today_is_rescored_to_itself() {
    let endpoint = steady_model();
    let project = Project::new();
    let more = "  - {id: duel, game: gomoku, size: 9, rounds: 2, max_moves: 4, opponent: {model: rival}}\n  \
        - {id: puzzles, game: gomoku, size: 9, positions: {set: tactics, sample: 1}}\n";
    project
        .write("s.yaml", format!("{SHORT_GAMES}{more}"))
        .model("m", &endpoint.url(), "")
        .model("rival", &endpoint.url(), "");
    project
        .run("s.yaml --model m --seed 8 --limit 2 --out run")
        .exits(0);
    let sent = endpoint.requests().len();
    for (out, flags) in [("alone", ""), ("with-suite", "--suite s.yaml")] {
        project
            .run(&format!("rescore run --out {out} {flags}"))
            .exits(0);
        assert_eq!(project.episodes(out), project.episodes("run"));
        assert_eq!(project.rows(out), project.rows("run"));
    }
    project
        .run("rescore run --out alone")
        .exits(2)
        .says("already holds a run");
    assert_eq!(endpoint.requests().len(), sent);
}

#[test]
fn a_reply_is_used_only_for_the_messages_that_it_answered() {
    let endpoint = Endpoint::replying(|request| board(request.index));
    let suite = |prompts: &str| life_suite(9, "") + &format!("    prompts: [{prompts}]");
    let project = Project::playing(&suite("old.j2"), &endpoint, "");
    project
        .write("old.j2", "A board, please.")
        .write("same.j2", "A board, please.{# only a comment is new #}")
        .write("other.j2", "Another board, please.");
    project.run("suite.yaml --rounds 3 --out run").exits(0);
    project.write("changed.yaml", suite("same.j2, other.j2"));
    let ran = project
        .run("rescore run --suite changed.yaml --out new")
        .exits(3);
    assert_eq!(
        scores(&project, "new", "life"),
        scores(&project, "run", "life")
    );
    project.run(offered_command(&ran)).exits(0);
    let prompts: Vec<_> = endpoint.requests().iter().map(|it| it.prompt()).collect();
    assert_eq!(prompts[3..], ["Another board, please."; 3]);
}

#[test]
fn faults_stay_faults_and_keep_their_replies() {
    let endpoint = Endpoint::scripted(|request| match request.index {
        2 => Response::finished("", "content_filter"),
        _ => Response::reply(&point(request)),
    });
    let suite = gomoku_suite(2, 16, "concurrency: 1\nmax_fault_rate: 0.5");
    let project = Project::playing(&suite, &endpoint, "");
    project.run("suite.yaml --out run").exits(0);
    project.run("rescore run --out new").exits(0).says("filter");
    assert_eq!(project.rows("new"), project.rows("run"));
    project.run("suite.yaml --out new --resume").exits(0);
    assert_eq!(endpoint.requests().len(), project.attempts("new").len() + 1);
}

#[test]
fn a_program_that_only_the_run_names_is_not_started() {
    let project = Project::new();
    let suite =
        "controls: [random]\ntasks: [{game: chess, opponent: random, rounds: 1, max_moves: 2}]";
    project
        .write("s.yaml", suite)
        .run("s.yaml --out run")
        .exits(0);
    let (run, command) = (project.json("run/run.json"), "touch started");
    for (part, key, value) in [
        ("selection", "engine", json!(command)),
        ("selection", "uci", json!(command)),
        ("settings", "engine", json!(command)),
        ("settings", "opponent", json!({"uci": command})),
    ] {
        let mut edited = run.clone();
        edited["suite"]["tasks"][0][part][key] = value;
        project.write("run/run.json", edited.to_string());
        project
            .run("rescore run --out new")
            .exits(2)
            .says("would start the program")
            .says("--suite");
        assert!(!project.path("started").exists() && !project.path("new").exists());
    }
}

#[test]
#[ignore = "needs Stockfish"]
fn a_chess_run_is_rescored_with_a_live_engine() {
    let endpoint = Endpoint::replying(|_| "Move: Kf1".to_owned());
    let suite = |engine: &str| {
        format!(
            "models: [m]\ncontrols: []\ntasks: [{{game: chess, positions: {{file: p.epd}}{engine}}}]"
        )
    };
    let project = Project::playing(&suite(""), &endpoint, "");
    // The file's answer is wrong: the rook mates at once.
    project.write("p.epd", "6k1/5ppp/8/8/8/8/r4PPP/1R4K1 w - - bm Kf1;");
    project.run("suite.yaml --out run").exits(0);
    project.write(
        "live.yaml",
        suite(", engine: {path: stockfish, nodes: 20000}"),
    );
    project
        .run("rescore run --suite live.yaml --out new")
        .exits(0);
    let [was, is] = ["run", "new"].map(|run| project.episodes(run).remove(0));
    assert_eq!(was["metrics"]["accuracy"], Value::Null);
    assert!(is["metrics"]["accuracy"].as_f64().unwrap() < 20.0, "{is}");
    assert_eq!(is["metrics"]["top_move_rate"], 0.0);
    assert_eq!(is["turns"][0]["attempts"], was["turns"][0]["attempts"]);
    assert_eq!(endpoint.requests().len(), 1);
    project.run("verify new").exits(0);
    project
        .run("rescore new --out third")
        .exits(2)
        .says("--suite");
}

//! Chess through the binary, with no real engine.

use serde_json::{Value, json};

use crate::support::{Endpoint, Project, Received, repository};

const BACK_RANK: &str = "6k1/5ppp/8/8/8/8/8/RR2K3 w - - 0 1";

/// A project with one chess task, whose keys are in YAML's flow style.
pub fn project(task: &str) -> Project {
    let project = Project::new();
    project.write(
        "suite.yaml",
        format!("tasks:\n  - {{game: chess, {task}}}\n"),
    );
    project
}

/// Runs the suite into `out` with a model that answers as `reply` does, and verifies the run.
pub fn play(
    project: &Project,
    reply: impl Fn(&Received) -> String + Send + Sync + 'static,
) -> Endpoint {
    let endpoint = Endpoint::replying(reply);
    project.model("model", &endpoint.url(), "");
    project.run("suite.yaml --model model --out out").exits(0);
    project.run("verify out").exits(0);
    endpoint
}

pub fn row(project: &Project, player: &str) -> Value {
    let mut rows = project.rows("out").into_iter();
    rows.find(|row| row["player"] == player).unwrap()
}

pub fn score(project: &Project, player: &str) -> f64 {
    row(project, player)["score"].as_f64().unwrap()
}

/// The board and the side to move, from a prompt.
pub fn position_in(request: &Received) -> String {
    let prompt = request.prompt();
    let (_, fen) = prompt.split_once("FEN: ").unwrap();
    fen.split(' ').take(2).collect::<Vec<_>>().join(" ")
}

fn first_move_in(request: &Received) -> String {
    let any_move = regex::Regex::new(r"\b[a-h][1-8][a-h][1-8][qrbn]?\b").unwrap();
    any_move
        .find(&request.prompt())
        .unwrap()
        .as_str()
        .to_owned()
}

fn episodes_of(project: &Project, player: &str) -> Vec<Value> {
    let episodes = project.episodes("out").into_iter();
    episodes
        .filter(|episode| episode["player"] == player)
        .collect()
}

/// Writes `engine.sh`, which runs `on_go` for each search, and logs its starts and searches.
fn scripted_engine(project: &Project, on_go: &str) {
    let script = format!(
        r#"echo start >> log
while read -r line; do case "$line" in
  uci) printf 'id name Scripted\noption name Contempt type spin default 0 min 0 max 9\nuciok\n';;
  isready) echo readyok;;
  position*) position=$line;;
  go*) echo go >> log; {on_go};;
esac; done"#
    );
    project
        .write("engine.sh", script)
        .write("one.fen", BACK_RANK);
}

/// Likes Ra2 best, and after any other move sees Black 100 centipawns down.
const SOUND: &str = r#"case "$position" in
  *moves*) printf 'info depth 1 score cp -100 pv h7h6\nbestmove h7h6\n';;
  *) printf 'info depth 1 score cp 200 pv a1a2\nbestmove a1a2\n';;
esac"#;
const SCRIPTED: &str =
    "positions: {file: one.fen}, engine: {path: sh engine.sh, timeout_seconds: 1}";

#[test]
fn the_key_judges_classic_with_no_engine() {
    let project = project("positions: classic");
    let set: Value = serde_json::from_slice(
        &std::fs::read(repository("suites/positions/classic.json")).unwrap(),
    )
    .unwrap();
    play(&project, move |request| {
        let mut positions = set["positions"].as_array().unwrap().iter();
        let position = positions.find(|p| {
            p["fen"]
                .as_str()
                .unwrap()
                .starts_with(&position_in(request))
        });
        format!(
            "Move: {}",
            &position.unwrap()["lines"][0].as_str().unwrap()[..4]
        )
    });
    let model = row(&project, "model");
    assert_eq!(model["score"], 100.0);
    for (metric, value) in [
        ("cbi", 1000.0),
        ("centipawn_loss", 0.0),
        ("top_move_rate", 1.0),
        ("category.mate", 100.0),
    ] {
        assert_eq!(model["metrics"][metric], value, "{metric}");
    }
    assert_eq!(score(&project, "engine"), 100.0);
    assert!(score(&project, "random") < 90.0);
}

#[test]
fn a_model_that_never_moves_forfeits_after_its_attempts() {
    let project = project("positions: {set: classic, ids: [mate_net]}, attempts: 2");
    let endpoint = play(&project, |_| "A hard position.".to_owned());
    assert_eq!(endpoint.requests().len(), 2);
    let model = row(&project, "model");
    assert_eq!(model["score"], 0.0);
    assert_eq!(model["metrics"]["forfeit_rate"], 1.0);
    assert_eq!(model["metrics"]["centipawn_loss"], 1000.0);
}

#[test]
fn verify_finds_an_edited_move_or_score() {
    let project = project("positions: {set: classic, ids: [endgame_rook]}");
    play(&project, |_| "Move: Ra5".to_owned());
    let honest = project.read("out/episodes.jsonl");
    for (from, to) in [
        (
            "\"move\":\"c5a5\",\"judgement\"",
            "\"move\":\"c5e5\",\"judgement\"",
        ),
        ("\"score\":-624", "\"score\":0"),
    ] {
        assert!(honest.contains(from));
        project.write("out/episodes.jsonl", honest.replace(from, to));
        project.run("verify out").exits(1);
    }
}

#[test]
fn a_puzzle_is_played_to_its_end_and_any_mate_counts() {
    let before = BACK_RANK.replace(" w ", " b ");
    let project = project("positions: {file: puzzles.csv}");
    project.write(
        "puzzles.csv",
        format!(
            "other,{before},g8h8 a1a8,1000,0,0,0,mate\n\
             whole,{before},h7h6 b1b8 g8h7 b8b7,1200,0,0,0,long\n\
             wrong,{before},g7g6 b1b8 g8g7 a1a7,1400,0,0,0,long\n"
        ),
    );
    play(&project, |request| {
        if request.prompt().contains("Rb8+") {
            "Move: Rb7".to_owned()
        } else {
            "Move: Rb8".to_owned()
        }
    });
    let ends: Vec<Value> = (episodes_of(&project, "model").iter())
        .map(|episode| {
            json!([
                episode["ending"],
                episode["score"],
                episode["turns"].as_array().unwrap().len()
            ])
        })
        .collect();
    assert_eq!(
        json!(ends),
        json!([
            ["solved", 100.0, 2],
            ["solved", 100.0, 4],
            ["wrong_move", 0.0, 4]
        ])
    );
    let metrics = &row(&project, "model")["metrics"];
    assert_eq!(metrics["category.long"], 50.0);
    let rating = |name: &str| metrics[format!("puzzle_rating{name}")].as_f64().unwrap();
    assert!(rating("_low") < rating("") && rating("") < rating("_high"));
    assert_eq!(score(&project, "engine"), 100.0);
}

#[test]
fn epd_answers_judge_with_no_engine() {
    let project = project("positions: {file: mine.epd}");
    let operations = ["bm Ra2 Ra3", "bm Ra2", "am Ra3", "am Ra2"];
    let lines =
        operations.map(|operation| format!("{BACK_RANK} {operation}; id \"{operation}\";\n"));
    project.write("mine.epd", lines.concat());
    play(&project, |_| "Move: Ra3".to_owned());
    let scores: Value = episodes_of(&project, "model")
        .iter()
        .map(|e| e["score"].clone())
        .collect();
    assert_eq!(scores, json!([100.0, 0.0, 0.0, 100.0]));
    assert_eq!(score(&project, "engine"), 100.0);
}

#[test]
fn a_position_is_searched_once_for_all_players_and_later_runs() {
    let project = project(&format!("{SCRIPTED}, repeats: 3"));
    project.write(
        "suite.yaml",
        project.read("suite.yaml") + "controls: [engine]\n",
    );
    scripted_engine(&project, SOUND);
    play(&project, |_| "Move: Rb2".to_owned());
    assert_eq!(score(&project, "engine"), 100.0);
    assert_eq!(row(&project, "model")["metrics"]["centipawn_loss"], 100.0);
    project.run("suite.yaml --out again").exits(0);
    // The position, and the one after the move that its search left out.
    assert_eq!(project.read("log").matches("go").count(), 2);
}

#[test]
fn an_engine_that_fails_is_a_fault_and_never_a_score() {
    for (on_go, cause) in [
        ("exit", "died"),
        ("sleep 60", "did not answer in time"),
        ("echo bestmove a1h8", "gave no legal move"),
        ("echo bestmove a1a2", "gave its move no score"),
    ] {
        let project = project(SCRIPTED);
        project.write(
            "suite.yaml",
            project.read("suite.yaml") + "controls: [random]\n",
        );
        scripted_engine(&project, on_go);
        project.run("suite.yaml --out out").exits(3).says(cause);
        let random = row(&project, "random");
        assert_eq!(
            (&random["score"], &random["faults"]),
            (&Value::Null, &json!(1))
        );
    }
}

#[test]
fn the_job_after_a_fault_gets_a_fresh_process() {
    let project = project(&format!("{SCRIPTED}, repeats: 2"));
    project.write(
        "suite.yaml",
        project.read("suite.yaml") + "controls: [engine]\nconcurrency: 1\n",
    );
    scripted_engine(
        &project,
        &format!("[ -e died ] || {{ touch died; exit; }}; {SOUND}"),
    );
    project.run("suite.yaml --out out").exits(3);
    assert_eq!(project.read("log"), "start\ngo\nstart\ngo\n");
    project.run("suite.yaml --out out --resume").exits(0);
    assert_eq!(score(&project, "engine"), 100.0);
}

#[test]
fn mistakes_are_found_before_any_request() {
    let endpoint = Endpoint::replying(|_| String::new());
    for (task, message) in [
        (
            "positions: {set: classic, ids: [mate_nte]}",
            "did you mean `mate_net`?",
        ),
        ("positions: clasic", "did you mean `classic`?"),
        ("positions: {file: one.fen}", "add `engine: stockfish`"),
        ("engine: no-such-engine", "`no-such-engine` was not found"),
        ("engine: {path: sh -c exit}", "speaks UCI"),
        (
            "engine: {path: sh engine.sh, options: {Contemt: 1}}",
            "did you mean `Contempt`?",
        ),
        (
            "engine: {path: sh engine.sh, options: {Contempt: 10}}",
            "from 0 to 9",
        ),
        ("engine: {node: 5}", "did you mean `nodes`?"),
        (
            "opponent: {uci: sh engine.sh, elo: 1500}",
            "opponent.elo: unknown engine option",
        ),
        (
            "opponent: random, positions: classic",
            "remove `positions` or `opponent`",
        ),
        (
            "opponent: random, openings: [e4 e5, e4 e4]",
            "openings[1]: e4 is not a legal move",
        ),
        ("move_seconds: 1", "only a match has this key"),
        ("rounds: 4", "only a match has this key"),
    ] {
        let project = project(task);
        scripted_engine(&project, SOUND);
        project.model("model", &endpoint.url(), "");
        project
            .run("suite.yaml --model model")
            .exits(2)
            .says("suite.yaml, line 2")
            .says(message);
    }
    assert_eq!(endpoint.requests().len(), 0);
}

#[test]
fn a_match_plays_each_opening_with_both_colours_and_exports_as_pgn() {
    let project = project("opponent: random, rounds: 3, max_moves: 6");
    play(&project, first_move_in);
    let games = episodes_of(&project, "model");
    let rounds: Value = games
        .iter()
        .map(|game| json!([game["case"], game["color"], game["ending"]]))
        .collect();
    let expected = [
        ("opening-1", "white"),
        ("opening-1", "black"),
        ("opening-2", "white"),
    ];
    assert_eq!(
        rounds,
        json!(expected.map(|(case, color)| [case, color, "move_cap"]))
    );
    assert!(
        project
            .rows("out")
            .iter()
            .all(|row| row["player"] != "engine")
    );
    let pgn = project.run("chess pgn out --player model").exits(0).stdout;
    assert_eq!(pgn.matches("[Result \"1/2-1/2\"]").count(), 3);
    assert_eq!(
        pgn.matches("[White \"random\"]\n[Black \"model\"]").count(),
        1
    );
}

#[test]
fn a_model_can_be_the_opponent() {
    let project = project("opponent: {model: model}, rounds: 2, openings: [1. f3 e5 2. g4]");
    play(&project, |_| "Move: Qh4".to_owned());
    let pgn = project.run("chess pgn out").exits(0).stdout;
    assert_eq!(pgn.matches("1. f3 e5 2. g4 Qh4# 0-1").count(), 2);
    let metrics = &row(&project, "model")["metrics"];
    assert_eq!([&metrics["wins"], &metrics["losses"]], [1.0, 1.0]);
}

#[test]
fn llmcheesbench_commands_work_on_classic() {
    let project = Project::new();
    let listed = project
        .run("chess list-positions")
        .exits(0)
        .says("mate_net");
    assert_eq!(listed.stdout.lines().count(), 10);
    project
        .run("chess engine-best --positions defense_under_fire")
        .exits(0)
        .says("e5e4    +3.48");
    project
        .run("chess engine-best --positions mate")
        .exits(2)
        .says("--positions: unknown position id");

    let endpoint = Endpoint::replying(first_move_in);
    project.model("model", &endpoint.url(), "");
    let benchmark = "chess benchmark --model model --positions mate_net,tactic_pin --out out";
    let mut with_engine = project.command(benchmark);
    let ran = with_engine
        .env("LLMCHEESBENCH_ENGINE", "no-such-engine")
        .output()
        .unwrap();
    crate::support::Ran::from(ran)
        .exits(2)
        .says("`no-such-engine` was not found");
    project.run(benchmark).exits(0);
    assert_eq!(row(&project, "model")["episodes"], 2);
}

/// lc0 lists every move, and gives one that it never visited the score of the position.
#[test]
fn a_line_that_the_engine_did_not_search_is_not_trusted() {
    let project = project(SCRIPTED);
    project.write(
        "suite.yaml",
        project.read("suite.yaml") + "controls: [engine]\n",
    );
    scripted_engine(
        &project,
        r#"case "$position" in
  *moves*) printf 'info depth 3 score cp 900 pv d8d5 e1e2\nbestmove d8d5\n';;
  *) printf 'info depth 3 multipv 1 score cp 20 pv d1e2 d8e7\n'
     printf 'info depth 3 multipv 2 score cp 5 pv d1f3 d8f6\n'
     printf 'info depth 3 multipv 3 score cp 16 pv d1d5\nbestmove d1e2\n';;
esac"#,
    );
    project.write("one.fen", "3q2k1/8/8/8/8/8/8/3QK3 w - - 0 1");
    play(&project, |_| "Move: Qd5".to_owned());
    assert_eq!(score(&project, "model"), 0.0);
    let judgement = &episodes_of(&project, "model")[0]["turns"][0]["judgement"];
    assert_eq!(judgement["played"]["score"], -900);
    let lines = judgement["lines"].as_array().unwrap().iter();
    let listed: Vec<_> = lines.map(|line| &line["move"]).collect();
    assert_eq!(listed, ["d1e2", "d1f3"]);
}

#[test]
fn every_listed_opening_is_played_with_both_colours_in_both_games() {
    let project = Project::new();
    let task = |game: &str, openings: &str| {
        format!("  - {{game: {game}, opponent: random, max_moves: 2, openings: {openings}}}\n")
    };
    let chess = task("chess", "[a3, b3, c3, d3, e3, f3, g3, h3]");
    let points: Vec<_> = (1..=8).map(|column| [format!("{column},1")]).collect();
    let gomoku = task("gomoku", &json!(points).to_string());
    project.write(
        "suite.yaml",
        format!("controls: [random]\ntasks:\n{chess}{gomoku}"),
    );
    project.run("suite.yaml --out out").exits(0);
    let played = |row: &Value| json!([row["cases"].as_array().unwrap().len(), row["episodes"]]);
    let played: Value = project.rows("out").iter().map(played).collect();
    assert_eq!(played, json!([[8, 16], [8, 16]]));
    assert_eq!(
        project.json("out/run.json")["suite"]["tasks"][0]["match"],
        true
    );
}

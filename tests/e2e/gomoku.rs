//! Gomoku suites: matches, puzzles, judged moves, and models and engines as opponents.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Endpoint, Project, Ran, Received, Response};

/// Runs a suite of one gomoku task into the folder `run`.
fn run(project: &Project, top: &str, task: &str) -> Ran {
    project.write(
        "suite.yaml",
        format!("{top}\ntasks:\n  - {{game: gomoku, {task}}}\n"),
    );
    project.run("suite.yaml --out run")
}

fn row(project: &Project, player: &str) -> Value {
    let mut rows = project.rows("run").into_iter();
    rows.find(|row| row["player"] == player).unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// A model `m` that gives these replies in turn.
fn scripted(project: &Project, replies: &'static [&str]) -> Endpoint {
    let endpoint = Endpoint::replying(|request| replies[request.index % replies.len()].to_owned());
    project.model("m", &endpoint.url(), "");
    endpoint
}

/// The first empty point in the prompt's diagram.
pub fn first_empty_point(request: &Received) -> String {
    let prompt = request.prompt();
    let point = prompt.lines().find_map(|line| {
        let mut cells = line.split_whitespace();
        let y: usize = cells.next()?.parse().ok()?;
        Some(format!(
            "Move: {},{y}",
            cells.position(|cell| cell == ".")? + 1
        ))
    });
    point.unwrap()
}

const MODEL_ALONE: &str = "models: [m]\ncontrols: []";

#[test]
fn a_foul_is_a_rejection_that_names_it_and_the_forfeit_is_a_wrong_answer() {
    let project = Project::new();
    let endpoint = scripted(&project, &["Move: H8"]);
    let task = "rules: renju, notation: letters, rounds: 1, \
                openings: [[H6, A1, H7, A3, F8, A5, G8, O1]]";
    run(&project, MODEL_ALONE, task).exits(0);
    let episode = &project.episodes("run")[0];
    let rejection = json!({"kind": "illegal", "message": "H8 is forbidden to Black: double-three"});
    assert_eq!(episode["turns"][8]["attempts"][0]["rejection"], rejection);
    assert_eq!(episode["outcome"], "forfeit");
    assert_eq!(episode["metrics"]["accuracy"], 0.0);
    assert!(endpoint.requests()[0].prompt().contains("a double-three"));
    project.run("verify run").exits(0);
}

#[test]
fn a_lost_game_says_how_it_was_lost() {
    let project = Project::new();
    let _endpoint = scripted(&project, &["O1"]);
    let task = "size: 15, notation: letters, rounds: 1, \
                openings: [[G8, H8, A1, I8, A3, J8, A5, K8]]";
    run(&project, MODEL_ALONE, task).exits(0);
    let turns = &project.episodes("run")[0]["turns"];
    assert_eq!(
        turns[8]["judgement"]["marks"],
        json!({"missed_block": ["L8"]})
    );
    assert_eq!(turns[9]["judgement"]["marks"]["five"][4], "L8");
    let metrics = &row(&project, "m")["metrics"];
    assert_eq!(metrics["missed_blocks"], 1.0);
    assert_eq!(metrics["gomokubench_score"], 0.2);
}

#[test]
fn a_model_that_gives_up_does_not_pass_a_gate_on_its_mistakes() {
    let project = Project::new();
    let task = "size: 9, opponent: easy, rounds: 16, gate: {metrics: [missed_blocks]}";
    let moving = Endpoint::replying(first_empty_point);
    project.model("m", &moving.url(), "");
    run(&project, MODEL_ALONE, task).exits(0);
    assert!(number(&row(&project, "m")["metrics"]["missed_blocks"]) > 0.0);

    let _silent = scripted(&project, &["I resign."]);
    let gated = project.run("suite.yaml --baseline run --out silent");
    gated.exits(1);
    let verdict = &project.json("silent/run.json")["gate"]["rows"][0];
    assert_eq!(verdict["verdict"], "regressed");
    assert_eq!(verdict["reason"], "the player made no move");
    let before = &row(&project, "m")["metrics"]["missed_blocks"];
    assert_eq!(&verdict["base"], before);
    let metrics = &project.rows("silent")[0]["metrics"];
    for count in [
        "missed_fives",
        "missed_wins",
        "missed_blocks",
        "allowed_wins",
    ] {
        assert_eq!(metrics.get(count), None, "{count}");
    }
    project.run("verify silent").exits(0);

    // This point is taken by its second turn at the latest.
    let _brief = scripted(&project, &["Move: 1,1"]);
    let gated = project.run("suite.yaml --baseline run --out brief");
    gated.exits(1).says("regressed: forfeit_rate");
    assert_eq!(project.rows("brief")[0]["metrics"]["missed_blocks"], 0.0);

    // An earlier release recorded the gate as it was written.
    let mut earlier = project.json("brief/run.json");
    earlier["suite"]["tasks"][0]["gate"]["metrics"] = json!(["missed_blocks"]);
    project.write("brief/run.json", earlier.to_string());
    let rescored = project.run("rescore brief --baseline run --out rescored");
    rescored.exits(1).says("regressed: forfeit_rate");
}

#[test]
fn no_prompt_shows_a_move_to_play() {
    let point = regex::Regex::new(r"\b(\d+, ?\d+|[A-Z]\d+)\b").unwrap();
    for notation in ["xy", "letters"] {
        let project = Project::new();
        let endpoint = scripted(&project, &["I pass."]);
        let task = format!(
            "rules: renju, notation: {notation}, openings: empty, rounds: 1, \
             prompts: [gomoku/default, gomoku/stones, gomoku/checklist]"
        );
        run(&project, MODEL_ALONE, &task).exits(0);
        let prompts: HashSet<String> = endpoint.requests().iter().map(Received::prompt).collect();
        assert_eq!(prompts.len(), 9);
        assert_eq!(prompts.iter().find(|prompt| point.is_match(prompt)), None);
    }
}

#[test]
fn any_line_that_makes_five_in_time_solves_a_puzzle() {
    let project = Project::new();
    let task = "size: 11, positions: {ids: [win-2-001]}";
    run(&project, "controls: [engine]", task).exits(0);
    let solved = &project.episodes("run")[0];
    assert_eq!(
        (&solved["ending"], number(&solved["score"])),
        (&json!("five"), 100.0)
    );

    let idle = Project::new();
    let endpoint = Endpoint::replying(first_empty_point);
    idle.model("m", &endpoint.url(), "");
    run(&idle, MODEL_ALONE, task).exits(0);
    assert_eq!(row(&idle, "m")["metrics"]["category.win-2"], 0.0);
    assert_eq!(endpoint.requests().len(), 2);
    assert!(!endpoint.requests()[0].prompt().contains("win-2"));
    idle.run("verify run").exits(0);
}

#[test]
fn a_model_opponent_has_its_own_prompt_and_its_forfeit_is_marked() {
    let project = Project::new();
    let player = Endpoint::replying(first_empty_point);
    let opponent = Endpoint::replying(|_| "I resign.".to_owned());
    project.model("m", &player.url(), "");
    project.model("rival", &opponent.url(), "");
    let task = "rounds: 1, opponent: {model: rival, prompt: gomoku/stones}";
    run(&project, "models: [m]", task).exits(0);
    let episodes = project.episodes("run");
    assert_eq!(episodes.len(), 1);
    assert_eq!(episodes[0]["ending"], "opponent_forfeit");
    assert_eq!(episodes[0]["outcome"], "win");
    assert_eq!(row(&project, "m")["usage"]["requests"], 1);
    assert!(opponent.requests()[0].prompt().contains("Black stones"));
    assert!(!player.requests()[0].prompt().contains("Black stones"));
}

#[test]
fn a_slow_move_loses_on_the_clock() {
    let project = Project::new();
    let slow = |_: &Received| Response::reply("1,1").delay(Duration::from_millis(100));
    let endpoint = Endpoint::scripted(slow);
    project.model("m", &endpoint.url(), "");
    run(&project, MODEL_ALONE, "rounds: 1, move_seconds: 0.05").exits(0);
    let game = &project.episodes("run")[0];
    assert_eq!([&game["ending"], &game["outcome"]], ["clock", "loss"]);
    assert_eq!(game["metrics"]["legal_rate"], 0.0);
}

#[test]
fn a_puzzle_that_runs_out_of_time_is_a_forfeit() {
    let project = Project::new();
    let slow = |_: &Received| Response::reply("1,1").delay(Duration::from_millis(100));
    let endpoint = Endpoint::scripted(slow);
    project.model("m", &endpoint.url(), "");
    let task = "positions: {sample: 1}, move_seconds: 0.05";
    run(&project, MODEL_ALONE, task).exits(0);
    let puzzle = &project.episodes("run")[0];
    assert_eq!(
        [&puzzle["ending"], &puzzle["outcome"]],
        ["clock", "forfeit"]
    );
    assert_eq!(judgements(puzzle).last().unwrap()["unsolved"], "no_move");
    let metrics = &row(&project, "m")["metrics"];
    assert_eq!(
        [&metrics["legal_rate"], &metrics["forfeit_rate"]],
        [0.0, 1.0]
    );
    project.run("verify run").exits(0);
}

/// The judgements of the player's turns.
fn judgements(episode: &Value) -> Vec<&Value> {
    let turns = episode["turns"].as_array().unwrap().iter();
    let own = turns.filter(|turn| turn["by"] == "player");
    own.map(|turn| &turn["judgement"]).collect()
}

#[test]
fn a_win_that_is_let_go_is_marked_and_leaves_accuracy_alone() {
    let project = Project::new();
    let _endpoint = scripted(&project, &["O1"]);
    let task = "size: 15, notation: letters, rounds: 1, max_moves: 1, \
                openings: [[H8, A1, I8, A5, J8, A9]]";
    run(&project, MODEL_ALONE, task).exits(0);
    let missed = json!({"marks": {"missed_win": ["G8", "F8"]}, "better": "G8"});
    assert_eq!(judgements(&project.episodes("run")[0]), [&missed]);
    let metrics = &row(&project, "m")["metrics"];
    assert_eq!(metrics["missed_wins"], 1.0);
    assert_eq!(metrics["accuracy"], Value::Null);
}

#[test]
fn every_failed_puzzle_has_a_wrong_move_and_no_solved_one_misses_a_win() {
    let project = Project::new();
    let controls = "controls: [random, easy, standard, hard, engine]";
    run(&project, controls, "size: 11, positions: {sample: 24}").exits(0);
    let mut missed_wins = 0;
    for puzzle in project.episodes("run") {
        let judged = judgements(&puzzle);
        let is_failed = puzzle["score"] == 0.0;
        let misses_a_win = judged.iter().any(|it| it["marks"]["missed_win"].is_array());
        let shows_better = judged.iter().any(|it| it["better"].is_string());
        assert!(!is_failed || shows_better, "{puzzle}");
        assert!(is_failed || !misses_a_win, "{puzzle}");
        assert_eq!(judged.last().unwrap()["unsolved"].is_string(), is_failed);
        missed_wins += usize::from(misses_a_win);
    }
    assert!(missed_wins > 20, "{missed_wins}");
    assert!(
        project
            .read("run/report.html")
            .contains("not solved: no five")
    );
}

#[test]
fn every_lost_game_has_one_turning_point_which_is_called_an_estimate() {
    let project = Project::new();
    let task = "size: 11, rounds: 3, opponent: master, master_nodes: 1000";
    run(&project, "controls: [random, standard]", task).exits(0);
    let games = project.episodes("run");
    assert!(
        games
            .iter()
            .filter(|game| game["outcome"] == "loss")
            .count()
            > 4
    );
    for game in &games {
        let found = judgements(game).into_iter().map(|it| &it["turning_point"]);
        let found: Vec<_> = found.enumerate().filter(|(_, it)| it.is_object()).collect();
        assert_eq!(found.len(), usize::from(game["outcome"] == "loss"));
        for (turn, found) in found {
            assert_eq!(found["estimate"], true);
            assert!(found["better"].is_string() || turn == 0, "{game}");
        }
    }
    let page = project.read("run/report.html");
    assert!(page.contains("is the turning point (an estimate: master plays"));
    project.run("verify run").exits(0);
}

#[test]
fn the_turning_point_is_the_move_that_lost_and_not_a_later_one() {
    let project = Project::new();
    let _endpoint = scripted(&project, &["O1", "O3", "O5"]);
    let task = "size: 15, notation: letters, rounds: 1, opponent: master, \
                openings: [[A1, H8, A5, I8, A9, J8]]";
    run(&project, MODEL_ALONE, task).exits(0);
    let game = &project.episodes("run")[0];
    let [ignored_three, too_late] = judgements(game)[..] else {
        panic!("{game}")
    };
    let better = &ignored_three["turning_point"]["better"];
    assert!(better == "G8" || better == "K8", "{better}");
    assert_eq!(too_late["turning_point"], Value::Null);
}

#[test]
fn a_level_plays_the_same_through_the_piskvork_protocol() {
    let games = |opponent: &str| {
        let project = Project::new();
        let task = format!("rules: renju, rounds: 2, max_moves: 12, opponent: {opponent}");
        run(&project, "controls: [easy]", &task).exits(0);
        let episodes = project.episodes("run");
        episodes
            .iter()
            .map(|game| game["turns"].clone())
            .collect::<Vec<_>>()
    };
    let brain = format!(
        "'{}' gomoku brain --ai-level hard",
        crate::support::binary()
    );
    assert_eq!(
        games(&json!({"piskvork": brain, "nodes": 1000}).to_string()),
        games("hard")
    );
}

#[test]
fn an_engine_that_dies_or_cheats_is_a_fault() {
    for (answer, cause) in [
        ("exit", "died"),
        ("echo 19,0", "illegal move `19,0`"),
        ("echo ERROR no memory", "no memory"),
    ] {
        assert_engine_fault(answer, cause);
    }
}

#[test]
#[ignore = "waits for the engine's time to run out"]
fn an_engine_that_stalls_is_a_fault() {
    assert_engine_fault("echo MESSAGE thinking", "did not answer in time");
}

fn assert_engine_fault(answer: &str, cause: &str) {
    let project = Project::new();
    let script = format!(
        "while read line; do case $line in
           START*) echo MESSAGE hello; echo OK;; ABOUT*) echo UNKNOWN;; DONE*) {answer};;
         esac; done"
    );
    project.write("engine.sh", script);
    let task = "rounds: 1, opponent: {piskvork: sh engine.sh, movetime: 10}";
    run(&project, "controls: [random]", task)
        .exits(3)
        .says(cause);
    assert_eq!(row(&project, "random")["score"], Value::Null);
}

#[test]
fn bad_settings_are_refused_with_their_fix() {
    for (task, fix) in [
        ("opponent: standrd", "did you mean `standard`?"),
        ("opponent: {piskvork: no-such-engine}", "was not found"),
        ("opponent: {modle: m}", "did you mean `model`?"),
        ("size: 26", "use 5 to 25"),
        ("positions: tactic", "did you mean `tactics`?"),
        ("positions: {categories: [win-4]}", "win-5"),
        ("positions: {ids: [blok-001]}", "did you mean `block-001`?"),
        ("positions: {rating: [1, 2]}", "remove `rating`"),
        ("positions: tactics, rounds: 4", "`positions.sample`"),
        ("positions: tactics, size: 7", "use 9 or more"),
        ("repeats: 2", "`rounds` sets"),
        ("openings: [[10,10, 11,11]]", "quote each move"),
    ] {
        let refused = run(&Project::new(), "", task).exits(2);
        refused.says("suite.yaml, line 3").says(fix);
    }
}

#[test]
#[ignore = "too slow unoptimised"]
fn the_engine_solves_every_puzzle_and_two_seeds_share_none() {
    let mut positions = HashSet::new();
    for (seed, rules) in [
        (1, "freestyle"),
        (2, "freestyle"),
        (3, "exact"),
        (4, "renju"),
    ] {
        let project = Project::new();
        let task = format!("rules: {rules}, positions: {{sample: 600}}");
        run(&project, &format!("seed: {seed}"), &task).exits(0);
        assert_eq!(row(&project, "engine")["score"], 100.0);
        assert!(number(&row(&project, "random")["score"]) < 3.0);
        let solved = project.episodes("run").into_iter().take(600);
        positions.extend(solved.map(|episode| episode["final"].to_string()));
    }
    assert_eq!(positions.len(), 2400);
}

#[test]
#[ignore = "too slow unoptimised"]
fn master_beats_hard() {
    let project = Project::new();
    run(
        &project,
        "controls: [master]",
        "opponent: hard, rounds: 200",
    )
    .exits(0);
    let row = row(&project, "master");
    assert!(number(&row["score"]) >= 95.0, "{}", row["score"]);
    assert_eq!(row["metrics"]["missed_fives"], 0.0);
    assert_eq!(row["metrics"]["missed_blocks"], 0.0);
}

#[test]
#[ignore = "too slow unoptimised"]
fn accuracy_puts_the_levels_in_order() {
    let project = Project::new();
    let levels = ["random", "easy", "standard", "master"];
    run(&project, &format!("controls: {levels:?}"), "rounds: 40").exits(0);
    let accuracies = levels.map(|level| number(&row(&project, level)["metrics"]["accuracy"]));
    assert!(accuracies.is_sorted_by(|a, b| a < b), "{accuracies:?}");
}

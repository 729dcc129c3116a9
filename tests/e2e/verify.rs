//! `evalrun verify` finds and names every edit.

use serde_json::{Value, json};

use crate::running::{THREE_GAMES, steady_model};
use crate::support::Project;

fn played(task: &str) -> Project {
    let endpoint = steady_model();
    let project = Project::new();
    // Each `verify` judges the games again, and a lost game of gomoku takes a long search.
    let suite = THREE_GAMES.replace("size: 9", "size: 9, max_moves: 7");
    project
        .write("s.yaml", suite)
        .model("m", &endpoint.url(), "");
    project
        .run(&format!(
            "s.yaml --task {task} --model m --limit 2 --out run"
        ))
        .exits(0);
    project
}

fn write_episodes(project: &Project, episodes: &[Value]) {
    let lines: Vec<String> = episodes
        .iter()
        .map(|episode| format!("{episode}\n"))
        .collect();
    project.write("run/episodes.jsonl", lines.concat());
}

/// Makes each edit alone, in the player's first episode, and asserts that `verify` names it.
#[track_caller]
fn assert_named(project: &Project, edits: &[(&str, &str, Value, &str)]) {
    let episodes = project.episodes("run");
    project
        .run("verify run/run.json")
        .exits(0)
        .says(&format!("{} episodes", episodes.len()));
    for (player, pointer, value, finding) in edits {
        let mut edited = episodes.clone();
        let episode = edited.iter_mut().find(|it| it["player"] == *player);
        *episode.unwrap().pointer_mut(pointer).unwrap() = value.clone();
        write_episodes(project, &edited);
        project.run("verify run").exits(1).says(finding);
    }
    write_episodes(project, &episodes);
}

#[test]
fn an_edited_trial_is_named() {
    let edits = [
        ("m", "/score", json!(999), "`score` is recorded as 999"),
        (
            "m",
            "/turns/0/attempts/0/reply",
            json!("no board"),
            "the replies give no move",
        ),
        (
            "m",
            "/turns/0/move",
            json!("1"),
            "the move is recorded as 1",
        ),
        (
            "m",
            "/turns/0/attempts/0/usage/output_tokens",
            json!(1),
            "output_tokens` is recorded as",
        ),
        ("m", "/outcome", json!("triumph"), "breaks the schema"),
    ];
    assert_named(&played("life"), &edits);
}

#[test]
fn an_edited_match_is_named() {
    let edits = [
        ("random", "/outcome", json!("win"), "`outcome`"),
        (
            "standard",
            "/turns/5/move",
            json!("1,1"),
            "gomoku / standard",
        ),
    ];
    assert_named(&played("gomoku"), &edits);
}

#[test]
fn an_edited_missing_or_repeated_position_is_named() {
    let project = played("chess");
    let edits = [
        ("random", "/turns/0/move", json!("a1a8"), "illegal"),
        (
            "random",
            "/metrics/centipawn_loss",
            json!(12345),
            "centipawn_loss",
        ),
        ("random", "/weight", json!(50), "case_hash"),
    ];
    assert_named(&project, &edits);
    let episodes = project.episodes("run");
    write_episodes(&project, &episodes[1..]);
    project
        .run("verify run")
        .exits(1)
        .says("`episodes` is recorded as 4");
    write_episodes(&project, &[&episodes[..], &episodes[..1]].concat());
    project.run("verify run").exits(1).says("twice");
}

#[test]
fn an_edited_total_is_named() {
    let project = played("chess");
    let run = project.json("run/run.json");
    let edits = [
        (
            "/rows/0/score",
            json!(77),
            "chess / m / chess/default: `score` is recorded as 77",
        ),
        ("/rows/0/interval/1", json!(99), "`interval[1]`"),
        ("/rows/1/cases/0/score", json!(1), "`cases[0].score`"),
        ("/rows/0/planned", json!(9), "unfinished"),
        ("/rows/0/faults", json!(1), "more than `planned`"),
        ("/usage/requests", json!(0), "the run's usage"),
        ("/rows/0/score", json!("high"), "breaks the schema"),
    ];
    for (pointer, value, finding) in edits {
        let mut edited = run.clone();
        *edited.pointer_mut(pointer).unwrap() = value;
        project.write("run/run.json", edited.to_string());
        project.run("verify run").exits(1).says(finding);
    }
    let mut running = run.clone();
    running["status"] = json!("running");
    project.write("run/run.json", running.to_string());
    project.run("verify run").exits(0).says("and no total");
    project
        .run("verify nowhere")
        .exits(2)
        .says("no run is there");
}

/// Comparing a row takes memory for each of its faults and rounds.
#[test]
fn huge_counts_in_a_saved_file_are_refused_or_named() {
    let project = crate::upgrade::fixture("format-1", &steady_model());
    let (run, baseline) = (project.json("run/run.json"), project.json("baseline.json"));
    let write = |file: &str, sound: &Value, pointer: &str, value: Value| {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        let mut edited = sound.clone();
        edited.pointer_mut(parent).unwrap()[key] = value;
        project.write(file, edited.to_string());
    };
    let (huge, limit) = (json!(u32::MAX), "more than the limit of 10000000 episodes");
    for pointer in ["/rows/0/faults", "/rows/0/cases/0/rounds"] {
        write("edited.json", &baseline, pointer, huge.clone());
        project.run("compare edited.json run").exits(2).says(limit);
    }
    for pointer in ["/rows/0/faults", "/rows/0/planned", "/suite/tasks/0/cases"] {
        write("run/run.json", &run, pointer, huge.clone());
        project.run("compare run run").exits(2).says(limit);
    }
    let mut usage = run["usage"].clone();
    (usage["requests"], usage["cached"]) = (json!(u64::MAX), json!(u64::MAX));
    write("run/run.json", &run, "/rows/0/unfinished_usage", usage);
    project.run("verify run").exits(1).says("usage");
}

//! `split`: the two halves of a task's cases. The games' exam tests the halves of each kind of task.

use serde_json::Value;

use crate::support::Project;

/// One task of every kind whose cases differ.
const EVERY_KIND: &str = "controls: [random]
tasks:
  - {id: positions, game: chess, positions: {set: core, sample: 2}}
  - {id: chess-match, game: chess, opponent: random, rounds: 2, max_moves: 2}
  - {id: puzzles, game: gomoku, size: 11, positions: {categories: [win-1, block], sample: 2}}
  - {id: gomoku-match, game: gomoku, size: 7, opponent: random, rounds: 2, max_moves: 1}
  - {id: life, game: life, rows: 3, cols: 3, pinned_cells: 2, rounds: 2}
";

/// What each case of a task shows the player, in the order of the cases.
fn contents(project: &Project, run: &str, task: &str) -> Vec<String> {
    let content = |episode: Value| {
        let turns = episode["turns"].as_array().unwrap().iter();
        let opening = turns.filter(|turn| turn["by"] == "opening");
        let moves: Value = opening.map(|turn| turn["move"].clone()).collect();
        format!("{} {moves}", episode["start"])
    };
    let episodes = project.episodes(run).into_iter();
    episodes
        .filter(|it| it["task"] == task)
        .map(content)
        .collect()
}

fn run_task(task: &str, flags: &str) -> Project {
    let project = Project::new();
    project.write(
        "suite.yaml",
        format!("controls: [random]\ntasks: [{{id: t, {task}}}]"),
    );
    project
        .run(&format!("suite.yaml --out run {flags}"))
        .exits(0);
    project
}

fn played(task: &str, flags: &str) -> Vec<String> {
    contents(&run_task(task, flags), "run", "t")
}

#[test]
fn a_half_of_every_kind_of_task_is_played_and_verified() {
    let project = Project::new();
    project.write("suite.yaml", EVERY_KIND);
    project.run("suite.yaml --split test --out run").exits(0);
    assert_eq!(project.episodes("run").len(), 10);
    project.run("verify run").exits(0);
}

#[test]
fn the_flag_plays_one_half_or_the_other() {
    let task = "game: chess, positions: classic";
    let [mut whole, dev, test] = ["", "--split dev", "--split test"].map(|it| played(task, it));
    let mut both = [dev, test].concat();
    whole.sort();
    both.sort();
    assert_eq!(both, whole);
}

#[test]
fn the_key_and_the_flag_choose_the_same_cases_and_the_flag_wins() {
    let dev = played("game: chess, positions: {sample: 9}", "--split dev");
    for (task, flags) in [
        ("positions: {sample: 9, split: dev}", ""),
        ("positions: {sample: 9}, split: dev", ""),
        ("positions: {sample: 9, split: test}", "--split dev"),
        ("positions: {sample: 30, split: dev}", "--limit 9"),
    ] {
        assert_eq!(
            played(&format!("game: chess, {task}"), flags),
            dev,
            "{task}"
        );
    }
    for task in [
        "game: gomoku, opponent: random, rounds: 6, max_moves: 1",
        "game: gomoku, size: 11, positions: {categories: [win-1, block], sample: 6}",
        "game: life, rows: 4, cols: 4, pinned_cells: 6",
    ] {
        let by_key = played(&format!("{task}, split: test"), "");
        assert_eq!(by_key, played(task, "--split test"), "{task}");
        assert!(
            by_key.starts_with(&played(task, "--split test --limit 2")),
            "{task}"
        );
    }
}

#[test]
fn a_split_that_cannot_hold_anything_out_says_so() {
    let project = run_task("game: life, rows: 4, cols: 4", "--split dev");
    project
        .run("check suite.yaml --split test")
        .exits(0)
        .says("holds nothing out");
    project
        .run("suite.yaml --split test --out run --resume")
        .exits(2)
        .says("`split`");

    project.write(
        "one.yaml",
        "tasks: [{game: chess, positions: {set: classic, ids: [mate_net]}}]",
    );
    let checks = ["dev", "test"].map(|half| project.run(&format!("check one.yaml --split {half}")));
    let refused: Vec<_> = checks.iter().filter(|ran| ran.code == Some(2)).collect();
    assert_eq!(refused.len(), 1);
    assert!(refused[0].stderr.contains("too few of the task's cases"));

    project.write(
        "two.yaml",
        "tasks: [{game: chess, split: dev, positions: {split: test}}]",
    );
    project
        .run("check two.yaml")
        .exits(2)
        .says("names the other half");
}

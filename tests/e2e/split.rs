//! `split`: the two halves of a task's cases.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Project;

/// One task of every kind whose cases differ.
const EVERY_KIND: &str = "controls: [random]
tasks:
  - {id: positions, game: chess, positions: {set: core, sample: 40}}
  - {id: chess-match, game: chess, opponent: random, rounds: 30, max_moves: 2}
  - {id: puzzles, game: gomoku, size: 11, positions: {categories: [win-1, block], sample: 12}}
  - {id: gomoku-match, game: gomoku, size: 7, opponent: random, rounds: 60, max_moves: 1}
  - {id: life, game: life, rows: 3, cols: 3, pinned_cells: 2, rounds: 30}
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
fn the_halves_of_every_kind_of_task_share_no_case_under_any_seed() {
    let project = Project::new();
    project.write("suite.yaml", EVERY_KIND);
    for run in ["dev", "test"].map(|half| [(half, 1), (half, 2)]).concat() {
        let (half, seed) = run;
        let flags = format!("--split {half} --seed {seed} --out {half}{seed}");
        project.run(&format!("suite.yaml {flags}")).exits(0);
    }
    project.run("verify test2").exits(0);
    for (task, episodes) in [
        ("positions", 40),
        ("chess-match", 30),
        ("puzzles", 12),
        ("gomoku-match", 60),
        ("life", 30),
    ] {
        let [dev, test] = ["dev", "test"].map(|half| {
            let runs = [1, 2].map(|seed| contents(&project, &format!("{half}{seed}"), task));
            assert!(runs.iter().all(|run| run.len() == episodes), "{task}");
            BTreeSet::from_iter(runs.concat())
        });
        assert!(dev.is_disjoint(&test), "{task}");
    }
    let episodes = project.episodes("dev1");
    let blocks = episodes.iter().filter(|it| it["categories"][0] == "block");
    assert_eq!(blocks.count(), 6);
}

#[test]
fn a_fixed_set_or_list_is_halved_with_nothing_left_over() {
    let openings = "[a3, a4, b3, b4, c3, c4, d3, d4, e3, e4]";
    let ids = "[block-001, block-002, block-003, block-004, block-005, block-006, block-007]";
    for task in [
        "game: chess, positions: core",
        &format!("game: chess, opponent: random, max_moves: 2, openings: {openings}"),
        &format!("game: gomoku, size: 11, positions: {{ids: {ids}}}"),
    ] {
        let [mut whole, dev, test] = ["", "--split dev", "--split test"].map(|it| played(task, it));
        let mut both = [dev, test].concat();
        whole.sort();
        both.sort();
        assert_eq!(both, whole, "{task}");
    }
    // A release that moved a case to the other half would spoil every user's holdout.
    assert_eq!(
        played("game: chess, positions: core", "--split dev").len(),
        131
    );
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

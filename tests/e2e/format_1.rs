//! What the first release stored still opens. `arena_storage` has the arena's database.

use crate::support::Endpoint;
use crate::upgrade::fixture;

#[test]
fn a_run_is_verified_and_reported() {
    let project = fixture("format-1", &Endpoint::replying(|_| String::new()));
    project.run("verify run").exits(0).says("8 episodes");
    project.run("report run").exits(0).says("98.1").says("11.0");
    project
        .run("report run --format html --out a.html")
        .exits(0);
    assert!(project.read("a.html").contains("No idea."));
}

#[test]
fn a_baseline_pairs_with_its_run_and_takes_it_again() {
    let project = fixture("format-1", &Endpoint::replying(|_| String::new()));
    let compared = project
        .run("compare baseline.json run --json")
        .exits(0)
        .json();
    let rows = compared["rows"].as_array().unwrap();
    assert_eq!(rows.len(), 6);
    assert!(rows.iter().all(|row| row["difference"] == 0.0), "{rows:?}");
    project.run("accept run --baseline again.json").exits(0);
    let mut again = project.json("again.json");
    for row in again["rows"].as_array_mut().unwrap() {
        let setup = row.as_object_mut().unwrap().remove("setup");
        assert_eq!(setup.is_some(), row["prompt"].is_string());
    }
    assert_eq!(again, project.json("baseline.json"));
}

#[test]
fn a_journal_is_resumed_in_the_middle_of_its_game() {
    let endpoint = Endpoint::replying(|_| "I pass.".to_owned());
    let project = fixture("format-1", &endpoint);
    project.run("suite.yaml --out stopped --resume").exits(0);
    let episodes = project.episodes("stopped");
    let game = episodes.iter().find(|it| it["task"] == "gomoku").unwrap();
    let first = &game["turns"][4];
    assert_eq!(first["attempts"][0]["reply"], "No idea.");
    assert_eq!(first["move"], "1,1");
    assert!(endpoint.requests()[0].prompt().ends_with("1,1 5,3"));
}

/// The controls' cases and moves are drawn from the seed, which no crate's new version may change.
#[test]
fn the_same_seed_draws_the_same_cases_and_moves() {
    let endpoint = Endpoint::replying(|_| "I pass.".to_owned());
    let project = fixture("format-1", &endpoint);
    project.run("suite.yaml --out today").exits(0);
    let of_random = |run| {
        let episodes = project.episodes(run).into_iter();
        let random = episodes.filter(|episode| episode["player"] == "random");
        random.map(|it| it["final"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(of_random("run").len(), 4);
    assert_eq!(of_random("today"), of_random("run"));
}

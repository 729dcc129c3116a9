//! What the arena keeps: through `kill -9`, across versions, and in an export.

use std::time::Duration;

use serde_json::{Value, json};

use crate::arena::{BEFORE_THE_FOUL, TO_BLACKS_WIN, start};
use crate::arena_client::{Agent, quiet_moves, send};
use crate::support::{Project, repository};

/// The address of the account `one` in the fixture.
const FIXTURE_ACCOUNT: &str = "/mcp/c0fd5bc5a4336e7efd18bd70e8f0975094a9a6e064ba821c";

#[tokio::test]
async fn a_killed_arena_goes_on_with_everything_that_it_acknowledged() {
    let project = Project::new();
    let arena = start(&project, "");
    let mut pair = arena.pair(["a", "b"]).await;
    arena.open_session(&mut pair[0], "2025-11-25").await;
    arena.play_all(&pair, &BEFORE_THE_FOUL).await;
    let guest = arena.guest(json!({"opponent": "hard"})).await;
    let second = project.run("arena --data data --port 0");
    second.exits(2).says("another arena");
    arena.kill();

    let arena = start(&project, "--rules freestyle --move-seconds 30");
    let state = arena.state(&pair[0]).await;
    assert_eq!(state["moves"], json!(BEFORE_THE_FOUL));
    assert_eq!(state["seconds_left"], 120.0);
    assert_eq!(arena.play(&pair[0], "H8").await["accepted"], false);
    let state = arena.call(&guest, "get_state", json!({"wait_seconds": 50}));
    assert_eq!(state.await["status"], "your_turn");
    arena.play_all(&pair, &TO_BLACKS_WIN).await;
    arena.kill();

    let arena = start(&project, "");
    let again = arena.call(&pair[0], "make_move", json!({"move": "C8", "ply": 12}));
    assert_eq!(again.await["accepted"], true);
    let you = arena.call(&pair[0], "leaderboard", json!({})).await["you"].take();
    assert_eq!([&you["rating"], &you["wins"]], [&json!(1216.0), &json!(1)]);

    let close = arena.http.delete(format!("{}{}", arena.url, pair[0].path));
    send(close.header("mcp-session-id", pair[0].session.as_ref().unwrap())).await;
    assert_eq!(
        send(arena.request(&pair[0], "get_state", json!({})))
            .await
            .0,
        404
    );
}

#[tokio::test]
async fn a_move_that_meets_the_kill_can_be_sent_again() {
    let project = Project::new();
    let mut arena = start(&project, "");
    let pair = arena.pair(["a", "b"]).await;
    let moves = &quiet_moves()[..6];
    for (ply, text) in moves.iter().enumerate() {
        let (agent, arguments) = (&pair[ply % 2], json!({"move": text, "ply": ply}));
        let in_flight = tokio::spawn(arena.request(agent, "make_move", arguments.clone()).send());
        tokio::time::sleep(Duration::from_millis(3 * ply as u64)).await;
        arena.kill();
        in_flight.abort();
        arena = start(&project, "");
        assert_eq!(
            arena.call(agent, "make_move", arguments).await["accepted"],
            true
        );
    }
    assert_eq!(arena.state(&pair[0]).await["moves"], json!(moves));
}

fn with_database(fixture: &str) -> Project {
    let project = Project::new();
    let path = repository("tests/fixtures")
        .join(fixture)
        .join("arena.sqlite");
    project.write("data/arena.sqlite", std::fs::read(path).unwrap());
    project
}

fn with_fixture() -> Project {
    with_database("format-1")
}

/// Its games: a five after a foul, a resignation before any move, a loss on the clock after a
/// refused move, an abandoned game, a void one, and one in progress.
#[tokio::test]
async fn a_database_of_format_1_opens_whole() {
    let project = with_fixture();
    let arena = start(&project, "");
    let one = Agent::at(FIXTURE_ACCOUNT);
    let you = arena.call(&one, "leaderboard", json!({})).await["you"].take();
    let record = ["name", "rating", "wins", "losses", "self_reported_model"].map(|key| &you[key]);
    assert_eq!(json!(record), json!(["one", 1197.3, 2, 2, "model-1"]));
    let state = arena.state(&one).await;
    assert_eq!([&state["game"], &state["ply"]], [6, 2]);
    assert_eq!(arena.play(&one, "B2").await["accepted"], true);
    for game in 1..=6 {
        arena.page(&format!("/games/{game}")).await;
    }
    let taken = send(arena.post("/join", &json!({"name": "ONE"}))).await;
    assert_eq!(taken.0, 409);
    // Leaving the queue needs a table that this database lacked.
    arena.resign(&one).await;
    arena.join(&one, json!({})).await;
    assert_eq!(arena.resign(&one).await["status"], "over");
}

/// Its account came from a form, and left the queue after one game. A session's guest is queued.
#[tokio::test]
async fn a_database_of_the_second_release_opens_whole() {
    let project = with_database("release-2");
    let arena = start(&project, "");
    let form = json!({"name": "o\u{200d}ne", "key": "a1".repeat(24)});
    let (status, answer) = send(arena.post("/join", &form)).await;
    assert_eq!(status, 200, "{answer}");
    let account = Agent::at("/mcp/e1cf804015e97c6bfc5cb29b8aac765451e8e3d9032a94cc");
    assert!(answer.contains(&account.path));
    let refusal = arena.state(&account).await["error"].take();
    assert!(refusal.as_str().unwrap().contains("not in the queue"));
    let mut guest = Agent::at("/mcp");
    guest.session = Some("bb3f6bee-38db-4a93-ac81-ffad51a803ea".to_owned());
    assert_eq!(arena.join(&guest, json!({})).await["status"], "waiting");
    assert_eq!(arena.join(&account, json!({})).await["game"], 2);
}

#[test]
fn an_export_is_a_run_that_verify_and_report_read() {
    let project = with_fixture();
    let export = "arena export --data data --out run";
    project.run(export).exits(0).says("4 games");
    project.run(export).exits(2).says("already holds a run");
    project.run("verify run").exits(0);
    project.run("report run").exits(0).says("one").says("two");

    let episodes = project.episodes("run");
    let ends = episodes.iter().map(|it| [&it["outcome"], &it["ending"]]);
    let expected = [
        ["win", "five"],
        ["loss", "resigned"],
        ["win", "abandoned"],
        ["loss", "clock"],
    ];
    assert_eq!(ends.collect::<Vec<_>>(), expected);
    let foul = &episodes[0]["turns"][8]["attempts"][0];
    assert_eq!(
        [&foul["reply"], &foul["rejection"]["kind"]],
        ["H8", "illegal"]
    );
    assert_eq!(
        episodes[0]["details"]["black"]["self_reported_model"],
        "model-1"
    );
    assert_eq!(project.rows("run")[0]["usage"]["usd"], Value::Null);

    // Only the side to move can run out of time.
    let lines = project.read("run/episodes.jsonl");
    let (won, lost) = (
        r#""outcome":"win","ending":"aban"#,
        r#""outcome":"loss","ending":"aban"#,
    );
    project.write("run/episodes.jsonl", lines.replace(won, lost));
    project.run("verify run").exits(1).says("`outcome`");
}

#[test]
fn a_database_that_is_not_of_this_format_is_left_alone() {
    let project = with_fixture();
    let database = rusqlite::Connection::open(project.path("data/arena.sqlite")).unwrap();
    for (version, message) in [(2, "has format 2"), (0, "not an arena's database")] {
        database
            .pragma_update(None, "user_version", version)
            .unwrap();
        for command in ["arena --port 0", "arena export --out run"] {
            project
                .run(&format!("{command} --data data"))
                .exits(2)
                .says(message);
        }
    }
    project.write(
        "text/arena.sqlite",
        "These are notes, and not a database at all.",
    );
    project
        .run("arena --port 0 --data text")
        .exits(2)
        .says("not a database");
    project
        .run("arena export --out run")
        .exits(2)
        .says("--data");
}

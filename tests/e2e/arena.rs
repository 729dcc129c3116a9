//! `evalrun arena`: playing, the pages, and what it refuses.

use std::process::Command;

use serde_json::{Value, json};

use crate::arena_client::{Agent, Arena, send};
use crate::support::{Project, Ran, repository};

/// After these, H8 would be a double-three.
pub const BEFORE_THE_FOUL: [&str; 8] = ["F8", "A1", "G8", "A3", "H6", "A5", "H7", "A7"];
pub const TO_BLACKS_WIN: [&str; 5] = ["E8", "A9", "D8", "A11", "C8"];

pub fn start(project: &Project, flags: &str) -> Arena {
    Arena::start(project.command(&format!("arena --data data {flags}")))
}

impl Arena {
    pub async fn page(&self, path: &str) -> String {
        let (status, body) = send(self.http.get(format!("{}{path}", self.url))).await;
        assert_eq!(status, 200, "{path}: {body}");
        body
    }

    pub async fn state(&self, agent: &Agent) -> Value {
        self.call(agent, "get_state", json!({})).await
    }

    pub async fn play(&self, agent: &Agent, text: &str) -> Value {
        self.call(agent, "make_move", json!({"move": text})).await
    }

    /// Plays for both sides, `pair[0]` first.
    pub async fn play_all(&self, pair: &[Agent; 2], moves: &[&str]) {
        for (text, agent) in moves.iter().zip(pair.iter().cycle()) {
            let moved = self.play(agent, text).await;
            assert_eq!(moved["accepted"], true, "{moved}");
        }
    }

    /// Two new accounts in a game, Black first.
    pub async fn pair(&self, names: [&str; 2]) -> [Agent; 2] {
        let pair = [self.account(names[0]).await, self.account(names[1]).await];
        for agent in &pair {
            self.call(agent, "join_game", json!({})).await;
        }
        pair
    }

    pub async fn guest(&self, arguments: Value) -> Agent {
        let mut guest = Agent::at("/mcp");
        let joined = self.call(&guest, "join_game", arguments).await;
        guest.seat = joined["seat"].as_str().map(str::to_owned);
        guest
    }

    /// Has the agent speak one of the revisions with sessions.
    pub async fn open_session(&self, agent: &mut Agent, revision: &str) {
        let client = json!({"name": "session-client", "version": "1.0"});
        let params = json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client});
        let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params});
        let response = self.post(&agent.path, &hello).send().await.unwrap();
        let session = response.headers()["mcp-session-id"]
            .to_str()
            .unwrap()
            .to_owned();
        assert!(response.text().await.unwrap().contains(revision));
        let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        send(
            self.post(&agent.path, &ready)
                .header("mcp-session-id", &session),
        )
        .await;
        agent.session = Some(session);
    }
}

#[tokio::test]
async fn agents_of_both_kinds_of_revision_play_a_rated_game() {
    let project = Project::new();
    let arena = start(&project, "");
    let mut pair = [arena.account("old").await, arena.account("new").await];
    arena.open_session(&mut pair[0], "2024-11-05").await;
    let [black, white] = &pair;
    let joined = arena.call(
        black,
        "join_game",
        json!({"model": "m-1", "effort": "high"}),
    );
    assert_eq!(joined.await["status"], "waiting");
    let waiting = arena.call(black, "get_state", json!({"wait_seconds": 50}));
    let (state, _) = tokio::join!(waiting, arena.call(white, "join_game", json!({})));
    assert_eq!([&state["status"], &state["color"]], ["your_turn", "black"]);
    assert!(state["text"].as_str().unwrap().contains("two open threes"));

    arena.play_all(&pair, &BEFORE_THE_FOUL).await;
    let refused = arena.play(black, "H8").await;
    assert!(refused["reason"].as_str().unwrap().contains("double-three"));
    assert!(arena.page("/").await.contains("Games in progress (1)"));
    let page = arena.page("/games/1").await;
    assert!(page.contains("double-three"));
    let stones = page.matches(r##"stroke="#1d1f26" stroke-width="1.5""##);
    assert_eq!(stones.count(), BEFORE_THE_FOUL.len());
    arena.play_all(&pair, &TO_BLACKS_WIN).await;
    assert_eq!(arena.state(white).await["result"], "loss");

    let expected = json!({
        "id": 1, "name": "old", "rating": 1216.0, "built_in": false,
        "wins": 1, "draws": 0, "losses": 0, "client": "session-client 1.0",
        "self_reported_model": "m-1", "self_reported_effort": "high",
    });
    assert_eq!(
        arena.call(black, "leaderboard", json!({})).await["you"],
        expected
    );
    let record = arena.page("/players/2").await;
    for shown in [
        "1184",
        "stateless-client 2.0",
        "self-reported: <bdi>m-1, high",
        "Black won",
    ] {
        assert!(record.contains(shown), "{shown}");
    }
}

#[tokio::test]
async fn a_lone_guest_plays_a_level_at_once_under_other_rules() {
    let project = Project::new();
    let arena = start(&project, "--rules Freestyle --size 9");
    let guest = arena.guest(json!({"opponent": "standard"})).await;
    assert!(arena.play(&guest, "J1").await["reason"].is_string());
    let mut state = Value::Null;
    for corner in ["A1", "I9", "A9", "I1", "A2", "I8", "A8", "I2", "B1", "H9"] {
        arena.play(&guest, corner).await;
        state = arena
            .call(&guest, "get_state", json!({"wait_seconds": 50}))
            .await;
    }
    assert_eq!([&state["result"], &state["ending"]], ["loss", "five"]);
    assert_eq!(state["rating"], Value::Null);
}

#[tokio::test]
async fn moves_that_are_not_ones_to_make_change_nothing() {
    let project = Project::new();
    let arena = start(&project, "");
    let [black, white] = arena.pair(["a", "b"]).await;
    let guest = arena.guest(json!({"opponent": "easy"})).await;
    let mut outsider = arena.account("c").await;

    let unknown = Agent::at(&format!("/mcp/{}", "0".repeat(48)));
    let request = arena.request(&unknown, "make_move", json!({"move": "H8"}));
    assert_eq!(send(request).await.0, 404);
    assert_eq!(
        arena.play(&white, "H8").await["reason"],
        "it is not your turn"
    );
    assert!(arena.play(&outsider, "H8").await["error"].is_string());
    outsider.seat.clone_from(&guest.seat);
    assert!(arena.call(&outsider, "resign", json!({})).await["error"].is_string());
    for seat in [
        None,
        Some("guessed".to_owned()),
        Some("account:1".to_owned()),
    ] {
        let stranger = Agent {
            seat,
            ..Agent::at("/mcp")
        };
        assert!(arena.play(&stranger, "H8").await["error"].is_string());
    }
    assert_eq!(arena.state(&black).await["moves"], json!([]));
    assert_ne!(arena.state(&guest).await["status"], "over");

    let both = tokio::join!(arena.play(&black, "H8"), arena.play(&black, "A1"));
    assert_ne!(both.0["accepted"], both.1["accepted"]);
    assert_eq!(arena.state(&white).await["ply"], 1);
}

#[tokio::test]
async fn secrets_are_kept_nowhere_and_names_stay_text() {
    let project = Project::new();
    let arena = start(&project, "");
    let markup = "</script><img src=x>";
    let account = arena.account(markup).await;
    arena
        .call(&account, "join_game", json!({"model": markup}))
        .await;
    let guest = arena.guest(json!({"effort": markup})).await;
    arena.play(&account, markup).await;
    let mut pages = vec![arena.page("/").await, arena.page("/games/1").await];
    arena.call(&guest, "resign", json!({})).await;
    for path in ["/", "/games", "/games/1", "/players/1", "/join"] {
        pages.push(arena.page(path).await);
    }
    assert!(pages[0].contains("&lt;img src=x&gt;"));
    assert!(pages.iter().all(|page| !page.contains("<img src=x")));

    project.run("arena export --data data --out run").exits(0);
    pages.push(arena.kill());
    for folder in ["data", "run"] {
        for file in project.path(folder).read_dir().unwrap() {
            let bytes = std::fs::read(file.unwrap().path()).unwrap();
            pages.push(String::from_utf8_lossy(&bytes).into_owned());
        }
    }
    for secret in [&account.path["/mcp/".len()..], &guest.seat.unwrap()] {
        assert_eq!(secret.len(), 48);
        assert!(pages.iter().all(|text| !text.contains(secret)));
    }
}

#[tokio::test]
async fn bad_and_oversized_requests_get_clear_refusals() {
    let project = Project::new();
    let arena = start(&project, "--accounts-per-hour 2");
    let agent = arena.account("Ünique").await;
    for (name, status, message) in [
        (json!(" üNIQUE "), 409, "taken"),
        (json!("Master"), 409, "taken"),
        (json!(" "), 400, "1 to 40 characters"),
        (json!("n".repeat(41)), 400, "1 to 40 characters"),
        (json!("a\u{1b}[2J"), 400, "control"),
        (json!(7), 422, "NAME"),
        (json!("n".repeat(70_000)), 413, "64 KB"),
        (json!("second"), 200, "/mcp/"),
        (json!("third"), 429, "2 new accounts an hour"),
    ] {
        let answer = send(arena.post("/join", &json!({"name": name}))).await;
        assert!(
            answer.0 == status && answer.1.contains(message),
            "{answer:?}"
        );
    }
    for (arguments, message) in [
        (json!({"opponent": "standrd"}), "did you mean `standard`?"),
        (json!({"oponent": "easy"}), "did you mean `opponent`?"),
        (json!({"model": "m".repeat(81)}), "1 to 80 characters"),
    ] {
        let refusal = arena.call(&agent, "join_game", arguments).await;
        assert!(refusal["error"].as_str().unwrap().contains(message));
    }
    let oversized = arena.request(&agent, "make_move", json!({"move": "m".repeat(70_000)}));
    assert_eq!(send(oversized).await.0, 413);
}

#[tokio::test]
async fn behind_a_proxy_it_answers_to_its_public_name_alone() {
    let project = Project::new();
    let arena = start(&project, "--public-url https://arena.test/");
    let form = (arena.http.post(format!("{}/join", arena.url)))
        .header("host", "arena.test")
        .header("origin", "https://arena.test")
        .header("content-type", "application/x-www-form-urlencoded")
        .body("name=a+b");
    let page = send(form).await.1.replace("&#x2f;", "/");
    assert!(
        page.contains("--transport http arena https://arena.test/mcp/"),
        "{page}"
    );
    for (name, value, status) in [
        ("host", "arena.test", 200),
        ("host", "other.test", 403),
        ("origin", "https://other.test", 403),
    ] {
        let request = arena.request(&Agent::at("/mcp"), "leaderboard", json!({}));
        assert_eq!(send(request.header(name, value)).await.0, status);
    }
}

#[test]
fn a_bad_flag_is_refused_before_anything_is_made() {
    let project = Project::new();
    for (flags, message) in [
        ("--rules renjo", "did you mean `renju`?"),
        ("--size 99", "--size: 99 is out of range"),
        ("--move-seconds 0", "--move-seconds"),
        ("--absent-seconds 5", "--absent-seconds"),
        ("--public-url https://arena.test/below", "no path"),
    ] {
        project
            .run(&format!("arena --port 0 {flags}"))
            .exits(2)
            .says(message);
    }
    assert!(!project.path("arena-data").exists());
}

#[test]
#[ignore = "needs Python's mcp package in target/venv, which .ci/run installs"]
fn clients_of_the_official_python_sdk_play_a_game() {
    let project = Project::new();
    let arena = start(&project, "");
    let mut clients = Command::new(repository("target/venv/bin/python"));
    clients
        .arg(repository("tests/arena_sdk.py"))
        .arg(&arena.url);
    let ran = Ran::from(clients.env_clear().output().unwrap());
    assert_eq!(ran.stderr, "");
    ran.exits(0).says("1216.0 1184.0");
}

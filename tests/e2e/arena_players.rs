//! Players who repeat a request, leave, die or lose their arena for a while.

use std::time::Duration;

use serde_json::{Value, json};

use crate::arena::start;
use crate::arena_client::{Agent, Arena, send};
use crate::support::Project;

const WITH_SESSIONS: &str = "2025-11-25";
/// Long enough for the arena to notice a request or a closed connection.
const MOMENT: Duration = Duration::from_millis(300);

impl Arena {
    pub async fn join(&self, agent: &Agent, arguments: Value) -> Value {
        self.call(agent, "join_game", arguments).await
    }

    pub async fn resign(&self, agent: &Agent) -> Value {
        self.call(agent, "resign", json!({})).await
    }

    async fn wait(&self, agent: &Agent) -> Value {
        self.call(agent, "get_state", json!({"wait_seconds": 50}))
            .await
    }
}

#[tokio::test]
async fn a_client_that_dies_while_it_waits_has_read_nothing() {
    for has_session in [true, false] {
        let project = Project::new();
        let arena = start(&project, "--move-seconds 1 --absent-seconds 1");
        let (mut dying, other) = (arena.account("a").await, arena.account("b").await);
        if has_session {
            arena.open_session(&mut dying, WITH_SESSIONS).await;
        }
        arena.join(&dying, json!({})).await;
        let waited = tokio::time::timeout(MOMENT, arena.wait(&dying)).await;
        assert!(waited.is_err(), "{waited:?}");
        tokio::time::sleep(MOMENT).await;
        assert_eq!(arena.join(&other, json!({})).await["color"], "white");
        let end = arena.wait(&other).await;
        assert_eq!(json!([end["result"], end["rating"]]), json!(["void", null]));
    }
}

#[tokio::test]
async fn a_kill_fails_a_waiting_call_and_leaves_no_stream_to_resume() {
    let project = Project::new();
    let arena = start(&project, "");
    let [black, mut white] = arena.pair(["a", "b"]).await;
    arena.open_session(&mut white, WITH_SESSIONS).await;
    let waiting = arena.request(&white, "get_state", json!({"wait_seconds": 50}));
    let waiting = tokio::spawn(waiting.send());
    tokio::time::sleep(MOMENT).await;
    arena.kill();
    assert!(!waiting.await.unwrap().unwrap_err().is_timeout());

    let arena = start(&project, "");
    arena.play(&black, "H8").await;
    assert_eq!(arena.wait(&white).await["seconds_left"], 120.0);
}

#[cfg(unix)]
#[tokio::test]
async fn a_stopping_arena_tells_those_who_wait() {
    let project = Project::new();
    let mut arena = start(&project, "");
    let [_, stateless] = arena.pair(["a", "b"]).await;
    let mut in_session = stateless.clone();
    arena.open_session(&mut in_session, WITH_SESSIONS).await;
    let stop = async {
        tokio::time::sleep(MOMENT).await;
        // SAFETY: this only sends a signal, to a child that has not been waited for.
        unsafe { libc::kill(arena.process.id() as libc::pid_t, libc::SIGTERM) }
    };
    let (first, second, _) = tokio::join!(arena.wait(&stateless), arena.wait(&in_session), stop);
    let told = json!({"error": "the arena has stopped; call again once it is back"});
    assert_eq!([&first, &second], [&told; 2]);
    assert!(arena.process.wait().unwrap().success());
}

#[tokio::test]
async fn leaving_the_queue_does_not_bring_back_the_game_before() {
    let project = Project::new();
    let arena = start(&project, "");
    let [player, _] = arena.pair(["a", "b"]).await;
    arena.state(&player).await;
    assert_eq!(arena.resign(&player).await["result"], "loss");
    arena.join(&player, json!({})).await;
    assert_eq!(arena.resign(&player).await["game"], Value::Null);
    let nowhere = json!({"error": "you are in no game and not in the queue; call join_game"});
    assert_eq!(arena.state(&player).await, nowhere);
    assert_eq!(arena.resign(&player).await, nowhere);
    arena.kill();

    let arena = start(&project, "");
    assert_eq!(arena.state(&player).await, nowhere);
    arena.join(&player, json!({"opponent": "easy"})).await;
    arena.resign(&player).await;
    assert_eq!(arena.state(&player).await["game"], 2);
}

#[tokio::test]
async fn a_guest_who_repeats_join_game_stays_one_guest() {
    let project = Project::new();
    let arena = start(&project, "");
    let [mut first, mut second] = [Agent::at("/mcp"), Agent::at("/mcp")];
    arena.open_session(&mut first, WITH_SESSIONS).await;
    arena.open_session(&mut second, WITH_SESSIONS).await;
    let joined = arena.join(&first, json!({})).await;
    assert_eq!(joined["status"], "waiting");
    assert_eq!(arena.join(&first, json!({})).await, joined);
    assert_eq!(arena.join(&first, json!({"seat": "lost"})).await, joined);
    let with_seat = json!({"seat": joined["seat"]});
    assert_eq!(arena.join(&Agent::at("/mcp"), with_seat).await, joined);

    let other = arena.join(&second, json!({})).await;
    assert_eq!(other["game"], 1);
    assert_ne!(other["seat"], joined["seat"]);
    arena.kill();
    let again = start(&project, "").join(&first, json!({})).await;
    assert_eq!(
        [&again["seat"], &again["game"]],
        [&joined["seat"], &json!(1)]
    );
}

#[tokio::test]
async fn a_join_keeps_the_model_and_effort_that_it_leaves_out() {
    let project = Project::new();
    let arena = start(&project, "");
    let player = arena.account("a").await;
    arena
        .join(&player, json!({"model": "m-1", "effort": "high"}))
        .await;
    arena.join(&player, json!({})).await;
    for (mut reported, shown) in [
        (json!({}), json!(["m-1", "high"])),
        (json!({"model": " "}), json!(["m-1", "high"])),
        (json!({"effort": "low"}), json!(["m-1", "low"])),
        (json!({"model": "m-1"}), json!(["m-1", "low"])),
        (json!({"model": "m-2"}), json!(["m-2", null])),
    ] {
        reported["opponent"] = json!("random");
        arena.join(&player, reported).await;
        arena.resign(&player).await;
        let you = arena.call(&player, "leaderboard", json!({})).await["you"].take();
        assert_eq!(
            json!([you["self_reported_model"], you["self_reported_effort"]]),
            shown
        );
    }
}

#[tokio::test]
async fn a_name_may_hold_joiners_but_not_pass_for_another() {
    let project = Project::new();
    let arena = start(&project, "");
    for (name, status) in [
        ("👩\u{200d}💻", 200),
        ("می\u{200c}رود", 200),
        ("one two", 200),
        ("o\u{200d}ne \u{200c} two", 409),
        ("gue\u{200d}st", 409),
        ("\u{200d}hard", 409),
        ("\u{200d} \u{200c}", 400),
        ("a\u{200b}b", 400),
        ("zoë", 200),
        ("zoe\u{308}", 409),
        ("\u{3164}", 400),
    ] {
        let answer = send(arena.post("/join", &json!({"name": name}))).await;
        assert_eq!(answer.0, status, "{name:?}: {answer:?}");
    }
    assert!(arena.page("/").await.contains("👩\u{200d}💻"));
}

#[tokio::test]
async fn only_the_same_key_and_name_give_an_address_again() {
    let project = Project::new();
    let arena = start(&project, "--accounts-per-hour 2");
    let join = async |name: &str, key: &str| {
        send(arena.post("/join", &json!({"name": name, "key": key}))).await
    };
    let (key, other_key) = ("a1".repeat(24), "b2".repeat(24));
    let (first, twin) = tokio::join!(join("one", &key), join("one", &key));
    assert_eq!((first.0, &first), (200, &twin));
    assert_eq!(join("one", &other_key).await.0, 409);
    assert_eq!(join("two", "1234").await.0, 400);
    let second = join("two", &key).await;
    assert!(second.0 == 200 && second != first);
    assert_eq!(
        join("one", &key).await,
        first,
        "the limit is for new accounts"
    );
}

#[tokio::test]
async fn the_tools_schemas_name_no_format() {
    let project = Project::new();
    let arena = start(&project, "");
    let mut agent = Agent::at("/mcp");
    arena.open_session(&mut agent, WITH_SESSIONS).await;
    let list = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"});
    let request = arena.post("/mcp", &list);
    let (_, tools) = send(request.header("mcp-session-id", agent.session.unwrap())).await;
    assert_eq!(tools.matches("outputSchema").count(), 5);
    assert!(
        tools.contains(r#""minimum":0"#) && !tools.contains(r#""format""#),
        "{tools}"
    );
}

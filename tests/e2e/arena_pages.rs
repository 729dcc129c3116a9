//! The arena's pages: long lists, a player's record, and addresses that lead nowhere.

use futures_util::future::join_all;
use regex::Regex;
use serde_json::json;

use crate::arena::start;
use crate::arena_client::{Arena, send};
use crate::support::Project;

/// Follows the links to the next page, and gives the numbers of the `kind` that each page links to.
async fn walk(arena: &Arena, address: &str, kind: &str) -> Vec<Vec<u32>> {
    let (path, query) = address.split_at(address.find('?').unwrap_or(address.len()));
    let item = Regex::new(&format!(r#"href="/{kind}/(\d+)""#)).unwrap();
    let next = Regex::new(r##"href="/?(\?[^"#]+)[^"]*" rel="next""##).unwrap();
    let (mut pages, mut query) = (Vec::new(), Some(query.to_owned()));
    while let Some(asked) = query {
        let page = arena.page(&format!("{path}{asked}")).await;
        let numbers = item.captures_iter(&page).map(|it| it[1].parse().unwrap());
        pages.push(numbers.collect());
        query = next.captures(&page).map(|it| it[1].to_owned());
    }
    pages
}

/// The numbers from `last` down to 1, a hundred to a page.
fn newest_first(last: u32) -> Vec<Vec<u32>> {
    let numbers: Vec<u32> = (1..=last).rev().collect();
    numbers.chunks(100).map(Vec::from).collect()
}

#[tokio::test]
async fn every_finished_game_is_on_one_page_and_no_page_is_empty() {
    let project = Project::new();
    let arena = start(&project, "");
    let player = arena.account("a").await;
    let lists = ["/games", "/players/1"];
    for played in 1..=102 {
        arena.join(&player, json!({"opponent": "random"})).await;
        arena.resign(&player).await;
        if played >= 100 {
            for path in lists {
                assert_eq!(walk(&arena, path, "games").await, newest_first(played));
            }
        }
    }
    // A later page is full too, and is either the last or followed by one game.
    for path in lists {
        for older in [100, 101] {
            let later = format!("{path}?before={}", older + 1);
            assert_eq!(walk(&arena, &later, "games").await, newest_first(older));
        }
    }
}

#[tokio::test]
async fn every_game_in_progress_is_on_one_page() {
    let project = Project::new();
    let arena = start(&project, "");
    join_all((0..101).map(|_| arena.guest(json!({"opponent": "random"})))).await;
    assert_eq!(walk(&arena, "/", "games").await, newest_first(101));
}

#[tokio::test]
async fn every_account_is_on_one_page_of_the_leaderboard() {
    let project = Project::new();
    let arena = start(&project, "");
    let names: Vec<String> = (0..100).map(|number| format!("agent {number}")).collect();
    join_all(names.iter().map(|name| arena.account(name))).await;
    let hundred: Vec<u32> = (1..=100).collect();
    assert_eq!(walk(&arena, "/", "players").await.concat(), hundred);
    assert_eq!(arena.status("/?page=2").await, 404);

    let last = arena.account("last").await;
    assert_eq!(walk(&arena, "/", "players").await, [hundred, vec![101]]);
    let page = async |page: u32| {
        arena
            .call(&last, "leaderboard", json!({"page": page}))
            .await
    };
    let (first, second) = (page(1).await, page(2).await);
    assert_eq!(first["players"].as_array().unwrap().len(), 105);
    assert!(first["text"].as_str().unwrap().contains("`page` 2"));
    assert_eq!(second["players"], json!([second["you"]]));
    assert_eq!(
        page(3).await["error"],
        "the leaderboard has 2 pages, counted from 1"
    );
}

#[tokio::test]
async fn a_record_tells_of_its_games_with_guests() {
    let project = Project::new();
    let arena = start(&project, "");
    let player = arena.account("a").await;
    for has_guest_won in [false, false, true] {
        arena.join(&player, json!({})).await;
        let guest = arena.guest(json!({})).await;
        arena.state(&player).await;
        arena
            .resign(if has_guest_won { &player } else { &guest })
            .await;
    }
    arena.join(&player, json!({"opponent": "random"})).await;
    arena.resign(&player).await;
    let record = arena.page("/players/1").await;
    assert!(record.contains("counts rated games only"));
    assert!(record.contains("won 2, drew 0 and lost 1."), "{record}");
    assert_eq!(record.matches("resigned, not rated").count(), 3);
}

impl Arena {
    /// The status of a page, which must be one of the arena's own.
    async fn status(&self, path: &str) -> u16 {
        let (status, body) = send(self.http.get(format!("{}{path}", self.url))).await;
        assert!(body.contains("Back to the leaderboard"), "{path}: {body}");
        status
    }
}

#[tokio::test]
async fn an_address_that_leads_nowhere_gets_a_page() {
    let project = Project::new();
    let arena = start(&project, "");
    arena.account("a").await;
    for path in [
        "/games/abc",
        "/games/1",
        "/games/99999999999999999999",
        "/games/%ff",
        "/games?before=abc",
        "/players/abc",
        "/players/1?before=",
        "/?page=0",
        "/?page=-1",
        "/nowhere",
    ] {
        assert_eq!(arena.status(path).await, 404, "{path}");
    }
}

#[tokio::test]
async fn an_open_game_shows_its_turn_and_clock_and_a_void_one_its_reason() {
    let project = Project::new();
    let arena = start(&project, "");
    let [black, _] = arena.pair(["a", "b"]).await;
    let page = arena.page("/games/1").await;
    assert!(page.contains("Black is to move") && page.contains("Its clock starts when"));
    let moved = json!({"move": "H8", "ply": 0.0});
    assert_eq!(
        arena.call(&black, "make_move", moved).await["accepted"],
        true
    );

    let [black, _] = arena.pair(["c", "d"]).await;
    arena.state(&black).await;
    assert!(arena.page("/games/1").await.contains("White is to move"));
    assert!(arena.page("/games/2").await.contains(" seconds left."));

    let [unaware, _] = arena.pair(["e", "f"]).await;
    arena.resign(&unaware).await;
    let page = arena.page("/games/3").await;
    assert!(page.contains("since black left before it had seen the game."));
}

#[tokio::test]
async fn only_a_game_that_was_lost_on_the_board_has_a_turning_point_whoever_lost() {
    let project = Project::new();
    let arena = start(&project, "");
    let has_turning_point = async |game: u32| {
        let page = arena.page(&format!("/games/{game}")).await;
        page.contains("is the turning point (")
    };
    let open_four = ["H8", "A1", "I8", "A3", "J8", "A5", "K8"];
    for (game, names) in [(1, ["a", "b"]), (2, ["d", "c"])] {
        let pair = arena.pair(names).await;
        arena.play_all(&pair, &open_four).await;
        arena.resign(&pair[1]).await;
        assert!(has_turning_point(game).await);
    }
    let pair = arena.pair(["e", "f"]).await;
    arena.play_all(&pair, &open_four).await;
    assert_eq!(arena.play(&pair[1], "H8").await["accepted"], false);
    arena.resign(&pair[0]).await;
    assert!(!has_turning_point(3).await);
}

//! The rules of the arena, through its handle, on a paused clock.

use std::time::Duration;

use tempfile::TempDir;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::error::Error;
use super::limits::{MAX_RECORDED_REFUSALS, QUEUE_TIMEOUT};
use super::player::{Agent, Player};
use super::record::Record;
use super::view::{GameResult, Moved, PlayerView, Standing, Status};
use super::{Config, GameSettings, Handle};
use crate::games::gomoku::Level;
use crate::results::Color;

const MOVE: u64 = 120;
const ABSENCE: u64 = 600;

struct TestArena {
    folder: TempDir,
    handle: Handle,
    task: JoinHandle<Error>,
}

async fn pass(seconds: u64) {
    sleep(Duration::from_secs(seconds)).await;
}

impl TestArena {
    fn in_folder(folder: TempDir) -> Self {
        let config = Config {
            settings: GameSettings::new("renju", 15).unwrap(),
            move_time: Duration::from_secs(MOVE),
            absence: Duration::from_secs(ABSENCE),
            open_games: 2,
            accounts_per_hour: 5,
        };
        let (handle, task) = Handle::open(folder.path(), config).unwrap();
        Self {
            folder,
            handle,
            task,
        }
    }

    fn new() -> Self {
        Self::in_folder(tempfile::tempdir().unwrap())
    }

    /// Game 1 between two accounts, Black first, after these moves.
    async fn with_game(moves: &[&str]) -> (Self, [Player; 2]) {
        let arena = Self::new();
        let players = [arena.account("black").await, arena.account("white").await];
        for player in &players {
            arena.join(player, None).await.unwrap();
        }
        for (text, player) in moves.iter().zip(players.iter().cycle()) {
            assert!(arena.play(player, text, None).await.accepted);
        }
        (arena, players)
    }

    async fn restarted_after(self, seconds: u64) -> Self {
        self.task.abort();
        self.task.await.unwrap_err();
        pass(seconds).await;
        Self::in_folder(self.folder)
    }

    async fn account(&self, name: &'static str) -> Player {
        let id = self.handle.call(move |arena| {
            let token = arena.register(name, "form")?;
            Ok(arena.store.account_of_token(&token)?)
        });
        Player::Account(id.await.unwrap().unwrap())
    }

    async fn join(&self, player: &Player, level: Option<Level>) -> Result<Standing, Error> {
        let player = player.clone();
        (self
            .handle
            .call(move |arena| arena.join(&player, Agent::default(), level)))
        .await
    }

    async fn read(&self, player: &Player) -> PlayerView {
        self.handle.state(player, Duration::ZERO).await.unwrap()
    }

    async fn play(&self, player: &Player, text: &str, ply: Option<usize>) -> Moved {
        let (player, text) = (player.clone(), text.to_owned());
        let moved = self
            .handle
            .call(move |arena| arena.make_move(&player, &text, ply));
        moved.await.unwrap()
    }

    async fn resign(&self, player: &Player) -> Standing {
        let player = player.clone();
        self.handle
            .call(move |arena| arena.resign(&player))
            .await
            .unwrap()
    }

    /// Game 1 as it is on disk. This goes past the handle, so it is no call that could end a game.
    fn stored(&self) -> Record {
        let store = super::store::Store::snapshot(self.folder.path()).unwrap();
        store.game(1).unwrap()
    }

    fn ending(&self) -> Option<(Option<Color>, String)> {
        (self.stored().verdict).map(|verdict| (verdict.winner, verdict.ending))
    }
}

#[tokio::test(start_paused = true)]
async fn the_clock_runs_from_the_first_reading() {
    let (arena, [black, white]) = TestArena::with_game(&[]).await;
    assert_eq!(arena.read(&white).await.seconds_left, None);
    pass(ABSENCE - 1).await;
    assert_eq!(arena.read(&black).await.seconds_left, Some(120.0));
    pass(MOVE - 1).await;
    assert_eq!(arena.read(&black).await.seconds_left, Some(1.0));
    assert!(arena.play(&black, "H8", None).await.accepted);
    pass(MOVE + 1).await;
    assert_eq!(arena.read(&white).await.seconds_left, Some(120.0));
}

#[tokio::test(start_paused = true)]
async fn overrunning_loses_though_nobody_calls() {
    let (arena, [black, _]) = TestArena::with_game(&[]).await;
    arena.read(&black).await;
    pass(MOVE - 1).await;
    assert_eq!(arena.ending(), None);
    pass(2).await;
    assert_eq!(arena.ending(), Some((Some(Color::White), "clock".into())));
    let late = arena.play(&black, "H8", None).await;
    assert_eq!((late.accepted, late.standing.rating), (false, Some(1184.0)));
}

#[tokio::test(start_paused = true)]
async fn a_refused_move_costs_no_turn_and_resets_no_clock() {
    let (arena, [_, white]) = TestArena::with_game(&["H8"]).await;
    arena.read(&white).await;
    pass(100).await;
    let refused = arena.play(&white, "H8", None).await;
    assert!(refused.reason.unwrap().contains("occupied"));
    assert_eq!(arena.read(&white).await.seconds_left, Some(20.0));
    assert_eq!(arena.stored().attempts[1].ms, 100_000);
}

#[tokio::test(start_paused = true)]
async fn a_game_is_void_if_a_player_never_comes() {
    for moves in [&[][..], &["H8"]] {
        let (arena, [black, _]) = TestArena::with_game(moves).await;
        pass(ABSENCE - 1).await;
        assert_eq!(arena.ending(), None);
        pass(2).await;
        assert_eq!(arena.ending(), Some((None, "void".into())));
        let standing = arena.read(&black).await.standing;
        assert_eq!(
            (standing.result, standing.rating),
            (Some(GameResult::Void), None)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn leaving_after_a_move_loses() {
    let (arena, [_, white]) = TestArena::with_game(&["H8", "A1"]).await;
    pass(ABSENCE + 1).await;
    assert_eq!(
        arena.ending(),
        Some((Some(Color::White), "abandoned".into()))
    );
    assert_eq!(arena.read(&white).await.standing.rating, Some(1216.0));
}

#[tokio::test(start_paused = true)]
async fn nobody_loses_for_downtime() {
    let (arena, [black, _]) = TestArena::with_game(&["H8", "A1"]).await;
    arena.read(&black).await;
    pass(MOVE - 1).await;
    let arena = arena.restarted_after(10 * ABSENCE).await;
    pass(ABSENCE - 1).await;
    assert_eq!(arena.read(&black).await.seconds_left, Some(120.0));
}

#[tokio::test(start_paused = true)]
async fn waiting_ends_with_the_turn_the_game_or_the_time() {
    let (arena, [black, white]) = TestArena::with_game(&[]).await;
    let wait = async |player| {
        let started = Instant::now();
        let state = arena.handle.state(player, Duration::MAX).await.unwrap();
        (state.standing.status, started.elapsed().as_secs())
    };
    assert_eq!(wait(&white).await, (Status::TheirTurn, 50));
    let moving = async {
        pass(7).await;
        arena.play(&black, "H8", None).await
    };
    assert_eq!(tokio::join!(wait(&white), moving).0, (Status::YourTurn, 7));
    pass(MOVE - 10).await;
    assert_eq!(wait(&black).await, (Status::Over, 10));
}

#[tokio::test(start_paused = true)]
async fn the_queue_keeps_only_a_player_who_still_calls() {
    let arena = TestArena::new();
    let [first, second, third] = ["a", "b", "c"].map(Player::guest);
    let status = async |player| arena.join(player, None).await.unwrap().status;
    assert_eq!(status(&first).await, Status::Waiting);
    assert_eq!(status(&first).await, Status::Waiting, "it plays itself");
    pass(QUEUE_TIMEOUT.as_secs() + 1).await;
    assert_eq!(status(&second).await, Status::Waiting);
    for _ in 0..2 {
        pass(QUEUE_TIMEOUT.as_secs() - 1).await;
        arena.read(&second).await;
    }
    let arena = arena.restarted_after(ABSENCE).await;
    assert_eq!(arena.join(&third, None).await.unwrap().game, Some(1));
}

#[tokio::test(start_paused = true)]
async fn timing_out_of_the_queue_does_not_bring_back_the_game_before() {
    let (arena, [black, _]) = TestArena::with_game(&[]).await;
    arena.resign(&black).await;
    arena.join(&black, None).await.unwrap();
    pass(QUEUE_TIMEOUT.as_secs() + 1).await;
    let state = arena.handle.state(&black, Duration::ZERO).await;
    assert!(state.unwrap_err().to_string().contains("not in the queue"));
}

#[tokio::test(start_paused = true)]
async fn resigning_a_game_that_the_player_never_saw_makes_it_void() {
    let (arena, [waiting, other]) = TestArena::with_game(&[]).await;
    let standing = arena.resign(&waiting).await;
    assert_eq!(
        (standing.result, standing.rating),
        (Some(GameResult::Void), None)
    );
    let reason = arena.read(&other).await.standing.void_reason;
    assert_eq!(reason.unwrap(), "black left before it had seen the game");

    let (arena, [waiting, _]) = TestArena::with_game(&[]).await;
    arena.read(&waiting).await;
    assert_eq!(arena.resign(&waiting).await.rating_change, Some(-16.0));
    let (arena, [_, told_on_joining]) = TestArena::with_game(&[]).await;
    assert_eq!(
        arena.resign(&told_on_joining).await.rating_change,
        Some(-16.0)
    );
}

#[tokio::test(start_paused = true)]
async fn the_levels_stand_in_order_among_the_pages_of_the_leaderboard() {
    let arena = TestArena::new();
    let ratings = arena.handle.call(|arena| {
        for id in 1..=150 {
            arena
                .store
                .add_account(&format!("a{id}"), &id.to_string())?;
            arena.store.add_result(id, 2100.0 - 9.0 * id as f64, 1.0)?;
        }
        let mut players = arena.leaderboard(Some(1), None)?.players;
        players.extend(arena.leaderboard(Some(2), None)?.players);
        Ok(Vec::from_iter(players.iter().map(|player| player.rating)))
    });
    let ratings = ratings.await.unwrap();
    assert_eq!(ratings.len(), 150 + Level::ALL.len());
    assert!(ratings.is_sorted_by(|a, b| a >= b), "{ratings:?}");
}

#[tokio::test(start_paused = true)]
async fn colours_alternate_whoever_comes_first() {
    let arena = TestArena::new();
    let [early, late] = [arena.account("a").await, arena.account("b").await];
    for level in [None, Some(Level::Random)] {
        for expected in [Color::Black, Color::White, Color::Black, Color::White] {
            arena.join(&early, level).await.unwrap();
            if level.is_none() {
                arena.join(&late, None).await.unwrap();
            }
            arena.read(&early).await;
            assert_eq!(arena.resign(&early).await.color, Some(expected));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_repeated_move_is_harmless() {
    let moves = ["A8", "A1", "B8", "A3", "C8", "A5", "D8", "B1"];
    let (arena, [black, white]) = TestArena::with_game(&moves).await;
    assert!(arena.play(&black, "d8", Some(6)).await.accepted);
    assert!(!arena.play(&black, "M13", Some(6)).await.accepted);
    assert!(!arena.play(&black, "B1", Some(7)).await.accepted);
    assert!(!arena.play(&white, "M13", Some(8)).await.accepted);
    assert_eq!(arena.stored().attempts.len(), moves.len());
    for _ in 0..2 {
        let winning = arena.play(&black, "E8", Some(8)).await;
        assert_eq!(
            (winning.accepted, winning.standing.rating),
            (true, Some(1216.0))
        );
    }
    assert_eq!(arena.resign(&black).await.result, Some(GameResult::Win));
}

#[tokio::test(start_paused = true)]
async fn a_level_replies_and_keeps_its_rating() {
    let arena = TestArena::new();
    let player = arena.account("a").await;
    arena.join(&player, Some(Level::Easy)).await.unwrap();
    assert!(arena.play(&player, "H8", None).await.accepted);
    pass(1).await;
    let unseen = arena.play(&player, "A1", None).await;
    assert!(unseen.reason.unwrap().contains("has moved since"));
    assert_eq!(arena.read(&player).await.ply, 2);
    assert_eq!(arena.resign(&player).await.rating_change, Some(-24.3));
    assert_eq!(arena.stored().seat(Color::White).ratings, Some([1000.0; 2]));
}

#[tokio::test(start_paused = true)]
async fn a_game_with_a_guest_is_not_rated() {
    let arena = TestArena::new();
    let (player, guest) = (arena.account("a").await, Player::guest("seat"));
    arena.join(&player, None).await.unwrap();
    arena.join(&guest, None).await.unwrap();
    arena.resign(&guest).await;
    let standing = arena.read(&player).await.standing;
    assert_eq!(
        (standing.result, standing.rating),
        (Some(GameResult::Win), None)
    );
}

#[tokio::test(start_paused = true)]
async fn refused_moves_past_the_limit_are_not_kept() {
    let (arena, [black, _]) = TestArena::with_game(&[]).await;
    for count in 1..=MAX_RECORDED_REFUSALS + 2 {
        let reason = arena.play(&black, "Z99", None).await.reason.unwrap();
        assert_eq!(reason.contains("limit"), count > MAX_RECORDED_REFUSALS);
    }
    assert!(arena.play(&black, "H8", None).await.accepted);
    assert_eq!(arena.stored().attempts.len(), MAX_RECORDED_REFUSALS + 1);
}

#[tokio::test(start_paused = true)]
async fn games_and_accounts_are_limited_until_there_is_room() {
    let arena = TestArena::new();
    let guests = ["a", "b", "c"].map(Player::guest);
    let join = async |index: usize| arena.join(&guests[index], Some(Level::Random)).await;
    assert!(join(0).await.is_ok() && join(1).await.is_ok());
    assert!(matches!(join(2).await, Err(Error::Busy(_))));
    arena.resign(&guests[0]).await;
    assert!(join(2).await.is_ok());

    for name in ["1", "2", "3", "4", "5"] {
        arena.account(name).await;
    }
    let sixth = arena.handle.call(|arena| arena.register("6", "form")).await;
    assert!(matches!(sixth, Err(Error::Busy(_))));
    pass(3600).await;
    arena.account("6").await;
}

#[tokio::test(start_paused = true)]
async fn a_storage_failure_acknowledges_nothing_and_stops_the_arena() {
    let (arena, [black, _]) = TestArena::with_game(&[]).await;
    let failing = arena.handle.call(move |arena| {
        arena.make_move(&black, "H8", None)?;
        Err::<(), _>(rusqlite::Error::InvalidQuery.into())
    });
    assert!(matches!(failing.await, Err(Error::Stopped)));
    assert_eq!(arena.stored().attempts, []);
    assert!(matches!(arena.task.await, Ok(Error::Storage(_))));
}

#[tokio::test(start_paused = true)]
async fn a_move_that_the_first_release_refused_stays_refused() {
    let (arena, [black, _]) = TestArena::with_game(&[]).await;
    assert!(!arena.play(&black, "nowhere", None).await.accepted);
    assert!(arena.play(&black, "Best move: A1", None).await.accepted);
    let mut game = arena.stored();
    game.attempts[0].text = "Best move: H8".to_owned();
    let replayed = game.replay().unwrap();
    assert_eq!(replayed.turns()[0].played.as_deref(), Some("A1"));
}

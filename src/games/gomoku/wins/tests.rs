use std::sync::Arc;

use serde_json::{Value, json};

use super::puzzle::half_of;
use crate::base::{Seed, to_map};
use crate::games::exam;
use crate::games::gomoku::Gomoku;
use crate::play::{self, Case, Game, Limits, Referee, Round, RowKey, Seat, Split};
use crate::results::{Color, Episode};

/// Black has two open threes that are far apart, and White has nothing.
const TWO_THREES: &str = "C3 A15 D3 O15 E3 O1 K9 A10 K10 H15 K11 O6";
/// Black's four at F3 makes an open three too.
const FOUR_THREE: &str = "C3 B3 D3 O15 E3 O1 F4 A10 F5 H15";

/// Stands for the move of `master`, where the right one depends on the defence.
const BEST: &str = "best";

async fn open(positions: Value, size: usize) -> Arc<dyn Game> {
    let settings = json!({"positions": positions, "size": size, "notation": "letters"});
    exam::open(&Gomoku, &settings).await
}

/// Plays Black's `moves` against the set's defence, or against `replies` while they last.
async fn play(opening: &str, within: u8, moves: &[&str], replies: &[&str]) -> Episode {
    let game = open(json!("wins"), 15).await;
    let round = Round::first(Color::Black);
    let case = Case {
        opening: opening.split(' ').map(str::to_owned).collect(),
        details: to_map(json!({"within": within, "line": []})),
        ..Case::new("win".to_owned(), String::new(), vec![round])
    };
    let mut referee = Referee::new(&*game.rules(), case, round, Limits::default()).unwrap();
    for (number, played) in moves.iter().enumerate() {
        let mut played = played.to_string();
        if played == BEST {
            let (seat, seed) = (Seat::Control("master"), Seed::new(0));
            let chosen = game.choose(seat, referee.case(), referee.state(), seed);
            played = chosen.await.unwrap();
        }
        referee.play(&played).unwrap();
        if referee.end().is_some() {
            break;
        }
        let chosen = game.choose(
            Seat::Opponent,
            referee.case(),
            referee.state(),
            Seed::new(0),
        );
        let chosen = chosen.await.unwrap();
        let reply = replies.get(number).copied().unwrap_or(&chosen);
        referee.rule_on_move(reply).await.unwrap().unwrap();
    }
    referee.finish(RowKey::default(), 0).expect("it has ended")
}

async fn judged(mut episode: Episode) -> Result<Episode, String> {
    let rules = open(json!("wins"), 15).await.rules();
    play::judge(&*rules, &mut episode).map_err(|fault| fault.0)?;
    Ok(episode)
}

#[tokio::test]
async fn a_quiet_move_counts_if_it_still_wins_in_time() {
    let slow = play(TWO_THREES, 3, &["N13", BEST, BEST], &[]).await;
    let slow = judged(slow).await.unwrap();
    assert_eq!(slow.score, 100.0);
    assert_eq!(slow.metrics.get("missed_wins"), Some(0.0));
    let too_slow = play(TWO_THREES, 2, &["N13"], &[]).await;
    assert_eq!(too_slow.ending, "refuted");
}

#[tokio::test]
async fn a_wrong_move_ends_the_puzzle_with_its_refutation_and_is_marked() {
    let episode = judged(play(FOUR_THREE, 3, &["G3"], &[]).await)
        .await
        .unwrap();
    assert_eq!((episode.ending.as_str(), episode.score), ("refuted", 0.0));
    assert_eq!(episode.turns[11].played.as_deref(), Some("F3"));
    let judgement = &episode.turns[10].judgement;
    assert_eq!(judgement["better"], "F3");
    assert_eq!(
        judgement["marks"]["missed_win"].as_array().unwrap().len(),
        3
    );
    assert_eq!(judgement["unsolved"], "no_five");
}

#[tokio::test]
async fn a_win_against_a_weaker_defence_is_refused() {
    let episode = play(FOUR_THREE, 3, &["F3", "G3"], &["N13"]).await;
    let refusal = judged(episode).await.unwrap_err();
    assert!(
        refusal.contains("N13 is not the longest defence"),
        "{refusal}"
    );
}

#[tokio::test]
async fn every_position_of_a_line_is_in_the_half_of_its_puzzle() {
    for half in [Split::Dev, Split::Test] {
        let positions = json!({"set": "wins", "categories": ["win-2"], "split": half});
        let game = open(positions, 9).await;
        for case in [0, 1].map(|index| game.cases().get(index)) {
            let stones = case.opening.len();
            let mover = [Color::Black, Color::White][stones % 2];
            assert_eq!(case.rounds[0].color, Some(mover));
            assert_eq!([half_of(stones, 2), half_of(stones + 2, 1)], [half; 2]);
        }
    }
}

/// Baselines and saved runs depend on the puzzles, and on the defence that `replies` shows.
#[tokio::test]
async fn an_id_always_makes_the_same_puzzle() {
    let ids = ["win-1-00000001-1", "win-3-00000001-2", "win-4-00000001-3"];
    let game = open(json!({"set": "wins", "ids": ids}), 11).await;
    let hashes = [0, 1, 2].map(|index| game.cases().get(index).hash().to_string());
    assert_eq!(
        hashes,
        ["a9aaad6b33576295", "956e1696a7bc76d9", "b315494765393369"]
    );
}

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::decision::Decision;
use super::environment::{TrainingTask, play_known_move};
use super::judge::{Verdict, attempt};
use super::rows::Row;
use super::session::Session;
use super::{Choice, Environment, Rows};
use crate::base::{InputError, Seed};
use crate::episode::{Need, OpenEpisode};
use crate::play::Split;
use crate::suite::Document;

async fn open(tasks: Value, choice: Choice) -> Environment {
    let document = Document::built(json!({"tasks": tasks}));
    Environment::open(document, choice).await.unwrap()
}

async fn of_task(task: Value) -> Environment {
    open(json!([task]), Choice::default()).await
}

fn wins(category: &str) -> Value {
    let positions = json!({"set": "wins", "categories": [category], "sample": 1});
    json!({"game": "gomoku", "size": 9, "positions": positions})
}

fn mates(category: &str) -> Value {
    json!({"game": "chess", "positions": {"set": "mates", "categories": [category], "sample": 1}})
}

async fn try_rows(environment: &Environment, count: usize) -> Result<Vec<Row>, InputError> {
    let mut source = Rows::open(environment, count, None).await?;
    let mut rows = Vec::new();
    while rows.len() < count
        && let Some(row) = source.next_row().await?
    {
        rows.push(row);
    }
    Ok(rows)
}

async fn rows(environment: &Environment, count: usize) -> Vec<Row> {
    try_rows(environment, count).await.unwrap()
}

fn completion(row: &Row) -> &str {
    row.completion.as_ref().unwrap()[0]["content"]
        .as_str()
        .unwrap()
}

async fn judge(environment: &Environment, case: &str, reply: &str) -> Result<Verdict, InputError> {
    let line = json!({"case": case, "reply": reply}).to_string();
    environment.judge(line.as_bytes()).await
}

async fn episode_at(task: &TrainingTask, row: &Row) -> OpenEpisode {
    let decision = Decision::read(&row.case).unwrap();
    let setup = task.prompted_setup(task.judging_game().await.unwrap());
    let opened = OpenEpisode::new(setup, decision.case(), decision.round()).await;
    let mut episode = opened.unwrap();
    for played in &decision.moves {
        play_known_move(&mut episode, played).await.unwrap();
    }
    episode
}

/// The score of an episode in which the player gives this reply, and then plays its best.
async fn score_of_episode(task: &TrainingTask, row: &Row, reply: &str) -> f64 {
    let mut episode = episode_at(task, row).await;
    let Some(Need::Reply(question)) = episode.need().unwrap() else {
        panic!("the player is not to move");
    };
    let reply = attempt(None, reply, false);
    episode.take_reply(question, reply).await.unwrap();
    while episode.referee().turn().is_some() {
        task.play_right_move(&task.game, &mut episode)
            .await
            .unwrap();
    }
    task.finish(episode).await.unwrap().score
}

/// Compares the reward with the played-out score, for the right move and for random ones.
async fn check_against_episodes(task: Value, count: usize, tries: u64) {
    let environment = of_task(task).await;
    let task = &environment.tasks[0];
    for row in rows(&environment, count).await {
        let right = judge(&environment, &row.case, completion(&row))
            .await
            .unwrap();
        assert_eq!((right.reward, right.feedback), (1.0, None));
        let episode = episode_at(task, &row).await;
        let draw = |seed| {
            episode
                .referee()
                .state()
                .random_move(&mut Seed::new(seed).rng())
        };
        for played in HashSet::<String>::from_iter((0..tries).filter_map(draw)) {
            let reply = format!("Move: {played}");
            let verdict = judge(&environment, &row.case, &reply).await.unwrap();
            let score = score_of_episode(task, &row, &reply).await;
            assert_eq!(100.0 * verdict.reward, score, "{played} in {}", row.case);
            assert_eq!(verdict.played, Some(played));
        }
    }
}

#[tokio::test]
async fn a_move_earns_what_its_episode_would_score() {
    check_against_episodes(wins("win-2"), 2, 3).await;
    check_against_episodes(mates("mate-1"), 1, 3).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "too slow unoptimised"]
async fn every_move_of_deeper_puzzles_earns_what_its_episode_would_score() {
    for task in [
        wins("win-2"),
        wins("win-3"),
        mates("mate-2"),
        mates("mate-3"),
    ] {
        check_against_episodes(task, 30, 400).await;
    }
}

#[tokio::test]
async fn a_puzzle_gives_a_row_for_each_move_and_no_hedge_pays() {
    let environment = of_task(wins("win-2")).await;
    let rows = rows(&environment, 4).await;
    let earlier_moves = |row: &Row| Decision::read(&row.case).unwrap().moves.len();
    assert_eq!(Vec::from_iter(rows.iter().map(earlier_moves)), [0, 2, 0, 2]);
    let right = completion(&rows[0]);
    for (reply, kind) in [
        (format!("{right} or 1,1"), "unreadable"),
        (format!("<think>{right}</think>"), "empty"),
        (String::new(), "empty"),
        ("Move: 10,10".to_owned(), "illegal"),
    ] {
        let verdict = judge(&environment, &rows[0].case, &reply).await.unwrap();
        assert_eq!((verdict.reward, verdict.legal), (0.0, false));
        assert_eq!(verdict.feedback.unwrap().kind, kind);
    }
}

#[tokio::test]
async fn a_damaged_or_foreign_case_is_an_error() {
    let environment = of_task(wins("win-1")).await;
    let row = rows(&environment, 1).await.remove(0);
    for place in 0..row.case.len() {
        let mut changed = row.case.clone().into_bytes();
        changed[place] ^= 1;
        for damaged in [str::from_utf8(&changed).unwrap(), &row.case[..place]] {
            assert!(Decision::read(damaged).is_err(), "{damaged}");
        }
    }
    let mut larger = wins("win-1");
    larger["size"] = 11.into();
    let refused = judge(&of_task(larger).await, &row.case, completion(&row)).await;
    assert!(refused.unwrap_err().message.contains("other settings"));
}

#[tokio::test]
async fn a_file_gives_only_the_dev_positions_that_no_task_plays() {
    let playing = |id: &str, sample: usize, split: &str| {
        let positions = json!({"set": "classic", "sample": sample, "split": split});
        json!({"id": id, "game": "chess", "positions": positions})
    };
    let only_first = || Choice {
        tasks: vec!["first".to_owned()],
        ..Choice::default()
    };
    let alone = open(json!([playing("first", 1, "test")]), only_first()).await;
    let all = rows(&alone, 1000).await;
    for row in &all {
        let episode = episode_at(&alone.tasks[0], row).await;
        assert!(Split::Dev.holds(&episode.referee().state().split_content()));
        let verdict = judge(&alone, &row.case, completion(row)).await.unwrap();
        assert_eq!(verdict.reward, 1.0);
    }
    let both = json!([playing("first", 1, "test"), playing("second", 2, "dev")]);
    let fewer = rows(&open(both, only_first()).await, 1000).await;
    assert_eq!(fewer.len(), all.len() - 2);
    let greedy = open(json!([playing("first", 1000, "dev")]), only_first()).await;
    let refused = try_rows(&greedy, 1).await.unwrap_err();
    assert!(refused.message.contains("leaves no case"));
}

#[tokio::test]
async fn no_later_position_of_a_puzzle_is_in_the_test_half() {
    let positions = json!({"set": "tactics", "categories": ["win-2"], "sample": 1});
    let environment = of_task(json!({"game": "gomoku", "size": 9, "positions": positions})).await;
    for row in rows(&environment, 8).await {
        let episode = episode_at(&environment.tasks[0], &row).await;
        assert!(Split::Dev.holds(&episode.referee().state().split_content()));
    }
}

#[tokio::test]
async fn life_pays_the_percentile() {
    let task = json!({"game": "life", "rows": 4, "cols": 4, "pinned_cells": 3, "rounds": 1});
    let environment = of_task(task).await;
    let row = rows(&environment, 1).await.remove(0);
    assert!(completion(&row).starts_with(r#"{"board":[["#));
    let best = judge(&environment, &row.case, completion(&row))
        .await
        .unwrap();
    assert!((0.9..=1.0).contains(&best.reward), "{best:?}");
    let only_pins = Decision::read(&row.case).unwrap().start.replace('?', "0");
    let poor = judge(&environment, &row.case, &only_pins).await.unwrap();
    assert!(poor.legal && poor.reward < 0.5, "{poor:?}");
}

#[tokio::test]
async fn each_kind_of_prompt_gets_a_completion_in_its_own_form() {
    for (task, prompt, start) in [
        (mates("mate-1"), "chess/pattern", "[["),
        (mates("mate-1"), "chess/prefill", "Move: "),
        (mates("mate-1"), "chess/votes", "Move: "),
        (wins("win-1"), "gomoku/json", r#"{"move":""#),
    ] {
        let choice = Choice {
            prompts: vec![prompt.to_owned()],
            ..Choice::default()
        };
        let row = rows(&open(json!([task]), choice).await, 1).await.remove(0);
        assert!(completion(&row).starts_with(start), "{}", completion(&row));
        // The case says how a reply is read, so the judge need not be told the prompt.
        let environment = of_task(task).await;
        let prefill = row.prefill.clone().unwrap_or_default();
        for reply in [completion(&row), &completion(&row)[prefill.len()..]] {
            let verdict = judge(&environment, &row.case, reply).await.unwrap();
            assert_eq!(verdict.reward, 1.0, "{prompt}");
        }
    }
}

async fn send(session: &mut Session, kind: &str, data: Value) -> Value {
    let text = json!({"type": kind, "data": data}).to_string();
    session.answer_text(text.as_bytes()).await.unwrap()["data"].take()
}

#[tokio::test]
async fn a_session_retries_forfeits_and_repeats_by_its_seed() {
    let task =
        json!({"game": "gomoku", "size": 9, "opponent": "random", "attempts": 2, "rounds": 2});
    let mut session = Session::new(Arc::new(of_task(task).await));
    let early = send(&mut session, "step", json!({"reply": "1,1"})).await;
    assert_eq!(early["code"], "EXECUTION_ERROR");
    let first = send(&mut session, "reset", json!({"seed": 3})).await;
    assert_ne!(first, send(&mut session, "reset", json!({"seed": 4})).await);
    assert_eq!(first, send(&mut session, "reset", json!({"seed": 3})).await);
    let invalid = send(&mut session, "step", json!({"move": "1,1"})).await;
    assert_eq!(invalid["code"], "VALIDATION_ERROR");
    let retry = send(&mut session, "step", json!({"reply": "I pass."})).await;
    assert_eq!(retry["observation"]["feedback"]["kind"], "unreadable");
    assert_eq!(
        retry["observation"]["messages"].as_array().unwrap().len(),
        4
    );
    let last = send(&mut session, "step", json!({"reply": "Move: 0,0"})).await;
    assert_eq!(last["observation"]["outcome"], "forfeit");
    assert_eq!(last["observation"]["legal"], false);
    assert_eq!(
        (&last["reward"], &last["done"]),
        (&json!(0.0), &json!(true))
    );
}

//! The exam that every registered game sits.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Registry;
use crate::base::{Rng, Seed, Workspace};
use crate::play::{self, Context, Game, Limits, Plugin, Referee, RowKey, Rules};
use crate::prompt::{Prompt, Scene};
use crate::results::{Attempt, Episode, schema};

const NONSENSE: [&str; 7] = ["", "?", "a9a9", "0,0", "99,99", "2/2", "\u{0}é"];

/// A game sits the exam with its defaults, and with each of these that is its own.
fn further_settings(game: &str) -> Vec<Value> {
    match game {
        "chess" => vec![json!({"opponent": "random", "max_moves": 60})],
        "gomoku" => vec![
            json!({"rules": "renju", "notation": "letters", "size": 7}),
            json!({"rules": "exact", "size": 5, "openings": "empty"}),
            json!({"positions": {"set": "tactics", "sample": 2}}),
        ],
        "life" => vec![json!({"rows": 3, "cols": 70, "topology": "bounded", "max_steps": 20})],
        _ => Vec::new(),
    }
}

pub async fn open(plugin: &dyn Plugin, settings: &Value) -> Arc<dyn Game> {
    let context = Context {
        seed: Seed::new(1),
        workspace: &Workspace::current(),
        rounds: None,
        limit: None,
    };
    let opened = plugin.open(settings, context).await;
    opened.unwrap_or_else(|error| panic!("{} with {settings}: {error}", plugin.name()))
}

#[tokio::test]
async fn every_game_passes() {
    for plugin in Registry::new().plugins() {
        let game = plugin.name();
        let workspace = Workspace::current();
        let names = workspace.names(&format!("prompts/{game}"), &["j2"]);
        assert!(
            names.len() > 1 && names.contains(&"default".to_owned()),
            "{game}: {names:?}"
        );
        let load = |name| Prompt::load(&format!("{game}/{name}"), game, &workspace).unwrap();
        let prompts: Vec<Prompt> = names.iter().map(load).collect();
        for settings in [json!({})].into_iter().chain(further_settings(game)) {
            println!("{game} with {settings}");
            let opened = open(plugin, &settings).await;
            let rules = opened.rules();
            let recorded = plugin.rules(&rules.settings()).unwrap();
            assert_eq!(recorded.settings(), rules.settings());
            let mut episode = random_play(opened.as_ref(), &prompts);
            opened.analyze(&mut episode).await.unwrap();
            check_record(episode, rules.as_ref(), recorded.as_ref());
        }
    }
}

/// Plays both sides at random, through the text of a reply, to the end.
fn random_play(game: &dyn Game, prompts: &[Prompt]) -> Episode {
    let (case, rules) = (game.case(0), game.rules());
    let limits = Limits::of(rules.as_ref(), None);
    let mut referee = Referee::new(rules.as_ref(), case.clone(), case.rounds[0], limits).unwrap();
    let mut rng: Rng = Seed::new(2).rng();
    let names = |referee: &Referee| {
        referee
            .state()
            .variables()
            .keys()
            .cloned()
            .collect::<Vec<_>>()
    };
    let first_names = names(&referee);
    let mut moves = 0;
    while referee.turn().is_some() {
        if moves < 3 {
            check_prompts(&referee, prompts);
            assert_eq!(names(&referee), first_names);
        }
        let before = (referee.state().position(), referee.state().to_move());
        for text in NONSENSE {
            assert!(referee.play(text).is_err(), "`{text}` was played");
        }
        assert_eq!(
            (referee.state().position(), referee.state().to_move()),
            before
        );
        let chosen = referee.state().random_move(&mut rng).unwrap();
        let attempt = Attempt {
            reply: format!("Move: {chosen}"),
            ..Attempt::default()
        };
        assert_eq!(referee.submit(attempt), Ok(()));
        assert_eq!(referee.turns().last().unwrap().played, Some(chosen));
        moves += 1;
        assert!(moves < 1000, "random play does not end");
    }
    assert!(moves > 0);
    let row = RowKey {
        task: "exam".to_owned(),
        player: "random".to_owned(),
        prompt: None,
    };
    referee.finish(row, 0).unwrap()
}

fn check_prompts(referee: &Referee, prompts: &[Prompt]) {
    let scene = Scene {
        game: referee.state().variables(),
        vars: &serde_json::Map::new(),
        round: 1,
        attempt: 1,
    };
    for prompt in prompts {
        prompt.check_variables(&scene).unwrap();
        let mut messages = prompt.ask(scene.clone()).unwrap();
        messages.push(
            prompt
                .retry(scene.clone(), &play::reply::no_move(referee.state()))
                .unwrap(),
        );
        for message in messages {
            let echoed = play::reply::read(&message.content, false, referee.state());
            assert!(
                echoed.is_err(),
                "{} shows the answer {echoed:?}",
                prompt.name()
            );
        }
    }
}

fn check_record(mut episode: Episode, rules: &dyn Rules, recorded_rules: &dyn Rules) {
    play::judge(rules, &mut episode).unwrap();
    schema::EPISODE.check_written(&episode).unwrap();
    let mut again: Episode = serde_json::from_str(&json!(episode).to_string()).unwrap();
    again.score = -1.0;
    play::judge(recorded_rules, &mut again).unwrap();
    assert_eq!(again, episode);
    let score = &rules.metrics()[0];
    assert_eq!(score.name, "score");
    assert!((0.0..=score.max.unwrap_or(f64::MAX)).contains(&episode.score));
}

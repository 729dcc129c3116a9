//! The exam that every registered game sits.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::Registry;
use crate::base::{Seed, Workspace};
use crate::play::{self, Case, Context, Game, Limits, Plugin, Referee, Round};
use crate::play::{RowKey, Rules, Seat, Split, Tally};
use crate::prompt::{Prompt, Scene};
use crate::results::{Attempt, By, Episode, Role, schema};

/// For each game and each of its settings.
const EPISODES: usize = 30;
const NONSENSE: [&str; 7] = ["", "?", "a9a9", "0,0", "99,99", "2/2", "\u{0}é"];

/// A game sits the exam with its defaults, and with each of these that is its own.
fn further_settings(game: &str) -> Vec<Value> {
    match game {
        "chess" => vec![
            json!({"opponent": "random", "max_moves": 60}),
            json!({"positions": {"set": "mates", "categories": ["mate-2"], "sample": 2}}),
        ],
        "gomoku" => vec![
            json!({"opponent": "random", "rules": "renju", "notation": "letters", "size": 7}),
            json!({"rules": "exact", "size": 5, "openings": "empty"}),
            json!({"positions": {"set": "tactics", "sample": 6}, "master_nodes": 500}),
            json!({"positions": {"set": "wins", "sample": 2}, "size": 7}),
        ],
        "life" => vec![
            json!({"rows": 3, "cols": 70, "topology": "bounded", "max_steps": 20}),
            json!({"rows": 4, "cols": 4, "pinned_cells": 5}),
        ],
        _ => Vec::new(),
    }
}

pub async fn open(plugin: &dyn Plugin, settings: &Value) -> Arc<dyn Game> {
    let context = Context {
        seed: Seed::new(1),
        workspace: &Workspace::current(),
        rounds: None,
        limit: None,
        split: None,
    };
    let opened = plugin.open(settings, context).await;
    opened.unwrap_or_else(|error| panic!("{} with {settings}: {error}", plugin.name()))
}

#[tokio::test]
async fn every_game_passes() {
    for plugin in Registry::built_in().plugins() {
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
            examine(plugin, opened.as_ref(), &prompts).await;
        }
    }
}

async fn examine(plugin: &dyn Plugin, game: &dyn Game, prompts: &[Prompt]) {
    let (rules, cases) = (game.rules(), game.cases());
    let recorded = plugin.rules(&rules.settings()).unwrap();
    assert_eq!(recorded.settings(), rules.settings());
    let first = start(game, cases.get(0), cases.get(0).rounds[0]);
    for control in plugin.controls() {
        if control != "random" && game.admits(control) {
            let choose = || choose(game, Seat::Control(control), &first, Seed::new(3));
            let chosen = choose().await;
            assert_eq!(chosen, choose().await, "{control} does not repeat");
            start(game, cases.get(0), first.round())
                .play(&chosen)
                .unwrap();
        }
    }
    let mut tallies = Vec::new();
    for number in 0..EPISODES {
        let index = number * cases.len() / EPISODES;
        let case = cases.get(index);
        let round = case.rounds[number % case.rounds.len()];
        let mut referee = start(game, case, round);
        // Rendering takes longer than all the rest.
        let prompts = if number < 2 { prompts } else { &[] };
        play_to_the_end(game, &mut referee, prompts, Seed::new(number as u64)).await;
        let row = RowKey {
            task: "exam".to_owned(),
            player: "random".to_owned(),
            prompt: None,
        };
        let mut episode = referee.finish(row, index as u32).unwrap();
        game.analyze(&mut episode).await.unwrap();
        // This refuses a metric that is not declared.
        play::judge(rules.as_ref(), &mut episode).unwrap();
        check_record(&episode, recorded.as_ref());
        if number % 10 == 0 {
            check_judging_again(&episode, recorded.as_ref());
        }
        tallies.push(Tally::of(rules.as_ref(), &episode));
    }
    let (declared, summary) = (rules.metrics(), rules.summarize(&tallies));
    for (name, _) in summary.iter() {
        assert!(
            declared.iter().any(|it| it.name == name && !it.per_case),
            "{name}"
        );
    }
    for name in declared.iter().skip(1).map(|metric| &metric.name) {
        let mut all = tallies.iter().map(|tally| &tally.metrics).chain([&summary]);
        assert!(
            all.any(|metrics| metrics.get(name).is_some()),
            "{name} is never given"
        );
    }
}

fn start(game: &dyn Game, case: Case, round: Round) -> Referee {
    let rules = game.rules();
    Referee::new(
        rules.as_ref(),
        case,
        round,
        Limits::of(rules.as_ref(), None),
    )
    .unwrap()
}

async fn choose(game: &dyn Game, seat: Seat<'_>, referee: &Referee, seed: Seed) -> String {
    let chosen = game.choose(seat, referee.case(), referee.state(), seed);
    chosen.await.unwrap()
}

/// Plays at random against the game's own opponent, with every move as the text of a reply.
async fn play_to_the_end(game: &dyn Game, referee: &mut Referee, prompts: &[Prompt], seed: Seed) {
    let names = |referee: &Referee| Vec::from_iter(referee.state().variables().keys().cloned());
    let position = |referee: &Referee| (referee.state().position(), referee.state().to_move());
    let first_names = names(referee);
    for moves in 0..1000 {
        let seed = seed.numbered(moves);
        let chosen = match referee.turn() {
            None => return assert!(moves > 0),
            Some(By::Player) => referee.state().random_move(&mut seed.rng()).unwrap(),
            Some(_) => choose(game, Seat::Opponent, referee, seed).await,
        };
        if moves < 3 {
            check_prompts(referee, prompts);
            assert_eq!(names(referee), first_names);
        }
        let before = position(referee);
        for text in NONSENSE {
            assert!(referee.play(text).is_err(), "`{text}` was played");
        }
        assert_eq!(position(referee), before);
        let attempt = Attempt {
            reply: format!("Move: {chosen}"),
            ..Attempt::default()
        };
        assert_eq!(referee.submit(attempt), Ok(()));
        assert_eq!(referee.turns().last().unwrap().played, Some(chosen));
    }
    panic!("random play does not end");
}

fn check_prompts(referee: &Referee, prompts: &[Prompt]) {
    let scene = Scene {
        game: referee.state().variables(),
        position: referee.state().position(),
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
        // An example has its answer.
        messages.retain(|message| message.role != Role::Assistant);
        for message in messages {
            let echoed = play::reply::read(&message.content, referee.state());
            assert!(
                echoed.is_err(),
                "{} shows the answer {echoed:?}",
                prompt.name()
            );
        }
    }
}

fn check_judging_again(episode: &Episode, rules: &dyn Rules) {
    let mut again: Episode = serde_json::from_str(&json!(episode).to_string()).unwrap();
    again.score = -1.0;
    play::judge(rules, &mut again).unwrap();
    assert_eq!(again, *episode);
}

fn check_record(episode: &Episode, rules: &dyn Rules) {
    schema::EPISODE.check_written(episode).unwrap();
    let replay = rules.replay(&Case::of(episode), &episode.turns);
    assert_eq!(replay.unwrap().steps.len(), episode.turns.len());
    let declared = rules.metrics();
    assert_eq!(declared[0].name, "score");
    assert_eq!(
        episode.feedback.is_none(),
        Some(episode.score) == declared[0].max
    );
    if let Some(feedback) = &episode.feedback {
        let is_declared = play::mistake_kinds(rules).any(|kind| kind.name == feedback.kind);
        assert!(is_declared && feedback.kind != "low_score", "{feedback:?}");
    }
    for metric in declared {
        let value = episode
            .metrics
            .get(&metric.name)
            .or((metric.name == "score").then_some(episode.score));
        assert!(value.is_none_or(|it| (0.0..=metric.max.unwrap_or(f64::MAX)).contains(&it)));
    }
}

/// The cases of a task, or of one half of it.
async fn cases_of(game: &str, settings: &Value, seed: u64, split: Option<Split>) -> Vec<Case> {
    let context = Context {
        seed: Seed::new(seed),
        workspace: &Workspace::current(),
        rounds: None,
        limit: None,
        split,
    };
    let registry = Registry::built_in();
    let plugin = registry.plugins().find(|it| it.name() == game).unwrap();
    let opened = plugin.open(settings, context).await.unwrap();
    let cases = opened.cases();
    (0..cases.len()).map(|it| cases.get(it)).collect()
}

/// What a case shows the player.
fn content(case: &Case) -> String {
    format!("{} {:?}", case.start, case.opening)
}

#[tokio::test]
async fn the_halves_of_every_kind_of_task_share_no_case_under_any_seed() {
    let puzzles = json!({"categories": ["win-1", "block"], "sample": 12});
    for (game, settings, count) in [
        (
            "chess",
            json!({"positions": {"set": "core", "sample": 40}}),
            40,
        ),
        ("chess", json!({"opponent": "random", "rounds": 30}), 15),
        ("gomoku", json!({"size": 11, "positions": puzzles}), 12),
        (
            "gomoku",
            json!({"size": 7, "opponent": "random", "rounds": 60}),
            30,
        ),
        (
            "life",
            json!({"rows": 3, "cols": 3, "pinned_cells": 2, "rounds": 30}),
            30,
        ),
    ] {
        let (mut dev, mut test) = (BTreeSet::new(), BTreeSet::new());
        for (half, contents) in [(Split::Dev, &mut dev), (Split::Test, &mut test)] {
            for seed in [1, 2] {
                let cases = cases_of(game, &settings, seed, Some(half)).await;
                assert_eq!(cases.len(), count, "{settings}");
                contents.extend(cases.iter().map(content));
            }
        }
        assert!(dev.is_disjoint(&test), "{settings}");
    }
}

#[tokio::test]
async fn a_half_of_the_gomoku_puzzles_has_as_many_of_each_category() {
    let puzzles = json!({"categories": ["win-1", "block"], "sample": 12});
    let settings = json!({"size": 11, "positions": puzzles});
    let cases = cases_of("gomoku", &settings, 1, Some(Split::Dev)).await;
    let blocks = cases.iter().filter(|case| case.categories[0] == "block");
    assert_eq!(blocks.count(), 6);
}

#[tokio::test]
async fn a_fixed_set_or_list_is_halved_with_nothing_left_over() {
    let core = json!({"positions": "core"});
    let openings = ["a3", "a4", "b3", "b4", "c3", "c4", "d3", "d4", "e3", "e4"];
    let ids = Vec::from_iter((1..=7).map(|number| format!("block-00{number}")));
    for (game, settings) in [
        ("chess", &core),
        (
            "chess",
            &json!({"opponent": "random", "openings": openings}),
        ),
        ("gomoku", &json!({"size": 11, "positions": {"ids": ids}})),
    ] {
        let whole = cases_of(game, settings, 0, None).await;
        let dev = cases_of(game, settings, 0, Some(Split::Dev)).await;
        let test = cases_of(game, settings, 0, Some(Split::Test)).await;
        let mut whole = Vec::from_iter(whole.iter().map(content));
        let mut both = Vec::from_iter(dev.iter().chain(&test).map(content));
        whole.sort();
        both.sort();
        assert_eq!(both, whole, "{settings}");
    }
    // A release that moved a case to the other half would spoil every user's holdout.
    let dev = cases_of("chess", &core, 0, Some(Split::Dev)).await;
    assert_eq!(dev.len(), 131);
}

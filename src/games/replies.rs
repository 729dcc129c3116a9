//! Reply reading, with each game's notation. `replies.txt` holds the cases.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::{Registry, outside};
use crate::base::Seed;
use crate::play::{Case, Limits, Referee, Round, reply};
use crate::results::Attempt;

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
const AFTER_E4: &str = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1";
/// The legal moves of the scene `listed`. The scene `free` lists none.
const LISTED: [&str; 8] = ["1", "2", "10", "bxc3", "Bxc3", "Take 2", "x(0,1)", "Ärger"];

/// The referee of a scene in the form of the reference data.
fn referee(scene: &Value) -> Referee {
    let keys = ["size", "notation", "rows", "cols"].into_iter();
    let given = keys.filter_map(|key| Some((key.to_owned(), scene.get(key)?.clone())));
    let registry = Registry::built_in();
    let plugin = registry.plugin(scene["game"].as_str().unwrap()).unwrap();
    let rules = plugin.rules(&given.collect::<Map<_, _>>()).unwrap();
    let start = scene["fen"].as_str().unwrap_or_default().to_owned();
    let mut case = Case::new("case".to_owned(), start, Vec::new());
    case.opening = serde_json::from_value(scene["moves"].clone()).unwrap_or_default();
    let round = Round {
        number: 1,
        color: None,
    };
    Referee::new(rules.as_ref(), case, round, Limits::default()).unwrap()
}

/// The move that is played, or the kind of the rejection.
fn ruling(scene: &Value, reply: &str, truncated: bool) -> String {
    if let Some(moves) = scene["legal_moves"].as_array() {
        let moves: Vec<&str> = moves.iter().filter_map(Value::as_str).collect();
        let meant = reply::read(reply, &*outside::fuzz_state(&moves));
        return meant.unwrap_or_else(|rejection| rejection.kind.to_string());
    }
    let mut referee = referee(scene);
    let attempt = Attempt {
        reply: reply.to_owned(),
        truncated,
        ..Attempt::default()
    };
    match referee.submit(attempt) {
        Ok(()) => referee.turns().last().unwrap().played.clone().unwrap(),
        Err(rejection) => rejection.kind.to_string(),
    }
}

fn scenes() -> [Value; 7] {
    [
        json!({"name": "chess", "game": "chess", "fen": START}),
        json!({"name": "xy", "game": "gomoku", "moves": ["10,10", "11,11"]}),
        json!({"name": "letters", "game": "gomoku", "size": 15, "notation": "letters", "moves": ["H8"]}),
        json!({"name": "life", "game": "life", "rows": 3, "cols": 3}),
        json!({"name": "black", "game": "chess", "fen": AFTER_E4}),
        json!({"name": "listed", "legal_moves": LISTED}),
        json!({"name": "free", "legal_moves": []}),
    ]
}

/// Each case of `replies.txt`, as its scene, what is expected, and the reply.
fn own_cases() -> Vec<(Value, &'static str, String)> {
    let lines = include_str!("replies.txt").lines();
    let cases = lines
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| {
            let fields: Vec<&str> = line.splitn(3, " | ").collect();
            let scene = scenes()
                .into_iter()
                .find(|scene| scene["name"] == fields[0].trim());
            (
                scene.unwrap(),
                fields[1].trim(),
                fields[2].replace('⏎', "\n"),
            )
        });
    cases.collect()
}

#[test]
fn each_kind_of_reply_is_read_as_it_is_meant() {
    let mut wrong = Vec::new();
    for (scene, expected, reply) in own_cases() {
        for reply in [reply.clone(), reply.replace('\n', "\r\n")] {
            let found = ruling(&scene, &reply, false);
            if found != expected.replace('⏎', "\n") {
                wrong.push(format!("{reply:?} gives {found}, not {expected}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn spliced_replies_never_panic_and_a_last_declaration_decides() {
    let cases = own_cases();
    let mut rng = Seed::new(1).rng();
    for _ in 0..600 {
        let mut reply = String::new();
        for _ in 0..4 {
            let characters: Vec<char> = rng.pick(&cases).unwrap().2.chars().collect();
            let start = rng.below(characters.len());
            reply.extend(&characters[start..=start + rng.below(characters.len() - start)]);
        }
        let scene = rng.pick(&scenes()).unwrap().clone();
        ruling(&scene, &reply, false);
        if scene["name"] == "chess"
            && !reply.contains(['<', '[', '◁'])
            && !reply.contains("assistant")
        {
            let declared = format!("{reply}\n\nThat settles it.\nMove: h3");
            assert_eq!(ruling(&scene, &declared, false), "h2h3", "{declared:?}");
        }
    }
}

/// Were the work quadratic, these would not end.
#[test]
fn long_repetitive_replies_are_read() {
    let pieces = [
        "{",
        "{\"a\":",
        "{\"move\":\"",
        "[",
        "[[0,",
        "1. ",
        "Move:",
        "* ",
        "</move>",
        "I play ",
        "0\n",
        "e4 or ",
        "<reasoning>",
        "my best ",
        "move (",
        "Best move: a b c\n",
        "~~",
        "[ # ",
        "0 / ",
        ".O",
        "move to ",
    ];
    for piece in pieces {
        let repeated = piece.repeat(20_000 / piece.len());
        let after_answer = format!("{}\n{repeated}x", r#"{"move": "e4", "board": [[0], [1]]}"#);
        let [chess, xy, letters, life, ..] = &scenes();
        let alone = [chess, xy, letters, life].map(|scene| (scene, &repeated));
        let as_remark = [chess, life].map(|scene| (scene, &after_answer));
        for (scene, reply) in alone.into_iter().chain(as_remark) {
            let found = ruling(scene, reply, false);
            assert!(
                ["empty", "unreadable", "illegal", "e2e4"].contains(&found.as_str()),
                "{piece}: {found}"
            );
        }
    }
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn the_reference_replies_are_read_as_labelled() {
    let mut wrong = Vec::new();
    for (file, count) in [
        ("replies.jsonl", 91),
        ("replies-hard.jsonl", 72),
        ("replies-prose.jsonl", 33),
        ("chess/real_replies.jsonl", 350),
    ] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../shared/data")
            .join(file);
        let text = std::fs::read_to_string(path).unwrap();
        assert!(text.lines().count() >= count);
        for line in text.lines() {
            let case: Value = serde_json::from_str(line).unwrap();
            let reply = case["reply"].as_str().unwrap_or_default();
            let found = ruling(&case, reply, case["finish_reason"] == "length");
            let is_fair = case["or_unreadable"] == true && found == "unreadable";
            if *case.get("move").unwrap_or(&case["rejection"]) != found && !is_fair {
                wrong.push(format!("{found} for {line}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

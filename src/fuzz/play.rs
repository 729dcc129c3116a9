//! Replies and templates, in a position of each game.

use std::sync::LazyLock;

use serde_json::{Map, json};

use crate::base::{InputError, to_map};
use crate::games::{Registry, outside};
use crate::play::{Case, Reading, State, TOOL_NAME, reply};
use crate::prompt::{Prompt, Scene};
use crate::results::{Attempt, PromptOptions, PromptRecord, ToolCall};
use crate::suite;

/// White can castle, promote and take en passant, and has two knights that reach one square.
const FEN: &str = "r3k2r/1P3ppp/8/3pP3/8/2N3N1/P4PPP/R3K2R w KQkq d6 0 20";

static WITH_PATTERN: LazyLock<Reading> = LazyLock::new(|| {
    let options = PromptOptions {
        pattern: Some("(?s)=(.+)".to_owned()),
        ..PromptOptions::default()
    };
    Reading::new(&options).expect("the pattern is valid")
});

fn state(scene: &str) -> Option<Box<dyn State>> {
    let (game, settings, start) = match scene {
        "chess" => ("chess", json!({}), FEN),
        "xy" => ("gomoku", json!({}), ""),
        "letters" => ("gomoku", json!({"size": 15, "notation": "letters"}), ""),
        "life" => ("life", json!({"rows": 3, "cols": 3}), ""),
        "listed" => return Some(outside::fuzz_state(&["e4", "E4", "1", "1.5", "İ x", "a b"])),
        "free" => return Some(outside::fuzz_state(&[])),
        _ => return None,
    };
    let games = Registry::built_in();
    let rules = games
        .plugin(game)
        .and_then(|it| it.rules(&to_map(settings)));
    let case = Case::new("case".to_owned(), start.to_owned(), Vec::new());
    let state = rules.expect("the settings are valid").start(&case);
    Some(state.expect("the case is valid"))
}

/// Reads the text as a reply, with a pattern and as a tool's arguments, and plays the move.
pub fn reply(scene: &str, text: &str) -> Option<bool> {
    let mut state = state(scene)?;
    let written = Attempt {
        reply: text.to_owned(),
        ..Attempt::default()
    };
    let called = Attempt {
        tool_calls: vec![ToolCall {
            id: String::new(),
            name: TOOL_NAME.to_owned(),
            arguments: text.to_owned(),
        }],
        ..Attempt::default()
    };
    reply::named_moves(text, &*state);
    let plain = Reading::default();
    let readings = [
        plain.read(&written, &*state),
        plain.read(&called, &*state),
        WITH_PATTERN.read(&written, &*state),
    ];
    let moves = || readings.iter().filter_map(|it| it.as_deref().ok());
    let meant = moves().next();
    if let Some((first, last)) = meant.zip(moves().next_back()) {
        state.same_choice(first, last);
    }
    // An edited record can hold any text as a move.
    for played in meant.into_iter().chain([text]) {
        let _ = state.apply(played);
    }
    Some(meant.is_some())
}

/// Renders every block of a chess prompt, which may extend the default one.
pub fn template(text: &str) -> Result<(), InputError> {
    let default = include_str!("../../prompts/chess/default.j2");
    let templates = [("chess/fuzzed", text), ("chess/default", default)];
    let record = PromptRecord {
        name: "chess/fuzzed".to_owned(),
        templates: (templates.map(|(name, text)| (name.to_owned(), text.to_owned()))).into(),
    };
    let prompt = Prompt::recorded(&record, "chess")?;
    let state = state("chess").expect("the scene exists");
    let scene = Scene {
        game: state.variables(),
        position: state.position(),
        vars: &Map::new(),
        round: 1,
        attempt: 1,
    };
    prompt.calls_image();
    prompt.check_variables(&scene)?;
    suite::fuzz::options(&prompt.options(&scene)?.unwrap_or_default());
    prompt.prefill(&scene)?;
    prompt.ask(scene.clone())?;
    prompt.retry(scene, &reply::truncated()).map(drop)
}

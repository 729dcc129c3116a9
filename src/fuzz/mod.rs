//! Feeds any bytes to the parsers that we wrote. `docs/development/fuzzing.md` explains its use.
//!
//! Only tests and the package in `fuzz/` compile it. No input starts a program or contacts an
//! address. Errors are expected, so a finding is a panic or a hang.

mod play;
mod records;

use serde_json::json;

use crate::base::{Seed, Workspace};
use crate::games::chess::{self, positions};
use crate::games::gomoku::{Brain, Level};
use crate::games::{life, outside};
use crate::play::{Positions, WeakenedLevel};
use crate::results::Shard;
use crate::{arena, model, run, search, suite, training};

/// Gives the rest of `input` to the parser that its first line names, and tells whether the parser
/// accepted it. `None` if no parser has that name.
pub fn feed(input: &[u8]) -> Option<bool> {
    let end = input.iter().position(|byte| *byte == b'\n')?;
    let (name, bytes) = (str::from_utf8(&input[..end]).ok()?, &input[end + 1..]);
    let text = &*String::from_utf8_lossy(bytes);
    let (parser, variant) = name.split_once(' ').unwrap_or((name, ""));
    Some(match parser {
        "reply" => play::reply(variant, text)?,
        "writer-reply" => search::fuzz_reply(text),
        "template" => play::template(text).is_ok(),
        "chess-file" => chess_file(bytes),
        "life-file" => life_file(text),
        "uci" => chess::engine::fuzz_uci(text),
        "piskvork" => piskvork(text),
        "outside-answer" => outside::fuzz_answer(text),
        "response" => model::fuzz::response(variant, bytes)?,
        "batch" => model::fuzz::batch(variant, text)?,
        "http-error" => model::fuzz::http_error(text),
        "model-file" => model::fuzz::file(variant, text)?,
        "env-file" => model::fuzz::env_file(text),
        "suite" => block_on(suite::fuzz::load(text)),
        "options" => suite::fuzz::options(text),
        "flag" => flag(text),
        "rung" => WeakenedLevel::read(text).is_ok(),
        "run" => records::run(text),
        "baseline" => records::baseline(bytes),
        "search" => records::search(bytes),
        "import" => records::import(bytes),
        "journal" => run::fuzz::journal(variant, bytes)?,
        "training-case" => block_on(training::fuzz::case(text)),
        "training-session" => block_on(training::fuzz::session(text)),
        _ => return None,
    })
}

fn chess_file(bytes: &[u8]) -> bool {
    let folder = folder_with(&[("positions", bytes)]);
    let workspace = Workspace::around(folder.path());
    let wanted = Positions {
        file: Some("positions".to_owned()),
        sample: bytes.len().is_multiple_of(4).then_some(2),
        ..Positions::default()
    };
    let loaded = positions::load(&wanted, &workspace, Seed::new(0), None);
    for entry in loaded.iter().flat_map(|it| &it.entries) {
        entry.history().numbered_moves();
    }
    loaded.is_ok()
}

fn life_file(text: &str) -> bool {
    let placed = life::Pattern::parse(text).and_then(|pattern| pattern.centred(16, 16));
    placed.is_ok() | text.parse::<life::Board>().is_ok() | text.parse::<life::Rule>().is_ok()
}

fn piskvork(text: &str) -> bool {
    let mut brain = Brain::new(Level::Random, Seed::new(0));
    let answers = text.lines().filter_map(|line| brain.answer(line));
    answers.last().is_some_and(|it| !it.starts_with("ERROR"))
}

/// The value of `--shard`, of `--public-url` or of `--set`.
fn flag(text: &str) -> bool {
    let model = json!({"id": "m", "model": "m", "base_url": "http://127.0.0.1:1/v1"});
    let suite = json!({"models": [model], "tasks": [{"game": "life"}]});
    text.parse::<Shard>().is_ok()
        | text.parse::<arena::PublicUrl>().is_ok()
        | block_on(suite::fuzz::plan(suite, vec![text.to_owned()]))
}

fn folder_with(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).expect("the folder can be written");
    }
    folder
}

/// The runtime has no input or output, so it can neither start a process nor open a socket.
fn block_on<T>(work: impl Future<Output = T>) -> T {
    let runtime = (tokio::runtime::Builder::new_current_thread().enable_time()).build();
    runtime.expect("a runtime can be built").block_on(work)
}

#[cfg(test)]
mod tests;

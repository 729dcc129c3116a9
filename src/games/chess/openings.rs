//! The openings of a match.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::{Value, json};
use shakmaty::{Chess, Move, Position};

use super::board::{self, History, pawns};
use super::{notation, positions};
use crate::base::{Digest, InputError, Rng, Seed, settings};
use crate::play::{Context, Opening, Openings};
use crate::results::Color;

/// Main lines that end in a quiet, level position.
const BOOK: [&str; 32] = [
    "e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6 d3 d6",
    "e4 e5 Nf3 Nc6 Bc4 Bc5",
    "e4 e5 Nf3 Nc6 Nc3 Nf6",
    "e4 e5 Nf3 Nc6 d4 exd4 Nxd4 Nf6 Nc3 Bb4",
    "e4 e5 Nf3 Nf6 Nxe5 d6 Nf3 Nxe4",
    "e4 e5 Nc3 Nf6 Bc4 Nc6",
    "e4 c5 Nf3 d6 d4 cxd4 Nxd4 Nf6 Nc3 a6",
    "e4 c5 Nf3 Nc6 Bb5 g6",
    "e4 c5 Nf3 e6 d4 cxd4 Nxd4 Nc6",
    "e4 c5 c3 Nf6 e5 Nd5",
    "e4 c5 Nc3 Nc6 g3 g6",
    "e4 e6 d4 d5 e5 c5 c3 Nc6",
    "e4 e6 d4 d5 Nc3 Nf6",
    "e4 c6 d4 d5 e5 Bf5",
    "e4 c6 d4 d5 exd5 cxd5",
    "e4 d5 exd5 Qxd5 Nc3 Qa5",
    "e4 d6 d4 Nf6 Nc3 g6",
    "d4 d5 c4 e6 Nc3 Nf6",
    "d4 d5 c4 c6 Nf3 Nf6",
    "d4 d5 c4 dxc4 Nf3 Nf6 e3 e6 Bxc4 c5",
    "d4 d5 Bf4 Nf6 e3 e6",
    "d4 Nf6 c4 e6 Nc3 Bb4",
    "d4 Nf6 c4 e6 Nf3 b6",
    "d4 Nf6 c4 e6 g3 d5",
    "d4 Nf6 c4 g6 Nc3 Bg7 e4 d6",
    "d4 Nf6 c4 g6 Nc3 d5",
    "d4 f5 g3 Nf6 Bg2 e6",
    "c4 e5 Nc3 Nf6 Nf3 Nc6",
    "c4 c5 Nf3 Nf6 Nc3 Nc6",
    "Nf3 d5 g3 Nf6 Bg2 c6",
    "Nf3 Nf6 c4 b6 g3 Bb7",
    "b3 e5 Bb2 Nc6 e3 Nf6",
];

pub struct ChessOpenings<'a>(pub Context<'a>);

impl Openings for ChessOpenings<'_> {
    const FIRST: Color = Color::White;
    const MAX_ROUNDS: u32 = 100_000;
    // Baselines and stopped runs of short lists rest on this.
    const MIN_LISTED_ROUNDS: u32 = 10;

    fn random(&self, count: usize) -> Result<Vec<Opening>, InputError> {
        random(self.0.seed, count)
    }

    fn empty(&self, _pairs: usize) -> Vec<Opening> {
        vec![opening("empty".to_owned(), &History::default())]
    }

    fn content(&self, opening: &Opening) -> Option<String> {
        let mut position = board::parse_fen(&opening.start).ok()?;
        for uci in &opening.moves {
            position = board::after(&position, board::legal(&position, uci)?);
        }
        Some(board::epd(&position))
    }

    fn listed(&self, written: &Value) -> Result<Vec<Opening>, InputError> {
        match written {
            Value::Object(_) => from_file(settings::read(written)?, self.0),
            _ => listed(&settings::read::<Vec<Value>>(written)?),
        }
    }
}

/// The schema of `openings`.
pub fn schema() -> Value {
    json!({
        "description": "`random` (the default), `empty`, a list of move lists and FENs, or `{file: PATH}`.",
        "anyOf": [
            {"enum": ["random", "empty"]},
            {"type": "array", "items": {"type": ["string", "array"], "items": {"type": "string"}}},
            {"type": "object", "properties": {"file": {"type": "string"}}, "required": ["file"], "additionalProperties": false},
        ],
    })
}

fn opening(id: String, history: &History) -> Opening {
    let steps = history.steps();
    Opening {
        id,
        start: board::fen(steps.first().map_or(history.position(), |(start, _)| start)),
        moves: (steps.iter().map(|(_, played)| board::uci(*played))).collect(),
    }
}

#[derive(Deserialize)]
struct OpeningsFile {
    file: String,
}

/// Books repeat positions and hold finished games, so those are left out and not refused.
fn from_file(written: OpeningsFile, context: Context<'_>) -> Result<Vec<Opening>, InputError> {
    let max_openings = ChessOpenings::MAX_ROUNDS as usize / 2;
    let (mut openings, mut seen) = (Vec::new(), HashSet::new());
    positions::for_each_game(&written.file, context.workspace, max_openings, |game| {
        let is_open = openings.len() < max_openings && game.ending().is_none();
        if is_open && seen.insert(game.position().clone()) {
            openings.push(opening(format!("opening-{}", openings.len() + 1), &game));
        }
    })?;
    if openings.is_empty() {
        Err(InputError::new("the file holds no game that can go on"))
    } else {
        Ok(openings)
    }
}

fn listed(written: &[Value]) -> Result<Vec<Opening>, InputError> {
    let mut seen = HashSet::new();
    let histories = settings::each(written, |value| {
        let history = play(&settings::read::<Vec<String>>(value)?.join(" "))?;
        if let Some(ending) = history.ending() {
            return Err(InputError::new(format!(
                "the game is already over: {ending}"
            )));
        }
        if !seen.insert(history.position().clone()) {
            return Err(
                InputError::new("an earlier opening leads to the same position")
                    .help("remove one of the two"),
            );
        }
        Ok(history)
    })?;
    let numbered = (1..).zip(&histories);
    Ok((numbered.map(|(number, history)| opening(format!("opening-{number}"), history))).collect())
}

/// A FEN, or moves with or without their numbers.
fn play(text: &str) -> Result<History, InputError> {
    if text.contains('/') {
        return board::parse_fen(text).map(History::starting_at);
    }
    let mut history = History::default();
    for word in text.split([' ', ',', '\n', '\t']) {
        let after_number = word
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .strip_prefix('.');
        let word = after_number.map_or(word, |rest| rest.trim_start_matches('.'));
        if !word.is_empty() {
            let played = notation::resolve(history.position(), word);
            history.push(played.map_err(|illegal| InputError::new(illegal.0))?);
        }
    }
    Ok(history)
}

/// The book in a seeded order. Once it is used up, its lines go on with quiet moves until they
/// reach a new position.
pub fn random(seed: Seed, count: usize) -> Result<Vec<Opening>, InputError> {
    let mut rng = seed.with("openings").rng();
    let mut book = BOOK;
    rng.shuffle(&mut book);
    let book: Vec<History> = book
        .into_iter()
        .take(count)
        .map(play)
        .collect::<Result<_, _>>()?;
    let mut seen = HashSet::new();
    let mut openings = Vec::new();
    for (index, line) in book.iter().cycle().take(count).enumerate() {
        let mut history = line.clone();
        while !seen.insert(Digest::of([board::epd(history.position())])) {
            match quiet_move(history.position(), &mut rng) {
                Some(played) => history.push(played),
                None => history = line.clone(),
            }
        }
        openings.push(opening(format!("opening-{}", index + 1), &history));
    }
    Ok(openings)
}

/// A move of a pawn or a minor piece that takes nothing, gives no check and leaves nothing hanging.
fn quiet_move(position: &Chess, rng: &mut Rng) -> Option<Move> {
    let wins_material = |position: &Chess, capture: Move| {
        let answers = board::after(position, capture).capture_moves();
        let is_answered = answers.iter().any(|answer| answer.to() == capture.to());
        !is_answered || capture.capture().map_or(0, pawns) > pawns(capture.role())
    };
    let mut moves = board::sorted_moves(position);
    rng.shuffle(&mut moves);
    moves.into_iter().find(|played| {
        let next = board::after(position, *played);
        pawns(played.role()) <= 3
            && !played.is_capture()
            && !next.is_check()
            && !(next.capture_moves().into_iter()).any(|capture| wins_material(&next, capture))
    })
}

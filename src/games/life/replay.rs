//! A trial for the viewer: the board's generations, and the scale that it is placed on.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};

use super::pins::Pins;
use super::{Board, Evaluation, Scale, Settings, fast};
use crate::base::{Fault, InputError};
use crate::play::{Drawing, Replay, Step, Tone};
use crate::results::Turn;

pub const DRAWING: Drawing = Drawing {
    scripts: &[
        include_str!("board.js"),
        include_str!("editor.js"),
        include_str!("lab.js"),
    ],
    style: include_str!("board.css"),
};

/// A replay holds the first generations, up to both of these limits.
const MAX_GENERATIONS: usize = 2001;
const MAX_BYTES: usize = 512 << 10;
const BARS: u32 = 40;

/// The board's size, and the scores of random boards with no pins.
pub fn backdrop(settings: &Settings, scale: Option<&Scale>) -> Value {
    json!({
        "rows": settings.rows,
        "cols": settings.cols,
        "max_live": settings.max_live(),
        "histogram": scale.map(histogram),
    })
}

/// The share of random boards in each bar of `width` scores.
fn histogram(scale: &Scale) -> Value {
    let highest = scale.histogram().last().map_or(0, |(score, _)| score);
    let width = highest / BARS + 1;
    let mut shares = vec![0.0; (highest / width) as usize + 1];
    for (score, share) in scale.histogram() {
        shares[(score / width) as usize] += share;
    }
    json!({"width": width, "shares": shares})
}

/// `start` has the pins, if there are any, and the scores of random boards that keep them.
pub fn replay(
    settings: &Settings,
    pins: &Pins,
    scale: Option<&Scale>,
    turns: &[Turn],
) -> Result<Replay, Fault> {
    let step = |turn: &Turn| {
        let judged = Evaluation::deserialize(&turn.judgement).ok();
        let frame = match &turn.played {
            Some(board) => frame(board, judged.as_ref(), settings, scale)
                .map_err(|error| Fault(error.message))?,
            None => Value::Null,
        };
        Ok(Step {
            label: turn.played.as_ref().map(|_| "The board".to_owned()),
            story: judged.as_ref().map(story).unwrap_or_default(),
            tone: Tone::Plain,
            frame,
        })
    };
    Ok(Replay {
        start: if pins.is_empty() {
            Value::Null
        } else {
            json!({"pins": pins.written("", ""), "histogram": scale.map(histogram)})
        },
        steps: turns.iter().map(step).collect::<Result<_, Fault>>()?,
    })
}

/// `generations` is in Base64: whole bytes for each generation, with the first cell in the lowest
/// bit of the first byte.
fn frame(
    board: &str,
    judged: Option<&Evaluation>,
    settings: &Settings,
    scale: Option<&Scale>,
) -> Result<Value, InputError> {
    let board: Board = board.parse()?;
    settings.admit(&board)?;
    let length = settings.cells().div_ceil(8);
    let score = judged.map(|judged| judged.score);
    let count = (score.unwrap_or(0) as usize + 1).min(MAX_GENERATIONS.min(MAX_BYTES / length));
    let (mut bytes, mut populations) = (Vec::new(), Vec::new());
    for generation in fast::generations(&board, settings).take(count) {
        let words = generation.bits().iter();
        bytes.extend(words.flat_map(|word| word.to_le_bytes()).take(length));
        populations.push(generation.live_cells());
    }
    Ok(json!({
        "generations": BASE64_STANDARD.encode(bytes),
        "populations": populations,
        "score": score,
        "repeat_from": judged.and_then(|judged| judged.repeat_from),
        "percentile": scale.zip(score).map(|(scale, score)| scale.percentile(score)),
    }))
}

fn story(judged: &Evaluation) -> String {
    let score = judged.score;
    match (judged.repeat_from, judged.period) {
        (Some(from), Some(1)) => format!("scores {score}: nothing changes after step {from}"),
        (Some(from), Some(period)) => {
            format!("scores {score}: step {score} repeats step {from}, with period {period}")
        }
        _ => format!("scores {score}: nothing repeats within the step limit"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lasting(score: u32) -> Evaluation {
        Evaluation {
            score,
            period: None,
            repeat_from: None,
            live_cells: 0,
        }
    }

    #[test]
    fn generations_are_packed_from_the_lowest_bit() {
        let settings = Settings {
            rows: 3,
            cols: 3,
            topology: crate::games::life::Topology::Bounded,
            ..Settings::default()
        };
        let frame = frame("000/111/000", Some(&lasting(2)), &settings, None).unwrap();
        let bytes = BASE64_STANDARD.decode(frame["generations"].as_str().unwrap());
        assert_eq!(bytes.unwrap(), [0b11_1000, 0, 0b1001_0010, 0, 0b11_1000, 0]);
        assert_eq!(frame["populations"], json!([3, 3, 3]));
    }

    #[test]
    fn the_largest_and_longest_life_is_cut_to_64_generations() {
        let settings = Settings {
            rows: 256,
            cols: 256,
            max_steps: 1_000_000,
            ..Settings::default()
        };
        let board = Board::from_fn(256, 256, |row, col| (row * col) % 7 == 1).to_string();
        let frame = frame(&board, Some(&lasting(1_000_000)), &settings, None).unwrap();
        assert_eq!(frame["populations"].as_array().unwrap().len(), 64);
    }
}

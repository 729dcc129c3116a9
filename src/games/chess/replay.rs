//! A position, puzzle or game for the viewer: each board, the arrows, and the engine's lines.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use shakmaty::{Chess, Move, Position};

use super::board::{self, History};
use super::judgement::ShownLine;
use super::mistakes::illegal;
use super::rules::move_of;
use super::scoring::{self, LOSS_CAP, MISTAKE};
use crate::base::Fault;
use crate::play::{Drawing, Replay, Step, Tone};
use crate::results::Turn;

pub const DRAWING: Drawing = Drawing {
    scripts: &[include_str!("board.js")],
    style: include_str!("board.css"),
};

/// `mate` is the line of one of the `mates`, and is empty for any other case.
pub fn replay(mut position: Chess, mate: &[Move], turns: &[Turn]) -> Result<Replay, Fault> {
    let mut start = frame(&position);
    if !mate.is_empty() {
        let line = History::of_moves(position.clone(), mate);
        start["mate"] = json!(line.numbered_moves().join(" "));
    }
    let step = |turn: &Turn| {
        let played = move_of(turn, &position)?;
        let number = board::move_number(&position);
        let label = played.map(|played| format!("{number} {}", board::san(&position, played)));
        let rejections = turn.attempts.iter().filter_map(|it| it.rejection.as_ref());
        let mut refused =
            Vec::from_iter(rejections.filter_map(|it| illegal::explained(&position, &it.message)));
        refused.dedup();
        if let Some(played) = played {
            position.play_unchecked(played);
        }
        let mut frame = frame(&position);
        frame["move"] = json!(played.map(board::uci));
        findings(&turn.judgement, &mut frame);
        let (story, tone) = story(&turn.judgement, &position);
        let mut story = played.map(|_| story).unwrap_or_default();
        if !refused.is_empty() {
            story = format!("{story} ({})", refused.join("; "))
                .trim_start()
                .to_owned();
        }
        Ok(Step {
            label,
            story,
            tone,
            frame,
        })
    };
    let steps = turns.iter().map(step).collect::<Result<_, Fault>>()?;
    Ok(Replay { start, steps })
}

fn frame(position: &Chess) -> Value {
    let king = position.board().king_of(position.turn());
    let checked = king.filter(|_| position.is_check());
    json!({"fen": board::fen(position), "check": checked.map(|square| square.to_string())})
}

/// Adds the moves that would have been right, and the engine's lines with their scores as text.
fn findings(judgement: &Map<String, Value>, frame: &mut Value) {
    let shown = |line: &Value| {
        let line = ShownLine::deserialize(line).ok()?;
        let moves = if line.pv_san.is_empty() {
            line.pv
        } else {
            line.pv_san
        };
        Some(json!({"move": line.first, "score": scoring::display(line.score), "moves": moves}))
    };
    if let Some(lines) = judgement.get("lines").and_then(Value::as_array) {
        let unlisted = (judgement.get("played"))
            .filter(|played| lines.iter().all(|line| line["move"] != played["move"]));
        frame["lines"] = lines.iter().chain(unlisted).filter_map(shown).collect();
    }
    let best = right_moves(judgement);
    if !best.is_empty() {
        frame["best"] = json!(best);
    }
    if let Some(loss) = judgement.get("loss").and_then(Value::as_i64) {
        frame["loss"] = json!(loss_in_words(loss));
    }
}

/// The case's answer, or else the engine's move; each with its `move` and its `san`.
fn right_moves(judgement: &Map<String, Value>) -> Vec<&Value> {
    match judgement.get("expected").and_then(Value::as_array) {
        Some(expected) => expected.iter().collect(),
        None => Vec::from_iter(judgement.get("best")),
    }
}

/// A lost or missed mate is recorded as a loss of about 100,000, which means nothing to a reader.
fn loss_in_words(loss: i64) -> String {
    if loss >= LOSS_CAP.into() {
        format!("{LOSS_CAP} centipawns or more")
    } else {
        crate::base::text::counted(loss, "centipawn")
    }
}

fn story(judgement: &Map<String, Value>, after: &Chess) -> (String, Tone) {
    let right = right_moves(judgement).into_iter();
    let right: Vec<&str> = right.filter_map(|it| it["san"].as_str()).collect();
    let right = right.join(" or ");
    if let Some(moves_left) = judgement.get("moves_left").and_then(Value::as_u64)
        && !after.is_checkmate()
    {
        return story_of_attack(judgement, moves_left, &right, after);
    }
    let is_correct = judgement.get("correct").and_then(Value::as_bool);
    let loss = judgement.get("loss").and_then(Value::as_i64);
    let is_judged = is_correct.is_some() || loss.is_some();
    match (is_correct, loss) {
        _ if after.is_checkmate() && is_judged => ("is checkmate".to_owned(), Tone::Good),
        _ if after.is_checkmate() => ("is checkmate".to_owned(), Tone::Plain),
        (Some(true), _) => ("is right".to_owned(), Tone::Good),
        (Some(false), _) if right.is_empty() => ("is a move to avoid".to_owned(), Tone::Bad),
        (Some(false), _) => (format!("is wrong; {right} was right"), Tone::Bad),
        (None, Some(0)) => ("is as good as the engine's move".to_owned(), Tone::Good),
        (None, Some(loss)) => (
            format!("loses {}; the engine plays {right}", loss_in_words(loss)),
            if loss < MISTAKE.into() {
                Tone::Plain
            } else {
                Tone::Bad
            },
        ),
        (None, None) => (String::new(), Tone::Plain),
    }
}

/// For a move in one of the `mates` that is not checkmate. `right` is empty if no mate was known.
fn story_of_attack(
    judgement: &Map<String, Value>,
    moves_left: u64,
    right: &str,
    after: &Chess,
) -> (String, Tone) {
    let mate = format!("mate in {moves_left} more");
    let escape = judgement.get("escape").and_then(|it| it["san"].as_str());
    let (story, tone) = match (judgement.get("correct").and_then(Value::as_bool), escape) {
        (Some(true), _) => return (format!("forces {mate}"), Tone::Good),
        (None, _) => (format!("is not known to force {mate}"), Tone::Plain),
        (Some(false), Some(escape)) => (format!("leaves no {mate} after {escape}"), Tone::Bad),
        (Some(false), None) if after.is_stalemate() => ("is stalemate".to_owned(), Tone::Bad),
        (Some(false), None) => ("is not checkmate".to_owned(), Tone::Bad),
    };
    if right.is_empty() {
        return (story, tone);
    }
    (format!("{story}; {right} was right"), tone)
}

//! Episodes as PGN.

use serde_json::Value;
use shakmaty::{Chess, Position};

use super::board;
use super::rules::{recorded_move, start_position};
use super::scoring::{self, MATE};
use crate::base::{Fault, text};
use crate::results::{Color, Episode, Outcome, Run, Turn};

const LINE_WIDTH: usize = 79;
/// PGN allows a tag's value 255 bytes.
const MAX_TAG_BYTES: usize = 240;

/// One game, with the blank line after it. `opponent` is the one in the task's settings.
pub fn game(run: &Run, episode: &Episode, opponent: Option<&Value>) -> Result<String, Fault> {
    let start = start_position(&episode.start)?;
    let is_white = episode.color != Some(Color::Black);
    let result = match (episode.outcome, is_white) {
        _ if opponent.is_none() => "*",
        (Outcome::Draw, _) => "1/2-1/2",
        (Outcome::Win, true) | (Outcome::Loss | Outcome::Forfeit, false) => "1-0",
        _ => "0-1",
    };
    let player = episode.player.clone();
    let of_task = opponent.map_or("?".to_owned(), name);
    let opponent = episode.opponent.clone().unwrap_or(of_task);
    let (white, black) = if is_white {
        (player, opponent)
    } else {
        (opponent, player)
    };
    let date = run.started.get(..10).unwrap_or("????-??-??");
    let mut tags = vec![
        ("Event", format!("{}: {}", run.suite.name, episode.task)),
        ("Site", "evalrun".to_owned()),
        ("Date", date.replace('-', ".")),
        ("Round", episode.round.to_string()),
        ("White", white),
        ("Black", black),
        ("Result", result.to_owned()),
        ("Case", episode.case.clone()),
        ("Ending", episode.ending.clone()),
        ("Termination", termination(episode).to_owned()),
    ];
    tags.extend(episode.prompt.clone().map(|prompt| ("Prompt", prompt)));
    if board::fen(&start) != board::fen(&Chess::default()) {
        tags.extend([("SetUp", "1".to_owned()), ("FEN", board::fen(&start))]);
    }
    let mut pgn = String::new();
    for (name, value) in tags {
        pgn += &format!("[{name} \"{}\"]\n", tag_value(&value));
    }
    let mut words = movetext(start, &episode.turns)?;
    words.push(result.to_owned());
    Ok(format!("{pgn}\n{}\n\n", wrapped(&words)))
}

fn name(opponent: &Value) -> String {
    let name = [opponent, &opponent["model"], &opponent["name"]]
        .into_iter()
        .find_map(Value::as_str);
    let name = name.unwrap_or("?");
    match opponent["options"]["UCI_Elo"].as_u64() {
        Some(elo) => format!("{name} (Elo {elo})"),
        None => name.to_owned(),
    }
}

fn termination(episode: &Episode) -> &'static str {
    match episode.ending.as_str() {
        "forfeit" | "opponent_forfeit" => "rules infraction",
        "clock" => "time forfeit",
        "move_cap" => "adjudication",
        _ if episode.outcome == Outcome::Answered => "unterminated",
        _ => "normal",
    }
}

fn tag_value(text: &str) -> String {
    let mut value = String::new();
    for c in text::one_line(text).chars() {
        if value.len() >= MAX_TAG_BYTES {
            break;
        }
        if c == '"' || c == '\\' {
            value.push('\\');
        }
        value.push(c);
    }
    value
}

/// A judged move is followed by its score, from White's side, as Lichess reads it.
fn movetext(mut position: Chess, turns: &[Turn]) -> Result<Vec<String>, Fault> {
    let mut words = Vec::new();
    let mut needs_number = true;
    for turn in turns {
        let Some(uci) = &turn.played else { break };
        let played = recorded_move(&position, uci)?;
        if position.turn().is_white() || needs_number {
            words.push(board::move_number(&position));
        }
        words.push(board::san(&position, played));
        let sign = position.turn().fold_wb(1, -1);
        position.play_unchecked(played);
        let score = (turn.judgement.get("played"))
            .and_then(|line| line["score"].as_i64())
            .map(|score| score.clamp((-MATE).into(), MATE.into()) as i32)
            .filter(|_| !position.is_checkmate());
        needs_number = score.is_some();
        words.extend(score.map(|score| {
            // The move is made, so the mover's mate is one move nearer.
            let score = score + i32::from(scoring::mate_in(score).is_some_and(|moves| moves > 1));
            let shown = scoring::display(sign * score);
            format!("{{[%eval {}]}}", shown.trim_start_matches('+'))
        }));
    }
    Ok(words)
}

fn wrapped(words: &[String]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= LINE_WIDTH => *line += &format!(" {word}"),
            _ => lines.push(word.clone()),
        }
    }
    lines.join("\n")
}

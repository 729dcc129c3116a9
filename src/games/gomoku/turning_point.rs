//! The move at which a game was lost, as far as `master` can see. It is an estimate: the search
//! proves the losses that it finds, but not that any other move would have held.

use serde_json::{Value, json};

use super::engine;
use super::judge::{Answer, Judgement};
use super::point::Point;
use super::state::{Variant, mover_of};
use crate::play::CONCESSIONS;
use crate::results::{By, Color, Episode, Outcome};

/// For `master`'s move in one position, and again for the test of that move.
const NODES: u64 = 10_000;

/// The last of the loser's turns in which `master` has another move and finds no forced loss after
/// it, or else the first turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TurningPoint {
    /// What `master` plays there; `None` when it finds nothing better anywhere in the game.
    better: Option<Point>,
}

/// Marks the turning point of a lost match. `judgements` has one for each turn.
pub fn mark(episode: &Episode, variant: Variant, moves: &[Point], judgements: &mut [Judgement]) {
    let Some(loser) = loser_of(episode) else {
        return;
    };
    let opening = episode.turns_by(By::Opening).count();
    let turns = opening..judgements.len();
    let mut own_turns = turns.filter(|ply| mover_of(*ply) == loser).rev().peekable();
    let is_sound = |ply: usize| {
        let board = variant.board_after(&moves[..ply.min(moves.len())]);
        let played = moves.get(ply);
        played.is_some_and(|&point| !engine::loses(&board, point, loser, NODES))
    };
    let spares_sound_moves = episode.judge_version >= 2;
    let is_conceded = CONCESSIONS.contains(&episode.ending.as_str());
    if spares_sound_moves && is_conceded && own_turns.peek().is_none_or(|last| is_sound(*last)) {
        return;
    }
    let mut found = None;
    for ply in own_turns {
        let was_right = judgements[ply].critical == Some(Answer::Right);
        if spares_sound_moves && was_right && is_sound(ply) {
            continue;
        }
        let board = variant.board_after(&moves[..ply.min(moves.len())]);
        let better = engine::choose(&board, loser, NODES).filter(|best| {
            Some(best) != moves.get(ply) && !engine::loses(&board, *best, loser, NODES)
        });
        found = Some((ply, TurningPoint { better }));
        if better.is_some() {
            break;
        }
    }
    if let Some((ply, turning_point)) = found {
        judgements[ply].turning_point = Some(turning_point);
    }
}

/// The side that lost, unless it is a built-in opponent.
fn loser_of(episode: &Episode) -> Option<Color> {
    let faced_a_model = episode.attempts_by(By::Opponent).next().is_some();
    match episode.outcome {
        Outcome::Loss | Outcome::Forfeit => episode.color,
        Outcome::Win if faced_a_model && episode.judge_version >= 2 => {
            episode.color.map(Color::other)
        }
        _ => None,
    }
}

impl TurningPoint {
    pub fn recorded(self, variant: Variant) -> Value {
        let better = self.better.map(|point| variant.write(point));
        json!({"estimate": true, "by": "master", "better": better})
    }
}

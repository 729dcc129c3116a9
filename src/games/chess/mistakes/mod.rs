//! Finds the move that cost an episode its points, from the judged record and the board.

mod choice;
pub mod illegal;
mod material;
#[cfg(test)]
mod tests;

use serde_json::Value;
use shakmaty::{Chess, Move, Position};

use self::choice::{Choice, Evidence};
use self::material::{mating_move, reply_that_wins_a_piece};
use super::rules::move_of;
use super::{board, greedy};
use crate::play::{Forfeit, MistakeKind};
use crate::results::{By, Episode, Feedback, Outcome, Turn};

const MISSED_MATE: MistakeKind = MistakeKind::new("missed_mate", "a forced mate was let go");
const ALLOWED_MATE: MistakeKind =
    MistakeKind::new("allowed_mate", "the move gave the other side a forced mate");
const HANGING_PIECE: MistakeKind =
    MistakeKind::new("hanging_piece", "a piece was left to be taken");
const LOSING_CAPTURE: MistakeKind =
    MistakeKind::new("losing_capture", "a capture lost more than it took");
const MISSED_CAPTURE: MistakeKind = MistakeKind::new(
    "missed_capture",
    "a capture that wins material was not played",
);
const WEAKER_MOVE: MistakeKind = MistakeKind::new(
    "weaker_move",
    "another move was better, for a deeper reason",
);

pub const KINDS: [MistakeKind; 6] = [
    MISSED_MATE,
    ALLOWED_MATE,
    HANGING_PIECE,
    LOSING_CAPTURE,
    MISSED_CAPTURE,
    WEAKER_MOVE,
];

/// `None` where no move can be blamed, and for a record that makes no sense.
pub fn find(episode: &Episode) -> Option<Feedback> {
    let decisions = decisions(episode)?;
    let last = decisions.last()?;
    if episode.details.contains_key("within") {
        in_a_mate(&decisions)
    } else if last.field("correct").is_boolean() {
        against_the_answer(episode, last)
    } else if last.field("best").is_object() {
        by_the_engine(&decisions)
    } else {
        by_the_board(&decisions, episode.outcome)
    }
}

pub fn explain_forfeit(episode: &Episode, forfeit: &mut Forfeit) {
    let Some(last) = decisions(episode).and_then(|mut all| all.pop()) else {
        return;
    };
    if let Some(cause) = illegal::explained(&last.position, &forfeit.cause) {
        forfeit.cause = cause;
    }
    let better = last.expected().or_else(|| last.engine_move());
    forfeit.better = better.map(|better| board::san(&last.position, better));
}

/// One turn of the player.
struct Decision<'a> {
    /// The turn's place in the episode.
    ply: usize,
    turn: &'a Turn,
    position: Chess,
    played: Option<Move>,
    /// Whether the player had other turns, from which a move number must tell this one.
    is_numbered: bool,
}

fn decisions(episode: &Episode) -> Option<Vec<Decision<'_>>> {
    let mut position = board::parse_fen(&episode.start).ok()?;
    let is_numbered = episode.turns_by(By::Player).count() > 1;
    let mut decisions = Vec::new();
    for (ply, turn) in episode.turns.iter().enumerate() {
        let played = move_of(turn, &position).ok()?;
        if turn.by == By::Player {
            decisions.push(Decision {
                ply,
                turn,
                position: position.clone(),
                played,
                is_numbered,
            });
        }
        if let Some(played) = played {
            position.play_unchecked(played);
        }
    }
    Some(decisions)
}

impl Decision<'_> {
    fn field(&self, key: &str) -> &Value {
        self.turn.judgement.get(key).unwrap_or(&Value::Null)
    }

    fn expected(&self) -> Option<Move> {
        board::legal(&self.position, self.field("expected")[0]["move"].as_str()?)
    }

    fn engine_move(&self) -> Option<Move> {
        board::legal(&self.position, self.field("best")["move"].as_str()?)
    }

    fn label(&self) -> Option<String> {
        let san = board::san(&self.position, self.played?);
        if self.is_numbered {
            return Some(format!("{}{san}", board::move_number(&self.position)));
        }
        Some(san)
    }

    fn beside(&self, better: Move, evidence: Evidence) -> Option<Feedback> {
        let choice = Choice {
            position: &self.position,
            label: self.label()?,
            played: self.played?,
            better,
            evidence,
        };
        Some(choice.feedback())
    }
}

/// In the set `mates`, the blame falls on the last move before which a mate in time was known.
fn in_a_mate(decisions: &[Decision<'_>]) -> Option<Feedback> {
    let decision = decisions.iter().rfind(|it| it.expected().is_some())?;
    let label = decision.label()?;
    let better = board::san(&decision.position, decision.expected()?);
    let moves = decision.field("moves_left").as_u64()?.saturating_add(1);
    let escape = decision.field("escape")["san"].as_str();
    let escape = escape.map_or(String::new(), |san| format!(", since {san} then escapes"));
    let verb = if moves == 1 { "gives" } else { "forces" };
    let text = if decision.field("correct").is_null() {
        format!("{label} leaves the known mate in {moves}, and none followed. {better} forces it.")
    } else {
        format!("{label} misses a mate in {moves}{escape}. {better} {verb} it.")
    };
    Some(MISSED_MATE.told(text))
}

/// A puzzle or an EPD position ends with its first wrong move.
fn against_the_answer(episode: &Episode, last: &Decision<'_>) -> Option<Feedback> {
    let Some(better) = last.expected() else {
        return Some(WEAKER_MOVE.told(format!("{} is a move to avoid.", last.label()?)));
    };
    let mut end = board::after(&last.position, better);
    let mut plies = 1;
    let solution = episode.details.get("solution").and_then(Value::as_array);
    let behind = (last.ply + 1).saturating_sub(episode.turns_by(By::Opening).count());
    for uci in solution.into_iter().flatten().skip(behind) {
        end.play_unchecked(board::legal(&end, uci.as_str()?)?);
        plies += 1;
    }
    let mate_in = (plies % 2 == 1 && end.is_checkmate()).then_some(plies / 2 + 1);
    last.beside(better, Evidence::Answer { mate_in })
}

/// The move that gave away most of the chance to win or, of equals, the most centipawns.
fn by_the_engine(decisions: &[Decision<'_>]) -> Option<Feedback> {
    let figure = |it: &Decision<'_>, key: &str| it.field(key).as_f64().unwrap_or_default();
    let worst = (decisions.iter())
        .filter(|it| it.played.is_some() && figure(it, "loss") > 0.0)
        .min_by(|a, b| {
            let by_accuracy = figure(a, "accuracy").total_cmp(&figure(b, "accuracy"));
            by_accuracy.then(figure(b, "loss").total_cmp(&figure(a, "loss")))
        })?;
    let score = |key: &str| i32::try_from(worst.field(key)["score"].as_i64()?).ok();
    let after = board::after(&worst.position, worst.played?);
    let reply = worst.field("played")["pv"][1].as_str();
    let evidence = Evidence::Scores {
        better: score("best").filter(|it| *it != i32::MIN)?,
        played: score("played").filter(|it| *it != i32::MIN)?,
        reply: reply.and_then(|uci| board::legal(&after, uci)),
    };
    worst.beside(worst.engine_move()?, evidence)
}

/// In a match with no engine: a mate in one that was missed, or else the first move that needlessly
/// allowed one or lost a piece.
fn by_the_board(decisions: &[Decision<'_>], outcome: Outcome) -> Option<Feedback> {
    let missed_mate = |it: &Decision<'_>| it.beside(mating_move(&it.position)?, Evidence::Board);
    let blunder = |it: &Decision<'_>| {
        let position = &it.position;
        let allows_mate = |played| mating_move(&board::after(position, played)).is_some();
        let loses_piece = |played| reply_that_wins_a_piece(position, played).is_some();
        // A mate that was not taken cost nothing.
        let is_mated = outcome == Outcome::Loss && allows_mate(it.played?);
        if !is_mated && !loses_piece(it.played?) {
            return None;
        }
        let mut moves =
            (greedy::best_moves(position).into_iter()).chain(board::sorted_moves(position));
        let better = moves.find(|other| !allows_mate(*other) && !loses_piece(*other))?;
        it.beside(better, Evidence::Board)
    };
    (decisions.iter().find_map(missed_mate)).or_else(|| decisions.iter().find_map(blunder))
}

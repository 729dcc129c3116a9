//! What was wrong with one move, given a better one.

use shakmaty::{Chess, Move, Position};

use super::material::{mating_move, reply_that_wins_a_piece, wins};
use super::{
    ALLOWED_MATE, HANGING_PIECE, LOSING_CAPTURE, MISSED_CAPTURE, MISSED_MATE, WEAKER_MOVE,
};
use crate::games::chess::scoring::{self, MISTAKE, mate_in};
use crate::games::chess::{board, notation};
use crate::results::Feedback;

/// How the better move is known to be better.
#[derive(Clone, Copy)]
pub enum Evidence {
    /// An engine scored both moves. `reply` is its answer to the played one, if that was recorded.
    Scores {
        better: i32,
        played: i32,
        reply: Option<Move>,
    },
    /// It is the case's answer, which may mate in so many moves.
    Answer { mate_in: Option<i32> },
    /// It mates at once, or avoids the mate or the loss that the played move allows.
    Board,
}

pub struct Choice<'a> {
    pub position: &'a Chess,
    /// The played move as the feedback names it.
    pub label: String,
    pub played: Move,
    pub better: Move,
    pub evidence: Evidence,
}

impl Choice<'_> {
    /// The gravest mistake that can be proved.
    pub fn feedback(&self) -> Feedback {
        (self.missed_mate())
            .or_else(|| self.allowed_mate())
            .or_else(|| self.lost_piece())
            .or_else(|| self.missed_capture())
            .unwrap_or_else(|| self.weaker_move())
    }

    fn missed_mate(&self) -> Option<Feedback> {
        let mating = |score| mate_in(score).filter(|moves| *moves > 0);
        let moves = match self.evidence {
            Evidence::Scores { played, .. } if mating(played).is_some() => return None,
            Evidence::Scores { better, .. } => mating(better)?,
            Evidence::Answer { mate_in } => mate_in?,
            Evidence::Board => (self.after(self.better).is_checkmate()).then_some(1)?,
        };
        let (label, better) = (&self.label, self.better_san());
        let verb = if moves == 1 { "gives" } else { "forces" };
        let text = format!("{label} misses a mate in {moves}. {better} {verb} it.");
        Some(MISSED_MATE.told(text))
    }

    fn allowed_mate(&self) -> Option<Feedback> {
        let after = self.after(self.played);
        let mated = |score| mate_in(score).filter(|moves| *moves < 0).map(i32::abs);
        let (moves, reply) = match self.evidence {
            Evidence::Scores { better, .. } if mated(better).is_some() => return None,
            Evidence::Scores { played, reply, .. } => {
                let moves = mated(played)?;
                mating_move(&after).map_or((moves, reply), |mate| (1, Some(mate)))
            }
            Evidence::Answer { .. } | Evidence::Board => {
                let mate = mating_move(&after)?;
                if mating_move(&self.after(self.better)).is_some() {
                    return None;
                }
                (1, Some(mate))
            }
        };
        let by = reply.map_or(String::new(), |it| {
            format!(" by {}", board::san(&after, it))
        });
        let (label, advice) = (&self.label, self.advice());
        Some(ALLOWED_MATE.told(format!("{label} allows a mate in {moves}{by}. {advice}")))
    }

    fn lost_piece(&self) -> Option<Feedback> {
        if !self.is_costly() {
            return None;
        }
        let reply = reply_that_wins_a_piece(self.position, self.played)?;
        let square = reply.to();
        // A piece that the better move gives up too is not what the move lost.
        if reply_that_wins_a_piece(self.position, self.better).is_some_and(|it| it.to() == square) {
            return None;
        }
        let (label, advice) = (&self.label, self.advice());
        let lost = notation::name(reply.capture()?);
        let reply = board::san(&self.after(self.played), reply);
        Some(
            match self.played.capture().filter(|_| self.played.to() == square) {
                Some(taken) => LOSING_CAPTURE.told(format!(
                    "{label} takes a {} but loses the {lost} to {reply}. {advice}",
                    notation::name(taken)
                )),
                None => HANGING_PIECE.told(format!(
                    "{label} leaves the {lost} on {square} hanging to {reply}. {advice}"
                )),
            },
        )
    }

    fn missed_capture(&self) -> Option<Feedback> {
        let taken = notation::name(self.better.capture()?);
        let square = self.better.to();
        let takes_it_too = self.played.is_capture() && self.played.to() == square;
        if takes_it_too || !self.is_costly() || !wins(self.position, self.better, 1) {
            return None;
        }
        let (label, better) = (&self.label, self.better_san());
        Some(MISSED_CAPTURE.told(format!(
            "{label} misses a capture that wins material. {better} takes the {taken}."
        )))
    }

    fn weaker_move(&self) -> Feedback {
        let fault = match self.evidence {
            _ if self.after(self.played).is_stalemate() => "is stalemate".to_owned(),
            Evidence::Scores { better, played, .. } => match mate_in(played) {
                Some(1..) => "mates later than it could".to_owned(),
                Some(_) => "is mated sooner than it need be".to_owned(),
                None => {
                    let pawns = f64::from(scoring::loss(better, played)) / 100.0;
                    format!("gives away {pawns:.2} pawns by the engine's score")
                }
            },
            Evidence::Answer { .. } | Evidence::Board => "is not the answer".to_owned(),
        };
        WEAKER_MOVE.told(format!("{} {fault}. {}", self.label, self.advice()))
    }

    /// Material is blamed only where the engine, if there was one, saw a real loss.
    fn is_costly(&self) -> bool {
        match self.evidence {
            Evidence::Scores { better, played, .. } => scoring::loss(better, played) >= MISTAKE,
            Evidence::Answer { .. } | Evidence::Board => true,
        }
    }

    fn advice(&self) -> String {
        let verdict = match self.evidence {
            Evidence::Scores { .. } => "was better",
            Evidence::Answer { .. } => "was right",
            Evidence::Board => "avoids that",
        };
        format!("{} {verdict}.", self.better_san())
    }

    fn better_san(&self) -> String {
        board::san(self.position, self.better)
    }

    fn after(&self, played: Move) -> Chess {
        board::after(self.position, played)
    }
}

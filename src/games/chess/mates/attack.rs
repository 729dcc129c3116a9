//! The judge of a mate. Any move counts that still mates in time against the longest defence.

use shakmaty::{Chess, Move, Position};

use super::defence;
use super::prover::{Finding, Prover};
use crate::games::chess::board;

/// The nodes to weigh one defence to a move that leaves the known line.
const NODES: u32 = 300_000;
/// With so few moves left, a proof takes less time than handing it to another thread would.
const QUICK_MOVES: u8 = 3;

/// What is known after the player's latest move.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Mated,
    /// Mate in time is certain.
    Winning,
    /// The proof ran out of nodes, so the player plays on.
    Undecided,
    /// No mate in time is left.
    Lost,
}

/// A player's try at a mate, as far as it has come. It follows from the moves alone.
#[derive(Debug, Clone)]
pub struct Attack {
    moves_left: u8,
    /// The next moves of both sides, as far as they are known. They hold the reply to any move of
    /// the player that has one.
    ahead: Vec<Move>,
    verdict: Verdict,
}

impl Attack {
    /// `line` is a proved mate, from the player's first move to its last.
    pub fn new(line: Vec<Move>) -> Self {
        Self {
            moves_left: line.len().div_ceil(2) as u8,
            ahead: line,
            verdict: Verdict::Winning,
        }
    }

    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Whether the player still mates in time; `None` if that is undecided.
    pub fn is_winning(&self) -> Option<bool> {
        (self.verdict != Verdict::Undecided).then_some(self.verdict != Verdict::Lost)
    }

    pub fn moves_left(&self) -> u8 {
        self.moves_left
    }

    /// The longest defence, or on the player's turn a move that is known to mate in time.
    pub fn next_move(&self) -> Option<Move> {
        self.ahead.first().copied()
    }

    /// Whether [`Self::after_attack`] may take long.
    pub fn needs_search(&self, played: Move) -> bool {
        self.moves_left > QUICK_MOVES && !self.knows_reply_to(played)
    }

    fn knows_reply_to(&self, played: Move) -> bool {
        self.next_move() == Some(played) && self.ahead.len() > 1
    }

    /// The attack after the player's move in `position`.
    pub fn after_attack(&self, position: &Chess, played: Move) -> Self {
        let moves_left = self.moves_left.saturating_sub(1);
        let (verdict, ahead) = if self.knows_reply_to(played) {
            (Verdict::Winning, self.ahead[1..].to_vec())
        } else {
            search(&board::after(position, played), moves_left)
        };
        Self {
            moves_left,
            ahead,
            verdict,
        }
    }

    /// The attack after the defender's move.
    pub fn after_defence(&self, played: Move) -> Self {
        let ahead = self.ahead.strip_prefix(&[played]).unwrap_or_default();
        Self {
            ahead: ahead.to_vec(),
            ..*self
        }
    }
}

/// The verdict on a position with the defender to move, and the moves that are known to follow.
fn search(position: &Chess, moves_left: u8) -> (Verdict, Vec<Move>) {
    if position.is_checkmate() {
        return (Verdict::Mated, Vec::new());
    }
    let Some(defence) = defence::longest(&mut Prover::default(), position, moves_left, NODES)
    else {
        return (Verdict::Lost, Vec::new());
    };
    match defence.then {
        Finding::Mate(mate) => (Verdict::Winning, vec![defence.reply, mate.first]),
        Finding::Unknown => (Verdict::Undecided, vec![defence.reply]),
        Finding::NoMate => (Verdict::Lost, vec![defence.reply]),
    }
}

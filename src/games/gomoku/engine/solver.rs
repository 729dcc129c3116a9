//! Whether five can be made within a number of moves. Unlike the prover's search, this one can also
//! prove that it cannot.

use std::collections::HashMap;

use super::profile::Threat;
use super::prover::{Proof, Prover, Scope};
use crate::games::gomoku::board::Board;
use crate::games::gomoku::point::Point;
use crate::results::Color;

/// Which of the attacker's moves are tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Attacks {
    /// Fours, and the threes that threaten a win by fours. Nearly every forced win is made of these.
    Threats,
    /// Quiet moves too. That no win is found is then a proof.
    All,
}

/// A position's hash, the attacker, its moves and their kind.
type Question = (u64, Color, u32, Attacks);

pub struct Solver {
    pub prover: Prover,
    answers: HashMap<Question, Option<Point>>,
}

impl Solver {
    pub fn new(board: &Board, nodes: u64) -> Self {
        Self {
            prover: Prover::new(board, nodes),
            answers: HashMap::new(),
        }
    }

    /// The length and the first move of the quickest win by threats, if one takes at most `most`.
    pub fn quickest_win(&mut self, attacker: Color, most: u32) -> Proof<Option<(u32, Point)>> {
        for moves in 1..=most {
            if let Some(point) = self.winning_move(attacker, moves, Attacks::Threats)? {
                return Ok(Some((moves, point)));
            }
        }
        Ok(None)
    }

    /// A move with which `attacker` makes five within `moves`, against every defence.
    pub fn winning_move(
        &mut self,
        attacker: Color,
        moves: u32,
        attacks: Attacks,
    ) -> Proof<Option<Point>> {
        let by_fours = Scope::FOURS.within(moves);
        if let Some(win) = self.prover.win_by_fours(attacker, by_fours)? {
            return Ok(win.moves.first().copied());
        }
        if moves < 3 {
            return Ok(None);
        }
        let question = (self.prover.position.hash(), attacker, moves, attacks);
        if let Some(&answer) = self.answers.get(&question) {
            return Ok(answer);
        }
        let mut answer = None;
        for point in self.candidates(attacker, moves, attacks) {
            let is_lost = |next: &mut Self| next.is_lost(attacker.other(), moves - 1, attacks);
            if self.prover.position.allows(point, attacker)
                && self.after(point, attacker, is_lost)?
            {
                answer = Some(point);
                break;
            }
        }
        self.answers.insert(question, answer);
        Ok(answer)
    }

    /// The most promising legal move of `defender` after which no win within `moves` is proved.
    /// When the nodes run out, that is the move in hand.
    pub fn holding_move(&mut self, defender: Color, moves: u32, attacks: Attacks) -> Option<Point> {
        let forced = self.prover.replies(defender, Scope::FOURS.within(moves));
        let everywhere = self.prover.position.board().empty_points();
        let replies = forced.ok().flatten().unwrap_or(everywhere);
        let replies = self.prover.position.ranked(replies, defender, usize::MAX);
        replies.into_iter().find(|&point| {
            self.prover.position.allows(point, defender)
                && self.loses(point, defender, moves, attacks) != Ok(true)
        })
    }

    /// Whether `defender` loses within `moves` of the other side after a legal move.
    pub fn loses(
        &mut self,
        point: Point,
        defender: Color,
        moves: u32,
        attacks: Attacks,
    ) -> Proof<bool> {
        if self.prover.position.threat(point, defender) == Threat::Five {
            return Ok(false);
        }
        let wins = |next: &mut Self| next.winning_move(defender.other(), moves, attacks);
        Ok(self.after(point, defender, wins)?.is_some())
    }

    /// Whether `defender`, who is to move, loses within `moves` whatever it plays.
    pub fn is_lost(&mut self, defender: Color, moves: u32, attacks: Attacks) -> Proof<bool> {
        let replies = match self.prover.replies(defender, Scope::FOURS.within(moves))? {
            Some(replies) => replies,
            // Every win in two moves is a win by fours, so none is threatened.
            None if attacks == Attacks::Threats || moves <= 2 => return Ok(false),
            None => self.prover.position.board().empty_points(),
        };
        for point in self.prover.position.ranked(replies, defender, usize::MAX) {
            if self.prover.position.allows(point, defender)
                && !self.loses(point, defender, moves, attacks)?
            {
                return Ok(false);
            }
        }
        // With no legal move the game is drawn.
        Ok(self.prover.position.board().can_move(defender))
    }

    fn candidates(&self, attacker: Color, moves: u32, attacks: Attacks) -> Vec<Point> {
        let position = &self.prover.position;
        let has_fouls = position.board().rules().has_fouls(Color::Black);
        // A win in three begins with a three or a four, unless a quiet move makes or lifts a foul.
        let may_be_quiet = attacks == Attacks::All && (moves > 3 || has_fouls);
        let points = if may_be_quiet && position.five(attacker.other()).is_none() {
            position.board().empty_points()
        } else {
            position.attacks(attacker, Threat::ClosedThree)
        };
        position.ranked(points, attacker, usize::MAX)
    }

    /// Runs `search` with one more stone on the board.
    fn after<T>(
        &mut self,
        point: Point,
        color: Color,
        search: impl FnOnce(&mut Self) -> Proof<T>,
    ) -> Proof<T> {
        self.prover.enter(point, color)?;
        let found = search(self);
        self.prover.position.take_back(point, color);
        found
    }
}

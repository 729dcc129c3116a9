//! Threat search: proofs of wins by continuous fours, and by threes.
//!
//! A win that it finds holds against every defence. That it finds none is a proof only for wins
//! by fours, and only when the search is [`Breadth::Full`].

use super::position::{Position, scramble};
use super::profile::Threat;
use crate::games::gomoku::board::Board;
use crate::games::gomoku::point::{Point, PointSet};
use crate::results::Color;

const MEMORY: usize = 1 << 12;
/// Wins this short are looked for first, since a search with no limit can lose its way.
const SHORT_WIN: u32 = 5;
const NARROW_ATTACKS: usize = 6;

/// A search that ran out of nodes has proved nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OutOfNodes;

pub type Proof<T> = Result<T, OutOfNodes>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Breadth {
    /// Every three and every four is tried.
    Full,
    /// Only the best threes, and the fours that follow on from the one before. It is much quicker.
    Narrow,
}

/// Which wins a search looks for.
#[derive(Debug, Clone, Copy)]
pub struct Scope {
    /// The attacker's moves, the five included; `None` for any number.
    pub moves: Option<u32>,
    /// How many of them may come before the closing series of fours.
    pub threes: u32,
    pub breadth: Breadth,
}

impl Scope {
    /// Every win by continuous fours.
    pub const FOURS: Self = Self {
        moves: None,
        threes: 0,
        breadth: Breadth::Full,
    };

    /// The likely wins with up to that many threes.
    pub fn narrow(threes: u32) -> Self {
        Self {
            moves: None,
            threes,
            breadth: Breadth::Narrow,
        }
    }

    pub fn within(self, moves: u32) -> Self {
        let moves = Some(moves);
        Self { moves, ..self }
    }

    fn allows(self, moves: u32) -> bool {
        self.moves.is_none_or(|most| most >= moves)
    }

    fn after_move(self) -> Self {
        let moves = self.moves.map(|moves| moves.saturating_sub(1));
        Self { moves, ..self }
    }
}

/// A win by continuous fours.
#[derive(Debug, Clone, Default)]
pub struct Win {
    /// The attacker's moves, up to the five.
    pub moves: Vec<Point>,
    /// An extra defending stone anywhere else leaves the win as it is.
    zone: PointSet,
}

/// The kinds of result that are remembered.
#[derive(Clone, Copy)]
enum Fact {
    NoWinByFours,
    NoWin,
    Lost,
}

pub struct Prover {
    pub position: Position,
    /// The nodes that are left.
    pub nodes: u64,
    memory: Vec<u64>,
}

impl Prover {
    pub fn new(board: &Board, nodes: u64) -> Self {
        Self {
            position: Position::new(board),
            nodes,
            memory: vec![0; MEMORY],
        }
    }

    /// Runs `search` with at most `nodes` of those that are left.
    pub fn spending<T>(&mut self, nodes: u64, search: impl FnOnce(&mut Self) -> T) -> T {
        let kept = self.nodes.saturating_sub(nodes);
        self.nodes -= kept;
        let found = search(self);
        self.nodes += kept;
        found
    }

    /// Places a stone, at the cost of one node.
    pub fn enter(&mut self, point: Point, color: Color) -> Proof<()> {
        self.nodes = self.nodes.checked_sub(1).ok_or(OutOfNodes)?;
        self.position.place(point, color);
        Ok(())
    }

    /// Runs `search` with one more stone on the board.
    pub fn after<T>(
        &mut self,
        point: Point,
        color: Color,
        search: impl FnOnce(&mut Self) -> Proof<T>,
    ) -> Proof<T> {
        self.enter(point, color)?;
        let found = search(self);
        self.position.take_back(point, color);
        found
    }

    /// A win by fours for `attacker`, who is to move.
    pub fn win_by_fours(&mut self, attacker: Color, scope: Scope) -> Proof<Option<Win>> {
        self.fours(attacker, Scope { threes: 0, ..scope }, None)
    }

    /// The shortest win by fours, if one takes at most `moves`.
    pub fn shortest_win_within(&mut self, attacker: Color, moves: u32) -> Proof<Option<Win>> {
        for moves in 1..=moves {
            if let Some(win) = self.win_by_fours(attacker, Scope::FOURS.within(moves))? {
                return Ok(Some(win));
            }
        }
        Ok(None)
    }

    /// The shortest win by fours, or any that was found before the nodes ran out.
    pub fn shortest_win(&mut self, attacker: Color) -> Proof<Option<Win>> {
        if let Some(win) = self.shortest_win_within(attacker, SHORT_WIN)? {
            return Ok(Some(win));
        }
        Ok(self.win_by_fours(attacker, Scope::FOURS)?.map(|any| {
            let shorter = self.shortest_win_within(attacker, any.moves.len() as u32 - 1);
            shorter.ok().flatten().unwrap_or(any)
        }))
    }

    /// The first move of a win for `attacker`, who is to move.
    pub fn winning_move(&mut self, attacker: Color, scope: Scope) -> Proof<Option<Point>> {
        if let Some(win) = self.win_by_fours(attacker, scope)? {
            return Ok(win.moves.first().copied());
        }
        let key = self.key(Fact::NoWin, attacker, scope);
        if scope.threes == 0 || !scope.allows(3) || self.knows(key) {
            return Ok(None);
        }
        let rest = Scope {
            threes: scope.threes - 1,
            ..scope.after_move()
        };
        let (weakest, most) = match scope.breadth {
            Breadth::Full => (Threat::ClosedThree, usize::MAX),
            Breadth::Narrow => (Threat::Pair, NARROW_ATTACKS),
        };
        let attacks = self.position.attacks(attacker, weakest);
        for point in self.position.ranked(attacks, attacker, most) {
            if self.position.allows(point, attacker)
                && self.after(point, attacker, |next| next.is_lost(attacker.other(), rest))?
            {
                return Ok(Some(point));
            }
        }
        self.remember(key);
        Ok(None)
    }

    /// The only empty points at which `defender`, who is to move, may be saved; `None` when
    /// nothing is threatened.
    pub fn replies(&mut self, defender: Color, scope: Scope) -> Proof<Option<PointSet>> {
        for color in [defender, defender.other()] {
            if self.position.count(color, Threat::Five) > 0 {
                return Ok(Some(self.position.points(color, Threat::Five)));
            }
        }
        Ok(self.win_by_fours(defender.other(), scope)?.map(|mut win| {
            let fours = self.position.points_from(defender, Threat::Four);
            win.zone.add(&fours);
            win.zone
        }))
    }

    /// A move with which `defender` does not lose.
    pub fn escape(&mut self, defender: Color, scope: Scope) -> Proof<Option<Point>> {
        let replies = self.replies(defender, scope)?;
        let everywhere = || self.position.board().empty_points();
        self.escape_among(replies.unwrap_or_else(everywhere), defender, scope)
    }

    /// Whether `defender`, who is to move, loses whatever it plays.
    pub fn is_lost(&mut self, defender: Color, scope: Scope) -> Proof<bool> {
        let key = self.key(Fact::Lost, defender, scope);
        if self.knows(key) {
            return Ok(true);
        }
        if !scope.allows(1) || !self.position.board().can_move(defender) {
            return Ok(false);
        }
        let escape = match (scope.breadth, self.replies(defender, scope)?) {
            (_, Some(replies)) => self.escape_among(replies, defender, scope)?,
            (Breadth::Full, None) => self.escape(defender, scope)?,
            (Breadth::Narrow, None) => return Ok(false),
        };
        if escape.is_none() {
            self.remember(key);
        }
        Ok(escape.is_none())
    }

    /// Whether `defender` loses after a legal move. A four that only puts the loss off loses too.
    pub fn loses(&mut self, point: Point, defender: Color, scope: Scope) -> Proof<bool> {
        let attacker = defender.other();
        if self.position.threat(point, defender) == Threat::Five {
            return Ok(false);
        }
        self.after(point, defender, |next| {
            let position = &next.position;
            match position.five(defender) {
                Some(block) if position.count(attacker, Threat::Five) == 0 => {
                    let can_block = position.count(defender, Threat::Five) == 1
                        && position.allows(block, attacker);
                    let goes_on = |next: &mut Self| next.is_lost(defender, scope.after_move());
                    Ok(can_block && next.after(block, attacker, goes_on)?)
                }
                _ => Ok(next.winning_move(attacker, scope)?.is_some()),
            }
        })
    }

    fn escape_among(
        &mut self,
        replies: PointSet,
        defender: Color,
        scope: Scope,
    ) -> Proof<Option<Point>> {
        let mut replies = self.position.ranked(replies, defender, usize::MAX);
        // Plain fours come last: they seldom help, and they can be played in any order.
        replies.sort_by_key(|&point| self.position.threat(point, defender) == Threat::Four);
        for point in replies {
            if self.position.allows(point, defender) && !self.loses(point, defender, scope)? {
                return Ok(Some(point));
            }
        }
        Ok(None)
    }

    fn fours(&mut self, attacker: Color, scope: Scope, last: Option<Point>) -> Proof<Option<Win>> {
        if let Some(five) = self.position.five(attacker) {
            let moves = vec![five];
            let zone = self.position.points(attacker, Threat::Five);
            return Ok(scope.allows(1).then_some(Win { moves, zone }));
        }
        let key = self.key(Fact::NoWinByFours, attacker, scope);
        let defender = attacker.other();
        if !scope.allows(2) || self.position.count(defender, Threat::Five) > 1 || self.knows(key) {
            return Ok(None);
        }
        let forced = self.position.five(defender);
        let one_four_can_win = scope.allows(3) || self.position.board().rules().has_fouls(defender);
        for threat in [Threat::OpenFour, Threat::FourThree, Threat::Four] {
            let is_enough = threat == Threat::OpenFour || one_four_can_win;
            if self.position.count(attacker, threat) == 0 || !is_enough {
                continue;
            }
            for point in self.position.points(attacker, threat) {
                let is_wanted = match (forced, last, scope.breadth, threat) {
                    (Some(block), ..) => point == block,
                    (_, Some(last), Breadth::Narrow, Threat::Four) => point.shares_line(last),
                    _ => true,
                };
                if is_wanted
                    && self.position.allows(point, attacker)
                    && let Some(win) = self.win_from(point, attacker, scope)?
                {
                    return Ok(Some(win));
                }
            }
        }
        self.remember(key);
        Ok(None)
    }

    /// The win that begins with the four at `point`.
    fn win_from(&mut self, point: Point, attacker: Color, scope: Scope) -> Proof<Option<Win>> {
        let defender = attacker.other();
        let win = self.after(point, attacker, |next| {
            let position = &next.position;
            let Some(block) = position.five(attacker) else {
                return Ok(None);
            };
            let is_double = position.count(attacker, Threat::Five) > 1;
            if is_double || !position.allows(block, defender) {
                let zone = if is_double {
                    position.points(attacker, Threat::Five)
                } else {
                    // A stone far away can lift a foul.
                    position.board().empty_points()
                };
                let moves = vec![block];
                return Ok((position.board().can_move(defender)).then_some(Win { moves, zone }));
            }
            next.after(block, defender, |next| {
                let win = next.fours(attacker, scope.after_move(), Some(point))?;
                Ok(win.map(|mut win| {
                    win.zone.insert(block);
                    // With the block, a stone there would be a four that takes the initiative.
                    let fours = next.position.points_from(defender, Threat::Four);
                    win.zone.add(&fours);
                    win
                }))
            })
        })?;
        Ok(win.map(|mut win| {
            win.moves.insert(0, point);
            win.zone.insert(point);
            if self.could_become_foul(point, attacker) {
                win.zone.add(&self.position.board().empty_points());
            }
            win
        }))
    }

    /// Whether a legal move has two threes of which one is false: another stone may make it real.
    fn could_become_foul(&self, point: Point, color: Color) -> bool {
        let shapes = self.position.shapes(point, color);
        self.position.board().rules().has_fouls(color)
            && shapes.iter().filter(|shape| shape.is_open_three()).count() > 1
    }

    fn key(&self, fact: Fact, color: Color, scope: Scope) -> u64 {
        let question = u64::from(scope.moves.map_or(0, |moves| moves + 1)) << 32
            | u64::from(scope.threes) << 24
            | (fact as u64 + 1) << 16
            | (scope.breadth as u64) << 1
            | color as u64;
        self.position.hash() ^ scramble(question)
    }

    fn knows(&self, key: u64) -> bool {
        self.memory[key as usize % MEMORY] == key
    }

    fn remember(&mut self, key: u64) {
        self.memory[key as usize % MEMORY] = key;
    }
}

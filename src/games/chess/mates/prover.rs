//! Proves that the side to move forces mate in time, or that it does not.
//!
//! The search tries every defence, so a mate that it finds is certain. It first lets the attacker
//! only check, which is quick, and then allows one more quiet move at a time until it has tried
//! everything. Its effort is counted in nodes, so it finds the same on every machine.
//!
//! The set's puzzles and the defences in saved runs depend on where a search runs out of nodes,
//! and so on the order of its moves.

use std::collections::HashMap;

use shakmaty::zobrist::Zobrist64;
use shakmaty::{Chess, EnPassantMode, Move, MoveList, Position};

use super::checks::{self, Checks};
use crate::games::chess::board;

/// The most moves of the attacker in any search.
pub const MAX_MOVES: u8 = 7;
/// Defences are tried in the order of what they capture, in pawns, and of these.
const CHECK_PROMISE: i32 = 6;
const HELD_PROMISE: i32 = 4;

/// The search has used its nodes, and has shown nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OutOfNodes;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mate {
    pub first: Move,
    /// The attacker's moves against the longest defence.
    pub moves: u8,
}

/// What a search for the quickest mate found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finding {
    /// No quicker one is known.
    Mate(Mate),
    NoMate,
    /// The nodes ran out before a mate was found or ruled out.
    Unknown,
}

/// What the attacker may still play.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Allowance {
    moves: u8,
    /// How many of the moves need not check.
    quiet: u8,
}

impl Allowance {
    fn new(moves: u8, quiet: u8) -> Self {
        // The move that mates is a check.
        let quiet = quiet.min(moves.saturating_sub(1));
        Self { moves, quiet }
    }

    pub fn checks(moves: u8) -> Self {
        Self::new(moves, 0)
    }
}

#[derive(Default)]
pub struct Prover {
    nodes_left: u32,
    /// The move that mates within an allowance, or that there is none.
    known: HashMap<(Zobrist64, Allowance), Option<Move>>,
    /// The defence that last held, by the attacker's moves that were left. It often holds again.
    last_held: [Option<Move>; MAX_MOVES as usize],
}

impl Prover {
    /// Gives the searches that follow this many nodes in all.
    pub fn allow(&mut self, nodes: u32) -> &mut Self {
        self.nodes_left = nodes;
        self
    }

    pub fn quickest_mate(&mut self, position: &Chess, within: u8) -> Finding {
        let mut finding = Finding::NoMate;
        let mut longest = within;
        for quiet in 0..within {
            for moves in quiet + 1..=longest {
                match self.mating_move(position, Allowance::new(moves, quiet)) {
                    Ok(None) => {}
                    Ok(Some(first)) => {
                        finding = Finding::Mate(Mate { first, moves });
                        longest = moves - 1;
                        break;
                    }
                    Err(OutOfNodes) if finding == Finding::NoMate => return Finding::Unknown,
                    Err(OutOfNodes) => return finding,
                }
            }
        }
        finding
    }

    /// A move that forces mate within the allowance.
    pub fn mating_move(
        &mut self,
        position: &Chess,
        allowance: Allowance,
    ) -> Result<Option<Move>, OutOfNodes> {
        self.nodes_left = self.nodes_left.checked_sub(1).ok_or(OutOfNodes)?;
        match allowance.moves {
            0 => return Ok(None),
            1 => return Ok(mate_in_one(position)),
            _ => {}
        }
        let key = (position.zobrist_hash(EnPassantMode::Legal), allowance);
        if let Some(known) = self.known.get(&key) {
            return Ok(*known);
        }
        let found = self.try_attacks(position, allowance)?;
        self.known.insert(key, found);
        Ok(found)
    }

    fn try_attacks(
        &mut self,
        position: &Chess,
        allowance: Allowance,
    ) -> Result<Option<Move>, OutOfNodes> {
        let checks = Checks::of(position);
        let mut attacks = MoveList::new();
        checks.list(&mut attacks);
        let left = Allowance::new(allowance.moves - 1, allowance.quiet);
        let found = self.first_to_mate(position, &mut attacks, left)?;
        if found.is_some() || allowance.quiet == 0 {
            return Ok(found);
        }
        let mut attacks = position.legal_moves();
        attacks.retain(|attack| !checks.includes(*attack));
        // A side in check has so few moves that they need no allowance.
        let quiet = allowance.quiet - u8::from(!position.is_check());
        self.first_to_mate(position, &mut attacks, Allowance::new(left.moves, quiet))
    }

    fn first_to_mate(
        &mut self,
        position: &Chess,
        attacks: &mut [Move],
        left: Allowance,
    ) -> Result<Option<Move>, OutOfNodes> {
        attacks.sort_unstable_by_key(|attack| place(*attack));
        for attack in attacks {
            if self.is_mated(&board::after(position, *attack), left)? {
                return Ok(Some(*attack));
            }
        }
        Ok(None)
    }

    /// Whether the side to move is mated, now or by what is `left` to the attacker.
    pub fn is_mated(&mut self, position: &Chess, left: Allowance) -> Result<bool, OutOfNodes> {
        let mut defences = position.legal_moves();
        if defences.is_empty() {
            return Ok(position.is_check());
        }
        if left.moves == 0 {
            return Ok(false);
        }
        let last_held = self.last_held[usize::from(left.moves)];
        let checks = Checks::of(position);
        let promise = |defence: Move| {
            let mut promise = defence.capture().map_or(0, board::pawns);
            if checks.includes(defence) {
                promise += CHECK_PROMISE;
            }
            if Some(defence) == last_held {
                promise += HELD_PROMISE;
            }
            promise << u16::BITS | i32::from(place(defence))
        };
        while let Some(defence) = take_best(&mut defences, promise) {
            let after = board::after(position, defence);
            if self.mating_move(&after, left)?.is_none() {
                self.last_held[usize::from(left.moves)] = Some(defence);
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn mate_in_one(position: &Chess) -> Option<Move> {
    let mut moves = MoveList::new();
    Checks::of(position).list(&mut moves);
    moves.retain(|check| checks::is_mate(position, *check));
    moves.iter().copied().min_by_key(|mate| place(*mate))
}

/// The first move usually holds, so the rest are not sorted.
fn take_best(moves: &mut MoveList, promise: impl Fn(Move) -> i32) -> Option<Move> {
    let best = (0..moves.len()).max_by_key(|index| promise(moves[*index]))?;
    Some(moves.swap_remove(best))
}

/// A number of its own for each move of a position. It breaks ties, so that nothing depends on
/// the order in which shakmaty lists moves.
pub fn place(played: Move) -> u16 {
    let from = played.from().map_or(0, u16::from);
    let promotion = played.promotion().map_or(0, u16::from);
    promotion << 12 | from << 6 | u16::from(played.to())
}

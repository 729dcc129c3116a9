//! Alpha-beta search with a transposition table.

use super::profile::Threat;
use super::prover::{Proof, Prover, Scope};
use crate::games::gomoku::point::Point;
use crate::results::Color;

/// The value of a five on this move. Each ply before it takes one off.
const WIN: i32 = 1_000_000;
/// Values beyond this are wins or losses.
pub const DECIDED: i32 = WIN - 1000;
/// Past the horizon, a side that faces an open four still answers it for this many plies.
const EXTRA_PLIES: i32 = 2;
/// The longest series of fours that is looked for inside the search.
const FOURS_IN_SIGHT: u32 = 8;
/// At the last plies, a value this far above the window for each ply left is taken on trust.
const MARGIN: i32 = 400;
const MAX_TRANSPOSITIONS: u64 = 1 << 22;

#[derive(Clone, Copy, Default)]
struct Transposition {
    hash: u64,
    depth: i16,
    best: Option<Point>,
    /// The position's value lies between these.
    bounds: [i32; 2],
}

pub struct Search {
    pub prover: Prover,
    /// The part of the prover's nodes that this search may still use.
    pub nodes: u64,
    table: Vec<Transposition>,
}

impl Search {
    pub fn new(prover: Prover, nodes: u64) -> Self {
        let entries = (nodes / 2).clamp(1, MAX_TRANSPOSITIONS).next_power_of_two();
        let table = vec![Transposition::default(); entries as usize];
        Self {
            prover,
            nodes,
            table,
        }
    }

    /// Searches `moves` in order, and brings each that is the best so far to the front, so that a
    /// search that runs out of nodes is still of use. Returns the best value.
    pub fn order(&mut self, moves: &mut [Point], mover: Color, depth: i32) -> Proof<i32> {
        let kept = self.prover.nodes.saturating_sub(self.nodes);
        self.prover.nodes -= kept;
        let value = self.best_to_front(moves, mover, depth);
        self.nodes = self.prover.nodes;
        self.prover.nodes += kept;
        value
    }

    fn best_to_front(&mut self, moves: &mut [Point], mover: Color, depth: i32) -> Proof<i32> {
        let mut best = -WIN;
        for rank in 0..moves.len() {
            let value = self.move_value(moves[rank], rank, mover, depth, [best, WIN])?;
            if value > best {
                best = value;
                moves[..=rank].rotate_right(1);
            }
        }
        Ok(best)
    }

    /// A move after the first is only tested against the best so far, and a late one less deeply.
    fn move_value(
        &mut self,
        point: Point,
        rank: usize,
        mover: Color,
        depth: i32,
        [alpha, beta]: [i32; 2],
    ) -> Proof<i32> {
        if rank > 0 {
            let is_quiet = self.prover.position.threat(point, mover) < Threat::Three;
            let is_late = i32::from(rank >= 2 && is_quiet) + i32::from(rank >= 6);
            let reduction = is_late.min(depth - 2).max(0);
            let value =
                self.value_after(point, mover, depth - 1 - reduction, [alpha, alpha + 1])?;
            if value <= alpha || (reduction == 0 && value >= beta) {
                return Ok(value);
            }
        }
        self.value_after(point, mover, depth - 1, [alpha, beta])
    }

    fn value_after(
        &mut self,
        point: Point,
        mover: Color,
        depth: i32,
        [alpha, beta]: [i32; 2],
    ) -> Proof<i32> {
        let outwards = |value: i32| i32::from(value.abs() > DECIDED) * value.signum();
        let window = [-beta - outwards(beta), -alpha - outwards(alpha)];
        self.prover.enter(point, mover)?;
        let value = self.value(mover.other(), depth, window);
        self.prover.position.take_back(point, mover);
        value.map(|value| outwards(value) - value)
    }

    fn value(&mut self, mover: Color, depth: i32, window: [i32; 2]) -> Proof<i32> {
        let (position, other) = (&self.prover.position, mover.other());
        if position.count(mover, Threat::Five) > 0 {
            return Ok(WIN);
        }
        if let Some(block) = position.five(other) {
            return if position.count(other, Threat::Five) == 1 && position.allows(block, mover) {
                self.value_after(block, mover, depth, window)
            } else {
                Ok(1 - WIN)
            };
        }
        let fours = Scope::narrow(0).within(FOURS_IN_SIGHT);
        if let Some(win) = self.prover.win_by_fours(mover, fours)? {
            return Ok(WIN - 2 * (win.moves.len() as i32 - 1));
        }
        let standing = self.prover.position.value(mover);
        let threats = if depth > 0 { fours } else { fours.within(2) };
        let replies = self.prover.replies(mover, threats)?;
        let position = &self.prover.position;
        let is_settled = depth <= 0 || (depth <= 3 && standing - MARGIN * depth >= window[1]);
        let moves = match replies {
            _ if depth <= -EXTRA_PLIES => return Ok(standing),
            None if is_settled => return Ok(standing),
            None => position.ranked(position.board().nearby_points(2), mover, breadth(depth)),
            Some(replies) => position.ranked(replies, mover, usize::MAX),
        };
        let best = self.best_of(moves, mover, depth, window)?;
        Ok(best.unwrap_or(if replies.is_some() { 3 - WIN } else { 0 }))
    }

    /// `None` when none of `moves` is legal.
    fn best_of(
        &mut self,
        mut moves: Vec<Point>,
        mover: Color,
        depth: i32,
        [alpha, beta]: [i32; 2],
    ) -> Proof<Option<i32>> {
        let hash = self.prover.position.hash();
        let slot = hash as usize & (self.table.len() - 1);
        let entry = self.table[slot];
        if let Some(first) = entry.best.filter(|_| entry.hash == hash) {
            let [low, high] = entry.bounds;
            if i32::from(entry.depth) >= depth && (low >= beta || high <= alpha || low == high) {
                return Ok(Some(if low >= beta { low } else { high }));
            }
            if let Some(rank) = moves.iter().position(|&point| point == first) {
                moves[..=rank].rotate_right(1);
            }
        }
        let mut best: Option<(i32, Point)> = None;
        for (rank, point) in moves.into_iter().enumerate() {
            let floor = best.map_or(alpha, |(value, _)| value.max(alpha));
            if floor >= beta {
                break;
            }
            if self.prover.position.allows(point, mover) {
                let value = self.move_value(point, rank, mover, depth, [floor, beta])?;
                if best.is_none_or(|(best, _)| value > best) {
                    best = Some((value, point));
                }
            }
        }
        let Some((value, point)) = best else {
            return Ok(None);
        };
        self.table[slot] = Transposition {
            hash,
            depth: depth as i16,
            best: Some(point),
            bounds: [
                if value > alpha { value } else { -WIN },
                if value < beta { value } else { WIN },
            ],
        };
        Ok(Some(value))
    }
}

/// How many quiet moves are tried with `depth` plies left.
fn breadth(depth: i32) -> usize {
    (4 + 2 * depth as usize).min(16)
}

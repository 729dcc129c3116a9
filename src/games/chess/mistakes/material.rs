//! Proves that a capture wins material, by a short search of captures and checks.

use std::cmp::Reverse;

use shakmaty::{Chess, Move, Position, Role};

use crate::games::chess::board::{self, material_won};

/// The least that counts as the loss of a piece, in pawns: a knight for a pawn, or a rook for a knight.
const PIECE: i32 = 2;
/// For one proof. What needs more is not proved.
const NODES: u32 = 300;
/// For how many plies a check is tried though it takes too little.
const CHECK_PLIES: u32 = 3;

/// The reply to `played` that takes a piece, and leaves the player at least [`PIECE`] worse off
/// than before `played`.
pub fn reply_that_wins_a_piece(position: &Chess, played: Move) -> Option<Move> {
    let after = board::after(position, played);
    let goal = material_won(played) + PIECE;
    let mut captures = after.capture_moves();
    captures.retain(|capture| capture.capture() != Some(Role::Pawn));
    captures.sort_unstable_by_key(|capture| order(*capture));
    (captures.into_iter()).find(|capture| wins(&after, *capture, goal))
}

/// Whether `played` is a capture that wins at least `goal` pawns, both in the exchange on its own
/// square and against captures and checks elsewhere.
pub fn wins(position: &Chess, played: Move, goal: i32) -> bool {
    played.is_capture()
        && exchange(position, played) >= goal
        && Search { nodes: NODES }.move_gains(position, played, goal, CHECK_PLIES) == Some(true)
}

/// A move that mates at once.
pub fn mating_move(position: &Chess) -> Option<Move> {
    let moves = position.legal_moves().into_iter();
    let mates = moves.filter(|played| board::after(position, *played).is_checkmate());
    mates.min_by_key(|played| order(*played))
}

/// What a capture wins if both sides take back on its square, with their cheapest piece, for as
/// long as that pays.
fn exchange(position: &Chess, capture: Move) -> i32 {
    let after = board::after(position, capture);
    let recaptures = after.capture_moves().into_iter();
    let recaptures = recaptures.filter(|reply| reply.to() == capture.to());
    let cheapest = recaptures.min_by_key(|reply| order(*reply));
    material_won(capture) - cheapest.map_or(0, |reply| exchange(&after, reply).max(0))
}

/// The largest gain by the cheapest piece comes first. The squares make the order total.
fn order(played: Move) -> impl Ord {
    let squares = (played.from(), played.to(), played.promotion());
    (Reverse(material_won(played)), played.role(), squares)
}

/// Its answers are `None` once the nodes have run out. A mate counts as any gain.
struct Search {
    nodes: u32,
}

impl Search {
    fn move_gains(
        &mut self,
        position: &Chess,
        played: Move,
        goal: i32,
        check_plies: u32,
    ) -> Option<bool> {
        let refuting_gain = material_won(played) - goal + 1;
        let after = board::after(position, played);
        Some(!self.side_gains(&after, refuting_gain, check_plies)?)
    }

    fn side_gains(&mut self, position: &Chess, goal: i32, check_plies: u32) -> Option<bool> {
        let is_in_check = position.is_check();
        if goal <= 0 && !is_in_check {
            return Some(true);
        }
        self.nodes = self.nodes.checked_sub(1)?;
        let mut moves = position.legal_moves();
        let is_tried_check = |it: Move| check_plies > 0 && board::after(position, it).is_check();
        moves.retain(|it| is_in_check || material_won(*it) >= goal || is_tried_check(*it));
        moves.sort_unstable_by_key(|played| order(*played));
        for played in moves {
            if self.move_gains(position, played, goal, check_plies.saturating_sub(1))? {
                return Some(true);
            }
        }
        Some(false)
    }
}

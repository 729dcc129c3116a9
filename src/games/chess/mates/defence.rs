//! The longest defence to a move of the player.

use std::cmp::Reverse;

use shakmaty::{Chess, Move, Position};

use super::checks::Checks;
use super::prover::{Finding, Prover, place};
use super::self_play::Glance;
use crate::games::chess::board;

/// What a check adds to a defence's worth, since it costs the attacker a move.
const CHECK: i32 = 250;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Defence {
    pub reply: Move,
    /// What the attacker has after it.
    pub then: Finding,
}

/// The reply that escapes mate `within` the attacker's moves, or else puts it off the longest.
/// Each reply is searched with `nodes`. `None` if there is no legal move.
pub fn longest(prover: &mut Prover, position: &Chess, within: u8, nodes: u32) -> Option<Defence> {
    let mut longest: Option<(u8, Defence)> = None;
    for reply in best_looking_first(position) {
        let after = board::after(position, reply);
        let then = prover.allow(nodes).quickest_mate(&after, within);
        let defence = Defence { reply, then };
        let Finding::Mate(mate) = then else {
            return Some(defence);
        };
        if longest.is_none_or(|(moves, _)| mate.moves > moves) {
            longest = Some((mate.moves, defence));
        }
    }
    longest.map(|(_, defence)| defence)
}

fn best_looking_first(position: &Chess) -> Vec<Move> {
    let glance = Glance::at(position);
    let checks = Checks::of(position);
    let mut replies = position.legal_moves().to_vec();
    replies.sort_by_cached_key(|reply| {
        let check = if checks.includes(*reply) { CHECK } else { 0 };
        (Reverse(glance.worth(*reply) + check), place(*reply))
    });
    replies
}

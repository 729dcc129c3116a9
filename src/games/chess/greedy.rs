//! The control `greedy`, which looks one move ahead and searches nothing.

use shakmaty::{Chess, Move, Position};

use super::board::{self, material_won};
use crate::base::Rng;

/// More than any move can win.
const MATE: i32 = 100;

/// One of the [`best_moves`]. `None` when there is no legal move.
pub fn choose(position: &Chess, rng: &mut Rng) -> Option<Move> {
    rng.pick(&best_moves(position)).copied()
}

/// The moves that mate, or else win the most material, less the most that the reply can take.
/// Among equals, checks are preferred.
pub fn best_moves(position: &Chess) -> Vec<Move> {
    let moves = board::sorted_moves(position).into_iter();
    let mut rated: Vec<_> = moves.map(|it| (worth(position, it), it)).collect();
    let best = rated.iter().map(|(worth, _)| *worth).max();
    rated.retain(|(worth, _)| Some(*worth) == best);
    rated.into_iter().map(|(_, played)| played).collect()
}

/// What the move wins in pawns, and whether it checks.
fn worth(position: &Chess, played: Move) -> (i32, bool) {
    let after = board::after(position, played);
    let lost = after.legal_moves().into_iter().map(material_won).max();
    let gain = if after.is_checkmate() {
        MATE
    } else {
        material_won(played) - lost.unwrap_or(0)
    };
    (gain, after.is_check())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Seed;

    #[test]
    fn it_mates_and_else_takes_the_most_that_it_can_keep() {
        for (fen, expected) in [
            ("6k1/5ppp/8/8/8/1n6/2P5/R5K1 w - - 0 1", "a1a8"),
            ("6k1/8/2p5/3r4/n7/8/8/3Q2K1 w - - 0 1", "d1a4"),
        ] {
            let chosen = choose(&board::parse_fen(fen).unwrap(), &mut Seed::new(1).rng());
            assert_eq!(chosen.map(board::uci).as_deref(), Some(expected));
        }
    }
}

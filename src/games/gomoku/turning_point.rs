//! The move at which a game was lost, as far as `master` can see. It is an estimate: the search
//! proves the losses that it finds, but not that any other move would have held.

use serde_json::{Value, json};

use super::engine;
use super::point::Point;
use super::state::{Variant, mover_of};
use crate::results::Color;

/// For `master`'s move in one position, and again for the test of that move.
const NODES: u64 = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TurningPoint {
    /// What `master` plays there; `None` when it finds nothing better anywhere in the game.
    better: Option<Point>,
}

impl TurningPoint {
    /// The last of the `loser`'s turns in which `master` has another move and finds no forced loss
    /// after it, or else the first turn. `turns` counts a last one in which no move was given.
    /// Returns the turn's index too.
    pub fn find(
        variant: Variant,
        moves: &[Point],
        turns: std::ops::Range<usize>,
        loser: Color,
    ) -> Option<(usize, Self)> {
        let mut board = variant.board_after(moves);
        let mut first_turn = None;
        for ply in turns.rev() {
            let played = moves.get(ply).copied();
            if let Some(point) = played {
                board.remove(point, mover_of(ply));
            }
            if mover_of(ply) != loser {
                continue;
            }
            let better = engine::choose(&board, loser, NODES)
                .filter(|&best| Some(best) != played && !engine::loses(&board, best, loser, NODES));
            if better.is_some() {
                return Some((ply, Self { better }));
            }
            first_turn = Some((ply, Self { better }));
        }
        first_turn
    }

    pub fn recorded(self, variant: Variant) -> Value {
        let better = self.better.map(|point| variant.write(point));
        json!({"estimate": true, "by": "master", "better": better})
    }
}

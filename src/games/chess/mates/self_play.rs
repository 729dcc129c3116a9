//! Quick games between two weak players, whose positions become puzzles.

use shakmaty::{Bitboard, ByRole, Chess, Color, Move, Position, Role, Square, attacks};

use super::checks::king_of;
use super::prover::place;
use crate::base::Rng;
use crate::games::chess::board::pawns;

/// Worth is in hundredths of a pawn.
const PAWN: i32 = 100;
/// The most that chance adds to a move's worth.
const NOISE: u64 = 40;
/// Saving a piece counts for less than winning one.
const SAVED_PAWN: i32 = 75;
/// Castling and en passant.
const SPECIAL_MOVE: i32 = 70;
const OPENING_MOVES: u32 = 10;

/// What a piece gains by a step in each direction.
struct Taste {
    /// Towards the middle files.
    centre: i32,
    /// Off the back rank.
    development: i32,
    /// Up to the fourth rank, and more for each file from the edge.
    advance: i32,
    central_advance: i32,
    /// Towards the other king.
    attack: i32,
}

const fn taste([centre, development, advance, central_advance, attack]: [i32; 5]) -> Taste {
    Taste {
        centre,
        development,
        advance,
        central_advance,
        attack,
    }
}

/// The numbers are in the order of the fields.
const TASTES: ByRole<Taste> = ByRole {
    pawn: taste([0, 0, -2, 5, 0]),
    knight: taste([8, 12, 5, 0, 5]),
    bishop: taste([3, 22, 3, 0, 3]),
    rook: taste([4, 0, 0, 0, 4]),
    queen: taste([0, 0, 0, 0, 8]),
    king: taste([-5, 0, -15, 0, 0]),
};

/// The move that looks best at a glance, give or take some chance. `None` if there is no move.
pub fn next_move(position: &Chess, rng: &mut Rng) -> Option<Move> {
    let glance = Glance::at(position);
    // One draw serves all the moves, so their order does not matter.
    let draw = rng.next_u64();
    let moves = position.legal_moves();
    moves.iter().copied().max_by_key(|played| {
        let noise = scramble(draw ^ u64::from(place(*played))) % NOISE;
        (glance.worth(*played) + noise as i32) << u16::BITS | i32::from(place(*played))
    })
}

fn scramble(number: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let product = number.wrapping_mul(ODD);
    (product ^ product >> 32).wrapping_mul(ODD) >> 32
}

/// What the side to move sees without any search.
pub struct Glance<'a> {
    position: &'a Chess,
    their_king: Square,
    /// For each square, the worth in pawns of the other side's cheapest attacker, or 0.
    cheapest_attacker: [i8; 64],
    /// The squares that the side attacks, and those that it attacks twice or a pawn guards.
    reached: Bitboard,
    backed: Bitboard,
}

impl<'a> Glance<'a> {
    pub fn at(position: &'a Chess) -> Self {
        let board = position.board();
        let us = position.turn();
        let mut cheapest_attacker = [0; 64];
        let mut attacked = Bitboard::EMPTY;
        let mut reached = Bitboard::EMPTY;
        let mut backed = Bitboard::EMPTY;
        for role in Role::ALL {
            for from in position.their(role) {
                let reach = attacks::attacks(from, role.of(!us), board.occupied());
                for square in reach & !attacked {
                    cheapest_attacker[usize::from(square)] = pawns(role) as i8;
                }
                attacked |= reach;
            }
            for from in position.our(role) {
                let reach = attacks::attacks(from, role.of(us), board.occupied());
                backed |= reach & reached;
                reached |= reach;
            }
        }
        Self {
            position,
            their_king: king_of(position, !us),
            cheapest_attacker,
            reached,
            backed,
        }
    }

    /// The material that a move takes, saves and risks, and how well it places its piece.
    pub fn worth(&self, played: Move) -> i32 {
        let Move::Normal {
            role,
            from,
            capture,
            to,
            promotion,
        } = played
        else {
            return SPECIAL_MOVE;
        };
        // Except for a pawn's step, the piece is itself one of those that reach its new square.
        let guarded = if role == Role::Pawn && capture.is_none() {
            self.reached
        } else {
            self.backed
        };
        let taken = capture.map_or(0, pawns) + promotion.map_or(0, pawns);
        let risked = self.risk(role, to, guarded);
        let saved = self.risk(role, from, self.reached);
        let placing = self.placing(role, to) - self.placing(role, from);
        PAWN * (taken - risked) + SAVED_PAWN * saved + placing
    }

    /// The pawns that are lost if a piece stands on `square`.
    fn risk(&self, role: Role, square: Square, guarded: Bitboard) -> i32 {
        let attacker = i32::from(self.cheapest_attacker[usize::from(square)]);
        let lost = pawns(role) * i32::from(attacker > 0);
        let won_back = attacker * i32::from(guarded.contains(square));
        (lost - won_back).max(0)
    }

    /// Pieces come out, and after the opening they close in on the other king.
    fn placing(&self, role: Role, square: Square) -> i32 {
        let taste = TASTES.get(role);
        let file = i32::from(square.file());
        let rank = i32::from(self.position.turn().relative_rank(square.rank()));
        let central_file = file.min(7 - file);
        let is_opening = self.position.fullmoves().get() <= OPENING_MOVES;
        let distance = square.distance(self.their_king) as i32 * i32::from(!is_opening);
        taste.centre * central_file
            + taste.development * rank.min(1)
            + (taste.advance + taste.central_advance * central_file) * rank.min(3)
            - taste.attack * distance
    }
}

/// A side's pieces and pawns, in pawns.
pub fn material(position: &Chess, color: Color) -> i32 {
    let counts = position.board().material_side(color);
    let roles = Role::ALL.into_iter().filter(|role| *role != Role::King);
    let worth = |role: Role| pawns(role) * i32::from(*counts.get(role));
    roles.map(worth).sum()
}

//! Finds checks and checkmates without listing every move, which is most of a proof's time.

use shakmaty::{
    Bitboard, ByRole, Chess, Color, File, Move, MoveList, Position, Rank, Role, Square, attacks,
};

use crate::games::chess::board;

/// What the side to move needs in order to check the other king.
pub struct Checks<'a> {
    position: &'a Chess,
    their_king: Square,
    /// The squares from which each kind of piece attacks that king.
    squares: ByRole<Bitboard>,
    /// The pieces that can uncover a check.
    screens: Bitboard,
}

impl<'a> Checks<'a> {
    pub fn of(position: &'a Chess) -> Self {
        let them = !position.turn();
        let their_king = king_of(position, them);
        let occupied = position.board().occupied();
        let diagonals = attacks::bishop_attacks(their_king, occupied);
        let lines = attacks::rook_attacks(their_king, occupied);
        let squares = ByRole {
            pawn: attacks::pawn_attacks(them, their_king),
            knight: attacks::knight_attacks(their_king),
            bishop: diagonals,
            rook: lines,
            queen: diagonals | lines,
            king: Bitboard::EMPTY,
        };
        Self {
            position,
            their_king,
            squares,
            screens: screens_of(position, them) & position.us(),
        }
    }

    /// Whether a legal move gives check.
    pub fn includes(&self, played: Move) -> bool {
        match played {
            Move::Normal {
                role,
                from,
                to,
                promotion: None,
                ..
            } => {
                self.squares.get(role).contains(to)
                    || (self.screens.contains(from) && !attacks::aligned(from, to, self.their_king))
            }
            _ => board::after(self.position, played).is_check(),
        }
    }

    /// Adds every legal check to an empty list. A list is too large to return in a hot loop.
    pub fn list(&self, moves: &mut MoveList) {
        if self.needs_every_move() {
            let legal = self.position.legal_moves();
            moves.extend(
                legal
                    .iter()
                    .copied()
                    .filter(|played| self.includes(*played)),
            );
            return;
        }
        let position = self.position;
        let board = position.board();
        let our_king = king_of(position, position.turn());
        let pinned = screens_of(position, position.turn());
        for role in [Role::Knight, Role::Bishop, Role::Rook, Role::Queen] {
            let targets = *self.squares.get(role) & !position.us();
            for from in position.our(role) {
                let reach = attacks::attacks(from, role.of(position.turn()), board.occupied());
                for to in reach & targets {
                    if !pinned.contains(from) || attacks::aligned(from, to, our_king) {
                        moves.push(Move::Normal {
                            role,
                            from,
                            capture: board.role_at(to),
                            to,
                            promotion: None,
                        });
                    }
                }
            }
        }
        for to in self.squares.pawn {
            // A pawn arrives from a square next to `to`, or by its double step.
            let is_fourth_rank = to.rank() == position.turn().relative_rank(Rank::Fourth);
            if is_fourth_rank || attacks::king_attacks(to).intersects(position.our(Role::Pawn)) {
                moves.extend(position.san_candidates(Role::Pawn, to).iter().copied());
            }
        }
    }

    /// Whether a check may be an evasion, a discovery, a promotion, en passant or castling.
    fn needs_every_move(&self) -> bool {
        let position = self.position;
        let us = position.turn();
        let seventh_rank = Bitboard::from_rank(us.relative_rank(Rank::Seventh));
        let faces_castled_rook = matches!(self.their_king.file(), File::D | File::F)
            || self.their_king.rank() == us.backrank();
        self.screens.any()
            || position.our(Role::Pawn).intersects(seventh_rank)
            || position.maybe_ep_square().is_some()
            || (faces_castled_rook && position.castles().has_color(us))
            || position.is_check()
    }
}

pub fn king_of(position: &Chess, color: Color) -> Square {
    let king = position.board().king_of(color);
    king.expect("a legal position has both kings")
}

/// The pieces that stand alone between a side's king and an enemy bishop, rook or queen.
fn screens_of(position: &Chess, color: Color) -> Bitboard {
    let board = position.board();
    let king = king_of(position, color);
    let on_diagonals = attacks::bishop_attacks(king, Bitboard::EMPTY) & board.bishops_and_queens();
    let on_lines = attacks::rook_attacks(king, Bitboard::EMPTY) & board.rooks_and_queens();
    let mut screens = Bitboard::EMPTY;
    for piece in (on_diagonals | on_lines) & board.by_color(!color) {
        let between = attacks::between(king, piece) & board.occupied();
        if !between.more_than_one() {
            screens |= between;
        }
    }
    screens
}

/// Whether a move that gives check is checkmate.
pub fn is_mate(position: &Chess, check: Move) -> bool {
    let after = board::after(position, check);
    let king = king_of(&after, after.turn());
    let others = after.board().occupied().without(king);
    let is_safe = |square| {
        after
            .king_attackers(square, position.turn(), others)
            .is_empty()
    };
    let mut flights = (attacks::king_attacks(king) & !after.us()).into_iter();
    !flights.any(is_safe) && after.legal_moves().is_empty()
}

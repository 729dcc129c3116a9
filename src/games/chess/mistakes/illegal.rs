//! Why a move is illegal. The player is not told, since a retry's words are part of its prompt.

use shakmaty::{Bitboard, CastlingSide, Chess, File, Position, Role, Square, attacks};

use crate::games::chess::notation::{self, NOT_LEGAL, Step};

/// The move that a rejection's `message` calls not legal, with the reason.
pub fn explained(position: &Chess, message: &str) -> Option<String> {
    let (text, _) = message.split_once(NOT_LEGAL)?;
    let text = text.trim_end();
    let (written, _) = notation::leading(text)?;
    let step = written.on(position);
    let reason = match castling_side(position, step) {
        Some(side) => against_castling(position, side).to_owned(),
        None => against_step(position, step),
    };
    Some(format!("{text} is illegal, since {reason}"))
}

fn castling_side(position: &Chess, step: Step) -> Option<CastlingSide> {
    let home = Square::from_coords(File::E, position.turn().backrank());
    if step.role != Some(Role::King) || step.from() != Some(home) {
        return None;
    }
    (CastlingSide::ALL.into_iter()).find(|side| side.king_to(position.turn()) == step.to)
}

fn against_castling(position: &Chess, side: CastlingSide) -> &'static str {
    let castles = position.castles();
    if !castles.has(position.turn(), side) {
        "the right to castle on that side is gone"
    } else if (castles.path(position.turn(), side) & position.board().occupied()).any() {
        "a piece stands between the king and the rook"
    } else {
        "the king would castle out of, through or into check"
    }
}

fn against_step(position: &Chess, step: Step) -> String {
    let (board, to) = (position.board(), step.to);
    let mut pieces = position.us();
    pieces &= step.role.map_or(Bitboard::FULL, |role| board.by_role(role));
    pieces &= step.file.map_or(Bitboard::FULL, Bitboard::from_file);
    pieces &= step.rank.map_or(Bitboard::FULL, Bitboard::from_rank);
    let Some(role) = step.role.filter(|_| pieces.any()) else {
        return "the player has no such piece there".to_owned();
    };
    let name = notation::name(role);
    let any_reaches = |occupied: Bitboard| {
        (pieces.into_iter()).any(|from| reach(position, role, from, occupied).contains(to))
    };
    if let Some(own) = board.role_at(to).filter(|_| position.us().contains(to)) {
        format!("the player's own {} stands on {to}", notation::name(own))
    } else if !any_reaches(Bitboard::EMPTY) {
        match pieces.single_square() {
            Some(from) => format!("the {name} on {from} cannot reach {to}"),
            None => format!("no {name} can reach {to}"),
        }
    } else if !any_reaches(board.occupied()) {
        format!("the {name}'s way to {to} is blocked")
    } else if step
        .promotion
        .is_some_and(|it| role != Role::Pawn || [Role::Pawn, Role::King].contains(&it))
    {
        "there is no such promotion".to_owned()
    } else {
        "it leaves the king in check".to_owned()
    }
}

/// Where a piece of the side to move could go if checks did not count, and `occupied` were in its way.
fn reach(position: &Chess, role: Role, from: Square, occupied: Bitboard) -> Bitboard {
    let color = position.turn();
    let attacked = attacks::attacks(from, role.of(color), occupied);
    if role != Role::Pawn {
        return attacked;
    }
    let en_passant: Bitboard = position.maybe_ep_square().into_iter().collect();
    let forward = |squares: Bitboard| squares.shift(color.fold_wb(8, -8)) & !occupied;
    let one_step = forward(from.into());
    let two_steps = forward(one_step) & color.relative_rank(shakmaty::Rank::Fourth);
    (attacked & (position.them() | en_passant)) | one_step | two_steps
}

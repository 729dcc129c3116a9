//! Positions and moves as text, and the moves that led to a position.

use shakmaty::fen::Fen;
use shakmaty::san::SanPlus;
use shakmaty::uci::UciMove;
use shakmaty::{
    CastlingMode, Chess, EnPassantMode, File, Move, Position, PositionError, Rank, Role, Square,
};

use crate::base::{InputError, text};
use crate::results::Color;

/// Below this halfmove clock the fifty-move rule lies beyond an engine's horizon.
const CLOCK_THAT_MATTERS: u32 = 60;

/// Reads a FEN, with or without its move counters. Castling rights and an en passant square that
/// the board rules out are dropped, as board editors often leave them in.
pub fn parse_fen(written: &str) -> Result<Chess, InputError> {
    let refuse = |cause: String| {
        let written = text::excerpt(written, 100);
        InputError::new(format!("`{written}` is not a usable FEN: {cause}"))
    };
    let fen = Fen::from_ascii(written.as_bytes()).map_err(|error| refuse(error.to_string()))?;
    let mut fields = written.split_ascii_whitespace().skip(1);
    if fields.next().is_none() {
        return Err(refuse("it does not say who moves".into()).help("add `w` or `b`"));
    }
    if (fields.next()).is_some_and(|rights| rights.contains(|c| !"KQkq-".contains(c))) {
        return Err(refuse("Chess960 castling is not supported".into()));
    }
    fen.into_position(CastlingMode::Standard)
        .or_else(PositionError::ignore_invalid_castling_rights)
        .or_else(PositionError::ignore_invalid_ep_square)
        .map_err(|error| refuse(error.to_string()))
}

pub fn fen(position: &Chess) -> String {
    Fen::from_position(position, EnPassantMode::Legal).to_string()
}

/// The first four fields of the FEN: the position without its counters.
pub fn epd(position: &Chess) -> String {
    shakmaty::fen::Epd::from_position(position, EnPassantMode::Legal).to_string()
}

pub fn uci(played: Move) -> String {
    UciMove::from_standard(played).to_string()
}

/// SAN with its mark for check or mate.
pub fn san(position: &Chess, played: Move) -> String {
    SanPlus::from_move(position.clone(), played).to_string()
}

/// `12.` before White's move, `12...` before Black's.
pub fn move_number(position: &Chess) -> String {
    let dots = position.turn().fold_wb(".", "...");
    format!("{}{dots}", position.fullmoves())
}

/// The legal move that `uci` names.
pub fn legal(position: &Chess, uci: &str) -> Option<Move> {
    let uci = UciMove::from_ascii(uci.as_bytes()).ok()?;
    uci.to_move(position).ok()
}

pub fn after(position: &Chess, played: Move) -> Chess {
    let mut next = position.clone();
    next.play_unchecked(played);
    next
}

/// The legal moves in the alphabetical order of their UCI, which says nothing of their quality.
pub fn sorted_moves(position: &Chess) -> Vec<Move> {
    let mut moves = position.legal_moves().to_vec();
    moves.sort_by_cached_key(|played| uci(*played));
    moves
}

/// What a piece is worth.
pub fn pawns(role: Role) -> i32 {
    match role {
        Role::Pawn => 1,
        Role::Knight | Role::Bishop => 3,
        Role::Rook => 5,
        Role::Queen | Role::King => 9,
    }
}

/// What a move takes or gains by promotion, in pawns.
pub fn material_won(played: Move) -> i32 {
    played.capture().map_or(0, pawns) + played.promotion().map_or(0, |role| pawns(role) - 1)
}

pub fn side_to_move(position: &Chess) -> Color {
    position.turn().fold_wb(Color::White, Color::Black)
}

/// The board from White's side. The `marked` square's piece stands in brackets.
pub fn diagram(position: &Chess, marked: Option<Square>) -> String {
    let mut drawn = String::new();
    for rank in Rank::ALL.into_iter().rev() {
        let mut row = rank.char().to_string();
        let mut gap = ' ';
        for file in File::ALL {
            let square = Square::from_coords(file, rank);
            let is_marked = marked == Some(square);
            row.push(if is_marked { '[' } else { gap });
            row.push(position.board().piece_at(square).map_or('.', |p| p.char()));
            gap = if is_marked { ']' } else { ' ' };
        }
        row.push(gap);
        drawn += row.trim_end();
        drawn.push('\n');
    }
    drawn + "  a b c d e f g h"
}

/// A position and the moves that led to it.
#[derive(Debug, Clone, Default)]
pub struct History {
    /// Each move, with the position before it.
    steps: Vec<(Chess, Move)>,
    position: Chess,
}

impl History {
    pub fn starting_at(position: Chess) -> Self {
        let steps = Vec::new();
        Self { steps, position }
    }

    /// The history after legal `moves`.
    pub fn of_moves(start: Chess, moves: &[Move]) -> Self {
        let mut history = Self::starting_at(start);
        moves.iter().for_each(|played| history.push(*played));
        history
    }

    pub fn position(&self) -> &Chess {
        &self.position
    }

    pub fn steps(&self) -> &[(Chess, Move)] {
        &self.steps
    }

    pub fn last_move(&self) -> Option<Move> {
        self.steps.last().map(|(_, played)| *played)
    }

    /// Plays a legal move.
    pub fn push(&mut self, played: Move) {
        self.steps.push((self.position.clone(), played));
        self.position.play_unchecked(played);
    }

    /// The rule by which a game ends here. A draw that could be claimed is taken at once.
    pub fn ending(&self) -> Option<&'static str> {
        let position = &self.position;
        let earlier = self.reversible_steps().iter();
        if position.legal_moves().is_empty() {
            Some(if position.is_check() {
                "checkmate"
            } else {
                "stalemate"
            })
        } else if position.is_insufficient_material() {
            Some("insufficient_material")
        } else if position.halfmoves() >= 100 {
            Some("fifty_moves")
        } else if earlier.filter(|(other, _)| other == position).count() >= 2 {
            Some("repetition")
        } else {
            None
        }
    }

    /// The moves in SAN with their numbers, as words: `1.`, `e4`, `e5`.
    pub fn numbered_moves(&self) -> Vec<String> {
        let mut words = Vec::new();
        for (before, played) in &self.steps {
            if before.turn().is_white() || words.is_empty() {
                words.push(move_number(before));
            }
            words.push(san(before, *played));
        }
        words
    }

    /// UCI's `position` command. It holds only what can change the result of a game, so that a
    /// position has one analysis whatever its counters say and however it was reached.
    pub fn uci_command(&self) -> String {
        let steps = self.reversible_steps();
        let base = steps.first().map_or(&self.position, |(before, _)| before);
        let clock = Some(base.halfmoves()).filter(|clock| *clock >= CLOCK_THAT_MATTERS);
        let mut command = format!("position fen {} {} 1", epd(base), clock.unwrap_or(0));
        for (index, (_, played)) in steps.iter().enumerate() {
            command += if index == 0 { " moves " } else { " " };
            command += &uci(*played);
        }
        command
    }

    /// The steps since the last capture or pawn move.
    fn reversible_steps(&self) -> &[(Chess, Move)] {
        let count = self.position.halfmoves() as usize;
        &self.steps[self.steps.len().saturating_sub(count)..]
    }
}

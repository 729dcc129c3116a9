//! How people and models write chess moves. Finding one looks at the text alone, never at the board.

use shakmaty::{CastlingSide, Chess, File, Move, Position, Rank, Role, Square};

use crate::base::text::{self, after_any};
use crate::play::Illegal;

const PIECES: [(Role, &str, &str); 6] = [
    (Role::Pawn, "pawn", "♙♟"),
    (Role::Knight, "knight", "♘♞"),
    (Role::Bishop, "bishop", "♗♝"),
    (Role::Rook, "rook", "♖♜"),
    (Role::Queen, "queen", "♕♛"),
    (Role::King, "king", "♔♚"),
];
const CAPTURE_MARKS: [&str; 3] = ["x", "×", ":"];
const CAPTURE_WORDS: [&str; 5] = [
    " takes on ",
    " takes ",
    " captures on ",
    " captures ",
    " x ",
];
const PROMOTION_MARKS: [&str; 9] = [
    " promotes to a ",
    " promotes to ",
    " promoting to a ",
    " promoting to ",
    " = ",
    " =",
    "=",
    "/",
    "",
];
const SUFFIXES: [&str; 13] = [
    "+",
    "#",
    "\\#",
    " +",
    " e.p.",
    " e.p",
    "e.p.",
    " ep",
    "ep",
    " en passant",
    " checkmate",
    " check",
    " mate",
];

/// Follows the move in the message of its rejection.
pub const NOT_LEGAL: &str = "is not a legal move here";

/// As in "bishop captures on e5".
const MAX_BYTES_TO_RANK: usize = 24;

/// A well-formed move, which may be illegal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Written {
    Castle(CastlingSide),
    Step(Step),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Step {
    /// `None` in UCI, where it is whatever stands on the first square.
    pub role: Option<Role>,
    pub file: Option<File>,
    pub rank: Option<Rank>,
    pub to: Square,
    pub promotion: Option<Role>,
}

/// The move at the very start of `text`, and the text after it.
pub fn leading(text: &str) -> Option<(Written, &str)> {
    if text.starts_with(|c: char| c.is_ascii_punctuation()) {
        return None;
    }
    let finish = |(written, mut rest): (Written, _)| {
        for _ in 0..3 {
            let after = SUFFIXES.iter().find_map(|suffix| {
                after_any(rest, &[suffix]).filter(|after| ends_word(after) || *suffix == "+")
            });
            rest = after.unwrap_or(rest);
        }
        ends_word(rest).then_some((written, rest))
    };
    if let Some(castle) = castling(text).and_then(finish) {
        return Some(castle);
    }
    // A reply is searched for moves at every word, and most words are far from any square.
    if !text
        .bytes()
        .take(MAX_BYTES_TO_RANK)
        .any(|byte| byte.is_ascii_digit())
    {
        return None;
    }
    let step = |(step, rest)| finish((Written::Step(step), rest));
    named_piece_move(text)
        .and_then(step)
        .or_else(|| unnamed_move(text).and_then(step))
        .or_else(|| lettered_move(text).and_then(step))
}

/// The legal move that all of `text` names. Marks such as `!?` may follow it.
pub fn resolve(position: &Chess, text: &str) -> Result<Move, Illegal> {
    let shown = || text::excerpt(text, 40);
    let written = leading(text.trim_end_matches(['!', '?']))
        .filter(|(_, rest)| rest.is_empty())
        .ok_or_else(|| Illegal(format!("`{}` is not a chess move", shown())))?
        .0;
    let step = written.on(position);
    let mut moves = position.legal_moves();
    moves.retain(|legal| {
        let other = Step::of(*legal, position);
        // "Kg1" is a step of the king, and never castling.
        let is_spelled_out = !legal.is_castle() || step.from().is_some();
        is_spelled_out && step.shares_path(other)
    });
    let lacks_promotion = step.promotion.is_none() && !moves.is_empty();
    moves.retain(|legal| legal.promotion() == step.promotion);
    let cause = match moves[..] {
        [played] => return Ok(played),
        [] if lacks_promotion => "does not say which piece the pawn becomes",
        [] if position.is_check() => &format!("{NOT_LEGAL}; your king is in check"),
        [] => NOT_LEGAL,
        _ => "is ambiguous: more than one such piece can go there",
    };
    Err(Illegal(format!("{} {cause}", shown())))
}

/// Whether two texts can be spellings of one move, legal or not.
pub fn agree(position: &Chess, first: &str, second: &str) -> bool {
    let step = |text| leading(text).map(|(written, _)| written.on(position));
    (step(first).zip(step(second)))
        .is_some_and(|(a, b)| a.shares_path(b) && a.promotion == b.promotion)
}

/// Whether the text leaves open which of several pieces moves, as `Nd2` may.
pub fn is_ambiguous(position: &Chess, text: &str) -> bool {
    let Some((written, _)) = leading(text) else {
        return false;
    };
    let step = written.on(position);
    let mut moves = position.legal_moves();
    moves.retain(|legal| step.shares_path(Step::of(*legal, position)));
    moves.iter().any(|legal| legal.from() != moves[0].from())
}

impl Written {
    /// The move with its piece named, and castling as the king's two steps.
    pub fn on(self, position: &Chess) -> Step {
        let home = position.turn().backrank();
        let castle = |side: CastlingSide| Step {
            role: Some(Role::King),
            file: Some(File::E),
            rank: Some(home),
            to: side.king_to(position.turn()),
            promotion: None,
        };
        let mut step = match self {
            Self::Castle(side) => return castle(side),
            Self::Step(step) => step,
        };
        step.role = (step.role).or_else(|| position.board().role_at(step.from()?));
        let takes_own_rook = step.role == Some(Role::King)
            && step.from() == Some(Square::from_coords(File::E, home))
            && step.to.rank() == home
            && position.our(Role::Rook).contains(step.to);
        match step.to.file() {
            File::H if takes_own_rook => castle(CastlingSide::KingSide),
            File::A if takes_own_rook => castle(CastlingSide::QueenSide),
            _ => step,
        }
    }
}

impl Step {
    fn of(legal: Move, position: &Chess) -> Self {
        match legal.castling_side() {
            Some(side) => Written::Castle(side).on(position),
            None => Self {
                role: Some(legal.role()),
                file: legal.from().map(Square::file),
                rank: legal.from().map(Square::rank),
                to: legal.to(),
                promotion: legal.promotion(),
            },
        }
    }

    pub fn from(self) -> Option<Square> {
        Some(Square::from_coords(self.file?, self.rank?))
    }

    fn shares_path(self, other: Self) -> bool {
        fn fits<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.is_none() || b.is_none() || a == b
        }
        self.to == other.to
            && fits(self.role, other.role)
            && fits(self.file, other.file)
            && fits(self.rank, other.rank)
    }
}

fn castling(text: &str) -> Option<(Written, &str)> {
    let verbs = ["castling", "castles", "castle"];
    let sides: [(_, &[&str], &[&str]); 2] = [
        (
            CastlingSide::QueenSide,
            &["o-o-o", "0-0-0", "ooo"],
            &["queenside", "queen-side", "queen side", "long"],
        ),
        (
            CastlingSide::KingSide,
            &["o-o", "0-0", "oo"],
            &["kingside", "king-side", "king side", "short"],
        ),
    ];
    sides.into_iter().find_map(|(side, signs, names)| {
        let words = |first, second| after_any(after_any(text, first)?.strip_prefix(' ')?, second);
        let rest = after_any(text, signs)
            .or_else(|| words(&verbs, names))
            .or_else(|| words(names, &verbs))?;
        Some((Written::Castle(side), rest))
    })
}

/// `knight to f3`, `rook from a1 to d1`.
fn named_piece_move(text: &str) -> Option<(Step, &str)> {
    let (role, rest) = piece_name(text)?;
    let after = |words| path(Some(role), after_any(rest, words)?);
    // "knight on f3" and "knight f3 is pinned" move nothing.
    path(Some(role), rest)
        .or_else(|| after(&[" from ", " on ", " "]).filter(|(step, _)| step.from().is_some()))
        .or_else(|| after(&[" "]).filter(|(_, rest)| ends_phrase(rest)))
}

/// UCI, or a pawn's move in SAN. So `bxc3` is the pawn's, and `bxe5`, which no pawn could play,
/// is left for the bishop.
fn unnamed_move(text: &str) -> Option<(Step, &str)> {
    let (mut step, rest) = path(None, text)?;
    // A capital B is the bishop, unless the squares are in capitals too: `B4`, `B2B4`.
    let written = &text[..text.len() - rest.len()];
    let is_in_capitals =
        step.rank.is_some() && written.contains(&step.to.to_string().to_uppercase());
    if text.starts_with('B') && step.file.is_some() && !is_in_capitals {
        return None;
    }
    if step.from().is_none() {
        let is_capture = after_any(text, &CAPTURE_MARKS).is_some();
        let is_pawn_move = match step.file {
            Some(file) => file.distance(step.to.file()) == 1,
            None => step.rank.is_none() && (is_capture || square(text).is_some()),
        };
        if !is_pawn_move {
            return None;
        }
        step.role = Some(Role::Pawn);
        step.file = step.file.or((!is_capture).then_some(step.to.file()));
    }
    Some((step, rest))
}

fn lettered_move(text: &str) -> Option<(Step, &str)> {
    let (role, rest) = piece_letter(text)?;
    let is_figurine = !text.starts_with(|c: char| c.is_ascii());
    let rest = rest
        .strip_prefix(' ')
        .filter(|_| is_figurine)
        .unwrap_or(rest);
    path(Some(role), rest)
}

/// What follows the piece: an origin in part or whole, a link, the target and a promotion.
fn path(role: Option<Role>, text: &str) -> Option<(Step, &str)> {
    let (file, after_file) = file(text).map_or((None, text), |(file, rest)| (Some(file), rest));
    let (rank, after_origin) = rank(after_file).map_or((None, after_file), |(r, t)| (Some(r), t));
    let step = |file, rank, (to, rest): (Square, _)| {
        let (promotion, rest) = promotion(to, rest).map_or((None, rest), |(p, t)| (Some(p), t));
        let step = Step {
            role,
            file,
            rank,
            to,
            promotion,
        };
        (step, rest)
    };
    let target = |links: &[&str]| {
        let target = links
            .iter()
            .find_map(|link| square(after_any(after_origin, &[link])?));
        target.map(|target| step(file, rank, target))
    };
    // In "e4 takes d5 away" and "Nf3 - e5 is next" the second square belongs to a comment.
    let spaced_target = |links| {
        target(links).filter(|(_, rest)| ends_phrase(rest) || file.is_none() || rank.is_none())
    };
    let is_square = role.is_none() && file.is_some() && rank.is_some();
    let capture = target(&CAPTURE_MARKS).or_else(|| spaced_target(&CAPTURE_WORDS));
    let is_capture = capture.is_some();
    let (mut step, rest) = capture
        .or_else(|| target(&["", "-", "->", "→", " -> ", " → ", " to "]))
        .or_else(|| spaced_target(&[" - "]))
        .or_else(|| spaced_target(&[" "]).filter(|_| is_square))
        .or_else(|| Some(step(None, None, square(text)?)))?;
    if role == Some(Role::Pawn) && !is_capture {
        step.file = step.file.or(Some(step.to.file()));
    }
    Some((step, rest))
}

fn promotion(to: Square, text: &str) -> Option<(Role, &str)> {
    if !matches!(to.rank(), Rank::First | Rank::Eighth) {
        return None;
    }
    let piece = |text| piece_name(text).or_else(|| piece_letter(text));
    let in_brackets = || {
        let (role, rest) = piece(after_any(text, &["(=", " (=", "(", " ("])?)?;
        Some((role, rest.strip_prefix(')')?))
    };
    let after_space = || piece_letter(text.strip_prefix(' ')?).filter(|(_, t)| ends_phrase(t));
    (PROMOTION_MARKS.iter())
        .find_map(|mark| piece(after_any(text, &[mark])?))
        .or_else(in_brackets)
        .or_else(after_space)
        .filter(|(_, rest)| ends_word(rest))
}

fn piece_name(text: &str) -> Option<(Role, &str)> {
    (PIECES.iter()).find_map(|(role, name, _)| Some((*role, after_any(text, &[name])?)))
}

fn piece_letter(text: &str) -> Option<(Role, &str)> {
    first_char(text, |c| {
        let figurine = PIECES.iter().find(|(.., figurines)| figurines.contains(c));
        figurine.map(|(role, ..)| *role).or(Role::from_char(c))
    })
}

fn square(text: &str) -> Option<(Square, &str)> {
    let (file, rest) = file(text)?;
    let (rank, rest) = rank(rest)?;
    Some((Square::from_coords(file, rank), rest))
}

fn file(text: &str) -> Option<(File, &str)> {
    first_char(text, |c| File::from_char(c.to_ascii_lowercase()))
}

fn rank(text: &str) -> Option<(Rank, &str)> {
    first_char(text, Rank::from_char)
}

fn first_char<T>(text: &str, read: impl Fn(char) -> Option<T>) -> Option<(T, &str)> {
    let mut chars = text.chars();
    Some((read(chars.next()?)?, chars.as_str()))
}

/// Whether a word ends before `rest`. It does not in `e4-square`, `e4's` or `e45`.
fn ends_word(rest: &str) -> bool {
    let rest = rest.strip_prefix(['-', '\'']).unwrap_or(rest);
    !rest.starts_with(|c: char| c.is_ascii_alphanumeric())
}

fn ends_phrase(rest: &str) -> bool {
    ends_word(rest.strip_prefix(' ').unwrap_or(rest))
}

pub fn name(role: Role) -> &'static str {
    PIECES[role as usize - 1].1
}

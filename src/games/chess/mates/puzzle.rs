//! Finds a mate of a given depth in games that are played from a seed.

use shakmaty::{CastlingMode, Chess, Color, EnPassantMode, Move, Position, Role};

use super::checks::Checks;
use super::defence;
use super::prover::{Allowance, Finding, OutOfNodes, Prover};
use super::self_play::{self, material};
use crate::base::{Rng, Seed};
use crate::games::chess::board::{self, History};
use crate::games::chess::greedy;
use crate::play::Split;

/// The moves of a game from which puzzles are taken.
const FIRST_MOVE: u32 = 11;
const LAST_MOVE: u32 = 50;
/// In pawns. A side that leads by more would win with any move.
const MAX_LEAD: i32 = 5;
/// A game gives no more puzzles once a side has less material, trails by more, or has fewer pawns.
const MIN_MATERIAL: i32 = 12;
const MAX_DEFICIT: i32 = 9;
const MIN_PAWNS: usize = 3;
/// With fewer, a guess would be right too often.
const MIN_LEGAL_MOVES: usize = 15;

/// The nodes to find a mate by checks, to weigh one defence, and to look for a quicker mate.
const NODES_TO_FIND: u32 = 2_000;
const NODES_TO_DEFEND: u32 = 5_000;
const NODES_TO_SHORTEN: u32 = 300_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Puzzle {
    pub position: Chess,
    /// The player's moves, with the longest defence between them. The last one mates.
    pub line: Vec<Move>,
}

impl Puzzle {
    /// The seed's mate in `depth`. Each position of its line with the player to move is in `half`.
    pub fn make(depth: u8, half: Split, player: Color, seed: Seed) -> Self {
        let mut rng = seed.rng();
        loop {
            if let Some(puzzle) = from_one_game(depth, half, player, &mut rng) {
                return puzzle;
            }
        }
    }

    /// Each position in which the player moves, with the line's move.
    fn decisions(&self) -> Vec<(Chess, Move)> {
        let history = History::of_moves(self.position.clone(), &self.line);
        history.steps().iter().step_by(2).cloned().collect()
    }
}

/// What decides a position's half: the king and the pawns of the side to move. A mating attack
/// seldom moves these, so few puzzles are lost by keeping a whole line in one half.
pub fn split_content(position: &Chess) -> String {
    let from_own_side = |role: Role| {
        let squares = position.our(role);
        u64::from(position.turn().fold_wb(squares, squares.flip_vertical()))
    };
    format!(
        "{:x} {:x}",
        from_own_side(Role::King),
        from_own_side(Role::Pawn)
    )
}

fn from_one_game(depth: u8, half: Split, player: Color, rng: &mut Rng) -> Option<Puzzle> {
    let mut position = Chess::new();
    let mut prover = Prover::default();
    while is_still_a_contest(&position) {
        if looks_open(&position)
            && half.holds(&split_content(&position))
            && mates_by_checks(&mut prover, &position, depth) == Ok(true)
            && let Ok(Some(puzzle)) =
                puzzle_at(&mut prover, for_player(&position, player), depth, half)
        {
            return Some(puzzle);
        }
        position.play_unchecked(self_play::next_move(&position, rng)?);
    }
    None
}

fn is_still_a_contest(position: &Chess) -> bool {
    let [white, black] = Color::ALL.map(|color| material(position, color));
    let has_pawns = |color: Color| position.board().by_piece(color.pawn()).count() >= MIN_PAWNS;
    position.fullmoves().get() <= LAST_MOVE
        && Color::ALL.into_iter().all(has_pawns)
        && white.min(black) >= MIN_MATERIAL
        && (white - black).abs() <= MAX_DEFICIT
}

/// Whether the position could be of any game, with nothing to show that a mate is near.
fn looks_open(position: &Chess) -> bool {
    let lead = material(position, position.turn()) - material(position, !position.turn());
    let has_two_queens = |color: Color| position.board().by_piece(color.queen()).more_than_one();
    position.fullmoves().get() >= FIRST_MOVE
        && lead <= MAX_LEAD
        && !position.is_check()
        && !Color::ALL.into_iter().any(has_two_queens)
}

/// Whether checks alone mate in `depth` moves, and in no fewer.
fn mates_by_checks(prover: &mut Prover, position: &Chess, depth: u8) -> Result<bool, OutOfNodes> {
    let mut mates = |nodes: u32, moves: u8| -> Result<bool, OutOfNodes> {
        let checks = Allowance::checks(moves);
        Ok(prover.allow(nodes).mating_move(position, checks)?.is_some())
    };
    Ok(mates(NODES_TO_FIND, depth)? && !mates(NODES_TO_DEFEND, depth - 1)?)
}

/// The position, or else its mirror image with the colours swapped, so that one game serves both.
fn for_player(position: &Chess, player: Color) -> Chess {
    let mut setup = position.to_setup(EnPassantMode::Legal);
    if position.turn() != player {
        setup.mirror();
    }
    let mirrored = setup.position(CastlingMode::Standard);
    mirrored.expect("the mirror image of a legal position is legal")
}

/// The cheap tests come first.
fn puzzle_at(
    prover: &mut Prover,
    position: Chess,
    depth: u8,
    half: Split,
) -> Result<Option<Puzzle>, OutOfNodes> {
    if position.legal_moves().len() < MIN_LEGAL_MOVES {
        return Ok(None);
    }
    let [first] = mating_checks(prover.allow(NODES_TO_DEFEND), &position, depth)?[..] else {
        return Ok(None);
    };
    let Some(line) = line_from(prover, &position, first, depth) else {
        return Ok(None);
    };
    let puzzle = Puzzle { position, line };
    let decisions = puzzle.decisions();
    if !decisions
        .iter()
        .all(|(position, _)| half.holds(&split_content(position)))
    {
        return Ok(None);
    }
    if depth > 1 && !defeats_greedy(prover.allow(NODES_TO_DEFEND), &decisions)? {
        return Ok(None);
    }
    let quicker = prover
        .allow(NODES_TO_SHORTEN)
        .quickest_mate(&puzzle.position, depth - 1);
    Ok((!matches!(quicker, Finding::Mate(_))).then_some(puzzle))
}

/// The checks that mate `within` so many moves, by checks alone.
fn mating_checks(
    prover: &mut Prover,
    position: &Chess,
    within: u8,
) -> Result<Vec<Move>, OutOfNodes> {
    let checks = Checks::of(position);
    let mut mating = Vec::new();
    for played in board::sorted_moves(position) {
        let after = board::after(position, played);
        if checks.includes(played) && prover.is_mated(&after, Allowance::checks(within - 1))? {
            mating.push(played);
        }
    }
    Ok(mating)
}

/// The line against the longest defence; `None` if it turns out to be shorter than `depth`.
fn line_from(prover: &mut Prover, start: &Chess, first: Move, depth: u8) -> Option<Vec<Move>> {
    let mut line = vec![first];
    let mut position = board::after(start, first);
    for left in (1..depth).rev() {
        let defence = defence::longest(prover, &position, left, NODES_TO_DEFEND)?;
        let mate = match defence.then {
            Finding::Mate(mate) if mate.moves == left => mate,
            _ => return None,
        };
        for played in [defence.reply, mate.first] {
            line.push(played);
            position.play_unchecked(played);
        }
    }
    Some(line)
}

/// Whether `greedy` must leave the line, whatever it draws, and has no other known mate till then.
fn defeats_greedy(prover: &mut Prover, decisions: &[(Chess, Move)]) -> Result<bool, OutOfNodes> {
    for (index, (position, right)) in decisions.iter().enumerate() {
        let within = (decisions.len() - index) as u8;
        let mating = mating_checks(prover, position, within)?;
        let choices = greedy::best_moves(position);
        if choices
            .iter()
            .any(|choice| choice != right && mating.contains(choice))
        {
            return Ok(false);
        }
        if !choices.contains(right) {
            return Ok(true);
        }
    }
    Ok(false)
}

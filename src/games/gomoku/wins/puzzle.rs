//! Making one puzzle: quick games are played until a position is proved to have the wanted depth.

use super::defence;
use crate::games::gomoku::board::Board;
use crate::games::gomoku::casual;
use crate::games::gomoku::engine::{Attacks, Proof, Prover, Scope, Solver};
use crate::games::gomoku::greedy;
use crate::games::gomoku::point::Point;
use crate::games::gomoku::state::mover_of;
use crate::play::{Split, Wanted};
use crate::results::Color;

/// For the proof of one position's depth. `master` has more, so it solves every puzzle.
const NODES: u64 = 50_000;
/// For the first look at a position, which turns nearly all of them away.
const GLANCE_NODES: u64 = 600;
/// From this depth on, `greedy` must fail.
const BEYOND_GREEDY: u32 = 3;
/// Up to this depth, a search of every move shows that no win is quicker, and that a wrong move is
/// wrong. In a deeper puzzle the other side must threaten a forced win, which refutes a slow move.
const FULLY_SEARCHED: u32 = 5;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Puzzle {
    /// The game that led to the position.
    pub opening: Vec<Point>,
    /// The player's moves in one winning line.
    pub line: Vec<Point>,
    /// The longest defence against them.
    pub replies: Vec<Point>,
}

impl Puzzle {
    /// `empty` must be large enough for the depth, or this never ends.
    pub fn make(empty: &Board, wanted: Wanted) -> Self {
        let mut rng = wanted.seed.rng();
        loop {
            let solution = |prover: &mut Prover, stones| solve(prover, stones, wanted);
            let found = casual::play_until(&mut Prover::new(empty, 0), &mut rng, solution);
            if let Some((opening, (line, replies))) = found {
                return Self {
                    opening,
                    line,
                    replies,
                };
            }
        }
    }
}

/// The half goes by the number of the move that makes five, which is the same all along a line.
pub fn half_of(stones: usize, depth: u32) -> Split {
    let winning_move = stones / 2 + depth as usize;
    if winning_move % 2 == 1 {
        Split::Dev
    } else {
        Split::Test
    }
}

/// The winning line and its replies, if the position is the puzzle that is wanted.
fn solve(prover: &mut Prover, stones: usize, wanted: Wanted) -> Option<(Vec<Point>, Vec<Point>)> {
    let Wanted { depth, color, .. } = wanted;
    let fits = mover_of(stones) == color
        && half_of(stones, depth) == wanted.half
        && looks_right(prover, color, depth) == Ok(true)
        && is_puzzle(prover.position.board(), color, depth);
    if !fits {
        return None;
    }
    winning_line(prover.position.board(), color, depth)
}

/// Whether a narrow search finds a win in `depth` moves, and no quicker one.
fn looks_right(prover: &mut Prover, player: Color, depth: u32) -> Proof<bool> {
    prover.nodes = GLANCE_NODES;
    let mut wins = |threes: u32, moves: u32| -> Proof<bool> {
        let scope = Scope::narrow(threes).within(moves);
        Ok(prover.winning_move(player, scope)?.is_some())
    };
    // A long win with more threes takes too long to find.
    let threes = if depth <= FULLY_SEARCHED { 2 } else { 1 };
    if wins(0, depth - 1)? || !wins(threes, depth)? || wins(threes, depth - 1)? {
        return Ok(false);
    }
    prover.nodes = 5 * GLANCE_NODES;
    let quicker = prover.winning_move(player, Scope::narrow(threes + 1).within(depth - 1));
    Ok(!matches!(quicker, Ok(Some(_))))
}

/// The cheap tests come first.
fn is_puzzle(board: &Board, player: Color, depth: u32) -> bool {
    if depth > FULLY_SEARCHED && defence::counter_attack(board, player.other()).is_none() {
        return false;
    }
    if first_move(board, player, depth).is_none() {
        return false;
    }
    if depth >= BEYOND_GREEDY && is_solved_by(greedy::choose, board, player, depth) {
        return false;
    }
    let quicker = || Solver::new(board, NODES).winning_move(player, depth - 1, Attacks::All);
    depth > FULLY_SEARCHED || quicker() == Ok(None)
}

/// The player's moves and the replies, if each pair leaves a puzzle that is one move shallower.
pub fn winning_line(board: &Board, player: Color, depth: u32) -> Option<(Vec<Point>, Vec<Point>)> {
    let mut board = board.clone();
    let (mut line, mut replies) = (Vec::new(), Vec::new());
    for moves_left in (0..depth).rev() {
        let point = first_move(&board, player, moves_left + 1)?;
        board.place(point, player);
        line.push(point);
        if moves_left > 0 {
            let reply = defence::reply(&board, player.other(), moves_left)?;
            board.place(reply, player.other());
            replies.push(reply);
        }
    }
    Some((line, replies))
}

/// The first move of the quickest win, if that takes just `depth` moves.
fn first_move(board: &Board, player: Color, depth: u32) -> Option<Point> {
    let (moves, point) = quickest_win(board, player, depth)?;
    (moves == depth).then_some(point)
}

/// The length and the first move of the quickest win, if one of at most `most` moves is found.
pub fn quickest_win(board: &Board, player: Color, most: u32) -> Option<(u32, Point)> {
    Solver::new(board, NODES).quickest_win(player, most).ok()?
}

/// Whether a player that picks its moves with `choose` makes five within `depth` moves.
pub fn is_solved_by(
    mut choose: impl FnMut(&Board, Color) -> Option<Point>,
    board: &Board,
    player: Color,
    depth: u32,
) -> bool {
    let mut board = board.clone();
    for moves_left in (0..depth).rev() {
        let Some(point) = choose(&board, player) else {
            return false;
        };
        if board.makes_five(point, player) {
            return true;
        }
        if moves_left == 0 {
            break;
        }
        board.place(point, player);
        match defence::reply(&board, player.other(), moves_left) {
            Some(reply) if !board.makes_five(reply, player.other()) => {
                board.place(reply, player.other());
            }
            _ => return false,
        }
    }
    false
}

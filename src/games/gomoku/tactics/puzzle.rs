//! Making one puzzle: quick games are played until a position is proved to be of the wanted kind.

use crate::base::Seed;
use crate::games::gomoku::casual;
use crate::games::gomoku::engine::{Proof, Prover, Scope, Threat};
use crate::games::gomoku::point::Point;
use crate::games::gomoku::state::{Variant, mover_of};
use crate::results::Color;

/// For all the proofs about one position. It is well below what `master` has for the same proofs.
const NODES: u64 = 2500;
const MAX_GAMES: usize = 20_000;
/// More right answers would make a guess too likely to be one.
const MAX_DEFENCES: usize = 4;

/// What a puzzle asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Category {
    /// Five within that many moves.
    Win(u32),
    /// Stop a five.
    Block,
    /// Stop a win by fours.
    Defend,
}

impl Category {
    pub const ALL: [Self; 6] = [
        Self::Win(1),
        Self::Win(2),
        Self::Win(3),
        Self::Win(5),
        Self::Block,
        Self::Defend,
    ];

    pub fn name(self) -> String {
        match self {
            Self::Win(moves) => format!("win-{moves}"),
            Self::Block => "block".to_owned(),
            Self::Defend => "defend".to_owned(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Puzzle {
    pub category: Category,
    /// The game that led to the position.
    pub moves: Vec<Point>,
    /// The player's moves in one winning line, or every move that defends.
    pub solution: Vec<Point>,
}

impl Puzzle {
    /// `None` when the board has no room for such a puzzle.
    pub fn make(variant: Variant, category: Category, seed: Seed) -> Option<Self> {
        let mut rng = seed.rng();
        let mut prover = Prover::new(&variant.board(), 0);
        let solution = |prover: &mut Prover, stones| {
            prover.nodes = NODES;
            solve(prover, category, mover_of(stones)).ok()?
        };
        let (moves, solution) =
            (0..MAX_GAMES).find_map(|_| casual::play_until(&mut prover, &mut rng, solution))?;
        Some(Self {
            category,
            moves,
            solution,
        })
    }
}

/// The solution, if the position is a puzzle of that category.
fn solve(prover: &mut Prover, category: Category, mover: Color) -> Proof<Option<Vec<Point>>> {
    let position = &prover.position;
    let five = position.five(mover);
    let threat = position.five(mover.other());
    match (category, five, threat) {
        (Category::Win(1), Some(five), _) => Ok(Some(vec![five])),
        (Category::Win(moves @ 2..), None, None) => win_in_exactly(prover, mover, moves),
        (Category::Block, None, Some(_)) => {
            Ok(prover.escape(mover, Scope::FOURS)?.map(|block| vec![block]))
        }
        (Category::Defend, None, None) => defences(prover, mover),
        _ => Ok(None),
    }
}

fn win_in_exactly(prover: &mut Prover, mover: Color, moves: u32) -> Proof<Option<Vec<Point>>> {
    let win = prover.shortest_win_within(mover, moves)?;
    let Some(win) = win.filter(|win| win.moves.len() == moves as usize) else {
        return Ok(None);
    };
    let sooner = Scope {
        threes: moves,
        ..Scope::FOURS.within(moves - 1)
    };
    Ok((prover.winning_move(mover, sooner)?.is_none()).then_some(win.moves))
}

/// One move must settle the matter. So the player has no four with which to put it off, and no
/// move that stops the fours loses to one or two threes.
fn defences(prover: &mut Prover, mover: Color) -> Proof<Option<Vec<Point>>> {
    let fours = [Threat::Four, Threat::FourThree, Threat::OpenFour];
    if (fours.iter()).any(|&four| prover.position.count(mover, four) > 0) {
        return Ok(None);
    }
    let mut defences = Vec::new();
    for point in prover.replies(mover, Scope::FOURS)?.unwrap_or_default() {
        if prover.position.allows(point, mover) && !prover.loses(point, mover, Scope::FOURS)? {
            if defences.len() == MAX_DEFENCES || prover.loses(point, mover, Scope::narrow(2))? {
                return Ok(None);
            }
            defences.push(point);
        }
    }
    Ok((!defences.is_empty()).then_some(defences))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::games::gomoku::board::{Board, RuleSet};
    use crate::games::gomoku::samples::{RULE_SETS, game, variant, wins_by_brute_force};

    /// Puzzles under every rule set, each with its board, reached by legal moves.
    fn puzzles(category: Category, size: usize, count: u64) -> Vec<(Puzzle, Board)> {
        let make = |seed: u64| {
            let variant = variant(RULE_SETS[seed as usize % 3], size);
            let puzzle = Puzzle::make(variant, category, Seed::new(seed)).unwrap();
            let state = game(variant, &variant.write_all(puzzle.moves.clone()).join(" "));
            (puzzle, state.board().clone())
        };
        (0..count).map(make).collect()
    }

    fn confirm_wins(moves: u32, size: usize, count: u64) {
        for (puzzle, mut board) in puzzles(Category::Win(moves), size, count) {
            assert!(wins_by_brute_force(&mut board, moves), "{puzzle:?}");
            assert!(moves == 1 || !wins_by_brute_force(&mut board, moves - 1));
        }
    }

    /// The legal moves after which the other side has no five within `moves`.
    fn safe_moves(board: &Board, moves: u32) -> Vec<Point> {
        let mover = mover_of(board.stone_count());
        let is_safe = |&point: &Point| {
            let mut board = board.clone();
            board.place(point, mover);
            !wins_by_brute_force(&mut board, moves)
        };
        board.legal_points(mover).filter(is_safe).collect()
    }

    #[test]
    fn brute_force_confirms_the_shortest_puzzles() {
        confirm_wins(1, 11, 9);
        confirm_wins(2, 11, 9);
        for (puzzle, mut board) in puzzles(Category::Block, 11, 9) {
            assert!(!wins_by_brute_force(&mut board, 1));
            assert_eq!(safe_moves(&board, 1), puzzle.solution);
        }
    }

    #[test]
    #[ignore = "too slow unoptimised"]
    fn brute_force_confirms_wins_in_three_and_defences() {
        confirm_wins(3, 15, 30);
        for (_, mut board) in puzzles(Category::Win(5), 11, 9) {
            assert!(!wins_by_brute_force(&mut board, 3));
        }
        let mut settled = 0;
        for (puzzle, board) in puzzles(Category::Defend, 11, 30) {
            let safe = safe_moves(&board, 2);
            assert!(puzzle.solution.iter().all(|point| safe.contains(point)));
            settled += usize::from(safe == puzzle.solution);
        }
        // The others threaten a longer win than brute force can see.
        assert!(settled >= 5, "{settled}");
    }

    #[test]
    fn a_seed_always_makes_the_same_puzzle() {
        let variant = variant(RuleSet::Freestyle, 15);
        let puzzle = Puzzle::make(variant, Category::Win(3), Seed::new(1)).unwrap();
        assert_eq!(variant.write_all(puzzle.solution), ["H7", "H8", "H10"]);
    }
}

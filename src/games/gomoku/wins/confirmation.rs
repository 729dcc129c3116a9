//! The slow tests of the set: other searches confirm its puzzles, and simple players fail them.

use super::defence;
use super::puzzle::{Puzzle, is_solved_by};
use crate::base::{Rng, Seed};
use crate::games::gomoku::board::{Board, RuleSet};
use crate::games::gomoku::engine::{MASTER_NODES, Prover, Scope, Threat};
use crate::games::gomoku::greedy;
use crate::games::gomoku::point::Point;
use crate::games::gomoku::samples::{RULE_SETS, variant, wins_by_brute_force};
use crate::games::gomoku::state::mover_of;
use crate::play::{Split, Wanted};
use crate::results::Color;

/// For each depth. They add up to 700, with fewer of the costly ones.
const PUZZLES: [usize; 8] = [110, 110, 110, 110, 110, 80, 40, 30];
const RANDOM_TRIES: usize = 3;

/// The start of a puzzle, with the player's colour.
fn start(rules: RuleSet, size: usize, depth: u32, number: usize) -> (Board, Color) {
    let wanted = Wanted {
        depth,
        half: [Split::Dev, Split::Test][number / 2 % 2],
        color: mover_of(number),
        seed: Seed::new(1000 * u64::from(depth) + number as u64),
    };
    let variant = variant(rules, size);
    let puzzle = Puzzle::make(&variant.board(), wanted);
    (variant.board_after(&puzzle.opening), wanted.color)
}

/// Whether the threat search of `master`, with ten times its nodes, finds a win within `moves`.
fn master_finds_win(board: &Board, player: Color, moves: u32) -> bool {
    let mut prover = Prover::new(board, 10 * MASTER_NODES);
    (0..moves).any(|threes| {
        let scope = Scope {
            threes,
            ..Scope::FOURS.within(moves)
        };
        matches!(prover.winning_move(player, scope), Ok(Some(_)))
    })
}

/// Five if it can, or else any four, or else any move.
fn random_four(board: &Board, player: Color, rng: &mut Rng) -> Option<Point> {
    let position = Prover::new(board, 0).position;
    let legal: Vec<Point> = board.legal_points(player).collect();
    let mut fours = legal.clone();
    let forcing = position.points_from(player, Threat::Four);
    fours.retain(|&point| forcing.contains(point));
    let any = rng.pick(if fours.is_empty() { &legal } else { &fours });
    position.five(player).or(any.copied())
}

#[test]
#[ignore = "too slow unoptimised"]
fn master_confirms_700_puzzles_and_simple_players_fail_the_deep_ones() {
    let mut rng = Seed::new(1).rng();
    let mut all_quicker = 0;
    for (depth, count) in (1..).zip(PUZZLES) {
        let (mut quicker, mut by_greedy, mut by_fours) = (0, 0, 0);
        for number in 0..count {
            let (board, player) = start(RuleSet::Freestyle, 19, depth, number);
            assert!(master_finds_win(&board, player, depth), "{depth}, {number}");
            quicker += usize::from(master_finds_win(&board, player, depth - 1));
            by_greedy += usize::from(is_solved_by(greedy::choose, &board, player, depth));
            for _ in 0..RANDOM_TRIES {
                let choose = |board: &Board, player| random_four(board, player, &mut rng);
                by_fours += usize::from(is_solved_by(choose, &board, player, depth));
            }
        }
        let by_greedy = 100.0 * by_greedy as f64 / count as f64;
        let by_fours = 100.0 * by_fours as f64 / (RANDOM_TRIES * count) as f64;
        println!(
            "win-{depth}: {quicker} of {count} have a quicker win; greedy solves {by_greedy:.1}% \
             and random fours {by_fours:.1}%"
        );
        assert!(depth < 3 || by_greedy <= 5.0);
        assert!(depth < 4 || by_fours <= 10.0);
        all_quicker += quicker;
    }
    assert!(all_quicker <= 700 / 50, "{all_quicker}");
}

/// After every first move of a puzzle, the judge and its defence must agree with brute force.
#[test]
#[ignore = "too slow unoptimised"]
fn brute_force_agrees_on_every_first_move_under_all_rules() {
    let (mut kept, mut lost) = (0, 0);
    for (number, depth) in (0..).zip([[3; 18], [4; 18]].concat()) {
        let (mut start, player) = start(RULE_SETS[number % 3], 7, depth, number);
        assert!(!wins_by_brute_force(&mut start, depth - 1));
        for point in start.legal_points(player) {
            let mut board = start.clone();
            board.place(point, player);
            let wins_after = |reply: Point| {
                let mut board = board.clone();
                board.place(reply, player.other());
                let wins = !board.makes_five(reply, player.other())
                    && wins_by_brute_force(&mut board, depth - 1);
                (board, wins)
            };
            let reply = defence::reply(&board, player.other(), depth - 1).unwrap();
            let (after, wins) = wins_after(reply);
            if wins {
                let mut others = board.legal_points(player.other());
                assert!(others.all(|other| wins_after(other).1), "{number}");
                kept += 1;
            } else {
                lost += 1;
            }
            if !after.makes_five(reply, player.other()) {
                let is_refuted = defence::is_out_of_reach(&after, player, depth - 1);
                assert_eq!(is_refuted, !wins, "{number}");
            }
        }
    }
    assert!(kept >= 36 && lost > 500, "{kept} kept and {lost} lost");
}

use shakmaty::{Chess, Color, Move, MoveList, Position};

use super::checks::{self, Checks};
use super::defence;
use super::prover::{Finding, Prover, place};
use super::puzzle::{Puzzle, split_content};
use super::{Attack, Verdict};
use crate::base::Seed;
use crate::games::chess::{board, greedy};
use crate::play::Split;

/// White mates in two with either rook, by a quiet move first.
const TWO_ROOKS: &str = "7k/8/8/8/8/8/R7/1R2K3 w - - 0 1";

fn position(fen: &str) -> Chess {
    board::parse_fen(fen).unwrap()
}

fn legal(position: &Chess, uci: &str) -> Move {
    board::legal(position, uci).unwrap()
}

/// The rule itself, with no pruning and no table.
fn mates_within(position: &Chess, moves: u8) -> bool {
    let mates = |played: &Move| is_mated(&board::after(position, *played), moves - 1);
    moves > 0 && position.legal_moves().iter().any(mates)
}

fn is_mated(position: &Chess, moves: u8) -> bool {
    let replies = position.legal_moves();
    if replies.is_empty() {
        return position.is_check();
    }
    let loses = |reply: &Move| mates_within(&board::after(position, *reply), moves);
    replies.iter().all(loses)
}

fn attack_along(start: &Chess, line: &str) -> Attack {
    let mut position = start.clone();
    let mut moves = Vec::new();
    for uci in line.split(' ') {
        let played = legal(&position, uci);
        position.play_unchecked(played);
        moves.push(played);
    }
    Attack::new(moves)
}

#[test]
fn the_short_cuts_find_just_the_checks_and_mates_that_playing_does() {
    let starts = [
        "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1",
        "5k2/8/8/8/8/8/8/R3K2R w KQ - 0 1",
        "8/8/8/8/8/8/8/R3K1k1 w Q - 0 1",
        "8/8/8/k2pP2R/8/8/8/4K3 w - d6 0 1",
        "3r4/2P1P1k1/8/8/3N4/8/1B4p1/4K3 w - - 0 1",
        "4r3/8/8/3k4/8/8/2P1N3/4K3 w - - 0 1",
    ];
    let mut rng = Seed::new(1).rng();
    for fen in starts.repeat(4) {
        let mut position = position(fen);
        for _ in 0..80 {
            let moves = position.legal_moves();
            let gives_check = |played: &Move| board::after(&position, *played).is_check();
            let mut expected: Vec<Move> = moves.iter().copied().filter(gives_check).collect();
            let mut listed = MoveList::new();
            Checks::of(&position).list(&mut listed);
            expected.sort_by_key(|check| place(*check));
            listed.sort_by_key(|check| place(*check));
            assert_eq!(listed[..], expected, "{}", board::fen(&position));
            for check in listed {
                let is_mate = board::after(&position, check).is_checkmate();
                assert_eq!(checks::is_mate(&position, check), is_mate);
            }
            let Some(played) = rng.pick(&moves) else {
                break;
            };
            position.play_unchecked(*played);
        }
    }
}

#[test]
fn every_move_gets_the_verdict_and_the_defence_of_a_plain_search() {
    let starts = [
        (TWO_ROOKS, "a2a7 h8g8 b1b8"),
        // Qg6 is stalemate.
        ("7k/8/8/5K2/8/8/8/6Q1 w - - 0 1", "f5f6 h8h7 g1g7"),
        (
            "4Q1bk/2R3pp/2r5/2P2p2/5P1P/1P2R3/6q1/4K3 w - - 1 30",
            "e8g8 h8g8 e3e8",
        ),
    ];
    for (fen, line) in starts {
        let start = position(fen);
        for played in start.legal_moves() {
            let after = board::after(&start, played);
            let attack = attack_along(&start, line).after_attack(&start, played);
            let wins = is_mated(&after, 1);
            let expected = if wins {
                Verdict::Winning
            } else {
                Verdict::Lost
            };
            assert_eq!(attack.verdict(), expected, "{played} at {fen}");
            if let Some(reply) = attack.next_move() {
                assert_eq!(mates_within(&board::after(&after, reply), 1), wins);
            }
        }
    }
}

#[test]
fn a_quiet_move_off_the_line_wins_and_a_mate_too_late_does_not() {
    let start = position(TWO_ROOKS);
    let attack = attack_along(&start, "a2a7 h8g8 b1b8");
    let quiet = legal(&start, "b1b7");
    let attack = attack.after_attack(&start, quiet);
    let reply = attack.next_move().unwrap();
    let last = board::after(&board::after(&start, quiet), reply);
    let attack = attack.after_defence(reply);
    let verdict_on = |uci| attack.after_attack(&last, legal(&last, uci)).verdict();
    assert_eq!(verdict_on("a2a8"), Verdict::Mated);
    assert_eq!(verdict_on("e1e2"), Verdict::Lost);
}

#[test]
fn the_defence_is_the_one_that_lasts_longest() {
    // Kf2 saves the rook and is mated at once.
    let start = position("4r1k1/pp4pp/2b5/5Q2/8/5P2/P2R2PP/2q3K1 w - - 1 24");
    let defence = defence::longest(&mut Prover::default(), &start, 2, 10_000).unwrap();
    assert_eq!(board::uci(defence.reply), "d2d1");
    assert!(matches!(defence.then, Finding::Mate(mate) if mate.moves == 2));
}

#[test]
fn a_proof_that_runs_out_of_nodes_shows_nothing() {
    let start = position(TWO_ROOKS);
    let with_nodes = |nodes| Prover::default().allow(nodes).quickest_mate(&start, 2);
    let enough = (0..1000).find(|nodes| with_nodes(*nodes) != Finding::Unknown);
    assert!(enough > Some(2));
    assert!(matches!(with_nodes(enough.unwrap()), Finding::Mate(mate) if mate.moves == 2));
}

#[test]
fn a_puzzle_is_a_mate_of_its_depth_in_its_half_that_greedy_misses() {
    let wanted = [(Split::Dev, Color::White), (Split::Test, Color::Black)];
    for (depth, (half, player)) in (1..=3).flat_map(|depth| wanted.map(|it| (depth, it))) {
        let seed = Seed::new(depth.into());
        let Puzzle { mut position, line } = Puzzle::make(depth, half, player, seed);
        assert_eq!(position.turn(), player);
        assert_eq!(line.len(), 2 * usize::from(depth) - 1);
        assert!(!mates_within(&position, depth - 1));
        let mut greedy_follows = true;
        for played in line {
            if position.turn() == player {
                assert!(half.holds(&split_content(&position)));
                greedy_follows &= greedy::best_moves(&position).contains(&played);
            }
            position = position.play(played).unwrap();
        }
        assert!(position.is_checkmate());
        assert_eq!(greedy_follows, depth == 1);
    }
}

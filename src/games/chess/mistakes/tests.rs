use serde_json::{Value, json};

use super::choice::{Choice, Evidence};
use super::illegal;
use crate::base::to_map;
use crate::games::chess::rules::ChessRules;
use crate::games::chess::scoring::MATE;
use crate::games::chess::{board, notation};
use crate::play::{self, Case, Limits, Referee, Round, RowKey, Rules};
use crate::results::{Attempt, Color, Feedback};

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
const BACK_RANK: &str = "6k1/5ppp/8/8/8/8/5PPP/R5K1 w - - 0 1";
const TWO_ROOKS: &str = "7k/8/8/8/8/8/R7/1R4K1 w - - 0 1";

fn line(feedback: Feedback) -> String {
    format!("{}: {}", feedback.kind, feedback.text)
}

/// The feedback on one move that an engine scored beside a better one.
fn scored(fen: &str, [played, better]: [&str; 2], scores: [i32; 2]) -> String {
    let position = board::parse_fen(fen).unwrap();
    let choice = Choice {
        position: &position,
        label: played.to_owned(),
        played: notation::resolve(&position, played).unwrap(),
        better: notation::resolve(&position, better).unwrap(),
        evidence: Evidence::Scores {
            played: scores[0],
            better: scores[1],
            reply: None,
        },
    };
    line(choice.feedback())
}

/// The feedback on an episode in which White is the player, and both sides reply with `moves`.
fn played(rules: &ChessRules, fen: &str, details: Value, moves: &str) -> String {
    let round = Round::first(Color::White);
    let case = Case {
        details: to_map(details),
        ..Case::new("case".to_owned(), fen.to_owned(), vec![round])
    };
    let limits = Limits::of(rules as &dyn Rules, Some(1));
    let mut referee = Referee::new(rules, case, round, limits).unwrap();
    for text in moves.split(' ') {
        let _ = referee.submit(Attempt::unmetered(&format!("Move: {text}"), 0));
    }
    let mut episode = referee.finish(RowKey::default(), 0).expect("it has ended");
    play::judge(rules, &mut episode).unwrap();
    episode.feedback.map(line).unwrap_or_default()
}

#[test]
fn each_kind_names_the_move_the_fault_and_a_better_move() {
    let defended_pawn = "4k3/8/2p5/3p4/8/8/8/3QK3 w - - 0 1";
    for (fen, moves, scores, expected) in [
        (
            BACK_RANK,
            ["h3", "Ra8"],
            [600, MATE - 1],
            "missed_mate: h3 misses a mate in 1. Ra8# gives it.",
        ),
        (
            "1r4k1/5ppp/8/8/8/8/5PPP/R5K1 w - - 0 1",
            ["Ra7", "h3"],
            [1 - MATE, 0],
            "allowed_mate: Ra7 allows a mate in 1 by Rb1#. h3 was better.",
        ),
        (
            defended_pawn,
            ["Qxd5", "Qd4"],
            [-300, 800],
            "losing_capture: Qxd5 takes a pawn but loses the queen to cxd5. Qd4 was better.",
        ),
        (
            "4k3/8/8/3p4/8/8/8/4KB2 w - - 0 1",
            ["Bc4", "Bd3"],
            [-100, 10],
            "hanging_piece: Bc4 leaves the bishop on c4 hanging to dxc4. Bd3 was better.",
        ),
        (
            "4k3/7p/8/n7/8/8/7P/R3K3 w - - 0 1",
            ["h3", "Rxa5"],
            [100, 600],
            "missed_capture: h3 misses a capture that wins material. Rxa5 takes the knight.",
        ),
        (
            START,
            ["a3", "e4"],
            [-5, 30],
            "weaker_move: a3 gives away 0.35 pawns by the engine's score. e4 was better.",
        ),
        (
            TWO_ROOKS,
            ["Kf2", "Ra7"],
            [MATE - 3, MATE - 2],
            "weaker_move: Kf2 mates later than it could. Ra7 was better.",
        ),
    ] {
        assert_eq!(scored(fen, moves, scores), expected);
    }
}

#[test]
fn a_piece_that_cannot_safely_be_taken_is_not_hanging() {
    for (fen, moves) in [
        // It is defended.
        ("3rk3/8/8/8/8/2P2N2/8/4K3 w - - 0 1", ["Nd4", "Ke2"]),
        // The pawn that attacks it is pinned.
        ("4k3/8/8/4p3/8/5N2/8/4R1K1 w - - 0 1", ["Nd4", "Nxe5"]),
        // The rook that takes it leaves the back rank to a mate.
        ("3r2k1/5ppp/8/8/8/5N2/5PPP/R5K1 w - - 0 1", ["Nd2", "h3"]),
    ] {
        let found = scored(fen, moves, [0, 300]);
        assert!(!found.starts_with("hanging_piece"), "{found}");
    }
    let unproved = scored("4k3/8/8/3p4/8/8/8/4KB2 w - - 0 1", ["Bc4", "Bd3"], [0, 10]);
    assert!(unproved.starts_with("weaker_move"), "{unproved}");
}

#[test]
fn a_puzzle_is_explained_by_its_answer() {
    let rules = ChessRules::default();
    let solution = json!({"solution": ["a2a7", "h8g8", "b1b8"]});
    let mate = json!({"within": 2, "line": ["a2a7", "h8g8", "b1b8"]});
    for (details, moves, expected) in [
        (&solution, "Ra7 Kg8 Rb8", ""),
        (
            &solution,
            "Kf1",
            "missed_mate: Kf1 misses a mate in 2. Ra7 forces it.",
        ),
        (
            &solution,
            "Ra7 Kg8 Kf1",
            "missed_mate: 2.Kf1 misses a mate in 1. Rb8# gives it.",
        ),
        (
            &mate,
            "Ra7 Kg8 Kf1",
            "missed_mate: 2.Kf1 misses a mate in 1. Rb8# gives it.",
        ),
        (
            &json!({"bm": ["g1f2"]}),
            "Kf1",
            "weaker_move: Kf1 is not the answer. Kf2 was right.",
        ),
        (
            &json!({"am": ["g1f1"]}),
            "Kf1",
            "weaker_move: Kf1 is a move to avoid.",
        ),
        (
            &solution,
            "Nf3",
            "illegal: The reply was rejected: Nf3 is illegal, since the player has no such piece \
             there. The move to play was Ra7.",
        ),
    ] {
        assert_eq!(played(&rules, TWO_ROOKS, details.clone(), moves), expected);
    }
    let escaped = played(&rules, TWO_ROOKS, mate, "Kf1");
    assert!(
        escaped.ends_with("then escapes. Ra7 forces it."),
        "{escaped}"
    );
}

#[test]
fn a_match_with_no_engine_is_explained_by_the_board() {
    let rules = ChessRules {
        opponent: Some(json!("random")),
        max_moves: Some(4),
        ..ChessRules::default()
    };
    for (fen, moves, start) in [
        (
            START,
            "f3 e5 g4 Qh4",
            "allowed_mate: 2.g4 allows a mate in 1 by Qh4#.",
        ),
        (
            START,
            "e4 e5 Ba6 bxa6",
            "hanging_piece: 2.Ba6 leaves the bishop on a6",
        ),
        (
            START,
            "e4 e5 Nf3 Nc6",
            "draw: The game was drawn (move cap)",
        ),
        (
            BACK_RANK,
            "h3 h6 h4 h5",
            "missed_mate: 1.h3 misses a mate in 1.",
        ),
    ] {
        let found = played(&rules, fen, json!({}), moves);
        assert!(found.starts_with(start), "{found}");
    }
}

#[test]
fn an_illegal_move_says_why() {
    let pinned = "4r1k1/8/8/8/8/8/4N3/4K2R w K - 0 1";
    for (fen, text, reason) in [
        (START, "e4e5", "the player has no such piece there"),
        (START, "e7e5", "the player has no such piece there"),
        (START, "Nd2", "the player's own pawn stands on d2"),
        (START, "Nd4", "no knight can reach d4"),
        (START, "e5", "the pawn on e2 cannot reach e5"),
        (START, "exd3", "the pawn on e2 cannot reach d3"),
        (START, "Bc4", "the bishop's way to c4 is blocked"),
        (START, "O-O", "a piece stands between the king and the rook"),
        (pinned, "Nc3", "it leaves the king in check"),
        (pinned, "e1c1", "the right to castle on that side is gone"),
        (
            "5rk1/8/8/8/8/8/8/4K2R w K - 0 1",
            "O-O",
            "the king would castle out of, through or into check",
        ),
        (
            "4r1k1/8/8/8/8/8/P7/4K3 w - - 0 1",
            "a4",
            "it leaves the king in check",
        ),
        (
            "6k1/P7/8/8/8/8/8/4K3 w - - 0 1",
            "a8=K",
            "there is no such promotion",
        ),
    ] {
        let position = board::parse_fen(fen).unwrap();
        let message = notation::resolve(&position, text).unwrap_err().0;
        let expected = format!("{text} is illegal, since {reason}");
        assert_eq!(illegal::explained(&position, &message), Some(expected));
    }
}

use std::collections::HashSet;

use super::{START, board, game_at};
use crate::base::Seed;
use crate::games::chess::openings;
use crate::play::State;

fn ending_after(fen: &str, moves: &str) -> Option<&'static str> {
    let mut state = game_at(fen);
    for text in moves.split(' ') {
        state.apply(text).unwrap();
    }
    state.end().map(|end| end.ending)
}

#[test]
fn every_rule_ends_a_game() {
    let shuffle = "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1";
    for (fen, moves, ending) in [
        (START, "f3 e5 g4 Qh4", Some("checkmate")),
        (START, shuffle, None),
        (START, &format!("{shuffle} Ng8"), Some("repetition")),
        ("7k/8/8/6Q1/8/8/8/K7 w - - 0 1", "Qg6", Some("stalemate")),
        (
            "7k/8/8/8/8/8/1r6/KB6 w - - 0 1",
            "Kxb2",
            Some("insufficient_material"),
        ),
        ("7k/8/8/8/8/8/8/KR6 w - - 98 80", "Rb2", None),
        ("7k/8/8/8/8/8/8/KR6 w - - 99 80", "Rb2", Some("fifty_moves")),
        ("7k/8/6K1/8/8/8/8/1R6 w - - 99 80", "Rb8", Some("checkmate")),
        // The first of the three still had its right to castle.
        (
            "4k3/8/8/8/8/8/8/4K2R w K - 0 1",
            "Rh2 Kd8 Rh1 Ke8 Rh2 Kd8 Rh1 Ke8",
            None,
        ),
    ] {
        assert_eq!(ending_after(fen, moves), ending, "{moves}");
    }
}

#[test]
fn an_engine_is_told_the_moves_that_could_repeat() {
    let mut state = game_at(START);
    for text in ["e4", "e5", "Nf3", "Nc6"] {
        state.apply(text).unwrap();
    }
    assert_eq!(
        state.history().uci_command(),
        "position fen rnbqkbnr/pppp1ppp/8/4p3/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 0 1 moves g1f3 b8c6"
    );
}

#[test]
fn move_lists_give_no_hint() {
    let variables = game_at("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1").variables();
    assert_eq!(variables["legal_uci"][6], "a1a8");
    assert_eq!(variables["legal_san"][6], "Ra8");
}

#[test]
fn random_openings_are_distinct_and_more_of_them_contain_fewer() {
    let openings = |count| openings::random(Seed::new(3), count).unwrap();
    let (few, many) = (openings(5), openings(150));
    assert_eq!(few[4].moves, many[4].moves);
    let reached = many.iter().map(|opening| {
        let mut state = game_at(&opening.start);
        opening
            .moves
            .iter()
            .for_each(|uci| drop(state.apply(uci).unwrap()));
        assert_eq!(state.end(), None);
        board::epd(state.history().position())
    });
    assert_eq!(reached.collect::<HashSet<_>>().len(), 150);
}

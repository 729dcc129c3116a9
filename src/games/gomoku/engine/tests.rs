use super::position::Position;
use super::*;
use crate::games::gomoku::board::RuleSet;
use crate::games::gomoku::samples::{RULE_SETS, crowded, game, variant, wins_by_brute_force};
use crate::games::gomoku::state::mover_of;

/// Boards under every rule set, with the colour to move.
fn boards(count: usize, size: usize, stones: usize) -> impl Iterator<Item = (Board, Color)> {
    (0..count).map(move |seed| {
        let (board, moves) = crowded(RULE_SETS[seed % 3], size, stones, seed as u64);
        (board, mover_of(moves.len()))
    })
}

#[test]
fn a_position_kept_up_to_date_equals_a_fresh_one() {
    for seed in 0..21 {
        let (rules, size) = (RULE_SETS[seed % 3], 5 + seed);
        let (mut board, moves) = crowded(rules, size, size * size, seed as u64);
        let mut kept = Position::new(&Board::new(size, rules));
        for (ply, &point) in moves.iter().enumerate() {
            kept.place(point, mover_of(ply));
        }
        for (ply, &point) in moves.iter().enumerate().rev().take(5) {
            kept.take_back(point, mover_of(ply));
            board.remove(point, mover_of(ply));
        }
        let fresh = Position::new(&board);
        for color in [Color::Black, Color::White] {
            assert_eq!(kept.value(color), fresh.value(color));
            let fours = |position: &Position| position.points_from(color, Threat::Four);
            assert_eq!(fours(&kept), fours(&fresh));
            for point in board.empty_points() {
                assert_eq!(kept.shapes(point, color), fresh.shapes(point, color));
                let is_five = kept.threat(point, color) == Threat::Five;
                assert_eq!(is_five, board.makes_five(point, color));
            }
        }
    }
}

#[test]
fn wins_in_two_are_those_that_brute_force_finds() {
    let mut wins = 0;
    for (mut board, mover) in boards(300, 8, 34) {
        let win = Prover::new(&board, 10_000).win_by_fours(mover, Scope::FOURS.within(2));
        let is_win = win.unwrap().is_some();
        assert_eq!(is_win, wins_by_brute_force(&mut board, 2), "{board:?}");
        wins += usize::from(is_win);
    }
    assert!((30..270).contains(&wins), "{wins}");
}

#[test]
#[ignore = "too slow unoptimised"]
fn wins_in_three_are_those_that_brute_force_finds() {
    let scope = Scope {
        threes: 1,
        ..Scope::FOURS.within(3)
    };
    let mut longer_wins = 0;
    for (mut board, mover) in boards(600, 8, 30) {
        let win = Prover::new(&board, 100_000).winning_move(mover, scope);
        let is_win = win.unwrap().is_some();
        assert_eq!(is_win, wins_by_brute_force(&mut board, 3), "{board:?}");
        longer_wins += usize::from(is_win && !wins_by_brute_force(&mut board, 2));
    }
    assert!(longer_wins > 20, "{longer_wins}");
}

#[test]
fn every_move_outside_the_replies_loses() {
    let mut tried = 0;
    for (board, mover) in boards(240, 10, 50) {
        let mut prover = Prover::new(&board, 1_000_000);
        if prover.position.five(mover).is_none()
            && let Some(replies) = prover.replies(mover, Scope::FOURS).unwrap()
        {
            for point in board.legal_points(mover).filter(|&p| !replies.contains(p)) {
                assert_eq!(prover.loses(point, mover, Scope::FOURS), Ok(true));
                tried += 1;
            }
        }
    }
    assert!(tried > 1000, "{tried}");
}

#[test]
fn a_search_without_nodes_proves_nothing() {
    let state = game(variant(RuleSet::Freestyle, 15), "H8 A1 I8 A3 J8 A5");
    let mut prover = Prover::new(state.board(), 0);
    assert!(prover.win_by_fours(Color::Black, Scope::FOURS).is_err());
}

#[test]
fn white_wins_by_a_four_that_black_may_not_block() {
    let moves = "H6 D4 H7 E5 F8 F6 G8 A15 C3";
    let wins = |rules| {
        let state = game(variant(rules, 15), moves);
        let win = Prover::new(state.board(), 1000).shortest_win(Color::White);
        win.unwrap()
            .map(|win| variant(rules, 15).write_all(win.moves))
    };
    assert_eq!(wins(RuleSet::Renju).unwrap(), ["G7", "H8"]);
    assert_eq!(wins(RuleSet::Freestyle), None);
}

#[test]
fn master_misses_no_five_and_no_block_with_any_budget() {
    let (mut fives, mut blocks) = (0, 0);
    for (index, (board, mover)) in boards(200, 9, 60).enumerate() {
        let point = choose(&board, mover, 3 * index as u64).unwrap();
        let legal: Vec<Point> = board.legal_points(mover).collect();
        assert!(legal.contains(&point));
        if legal.iter().any(|&point| board.makes_five(point, mover)) {
            assert!(board.makes_five(point, mover));
            fives += 1;
        } else if legal.iter().any(|&p| board.makes_five(p, mover.other())) {
            assert!(board.makes_five(point, mover.other()));
            blocks += 1;
        }
    }
    assert!(fives > 10 && blocks > 10, "{fives} fives, {blocks} blocks");
}

#[test]
fn in_a_lost_position_master_holds_out_as_long_as_it_can() {
    let mut lost = 0;
    for (board, mover) in boards(150, 10, 50) {
        let mut prover = Prover::new(&board, u64::MAX);
        if prover.is_lost(mover, Scope::FOURS) == Ok(true) {
            let length = |point| {
                (1..).find(|&moves| {
                    prover
                        .loses(point, mover, Scope::FOURS.within(moves))
                        .unwrap()
                })
            };
            let chosen = choose(&board, mover, MASTER_NODES).into_iter();
            let lengths: Vec<_> = chosen
                .chain(board.legal_points(mover))
                .map(length)
                .collect();
            assert_eq!(lengths.first(), lengths.iter().max());
            lost += usize::from(lengths[0] > Some(1));
        }
    }
    assert!(lost > 5, "{lost}");
}

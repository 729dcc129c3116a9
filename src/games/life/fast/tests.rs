//! Every fast path against a plain simulation, cell by cell.

use std::collections::HashMap;

use proptest::prelude::*;

use super::*;
use crate::base::Seed;
use crate::games::life::Topology;
use crate::games::life::pins::Pins;
use crate::games::life::random::RandomBoards;

fn plain_step(board: &Board, settings: &Settings) -> Board {
    let (rows, cols) = (board.rows(), board.cols());
    Board::from_fn(rows, cols, |row, col| {
        let mut neighbours = 0;
        for (down, across) in (0..9).filter(|at| *at != 4).map(|at| (at / 3, at % 3)) {
            let (row, col) = (row + down, col + across);
            neighbours += u16::from(match settings.topology {
                Topology::Toroidal => {
                    board.is_alive((row + rows - 1) % rows, (col + cols - 1) % cols)
                }
                Topology::Bounded => board.is_alive(row.wrapping_sub(1), col.wrapping_sub(1)),
            });
        }
        let Rule { birth, survive } = settings.rule;
        [birth, survive][usize::from(board.is_alive(row, col))] >> neighbours & 1 == 1
    })
}

fn plain_repeat(board: &Board, settings: &Settings) -> Option<Repeat> {
    let mut seen = HashMap::new();
    let mut board = board.clone();
    for step in 0..=settings.max_steps {
        let next = plain_step(&board, settings);
        if let Some(from) = seen.insert(std::mem::replace(&mut board, next), step) {
            let period = step - from;
            return Some(Repeat { from, period });
        }
    }
    None
}

fn random_boards(settings: &Settings, seed: u64, count: usize) -> Vec<u64> {
    RandomBoards::new(settings, &Pins::none(settings)).draw_many(count, &mut Seed::new(seed).rng())
}

fn any_settings(shape: impl Strategy<Value = (usize, usize)>) -> impl Strategy<Value = Settings> {
    let any_rule = (0..512u16, 0..512u16).prop_map(|(birth, survive)| Rule { birth, survive });
    let rule = prop_oneof![Just(Rule::CONWAY), any_rule];
    let topology = prop_oneof![Just(Topology::Toroidal), Just(Topology::Bounded)];
    (shape, rule, topology, 1..70u32).prop_map(|((rows, cols), rule, topology, max_steps)| {
        Settings {
            rows,
            cols,
            rule,
            topology,
            max_steps,
            max_live_fraction: 1.0,
        }
    })
}

fn one_word() -> impl Strategy<Value = (usize, usize)> {
    let any = (1..=8usize).prop_flat_map(|rows| (Just(rows), 1..=64 / rows));
    prop_oneof![4 => any, 2 => Just((8, 8)), 1 => Just((1, 64)), 1 => Just((64, 1))]
}

fn many_words() -> impl Strategy<Value = (usize, usize)> {
    let around_a_strip = proptest::sample::select(vec![63, 64, 65, 128, 129, 256]);
    prop_oneof![(9..13usize, 8..13usize), (1..4usize, around_a_strip)]
}

proptest! {
    #![proptest_config(crate::base::seeded(96))]

    #[test]
    fn one_board_agrees_with_plain_simulation(
        settings in any_settings(prop_oneof![2 => one_word(), 1 => many_words()]),
        seed: u64,
    ) {
        let bits = random_boards(&settings, seed, 1);
        let board = Board::from_bits(settings.rows, settings.cols, &bits);
        let expected = plain_repeat(&board, &settings);
        for vectors in Vectors::available() {
            prop_assert_eq!(first_repeat(&bits, &settings, vectors), expected);
        }
        let second = plain_step(&board, &settings);
        let third = plain_step(&second, &settings);
        prop_assert!(generations(&board, &settings).take(3).eq([board, second, third]));
    }

    #[test]
    fn lanes_agree_with_one_board(settings in any_settings(one_word()), seed: u64, count in 0..70usize) {
        assert_lanes_agree(&settings, seed, count);
    }
}

fn assert_lanes_agree(settings: &Settings, seed: u64, count: usize) {
    let boards = random_boards(settings, seed, count);
    let alone = |bits| first_repeat(bits, settings, Vectors::widest());
    let expected: Vec<_> = boards.chunks(1).map(alone).collect();
    for vectors in Vectors::available() {
        assert!(first_repeats(&boards, settings, vectors) == expected);
    }
}

#[test]
fn lanes_agree_across_batches() {
    assert_lanes_agree(&Settings::default(), 1, lanes::BATCH + 33);
}

#[test]
#[ignore = "the loops become vector instructions only when optimised"]
fn optimised_lanes_agree_with_plain_simulation() {
    for (rows, cols, rule) in [(8, 8, "B3/S23"), (7, 9, "B3/S23"), (6, 6, "B36/S125")] {
        for (topology, max_steps) in [(Topology::Toroidal, 1000), (Topology::Bounded, 45)] {
            let settings = Settings {
                rows,
                cols,
                rule: rule.parse().unwrap(),
                topology,
                max_steps,
                ..Settings::default()
            };
            assert_lanes_agree(&settings, 2, 100_000);
            let boards = random_boards(&settings, 3, 1000);
            let plain = |bits| plain_repeat(&Board::from_bits(rows, cols, bits), &settings);
            let expected: Vec<_> = boards.chunks(1).map(plain).collect();
            assert!(first_repeats(&boards, &settings, Vectors::widest()) == expected);
        }
    }
}

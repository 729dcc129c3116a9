use super::*;
use crate::analysis::fixtures::tally;
use crate::base::{Digest, Rng, Seed};
use crate::games::{chess, gomoku};
use crate::results::Outcome;

fn rungs() -> Vec<Rung> {
    let rung = |(name, rating): (&str, i32)| Rung {
        name: name.to_owned(),
        rating,
    };
    gomoku::RUNGS.map(rung).to_vec()
}

fn game(case_index: u32, round: u32, rung: &Rung, is_won: bool) -> Tally {
    Tally {
        round,
        opponent: Some(rung.name.as_str().into()),
        outcome: if is_won { Outcome::Win } else { Outcome::Loss },
        play: Digest::of([round.to_le_bytes()]),
        ..tally(case_index, 100.0 * f64::from(is_won))
    }
}

/// The 24 games of a player who wins as often as its rating says.
fn climb(rungs: &[Rung], truth: i32, rng: &mut Rng) -> Vec<Tally> {
    let mut games = Vec::new();
    for wave in waves().take_while(|wave| wave.start < 12) {
        for (case, rung) in wave.clone().zip(rungs_of_wave(rungs, &wave, &games)) {
            let chance = 1.0 / (1.0 + 10f64.powf(f64::from(rung.rating - truth) / 400.0));
            let rounds = [2 * case + 1, 2 * case + 2];
            games.extend(rounds.map(|round| game(case, round, rung, rng.unit() < chance)));
        }
    }
    games
}

#[test]
fn twenty_four_games_rate_a_player_within_200_and_the_interval_covers_it() {
    const TRIALS: usize = 200;
    let (rungs, mut rng) = (rungs(), Seed::new(1).rng());
    let hard = rungs.iter().find(|rung| rung.name == "hard").unwrap();
    for truth in [2, 25, 50, 75, 100].map(|percent| hard.rating * percent / 100) {
        let (mut near, mut covered) = (0, 0);
        for _ in 0..TRIALS {
            let games = climb(&rungs, truth, &mut rng);
            assert_eq!(games.len(), 24);
            let found = rating(&rungs, &games);
            near += usize::from((found.value - f64::from(truth)).abs() <= 200.0);
            covered += usize::from((found.interval[0]..=found.interval[1]).contains(&truth.into()));
        }
        println!("rated {truth}: {near} within 200 and {covered} covered, of {TRIALS}");
        assert!(near * 100 >= 95 * TRIALS && covered * 100 >= 90 * TRIALS);
    }
}

#[test]
fn a_wave_ignores_its_own_games_and_the_order_of_earlier_ones() {
    let rungs = rungs();
    let mut games = climb(&rungs, 900, &mut Seed::new(2).rng());
    let of_earlier = rungs_of_wave(&rungs, &(6..8), &games[..12]);
    games.reverse();
    assert_eq!(rungs_of_wave(&rungs, &(6..8), &games), of_earlier);
}

#[test]
fn a_game_that_is_played_alike_again_narrows_nothing() {
    let rungs = rungs();
    let pair = [game(0, 1, &rungs[3], true), game(0, 2, &rungs[3], false)];
    let repeated: Vec<Tally> = pair.iter().cycle().take(40).cloned().collect();
    assert_eq!(rating(&rungs, &repeated), rating(&rungs, &pair));
}

#[test]
fn waves_follow_each_other_and_grow() {
    let starts: Vec<u32> = waves().map(|wave| wave.start).take(10).collect();
    assert_eq!(starts, [0, 2, 4, 6, 8, 10, 12, 15, 18, 22]);
}

#[test]
fn rungs_rise_from_random_in_steps_of_at_most_300() {
    for rungs in [&gomoku::RUNGS[..], &chess::RUNGS] {
        assert_eq!(rungs[0], ("random", 0));
        for pair in rungs.windows(2) {
            assert!((1..=300).contains(&(pair[1].1 - pair[0].1)), "{pair:?}");
        }
    }
}

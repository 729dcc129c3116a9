use super::*;
use crate::analysis::fixtures::tally;
use crate::analysis::gap::Gap;
use crate::analysis::waves::{self, Waves, wrong_pick};
use crate::base::{Digest, Rng, Seed};
use crate::games::{chess, gomoku};
use crate::results::{Outcome, TaskRecord};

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

fn ladder(openings: usize) -> TaskRecord {
    TaskRecord {
        rungs: rungs(),
        cases: openings,
        ..TaskRecord::default()
    }
}

/// The 24 games of a player who wins as often as its rating says.
fn climb(truth: i32, rng: &mut Rng) -> Vec<Tally> {
    let task = ladder(12);
    let mut waves = Waves::default();
    let mut games = Vec::new();
    while games.len() < 24 {
        for pick in waves.next(&task, &games) {
            let (case, rung) = (pick.case_index, &task.rungs[pick.rung.unwrap()]);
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
            let games = climb(truth, &mut rng);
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
#[ignore = "too slow unoptimised"]
fn the_rating_verdict_table() {
    const TRIALS: i32 = 1000;
    let rungs = rungs();
    let mut rng = Seed::new(3).rng();
    let [alarms, caught] = [0, 300].map(|drop| {
        let is_regressed = |trial: &i32| {
            let before = 400 + 1400 * trial / TRIALS;
            let games = [before, before - drop].map(|truth| climb(truth, &mut rng));
            let [base, new] = games.map(|games| rating(&rungs, &games));
            Gap::between(base, new).tails().fall <= 0.05
        };
        100.0 * (0..TRIALS).filter(is_regressed).count() as f64 / f64::from(TRIALS)
    });
    println!("false alarms {alarms:.1}%, a drop of 300 caught {caught:.1}%");
    assert!(alarms <= 5.0, "{alarms}");
}

#[test]
fn a_wave_ignores_its_own_games_and_the_order_of_earlier_ones() {
    let mut games = climb(900, &mut Seed::new(2).rng());
    games.reverse();
    assert_eq!(wrong_pick(&ladder(12), &games), None);
    games[5].opponent = Some("master".into());
    let problem = wrong_pick(&ladder(12), &games).unwrap();
    assert!(
        problem.contains("for the case 9, and another opponent"),
        "{problem}"
    );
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
    let task = ladder(25);
    let mut waves = Waves::default();
    let sizes = [(); 11].map(|()| waves.next(&task, &[]).len());
    assert_eq!(sizes, [2, 2, 2, 2, 2, 2, 3, 3, 4, 3, 0]);
    assert_eq!(waves::count(&task), 10);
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

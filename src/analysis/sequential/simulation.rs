//! Seeded simulation of the sequential gate and the race, with requests in flight.
//! `docs/reference/statistics.md` has the tables that it prints.

use std::f64::consts::TAU;

use super::tests::{play, score, sequence};
use super::{Admission, Monitor, order_of_pass};
use crate::analysis::fixtures::run_of;
use crate::analysis::{Verdict, compare};
use crate::base::{Rng, Seed};
use crate::results::{Play, Sequence, Stop};

const CONCURRENCY: usize = 8;

/// A model on a set of cases.
#[derive(Clone)]
struct Player {
    /// Each case's true mean, from 0 to 1.
    means: Vec<f64>,
    continuous: bool,
    /// How many times longer a case that it mostly fails takes than one that it mostly solves.
    hard_case_time: f64,
}

impl Player {
    /// Difficulties have a standard deviation of 2 in logits.
    fn difficulties(cases: usize, rng: &mut Rng) -> Vec<f64> {
        let normal = |_| (-2.0 * (1.0 - rng.unit()).ln()).sqrt() * (TAU * rng.unit()).cos();
        (0..cases).map(normal).map(|it| 2.0 * it).collect()
    }

    fn with_mean(difficulties: &[f64], mean: f64) -> Self {
        let means = |skill: f64| {
            (difficulties.iter()).map(move |difficulty| 1.0 / (1.0 + (difficulty - skill).exp()))
        };
        let (mut low, mut high) = (-20.0, 20.0);
        for _ in 0..24 {
            let middle = f64::midpoint(low, high);
            if means(middle).sum::<f64>() < mean / 100.0 * difficulties.len() as f64 {
                low = middle;
            } else {
                high = middle;
            }
        }
        Self {
            means: means(low).collect(),
            continuous: false,
            hard_case_time: 1.0,
        }
    }

    /// A continuous score is a power of a uniform number, which has the case's mean.
    fn score(&self, case: usize, rng: &mut Rng) -> f64 {
        if self.continuous {
            100.0 * rng.unit().powf(1.0 / self.means[case] - 1.0)
        } else {
            100.0 * f64::from(rng.unit() < self.means[case])
        }
    }

    fn seconds(&self, case: usize, rng: &mut Rng) -> f64 {
        let is_hard = self.means[case] < 0.5;
        (0.5 + rng.unit()) * if is_hard { self.hard_case_time } else { 1.0 }
    }
}

/// Plays each row with workers of its own until nothing may start. Returns each row's stop, and
/// the requests of all rows. `to_play` gives a case's play for a score.
fn play_out(
    players: &[&Player],
    record: &Sequence,
    passes: u32,
    to_play: impl Fn(usize, f64) -> Play,
    rng: &mut Rng,
) -> (Vec<Option<Stop>>, usize) {
    let (seed, cases) = (rng.next_u64(), players[0].means.len());
    let order: Vec<u32> = (0..passes)
        .flat_map(|pass| order_of_pass(seed, "t", cases, pass))
        .collect();
    let mut monitor = Monitor::new(&[score()], vec![record.clone(); players.len()]);
    let (mut started, mut busy) = (vec![0; players.len()], vec![0; players.len()]);
    let mut in_flight: Vec<(f64, usize, usize)> = Vec::new();
    let mut now = 0.0;
    loop {
        for (row, player) in players.iter().enumerate() {
            while busy[row] < CONCURRENCY
                && started[row] < order.len()
                && monitor.admission(row, started[row]) == Admission::Now
            {
                let case = order[started[row]] as usize;
                in_flight.push((now + player.seconds(case, rng), row, started[row]));
                started[row] += 1;
                busy[row] += 1;
            }
        }
        let by_time = |a: &usize, b: &usize| in_flight[*a].0.total_cmp(&in_flight[*b].0);
        let Some(first) = (0..in_flight.len()).min_by(by_time) else {
            let stops = (0..players.len()).map(|row| monitor.stop(row));
            return (stops.collect(), started.iter().sum());
        };
        let (time, row, position) = in_flight.swap_remove(first);
        let case = order[position] as usize;
        monitor.record(row, position, to_play(case, players[row].score(case, rng)));
        busy[row] -= 1;
        now = time;
    }
}

#[derive(Clone, Copy)]
struct Setup {
    name: &'static str,
    cases: usize,
    base_plays: u32,
    repeats: u32,
    rows: usize,
    mean: f64,
    continuous: bool,
    hard_case_time: f64,
}

const STANDARD: Setup = Setup {
    name: "240 cases, `repeats: 4`",
    cases: 240,
    base_plays: 4,
    repeats: 4,
    rows: 1,
    mean: 70.0,
    continuous: false,
    hard_case_time: 1.0,
};

/// The share of nights that failed, and a row's mean number of requests.
#[derive(Debug, Default)]
struct Nights {
    failed: f64,
    requests: f64,
}

impl Setup {
    /// A player before and after its mean falls by `drop`.
    fn players(&self, drop: f64, rng: &mut Rng) -> [Player; 2] {
        let difficulties = Player::difficulties(self.cases, rng);
        [self.mean, self.mean - drop].map(|mean| Player {
            continuous: self.continuous,
            hard_case_time: self.hard_case_time,
            ..Player::with_mean(&difficulties, mean)
        })
    }

    /// Each night has a baseline of its own, and only the first row drops.
    fn sequential(&self, drop: f64, nights: usize) -> Nights {
        let mut rng = Seed::new(5).with(self.name).rng();
        let record = Sequence {
            tests: self.rows,
            ..sequence(self.cases * self.repeats as usize)
        };
        let (mut failed, mut requests) = (0, 0);
        for _ in 0..nights {
            let [before, after] = self.players(drop, &mut rng);
            let mut night = |player: &Player| {
                let mean = |case| {
                    let scores = (0..self.base_plays).map(|_| before.score(case, &mut rng));
                    scores.sum::<f64>() / f64::from(self.base_plays)
                };
                let base: Vec<f64> = (0..self.cases).map(mean).collect();
                let to_play = |case, new| play(case, base[case], self.base_plays, Some(new));
                let (stops, requests) =
                    play_out(&[player], &record, self.repeats, to_play, &mut rng);
                (stops[0] == Some(Stop::Regressed), requests)
            };
            let (first_failed, first_requests) = night(&after);
            let others_fail = || (1..self.rows).any(|_| night(&before).0);
            failed += usize::from(first_failed || (drop == 0.0 && { others_fail }()));
            requests += first_requests;
        }
        Nights {
            failed: failed as f64 / nights as f64,
            requests: requests as f64 / nights as f64,
        }
    }

    /// The fixed gate, with one play of each case on each side.
    fn fixed(&self, drop: f64, nights: usize) -> Nights {
        let mut rng = Seed::new(6).with(self.name).rng();
        let fails = |_: &usize| {
            let [base, new] = self.players(drop, &mut rng).map(|player| {
                let scores = (0..self.cases).map(|case| player.score(case, &mut rng));
                run_of(&score(), &[scores.collect()])
            });
            compare(&base, &new, false).rows[0].finding.verdict == Verdict::Regressed
        };
        Nights {
            failed: (0..nights).filter(fails).count() as f64 / nights as f64,
            requests: self.cases as f64,
        }
    }
}

/// The share of all requests that a race took, and of the trials in which it dropped its last row.
fn race(means: &[f64], trials: usize) -> (f64, f64) {
    let mut rng = Seed::new(7).rng();
    let record = Sequence {
        tests: 0,
        race: true,
        ..sequence(STANDARD.cases)
    };
    let (mut requests, mut dropped) = (0, 0);
    for _ in 0..trials {
        let difficulties = Player::difficulties(STANDARD.cases, &mut rng);
        let players: Vec<_> = (means.iter())
            .map(|mean| Player::with_mean(&difficulties, *mean))
            .collect();
        let to_play = |case, new| play(case, 0.0, 0, Some(new));
        let (stops, sent) = play_out(&Vec::from_iter(&players), &record, 1, to_play, &mut rng);
        requests += sent;
        dropped += usize::from(stops[means.len() - 1] == Some(Stop::Beaten));
    }
    (
        requests as f64 / (trials * means.len() * STANDARD.cases) as f64,
        dropped as f64 / trials as f64,
    )
}

fn from_40_to_73() -> Vec<f64> {
    (0..12).map(|row| f64::from(40 + 3 * row)).collect()
}

#[test]
fn the_gate_catches_a_drop_and_seldom_fails_a_quiet_night() {
    let (quiet, dropped) = (
        STANDARD.sequential(0.0, 600),
        STANDARD.sequential(10.0, 600),
    );
    assert!(quiet.failed <= 0.05 && quiet.requests <= 110.0, "{quiet:?}");
    assert!(dropped.failed >= 0.9, "{dropped:?}");
}

#[test]
fn a_race_of_unequal_rows_saves_requests() {
    let (requests, _) = race(&from_40_to_73(), 10);
    assert!(requests <= 0.6, "{requests}");
}

#[test]
#[ignore = "too slow unoptimised"]
fn the_sequential_table() {
    const NIGHTS: usize = 10_000;
    let like = |name, change: fn(&mut Setup)| {
        let mut setup = Setup { name, ..STANDARD };
        change(&mut setup);
        setup
    };
    let show = |kind: &str, setup: &Setup, [quiet, dropped]: &[Nights; 2]| {
        println!(
            "| {kind}, {} | {:.1}% | {:.1}% | {:.0} | {:.0} |",
            setup.name,
            100.0 * quiet.failed,
            100.0 * dropped.failed,
            quiet.requests,
            dropped.requests
        );
    };
    for setup in [
        like("60 cases", |it| it.cases = 60),
        like("260 cases", |it| it.cases = 260),
    ] {
        show(
            "Fixed",
            &setup,
            &[0.0, 10.0].map(|drop| setup.fixed(drop, NIGHTS)),
        );
    }
    for setup in [
        STANDARD,
        like("as one of four rows", |it| it.rows = 4),
        like("continuous scores", |it| it.continuous = true),
        like("a mean of 20", |it| it.mean = 20.0),
        like("a mean of 95", |it| it.mean = 95.0),
        like("hard cases ten times slower", |it| it.hard_case_time = 10.0),
        like("one play, four runs pooled", |it| it.repeats = 1),
        like("one play on each side", |it| {
            (it.repeats, it.base_plays) = (1, 1)
        }),
        like("60 cases, `repeats: 4`", |it| it.cases = 60),
        like("20 cases, `repeats: 16`", |it| {
            (it.cases, it.repeats, it.base_plays) = (20, 16, 16);
        }),
    ] {
        let nights = [0.0, 10.0].map(|drop| setup.sequential(drop, NIGHTS));
        show("Sequential", &setup, &nights);
        let [quiet, dropped] = nights;
        assert!(quiet.failed <= 0.05, "{}: {quiet:?}", setup.name);
        if setup.name == STANDARD.name {
            assert!(quiet.requests <= 110.0 && dropped.failed >= 0.9);
        }
    }
}

#[test]
#[ignore = "too slow unoptimised"]
fn the_race_table() {
    let [unequal, equal] = [from_40_to_73(), vec![60.0; 12]].map(|means| race(&means, 1000));
    for (name, (requests, dropped)) in [("From 40 to 73", unequal), ("All 60", equal)] {
        let [requests, dropped] = [requests, dropped].map(|share| 100.0 * share);
        println!("| {name} | {requests:.1}% | {dropped:.1}% |");
    }
    assert!(unequal.0 <= 0.6 && unequal.1 <= 0.05 && equal.1 <= 0.05);
}

//! Seeded simulation of the gate and the intervals. `docs/reference/statistics.md` has the full table.

use super::fixtures::{pooled, run_of};
use super::interval::{self, Weighted};
use super::{Choice, Verdict, compare, experiment};
use crate::base::{Rng, Seed};
use crate::life::{Board, Settings, evaluate_boards};
use crate::results::{IntervalMethod, Metric};

const SIZES: [usize; 3] = [10, 50, 200];

/// The scores that a player may get on a case, each as likely.
type Pool = Vec<f64>;

/// One kind of score.
struct Kind {
    name: &'static str,
    metric: Metric,
    /// The true distributions that false alarms and coverage are averaged over.
    grid: Vec<Pool>,
    /// A player before and after a real drop.
    drop: [Pool; 2],
}

fn pass_or_fail() -> Kind {
    let pool = |percent| {
        (0..100)
            .map(|index| 100.0 * f64::from(index < percent))
            .collect()
    };
    Kind {
        name: "pass/fail",
        metric: Metric::bounded("score", 100.0),
        grid: (5..100).step_by(10).map(pool).collect(),
        drop: [pool(70), pool(50)],
    }
}

/// A power of a uniform number, which has the given mean: a beta distribution.
fn continuous() -> Kind {
    let pool = |mean: u32| {
        let power = 100.0 / f64::from(mean) - 1.0;
        (0..1000)
            .map(|index| 100.0 * ((f64::from(index) + 0.5) / 1000.0).powf(power))
            .collect()
    };
    Kind {
        name: "continuous",
        metric: Metric::bounded("score", 100.0),
        grid: (5..100).step_by(10).map(pool).collect(),
        drop: [pool(70), pool(60)],
    }
}

/// Good moves, which crowd at the top of the range, among a few blunders that score nothing.
fn with_blunders() -> Kind {
    let pool = |blunders: u32| {
        let score = |index: u32| {
            if index < blunders {
                0.0
            } else {
                100.0 - 30.0 * (f64::from(index) / 100.0).powi(3)
            }
        };
        (0..100).map(score).collect()
    };
    Kind {
        name: "blunders",
        metric: Metric::bounded("score", 100.0),
        grid: [0, 1, 2, 3, 5, 10].map(pool).to_vec(),
        drop: [pool(2), pool(20)],
    }
}

/// Real scores of random boards, with and without forfeits, and with a rare excellent board.
fn heavy_tailed(boards: usize) -> Kind {
    let mut rng = Seed::new(1).rng();
    let mut random_boards = |alive: usize| -> Pool {
        let board = |_| {
            let mut cells: Vec<&str> = (0..64)
                .map(|cell| if cell < alive { "1" } else { "0" })
                .collect();
            rng.shuffle(&mut cells);
            cells
                .chunks(8)
                .map(<[_]>::concat)
                .collect::<Vec<_>>()
                .join("/")
                .parse()
                .unwrap()
        };
        let boards: Vec<Board> = (0..boards).map(board).collect();
        let evaluations = evaluate_boards(&boards, &Settings::default()).unwrap();
        evaluations
            .iter()
            .map(|evaluation| evaluation.score.into())
            .collect()
    };
    let every = |step: usize, score: f64, mut pool: Pool| {
        pool.iter_mut().step_by(step).for_each(|each| *each = score);
        pool
    };
    let [sparse, middling, dense] = [12, 20, 32].map(&mut random_boards);
    Kind {
        name: "Life",
        metric: Metric::unbounded("score", Some(1000.0)),
        drop: [middling.clone(), every(3, 0.0, middling.clone())],
        grid: vec![
            every(3, 0.0, middling.clone()),
            every(3, 0.0, dense.clone()),
            every(50, 394.0, middling.clone()),
            sparse,
            middling,
            dense,
        ],
    }
}

fn mean(pool: &[f64]) -> f64 {
    pool.iter().sum::<f64>() / pool.len() as f64
}

/// Shares of the trials.
#[derive(Debug, Default)]
struct Rates {
    /// The gate failed, with one row and with four, though nothing had changed.
    false_alarms: [f64; 2],
    score_covered: f64,
    difference_covered: f64,
    power: f64,
}

impl Kind {
    fn draw(pool: &Pool, cases: usize, rng: &mut Rng) -> Vec<f64> {
        (0..cases).map(|_| pool[rng.below(pool.len())]).collect()
    }

    fn compared(
        &self,
        pools: [&Pool; 2],
        rows: usize,
        cases: usize,
        rng: &mut Rng,
    ) -> super::Comparison {
        let [base, new] = pools.map(|pool| {
            let tasks: Vec<_> = (0..rows).map(|_| Self::draw(pool, cases, rng)).collect();
            run_of(&self.metric, &tasks)
        });
        compare(&base, &new, false)
    }

    fn score_coverage(&self, cases: usize, trials: usize) -> f64 {
        let mut rng = Seed::new(2).with(self.name).numbered(cases as u64).rng();
        let truths = self
            .grid
            .iter()
            .map(|pool| (pool, mean(pool)))
            .collect::<Vec<_>>();
        let covered = truths.iter().cycle().take(trials).filter(|(pool, truth)| {
            let scores = Self::draw(pool, cases, &mut rng);
            let values: Vec<_> = scores
                .iter()
                .map(|&value| Weighted { value, weight: 1.0 })
                .collect();
            let [low, high] = interval::around(
                mean(&scores),
                &values,
                &self.metric,
                IntervalMethod::OwnSpread,
            )
            .unwrap();
            (low..=high).contains(truth)
        });
        covered.count() as f64 / trials as f64
    }

    fn false_alarms(&self, rows: usize, cases: usize, trials: usize) -> f64 {
        let mut rng = Seed::new(3)
            .with(self.name)
            .numbered((rows * cases) as u64)
            .rng();
        let pools = self.grid.iter().cycle().take(trials);
        let alarms =
            pools.filter(|pool| !self.compared([pool, pool], rows, cases, &mut rng).passed);
        alarms.count() as f64 / trials as f64
    }

    /// How often the gate fails with these numbers of plays, before and now. `pools` gives a
    /// trial's true scores on both sides.
    fn pooled_failures<'a>(
        &self,
        plays: [usize; 2],
        cases: usize,
        trials: usize,
        pools: impl Fn(usize) -> [&'a Pool; 2],
    ) -> f64 {
        let mut rng = Seed::new(5).with(self.name).numbered(cases as u64).rng();
        let fails = (0..trials).filter(|&trial| {
            let [base, new] = [0, 1].map(|side| {
                let run = |_| {
                    run_of(
                        &self.metric,
                        &[Self::draw(pools(trial)[side], cases, &mut rng)],
                    )
                };
                pooled(&(0..plays[side]).map(run).collect::<Vec<_>>())
            });
            !compare(&base, &new, false).passed
        });
        fails.count() as f64 / trials as f64
    }

    fn rates(&self, cases: usize, trials: usize) -> Rates {
        let mut rng = Seed::new(4).with(self.name).numbered(cases as u64).rng();
        let mut rates = Rates {
            false_alarms: [1, 4].map(|rows| self.false_alarms(rows, cases, trials)),
            score_covered: self.score_coverage(cases, trials),
            ..Rates::default()
        };
        let share = |happened: bool| f64::from(happened) / trials as f64;
        for _ in 0..trials {
            let pools = [(); 2].map(|()| &self.grid[rng.below(self.grid.len())]);
            let [low, high] = self.compared(pools, 1, cases, &mut rng).rows[0]
                .finding
                .interval
                .unwrap();
            rates.difference_covered +=
                share((low..=high).contains(&(mean(pools[1]) - mean(pools[0]))));
            let dropped = self.compared(self.drop.each_ref(), 1, cases, &mut rng);
            rates.power += share(dropped.rows[0].finding.verdict == Verdict::Regressed);
        }
        rates
    }
}

fn least_coverage(cases: usize) -> f64 {
    if cases <= 10 { 0.90 } else { 0.93 }
}

#[test]
fn intervals_cover_the_true_score() {
    for kind in [
        pass_or_fail(),
        continuous(),
        with_blunders(),
        heavy_tailed(1000),
    ] {
        for cases in SIZES {
            let coverage = kind.score_coverage(cases, 3000);
            println!("{}, {cases} cases: {coverage:.3}", kind.name);
            let least = if kind.metric.bounded {
                0.94
            } else {
                least_coverage(cases)
            };
            assert!(coverage >= least, "{}, {cases}: {coverage}", kind.name);
        }
    }
}

#[test]
fn a_gate_of_several_rows_seldom_raises_a_false_alarm() {
    for (kind, cases) in [
        (pass_or_fail(), 10),
        (pass_or_fail(), 30),
        (continuous(), 10),
    ] {
        let alarms = kind.false_alarms(4, cases, 300);
        assert!(alarms <= 0.05, "{}, {cases}: {alarms}", kind.name);
    }
}

#[test]
fn of_two_equal_rows_one_seldom_wins() {
    let (kind, mut rng) = (continuous(), Seed::new(6).rng());
    let has_winner = |_: &usize| {
        let mut row = || run_of(&kind.metric, &[Kind::draw(&kind.grid[5], 12, &mut rng)]);
        let (mut run, mut other) = (row(), row());
        other.rows[0].player = "n".to_owned();
        run.rows.append(&mut other.rows);
        let all = Choice::default();
        experiment(&run, None, &all, &all).conclusions[0]
            .winner
            .is_some()
    };
    // The test is exact, so 50 are expected. Two one-sided tests would give 100.
    let winners = (0..1000).filter(has_winner).count();
    assert!(winners <= 65, "{winners}");
}

/// With a low mean, most differences from a pooled baseline are small falls. Flipping their signs
/// would take that for a drop.
#[test]
fn a_pooled_baseline_seldom_raises_a_false_alarm() {
    let kind = pass_or_fail();
    let alarms = kind.pooled_failures([8, 1], 12, 150, |_| [&kind.grid[1]; 2]);
    assert!(alarms <= 0.05, "{alarms}");
}

#[test]
#[ignore = "too slow unoptimised"]
fn the_pooled_table() {
    const TRIALS: usize = 1_000;
    let mut worst = 0.0f64;
    println!("| Scores | Baseline plays | New plays | False alarms | Power |");
    println!("|---|---:|---:|---:|---:|");
    for kind in [pass_or_fail(), continuous(), heavy_tailed(20_000)] {
        for plays @ [base, new] in [[4, 1], [1, 4]] {
            let unchanged = |trial: usize| [&kind.grid[trial % kind.grid.len()]; 2];
            let alarms = kind.pooled_failures(plays, 50, TRIALS, unchanged);
            let power = kind.pooled_failures(plays, 50, TRIALS, |_| kind.drop.each_ref());
            let [alarms_percent, power] = [alarms, power].map(|share| 100.0 * share);
            println!(
                "| {} | {base} | {new} | {alarms_percent:.1}% | {power:.1}% |",
                kind.name
            );
            worst = worst.max(alarms);
        }
    }
    // The test is exact, so its rate may be `alpha` itself. This allows two standard errors.
    assert!(
        worst <= 0.05 + 2.0 * (0.05 * 0.95 / TRIALS as f64).sqrt(),
        "{worst}"
    );
}

#[test]
#[ignore = "too slow unoptimised"]
fn the_full_table() {
    let mut misses = Vec::new();
    println!(
        "| Scores | Cases | False alarms, 1 row | 4 rows | Score covered | Difference covered | Power |"
    );
    println!("|---|---:|---:|---:|---:|---:|---:|");
    for kind in [pass_or_fail(), continuous(), heavy_tailed(20_000)] {
        for cases in SIZES {
            let rates = kind.rates(cases, 6_000);
            let [one, four] = rates.false_alarms;
            let shares = [
                one,
                four,
                rates.score_covered,
                rates.difference_covered,
                rates.power,
            ];
            let cells = shares.map(|share| format!("{:.1}%", 100.0 * share));
            println!("| {} | {cases} | {} |", kind.name, cells.join(" | "));
            let coverage = rates.score_covered.min(rates.difference_covered);
            if one.max(four) > 0.05 || coverage < least_coverage(cases) {
                misses.push((kind.name, cases, rates));
            }
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

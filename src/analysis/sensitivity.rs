//! What a planned row's gate can detect, from the noise that earlier plays of its cases show.
//!
//! A drop is taken to be the kind that is hardest to see: some plays lose all of their score.

use std::collections::HashMap;

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};

use super::gate::baseline_of;
use super::pairing::Pairing;
use super::sequential::{DropBets, Pool};
use crate::base::{InputError, Rng, Seed};
use crate::play::RowKey;
use crate::results::{BaselineRow, CaseResult, Gate, Metric, Row, Run, Sequence, Stop, TaskRecord};

/// The drop for which the cases are counted, as a share of the metric's scale.
const USUAL_DROP: f64 = 0.1;
/// A sequential gate is simulated on so many nights, or on fewer if they take so many plays.
const NIGHTS: usize = 200;
const MAX_PLAYS: usize = 60_000;
const MAX_CASES: f64 = 20_000.0;
/// The plays that a row has started beyond the one that stops it.
const PLAYS_AHEAD: usize = 7;

/// For the first metric that a row's gate tests.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Sensitivity {
    /// The smallest drop that is caught with the gate's `power`, in the metric's unit.
    pub detectable: Option<f64>,
    /// The cases that a drop of a tenth of the metric's scale needs.
    pub cases_for_10_points: Option<usize>,
    /// Whether there were plays to work from. If so, a null means that no figure would do.
    #[serde(skip)]
    pub is_known: bool,
    #[serde(skip)]
    pub quiet_night: Option<QuietNight>,
}

/// The share of a row's episodes that a sequential gate plays when nothing has changed.
#[derive(Debug, Clone, Copy)]
pub struct QuietNight {
    pub likely: f64,
    /// Eight nights in ten lie between these.
    pub low: f64,
    pub high: f64,
    /// Without one, this run plays everything.
    pub has_baseline: bool,
}

/// One for each row of `planned` that a gate would test. `earlier` gives the cases of an earlier row like it.
pub fn sensitivities<'a>(
    planned: &Run,
    earlier: &dyn Fn(&RowKey) -> &'a [CaseResult],
) -> Result<HashMap<RowKey, Sensitivity>, InputError> {
    let baseline = baseline_of(planned)?;
    let pairing = Pairing::planned(baseline.as_ref(), planned);
    let tests = pairing.tests_by_row().sum();
    let of_row = |&(row, task, base): &(&Row, &TaskRecord, Option<&BaselineRow>)| {
        let key = RowKey::new(&row.task, &row.player, row.prompt.as_deref());
        let design =
            Design::of(row, task, base, tests).filter(|_| !row.control && !task.is_adaptive())?;
        let sources = [base.map_or(&[][..], |it| &it.cases), earlier(&key)];
        let noises = sources.map(|cases| Noise::of(task, design.metric, cases));
        // Repeats tell the noise from the differences between cases.
        let noises = noises.into_iter().flatten();
        let noise = noises.min_by_key(|noise| !noise.is_from_repeats)?;
        Some((key, design.sensitivity(noise, base.is_some())))
    };
    Ok(pairing.rows.iter().filter_map(of_row).collect())
}

/// Whether a sequential gate runs out of plays before it holds a row that repeats its baseline.
pub fn is_never_held(design: &Design<'_>) -> bool {
    design.detect.is_some() && design.night(|_| [0.5; 2]).0.is_none()
}

/// A row's values as shares of the metric's scale, turned so that higher is better.
#[derive(Debug, Clone, Copy)]
struct Noise {
    scale: f64,
    mean: f64,
    /// The variance among all plays, and among those of one case.
    total: f64,
    within: f64,
    is_from_repeats: bool,
}

impl Noise {
    /// Without repeats, all the variance is taken for noise, which is the worst that it can be.
    fn of(task: &TaskRecord, metric: &Metric, cases: &[CaseResult]) -> Option<Self> {
        let mut plays: Vec<_> = cases.iter().map(|it| it.values(task, metric)).collect();
        plays.retain(|values| !values.is_empty());
        let all = plays.concat();
        let mean_of = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        let squares = |values: &[f64]| {
            let mean = mean_of(values);
            values.iter().map(|it| (it - mean).powi(2)).sum::<f64>()
        };
        let scale = super::paired::scale(metric, mean_of(&all));
        if all.len() < 2 || scale <= 0.0 {
            return None;
        }
        // A small sample may hide the noise, so each variance allows for one more even toss.
        let variance =
            |squares: f64, freedom: usize| (squares / scale.powi(2) + 0.25) / (freedom + 1) as f64;
        let total = variance(squares(&all), all.len() - 1);
        let repeats = all.len() - plays.len();
        let within = variance(plays.iter().map(|it| squares(it)).sum(), repeats);
        let share = mean_of(&all) / scale;
        let is_turned = metric.bounded && metric.lower_is_better;
        Some(Self {
            scale,
            mean: if is_turned { 1.0 - share } else { share },
            total,
            within: if repeats > 0 {
                within.min(total)
            } else {
                total
            },
            is_from_repeats: repeats > 0,
        })
    }
}

/// The size of a row's test.
#[derive(Clone, Copy)]
pub struct Design<'a> {
    gate: &'a Gate,
    metric: &'a Metric,
    /// How many tests share `alpha`.
    tests: usize,
    cases: usize,
    /// Of each case, in this run and in the baseline.
    plays: usize,
    base_plays: usize,
    /// The gate's `detect`, if it is sequential.
    detect: Option<f64>,
}

impl<'a> Design<'a> {
    /// Without a baseline, it is taken to be a run like this one.
    pub fn of(
        row: &Row,
        task: &'a TaskRecord,
        base: Option<&BaselineRow>,
        tests: usize,
    ) -> Option<Self> {
        let rounds = if task.is_match() { 2 } else { 1 };
        let plays = (row.planned as usize / (rounds * task.cases.max(1))).max(1);
        let of_base = base.map_or(&[][..], |base| &base.cases);
        let base_plays = of_base.iter().map(|case| case.play_count(task)).min();
        Some(Self {
            gate: &task.gate,
            metric: task.metric(task.gate.metrics.first()?)?,
            tests: tests.max(1),
            cases: base
                .map_or(task.cases, |_| task.cases.min(of_base.len()))
                .max(1),
            plays,
            base_plays: base_plays.unwrap_or(plays).max(1),
            detect: task.gate.detect,
        })
    }

    pub fn planned_plays(&self) -> usize {
        self.cases * self.plays
    }

    fn sensitivity(self, noise: Noise, has_baseline: bool) -> Sensitivity {
        let of_drop = |drop: f64| self.catches(noise, drop);
        let with_cases = |cases: f64| {
            let mut design = self;
            design.cases = cases as usize;
            design.detect = self.detect.map(|_| 100.0 * USUAL_DROP);
            design.catches(noise, USUAL_DROP)
        };
        // A sequential gate is there to catch `detect`, and lets most smaller drops pass.
        let smallest = self.detect.map_or(0.001, |detect| detect / 100.0);
        let precision = self.detect.map_or(0.005, |_| 0.08);
        let drop = least(smallest, noise.mean, precision, of_drop);
        Sensitivity {
            detectable: drop.map(|drop| (drop * noise.scale * 1000.0).round() / 1000.0),
            cases_for_10_points: least(1.0, MAX_CASES, precision, with_cases)
                .map(|cases| cases as usize),
            is_known: true,
            quiet_night: self.detect.map(|_| self.quiet_night(noise, has_baseline)),
        }
    }

    fn catches(&self, noise: Noise, drop: f64) -> bool {
        if drop > noise.mean {
            return false;
        }
        if self.detect.is_some() {
            let nights = self.nights(noise, drop);
            let caught = nights.iter().filter(|it| it.0 == Some(Stop::Regressed));
            return caught.count() as f64 >= self.gate.power() * nights.len() as f64;
        }
        let (lost, square) = (drop / noise.mean, noise.total + noise.mean.powi(2));
        let of_cases = square - noise.within;
        let between = lost.powi(2) * of_cases - drop.powi(2);
        let of_new = (1.0 - lost) * square - (1.0 - lost).powi(2) * of_cases;
        let variance = between + of_new / self.plays as f64 + noise.within / self.base_plays as f64;
        let error = (variance.max(0.0) / self.cases as f64).sqrt();
        let quantile = |share: f64| Normal::standard().inverse_cdf(share);
        let level = self.gate.alpha / self.tests as f64;
        let threshold = (quantile(1.0 - level) * error).max(self.gate.margin / 100.0);
        let can_be_significant = self.cases >= super::sign_flip::fewest_cases(level, 2.0);
        can_be_significant && drop - quantile(self.gate.power()) * error > threshold
    }

    fn quiet_night(&self, noise: Noise, has_baseline: bool) -> QuietNight {
        let planned = self.planned_plays();
        let started = |plays: usize| (plays + PLAYS_AHEAD).min(planned) as f64;
        let share = |(_, plays)| started(plays) / planned as f64;
        let mut shares: Vec<f64> = self.nights(noise, 0.0).into_iter().map(share).collect();
        shares.sort_by(f64::total_cmp);
        let likely = shares.iter().sum::<f64>() / shares.len() as f64;
        QuietNight {
            likely,
            low: shares[shares.len() / 10].min(likely),
            high: shares[shares.len() * 9 / 10].max(likely),
            has_baseline,
        }
    }

    /// Simulates pass-or-fail cases with the row's mean and noise: some are tosses of a coin, and
    /// the others always end alike. It gives up once a drop has been missed too often.
    fn nights(&self, noise: Noise, drop: f64) -> Vec<(Option<Stop>, usize)> {
        let mean = noise.mean.clamp(0.01, 0.99);
        let (tossed, kept) = (noise.within / (mean * (1.0 - mean)), 1.0 - drop / mean);
        let passes = |chance: f64, rng: &mut Rng| f64::from(rng.unit() < chance);
        let mut rng = Seed::new(0).rng();
        let (mut nights, mut plays, mut missed) = (Vec::new(), 0, 0);
        while nights.len() < NIGHTS && (plays < MAX_PLAYS || nights.len() < NIGHTS / 10) {
            let mut chances = Vec::new();
            let ended = self.night(|case| {
                if case == chances.len() {
                    let is_tossed = rng.unit() < tossed;
                    chances.push(if is_tossed {
                        mean
                    } else {
                        passes(mean, &mut rng)
                    });
                }
                let base = (0..self.base_plays).map(|_| passes(chances[case], &mut rng));
                let base = base.sum::<f64>() / self.base_plays as f64;
                [base, passes(chances[case] * kept, &mut rng)]
            });
            plays += ended.1;
            missed += usize::from(drop > 0.0 && ended.0 != Some(Stop::Regressed));
            nights.push(ended);
            if missed as f64 > (1.0 - self.gate.power()) * NIGHTS as f64 {
                break;
            }
        }
        nights
    }

    /// Plays until the gate decides, and gives the plays that it took. `draw` gives a case's mean in
    /// the baseline, which counts at its first play only, and its new value.
    fn night(&self, mut draw: impl FnMut(usize) -> [f64; 2]) -> (Option<Stop>, usize) {
        let planned = self.planned_plays();
        let sequence = Sequence {
            gate: Gate {
                detect: self.detect,
                ..self.gate.clone()
            },
            tests: self.tests,
            planned,
            ..Sequence::default()
        };
        let Some(mut bets) = DropBets::new(&sequence) else {
            return (None, planned);
        };
        let mut pools = Vec::new();
        for (position, case) in (0..self.cases).cycle().take(planned).enumerate() {
            let [base, new] = draw(case);
            if case == pools.len() {
                pools.push(Pool::new(base, self.base_plays as f64));
            }
            bets.bet_on(&mut pools[case], Some(new), 1.0);
            if let Some(stop) = bets.decision() {
                return (Some(stop), position + 1);
            }
        }
        (None, planned)
    }
}

/// The least value from `low` to `high` that is enough, to within a share `precision` of it.
fn least(
    mut low: f64,
    mut high: f64,
    precision: f64,
    is_enough: impl Fn(f64) -> bool,
) -> Option<f64> {
    if is_enough(low) {
        return Some(low);
    }
    // Going up by steps, one unlucky simulation at the top cannot put the answer out of reach.
    while !is_enough(high.min(2.0 * low)) {
        if 2.0 * low >= high {
            return None;
        }
        low *= 2.0;
    }
    high = high.min(2.0 * low);
    while high > (1.0 + precision) * low {
        let middle = (low * high).sqrt();
        if is_enough(middle) {
            high = middle;
        } else {
            low = middle;
        }
    }
    Some(high)
}

//! Two rows side by side, case by case.

use std::collections::{HashMap, HashSet};

use super::gap::Gap;
use super::interval::{self, Spread, UPPER, Weighted};
use super::permutation::{self, Plays, arrangements};
use super::sign_flip::{self, Tails};
use crate::results::{CaseResult, Change, Metric, SCORE, TaskRecord};

/// Smaller differences are the last digits of `exp` and `powf`, which differ among machines.
const ROUNDING: f64 = 1e-9;
const MAX_CHANGES: usize = 5;

/// One case, before and after.
pub type Pair<'a> = (&'a CaseResult, &'a CaseResult);

/// The cases that two rows share, in the new row's order.
pub fn shared<'a>(
    task: &TaskRecord,
    base: &'a [CaseResult],
    new: &'a [CaseResult],
) -> Vec<Pair<'a>> {
    let by_id: HashMap<&str, &CaseResult> = base.iter().map(|case| (&*case.case, case)).collect();
    (new.iter())
        .filter_map(|new| Some((*by_id.get(&*new.case)?, new)))
        // An opening that was played with one colour is another test than with both.
        .filter(|(base, new)| base.rounds == new.rounds || !task.is_match())
        .collect()
}

/// What the shared cases say about one metric.
pub struct Paired {
    pub base: f64,
    pub new: f64,
    pub difference: f64,
    pub interval: Option<[f64; 2]>,
    pub cases: usize,
    /// Cases that were played alike, before and after, count once here. A test counts them all,
    /// since each request is a draw of its own.
    pub distinct: usize,
    pub changed: usize,
    /// The largest changes, those that go the way of the difference first.
    pub changes: Vec<Change>,
    /// The most ways in which the test can arrange one case.
    pub arrangements: f64,
    pub spread: Spread,
    /// The mean size of a change.
    pub typical_change: f64,
    /// What a margin is a percentage of.
    pub scale: f64,
}

impl Paired {
    /// `None` when no case has the metric on both sides.
    pub fn of(task: &TaskRecord, pairs: &[Pair<'_>], metric: &Metric) -> Option<Self> {
        let cases = Valued::all(pairs, metric);
        let mean = |value: fn(&Valued<'_>) -> f64| {
            interval::mean(cases.iter().map(|case| case.weighted(value(case))))
        };
        let base = mean(|case| case.base)?;
        let difference = mean(|case| case.difference)?;

        let plays: HashSet<_> = (cases.iter())
            .map(|case| (case.pair.0.play, case.pair.1.play))
            .collect();
        let differences: Vec<Weighted> = (cases.iter())
            .map(|case| case.weighted(case.difference))
            .collect();

        let mut changed: Vec<_> = cases.iter().filter(|case| case.difference != 0.0).collect();
        let sizes = || changed.iter().map(|case| case.difference.abs());
        let typical_change = sizes().sum::<f64>() / changed.len().max(1) as f64;
        // Student's t is too sure of itself when few cases changed, or all by the same amount. So
        // the spread allows for one more change: as large as any seen, or as any case could have.
        let unseen = sizes().reduce(f64::max).unwrap_or(scale(metric, base));
        let mut spread = Spread::of(&differences)?;
        spread.squares += unseen * unseen;
        let range = metric.max.unwrap_or(f64::INFINITY);
        let half_width = spread.half_width(UPPER).or(metric.max.map(|max| 2.0 * max));

        let along = |case: &Valued<'_>| case.difference * difference.signum();
        changed.sort_by(|a, b| along(b).total_cmp(&along(a)));
        let largest = changed.iter().take(MAX_CHANGES);
        let around = |half_width: f64| {
            let [low, high] = [difference - half_width, difference + half_width];
            [low.max(-range), high.min(range)]
        };
        Some(Self {
            base,
            new: mean(|case| case.new)?,
            difference,
            interval: half_width.map(around),
            cases: cases.len(),
            distinct: plays.len(),
            changed: changed.len(),
            changes: largest.map(|case| case.change()).collect(),
            arrangements: (cases.iter().map(|case| case.play_counts(task)))
                .map(|[base, new]| arrangements(base, new))
                .fold(2.0, f64::max),
            spread,
            typical_change,
            scale: scale(metric, base),
        })
    }

    /// A gap in the same form, though no single case stands behind it.
    pub fn of_gap(gap: Gap, scale: f64) -> Self {
        Self {
            base: gap.base,
            new: gap.new,
            difference: gap.difference(),
            interval: Some(gap.interval()),
            cases: gap.cases,
            distinct: gap.cases,
            changed: gap.changed,
            changes: Vec::new(),
            // Its p-value has no floor that the number of cases sets.
            arrangements: f64::INFINITY,
            spread: Spread::with_error(gap.error_above),
            typical_change: 0.0,
            scale,
        }
    }
}

/// Flips signs where both sides have as many plays of every case, and else permutes the plays.
pub fn test(task: &TaskRecord, pairs: &[Pair<'_>], metric: &Metric) -> Tails {
    let cases = Valued::all(pairs, metric);
    let is_even = |case: &Valued<'_>| matches!(case.play_counts(task), [base, new] if base == new);
    if cases.iter().all(is_even) {
        let moved = cases.iter().map(|case| case.difference * case.weight);
        return sign_flip::test(&moved.filter(|&moved| moved != 0.0).collect::<Vec<_>>());
    }
    let plays = |case: &Valued<'_>| {
        let (before, now) = case.pair;
        // Two sides with as many plays can trade places whole, which flips the difference's sign.
        let (base, new) = if is_even(case) {
            (vec![0.0], vec![case.difference])
        } else {
            (before.values(task, metric), now.values(task, metric))
        };
        let weight = case.weight;
        Plays { base, new, weight }
    };
    permutation::test(&cases.iter().map(plays).collect::<Vec<_>>())
}

/// What a margin is a percentage of: a bounded metric's range, or an unbounded one's mean before.
pub fn scale(metric: &Metric, base: f64) -> f64 {
    metric.max.filter(|_| metric.bounded).unwrap_or(base.abs())
}

/// Whether a case has the same score and metrics on both sides.
pub fn is_unchanged(pair: Pair<'_>) -> bool {
    let names = pair.0.metrics.iter().map(|(name, _)| name);
    (names.chain([SCORE]))
        .all(|name| Valued::of(pair, name).is_some_and(|case| case.difference == 0.0))
}

/// A case's values of one metric.
pub struct Valued<'a> {
    pair: Pair<'a>,
    weight: f64,
    base: f64,
    new: f64,
    /// Zero within rounding.
    pub difference: f64,
}

impl<'a> Valued<'a> {
    fn all(pairs: &[Pair<'a>], metric: &Metric) -> Vec<Self> {
        let valued = |pair: &Pair<'a>| Self::of(*pair, &metric.name);
        pairs.iter().filter_map(valued).collect()
    }

    pub fn of(pair: Pair<'a>, metric: &str) -> Option<Self> {
        let (base, new) = (pair.0.value(metric)?, pair.1.value(metric)?);
        let difference = if (new - base).abs() > ROUNDING {
            new - base
        } else {
            0.0
        };
        Some(Self {
            pair,
            weight: pair.1.weight_in(metric),
            base,
            new,
            difference,
        })
    }

    fn play_counts(&self, task: &TaskRecord) -> [usize; 2] {
        [self.pair.0, self.pair.1].map(|case| case.play_count(task))
    }

    fn weighted(&self, value: f64) -> Weighted {
        let weight = self.weight;
        Weighted { value, weight }
    }

    pub fn change(&self) -> Change {
        Change {
            case: self.pair.1.case.clone(),
            base: self.base,
            new: self.new,
        }
    }
}

//! Verdicts on paired differences, corrected for how many were tested together.

use super::faults::{self, Side};
use super::gap::{Gap, margin_scale};
use super::paired::{self, Paired};
use super::sign_flip::{Tails, fewest_cases};
use crate::results::{Finding, Gate, Metric, TaskRecord, Verdict, WorstCase};

impl Finding {
    pub(super) fn untested(metric: &str, verdict: Verdict) -> Self {
        Self {
            metric: metric.to_owned(),
            verdict,
            ..Self::default()
        }
    }

    /// The means and the changes of the shared cases, with no verdict yet.
    pub(super) fn describing(metric: &Metric, paired: &Paired) -> Self {
        Self {
            base: Some(paired.base),
            new: Some(paired.new),
            difference: Some(paired.difference),
            cases: paired.cases,
            distinct: paired.distinct,
            changed: paired.changed,
            changes: paired.changes.clone(),
            ..Self::untested(&metric.name, Verdict::Inconclusive)
        }
    }
}

/// What two rows are compared for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A model's row against its baseline.
    Gate,
    /// A control against its baseline. It takes no share of `alpha`.
    Control,
    /// Two rows of one run.
    Pair,
}

impl Purpose {
    /// In a pair, the results choose which row is ahead, so both directions share `alpha`.
    pub fn sides(self) -> f64 {
        if self == Self::Pair { 2.0 } else { 1.0 }
    }
}

/// One metric of one pair of rows, to be tested.
pub struct Test<'a> {
    metric: &'a Metric,
    gate: &'a Gate,
    purpose: Purpose,
    /// The episodes that faults left out, before and now.
    faults: [u64; 2],
    finished: Option<Tested>,
    /// With the faults filled in, if there are any.
    worst_case: Option<Tested>,
}

struct Tested {
    paired: Paired,
    tails: Tails,
}

impl<'a> Test<'a> {
    pub fn new(
        task: &'a TaskRecord,
        metric: &'a Metric,
        [base, new]: [Side<'_>; 2],
        purpose: Purpose,
    ) -> Self {
        if let Some(figure) = task.figure() {
            let gap = Gap::of_rows(task, [base, new]);
            return Self {
                faults: [base.faults, new.faults],
                ..Self::of_gap(metric, &task.gate, gap, margin_scale(figure), purpose)
            };
        }
        let paired = |base: &[_], new: &[_]| {
            let pairs = paired::shared(task, base, new);
            Some(Tested {
                paired: Paired::of(task, &pairs, metric)?,
                tails: paired::test(task, &pairs, metric),
            })
        };
        let faults = [base.faults, new.faults];
        let worst_case = (faults != [0, 0]).then(|| {
            let [worst, best] = faults::extremes(metric, base.cases.iter().chain(new.cases));
            // What a baseline lacks hides a drop only if it went well.
            let before = match purpose {
                Purpose::Pair => worst,
                Purpose::Gate | Purpose::Control => best,
            };
            paired(
                &base.filled(task, metric, before, new.cases),
                &new.filled(task, metric, worst, base.cases),
            )
        });
        Self {
            metric,
            gate: &task.gate,
            purpose,
            faults,
            finished: paired(base.cases, new.cases),
            worst_case: worst_case.flatten(),
        }
    }

    /// The test of a figure that is no mean of shared cases. A margin is a percentage of `scale`.
    pub fn of_gap(
        metric: &'a Metric,
        gate: &'a Gate,
        gap: Option<Gap>,
        scale: f64,
        purpose: Purpose,
    ) -> Self {
        let tested = |gap: Gap| Tested {
            paired: Paired::of_gap(gap, scale),
            tails: gap.tails(),
        };
        Self {
            metric,
            gate,
            purpose,
            faults: [0, 0],
            finished: gap.map(tested),
            worst_case: None,
        }
    }

    /// Whether it takes a share of `alpha`. A row that can never be significant raises no false
    /// alarm, and so must not make the others harder to fail.
    fn shares_alpha(&self, paired: &Paired) -> bool {
        self.purpose != Purpose::Control
            && paired.cases >= fewest_cases(self.gate.alpha, paired.arrangements)
    }

    /// The gate's `detect`, for a row that could not stop early, such as one played in shards.
    fn detect(&self) -> Option<f64> {
        self.gate.detect.filter(|_| self.purpose == Purpose::Gate)
    }

    fn rules_out_drop(&self, paired: &Paired) -> bool {
        let drop = if self.metric.lower_is_better {
            paired.difference
        } else {
            -paired.difference
        };
        let noise = paired.spread.half_width(self.gate.power());
        self.detect()
            .zip(noise)
            .is_some_and(|(detect, noise)| drop + noise < detect / 100.0 * paired.scale)
    }

    fn finding(&self, tested: &Tested, adjusted: [Option<f64>; 2], family: usize) -> Finding {
        let Tested { paired, tails } = tested;
        let is_fall = paired.difference < 0.0;
        let is_worse = is_fall != self.metric.lower_is_better;
        let p = if is_fall { tails.fall } else { tails.rise };
        let p_adjusted = adjusted[usize::from(is_worse)].unwrap_or(p);
        // Under `detect`, a drop is either proved or ruled out, and the two meet at half of it.
        let detect = self.detect();
        let margin = detect.map_or(self.gate.margin, |detect| detect / 2.0);
        let margin = margin / 100.0 * paired.scale;
        let is_large = paired.difference.abs() > margin * (1.0 + 1e-9);
        let is_inside = |[low, high]: [f64; 2]| -margin <= low && high <= margin;
        let is_proved = is_large && p_adjusted <= self.gate.alpha;
        let is_unchanged = paired.changed == 0 || paired.interval.is_some_and(is_inside);
        let verdict = if is_proved && is_worse {
            Verdict::Regressed
        } else if is_proved {
            Verdict::Improved
        } else if self.rules_out_drop(paired) {
            Verdict::Held
        } else if is_unchanged && detect.is_none() {
            Verdict::Same
        } else {
            Verdict::Inconclusive
        };
        let tests = if self.shares_alpha(paired) { family } else { 1 };
        let level = self.gate.alpha / tests as f64;
        Finding {
            verdict,
            interval: paired.interval,
            p: Some(p),
            p_adjusted: Some(p_adjusted),
            margin: Some(margin),
            detectable: (detectable(paired, level).filter(|_| verdict == Verdict::Inconclusive))
                .map(|drop| drop.max(margin))
                .filter(|drop| *drop <= self.metric.room_to_worsen(paired.base)),
            ..Finding::describing(self.metric, paired)
        }
    }
}

/// A finding for each test. A row with faults keeps its verdict only if the worst case agrees.
/// `others` is the number of further tests that share `alpha`, and are decided elsewhere.
pub fn decide(tests: &[Test<'_>], others: usize) -> Vec<Finding> {
    let mut findings = corrected(tests, others, |test| test.finished.as_ref());
    let worst_cases = corrected(tests, others, |test| {
        test.worst_case.as_ref().or(test.finished.as_ref())
    });
    for ((finding, worst), test) in findings.iter_mut().zip(worst_cases).zip(tests) {
        [finding.base_faults, finding.faults] = test.faults;
        if test.worst_case.is_none() {
            continue;
        }
        let Finding {
            verdict, base, new, ..
        } = worst;
        finding.worst_case = Some(WorstCase { verdict, base, new });
        if verdict != finding.verdict {
            finding.verdict = Verdict::Inconclusive;
        }
    }
    findings
}

/// Worsenings are corrected as one family, and improvements as another.
fn corrected<'t, 'a>(
    tests: &'t [Test<'a>],
    others: usize,
    evidence: fn(&'t Test<'a>) -> Option<&'t Tested>,
) -> Vec<Finding> {
    let adjusted = |worse: bool| {
        let p = |test: &'t Test<'a>| {
            let tested = evidence(test).filter(|it| test.shares_alpha(&it.paired))?;
            let tails = tested.tails;
            let is_fall = worse != test.metric.lower_is_better;
            Some(test.purpose.sides() * if is_fall { tails.fall } else { tails.rise })
        };
        holm(tests.iter().map(p).collect(), others)
    };
    let (better, worse) = (adjusted(false), adjusted(true));
    let family = worse.iter().flatten().count() + others;
    let finding = |(index, test): (usize, &'t Test<'a>)| match evidence(test) {
        Some(tested) => test.finding(tested, [better[index], worse[index]], family),
        None => Finding::untested(&test.metric.name, Verdict::Inconclusive),
    };
    tests.iter().enumerate().map(finding).collect()
}

/// A drop must stand out from the noise, and be made of enough changes to reach `level` at all.
fn detectable(paired: &Paired, level: f64) -> Option<f64> {
    let share = fewest_cases(level, paired.arrangements) as f64 / paired.cases as f64;
    let noise = paired.spread.half_width(1.0 - level)?;
    (share <= 1.0).then(|| noise.max(share * paired.typical_change))
}

/// The `others` count as tests with a p-value of 1.
fn holm(mut values: Vec<Option<f64>>, others: usize) -> Vec<Option<f64>> {
    let mut sorted: Vec<&mut f64> = values.iter_mut().flatten().collect();
    sorted.sort_by(|a, b| a.total_cmp(b));
    let count = sorted.len() + others;
    let mut highest = 0.0f64;
    for (rank, p) in sorted.into_iter().enumerate() {
        highest = highest.max(*p * (count - rank) as f64).min(1.0);
        *p = highest;
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holm_steps_down_and_skips_what_is_left_out() {
        let adjusted = holm(vec![Some(0.25), None, Some(0.0625), Some(0.1875)], 0);
        assert_eq!(adjusted, [Some(0.375), None, Some(0.1875), Some(0.375)]);
        assert_eq!(holm(vec![Some(0.125)], 3), [Some(0.5)]);
    }
}

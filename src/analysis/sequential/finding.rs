//! A row's recorded plays against a baseline.

use std::collections::HashMap;

use super::evidence::SequentialTest;
use crate::analysis::interval::plain_mean;
use crate::analysis::paired::{self, Paired};
use crate::play::Tally;
use crate::results::{
    BaselineRow, Finding, Metric, Metrics, Play, Row, SCORE, Sequence, Stop, TaskRecord, Verdict,
};

/// The values that `value_of` has for `metrics`.
fn values_of(metrics: &[String], value_of: impl Fn(&str) -> Option<f64>) -> Metrics {
    let named = |name: &String| Some((name.clone(), value_of(name)?));
    metrics.iter().filter_map(named).collect()
}

/// An episode's values of these metrics.
pub fn episode_values(metrics: &[String], episode: &Tally) -> Metrics {
    values_of(metrics, |name| match name {
        SCORE => Some(episode.score),
        other => episode.metrics.get(other),
    })
}

/// The values of a play: the means over those of its rounds that have each.
pub fn play_values(metrics: &[String], rounds: &[Metrics]) -> Metrics {
    values_of(metrics, |name| {
        plain_mean(rounds.iter().filter_map(|round| round.get(name)))
    })
}

/// A baseline row's means and number of plays, by case.
#[derive(Default)]
pub struct BaseValues {
    cases: HashMap<String, (Metrics, u32)>,
    fault_share: f64,
}

impl BaseValues {
    pub fn of(task: &TaskRecord, base: &BaselineRow) -> Self {
        // An opening that was played more often with one colour is another test.
        let cases = (base.cases.iter()).filter(|case| !task.is_match() || case.rounds % 2 == 0);
        let with_values = cases.map(|case| {
            let means = values_of(&task.gate.metrics, |name| case.value(name));
            (case.case.clone(), (means, case.play_count(task) as u32))
        });
        // A baseline does not name its faults, so they are taken to be of its heaviest case.
        let weights = base.cases.iter().map(|case| case.weight);
        let faults = base.faults as f64 * weights.fold(0.0, f64::max);
        let finished = (base.cases.iter()).map(|case| case.weight * f64::from(case.rounds));
        Self {
            cases: with_values.collect(),
            fault_share: faults / (faults + finished.sum::<f64>()).max(f64::EPSILON),
        }
    }

    pub fn has(&self, case: &str) -> bool {
        self.cases.contains_key(case)
    }

    pub fn paired_with(&self, play: Play) -> Play {
        let (base, base_plays) = self.cases.get(&play.case).cloned().unwrap_or_default();
        Play {
            base,
            base_plays,
            ..play
        }
    }

    /// The same plays against this baseline, and under the checks that the task has now.
    pub fn judged_anew(&self, sequence: &Sequence, task: &TaskRecord) -> Sequence {
        let mut sequence = sequence.clone();
        if task.gate.detect.is_some() {
            (sequence.gate.detect, sequence.gate.power) = (task.gate.detect, task.gate.power);
        }
        sequence.expect = task.expect.clone();
        sequence.base_fault_share = self.fault_share;
        let plays = sequence.plays.into_iter();
        sequence.plays = plays.map(|play| self.paired_with(play)).collect();
        sequence
    }
}

/// The sequential test's verdict, beside the means of the finished cases. The test is made again,
/// since the baseline or the gate may have changed since the run.
pub fn judge(
    task: &TaskRecord,
    metric: &Metric,
    base: &BaselineRow,
    row: &Row,
    sequence: &Sequence,
) -> Finding {
    let pairs = paired::shared(task, &base.cases, &row.cases);
    let mut finding = match Paired::of(task, &pairs, metric) {
        Some(paired) => Finding::describing(metric, &paired),
        None => Finding::untested(&metric.name, Verdict::Inconclusive),
    };
    finding.faults = row.faults;
    finding.base_faults = base.faults;

    let mut sequence = BaseValues::of(task, base).judged_anew(sequence, task);
    sequence.gate.alpha = task.gate.alpha;
    let Some(mut test) = SequentialTest::new(&sequence, metric) else {
        return finding;
    };
    sequence.plays.iter().for_each(|play| test.count(play));
    finding.verdict = match test.decision() {
        Some(Stop::Regressed) => Verdict::Regressed,
        Some(_) => Verdict::Held,
        None => Verdict::Inconclusive,
    };
    finding.p = Some(test.p());
    finding.p_adjusted = Some((test.p() * sequence.tests as f64).min(1.0));
    finding.evidence = Some(test.evidence());
    finding
}

//! A row's recorded plays against a baseline.

use std::collections::HashMap;

use super::evidence::SequentialTest;
use crate::analysis::{Finding, Verdict};
use crate::results::{BaselineRow, Metric, Metrics, Play, Sequence, Stop, TaskRecord};

/// The values that `value_of` has for the metrics that a task gates.
pub fn gated_values(metrics: &[String], value_of: impl Fn(&str) -> Option<f64>) -> Metrics {
    let named = |name: &String| Some((name.clone(), value_of(name)?));
    metrics.iter().filter_map(named).collect()
}

/// A baseline row's means and number of plays, by case.
#[derive(Default)]
pub struct BaseValues(HashMap<String, (Metrics, u32)>);

impl BaseValues {
    pub fn of(task: &TaskRecord, base: &BaselineRow) -> Self {
        // An opening that was played more often with one colour is another test.
        let cases = (base.cases.iter()).filter(|case| !task.is_match() || case.rounds % 2 == 0);
        let with_values = cases.map(|case| {
            let means = gated_values(&task.gate.metrics, |name| case.value(name));
            (case.case.clone(), (means, case.play_count(task) as u32))
        });
        Self(with_values.collect())
    }

    pub fn has(&self, case: &str) -> bool {
        self.0.contains_key(case)
    }

    pub fn paired_with(&self, play: Play) -> Play {
        let (base, base_plays) = self.0.get(&play.case).cloned().unwrap_or_default();
        Play {
            base,
            base_plays,
            ..play
        }
    }
}

/// Puts the sequential test's verdict into a finding that describes the finished cases. The test
/// is made again, since the baseline or the gate may have changed since the run.
pub fn judge(
    finding: &mut Finding,
    task: &TaskRecord,
    metric: &Metric,
    sequence: &Sequence,
    base: &BaselineRow,
) {
    let gate = match task.gate.detect {
        Some(_) => &task.gate,
        None => &sequence.gate,
    };
    // The fixed test's figures do not hold at a chosen stop.
    (finding.interval, finding.margin) = (None, None);
    (finding.p, finding.p_adjusted) = (None, None);
    (finding.detectable, finding.worst_case) = (None, None);
    finding.verdict = Verdict::Inconclusive;
    let Some(mut test) = SequentialTest::new(gate, metric, sequence.tests, sequence.planned) else {
        return;
    };
    let base = BaseValues::of(task, base);
    for play in &sequence.plays {
        test.count(&base.paired_with(play.clone()));
    }
    finding.verdict = match test.decision() {
        Some(Stop::Regressed) => Verdict::Regressed,
        Some(_) => Verdict::Held,
        None => Verdict::Inconclusive,
    };
    finding.p = Some(test.p());
    finding.p_adjusted = Some((test.p() * sequence.tests as f64).min(1.0));
    finding.evidence = Some(test.evidence());
}

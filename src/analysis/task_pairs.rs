//! The verdicts between the rows of one task. A pair has one verdict, whichever view asks for it,
//! whichever row is the base, and whichever other pairs are asked for.

use super::faults::Side;
use super::verdict::{Purpose, Test, decide};
use crate::results::{FORFEIT_RATE, Finding, Metric, Row, Run, TaskRecord, Verdict};

/// Pairs times cases. Past this, a pair is tested only when it is asked for.
const MAX_PAIRED_CASES: usize = 100_000;

/// The base row, then the row that is compared with it.
pub type RowPair<'a> = [&'a Row; 2];

pub struct TaskPairs<'a> {
    pub task: &'a TaskRecord,
    /// The rows that have a score, in the run's order.
    pub rows: Vec<&'a Row>,
    /// [`Self::of_models`] with their findings; empty if they are too many to test together.
    pub tested: Vec<(RowPair<'a>, Vec<Finding>)>,
}

impl<'a> TaskPairs<'a> {
    pub fn of(run: &'a Run, task: &'a TaskRecord) -> Self {
        let mut pairs = Self {
            task,
            rows: run.rows_of(task).filter(|it| it.score.is_some()).collect(),
            tested: Vec::new(),
        };
        if pairs.pair_count().saturating_mul(task.cases) <= MAX_PAIRED_CASES {
            let all = pairs.of_models();
            let findings = pairs.test(&all, all.len());
            pairs.tested = all.into_iter().zip(findings).collect();
        }
        pairs
    }

    pub fn models(&self) -> Vec<&'a Row> {
        let rows = self.rows.iter().copied();
        rows.filter(|row| !row.control).collect()
    }

    /// Every pair of the models' rows, with the earlier row as its base.
    pub fn of_models(&self) -> Vec<RowPair<'a>> {
        let models = self.models();
        let mut pairs = Vec::new();
        for (place, &base) in models.iter().enumerate() {
            pairs.extend(models[place + 1..].iter().map(|&row| [base, row]));
        }
        pairs
    }

    /// The pair's finding in each of the compared metrics.
    pub fn between(&self, [base, row]: RowPair<'_>) -> Vec<Finding> {
        if self.place(base) > self.place(row) {
            let findings = self.between([row, base]);
            return findings.into_iter().map(reversed).collect();
        }
        let mut findings = self.verdicts([base, row]);
        let has_side_effects = !base.control && !row.control && !self.task.is_adaptive();
        if has_side_effects && let Some(first) = findings.first_mut() {
            first.add_side_effects(self.task, &base.cases, &row.cases);
        }
        findings
    }

    /// Each other model's row, with how it differs from `base`.
    pub fn against(&self, base: &Row) -> Vec<(&'a Row, Vec<Finding>)> {
        let mut others = self.models();
        others.retain(|row| !std::ptr::eq(*row, base));
        let with_findings = |row: &'a Row| (row, self.between([base, row]));
        others.into_iter().map(with_findings).collect()
    }

    /// The p-value that the strongest finding among the models must reach.
    pub fn level(&self) -> f64 {
        let tests = self.pair_count() * compared_metrics(self.task).count();
        self.task.gate.alpha / Purpose::Pair.sides() / tests.max(1) as f64
    }

    /// The pair's base comes first in the run.
    fn verdicts(&self, pair: RowPair<'_>) -> Vec<Finding> {
        let places = |pair: RowPair<'_>| pair.map(|row| self.place(row));
        let tested = &self.tested;
        if let Ok(found) = tested.binary_search_by_key(&places(pair), |(other, _)| places(*other)) {
            return tested[found].1.clone();
        }
        // A control is no candidate for the best row, so its pairs are a family of their own.
        let family = if pair.iter().any(|row| row.control) {
            self.models().len()
        } else {
            self.pair_count()
        };
        self.test(&[pair], family).concat()
    }

    /// Tests some of the `family` pairs that share `alpha`.
    fn test(&self, pairs: &[RowPair<'_>], family: usize) -> Vec<Vec<Finding>> {
        let metrics: Vec<&Metric> = compared_metrics(self.task).collect();
        let mut tests = Vec::new();
        for pair in pairs {
            let sides = pair.map(|row| Side::of_row(row, self.task));
            for metric in &metrics {
                tests.push(Test::new(self.task, metric, sides, Purpose::Pair));
            }
        }
        let others = family.saturating_sub(pairs.len()) * metrics.len();
        let findings = decide(&tests, others);
        let by_pair = findings.chunks(metrics.len().max(1));
        by_pair
            .map(|findings| without_gains_by_forfeit(findings, &metrics))
            .collect()
    }

    fn pair_count(&self) -> usize {
        let models = self.models().len();
        models * models.saturating_sub(1) / 2
    }

    fn place(&self, row: &Row) -> Option<usize> {
        self.rows.iter().position(|other| std::ptr::eq(*other, row))
    }
}

/// The metric that ranks the task's rows, then the others that it gates.
pub fn compared_metrics(task: &TaskRecord) -> impl Iterator<Item = &Metric> {
    let ranking = task.ranking_metric();
    let others = task.gated_metrics().filter(move |it| it.name != ranking);
    task.metric(ranking).into_iter().chain(others)
}

/// A row that forfeits more has fewer moves to get wrong, so its lower count proves nothing.
fn without_gains_by_forfeit(findings: &[Finding], metrics: &[&Metric]) -> Vec<Finding> {
    let forfeits = findings.iter().find(|it| it.metric == FORFEIT_RATE);
    let suspect = match forfeits.map(|it| it.verdict) {
        Some(Verdict::Regressed) => Verdict::Improved,
        Some(Verdict::Improved) => Verdict::Regressed,
        _ => return findings.to_vec(),
    };
    let mut findings = findings.to_vec();
    for (finding, metric) in findings.iter_mut().zip(metrics) {
        if metric.counts_moves && finding.verdict == suspect {
            finding.verdict = Verdict::Inconclusive;
        }
    }
    findings
}

/// The same finding, with the other row as its base.
pub fn reversed(mut finding: Finding) -> Finding {
    use std::mem::swap;
    finding.verdict = opposite(finding.verdict);
    swap(&mut finding.base, &mut finding.new);
    swap(&mut finding.base_faults, &mut finding.faults);
    // Subtracting from 0 keeps a difference of 0 from becoming -0.
    finding.difference = finding.difference.map(|difference| 0.0 - difference);
    finding.interval = finding.interval.map(|[low, high]| [0.0 - high, 0.0 - low]);
    for change in &mut finding.changes {
        swap(&mut change.base, &mut change.new);
    }
    for effect in &mut finding.side_effects {
        swap(&mut effect.base, &mut effect.new);
    }
    for change in &mut finding.mistakes {
        swap(&mut change.base, &mut change.new);
    }
    if let Some(worst) = &mut finding.worst_case {
        worst.verdict = opposite(worst.verdict);
        swap(&mut worst.base, &mut worst.new);
    }
    finding
}

fn opposite(verdict: Verdict) -> Verdict {
    match verdict {
        Verdict::Regressed => Verdict::Improved,
        Verdict::Improved => Verdict::Regressed,
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixtures::run_of;
    use crate::analysis::{Choice, experiment};

    /// One task of `cases` cases, in which the model `mN` solves the first `solved[N]`.
    fn sweep(solved: &[usize], cases: usize) -> Run {
        let scores = |solved: &usize| -> Vec<f64> {
            let score = |case| if case < *solved { 100.0 } else { 0.0 };
            (0..cases).map(score).collect()
        };
        let scores: Vec<_> = solved.iter().map(scores).collect();
        let mut run = run_of(&Metric::bounded("score", 100.0), &scores);
        run.suite.tasks.truncate(1);
        for (place, row) in run.rows.iter_mut().enumerate() {
            row.task = "task-0".to_owned();
            row.player = format!("m{place}");
        }
        run
    }

    fn player(name: &str) -> Choice {
        Choice {
            player: Some(name.to_owned()),
            prompt: None,
        }
    }

    #[test]
    fn fewer_mistakes_are_no_gain_for_the_row_that_forfeits_more() {
        let verdicts = |forfeits: [f64; 2]| {
            let mut run = sweep(&[0, 0], 40);
            let task = &mut run.suite.tasks[0];
            task.metrics.push(Metric::of_mistakes("missed"));
            task.metrics
                .push(Metric::bounded(FORFEIT_RATE, 1.0).lower_is_better());
            task.gate.metrics = vec!["missed".to_owned(), FORFEIT_RATE.to_owned()];
            for (place, row) in run.rows.iter_mut().enumerate() {
                for case in &mut row.cases {
                    case.metrics.set("missed", [3.0, 0.0][place]);
                    case.metrics.set(FORFEIT_RATE, forfeits[place]);
                }
            }
            let pairs = TaskPairs::of(&run, &run.suite.tasks[0]);
            let (first, second) = (&run.rows[0], &run.rows[1]);
            [[first, second], [second, first]].map(|pair| {
                let findings = pairs.between(pair);
                let missed = findings.iter().find(|it| it.metric == "missed");
                missed.unwrap().verdict
            })
        };
        let proved = [Verdict::Improved, Verdict::Regressed];
        assert_eq!(verdicts([0.0, 0.0]), proved);
        assert_eq!(verdicts([1.0, 0.0]), proved);
        assert_eq!(verdicts([0.0, 1.0]), [Verdict::Inconclusive; 2]);
    }

    #[test]
    fn a_pair_has_one_verdict_however_it_is_asked_for() {
        // Five changed cases pass a one-sided test, and no test that allows for three pairs.
        let runs = [
            (sweep(&[10, 15, 11], 40), Verdict::Inconclusive),
            (sweep(&[10, 19, 11], 40), Verdict::Improved),
            (sweep(&[10, 2500, 11], 40_000), Verdict::Improved),
        ];
        for (run, verdict) in runs {
            let all = Choice::default();
            let summary = TaskPairs::of(&run, &run.suite.tasks[0]).against(&run.rows[0]);
            let found = &summary[0].1[0];
            assert_eq!(found.verdict, verdict);
            for comparison in [
                experiment(&run, None, &all, &all),
                experiment(&run, Some("m0"), &all, &all),
                experiment(&run, None, &player("m0"), &player("m1")),
            ] {
                assert_eq!(&comparison.rows[0].finding, found);
            }
            let back = experiment(&run, None, &player("m1"), &player("m0"));
            let back = &back.rows[0].finding;
            assert_eq!(back.verdict, opposite(verdict));
            assert_eq!(back.p_adjusted, found.p_adjusted);
            assert_eq!((back.base, back.new), (found.new, found.base));
        }
    }
}

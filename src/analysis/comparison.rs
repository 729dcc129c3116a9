//! A run against a baseline: the verdicts, and whether the gate passes.

use std::borrow::Cow;

use super::expect::expectations;
use super::faults::Side;
use super::overall;
use super::paired;
use super::pairing::{Pairing, comparable, hashes_of, not_judged};
use super::sequential;
use super::setup_change;
use super::verdict::{self, Purpose, Test};
use crate::base::text::counted;
use crate::results::{
    Baseline, BaselineRow, CaseResult, Comparison, Conditions, Finding, OUTPUT_TOKENS, Row,
    RowName, RowVerdict, Run, SCORE, Sequence, Status, TaskRecord, Verdict,
};

/// Compares two runs case by case, by the gates and bounds of the new run's suite. With `strict`,
/// an inconclusive row fails too.
pub fn compare(base: &Run, new: &Run, strict: bool) -> Comparison {
    Comparison::between_runs(base, &Baseline::of(base), new, strict)
}

/// Why a run does not stand for its whole suite, as the rest of a sentence about it.
pub fn shortfall(run: &Run) -> Option<String> {
    match (run.status, run.shard) {
        (Status::Complete, None) => None,
        (Status::Complete, Some(shard)) => Some(format!("is only shard {shard}")),
        (Status::Running, _) if run.was_killed => Some("is incomplete: it was killed".to_owned()),
        (Status::Running, _) => Some("is incomplete: it is still running".to_owned()),
        _ => Some("is incomplete".to_owned()),
    }
}

impl Comparison {
    /// The gate with no baseline: only the `expect` bounds.
    pub(crate) fn alone(run: &Run, strict: bool) -> Self {
        let mut comparison = Self {
            strict,
            incomplete: shortfall(run).map(|shortfall| format!("the run {shortfall}")),
            expect: expectations(run),
            ..Self::default()
        };
        comparison.count_checked(run);
        comparison.settled()
    }

    /// `baseline` holds the rows of `base` that are compared.
    pub(crate) fn between_runs(base: &Run, baseline: &Baseline, new: &Run, strict: bool) -> Self {
        let mut comparison = Self::against(baseline, new, strict);
        for row in &base.rows {
            let biased = |stop| format!("in the base run, {} {stop}, so it is biased", row.label());
            comparison.warnings.extend(row.early_stop().map(biased));
        }
        if let Some(shortfall) = shortfall(base) {
            comparison
                .incomplete
                .get_or_insert(format!("the base run {shortfall}"));
        }
        comparison.settled()
    }

    /// The gate with a baseline.
    pub(crate) fn against(baseline: &Baseline, run: &Run, strict: bool) -> Self {
        let pairing = &Pairing::of(baseline, run);
        let mut comparison = Self::alone(run, strict);
        comparison.add_rows(pairing, run);
        comparison.what_changed = setup_change::of_rows(pairing, &run.suite);
        let is_undecided = |row: &&Row| comparison.needs_more_plays(run, row);
        if let Some(row) = run.rows.iter().find(is_undecided) {
            comparison.incomplete.get_or_insert(format!(
                "{} stopped early under another baseline or other checks, and needs --resume",
                row.label()
            ));
        }
        for base in &pairing.missing {
            let mut finding = Finding::untested(SCORE, Verdict::Missing);
            finding.base = base.score;
            comparison
                .rows
                .push(RowVerdict::new(base.key(), None, finding));
        }
        for row in &mut comparison.rows {
            row.passed = row.passes(run, strict);
        }
        comparison.warnings.extend(other_reader(pairing, run));
        comparison.warnings.extend(not_judged(baseline, run));
        comparison.overall = overall::verdicts::against_baseline(run, pairing, &comparison.rows);
        comparison.count_checked(run);
        comparison.require_a_model(pairing, run);
        comparison.settled()
    }

    /// Judges the overall scores where only some rows of `run` were compared, since the scale needs
    /// the `controls` that were left out.
    pub(crate) fn judge_overall(&mut self, baseline: &Baseline, run: &Run, controls: Vec<Row>) {
        let mut run = run.clone();
        run.rows.extend(controls);
        let pairing = Pairing::of(baseline, &run);
        self.overall = overall::verdicts::against_baseline(&run, &pairing, &self.rows);
    }

    /// Whether a row stopped early on plays that do not decide the checks that judge it now.
    pub(crate) fn needs_more_plays(&self, run: &Run, row: &Row) -> bool {
        let Some(sequence) = row.stopped.and(row.sequence.as_ref()) else {
            return false;
        };
        let has = |verdict| self.with_verdict(verdict).any(|it| it.key() == row.key());
        let has_new_bounds = (run.suite.task(&row.task))
            .is_some_and(|task| !task.expect.is_empty() && task.expect != sequence.expect);
        let is_undecided = sequence.tests > 0 && has(Verdict::Inconclusive);
        !has(Verdict::Regressed) && (is_undecided || has_new_bounds)
    }

    pub(crate) fn with_verdict(&self, verdict: Verdict) -> impl Iterator<Item = &RowVerdict> {
        (self.rows.iter()).filter(move |row| row.finding.verdict == verdict)
    }

    fn add_rows(&mut self, pairing: &Pairing<'_>, run: &Run) {
        // The fixed tests are decided together, and their findings are put in at these places.
        let mut fixed_tests = Vec::new();
        let mut places = Vec::new();
        let mut sequential_tests = 0;
        let mut with_side_effects = Vec::new();
        for &(row, task, base) in &pairing.rows {
            let Some(base) = base else {
                self.rows
                    .push(RowVerdict::untested(row, task, None, Verdict::New));
                continue;
            };
            let conditions = Conditions::of(&run.suite, task);
            if let Err(cause) = comparable(base, &conditions, hashes_of(&row.cases)) {
                self.rows.push(RowVerdict {
                    reason: Some(cause),
                    ..RowVerdict::untested(row, task, Some(base), Verdict::Incomparable)
                });
                continue;
            }
            self.warnings.extend(limit_of_verdict(task, base, row));
            let [before, now] = compared_cases(task, base, row);
            let mut sides = [Side::of_baseline(base), Side::of_row(row, task)];
            sides[0].cases = &before;
            sides[1].cases = &now;
            let purpose = if row.control {
                Purpose::Control
            } else {
                Purpose::Gate
            };
            if !row.control && !task.is_adaptive() && task.gated_metrics().next().is_some() {
                with_side_effects.push((self.rows.len(), task, base, row));
            }
            for metric in task.gated_metrics() {
                if row.control && metric.name == OUTPUT_TOKENS {
                    continue;
                }
                let mut verdict =
                    RowVerdict::untested(row, task, Some(base), Verdict::Inconclusive);
                verdict.reason = drift(row, task, &before, &now);
                if let Some(sequence) = gated_sequence(row) {
                    verdict.finding = sequential::judge(task, metric, base, row, sequence);
                    sequential_tests += 1;
                } else if metric.counts_moves && stopped_moving(task, base, row) {
                    verdict.finding = Finding::untested(&metric.name, Verdict::Regressed);
                    verdict.finding.base = super::interval::mean_of(&base.cases, &metric.name);
                    verdict.reason = Some("the player made no move".to_owned());
                } else {
                    fixed_tests.push(Test::new(task, metric, sides, purpose));
                    places.push(self.rows.len());
                }
                self.rows.push(verdict);
            }
        }
        let findings = verdict::decide(&fixed_tests, sequential_tests);
        for (place, finding) in places.into_iter().zip(findings) {
            self.rows[place].finding = finding;
        }
        for (place, task, base, row) in with_side_effects {
            let finding = &mut self.rows[place].finding;
            finding.add_side_effects(task, &base.cases, &row.cases);
        }
    }
}

impl RowVerdict {
    /// It passes, until a gate judges it.
    pub(super) fn new(row: RowName<'_>, base: Option<RowName<'_>>, finding: Finding) -> Self {
        let (task, player, prompt) = row;
        Self {
            task: task.to_owned(),
            player: player.to_owned(),
            prompt: prompt.map(str::to_owned),
            base_player: base.map(|(_, player, _)| player.to_owned()),
            base_prompt: base.and_then(|(.., prompt)| prompt.map(str::to_owned)),
            finding,
            reason: None,
            passed: true,
        }
    }

    pub(crate) fn key(&self) -> RowName<'_> {
        (&self.task, &self.player, self.prompt.as_deref())
    }

    pub(crate) fn label(&self) -> String {
        super::label(&self.task, &self.player, self.prompt.as_deref())
    }

    fn passes(&self, run: &Run, strict: bool) -> bool {
        // A control on a clock is outside the correction, so it must not raise an alarm.
        let is_timed = run.suite.task(&self.task).is_some_and(|task| task.timed);
        let is_for_scale = self.prompt.is_none() && is_timed;
        match self.finding.verdict {
            Verdict::Incomparable | Verdict::Missing => false,
            _ if is_for_scale => true,
            Verdict::Regressed => false,
            Verdict::Inconclusive => !strict,
            _ => !strict || self.reason.is_none(),
        }
    }

    fn untested(
        row: &Row,
        task: &TaskRecord,
        base: Option<&BaselineRow>,
        verdict: Verdict,
    ) -> Self {
        let metric = task.ranking_metric();
        let mut finding = Finding::untested(metric, verdict);
        finding.new = row.value(metric);
        finding.faults = row.faults;
        Self::new(row.key(), base.map(BaselineRow::key), finding)
    }
}

/// Whether the row finished episodes without any move, where the baseline's has counts of moves.
fn stopped_moving(task: &TaskRecord, base: &BaselineRow, row: &Row) -> bool {
    let has_counts = |case: &CaseResult| {
        let mut counts = task.metrics.iter().filter(|metric| metric.counts_moves);
        counts.any(|metric| case.value(&metric.name).is_some())
    };
    !row.cases.is_empty() && !row.cases.iter().any(has_counts) && base.cases.iter().any(has_counts)
}

/// The row's plays, if the sequential gate judges it.
fn gated_sequence(row: &Row) -> Option<&Sequence> {
    row.sequence.as_ref().filter(|sequence| sequence.tests > 0)
}

/// A warning when early stopping limits what a row's verdict says.
fn limit_of_verdict(task: &TaskRecord, base: &BaselineRow, row: &Row) -> Option<String> {
    if gated_sequence(row).is_none() {
        let stop = row.early_stop()?;
        return Some(format!("{} {stop}, so its verdict is biased", row.label()));
    }
    (base.cases.len() < task.cases).then(|| {
        format!(
            "{} is judged on only the {} of its {} cases that the baseline has",
            row.label(),
            base.cases.len(),
            task.cases
        )
    })
}

/// A user's baseline outlives corrections to reply reading, so this warning never fails the gate.
fn other_reader(pairing: &Pairing<'_>, run: &Run) -> Option<String> {
    let mut paired = pairing.paired();
    let (_, base) = paired.find(|(row, base)| !row.control && base.reader != run.reader)?;
    Some(format!(
        "version {} of the reply reader read the baseline, and version {} this run, which alone \
         can move a score; `evalrun rescore` reads an earlier run again, for you to accept",
        base.reader, run.reader
    ))
}

/// A control plays each repeat from the seed, so it is compared on the repeats that both sides have.
pub(super) fn compared_cases<'a>(
    task: &TaskRecord,
    base: &'a BaselineRow,
    row: &'a Row,
) -> [Cow<'a, [CaseResult]>; 2] {
    let sides = [base.cases.as_slice(), row.cases.as_slice()];
    if !row.control {
        return sides.map(Cow::Borrowed);
    }
    let [before, now] = sides.map(|cases| cases.iter().map(|it| it.play_count(task)).max());
    let count = before.min(now).unwrap_or(usize::MAX);
    sides.map(|cases| cases.iter().map(|it| it.first_plays(task, count)).collect())
}

/// Without a clock a control repeats exactly, so any change is one in the harness or an engine.
fn drift(row: &Row, task: &TaskRecord, base: &[CaseResult], new: &[CaseResult]) -> Option<String> {
    if !row.control || task.timed {
        return None;
    }
    let changed = (paired::shared(task, base, new).iter())
        .filter(|pair| pair.0.rounds == pair.1.rounds && !paired::is_unchanged(**pair))
        .count();
    (changed > 0).then(|| {
        let cases = counted(changed, "case");
        format!("a control should repeat exactly, but {cases} changed: evalrun or an engine is not the same")
    })
}

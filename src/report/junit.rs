//! The gate's findings as JUnit XML.

use std::collections::HashMap;
use std::io::{self, Write};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::figures::{number, range};
use super::outcome::{expectation, is_idle, outcome, unchecked};
use super::reasons::{explanation, remarks};
use crate::analysis::{Comparison, Verdict, left_out, short_label};
use crate::base::text::one_line;
use crate::results::{GateOutcome, Run};

/// One test for each verdict and bound, and a last one that says what the gate checked. With no
/// baseline, each row is a test that it is whole.
pub fn junit(comparison: &Comparison, run: &Run, out: &mut dyn Write) -> io::Result<()> {
    let suite_name = &run.suite.name;
    let mut suite = TestSuite::new(xml(suite_name));
    let mut uses = HashMap::<String, usize>::new();
    let mut add = |class: &str, name: &str, mut status: TestCaseStatus, message: &str| {
        // GitLab shows the body of a failure and not its message, and only one test of each name.
        status.set_message(xml(message));
        status.set_description(xml(message));
        let count = uses.entry(xml(name)).or_default();
        *count += 1;
        let name = match *count {
            1 => xml(name),
            count => format!("{} ({count})", xml(name)),
        };
        let mut test = TestCase::new(name, status);
        test.set_classname(xml(class)).set_system_out(xml(message));
        suite.add_test_case(test);
    };
    let error = || TestCaseStatus::non_success(NonSuccessKind::Error);
    let check = |passed, otherwise: fn() -> TestCaseStatus| {
        if passed {
            otherwise()
        } else {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        }
    };

    let is_gate = comparison.conclusions.is_empty() && run.shard.is_none() && !is_idle(comparison);
    if let Some(why) = &comparison.incomplete {
        add(suite_name, "the run is complete", error(), why);
    }
    for warning in &comparison.warnings {
        add(suite_name, "warning", TestCaseStatus::skipped(), warning);
    }
    for row in &comparison.rows {
        let status = match row.finding.verdict {
            Verdict::Incomparable => error(),
            Verdict::Inconclusive => check(row.passed, TestCaseStatus::skipped),
            _ => check(row.passed, TestCaseStatus::success),
        };
        let mut name = format!("{}: {}", row.label(), row.finding.metric);
        if !comparison.conclusions.is_empty()
            && let Some(base) = &row.base_player
        {
            let base = short_label(base, row.base_prompt.as_deref(), true);
            name += &format!(" against {base}");
        }
        let message = [vec![explanation(row, run)], remarks(row, run)].concat();
        add(&row.task, &name, status, &message.join("; "));
    }
    for bound in &comparison.expect {
        let name = format!("{}: expect {}", bound.label(), bound.metric);
        let status = check(bound.passed, TestCaseStatus::success);
        add(&bound.task, &name, status, &expectation(bound));
    }
    for row in run.rows.iter().filter(|_| comparison.rows.is_empty()) {
        let status = match row.episodes_left() {
            0 => TestCaseStatus::success(),
            _ => TestCaseStatus::skipped(),
        };
        let mut message = format!(
            "score {} ({}) from {} of {} episodes",
            number(row.score, 1),
            range(row.interval, 1, number),
            row.episodes,
            row.planned
        );
        message.extend(row.stopped.map(|stop| format!("; {stop}")));
        let faults = (run.suite.task(&row.task)).and_then(|task| left_out(task, row));
        message.extend(faults.map(|faults| format!("; {faults}")));
        add(&row.task, &row.label(), status, &message);
    }
    if is_gate {
        // A failed row is a failure of its own, so this test fails only for a model that went unchecked.
        let status = match comparison.outcome {
            GateOutcome::Unchecked => {
                check(!comparison.fails_as_unchecked(), TestCaseStatus::skipped)
            }
            _ if comparison.unchecked.is_some() => TestCaseStatus::skipped(),
            _ => TestCaseStatus::success(),
        };
        let mut message = outcome(comparison, run);
        if let Some(cause) = comparison.unchecked {
            message += &format!(" Unchecked: {}.", unchecked(cause));
        }
        add(suite_name, "what the gate checked", status, &message);
    }

    let mut report = Report::new("evalrun");
    report.add_test_suite(suite);
    report.serialize(out).map_err(io::Error::other)
}

/// XML has no way to write control characters, or these two.
fn xml(text: &str) -> String {
    one_line(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

//! The gate's findings as JUnit XML.

use std::io::{self, Write};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::figures::{number, range};
use super::verdicts::{expectation, explanation, remarks};
use crate::analysis::{Comparison, Verdict, label, left_out};
use crate::base::text::one_line;
use crate::results::Run;

/// One test for each verdict and bound. With no baseline, each row is a test that it is whole.
pub fn junit(comparison: &Comparison, run: &Run, out: &mut dyn Write) -> io::Result<()> {
    let mut suite = TestSuite::new(xml(&run.suite.name));
    let mut add = |class: &str, name: &str, mut status: TestCaseStatus, message: &str| {
        status.set_message(xml(message));
        let mut test = TestCase::new(xml(name), status);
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

    if let Some(why) = &comparison.incomplete {
        add(&run.suite.name, "the run is complete", error(), why);
    }
    for warning in &comparison.warnings {
        let status = check(!comparison.fails_on_warning(), TestCaseStatus::skipped);
        add(&run.suite.name, "the baseline", status, warning);
    }
    for row in &comparison.rows {
        let status = match row.finding.verdict {
            Verdict::Incomparable => error(),
            Verdict::Inconclusive => check(row.passed, TestCaseStatus::skipped),
            _ => check(row.passed, TestCaseStatus::success),
        };
        let name = format!("{}: {}", row.label(), row.finding.metric);
        let message = [vec![explanation(row, run)], remarks(row, run)].concat();
        add(&row.task, &name, status, &message.join("; "));
    }
    for bound in &comparison.expect {
        let name = label(&bound.task, &bound.player, bound.prompt.as_deref());
        let status = check(bound.passed, TestCaseStatus::success);
        add(
            &bound.task,
            &format!("{name}: expect {}", bound.metric),
            status,
            &expectation(bound),
        );
    }
    for row in run.rows.iter().filter(|_| comparison.rows.is_empty()) {
        let is_whole = row.episodes_left() == 0;
        let status = if is_whole {
            TestCaseStatus::success()
        } else {
            TestCaseStatus::skipped()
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

    let mut report = Report::new("evalrun");
    report.add_test_suite(suite);
    report.serialize(out).map_err(io::Error::other)
}

/// XML has no way to write control characters, or these two.
fn xml(text: &str) -> String {
    one_line(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

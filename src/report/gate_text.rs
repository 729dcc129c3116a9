//! The gate's findings for a terminal, and what changed between two passes of `--watch`.

use super::outcome::{is_idle, outcome, problems};
use super::section::Section;
use super::table::paragraph;
use super::verdicts::{by_task, sections};
use crate::analysis::{self, Comparison, RowVerdict, SetupChange, Verdict};
use crate::base::text::printable;
use crate::results::Run;

pub const WHAT_CHANGED: &str = "What changed since the baseline";

/// The verdicts, the bounds and the outcome; nothing when there was nothing to check.
pub fn gate_text(comparison: &Comparison, run: &Run) -> String {
    if is_idle(comparison) {
        return String::new();
    }
    let sections = sections(comparison, run);
    let mut parts: Vec<String> = sections.iter().map(Section::text).collect();
    parts.extend(setup_changes(WHAT_CHANGED, &comparison.what_changed));
    let problems = problems(comparison, run);
    if !problems.is_empty() {
        let lines: String = problems.iter().map(|line| paragraph(line)).collect();
        parts.push(format!("What the gate found\n{lines}"));
    }
    parts.push(format!("{}\n", outcome(comparison, run)));
    parts.join("\n")
}

fn setup_changes(title: &str, changes: &[SetupChange]) -> Option<String> {
    let lines: String = changes.iter().map(setup_change).collect();
    (!changes.is_empty()).then(|| format!("{title}\n{lines}"))
}

fn setup_change(change: &SetupChange) -> String {
    let diff = change.diff.iter().flat_map(|diff| diff.lines());
    let diff: String = diff
        .map(|line| format!("    {}\n", printable(line)))
        .collect();
    paragraph(&change.summary) + &diff
}

/// What changed from one pass of a suite to the next.
pub fn changes(before: &Run, after: &Run) -> String {
    let mut comparison = analysis::compare(before, after, false);
    comparison.rows.retain(|row| {
        let finding = &row.finding;
        finding.verdict != Verdict::Same || finding.changed > 0 || !finding.side_effects.is_empty()
    });
    // Nothing fails here, so a reason belongs under its table.
    comparison.rows.iter_mut().for_each(|row| row.passed = true);
    if comparison.rows.is_empty() {
        return "Since the last pass, no case changed.\n".to_owned();
    }
    let sections = by_task(&comparison, after, "since the last pass");
    let mut parts = vec![Section::all_text(&sections)];
    let title = "What changed since the last pass";
    parts.extend(setup_changes(title, &comparison.what_changed));
    let is_proved =
        |row: &RowVerdict| matches!(row.finding.verdict, Verdict::Regressed | Verdict::Improved);
    let used_cache = before.usage.cached > 0 || after.usage.cached > 0;
    if used_cache && comparison.rows.iter().any(is_proved) {
        parts.push(paragraph(
            "Replies from the cache were not asked for again, so new weights behind the model's \
             name would also show as such a change. --no-cache tells the two apart.",
        ));
    }
    parts.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixtures::run_of;
    use crate::results::Metric;

    #[test]
    fn changes_tell_only_of_the_rows_that_changed() {
        let pass = |last| {
            run_of(
                &Metric::bounded("score", 100.0),
                &[vec![50.0; 2], vec![50.0, last]],
            )
        };
        assert_eq!(
            changes(&pass(0.0), &pass(0.0)),
            "Since the last pass, no case changed.\n"
        );
        let text = changes(&pass(0.0), &pass(80.0));
        assert!(
            text.starts_with("task-1 since the last pass") && !text.contains("task-0"),
            "{text}"
        );
        assert!(
            text.contains("+40.0") && text.contains("(0.0 to 80.0)"),
            "{text}"
        );

        let mut other = pass(0.0);
        other.suite.seed = 2;
        other.suite.tasks[0].prompts.push("q".to_owned());
        let text = changes(&pass(0.0), &other);
        assert!(text.contains("m p, score: `seed` was 0 and is 2"), "{text}");
    }
}

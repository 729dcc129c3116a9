//! The gate's findings as a pull request's comment: a verdict, a few columns, and the rest folded.

use super::figures::{number, signed};
use super::gate_text::WHAT_CHANGED;
use super::outcome::{is_idle, outcome, problems};
use super::reasons::{style, unasked_changes};
use super::section::Section;
use super::table::{Kind, Table, markdown};
use super::{overall, summary, verdicts};
use crate::analysis::{Comparison, RowVerdict, SetupChange, Verdict, too_small};
use crate::base::text::printable;
use crate::results::{GateOutcome, Run};

/// GitHub refuses a comment of more than 65,536 characters.
const MAX_BYTES: usize = 65_000;

pub fn gate_markdown(comparison: &Comparison, run: &Run) -> String {
    let mut text = format!("## {}\n\n", markdown(&run.suite.name));
    if !is_idle(comparison) || comparison.incomplete.is_some() {
        text += &format!("**{}**\n\n", markdown(&outcome(comparison, run)));
        text += &Section::list(&problems(comparison, run));
        // The reader of a comment has not seen the notes that were printed before the run.
        if comparison.outcome == GateOutcome::Passed && comparison.models > 0 {
            text += &Section::list(&too_small(run));
        }
    }
    text.extend(overall::of_run(run).as_ref().map(Section::markdown));
    text += &overview(comparison, run);
    if !comparison.what_changed.is_empty() {
        text += &format!("**{WHAT_CHANGED}**\n\n");
        text.extend(comparison.what_changed.iter().map(setup_change));
    }

    let mut scores = Section::all_markdown(&summary::sections(run));
    scores += &Section::list(&run.warnings);
    scores.extend(summary::total(run).map(|total| markdown(&total) + "\n\n"));
    if comparison.rows.is_empty() {
        return text + &scores;
    }
    let evidence = Section::all_markdown(&verdicts::sections(comparison, run));
    for (title, content) in [("The evidence", evidence), ("Scores and cost", scores)] {
        text += &if text.len() + content.len() <= MAX_BYTES {
            format!("<details><summary>{title}</summary>\n\n{content}</details>\n\n")
        } else {
            format!("{title}: too long for a comment; see the run's report.html.\n\n")
        };
    }
    text
}

/// The models' verdicts. A control is shown only when it did not repeat itself.
fn overview(comparison: &Comparison, run: &Run) -> String {
    let is_news = |row: &&RowVerdict| {
        row.prompt.is_some() || row.finding.verdict != Verdict::Same || row.reason.is_some()
    };
    let rows: Vec<&RowVerdict> = comparison.rows.iter().filter(is_news).collect();
    if rows.is_empty() {
        return String::new();
    }
    let columns = [
        (Kind::Name, "row"),
        (Kind::Text, "metric"),
        (Kind::Figure, "base → new"),
        (Kind::Figure, "difference"),
        (Kind::Text, "verdict"),
    ];
    let (mut lines, mut notes) = (Vec::new(), Vec::new());
    for row in rows {
        let (finding, style) = (&row.finding, style(row, run));
        let means = [finding.base, finding.new].map(|mean| number(mean, style));
        lines.push([
            row.label(),
            finding.metric.clone(),
            means.join(" → "),
            signed(finding.difference, style),
            match finding.faults + finding.base_faults {
                0 => finding.verdict.to_string(),
                faults => format!("{} ({faults} left out)", finding.verdict),
            },
        ]);
        for effect in unasked_changes(finding, run.suite.task(&row.task)) {
            notes.push(format!("{}: {effect}.", row.label()));
        }
    }
    Table::of(columns, lines.into_iter()).markdown() + "\n" + &Section::list(&notes)
}

fn setup_change(change: &SetupChange) -> String {
    let mut text = Section::list(std::slice::from_ref(&change.summary));
    if let Some(diff) = &change.diff {
        // A longer fence than any run of backticks in the prompt, which so cannot end the block.
        let longest = diff.split(|c| c != '`').map(str::len).max();
        let fence = "`".repeat(longest.unwrap_or(0).max(2) + 1);
        text += &format!("{fence}diff\n{}\n{fence}\n\n", printable(diff));
    }
    text
}

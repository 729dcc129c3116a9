//! The rows of one run against each other, for a terminal and for Markdown.

use super::reasons::reasons;
use super::section::Section;
use super::table::{markdown, paragraph};
use super::verdicts::table;
use crate::analysis::{Comparison, RowVerdict, short_label};
use crate::base::text::one_line;
use crate::results::{Run, TaskRecord, split_in_title};

/// More would push a task's conclusion off the screen.
const MAX_SHOWN_VERDICTS: usize = 12;

/// The pairs, and then a last line for each task. Many pairs are listed only with `lists_all`.
pub fn experiment_text(comparison: &Comparison, run: &Run, lists_all: bool) -> String {
    let verdicts = comparison.rows.len();
    let mut parts: Vec<String> = if lists_all || verdicts <= MAX_SHOWN_VERDICTS {
        let sections = sections(comparison, run);
        sections.iter().map(Section::text).collect()
    } else {
        vec![format!(
            "Add --details to list all {verdicts} verdicts on pairs of rows.\n"
        )]
    };
    let warnings = warnings(comparison);
    let mut end: String = warnings.iter().map(|it| paragraph(it)).collect();
    end.extend(conclusions(comparison).map(|line| format!("{}\n", one_line(&line))));
    parts.push(end);
    parts.join("\n")
}

pub fn experiment_markdown(comparison: &Comparison, run: &Run) -> String {
    let mut text = format!("## {}\n\n", markdown(&run.suite.name));
    text.extend(conclusions(comparison).map(|line| format!("**{}**\n\n", markdown(&line))));
    text += &Section::list(&warnings(comparison));
    let pairs = Section::all_markdown(&sections(comparison, run));
    text + &format!("<details><summary>The pairs</summary>\n\n{pairs}</details>\n")
}

fn conclusions(comparison: &Comparison) -> impl Iterator<Item = String> {
    (comparison.conclusions.iter()).map(|it| format!("{}: {}", it.task, it.summary))
}

fn warnings(comparison: &Comparison) -> Vec<String> {
    let all = comparison.incomplete.iter().chain(&comparison.warnings);
    all.map(|warning| format!("warning: {warning}.")).collect()
}

/// A section for each row that others are compared with.
fn sections(comparison: &Comparison, run: &Run) -> Vec<Section> {
    let has_same_base = |a: &RowVerdict, b: &RowVerdict| {
        (&a.task, &a.base_player, &a.base_prompt) == (&b.task, &b.base_player, &b.base_prompt)
    };
    let section = |rows: &[RowVerdict]| {
        let first = &rows[0];
        let task = run.suite.task(&first.task);
        let names_prompt = task.is_some_and(|it| it.prompts.len() > 1);
        let name = |row: &RowVerdict| short_label(&row.player, row.prompt.as_deref(), names_prompt);
        let base = first.base_player.as_deref().unwrap_or_default();
        let base = short_label(base, first.base_prompt.as_deref(), names_prompt);
        let note = |row: &RowVerdict| {
            let reasons = reasons(row, run).join("; ");
            (!reasons.is_empty()).then(|| format!("{}: {reasons}.", name(row)))
        };
        let split = task.and_then(TaskRecord::split);
        Section {
            title: format!("{} against {base}{}", first.task, split_in_title(split)),
            tables: vec![table(rows.iter(), run, name)],
            notes: rows.iter().filter_map(note).collect(),
        }
    };
    let of_tasks = comparison.rows.chunk_by(has_same_base);
    let of_overall = comparison.overall.chunk_by(has_same_base);
    of_tasks.chain(of_overall).map(section).collect()
}

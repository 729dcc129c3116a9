//! The tables of a comparison's verdicts, for a terminal and for Markdown.

use std::collections::HashSet;

use super::figures::{self, number, p_value, signed};
use super::reasons::{reasons, remarks, style};
use super::section::Section;
use super::table::{Kind, Table};
use crate::analysis::grouping::in_groups;
use crate::analysis::{Comparison, RowVerdict, short_label};
use crate::base::text::one_line;
use crate::results::Run;

const COLUMNS: [(Kind, &str); 8] = [
    (Kind::Name, "player"),
    (Kind::Text, "metric"),
    (Kind::Figure, "base"),
    (Kind::Figure, "new"),
    (Kind::Figure, "difference"),
    (Kind::Figure, "95% interval"),
    (Kind::Optional, "p"),
    (Kind::Text, "verdict"),
];
const OVERALL_FAILS_NO_GATE: &str = "This verdict fails no gate, which the tasks' own rows decide.";

pub fn sections(comparison: &Comparison, run: &Run) -> Vec<Section> {
    let mut sections = by_task(comparison, run, "against the baseline");
    if !comparison.overall.is_empty() {
        let name = |row: &RowVerdict| row.player.clone();
        let reasons = comparison.overall.iter().flat_map(|row| {
            let reasons = reasons(row, run).into_iter();
            reasons.map(|reason| format!("{}: {reason}.", row.player))
        });
        sections.push(Section {
            title: "overall against the baseline".to_owned(),
            tables: vec![table(comparison.overall.iter(), run, name)],
            notes: reasons.chain([OVERALL_FAILS_NO_GATE.to_owned()]).collect(),
        });
    }
    sections
}

pub fn table<'a>(
    rows: impl Iterator<Item = &'a RowVerdict>,
    run: &Run,
    name: impl Fn(&RowVerdict) -> String,
) -> Table {
    let cells = |row: &RowVerdict| {
        let (finding, style) = (&row.finding, style(row, run));
        [
            name(row),
            finding.metric.clone(),
            number(finding.base, style),
            number(finding.new, style),
            signed(finding.difference, style),
            figures::difference_interval(finding, style),
            p_value(finding.p_adjusted),
            finding.verdict.to_string(),
        ]
    };
    Table::of(COLUMNS, rows.map(cells))
}

pub fn by_task(comparison: &Comparison, run: &Run, against: &str) -> Vec<Section> {
    let section = |rows: Vec<&RowVerdict>| {
        let task = &rows[0].task;
        let prompts: HashSet<_> = rows.iter().filter_map(|row| row.prompt.as_ref()).collect();
        let names_prompt =
            prompts.len() > 1 || (run.suite.task(task)).is_some_and(|task| task.prompts.len() > 1);
        let name = |row: &RowVerdict| short_label(&row.player, row.prompt.as_deref(), names_prompt);
        let note = |row: &&RowVerdict| {
            let (remarks, metric) = (remarks(row, run).join("; "), &row.finding.metric);
            (!remarks.is_empty()).then(|| format!("{}, {metric}: {remarks}.", name(row)))
        };
        Section {
            title: format!("{} {against}", one_line(task)),
            tables: vec![table(rows.iter().copied(), run, name)],
            notes: rows.iter().filter_map(note).collect(),
        }
    };
    let tasks = in_groups(&comparison.rows, |row| &row.task);
    tasks.into_iter().map(section).collect()
}

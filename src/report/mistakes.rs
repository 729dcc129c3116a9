//! Where the points went: by kind of mistake, and by category.

use std::collections::BTreeMap;

use super::figures::{movement, number};
use super::table::{GAP, Kind, NAME_WIDTH, Table, WIDTH};
use crate::analysis::{Finding, Ranking, Standing};
use crate::results::{CategoryScore, MistakeChange};

const HEADING: &str = "points lost to";
/// The heading for the kinds that a terminal has no room for.
const OTHERS: &str = "others";
/// How many changes a line names, unless more are significant.
const NAMED_CHANGES: usize = 3;
/// A smaller change would be written as none.
const LEAST_CHANGE: f64 = 0.1;

/// The tables for the models of a ranking or, where it has none, for its controls.
pub fn tables(ranking: &Ranking) -> Vec<Table> {
    let has_models = ranking.rows.iter().any(|row| !row.control);
    let is_shown = |row: &&Standing| row.control != has_models && row.mistakes.is_some();
    let rows: Vec<&Standing> = ranking.rows.iter().filter(is_shown).collect();
    let tables = [
        by_kind(&ranking.tasks.join(", "), &rows),
        by_category(&rows),
    ];
    tables.into_iter().flatten().collect()
}

fn points(row: &Standing) -> impl Iterator<Item = (&str, f64)> {
    (row.mistakes.iter().flatten()).map(|(kind, mistake)| (kind.as_str(), mistake.points))
}

fn by_kind(task: &str, rows: &[&Standing]) -> Option<Table> {
    let mut totals = BTreeMap::<&str, f64>::new();
    for (kind, lost) in rows.iter().flat_map(|row| points(row)) {
        *totals.entry(kind).or_default() += lost;
    }
    if totals.is_empty() {
        return None;
    }
    let mut kinds: Vec<&str> = totals.keys().copied().collect();
    kinds.sort_by(|a, b| totals[b].total_cmp(&totals[a]));
    let names = || rows.iter().map(|row| row.label.clone());
    let name_width = names()
        .map(|name| name.len())
        .fold(HEADING.len(), usize::max);
    let mut width = name_width.min(NAME_WIDTH) + OTHERS.len() + 2 * GAP.len();
    let fits = |kind: &&&str| {
        width += kind.len().max("100.0".len()) + GAP.len();
        width <= WIDTH
    };
    let fitting = kinds.iter().take_while(fits).count();
    let (named, others) = kinds.split_at(fitting);

    let mut table = Table::default();
    table.column(Kind::Name, HEADING, names());
    let meaning = "what each kind of mistake cost; with the score, they add up to a full one";
    table.explain(task, meaning);
    let mut column = |heading: &str, kinds: &[&str]| {
        let cell = |row: &&Standing| {
            let own = points(row).filter(|(kind, _)| kinds.contains(kind));
            number(Some(own.fold(0.0, |sum, (_, lost)| sum + lost)), 1)
        };
        table.column(Kind::Figure, heading, rows.iter().map(cell));
    };
    for kind in named {
        column(kind, &[kind]);
    }
    if !others.is_empty() {
        column(OTHERS, others);
    }
    Some(table)
}

fn by_category(rows: &[&Standing]) -> Option<Table> {
    let category = |it: &CategoryScore| format!("{} {}", it.category, number(Some(it.score), 1));
    let mut lines = Vec::new();
    for row in rows.iter().filter(|row| !row.weakest_categories.is_empty()) {
        let weakest: Vec<String> = row.weakest_categories.iter().map(category).collect();
        lines.push([row.label.clone(), weakest.join(", ")]);
    }
    let columns = [
        (Kind::Name, "weakest in"),
        (Kind::Text, "category and score"),
    ];
    (!lines.is_empty()).then(|| Table::of(columns, lines.into_iter()))
}

/// The kinds that changed most, as a phrase that says which of them could be chance.
pub fn changes(finding: &Finding) -> Option<String> {
    let is_visible = |it: &&MistakeChange| (it.new - it.base).abs() >= LEAST_CHANGE;
    let visible = finding.mistakes.iter().filter(is_visible).enumerate();
    let named = visible.filter(|(place, change)| *place < NAMED_CHANGES || change.significant);
    phrase(named.map(|(_, change)| change))
}

/// The same for the changes that chance does not explain.
pub fn significant_changes(finding: &Finding) -> Option<String> {
    phrase(finding.mistakes.iter().filter(|change| change.significant))
}

fn phrase<'a>(changes: impl Iterator<Item = &'a MistakeChange>) -> Option<String> {
    let told = |change: &MistakeChange| {
        let moved = movement(change.base, change.new, 1.into());
        let doubt = if change.significant {
            ""
        } else {
            " (could be chance)"
        };
        format!("to {} {moved}{doubt}", change.kind)
    };
    let parts: Vec<String> = changes.map(told).collect();
    (!parts.is_empty()).then(|| format!("the points lost {}", parts.join(", those ")))
}

//! The overall scores, which head a run's summary and a leaderboard.

use super::figures::{number, range};
use super::section::Section;
use super::table::{Kind, Table};
use crate::analysis::{self, Leaderboard, OverallGroup};
use crate::results::{Overall, Run, split_in_title};

const GREEDY_LABEL: &str = "greedy (control)";

/// `None` when the run has neither an overall score nor a lack of one to explain.
pub fn of_run(run: &Run) -> Option<Section> {
    let overall = analysis::overall(run);
    let mut title = format!("overall: {}", run.suite.name);
    title += &split_in_title(run.suite.split());
    title.extend((run.suite.narrowing.limit).map(|limit| format!(", with --limit {limit}")));
    let mut rows: Vec<_> = overall.scores.iter().map(|it| (&*it.player, it)).collect();
    rows.extend(overall.greedy.iter().map(|it| (GREEDY_LABEL, it)));
    (!overall.notes.is_empty()).then(|| Section {
        title,
        tables: scores(Table::default(), &rows),
        notes: overall.notes.clone(),
    })
}

pub fn of_leaderboard(board: &Leaderboard) -> impl Iterator<Item = Section> {
    let section = |(place, group): (usize, &OverallGroup)| {
        let standings = || board.overall.iter().filter(|it| it.group == place);
        let mut table = Table::default();
        let mut ranks: Vec<String> = standings().map(|it| it.rank.to_string()).collect();
        let mut rows: Vec<_> = standings().map(|it| (&*it.label, &it.overall)).collect();
        if let Some(greedy) = &group.greedy {
            ranks.push(String::new());
            rows.push((GREEDY_LABEL, greedy));
        }
        table.column(Kind::Figure, "rank", ranks);
        Section {
            title: group.title.clone(),
            tables: scores(table, &rows),
            notes: group.notes.clone(),
        }
    };
    board.overall_groups.iter().enumerate().map(section)
}

/// `table` with the names and scores added; no table when there is no row.
fn scores(mut table: Table, rows: &[(&str, &Overall)]) -> Vec<Table> {
    let mut column = |kind, heading, cell: fn(&str, &Overall) -> String| {
        table.column(kind, heading, rows.iter().map(|(name, it)| cell(name, it)));
    };
    column(Kind::Name, "player", |name, _| name.to_owned());
    column(Kind::Figure, "overall", |_, it| number(Some(it.score), 1));
    column(Kind::Figure, "95% interval", |_, it| {
        range(it.interval, 1, number)
    });
    Vec::from_iter((!rows.is_empty()).then_some(table))
}

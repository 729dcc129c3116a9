//! The tables of a task whose rows meet different things: a round robin's cross table, a ladder's
//! rungs, or the levels of adaptive puzzles.

use super::figures::{self, NONE};
use super::table::{Kind, Table};
use crate::results::{HeadToHead, Row, TaskRecord};

/// The results of a task's `rows` against each opponent or level; `None` if all meet the same.
pub fn table(task: &TaskRecord, rows: &[&Row]) -> Option<Table> {
    match task {
        _ if task.is_round_robin() => Some(cross_table(rows)),
        _ if task.is_ladder() => Some(rungs_met(task, rows)),
        _ if task.is_adaptive() => Some(levels_met(task, rows)),
        _ => None,
    }
}

/// Columns are headed by numbers, since the names of many models would not fit on a line.
fn cross_table(rows: &[&Row]) -> Table {
    let mut table = Table::default();
    let names = (1..)
        .zip(rows)
        .map(|(number, row)| format!("{number} {}", row.player));
    table.column(Kind::Name, "W-D-L against", names);
    for (number, other) in (1u32..).zip(rows) {
        let cell = |row: &&Row| figures::or_none(against(row, &other.player), record);
        table.column(Kind::Figure, &number.to_string(), rows.iter().map(cell));
    }
    table
}

/// A line for each rung that a row has met.
fn rungs_met(task: &TaskRecord, rows: &[&Row]) -> Table {
    let columns = [
        (Kind::Name, "player"),
        (Kind::Text, "against"),
        (Kind::Figure, "rated"),
        (Kind::Figure, "W-D-L"),
    ];
    let mut lines = Vec::new();
    for row in detailed(rows) {
        let met = (task.rungs.iter()).filter_map(|rung| Some((rung, against(row, &rung.name)?)));
        let mut name = Some(row.name_in(task));
        lines.extend(met.map(|(rung, games)| {
            let name = name.take().unwrap_or_default();
            [
                name,
                rung.name.clone(),
                rung.rating.to_string(),
                record(games),
            ]
        }));
        lines.extend(name.map(|name| [name, NONE.into(), NONE.into(), NONE.into()]));
    }
    Table::of(columns, lines.into_iter())
}

/// A line for each level that a row has met, with the share that its fitted curve expects there.
fn levels_met(task: &TaskRecord, rows: &[&Row]) -> Table {
    let columns = [
        (Kind::Name, "player"),
        (Kind::Text, "puzzles"),
        (Kind::Figure, "solved"),
        (Kind::Figure, "share"),
        (Kind::Figure, "fitted"),
    ];
    let percent = |share: f64| format!("{:.0}%", 100.0 * share);
    let mut lines = Vec::new();
    for row in detailed(rows) {
        let mut name = Some(row.name_in(task));
        for result in &row.levels {
            lines.push([
                name.take().unwrap_or_default(),
                result.level.clone(),
                format!("{} of {}", result.solved, result.puzzles),
                percent(f64::from(result.solved) / f64::from(result.puzzles.max(1))),
                percent(result.fitted),
            ]);
        }
        lines.extend(name.map(|name| [name, NONE.into(), NONE.into(), NONE.into(), NONE.into()]));
    }
    let mut table = Table::of(columns, lines.into_iter());
    table.explain(
        &task.id,
        "the share that the curve through all of the row's puzzles expects",
    );
    table
}

/// The models' rows, or the controls' where no model plays.
fn detailed<'r>(rows: &[&'r Row]) -> Vec<&'r Row> {
    let has_models = rows.iter().any(|row| !row.control);
    let shown = rows.iter().filter(|row| !(has_models && row.control));
    shown.copied().collect()
}

fn against<'r>(row: &'r Row, opponent: &str) -> Option<&'r HeadToHead> {
    row.opponents.iter().find(|it| it.opponent == opponent)
}

fn record(games: &HeadToHead) -> String {
    format!("{}-{}-{}", games.wins, games.draws, games.losses)
}

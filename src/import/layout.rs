//! How a predecessor ranked its results, and the columns that it showed.

use super::{gomokubench, life_bench, llmcheesbench};
use crate::analysis::Ranking;
use crate::report::figures::number;
use crate::report::{Columns, Kind, Table};

/// Each importer declares one.
pub(super) struct Layout {
    pub game: &'static str,
    pub ranked_by: &'static [&'static str],
    pub add_columns: fn(&mut Columns<'_>),
}

fn layout_of(game: &str) -> Option<Layout> {
    let layouts = [
        gomokubench::LAYOUT,
        llmcheesbench::LAYOUT,
        life_bench::LAYOUT,
    ];
    layouts.into_iter().find(|layout| layout.game == game)
}

pub fn ranked_by(game: &str) -> &'static [&'static str] {
    layout_of(game).map_or(&[], |layout| layout.ranked_by)
}

/// The predecessor's columns, for a table that is in its order.
pub fn columns(table: &Ranking) -> Option<Table> {
    let layout = layout_of(&table.conditions.game)?;
    let mut columns = (table.ranked_by == layout.ranked_by).then(|| Columns::of(table))?;
    (layout.add_columns)(&mut columns);
    Some(columns.table)
}

pub(super) fn add_metrics(columns: &mut Columns<'_>, decimals: usize, metrics: &[(&str, &str)]) {
    for (heading, metric) in metrics {
        columns.add(Kind::Figure, heading, |row| {
            number(row.value(metric).or(Some(0.0)), decimals)
        });
    }
}

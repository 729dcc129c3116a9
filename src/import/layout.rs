//! How each predecessor ranked its results, and the columns that it showed.

use crate::analysis::{Ranking, Standing};
use crate::report::figures::{self, number};
use crate::report::{Columns, Kind, Table};

/// A game, the metrics that its predecessor ranked by, and its columns.
type Layout = (&'static str, &'static [&'static str], fn(&mut Columns<'_>));

const LAYOUTS: [Layout; 3] = [
    ("gomoku", &["gomokubench_score"], gomoku_columns),
    ("chess", &["cbi", "score"], chess_columns),
    ("life", &["best", "score"], life_columns),
];

fn layout_of(game: &str) -> Option<Layout> {
    LAYOUTS.into_iter().find(|layout| layout.0 == game)
}

pub fn ranked_by(game: &str) -> &'static [&'static str] {
    layout_of(game).map_or(&[], |layout| layout.1)
}

/// The predecessor's columns, for a table that is in its order.
pub fn columns(table: &Ranking) -> Option<Table> {
    let (_, ranked_by, add_columns) = layout_of(&table.conditions.game)?;
    let mut columns = (table.ranked_by == ranked_by).then(|| Columns::of(table))?;
    add_columns(&mut columns);
    Some(columns.table)
}

fn add_metrics(columns: &mut Columns<'_>, decimals: usize, metrics: &[(&str, &str)]) {
    for (heading, metric) in metrics {
        columns.add(Kind::Figure, heading, |row| {
            number(row.value(metric).or(Some(0.0)), decimals)
        });
    }
}

fn gomoku_columns(columns: &mut Columns<'_>) {
    columns.name("Model", |row| &row.name);
    add_metrics(
        columns,
        0,
        &[("Wins", "wins"), ("Losses", "losses"), ("Draws", "draws")],
    );
    let means = [
        ("Avg Moves (Win)", "moves_to_win"),
        ("Avg Moves (Loss)", "survival"),
        ("Score", "gomokubench_score"),
    ];
    add_metrics(columns, 2, &means);
    columns.add(Kind::Figure, "accuracy", |row| {
        number(row.value("accuracy"), 1)
    });
    for metric in ["missed_fives", "missed_blocks", "allowed_wins"] {
        columns.metric(metric);
    }
}

fn chess_columns(columns: &mut Columns<'_>) {
    columns.name("Model", |row| &row.name);
    let share = |row: &Standing, rate| {
        row.value(rate)
            .map(|rate| (rate * row.episodes as f64).round())
    };
    columns.add(Kind::Figure, "Positions", |row| row.episodes.to_string());
    columns.add(Kind::Figure, "Legal", |row| {
        number(
            share(row, "forfeit_rate").map(|lost| row.episodes as f64 - lost),
            0,
        )
    });
    columns.add(Kind::Figure, "Forfeits", |row| {
        number(share(row, "forfeit_rate"), 0)
    });
    columns.add(Kind::Figure, "Engine Matches", |row| {
        number(share(row, "top_move_rate"), 0)
    });
    add_metrics(columns, 2, &[("Score", "score")]);
    add_metrics(columns, 1, &[("CBI", "cbi")]);
    columns.interval(Kind::Optional);
}

fn life_columns(columns: &mut Columns<'_>) {
    columns.rank("rank");
    columns.name("model", |row| &row.name);
    add_metrics(columns, 0, &[("best", "best")]);
    add_metrics(columns, 2, &[("mean", "score")]);
    add_metrics(columns, 1, &[("median", "median")]);
    add_metrics(columns, 0, &[("worst", "worst")]);
    columns.add(Kind::Figure, "trials", |row| row.episodes.to_string());
    columns.spending("cost", |row| figures::cost(row.usage.usd));
    columns.spending("output tokens", |row| {
        figures::tokens(row.usage.output_tokens)
    });
    columns.metric("chance_best");
    columns.interval(Kind::Optional);
}

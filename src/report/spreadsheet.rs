//! CSV that is safe to open in a spreadsheet.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::Value;

use crate::analysis::Leaderboard;
use crate::base::text::one_line;
use crate::results::Figure;

const FIXED: [&str; 18] = [
    "table",
    "game",
    "imported_from",
    "rank",
    "task",
    "player",
    "prompt",
    "control",
    "score",
    "interval_low",
    "interval_high",
    "episodes",
    "faults",
    "input_tokens",
    "output_tokens",
    "usd",
    "run",
    "started",
];

/// One line for each row and each rating. Lines with the same `table` can be compared.
pub fn csv(board: &Leaderboard, out: &mut dyn Write) -> io::Result<()> {
    let rows = board.tables.iter().flat_map(|table| &table.rows);
    let metrics: BTreeSet<&str> = rows
        .flat_map(|row| row.metrics.iter().map(|(name, _)| name))
        .filter(|name| !FIXED.contains(name))
        .collect();
    let mut headings: Vec<&str> = FIXED.iter().chain(&metrics).copied().collect();
    // A ladder's rows bring these columns already.
    let is_needed = |name: &&str| !board.ratings.is_empty() && !metrics.contains(name);
    headings.extend(Figure::Rating.metrics().into_iter().filter(is_needed));
    headings.extend(["label", "model", "split"]);

    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(headings.iter().map(|heading| text(heading)))?;
    for (table, number) in board.tables.iter().zip(1..) {
        for row in &table.rows {
            writer.write_record(headings.iter().map(|&heading| match heading {
                "table" => figure(Some(number)),
                "game" => text(&table.conditions.game),
                "imported_from" => text(table.imported_from.as_deref().unwrap_or_default()),
                "rank" => figure(row.rank),
                "task" => text(&row.task),
                "player" => text(&row.player),
                "prompt" => text(row.prompt.as_deref().unwrap_or_default()),
                "label" => text(&row.label),
                "model" => text(row.model.as_deref().unwrap_or_default()),
                "split" => text(table.split.as_deref().unwrap_or_default()),
                "control" => figure(Some(row.control)),
                "interval_low" => figure(row.interval.map(|ends| ends[0])),
                "interval_high" => figure(row.interval.map(|ends| ends[1])),
                "episodes" => figure(Some(row.episodes)),
                "faults" => figure(Some(row.faults)),
                "input_tokens" => figure(row.usage.input_tokens),
                "output_tokens" => figure(row.usage.output_tokens),
                "usd" => figure(row.usage.full_usd()),
                "run" => text(&row.run),
                "started" => text(&row.started),
                metric => figure(row.value(metric)),
            }))?;
        }
    }
    for (group, number) in board.ratings.iter().zip(board.tables.len() + 1..) {
        for row in &group.rows {
            writer.write_record(headings.iter().map(|&heading| match heading {
                "table" => figure(Some(number)),
                "game" => text(&group.game),
                "imported_from" => text(group.imported_from.as_deref().unwrap_or_default()),
                "player" => text(&row.player),
                "prompt" => text(&row.prompt),
                "rating" => figure(Some(row.rating)),
                "rating_low" => figure(Some(row.interval[0])),
                "rating_high" => figure(Some(row.interval[1])),
                _ => String::new(),
            }))?;
        }
    }
    writer.flush()
}

/// One line of plain values, where null is an empty cell.
pub fn csv_line(values: &[Value], out: &mut dyn Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(values.iter().map(|value| match value {
        Value::Null => String::new(),
        Value::String(words) => text(words),
        other => other.to_string(),
    }))?;
    out.write_all(&writer.into_inner().map_err(|error| error.into_error())?)
}

fn figure(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn text(text: &str) -> String {
    let text = one_line(text);
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{text}", if is_formula { "'" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixtures::run_of;
    use crate::analysis::{Ratings, leaderboard};
    use crate::results::Metric;

    #[test]
    fn a_ladder_and_a_group_of_ratings_share_their_columns() {
        let mut run = run_of(&Metric::bounded("score", 100.0), &[vec![50.0]]);
        run.rows[0].metrics.set("rating", 700.0);
        let mut board = leaderboard([&run]);
        assert_eq!(board.tables.len(), 1);
        board.ratings.push(Ratings {
            game: "chess".to_owned(),
            settings: Default::default(),
            imported_from: None,
            rows: Vec::new(),
        });
        let mut written = Vec::new();
        csv(&board, &mut written).unwrap();
        let text = String::from_utf8(written).unwrap();
        assert!(
            text.contains(",started,rating,rating_low,rating_high,label,"),
            "{text}"
        );
    }
}

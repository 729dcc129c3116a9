//! A leaderboard, for a terminal and for Markdown.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::figures::{self, Style, number, range};
use super::section::Section;
use super::table::{Kind, Table};
use super::{mistakes, overall};
use crate::analysis::{Leaderboard, Ranking, Ratings, Standing, short_label};
use crate::base::text::{counted, excerpt};
use crate::results::{Figure, SCORE, split_in_title};

/// The overall scores, and a section for each table and each group of ratings.
/// `layout` may choose a table's columns.
pub fn leaderboard(board: &Leaderboard, layout: fn(&Ranking) -> Option<Table>) -> Vec<Section> {
    let section = |ranking: &Ranking| Section {
        title: title(&ranking.tasks.join(", "), ranking) + &played_by(&ranking.imported_from),
        tables: match layout(ranking) {
            Some(table) => vec![table],
            None => [vec![standings(ranking)], mistakes::tables(ranking)].concat(),
        },
        notes: notes(ranking),
    };
    overall::of_leaderboard(board)
        .chain(board.tables.iter().map(section))
        .chain(board.ratings.iter().map(ratings))
        .collect()
}

/// The title of a task's table. It names the game only where the task's id does not.
pub fn title(task: &str, ranking: &Ranking) -> String {
    let game = &ranking.conditions.game;
    let mut title = format!("{task}: {}", counted(ranking.cases, "case"));
    if !task.split([' ', ',', '-', '_']).any(|word| word == game) {
        title += &format!(" of {game}");
    }
    title += &split_in_title(ranking.split.as_deref());
    if ranking.is_trial {
        title += " (trial)";
    }
    title
}

/// A table of a ranking's rows, to which a caller adds its columns.
pub struct Columns<'a> {
    ranking: &'a Ranking,
    pub table: Table,
}

impl<'a> Columns<'a> {
    pub fn of(ranking: &'a Ranking) -> Self {
        let table = Table::default();
        Self { ranking, table }
    }

    pub fn add(&mut self, kind: Kind, heading: &str, cell: impl Fn(&Standing) -> String) {
        self.table
            .column(kind, heading, self.ranking.rows.iter().map(cell));
    }

    pub fn rank(&mut self, heading: &str) {
        self.add(Kind::Figure, heading, |row| {
            row.rank.map(|rank| rank.to_string()).unwrap_or_default()
        });
    }

    /// Names each row by its label, with `player` in place of what the suite calls it.
    pub fn name(&mut self, heading: &str, player: fn(&Standing) -> &str) {
        self.add(Kind::Name, heading, |row| {
            row.label.replacen(&row.player, player(row), 1)
        });
    }

    /// Says in the legend what the last column means.
    fn explain(&mut self, meaning: Option<&str>) {
        if let Some(meaning) = meaning {
            self.table.explain(&self.ranking.tasks.join(", "), meaning);
        }
    }

    pub fn interval(&mut self, kind: Kind) {
        self.add(kind, "95% interval", |row| range(row.interval, 1, number));
    }

    /// A metric's column, if any row has a value for it.
    pub fn metric(&mut self, name: &str) {
        let rows = &self.ranking.rows;
        if rows.iter().any(|row| row.value(name).is_some()) {
            self.add_metric(Kind::Optional, name);
        }
    }

    fn add_metric(&mut self, kind: Kind, name: &str) {
        let metric = self.ranking.metrics.iter().find(|it| it.name == name);
        self.add(kind, name, |row| number(row.value(name), Style::of(metric)));
        self.explain(metric.and_then(|metric| metric.meaning.as_deref()));
    }

    /// The players with their scores and main metrics.
    pub fn scores(&mut self) {
        self.name("player", |row| &row.player);
        let ranked_by = self.ranking.ranked_by.first();
        let figure = ranked_by.and_then(|name| Figure::named(name));
        if let Some(figure) = figure {
            self.add_metric(Kind::Figure, figure.name());
            self.add(Kind::Figure, "95% interval", |row| {
                let interval = figure.read(&row.metrics).map(|it| it.interval);
                range(interval, figure.decimals(), number)
            });
        } else {
            self.add_metric(Kind::Figure, SCORE);
            self.interval(Kind::Figure);
        }
        if self.ranking.is_match {
            self.add(Kind::Figure, "W-D-L", |row| figures::record(&row.metrics));
            self.explain(Some("wins, draws and losses"));
        }
        for metric in figures::main_metrics(&self.ranking.metrics, figure) {
            self.metric(&metric.name);
        }
    }

    /// A column of what the models' replies took, if that is known of any.
    pub fn spending(&mut self, heading: &str, cell: impl Fn(&Standing) -> String) {
        let cell = |row: &Standing| figures::or_none((!row.control).then_some(row), &cell);
        let rows = &self.ranking.rows;
        if rows.iter().any(|row| cell(row) != figures::NONE) {
            self.add(Kind::Figure, heading, cell);
        }
    }
}

fn standings(ranking: &Ranking) -> Table {
    let mut columns = Columns::of(ranking);
    columns.rank("rank");
    columns.scores();
    columns.spending("tokens", |row| figures::tokens(row.usage.tokens()));
    columns.spending("cost", |row| figures::cost(row.usage.full_usd()));
    columns.table
}

fn notes(ranking: &Ranking) -> Vec<String> {
    let conditions = &ranking.conditions;
    let mut facts = conditions.settings.clone();
    if ranking.imported_from.is_none() {
        facts.insert("seed".to_owned(), conditions.seed.into());
        facts.insert("attempts".to_owned(), conditions.attempts.into());
        facts.insert("revision".to_owned(), conditions.revision.into());
    }
    [settings_note(&facts), ranking.notes.clone()].concat()
}

fn ratings(ratings: &Ratings) -> Section {
    let prompts: HashSet<_> = ratings.rows.iter().map(|row| &row.prompt).collect();
    let columns = [
        (Kind::Name, "player"),
        (Kind::Figure, "rating"),
        (Kind::Figure, "95% interval"),
        (Kind::Figure, "cases"),
    ];
    let rows = ratings.rows.iter().map(|row| {
        [
            short_label(&row.player, Some(&row.prompt), prompts.len() > 1),
            number(Some(row.rating), 0),
            range(Some(row.interval), 0, number),
            row.cases.to_string(),
        ]
    });
    Section {
        title: format!(
            "Bradley-Terry ratings: {}, model against model{}",
            ratings.game,
            played_by(&ratings.imported_from)
        ),
        tables: vec![Table::of(columns, rows)],
        notes: settings_note(&ratings.settings),
    }
}

fn played_by(imported_from: &Option<String>) -> String {
    match imported_from {
        Some(program) => format!(", played by {program}"),
        None => String::new(),
    }
}

fn settings_note(facts: &Map<String, Value>) -> Vec<String> {
    let facts = settings(facts);
    if facts.is_empty() {
        return Vec::new();
    }
    vec![format!("Settings: {facts}.")]
}

fn settings(settings: &Map<String, Value>) -> String {
    fn shown(value: &Value) -> Option<String> {
        match value {
            Value::Null => None,
            Value::String(text) => Some(excerpt(text, 60)),
            Value::Object(inner) if inner.values().all(Value::is_null) => None,
            Value::Object(inner) => Some(format!("({})", self::settings(inner))),
            other => Some(excerpt(&other.to_string(), 60)),
        }
    }
    let facts = settings
        .iter()
        .filter_map(|(key, value)| Some(format!("{key} {}", shown(value)?)));
    facts.collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::{self, fixtures::run_of};
    use crate::results::{Metric, Run};

    #[test]
    fn a_table_is_marked_as_a_trial_only_if_all_its_rows_are_from_trials() {
        let whole = run_of(&Metric::bounded("score", 100.0), &[vec![50.0; 2]]);
        let mut trial = whole.clone();
        trial.id = "trial".to_owned();
        trial.rows[0].player = "n".to_owned();
        trial.suite.narrowing.limit = Some(2);
        let title_of = |runs: &[&Run]| {
            let board = analysis::leaderboard(runs.iter().copied());
            assert_eq!(board.tables.len(), 1);
            leaderboard(&board, |_| None).pop().unwrap().title
        };
        let plain = title_of(&[&whole]);
        assert!(
            plain.starts_with("task-0: 2 cases") && !plain.contains("trial"),
            "{plain}"
        );
        assert_eq!(title_of(&[&trial]), format!("{plain} (trial)"));
        assert_eq!(title_of(&[&whole, &trial]), plain);
    }
}

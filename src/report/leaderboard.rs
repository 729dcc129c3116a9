//! A leaderboard, for a terminal and for Markdown.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::figures::{self, number, range};
use super::section::Section;
use super::table::{Kind, Table};
use crate::analysis::{Leaderboard, Ranking, Rating, Ratings, Standing};
use crate::base::text::{counted, excerpt};

/// A section for each table and each group of ratings. `layout` may choose a table's columns.
pub fn leaderboard(
    board: &Leaderboard,
    layout: &dyn Fn(&Ranking) -> Option<Table>,
) -> Vec<Section> {
    let section = |ranking: &Ranking| Section {
        title: format!(
            "{}: {}, {}{}",
            ranking.tasks.join(", "),
            ranking.conditions.game,
            counted(ranking.cases, "case"),
            played_by(&ranking.imported_from)
        ),
        tables: vec![layout(ranking).unwrap_or_else(|| standings(ranking))],
        notes: notes(ranking),
    };
    (board.tables.iter().map(section))
        .chain(board.ratings.iter().map(ratings))
        .collect()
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

    /// Names each row by `player`, and by as much more as tells it from the others.
    pub fn name(&mut self, heading: &str, player: fn(&Standing) -> &str) {
        let ranking = self.ranking;
        let prompts: HashSet<_> = ranking
            .rows
            .iter()
            .filter_map(|row| row.prompt.as_ref())
            .collect();
        self.add(Kind::Name, heading, |row| {
            let name = figures::player(player(row), row.prompt.as_deref(), prompts.len() > 1);
            match ranking.tasks.len() {
                2.. if !row.control => format!("{name} in {}", row.task),
                _ => name,
            }
        });
    }

    pub fn interval(&mut self, kind: Kind) {
        self.add(kind, "95% interval", |row| range(row.interval, 1, number));
    }

    /// A metric's column, if any row has a value for it.
    pub fn metric(&mut self, name: &str) {
        let decimals = figures::decimals(
            self.ranking
                .metrics
                .iter()
                .find(|metric| metric.name == name),
        );
        if self
            .ranking
            .rows
            .iter()
            .any(|row| row.value(name).is_some())
        {
            self.add(Kind::Optional, name, |row| {
                number(row.value(name), decimals)
            });
        }
    }

    /// A column of what the models' replies took, if that is known of any.
    pub fn spending(&mut self, heading: &str, cell: impl Fn(&Standing) -> String) {
        let cell = |row: &Standing| {
            if row.control {
                figures::NONE.to_owned()
            } else {
                cell(row)
            }
        };
        if self
            .ranking
            .rows
            .iter()
            .any(|row| cell(row) != figures::NONE)
        {
            self.add(Kind::Figure, heading, cell);
        }
    }
}

fn standings(ranking: &Ranking) -> Table {
    let mut columns = Columns::of(ranking);
    columns.rank("rank");
    columns.name("player", |row| &row.player);
    columns.add(Kind::Figure, "score", |row| number(row.score, 1));
    columns.interval(Kind::Figure);
    if ranking.rows.iter().any(|row| row.value("wins").is_some()) {
        columns.add(Kind::Figure, "W-D-L", |row| figures::record(&row.metrics));
    }
    for metric in figures::main_metrics(&ranking.metrics) {
        columns.metric(&metric.name);
    }
    columns.spending("tokens", |row| figures::tokens(row.usage.tokens()));
    columns.spending("cost", |row| figures::cost(row.usage.usd));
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
    let mut notes = settings_note(&facts);
    notes.extend(ranking.notes.iter().cloned());
    notes
}

fn ratings(ratings: &Ratings) -> Section {
    let prompts: HashSet<_> = ratings.rows.iter().map(|row| &row.prompt).collect();
    let mut table = Table::default();
    let mut column = |kind, heading: &str, cell: &dyn Fn(&Rating) -> String| {
        table.column(kind, heading, ratings.rows.iter().map(cell));
    };
    column(Kind::Name, "player", &|row| {
        figures::player(&row.player, Some(&row.prompt), prompts.len() > 1)
    });
    column(Kind::Figure, "rating", &|row| number(Some(row.rating), 0));
    column(Kind::Figure, "95% interval", &|row| {
        range(Some(row.interval), 0, number)
    });
    column(Kind::Figure, "cases", &|row| row.cases.to_string());
    Section {
        title: format!(
            "Bradley-Terry ratings: {}, model against model{}",
            ratings.game,
            played_by(&ratings.imported_from)
        ),
        tables: vec![table],
        notes: settings_note(&ratings.settings),
    }
}

fn played_by(imported_from: &Option<String>) -> String {
    (imported_from.iter())
        .map(|program| format!(", played by {program}"))
        .collect()
}

fn settings_note(facts: &Map<String, Value>) -> Vec<String> {
    let facts = settings(facts);
    Vec::from_iter((!facts.is_empty()).then(|| format!("Settings: {facts}.")))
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

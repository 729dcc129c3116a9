//! Ranking the rows of many runs.

use std::cmp::Ordering;
use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::comparison::shortfall;
use super::faults::left_out;
use super::ratings::{self, Ratings};
use crate::base::text::counted;
use crate::results::{Conditions, Digest, Metric, Metrics, Row, Run, TaskRecord, Usage};

/// The rows of many runs, ranked wherever they can be compared.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Leaderboard {
    /// One for each set of rows that met the same cases under the same conditions.
    pub tables: Vec<Ranking>,
    /// One for each group of models that have played each other.
    pub ratings: Vec<Ratings>,
    /// The runs that were left out, and why.
    pub warnings: Vec<String>,
}

/// Rows that met the same cases under the same conditions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ranking {
    /// The ids that suites gave this task.
    pub tasks: Vec<String>,
    /// The game, its settings and the seed.
    #[serde(flatten)]
    pub conditions: Conditions,
    /// The number of cases.
    pub cases: usize,
    /// The program that played the rows, when evalrun did not.
    pub imported_from: Option<String>,
    /// `score`, then the task's other metrics.
    pub metrics: Vec<Metric>,
    /// The models, best first, then the controls.
    pub rows: Vec<Standing>,
    /// What a reader of these scores should know.
    pub notes: Vec<String>,
}

/// The latest run of one row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Standing {
    /// The place among the models, from 1; equal scores share one. Null for a control.
    pub rank: Option<usize>,
    /// The task's id.
    pub task: String,
    /// The player, as the suite calls it.
    pub player: String,
    /// The player's name for display.
    pub name: String,
    /// Whether the player is built in.
    pub control: bool,
    /// The prompt; null for a control.
    pub prompt: Option<String>,
    /// The score.
    pub score: Option<f64>,
    /// The score's 95% interval.
    pub interval: Option<[f64; 2]>,
    /// The row's other metrics.
    pub metrics: Metrics,
    /// Finished episodes.
    pub episodes: u64,
    /// Episodes that met a fault, and are not in the score.
    pub faults: u64,
    /// What the player's replies took.
    pub usage: Usage,
    /// The id of the run that the row is from.
    pub run: String,
    /// When that run began.
    pub started: String,
    /// How many of the runs have this row.
    pub runs: usize,
}

/// A row with what it was played under.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub run: &'a Run,
    pub task: &'a TaskRecord,
    pub row: &'a Row,
    runs: usize,
}

/// Ranks the rows of complete runs. Of several runs of one row it takes the one that started last.
pub fn leaderboard<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Leaderboard {
    let mut runs: Vec<&Run> = runs.into_iter().collect();
    runs.sort_by_cached_key(|&run| {
        (
            chrono::DateTime::parse_from_rfc3339(&run.started).ok(),
            &run.id,
        )
    });
    let mut warnings = Vec::new();
    runs.retain(|run| {
        let left_out = |why| {
            format!(
                "the run {} of {} is left out, since it {why}",
                run.id, run.suite.name
            )
        };
        let warning = shortfall(run).map(left_out);
        warnings.extend(warning.clone());
        warning.is_none()
    });
    let groups = comparable_groups(&runs);
    let mut tables: Vec<Ranking> = groups.iter().map(|entries| Ranking::of(entries)).collect();
    tables.sort_by_cached_key(|table| {
        (
            table.imported_from.clone(),
            table.conditions.game.clone(),
            !table.conditions.opponent.is_empty(),
            table.tasks.clone(),
        )
    });
    Leaderboard {
        tables,
        ratings: ratings::of(groups.iter().flatten()),
        warnings,
    }
}

/// The latest entry of each row, grouped into tables. The runs come oldest first.
fn comparable_groups<'a>(runs: &[&'a Run]) -> Vec<Vec<Entry<'a>>> {
    let mut tables: HashMap<(Conditions, Digest, &Option<String>), usize> = HashMap::new();
    let mut places = HashMap::new();
    let mut groups: Vec<Vec<Entry<'a>>> = Vec::new();
    for &run in runs {
        for row in run.rows.iter().filter(|row| row.score.is_some()) {
            let Some(task) = run.suite.task(&row.task) else {
                continue;
            };
            let key = (
                Conditions::of(&run.suite, task),
                task.cases_hash,
                &run.imported_from,
            );
            let table = *tables.entry(key).or_insert(groups.len());
            groups.resize_with(tables.len(), Vec::new);
            let entries = &mut groups[table];
            // Two tasks can differ in `vars` alone, which mean nothing to a control.
            let name = (
                (!row.control).then_some(&row.task),
                &row.player,
                &row.prompt,
            );
            let place = *places.entry((table, name)).or_insert(entries.len());
            let entry = |runs| Entry {
                run,
                task,
                row,
                runs,
            };
            match entries.get_mut(place) {
                Some(older) => *older = entry(older.runs + usize::from(older.run.id != run.id)),
                None => entries.push(entry(1)),
            }
        }
    }
    groups
}

impl Entry<'_> {
    fn notes(&self) -> impl Iterator<Item = String> {
        let Self { task, row, .. } = *self;
        let name = match &row.prompt {
            Some(prompt) if task.prompts.len() > 1 => format!("{} {prompt}", row.player),
            _ => row.player.clone(),
        };
        let ways = (row.value("distinct").map(|ways| ways as usize))
            .filter(|ways| !row.control && *ways < row.cases.len())
            .map(|ways| format!("its cases were played in only {}", counted(ways, "way")));
        (left_out(task, row).into_iter().chain(ways)).map(move |note| format!("{name}: {note}."))
    }
}

impl Ranking {
    fn of(entries: &[Entry<'_>]) -> Self {
        let Entry { run, task, .. } = entries[0];
        let mut tasks: Vec<String> = entries.iter().map(|entry| entry.task.id.clone()).collect();
        tasks.sort();
        tasks.dedup();
        let mut notes: Vec<String> = entries.iter().flat_map(Entry::notes).collect();
        if task.timed {
            notes.push("A clock took part, so these scores depend on the machine.".to_owned());
        }
        for entry in entries
            .iter()
            .filter(|entry| entry.run.imported_from.is_some())
        {
            for warning in &entry.run.warnings {
                if !notes.contains(warning) {
                    notes.push(warning.clone());
                }
            }
        }
        let mut ranking = Self {
            tasks,
            conditions: Conditions::of(&run.suite, task),
            cases: task.cases,
            imported_from: run.imported_from.clone(),
            metrics: task.metrics.clone(),
            rows: entries.iter().map(Standing::of).collect(),
            notes,
        };
        ranking.rank_by(&["score"]);
        ranking
    }

    /// Ranks by metrics in which higher is better; each later one breaks the ties of those before.
    pub(crate) fn rank_by(&mut self, metrics: &[&str]) {
        let ahead = |a: &Standing, b: &Standing| {
            let value = |row: &Standing, name| row.value(name).unwrap_or(f64::NEG_INFINITY);
            let orders = metrics
                .iter()
                .map(|name| value(b, name).total_cmp(&value(a, name)));
            orders.fold(a.control.cmp(&b.control), Ordering::then)
        };
        self.rows.sort_by(|a, b| {
            ahead(a, b)
                .then_with(|| (&a.player, &a.prompt, &a.task).cmp(&(&b.player, &b.prompt, &b.task)))
        });
        let mut rank = 1;
        for equals in self.rows.chunk_by_mut(|a, b| ahead(a, b).is_eq()) {
            for row in equals.iter_mut() {
                row.rank = (!row.control).then_some(rank);
            }
            rank += equals.len();
        }
    }
}

impl Standing {
    fn of(&Entry { run, row, runs, .. }: &Entry<'_>) -> Self {
        let model =
            (run.suite.models.iter()).find(|model| !row.control && model.player == row.player);
        Self {
            rank: None,
            task: row.task.clone(),
            player: row.player.clone(),
            name: model.map_or(&row.player, |model| &model.name).clone(),
            control: row.control,
            prompt: row.prompt.clone(),
            score: row.score,
            interval: row.interval,
            metrics: row.metrics.clone(),
            episodes: row.episodes,
            faults: row.faults,
            usage: row.usage,
            run: run.id.clone(),
            started: run.started.clone(),
            runs,
        }
    }

    /// The row's `score`, or another metric.
    pub fn value(&self, metric: &str) -> Option<f64> {
        match metric {
            "score" => self.score,
            other => self.metrics.get(other),
        }
    }
}

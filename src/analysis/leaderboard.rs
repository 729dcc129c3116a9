//! Ranking the rows of many runs.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::comparison::shortfall;
use super::faults::left_out;
use super::grouping::distinct;
use super::latest::{Latest, LatestRow, PastScore, drop_copies};
use super::model_names::ModelNames;
use super::overall::{self, OverallGroup, OverallStanding};
use super::ratings::{self, Ratings};
use super::row::short_label;
use super::waves;
use crate::base::text::counted;
use crate::results::{
    CategoryScore, Conditions, DISTINCT, Metric, Metrics, Mistake, Row, Run, SCORE, TaskRecord,
    Usage,
};

/// The rows of many runs, ranked wherever they can be compared.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Leaderboard {
    /// One score for each model that has every task of a suite, by group and then best first.
    #[serde(default)]
    pub overall: Vec<OverallStanding>,
    /// One for each suite. Only the overall scores of one group can be compared.
    #[serde(default)]
    pub overall_groups: Vec<OverallGroup>,
    /// One for each set of rows that met the same cases under the same conditions.
    pub tables: Vec<Ranking>,
    /// One for each group of models that have played each other.
    pub ratings: Vec<Ratings>,
    /// The runs and rows that were left out, and why.
    pub warnings: Vec<String>,
    /// How many runs are ranked. The copies of a run count once.
    #[serde(default)]
    pub runs: usize,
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
    /// `dev` or `test`, if the cases are only that half.
    #[serde(default)]
    pub split: Option<String>,
    /// The program that played the rows, when evalrun did not.
    pub imported_from: Option<String>,
    /// Whether its episodes are won, drawn and lost.
    #[serde(default, rename = "match")]
    pub is_match: bool,
    /// The metrics that rank the rows; each later one breaks the ties of those before.
    #[serde(default)]
    pub ranked_by: Vec<String>,
    /// `score`, then the task's other metrics.
    pub metrics: Vec<Metric>,
    /// The models, best first, then the controls.
    pub rows: Vec<Standing>,
    /// What a reader of these scores should know.
    pub notes: Vec<String>,
    /// Whether every row is from a run with `--limit`.
    #[serde(skip)]
    pub(crate) is_trial: bool,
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
    /// The player, with as much more as tells this row from the others of its table.
    #[serde(default)]
    pub label: String,
    /// The provider's id for the model; null for a control.
    #[serde(default)]
    pub model: Option<String>,
    /// The model's labels, such as its values in a `matrix`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub tags: Map<String, Value>,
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
    /// Where its points went, by kind of mistake; null if its episodes do not tell.
    #[serde(default)]
    pub mistakes: Option<BTreeMap<String, Mistake>>,
    /// Up to three categories that lie most clearly below its score, lowest first.
    #[serde(default)]
    pub weakest_categories: Vec<CategoryScore>,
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
    #[serde(skip)]
    pub(crate) history: Vec<PastScore>,
}

/// Ranks the rows of complete runs. Of several runs of one row it takes the one that started last.
/// A row that stopped early is left out.
pub fn leaderboard<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Leaderboard {
    let mut runs: Vec<&Run> = runs.into_iter().collect();
    drop_copies(&mut runs, |run| *run);
    let started = |run: &Run| chrono::DateTime::parse_from_rfc3339(&run.started).ok();
    runs.sort_by_cached_key(|&run| (started(run), &run.id));
    let warnings = left_out_warnings(&runs);
    runs.retain(|run| shortfall(run).is_none());
    let names = ModelNames::among(&runs);
    let latest = Latest::of(&runs, &names);
    let (overall_groups, overall) = overall::across_runs(&runs, &latest);
    let groups = &latest.groups;
    let mut tables: Vec<Ranking> = groups.iter().map(|rows| Ranking::of(rows)).collect();
    tables.sort_by_cached_key(|table| {
        (
            table.imported_from.clone(),
            table.conditions.game.clone(),
            !table.conditions.opponent.is_empty(),
            table.tasks.clone(),
        )
    });
    Leaderboard {
        overall,
        overall_groups,
        tables,
        ratings: ratings::of(groups.iter().flatten()),
        warnings,
        runs: runs.len(),
    }
}

/// Names the runs that are not whole, and then the rows of the others that stopped early.
fn left_out_warnings(runs: &[&Run]) -> Vec<String> {
    let mut of_runs = Vec::new();
    let mut of_rows = Vec::new();
    for run in runs {
        let (id, suite) = (&run.id, &run.suite.name);
        if let Some(why) = shortfall(run) {
            of_runs.push(format!(
                "the run {id} of {suite} is left out, since it {why}"
            ));
            continue;
        }
        for row in &run.rows {
            if let Some(stop) = row.early_stop() {
                of_rows.push(format!(
                    "{} of the run {id} is left out, since it {stop}, and a score at a chosen stop \
                     is biased",
                    row.label()
                ));
            }
        }
    }
    [of_runs, of_rows].concat()
}

impl Ranking {
    /// A task's rows in their own order, with no rank.
    pub(crate) fn unranked(run: &Run, task: &TaskRecord, rows: Vec<Standing>) -> Self {
        let tasks: BTreeSet<&String> = rows.iter().map(|row| &row.task).collect();
        let notes = [task.repeat_note(), waves::note(task)];
        Self {
            tasks: tasks.into_iter().cloned().collect(),
            conditions: Conditions::of(&run.suite, task),
            cases: task.cases,
            split: task.split().map(str::to_owned),
            imported_from: run.imported_from.clone(),
            is_match: task.is_match(),
            ranked_by: vec![task.ranking_metric().to_owned()],
            metrics: task.metrics.clone(),
            notes: notes.into_iter().flatten().collect(),
            is_trial: false,
            rows,
        }
    }

    fn of(rows: &[LatestRow<'_>]) -> Self {
        let LatestRow { run, task, .. } = rows[0];
        let labels = labels(rows);
        let standing = |(latest, label): (&LatestRow<'_>, &String)| Standing {
            label: label.clone(),
            runs: latest.history.len(),
            history: latest.history.clone(),
            ..Standing::of(latest.run, latest.row)
        };
        let labelled = || rows.iter().zip(&labels);
        let mut ranking = Self::unranked(run, task, labelled().map(standing).collect());
        // A trial that shares a table with a whole run has played all the cases of that task.
        ranking.is_trial = rows.iter().all(|it| it.run.is_trial());
        ranking.notes.extend(rows.iter().filter_map(version_note));
        for (row, label) in labelled() {
            ranking.notes.extend(notes(row, label));
        }
        // Runs of earlier releases do not say what their metrics mean.
        for metric in ranking.metrics.iter_mut().filter(|it| it.meaning.is_none()) {
            let meaning =
                |latest: &LatestRow<'_>| latest.task.metric(&metric.name)?.meaning.clone();
            metric.meaning = rows.iter().find_map(meaning);
        }
        if let Some(first) = run.ranked_by.first()
            && ranking.rows.iter().any(|row| row.value(first).is_some())
        {
            ranking.ranked_by = run.ranked_by.iter().map(|&name| name.into()).collect();
            ranking.notes.push(format!("Ranked by `{first}`."));
        }
        // The rows of one imported file share its warnings.
        ranking.notes = distinct(ranking.notes);
        ranking.rank();
        ranking
    }

    fn rank(&mut self) {
        let metrics = &self.ranked_by;
        let ahead = |a: &Standing, b: &Standing| {
            let value = |row: &Standing, name: &str| row.value(name).unwrap_or(f64::NEG_INFINITY);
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

/// Names each row of a table by its player, and by its prompt and task where the table has several.
fn labels(rows: &[LatestRow<'_>]) -> Vec<String> {
    let models = || rows.iter().map(|it| it.row).filter(|row| !row.control);
    let prompts: HashSet<_> = models().map(|row| &row.prompt).collect();
    let tasks: HashSet<_> = models().map(|row| &row.task).collect();
    let label = |latest: &LatestRow<'_>| {
        let row = latest.row;
        let mut name = short_label(latest.name(), row.prompt.as_deref(), prompts.len() > 1);
        if let Some(version) = latest.prompt_version {
            name += &format!(" (prompt v{version})");
        }
        match tasks.len() {
            2.. if !row.control => format!("{name} in {}", row.task),
            _ => name,
        }
    };
    rows.iter().map(label).collect()
}

fn version_note(latest: &LatestRow<'_>) -> Option<String> {
    latest.prompt_version?;
    Some(format!(
        "The prompt {} was edited between these runs, and v1 is its oldest text. Rows with \
         different versions were not asked the same.",
        latest.row.prompt.as_ref()?
    ))
}

/// What a reader of one row's score should know.
fn notes(&LatestRow { run, task, row, .. }: &LatestRow<'_>, name: &str) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(faults) = left_out(task, row) {
        notes.push(format!("{name}: {faults}."));
    }
    if let Some(ways) = row.value(DISTINCT).map(|ways| ways as usize)
        && !row.control
        && ways < row.cases.len()
    {
        let ways = counted(ways, "way");
        notes.push(format!("{name}: its cases were played in only {ways}."));
    }
    if run.imported_from.is_some() {
        notes.extend(run.warnings.iter().cloned());
    }
    notes
}

impl Standing {
    pub(crate) fn of(run: &Run, row: &Row) -> Self {
        let model = run.suite.model_of(row);
        let task = run.suite.task(&row.task);
        Self {
            rank: None,
            task: row.task.clone(),
            player: row.player.clone(),
            name: model.map_or(&row.player, |model| &model.name).clone(),
            label: task.map_or_else(|| row.player.clone(), |task| row.name_in(task)),
            model: model.map(|model| model.model.clone()),
            tags: row.tags.clone(),
            control: row.control,
            prompt: row.prompt.clone(),
            score: row.score,
            interval: row.interval,
            metrics: row.metrics.clone(),
            mistakes: row.mistakes.clone(),
            weakest_categories: row.weakest_categories.clone(),
            episodes: row.episodes,
            faults: row.faults,
            usage: row.usage,
            run: run.id.clone(),
            started: run.started.clone(),
            runs: 1,
            history: Vec::new(),
        }
    }

    /// The row's `score`, or another metric.
    pub fn value(&self, metric: &str) -> Option<f64> {
        match metric {
            SCORE => self.score,
            other => self.metrics.get(other),
        }
    }
}

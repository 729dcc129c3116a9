//! The records of tasks whose results pick what is played next, and the figures that rank their rows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Metric, Metrics, Row, Rung, SCORE, TaskRecord};

/// The metric that says how fast a row's odds of solving a puzzle fall with its depth.
pub(crate) const HORIZON_SLOPE: &str = "horizon_slope";

/// The puzzles of one depth, or of one range of ratings, in an adaptive task.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Level {
    /// The category that its puzzles have, such as `mate-3` or `1200-1299`.
    pub name: String,
    /// How hard its puzzles are.
    #[serde(flatten)]
    pub difficulty: Difficulty,
    /// How many of its puzzles a row can be given.
    #[serde(deserialize_with = "super::count::of_episodes")]
    pub puzzles: usize,
}

impl Level {
    pub(crate) fn total(levels: &[Self]) -> usize {
        levels.iter().map(|level| level.puzzles).sum()
    }

    /// The place among a task's cases of the puzzle at `place` in the level at `level`. The first
    /// puzzle of each level comes first, then the second of each that has one, and so on.
    pub(crate) fn case_index(levels: &[Self], level: usize, place: usize) -> usize {
        let at_earlier_places: usize = levels.iter().map(|it| it.puzzles.min(place)).sum();
        let easier = levels[..level].iter().filter(|it| it.puzzles > place);
        at_earlier_places + easier.count()
    }
}

/// How hard the puzzles of a level are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Difficulty {
    /// The player's moves in the forced win.
    Depth(u8),
    /// The middle of the range of ratings.
    Rating(u16),
}

impl Difficulty {
    /// The depth or the rating.
    pub fn value(self) -> f64 {
        match self {
            Self::Depth(depth) => depth.into(),
            Self::Rating(rating) => rating.into(),
        }
    }
}

/// A row's puzzles of one level.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LevelResult {
    /// The level's name.
    pub level: String,
    /// The puzzles that the row was given.
    pub puzzles: u32,
    /// Those that it solved.
    pub solved: u32,
    /// The share, from 0 to 1, that the curve fitted to all of its puzzles expects it to solve.
    pub fitted: f64,
}

/// A value with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Estimate {
    /// The value.
    pub value: f64,
    /// Its 95% interval.
    pub interval: [f64; 2],
}

/// What takes the place of the score where the results pick what is played next, and so steer
/// every score towards 50. It is the difficulty at which the player gets half of the points.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Figure {
    Rating,
    Horizon,
    PuzzleRating,
}

impl Figure {
    pub const ALL: [Self; 3] = [Self::Rating, Self::Horizon, Self::PuzzleRating];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|figure| figure.name() == name)
    }

    /// The metrics that hold the figure, and the lower and upper end of its interval.
    pub const fn metrics(self) -> [&'static str; 3] {
        match self {
            Self::Rating => ["rating", "rating_low", "rating_high"],
            Self::Horizon => ["horizon", "horizon_low", "horizon_high"],
            Self::PuzzleRating => ["puzzle_rating", "puzzle_rating_low", "puzzle_rating_high"],
        }
    }

    pub fn name(self) -> &'static str {
        self.metrics()[0]
    }

    /// The decimals that are worth showing.
    pub fn decimals(self) -> usize {
        match self {
            Self::Horizon => 1,
            Self::Rating | Self::PuzzleRating => 0,
        }
    }

    pub fn read(self, metrics: &Metrics) -> Option<Estimate> {
        let [value, low, high] = self.metrics().map(|name| metrics.get(name));
        Some(Estimate {
            value: value?,
            interval: [low?, high?],
        })
    }

    pub fn write(self, estimate: Estimate, metrics: &mut Metrics) {
        let [value, low, high] = self.metrics();
        metrics.set(value, estimate.value);
        metrics.set(low, estimate.interval[0]);
        metrics.set(high, estimate.interval[1]);
    }

    /// Whether this is the metric of an adaptive task's figure. A game may have one of that name too.
    pub fn is_declared_as(metric: &Metric) -> bool {
        Self::named(&metric.name).is_some_and(|figure| figure.declared()[0] == *metric)
    }

    /// The metrics that a task with this figure declares.
    pub fn declared(self) -> Vec<Metric> {
        let meaning = match self {
            Self::Rating => "Elo on this ladder's own scale, where `random` has 0",
            Self::Horizon => "the depth, in the player's moves, at which it solves half",
            Self::PuzzleRating => "the rating of the puzzles of which it solves half",
        };
        let [value, low, high] = self.metrics();
        let mut metrics = vec![
            Metric::of_row(value).means(meaning),
            Metric::of_row(low).means("the lower end of its 95% interval"),
            Metric::of_row(high).means("the upper end of its 95% interval"),
        ];
        if self == Self::Horizon {
            let meaning = "how much the log of its odds falls with each move of depth";
            metrics.push(Metric::of_row(HORIZON_SLOPE).means(meaning));
        }
        metrics
    }
}

impl TaskRecord {
    /// Whether the results so far pick what a row plays next: a ladder's rung, or a puzzle's level.
    pub fn is_adaptive(&self) -> bool {
        self.figure().is_some()
    }

    /// What ranks the rows of an adaptive task.
    pub(crate) fn figure(&self) -> Option<Figure> {
        if self.is_ladder() {
            return Some(Figure::Rating);
        }
        match self.levels.first()?.difficulty {
            Difficulty::Depth(_) => Some(Figure::Horizon),
            Difficulty::Rating(_) => Some(Figure::PuzzleRating),
        }
    }

    /// The metric that tells which row is better: `score`, or in an adaptive task its rating or horizon.
    pub fn ranking_metric(&self) -> &'static str {
        self.figure().map_or(SCORE, Figure::name)
    }

    /// A row's rating or horizon, if the task is adaptive.
    pub(crate) fn estimate_of(&self, row: &Row) -> Option<Estimate> {
        self.figure()?.read(&row.metrics)
    }

    /// The interval of a row's [`Self::ranking_metric`].
    pub(crate) fn ranking_interval(&self, row: &Row) -> Option<[f64; 2]> {
        if self.is_adaptive() {
            self.estimate_of(row).map(|estimate| estimate.interval)
        } else {
            row.interval
        }
    }

    /// What its puzzles are picked from. A horizon depends on the depths that there are, but a
    /// rating means the same whichever ratings a file has.
    pub(crate) fn levels_in_words(&self) -> Option<String> {
        let names: Vec<&str> = self.levels.iter().map(|it| it.name.as_str()).collect();
        match self.figure()? {
            Figure::Rating => None,
            Figure::Horizon => Some(names.join(", ")),
            Figure::PuzzleRating => Some("rated puzzles".to_owned()),
        }
    }

    /// Records a ladder's rungs, and declares the metrics that its rows gain.
    pub(crate) fn set_rungs(&mut self, rungs: &[Rung]) {
        self.rungs = rungs.to_vec();
        self.declare_figure();
    }

    /// Records the levels of an adaptive task, and declares the metrics that its rows gain.
    pub(crate) fn set_levels(&mut self, levels: &[Level]) {
        self.levels = levels.to_vec();
        self.declare_figure();
    }

    fn declare_figure(&mut self) {
        for metric in self.figure().map(Figure::declared).unwrap_or_default() {
            self.metrics.retain(|other| other.name != metric.name);
            self.metrics.push(metric);
        }
    }
}

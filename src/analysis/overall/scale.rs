//! The scale from `random` to `engine`, and a model's weighted mean on it.

use std::collections::BTreeMap;

use crate::analysis::faults::{Side, worst_value};
use crate::analysis::gap::Gap;
use crate::play::GREEDY;
use crate::results::{Overall, Row, TaskRecord};

/// The controls that stand for 0 and for 100.
pub const ENDS: [&str; 2] = ["random", "engine"];
/// Controls that are closer than this differ only by rounding.
const LEAST_GAP: f64 = 1e-9;

/// The figure that ranks a row: its score, or in an adaptive task its rating or horizon.
fn figure(task: &TaskRecord, row: &Row) -> Option<f64> {
    row.value(task.ranking_metric())
}

/// One task with the controls that give it a scale.
struct TaskScale<'a> {
    task: &'a TaskRecord,
    random: &'a Row,
    engine: &'a Row,
    greedy: Option<&'a Row>,
    zero: f64,
    gap: f64,
}

impl<'a> TaskScale<'a> {
    /// The error says why the task does not count.
    fn of(
        task: &'a TaskRecord,
        control: impl Fn(&'static str) -> Option<&'a Row>,
    ) -> Result<Self, &'static str> {
        if task.weight() <= 0.0 {
            return Err("the weight is 0");
        }
        let with_figure = |name| control(name).and_then(|row| Some((row, figure(task, row)?)));
        let [Some((random, zero)), Some((engine, top))] = ENDS.map(with_figure) else {
            return Err("`random` and `engine` did not both play");
        };
        if top - zero < LEAST_GAP {
            return Err("`engine` scored no more than `random`");
        }
        Ok(Self {
            task,
            random,
            engine,
            greedy: control(GREEDY),
            zero,
            gap: top - zero,
        })
    }

    /// Where a score lies, from 0 at `random` to 1 at `engine`.
    fn place(&self, score: f64) -> f64 {
        (score - self.zero) / self.gap
    }

    /// How far below and above its place a row may truly lie. The controls met only a sample of
    /// the cases too, so their intervals count as far as they move that place.
    fn margins(&self, row: &Row) -> Option<[f64; 2]> {
        let place = self.place(figure(self.task, row)?);
        let mut margins = [0.0_f64; 2];
        for (row, slope) in [
            (row, 1.0),
            (self.random, place - 1.0),
            (self.engine, -place),
        ] {
            let score = figure(self.task, row)?;
            let ends = self.task.ranking_interval(row)?;
            let [a, b] = ends.map(|end| slope * (end - score) / self.gap);
            margins = [margins[0].hypot(a.min(b)), margins[1].hypot(a.max(b))];
        }
        Some(margins)
    }
}

/// The tasks of a suite that count in the overall score.
pub struct Scale<'a> {
    counted: Vec<TaskScale<'a>>,
    /// The ids of the other tasks, by the reason.
    pub left_out: BTreeMap<&'static str, Vec<&'a str>>,
}

/// A model's overall score.
pub struct Scored {
    pub overall: Overall,
    pub has_faults: bool,
    /// The score if each episode that a fault left out had gone as badly as it could. A rating or a
    /// horizon has no such bound.
    pub at_worst: Option<f64>,
}

impl<'a> Scale<'a> {
    /// `control` finds a control's row in a task.
    pub fn of(
        tasks: &'a [TaskRecord],
        control: impl Fn(&'a TaskRecord, &'static str) -> Option<&'a Row>,
    ) -> Self {
        let (mut counted, mut left_out) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for task in tasks {
            match TaskScale::of(task, |name| control(task, name)) {
                Ok(scale) => counted.push(scale),
                Err(reason) => left_out.entry(reason).or_default().push(task.id.as_str()),
            }
        }
        Self { counted, left_out }
    }

    pub fn tasks(&self) -> impl Iterator<Item = &'a TaskRecord> {
        self.counted.iter().map(|scale| scale.task)
    }

    /// The score of `greedy`, if it has played every task that counts. It shows what looking one
    /// move ahead is worth.
    pub fn greedy(&self) -> Option<Overall> {
        let rows: Option<Vec<&Row>> = self.counted.iter().map(|scale| scale.greedy).collect();
        Some(self.score(&rows?)?.overall)
    }

    /// The gap between two overall scores, from the rows of both in each of [`Self::tasks`]. Both
    /// stand on one scale, so the luck of the controls is no part of its error.
    pub fn gap(&self, sides: &[[Side<'_>; 2]]) -> Option<Gap> {
        let total_weight: f64 = self.tasks().map(TaskRecord::weight).sum();
        let mut by_cases = BTreeMap::<_, Gap>::new();
        for (scale, sides) in self.counted.iter().zip(sides) {
            let factor = 100.0 * scale.task.weight() / total_weight / scale.gap;
            let gap = Gap::of_rows(scale.task, *sides)?.rescaled(scale.zero, factor);
            let sum = by_cases
                .entry(scale.task.cases_hash.to_bytes())
                .or_default();
            *sum = sum.plus_dependent(gap);
        }
        by_cases.into_values().reduce(Gap::plus_independent)
    }

    /// The score of a model that has these rows, one for each of [`Self::tasks`].
    pub fn score(&self, rows: &[&Row]) -> Option<Scored> {
        let first = rows.first()?;
        let total_weight: f64 = self.tasks().map(TaskRecord::weight).sum();
        let (mut score, mut worst) = (0.0_f64, Some(0.0_f64));
        // Tasks with the same cases err together, so their margins add up before they are squared.
        let mut margins = BTreeMap::<_, [f64; 2]>::new();
        let mut has_interval = true;
        for (scale, row) in self.counted.iter().zip(rows) {
            let (task, own) = (scale.task, figure(scale.task, row)?);
            let share = task.weight() / total_weight;
            score += 100.0 * share * scale.place(own);
            let own_worst = match row.faults {
                0 => Some(own),
                _ => worst_value(task, row, task.ranking_metric()),
            };
            worst = (worst.zip(own_worst)).map(|(sum, own)| sum + 100.0 * share * scale.place(own));
            let Some([below, above]) = scale.margins(row) else {
                has_interval = false;
                continue;
            };
            let sum = margins.entry(task.cases_hash.to_bytes()).or_default();
            *sum = [sum[0] + share * below, sum[1] + share * above];
        }
        let margin = |end: usize| 100.0 * margins.values().map(|it| it[end]).fold(0.0, f64::hypot);
        let ends = [score - margin(0), score + margin(1)];
        has_interval &= ends.iter().all(|end| end.is_finite());
        score.is_finite().then(|| Scored {
            overall: Overall {
                player: first.player.clone(),
                score,
                interval: has_interval.then_some(ends),
                winners: BTreeMap::new(),
                tags: first.tags.clone(),
            },
            has_faults: rows.iter().any(|row| row.faults > 0),
            at_worst: worst,
        })
    }
}

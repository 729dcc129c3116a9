//! The plays of a case: its repeats, or its results in the runs that a baseline pools. In a match
//! one play is the opening with both colours.

use super::{interval, mistakes};
use crate::base::Digest;
use crate::results::{CaseResult, Metric, Metrics, SCORE, TaskRecord};

impl CaseResult {
    pub(crate) fn play_count(&self, task: &TaskRecord) -> usize {
        match self.plays.get(SCORE) {
            Some(scores) => scores.len(),
            None if task.is_match() => 1,
            None => self.rounds.max(1) as usize,
        }
    }

    /// The metric's value in each play that has one.
    pub(crate) fn values(&self, task: &TaskRecord, metric: &Metric) -> Vec<f64> {
        let count = self.play_count(task);
        match (self.plays.get(&metric.name), self.value(&metric.name)) {
            (Some(values), _) => values.clone(),
            (None, None) => Vec::new(),
            (None, Some(mean)) if self.has_each_play(task) => vec![mean; count],
            // The first release kept only the mean. These plays are as far apart as it allows,
            // which is exact for pass and fail, and otherwise makes a test more cautious.
            (None, Some(mean)) => {
                let sum = mean * count as f64;
                let max = metric.max.unwrap_or(sum);
                let play = |index: usize| (sum - max * index as f64).min(max).max(0.0);
                (0..count).map(play).collect()
            }
        }
    }

    /// Sets the means, and keeps the plays of `score` and of each metric that varies.
    pub(crate) fn set_plays(&mut self, plays: impl IntoIterator<Item = (String, Vec<f64>)>) {
        self.plays = plays.into_iter().collect();
        self.metrics = Metrics::default();
        for (name, values) in &self.plays {
            let mean = interval::plain_mean(values.iter().copied());
            match name.as_str() {
                SCORE => self.score = mean.unwrap_or_default(),
                _ => self.metrics.set(name.clone(), mean.unwrap_or(f64::NAN)),
            }
        }
        let count = self.plays.get(SCORE).map_or(0, Vec::len);
        self.plays.retain(|name, values| {
            let varies = values.len() != count || values.iter().any(|it| *it != values[0]);
            count > 1 && !values.is_empty() && (name == SCORE || varies)
        });
        if count <= 1 {
            // An emptied map keeps its memory, and a run holds one for every case.
            self.plays = Default::default();
        }
    }

    /// The case as its first `count` repeats left it.
    pub(crate) fn first_plays(&self, task: &TaskRecord, count: usize) -> Self {
        let mut case = self.clone();
        if count < self.play_count(task) && self.has_each_play(task) {
            case.rounds = count as u32;
            case.set_plays(per_case(task).map(|metric| {
                let mut values = self.values(task, metric);
                values.truncate(count);
                (metric.name.clone(), values)
            }));
        }
        case
    }

    /// One case with the plays of all `parts`, of which there is at least one.
    pub(crate) fn pooled(task: &TaskRecord, parts: &[&Self]) -> Self {
        let mut case = parts[0].clone();
        if parts.len() == 1 {
            return case;
        }
        case.play = Digest::of(parts.iter().map(|part| part.play.to_bytes()));
        case.mistakes = mistakes::of_pooled(task, parts);
        if !task.is_match() {
            case.rounds = parts.iter().map(|part| part.rounds).sum();
        }
        case.set_plays(per_case(task).map(|metric| {
            let values = parts.iter().flat_map(|part| part.values(task, metric));
            (metric.name.clone(), values.collect())
        }));
        if !parts.iter().all(|part| part.has_each_play(task)) {
            case.plays.clear();
        }
        case
    }

    fn has_each_play(&self, task: &TaskRecord) -> bool {
        self.plays.contains_key(SCORE) || self.play_count(task) == 1
    }
}

pub fn per_case(task: &TaskRecord) -> impl Iterator<Item = &Metric> {
    task.metrics.iter().filter(|metric| metric.per_case)
}

//! An episode as one line of plain values.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::results::{Attempt, By, Episode, ModelRecord, Run, TaskRecord, Usage};

const TAG: &str = "tags.";

/// An episode with what several of its columns need.
struct Source<'a> {
    run: &'a Run,
    task: Option<&'a TaskRecord>,
    episode: &'a Episode,
    usage: Usage,
}

impl Source<'_> {
    fn replies(&self) -> impl Iterator<Item = &Attempt> {
        self.episode.attempts_by(By::Player)
    }

    fn rejected(&self) -> usize {
        let rejected = self.replies().filter(|reply| reply.rejection.is_some());
        rejected.count()
    }

    fn ms(&self) -> u64 {
        let times = self.replies().map(|reply| reply.ms);
        times.fold(0, u64::saturating_add)
    }

    fn moves(&self) -> Vec<&str> {
        let turns = self.episode.turns_by(By::Player);
        turns.filter_map(|turn| turn.played.as_deref()).collect()
    }

    fn model(&self) -> Option<&ModelRecord> {
        let model = self.run.suite.model(&self.episode.player);
        model.filter(|_| self.episode.prompt.is_some())
    }

    fn opponent(&self) -> Option<&str> {
        if let Some(name) = &self.episode.opponent {
            return Some(name);
        }
        let task = self.task?;
        match &task.opponent {
            Some(opponent) => Some(&opponent.model),
            None => task.settings.get("opponent")?.as_str(),
        }
    }

    /// The last reply that the referee ruled on. One that only calls a tool is its arguments.
    fn last_reply(&self) -> Option<&str> {
        let last = self.replies().filter(|reply| reply.decides()).last()?;
        let call = last
            .tool_calls
            .first()
            .filter(|_| last.reply.trim().is_empty());
        Some(call.map_or(&last.reply, |call| &call.arguments))
    }
}

type Column = (&'static str, fn(&Source<'_>) -> Value);

const FIXED: [Column; 30] = [
    ("run", |it| json!(it.run.id)),
    ("suite", |it| json!(it.run.suite.name)),
    ("task", |it| json!(it.episode.task)),
    ("game", |it| json!(it.task.map(|task| &task.game))),
    ("player", |it| json!(it.episode.player)),
    ("model", |it| json!(it.model().map(|model| &model.model))),
    ("control", |it| json!(it.episode.prompt.is_none())),
    ("prompt", |it| json!(it.episode.prompt)),
    ("case", |it| json!(it.episode.case)),
    ("categories", |it| json!(it.episode.categories.join(" "))),
    ("weight", |it| json!(it.episode.weight)),
    ("round", |it| json!(it.episode.round)),
    ("color", |it| json!(it.episode.color)),
    ("opponent", |it| json!(it.opponent())),
    ("outcome", |it| json!(it.episode.outcome)),
    ("ending", |it| json!(it.episode.ending)),
    ("score", |it| json!(it.episode.score)),
    ("own_moves", |it| json!(it.moves().len())),
    ("requests", |it| json!(it.usage.requests)),
    ("cached", |it| json!(it.usage.cached)),
    ("rejected", |it| json!(it.rejected())),
    ("input_tokens", |it| json!(it.usage.input_tokens)),
    ("output_tokens", |it| json!(it.usage.output_tokens)),
    ("reasoning_tokens", |it| json!(it.usage.reasoning_tokens)),
    ("usd", |it| json!(it.usage.usd)),
    ("ms", |it| json!(it.ms())),
    ("start", |it| json!(it.episode.start)),
    ("moves", |it| json!(it.moves().join(" "))),
    ("reply", |it| json!(it.last_reply())),
    ("split", |it| json!(it.task.and_then(TaskRecord::split))),
];

/// The columns for the episodes of some runs. Each `run.json` declares them, so no episode need be
/// read before the first line is written.
pub struct FlatColumns<'a> {
    metrics: BTreeSet<&'a str>,
    tags: BTreeSet<&'a str>,
}

impl<'a> FlatColumns<'a> {
    pub fn of(runs: impl Iterator<Item = &'a Run>) -> Self {
        let (mut metrics, mut tags) = (BTreeSet::new(), BTreeSet::new());
        for suite in runs.map(|run| &run.suite) {
            let declared = suite.tasks.iter().flat_map(|task| &task.metrics);
            metrics.extend(declared.filter(|it| it.per_case).map(|it| it.name.as_str()));
            let names = suite.models.iter().flat_map(|model| model.tags.keys());
            tags.extend(names.map(String::as_str));
        }
        metrics.retain(|metric| FIXED.iter().all(|(name, _)| name != metric));
        Self { metrics, tags }
    }

    pub fn names(&self) -> Vec<String> {
        let plain = FIXED
            .iter()
            .map(|(name, _)| *name)
            .chain(self.metrics.iter().copied());
        let tags = self.tags.iter().map(|tag| format!("{TAG}{tag}"));
        plain.map(str::to_owned).chain(tags).collect()
    }

    /// A value for each of [`Self::names`]. None is a list or an object.
    pub fn values(&self, run: &Run, episode: &Episode) -> Vec<Value> {
        let source = Source {
            run,
            task: run.suite.task(&episode.task),
            episode,
            usage: episode.attempts_by(By::Player).map(|it| it.usage).sum(),
        };
        let tag = |tag: &&str| match source.model().and_then(|model| model.tags.get(*tag)) {
            Some(nested @ (Value::Array(_) | Value::Object(_))) => nested.to_string().into(),
            plain => plain.cloned().unwrap_or_default(),
        };
        let fixed = FIXED.iter().map(|(_, value)| value(&source));
        let metrics = self.metrics.iter().map(|it| json!(episode.metrics.get(it)));
        let tags = self.tags.iter().map(tag);
        fixed.chain(metrics).chain(tags).collect()
    }
}

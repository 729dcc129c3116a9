//! What the importers share: making a run of one task from episodes that were played elsewhere.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::layout::Layout;
use crate::analysis;
use crate::base::{Digest, InputError, to_map};
use crate::games::Registry;
use crate::play::{self, Case, Limits, Referee, RowKey, Rules, Tally};
use crate::results::{
    Attempt, Episode, FORMAT, LEGAL_RATE, ModelRecord, Run, Status, SuiteRecord, TRUNCATED_RATE,
    TaskRecord,
};

/// No predecessor records its rejected replies, so these would read as perfect.
const UNRECORDED: [&str; 2] = [LEGAL_RATE, TRUNCATED_RATE];

pub type Imported = Result<(Run, Vec<Episode>), InputError>;

pub struct Builder {
    pub run: Run,
    pub task: TaskRecord,
    rules: Arc<dyn Rules>,
    /// The episodes of each model.
    rows: Vec<(RowKey, Vec<Episode>)>,
}

/// One move as a predecessor recorded it.
#[derive(Default)]
pub struct Move {
    /// `None` when the side to move forfeited.
    pub played: Option<String>,
    /// What a model said; `None` for a built-in player.
    pub reply: Option<Attempt>,
}

impl Move {
    pub fn forfeit(error: Option<&str>) -> Self {
        Self {
            played: None,
            reply: Some(Attempt {
                refusal: error.map(str::to_owned),
                ..Attempt::unmetered("", 0)
            }),
        }
    }
}

impl Builder {
    /// `text` is the whole file, which the run's id is made from.
    pub fn new(
        program: &str,
        layout: &Layout,
        settings: Value,
        text: &str,
    ) -> Result<Self, InputError> {
        let registry = Registry::built_in();
        let plugin = registry.plugin(layout.game)?;
        let rules = plugin.rules(&to_map(settings))?;
        let name = program.to_lowercase();
        Ok(Self {
            task: TaskRecord {
                id: name.clone(),
                attempts: 1,
                prompts: vec![name.clone()],
                ..play::task_record(plugin, rules.as_ref(), &[])
            },
            run: Run {
                format: FORMAT,
                status: Status::Complete,
                version: env!("CARGO_PKG_VERSION").to_owned(),
                id: format!("{name}-{}", Digest::of(text.split_whitespace())),
                imported_from: Some(program.to_owned()),
                ranked_by: layout.ranked_by,
                suite: SuiteRecord {
                    name,
                    ..SuiteRecord::default()
                },
                ..Run::default()
            },
            rules,
            rows: Vec::new(),
        })
    }

    pub fn started(&mut self, time: Option<chrono::DateTime<chrono::Utc>>) {
        self.run.started = time
            .unwrap_or_default()
            .to_rfc3339_opts(chrono::SecondsFormat::Secs, true);
    }

    pub fn add_model(&mut self, name: &str, id: &str) {
        self.run.suite.models.push(ModelRecord {
            player: name.to_owned(),
            name: name.to_owned(),
            model: id.to_owned(),
            ..ModelRecord::default()
        });
    }

    /// Starts a model's row, which the following episodes belong to.
    pub fn add_row(&mut self, name: &str, id: &str) {
        self.add_model(name, id);
        let prompt = self.task.prompts.first().map(String::as_str);
        let key = RowKey::new(&self.task.id, name, prompt);
        self.rows.push((key, Vec::new()));
    }

    /// Plays the recorded moves of a case's one round before the referee. The replies are kept and
    /// not read: the predecessor's reading of them is what was played. A game that they leave
    /// open is a draw.
    pub fn replay(&self, case: Case, moves: Vec<Move>) -> Result<Episode, String> {
        let (key, episodes) = self.rows.last().ok_or("it belongs to no model")?;
        let round = *case.rounds.first().ok_or("it has no round")?;
        let limits = Limits {
            attempts: Some(1),
            max_moves: Some(moves.len() as u32),
            move_seconds: None,
        };
        let mut referee =
            Referee::new(self.rules.as_ref(), case, round, limits).map_err(|fault| fault.0)?;
        let mut replies = Vec::new();
        for (number, Move { played, reply }) in (1..).zip(moves) {
            match played {
                Some(played) => {
                    referee
                        .play(&played)
                        .map_err(|why| format!("move {number} cannot be played: {why}"))?;
                    replies.push(reply);
                }
                // The empty reply is rejected, and that is the forfeit.
                None => drop(referee.submit(reply.unwrap_or_default())),
            }
        }
        let mut episode =
            (referee.finish(key.clone(), episodes.len() as u32)).ok_or("it has no end")?;
        for (turn, reply) in episode.turns.iter_mut().zip(replies) {
            turn.attempts.extend(reply);
        }
        Ok(episode)
    }

    /// Judges an episode, and adds it to the last row.
    pub fn add(&mut self, mut episode: Episode) -> Result<&mut Episode, String> {
        play::judge(self.rules.as_ref(), &mut episode).map_err(|fault| fault.0)?;
        let recorded = episode
            .metrics
            .entries()
            .filter(|(name, _)| !UNRECORDED.contains(&&**name));
        episode.metrics = recorded.collect();
        // The predecessors do not record why a reply was rejected.
        episode.feedback = None;
        let (_, episodes) = self.rows.last_mut().ok_or("it belongs to no model")?;
        Ok(episodes.push_mut(episode))
    }

    /// `cases` stands for the task's cases: files that agree in it share a table.
    pub fn finish(mut self, count: usize, cases: Digest) -> (Run, Vec<Episode>) {
        let episodes = self.rows.iter().flat_map(|(_, episodes)| episodes);
        let categories: BTreeSet<_> = episodes.flat_map(|it| it.categories.clone()).collect();
        let categories = Vec::from_iter(categories);
        self.task.metrics = play::declared_metrics(self.rules.as_ref(), &categories);
        self.task
            .metrics
            .retain(|metric| !UNRECORDED.contains(&&*metric.name));
        (self.task.cases, self.task.cases_hash) = (count, cases);

        let rules = self.rules.as_ref();
        for (key, episodes) in &self.rows {
            let tallies: Vec<Tally> = episodes.iter().map(|it| Tally::of(rules, it)).collect();
            let mut row = analysis::row(&self.task, rules, key, &tallies);
            row.forget_mistakes();
            row.planned = row.episodes.max(count as u64);
            if self.run.status == Status::Complete {
                row.faults = row.planned - row.episodes;
            }
            self.run.usage += row.usage + row.opponent_usage;
            self.run.rows.push(row);
        }
        self.run.suite.tasks.push(self.task);
        let episodes = self.rows.into_iter().flat_map(|(_, episodes)| episodes);
        (self.run, episodes.collect())
    }
}

//! From finished episodes to a run's rows, status and warnings.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::anomalies::Anomalies;
use super::journal::{EpisodeId, Spent, Unfinished, row_id};
use crate::analysis;
use crate::base::text::counted;
use crate::base::{Digest, InputError};
use crate::games::{Registry, RulesByTask};
use crate::play::{RowKey, Rules, Tally};
use crate::results::{By, Episode, Row, Run, ServedNames, Status};

/// The share of a row's replies that may be cut off before it is worth a warning.
const MANY_TRUNCATED: f64 = 0.1;

pub fn key_of(row: &Row) -> RowKey {
    RowKey::new(&row.task, &row.player, row.prompt.as_deref())
}

pub fn key_of_episode(episode: &Episode) -> RowKey {
    RowKey::new(&episode.task, &episode.player, episode.prompt.as_deref())
}

struct RowTotal {
    rules: Arc<dyn Rules>,
    tallies: Vec<Tally>,
    player: Anomalies,
    opponent: Anomalies,
    served: ServedNames,
}

/// The finished episodes of a run, without their transcripts.
pub struct Totals(HashMap<RowKey, RowTotal>);

impl Totals {
    /// Empty totals for the rows of `run`.
    pub fn new(run: &Run, games: &Registry) -> Result<Self, InputError> {
        let mut by_task = HashMap::new();
        for task in &run.suite.tasks {
            by_task.insert(task.id.clone(), games.rules(task)?);
        }
        Self::with_rules(run, &by_task)
    }

    /// Like [`Self::new`], with rules that are already open, by task id.
    pub fn with_rules(run: &Run, by_task: &RulesByTask) -> Result<Self, InputError> {
        let mut rows = HashMap::new();
        for row in &run.rows {
            let rules = by_task.get(&row.task).ok_or_else(|| {
                InputError::new(format!("a row belongs to the unknown task `{}`", row.task))
            })?;
            let total = RowTotal {
                rules: Arc::clone(rules),
                tallies: Vec::new(),
                player: Anomalies::default(),
                opponent: Anomalies::default(),
                served: ServedNames::default(),
            };
            rows.insert(key_of(row), total);
        }
        Ok(Self(rows))
    }

    pub fn rules(&self, row: &RowKey) -> Option<Arc<dyn Rules>> {
        self.0.get(row).map(|total| Arc::clone(&total.rules))
    }

    pub fn tallies(&self, row: &RowKey) -> &[Tally] {
        self.0.get(row).map_or(&[], |total| &total.tallies)
    }

    /// A game of a round robin is added to its opponent's row too.
    pub fn add(&mut self, episode: &Episode) -> Result<&Tally, InputError> {
        if let Some(mirrored) = episode.mirrored() {
            self.add_to_row(&mirrored)?;
        }
        self.add_to_row(episode)
    }

    fn add_to_row(&mut self, episode: &Episode) -> Result<&Tally, InputError> {
        let row = &key_of_episode(episode);
        let total = self
            .0
            .get_mut(row)
            .ok_or_else(|| InputError::new(format!("the run has no row for {}", row_label(row))))?;
        let mut tally = Tally::of(total.rules.as_ref(), episode);
        let earlier = total.tallies.iter().rev().map(|it| &it.metrics);
        tally.metrics.share_names(earlier);
        for attempt in episode.attempts_by(By::Player) {
            total.player.add(attempt);
            total.served.add(&attempt.served);
        }
        if episode.rival().is_none() {
            (episode.attempts_by(By::Opponent)).for_each(|attempt| total.opponent.add(attempt));
        }
        Ok(total.tallies.push_mut(tally))
    }

    /// Like [`Self::add`], and refuses an episode that `seen` already has.
    pub fn add_once(
        &mut self,
        episode: &Episode,
        seen: &mut HashSet<EpisodeId>,
    ) -> Result<(), InputError> {
        if seen.insert(EpisodeId::of(episode)) {
            self.add(episode).map(drop)
        } else {
            Err(InputError::new("this episode is recorded twice"))
        }
    }

    /// Has the stopped rows leave out the episodes that lie beyond their stops, since how many of
    /// those were played depends on the timing. A row that an earlier release stored leaves out none.
    pub fn note_uncounted(&self, run: &mut Run) {
        for row in &mut run.rows {
            let all = self.tallies(&key_of(row));
            let counted = counted_episodes(row, all).map_or(all.len(), |counted| counted.len());
            row.uncounted = (all.len() - counted) as u64;
        }
    }

    /// Works out the rows of `run`, its usage, its warnings and its overall scores. Each row keeps what episodes cannot
    /// tell: `planned`, `faults`, its early stop and the unfinished usage.
    pub fn fill(&mut self, run: &mut Run) {
        let mut warnings = Vec::new();
        for row in &mut run.rows {
            let key = key_of(row);
            let (Some(total), Some(task)) = (self.0.get_mut(&key), run.suite.task(&row.task))
            else {
                continue;
            };
            total
                .tallies
                .sort_unstable_by_key(|tally| (tally.case_index, tally.round));
            row.cases = Vec::new();
            let row_of = |tallies| analysis::row(task, total.rules.as_ref(), &key, tallies);
            let mut finished = row_of(&total.tallies);
            let counted = counted_episodes(row, &total.tallies).filter(|_| row.uncounted > 0);
            if let Some(counted) = &counted {
                let figures = row_of(counted);
                finished = Row {
                    uncounted: finished.episodes - figures.episodes,
                    score: figures.score,
                    interval: figures.interval,
                    metrics: figures.metrics,
                    mistakes: figures.mistakes,
                    weakest_categories: figures.weakest_categories,
                    cases: figures.cases,
                    ..finished
                };
            }
            *row = Row {
                planned: row.planned,
                faults: row.faults,
                stopped: row.stopped,
                sequence: row.sequence.take(),
                served: total.served.clone(),
                usage: finished.usage + row.unfinished_usage,
                opponent_usage: finished.opponent_usage + row.unfinished_opponent_usage,
                unfinished_usage: row.unfinished_usage,
                unfinished_opponent_usage: row.unfinished_opponent_usage,
                ..finished
            };
            row.tags = run.suite.tags_of(row);
            warnings.extend(row_warnings(row, total));
        }
        run.usage = run
            .rows
            .iter()
            .map(|row| row.usage + row.opponent_usage)
            .sum();
        warnings.extend(analysis::warnings(run));
        warnings.extend(analysis::other_servers(run));
        run.warnings = warnings;
        run.overall = analysis::overall(run).scores;
    }
}

/// The episodes of the plays that a row's stop rests on. `None` if it did not stop.
fn counted_episodes(row: &Row, all: &[Tally]) -> Option<Vec<Tally>> {
    let sequence = row.stopped.and(row.sequence.as_ref())?;
    let mut rounds = HashSet::new();
    for play in &sequence.plays {
        rounds.extend(play.rounds.iter().map(|round| (play.case_index, *round)));
    }
    let is_counted = |tally: &&Tally| rounds.contains(&(tally.case_index, tally.round));
    Some(all.iter().filter(is_counted).cloned().collect())
}

/// Gives each row the usage that no finished episode holds. `failed` has that of failed requests by
/// [`row_id`], which in a round robin names a pair.
pub fn set_unfinished_usage(
    run: &mut Run,
    unfinished: &Unfinished,
    failed: impl Fn(Digest) -> Spent,
) {
    let in_journal = unfinished.by_row();
    let spent = |id: Digest| {
        let (saved, failed) = (in_journal.get(&id).copied().unwrap_or_default(), failed(id));
        Spent {
            player: saved.player + failed.player,
            opponent: saved.opponent + failed.opponent,
        }
    };
    for row in &mut run.rows {
        let key = key_of(row);
        let mut own = spent(row_id(&key, None));
        let task = run.suite.task(&row.task);
        for other in task.iter().flat_map(|task| &task.entrants) {
            let other_key = RowKey::new(&key.task, other, key.prompt.as_deref());
            own.player += spent(row_id(&key, Some(other.as_str()))).player;
            own.player += spent(row_id(&other_key, Some(key.player.as_str()))).opponent;
        }
        (row.unfinished_usage, row.unfinished_opponent_usage) = (own.player, own.opponent);
    }
}

/// The status of a run that is no longer running.
pub fn final_status(run: &Run) -> Status {
    let was_stopped = run.faults.iter().any(|fault| fault.stopped);
    if run.is_whole() || (!was_stopped && run.rows.iter().all(|row| run.is_finished(row))) {
        Status::Complete
    } else {
        Status::Incomplete
    }
}

pub fn row_label(row: &RowKey) -> String {
    analysis::label(&row.task, &row.player, row.prompt.as_deref())
}

fn row_warnings(row: &Row, total: &RowTotal) -> Vec<String> {
    let label = row.label();
    let truncated = row.rejections.truncated;
    // A retry that exceeded the window is truncated, and is no request.
    let replies = row.usage.replies().max(truncated.into());
    let mut warnings = Vec::new();
    if truncated > 0 && f64::from(truncated) >= MANY_TRUNCATED * replies as f64 {
        warnings.push(format!(
            "{label}: {truncated} of {} were truncated, and count against it; raise the token cap \
             (`max_tokens` in `extra_body`) or the server's context window",
            counted(replies, "reply"),
        ));
    }
    for (whose, anomalies) in [("", &total.player), (", the opponent", &total.opponent)] {
        let labelled = |warning| format!("{label}{whose}: {warning}");
        warnings.extend(anomalies.warnings().into_iter().map(labelled));
    }
    warnings
}

//! Starts a new run from the replies of a saved one.
//!
//! The replies become the new run's journal. Resuming it with a plan that has no model to ask then
//! reads and judges them afresh, and leaves unfinished each episode that needs another reply.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::origin::origins;
use crate::base::{Digest, InputError, files};
use crate::episode::{Place, reply_key};
use crate::results::{
    Attempt, By, EPISODES_FILE, FIRST_READER, JOURNAL_FILE, PromptOptions, Run, Turn, read_episodes,
};
use crate::run::journal::{self, EpisodeId, JournalLine, planned_row_id, row_id};
use crate::run::steps::{Step, move_key};
use crate::run::{
    Log, Purchase, changes, copy_failures, key_of, old_journal, open_requests, planned_run,
    prompt_bytes,
};
use crate::suite::Plan;

/// Fills the empty folder `out` from the run `source`, which lies in `folder`. May give a warning.
pub async fn prepare_rescore(
    source: &Run,
    folder: &Path,
    plan: &Plan,
    out: &Path,
) -> Result<Option<String>, InputError> {
    if !open_requests(folder)?.is_empty() {
        let message = "has a batch at the provider, whose replies a new run would buy again";
        return Err(InputError::new(message)
            .help("collect it first, by running its suite with --out and --resume")
            .in_file(folder.display()));
    }
    let mut run = planned_run(plan, source.shard);
    run.order_seed = source.order_seed;
    run.made_from = Some(origins(source));
    let copier = Copier {
        journal: Log::open(&out.join(JOURNAL_FILE))?,
        targets: targets(source, plan),
    };
    let is_unchanged = changes::between(source, &run).is_empty();
    let same_plan = is_unchanged.then_some(plan);
    let warning = copier.copy(source, folder, same_plan).await?;
    keep_unplayable(folder, plan, &Log::open(&out.join(EPISODES_FILE))?)?;
    copy_failures(std::iter::once(folder), out)?;
    let cannot_write = |error| files::cannot_write(out, &error);
    copier.journal.sync().map_err(cannot_write)?;
    run.write(out).map_err(cannot_write)?;
    Ok(warning)
}

/// Copies the episodes of the tasks that cannot be played here, judged from what they recorded.
fn keep_unplayable(folder: &Path, plan: &Plan, out: &Log) -> Result<(), InputError> {
    let tasks = plan.record.tasks.iter().zip(&plan.tasks);
    let kept = tasks.filter(|(_, task)| !task.game.is_playable());
    let rules = HashMap::<_, _>::from_iter(kept.map(|(record, task)| (&record.id, &task.rules)));
    if rules.is_empty() {
        return Ok(());
    }
    for episode in read_episodes(folder)? {
        let mut episode = episode?;
        if let Some(rules) = rules.get(&episode.task) {
            crate::play::judge(rules.as_ref(), &mut episode)?;
            (out.append(&episode)).map_err(|error| files::cannot_write(out.path(), &error))?;
        }
    }
    Ok(())
}

/// A row of the new run that takes the steps of a row of the source.
struct Target {
    row: Digest,
    /// Whether the built-in opponent is the same, so that its recorded moves hold.
    takes_moves: bool,
}

/// By the source's row. A new prompt is offered the replies to all of its task's old ones, since
/// it may send the same messages.
fn targets(source: &Run, plan: &Plan) -> HashMap<Digest, Vec<Target>> {
    let old_keys: Vec<_> = source.rows.iter().map(key_of).collect();
    let mut targets = HashMap::<_, Vec<_>>::new();
    for planned in plan.rows.iter().filter(|row| row.player.is_some()) {
        let (key, task) = (&planned.key, &plan.record.tasks[planned.task]);
        let was = (source.suite.task(&key.task)).and_then(|it| it.settings.get("opponent"));
        // Other results may lead a ladder to another rung, so its moves are made again.
        let takes_moves = was == task.settings.get("opponent") && !task.is_ladder();
        let is_new = !old_keys.contains(key);
        for old in &old_keys {
            if old == key || (is_new && (&old.task, &old.player) == (&key.task, &key.player)) {
                let row = planned_row_id(planned);
                let of_old = targets
                    .entry(row_id(old, planned.rival_name()))
                    .or_default();
                of_old.push(Target { row, takes_moves });
            }
        }
    }
    targets
}

struct Copier {
    journal: Log,
    targets: HashMap<Digest, Vec<Target>>,
}

impl Copier {
    /// `same_plan` is the new plan, if it would send what the source sent.
    async fn copy(
        &self,
        source: &Run,
        folder: &Path,
        same_plan: Option<&Plan>,
    ) -> Result<Option<String>, InputError> {
        let (mut finished, plain) = (HashSet::new(), PromptOptions::default());
        for episode in read_episodes(folder)? {
            let episode = episode?;
            let id = EpisodeId::of(&episode);
            if finished.insert(id) && self.targets.contains_key(&id.row) {
                let task = source.suite.task(&episode.task);
                let options = task.map(|it| it.options_of_sides(episode.prompt.as_deref()));
                let options = options.unwrap_or([&plain; 2]);
                self.copy_turns(id, &episode.start, &episode.turns, options)?;
            }
        }
        let lines = match same_plan.filter(|_| source.reader == FIRST_READER) {
            Some(plan) => old_journal::converted_lines(folder, plan, &finished).await?,
            None => Vec::from_iter(
                journal::lines_in(folder).filter(|line| !finished.contains(&line.episode)),
            ),
        };
        let has_unkeyed = lines.iter().any(|line| line.key.is_none());
        for mut line in lines.into_iter().filter(|line| line.key.is_some()) {
            line.read_as = None;
            self.append(line)?;
        }
        let warning = "the replies of the run's unfinished games do not say what they answered, \
                       so a changed suite cannot use them; to keep them, resume that run first";
        Ok(has_unkeyed.then(|| warning.to_owned()))
    }

    /// `options` are those of the prompts that the player and the opponent answered.
    fn copy_turns(
        &self,
        id: EpisodeId,
        start: &str,
        turns: &[Turn],
        options: [&PromptOptions; 2],
    ) -> Result<(), InputError> {
        let mut conversations = [Vec::new(), Vec::new()];
        for (number, turn) in turns.iter().enumerate() {
            let side = usize::from(turn.by != By::Player);
            let (options, messages) = (options[side], &mut conversations[side]);
            let votes = options.votes.max(1) as usize;
            for (index, attempt) in turn.attempts.iter().enumerate() {
                attempt.extend_conversation(messages);
                let place = Place {
                    turn: number,
                    attempt: index / votes,
                    vote: index % votes,
                };
                let key = reply_key(place, options, messages, attempt.prefill.as_deref());
                let mut reply = attempt.clone();
                (reply.messages, reply.rejection, reply.vote) = (Vec::new(), None, None);
                let purchase = Purchase {
                    episode: id,
                    by: turn.by,
                    prompt_bytes: prompt_bytes(messages),
                };
                self.append(JournalLine::of_reply(purchase, key, reply))?;
            }
            let is_built_in = turn.by == By::Opponent && turn.attempts.is_empty();
            if let Some(played) = turn.played.clone().filter(|_| is_built_in) {
                let key = move_key(start, &turns[..number]);
                self.append(JournalLine::of_move(id, key, played))?;
            }
        }
        Ok(())
    }

    fn append(&self, mut line: JournalLine<Attempt>) -> Result<(), InputError> {
        for target in self.targets.get(&line.episode.row).into_iter().flatten() {
            line.episode.row = target.row;
            if target.takes_moves || !matches!(line.step, Step::Move(_)) {
                let appended = self.journal.append(&line);
                appended.map_err(|error| files::cannot_write(self.journal.path(), &error))?;
            }
        }
        Ok(())
    }
}

//! The journal: each reply is on disk before it is used, so a resumed game goes on where it stood.
//!
//! It also keeps the built-in moves of a model's episodes. An engine on a clock might not repeat
//! them, and the replies that follow would then answer another position.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::budget::Purchase;
use super::log::{Log, sound_lines};
use super::steps::{SavedSteps, Step};
use super::totals::key_of_episode;
use crate::base::text::counted;
use crate::base::{Digest, InputError, locked};
use crate::play::{Meaning, RowKey};
pub(super) use crate::results::JOURNAL_FILE;
use crate::results::{Attempt, By, Episode, Lines, Usage};
use crate::suite::{Job, Plan, PlannedRow};

/// Names an episode within its run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EpisodeId {
    pub row: Digest,
    pub case: u32,
    pub round: u32,
}

impl EpisodeId {
    pub fn new(row: Digest, case: u32, round: u32) -> Self {
        Self { row, case, round }
    }

    pub fn of(episode: &Episode) -> Self {
        let row = row_id(&key_of_episode(episode), episode.rival());
        Self::new(row, episode.case_index, episode.round)
    }

    pub fn of_job(plan: &Plan, job: Job) -> Self {
        let row = planned_row_id(&plan.rows[job.row]);
        Self::new(row, job.case_index, job.round.number)
    }
}

/// Names a row or, with the other model as `rival`, a pair of a round robin.
pub fn row_id(row: &RowKey, rival: Option<&str>) -> Digest {
    let names = [row.task.as_str(), &row.player].into_iter();
    Digest::of(names.chain(row.prompt.as_deref()).chain(rival))
}

pub fn planned_row_id(row: &PlannedRow) -> Digest {
    row_id(&row.key, row.rival_name())
}

/// A line of the journal. A damaged name must not make it look like one without a key.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JournalLine<A = Attempt> {
    pub episode: EpisodeId,
    pub step: Step<A>,
    /// What the step answered. The first release wrote none.
    pub key: Option<Digest>,
    /// For a budget in tokens, when the provider reports none.
    #[serde(default)]
    prompt_bytes: u64,
    /// How an earlier release read the reply, where the game went on from that reading.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read_as: Option<Meaning>,
}

impl<A> JournalLine<A> {
    pub fn of_reply(purchase: Purchase, key: Digest, attempt: A) -> Self {
        let by = purchase.by;
        Self {
            episode: purchase.episode,
            step: Step::Reply { by, attempt },
            key: Some(key),
            prompt_bytes: purchase.prompt_bytes,
            read_as: None,
        }
    }

    pub fn of_move(episode: EpisodeId, key: Digest, played: String) -> Self {
        Self {
            episode,
            step: Step::Move(played),
            key: Some(key),
            prompt_bytes: 0,
            read_as: None,
        }
    }
}

/// The sound lines of a folder's journal; none if it has no journal.
pub fn lines_in(folder: &Path) -> impl Iterator<Item = JournalLine> + use<> {
    sound_lines(&folder.join(JOURNAL_FILE))
}

/// Whether a line shows that an earlier release wrote it.
pub fn is_of_earlier_release(folder: &Path) -> bool {
    lines_in(folder).any(|line| line.key.is_none() || line.read_as.is_some())
}

/// The episode of a damaged line, if its start can still be read.
pub fn episode_of_damaged(line: &[u8]) -> Option<EpisodeId> {
    let rest = line.strip_prefix(br#"{"episode":"#)?;
    EpisodeId::deserialize(&mut serde_json::Deserializer::from_slice(rest)).ok()
}

/// What the two sides of some episodes have used.
#[derive(Debug, Clone, Copy, Default)]
pub struct Spent {
    pub player: Usage,
    pub opponent: Usage,
}

impl Spent {
    pub fn add(&mut self, by: By, usage: Usage) {
        match by {
            By::Opponent => self.opponent += usage,
            _ => self.player += usage,
        }
    }
}

/// What the replies of each unfinished episode have used.
#[derive(Default)]
pub struct Unfinished(HashMap<EpisodeId, Spent>);

impl Unfinished {
    pub fn add(&mut self, episode: EpisodeId, by: By, usage: Usage) {
        self.0.entry(episode).or_default().add(by, usage);
    }

    /// Notes that the episode's line now holds its replies.
    pub fn finish(&mut self, episode: EpisodeId) {
        self.0.remove(&episode);
    }

    /// The sum for each row that has such an episode.
    pub fn by_row(&self) -> HashMap<Digest, Spent> {
        let mut rows = HashMap::<_, Spent>::new();
        for (episode, spent) in &self.0 {
            let row = rows.entry(episode.row).or_default();
            row.player += spent.player;
            row.opponent += spent.opponent;
        }
        rows
    }
}

pub struct Journal {
    pub log: Log,
    /// The steps that no episode has taken up yet: from before the run was resumed, or from a batch.
    saved: Mutex<HashMap<EpisodeId, SavedSteps>>,
    pub unfinished: Mutex<Unfinished>,
    /// The numbers of the lines that could not be read.
    damaged: Vec<usize>,
}

impl Journal {
    /// Opens the folder's journal, and reads the steps of the episodes that are not finished.
    /// `on_reply` gets each of their replies.
    pub fn open(
        folder: &Path,
        is_finished: impl Fn(&EpisodeId) -> bool,
        mut on_reply: impl FnMut(Purchase, &Attempt),
    ) -> Result<Self, InputError> {
        let log = Log::open(&folder.join(JOURNAL_FILE))?;
        let mut saved = HashMap::<_, SavedSteps>::new();
        let mut unfinished = Unfinished::default();
        let mut lines = Lines::<JournalLine>::open(log.path())?;
        let mut damaged = Vec::new();
        for line in &mut lines {
            match line {
                Ok(line) if is_finished(&line.episode) => {}
                Ok(mut line) => {
                    if let Step::Reply { by, attempt } = &mut line.step {
                        unfinished.add(line.episode, *by, attempt.usage);
                        let purchase = Purchase {
                            episode: line.episode,
                            by: *by,
                            prompt_bytes: line.prompt_bytes,
                        };
                        on_reply(purchase, attempt);
                        attempt.read_as = line.read_as;
                    }
                    if let Some(key) = line.key {
                        saved.entry(line.episode).or_default().add(key, line.step);
                    }
                }
                Err(error) => damaged.push(error.line.ok_or(error)?),
            }
        }
        log.keep(&lines)?;
        Ok(Self {
            log,
            saved: Mutex::new(saved),
            unfinished: Mutex::new(unfinished),
            damaged,
        })
    }

    /// A warning, if lines were damaged.
    pub fn damage(&self) -> Option<String> {
        let (path, first) = (self.log.path().display(), self.damaged.first()?);
        Some(format!(
            "{path}, line {first}: passing over {}; a reply that is still needed is bought again",
            counted(self.damaged.len(), "damaged line")
        ))
    }

    pub fn has_step(&self, episode: EpisodeId, key: Digest) -> bool {
        (locked(&self.saved).get(&episode)).is_some_and(|steps| steps.has(key))
    }

    /// Keeps an appended step for an episode that is not being played.
    pub fn save_step(&self, episode: EpisodeId, key: Digest, step: Step) {
        (locked(&self.saved).entry(episode).or_default()).add(key, step);
    }

    /// The steps that are saved for this episode, and that it has not taken up yet.
    pub fn take_steps(&self, episode: EpisodeId) -> SavedSteps {
        locked(&self.saved).remove(&episode).unwrap_or_default()
    }

    /// Returns the length to pass to [`Log::sync_to`].
    pub fn append(&self, line: &JournalLine<&Attempt>) -> io::Result<u64> {
        let length = self.log.append(line)?;
        if let Step::Reply { by, attempt } = line.step {
            locked(&self.unfinished).add(line.episode, by, attempt.usage);
        }
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Seed;

    fn open(folder: &Path) -> Journal {
        Journal::open(folder, |_| false, |_, _| {}).unwrap()
    }

    fn append(journal: &Journal, text: &str) {
        let attempt = Attempt {
            reply: text.to_owned(),
            ..Attempt::default()
        };
        let (episode, key) = (EpisodeId::new(Digest::default(), 0, 1), Digest::of([text]));
        let purchase = Purchase {
            episode,
            by: By::Player,
            prompt_bytes: 0,
        };
        let line = JournalLine::of_reply(purchase, key, &attempt);
        journal.append(&line).unwrap();
    }

    fn replies(folder: &Path) -> Vec<String> {
        let mut texts = Vec::new();
        Journal::open(
            folder,
            |_| false,
            |_, attempt| texts.push(attempt.reply.clone()),
        )
        .unwrap();
        texts
    }

    #[test]
    fn a_journal_cut_at_any_byte_keeps_its_whole_entries_and_goes_on() {
        let folder = tempfile::tempdir().unwrap();
        let journal = open(folder.path());
        append(&journal, "first");
        let first = std::fs::read(journal.log.path()).unwrap().len();
        append(&journal, "sécond\n");
        let bytes = std::fs::read(journal.log.path()).unwrap();
        for length in 0..=bytes.len() {
            std::fs::write(journal.log.path(), &bytes[..length]).unwrap();
            append(&open(folder.path()), "third");
            let whole = usize::from(length >= first - 1) + usize::from(length >= bytes.len() - 1);
            let mut expected = ["first", "sécond\n"][..whole].to_vec();
            expected.push("third");
            assert_eq!(replies(folder.path()), expected, "cut at {length}");
        }
    }

    #[test]
    fn a_damaged_byte_costs_only_its_line() {
        let folder = tempfile::tempdir().unwrap();
        let journal = open(folder.path());
        for text in ["one", "two", "three"] {
            append(&journal, text);
        }
        let bytes = std::fs::read(journal.log.path()).unwrap();
        let mut rng = Seed::new(1).rng();
        for _ in 0..300 {
            let mut damaged = bytes.clone();
            let place = rng.below(bytes.len());
            damaged[place] = rng.below(256) as u8;
            std::fs::write(journal.log.path(), &damaged).unwrap();
            // A damaged line end joins two lines.
            let lost = 1 + usize::from(bytes[place] == b'\n');
            assert!(replies(folder.path()).len() >= 3 - lost, "at {place}");
            assert!(!is_of_earlier_release(folder.path()), "at {place}");
        }
    }
}

//! The journal: each reply is on disk before it is used, so a resumed game goes on where it stood.
//!
//! It also keeps the built-in moves of a model's episodes. An engine on a clock might not repeat
//! them, and the replies that follow would then answer another position.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::path::Path;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::episode::OpenEpisode;
use super::log::Log;
use crate::base::{Digest, InputError, locked};
use crate::play::RowKey;
use crate::results::{Attempt, By, Episode, Lines, Usage};

pub const JOURNAL_FILE: &str = "journal.jsonl";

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
        let row = RowKey::new(&episode.task, &episode.player, episode.prompt.as_deref());
        Self::new(row_id(&row), episode.case_index, episode.round)
    }

    pub fn of_open(episode: &OpenEpisode) -> Self {
        let round = episode.referee().round().number;
        Self::new(row_id(&episode.row().key), episode.case_index(), round)
    }
}

pub fn row_id(row: &RowKey) -> Digest {
    Digest::of([&row.task, &row.player].into_iter().chain(&row.prompt))
}

/// One step of an episode. A reply's messages are left out, since they can be rendered again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step<A = Attempt> {
    Reply { by: By, attempt: A },
    Move(String),
}

#[derive(Serialize, Deserialize)]
struct Line<A> {
    episode: EpisodeId,
    step: Step<A>,
}

/// What an unfinished episode has used so far.
#[derive(Debug, Clone, Copy, Default)]
pub struct Spent {
    pub player: Usage,
    pub opponent: Usage,
}

impl Spent {
    fn add(&mut self, by: By, usage: Usage) {
        match by {
            By::Opponent => self.opponent += usage,
            _ => self.player += usage,
        }
    }
}

pub struct Journal {
    log: Log,
    /// The steps that unfinished episodes took before the run was resumed.
    earlier: Mutex<HashMap<EpisodeId, VecDeque<Step>>>,
    unfinished: Mutex<HashMap<EpisodeId, Spent>>,
}

impl Journal {
    /// Opens the folder's journal, and reads the steps of the episodes that are not finished.
    pub fn open(
        folder: &Path,
        is_finished: impl Fn(&EpisodeId) -> bool,
    ) -> Result<Self, InputError> {
        let log = Log::open(&folder.join(JOURNAL_FILE))?;
        let mut earlier = HashMap::<_, VecDeque<Step>>::new();
        let mut unfinished = HashMap::<_, Spent>::new();
        let mut entries = Lines::<Line<Attempt>>::open(log.path())?;
        let mut ends_line = true;
        while let Some(entry) = entries.next() {
            let Line { episode, step } = entry.map_err(|error| {
                error
                    .help("delete that line and those after it; their replies will be bought again")
            })?;
            ends_line = entries.line().ends_with(b"\n");
            if !is_finished(&episode) {
                if let Step::Reply { by, attempt } = &step {
                    unfinished
                        .entry(episode)
                        .or_default()
                        .add(*by, attempt.usage);
                }
                earlier.entry(episode).or_default().push_back(step);
            }
        }
        log.keep(entries.length(), ends_line)?;
        Ok(Self {
            log,
            earlier: Mutex::new(earlier),
            unfinished: Mutex::new(unfinished),
        })
    }

    pub fn path(&self) -> &Path {
        self.log.path()
    }

    /// The steps that this episode took before the run was resumed.
    pub fn take_steps(&self, episode: EpisodeId) -> VecDeque<Step> {
        locked(&self.earlier).remove(&episode).unwrap_or_default()
    }

    /// Returns the length to pass to [`Self::sync_to`].
    pub fn append(&self, episode: EpisodeId, step: Step<&Attempt>) -> io::Result<u64> {
        let entry = Line { episode, step };
        let length = self.log.append(&entry)?;
        if let Step::Reply { by, attempt } = entry.step {
            locked(&self.unfinished)
                .entry(episode)
                .or_default()
                .add(by, attempt.usage);
        }
        Ok(length)
    }

    pub async fn sync_to(&self, length: u64) -> io::Result<()> {
        self.log.sync_to(length).await
    }

    /// Notes that the episode's line now holds its replies.
    pub fn finish(&self, episode: EpisodeId) {
        locked(&self.unfinished).remove(&episode);
    }

    /// What the unfinished episodes have used, for each row that has any with a reply.
    pub fn unfinished_by_row(&self) -> HashMap<Digest, Spent> {
        let mut rows = HashMap::<_, Spent>::new();
        for (episode, spent) in locked(&self.unfinished).iter() {
            let row = rows.entry(episode.row).or_default();
            row.player += spent.player;
            row.opponent += spent.opponent;
        }
        rows
    }

    /// Every reply that an unfinished episode got before the run was resumed.
    pub fn for_each_earlier_reply(&self, mut visit: impl FnMut(&Attempt)) {
        for step in locked(&self.earlier).values().flatten() {
            if let Step::Reply { attempt, .. } = step {
                visit(attempt);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Seed;

    fn reply(text: &str) -> Attempt {
        Attempt {
            reply: text.to_owned(),
            ..Attempt::default()
        }
    }

    fn append(journal: &Journal, text: &str) {
        let (by, attempt) = (By::Player, &reply(text));
        let episode = EpisodeId::new(Digest::default(), 0, 1);
        journal
            .append(episode, Step::Reply { by, attempt })
            .unwrap();
    }

    fn replies(folder: &Path) -> Vec<String> {
        let mut texts = Vec::new();
        let journal = Journal::open(folder, |_| false).unwrap();
        journal.for_each_earlier_reply(|attempt| texts.push(attempt.reply.clone()));
        texts
    }

    #[test]
    fn a_journal_cut_at_any_byte_keeps_its_whole_entries_and_goes_on() {
        let folder = tempfile::tempdir().unwrap();
        let journal = Journal::open(folder.path(), |_| false).unwrap();
        append(&journal, "first");
        let first = std::fs::read(journal.path()).unwrap().len();
        append(&journal, "sécond\n");
        let bytes = std::fs::read(journal.path()).unwrap();
        for length in 0..=bytes.len() {
            std::fs::write(journal.path(), &bytes[..length]).unwrap();
            append(&Journal::open(folder.path(), |_| false).unwrap(), "third");
            let whole = usize::from(length >= first - 1) + usize::from(length >= bytes.len() - 1);
            let mut expected = ["first", "sécond\n"][..whole].to_vec();
            expected.push("third");
            assert_eq!(replies(folder.path()), expected, "cut at {length}");
        }
    }

    #[test]
    fn a_damaged_journal_is_read_or_refused_with_its_line() {
        let folder = tempfile::tempdir().unwrap();
        let journal = Journal::open(folder.path(), |_| false).unwrap();
        for text in ["one", "two", "three"] {
            append(&journal, text);
        }
        let bytes = std::fs::read(journal.path()).unwrap();
        let mut rng = Seed::new(1).rng();
        for _ in 0..300 {
            let mut damaged = bytes.clone();
            damaged[rng.below(bytes.len())] = rng.below(256) as u8;
            std::fs::write(journal.path(), &damaged).unwrap();
            if let Err(error) = Journal::open(folder.path(), |_| false) {
                assert!(error.line.is_some(), "{error}");
                assert_eq!(std::fs::read(journal.path()).unwrap(), damaged);
            }
        }
    }
}

//! A run's episodes as the page needs them: a small entry for each, and the rest on demand.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::analysis::grouping::by_key;
use crate::base::text::counted;
use crate::base::{InputError, files};
pub use crate::games::RulesByTask;
use crate::play::{self, JUDGE_VERSION, RowKey, Rules};
use crate::results::{
    By, EPISODES_FILE, Episode, Metrics, Outcome, PromptOptions, RejectionKind, Row, Run, SCORE,
    UNLIMITED_ATTEMPTS,
};

trait Store: Read + Seek + Send {}

impl<T: Read + Seek + Send> Store for T {}

/// Lines of episodes, in a file that may be growing or in memory.
pub struct Archive {
    store: Box<dyn Store>,
    /// The bytes of the store that have been indexed.
    length: u64,
    /// Lines that are no episode.
    damaged: u64,
    rows: Vec<RowKey>,
    /// For each row, the options of the player's prompt and of the opponent's.
    pub(super) options: Vec<[PromptOptions; 2]>,
    /// A task is absent when this version cannot read its settings.
    rules: RulesByTask,
    /// Whether the cases' `details` name both players, as only the arena's do.
    pub(super) is_from_arena: bool,
    pub(super) words: StringPool,
    pub(super) entries: Vec<EpisodeSummary>,
}

/// Texts that many episodes share, each kept once and named by its place.
#[derive(Default, Serialize)]
#[serde(transparent)]
pub struct StringPool {
    #[serde(skip)]
    places: HashMap<Arc<str>, u32>,
    list: Vec<Arc<str>>,
}

impl StringPool {
    pub fn place(&mut self, word: &str) -> u32 {
        if let Some(place) = self.places.get(word) {
            return *place;
        }
        let place = self.list.len() as u32;
        let word = Arc::clone(self.list.push_mut(word.into()));
        self.places.insert(word, place);
        place
    }

    pub fn find(&self, word: &str) -> Option<u32> {
        self.places.get(word).copied()
    }

    pub fn texts(&self) -> &[Arc<str>] {
        &self.list
    }

    /// Forgets all but the first `count` texts.
    pub fn truncate(&mut self, count: usize) {
        for word in self.list.drain(count..) {
            self.places.remove(&word);
        }
    }
}

/// What lists and grids show of an episode, and where its line is.
#[derive(Clone, Copy)]
pub struct EpisodeSummary {
    pub row: u32,
    /// A place in the archive's words, as `ending` is.
    case: u32,
    pub case_index: u32,
    pub round: u32,
    pub score: f64,
    outcome: Outcome,
    ending: u32,
    /// A bit for each kind of rejection that the player met.
    rejections: u8,
    /// `None` when the case is no puzzle.
    is_solved: Option<bool>,
    /// The kind of its feedback, as a place in the archive's words.
    pub mistake: Option<u32>,
    /// Whether it is a round robin's game from the side of the opponent, whose row counts it too.
    is_mirrored: bool,
    offset: u64,
    pub bytes: usize,
}

impl Serialize for EpisodeSummary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let score = (self.score * 100.0).round() / 100.0;
        (
            self.row,
            self.case,
            self.case_index,
            self.round,
            score,
            self.outcome,
            self.ending,
            self.rejections,
            self.is_solved,
            self.mistake,
        )
            .serialize(serializer)
    }
}

/// An episode's line without its texts, which are skipped and never copied.
#[derive(Deserialize)]
struct EpisodeHead<'a> {
    #[serde(borrow)]
    task: Cow<'a, str>,
    #[serde(borrow)]
    player: Cow<'a, str>,
    prompt: Option<String>,
    #[serde(borrow)]
    case: Cow<'a, str>,
    case_index: u32,
    round: u32,
    outcome: Outcome,
    #[serde(borrow)]
    ending: Cow<'a, str>,
    score: f64,
    #[serde(default)]
    details: Map<String, Value>,
    feedback: Option<FeedbackHead>,
    #[serde(default)]
    judge_version: u32,
    opponent_result: Option<IgnoredAny>,
    turns: Vec<TurnHead>,
}

#[derive(Deserialize)]
struct FeedbackHead {
    kind: String,
}

#[derive(Deserialize)]
struct TurnHead {
    by: By,
    attempts: Vec<AttemptHead>,
}

#[derive(Deserialize)]
struct AttemptHead {
    rejection: Option<RejectionHead>,
}

#[derive(Deserialize)]
struct RejectionHead {
    kind: RejectionKind,
}

impl Archive {
    /// The episodes in a run's folder. A task that `rules` lacks has no replays.
    pub fn open(run: &Run, folder: &Path, rules: RulesByTask) -> Result<Self, InputError> {
        let path = folder.join(EPISODES_FILE);
        File::open(&path)
            .and_then(|file| Self::new(run, Box::new(file), rules))
            .map_err(|error| files::cannot_read(&path, &error))
    }

    pub fn holding(
        run: &Run,
        episodes: &[Episode],
        rules: RulesByTask,
    ) -> Result<Self, InputError> {
        let hold = || {
            let mut lines = Vec::new();
            for episode in episodes {
                serde_json::to_writer(&mut lines, episode)?;
                lines.push(b'\n');
            }
            Self::new(run, Box::new(Cursor::new(lines)), rules)
        };
        hold().map_err(|error: io::Error| InputError::new(format!("internal error: {error}")))
    }

    fn new(run: &Run, store: Box<dyn Store>, rules: RulesByTask) -> io::Result<Self> {
        let key_of = |row: &Row| RowKey::new(&row.task, &row.player, row.prompt.as_deref());
        let options_of = |row: &Row| match run.suite.task(&row.task) {
            Some(task) => task
                .options_of_sides(row.prompt.as_deref())
                .map(Clone::clone),
            None => Default::default(),
        };
        let mut archive = Self {
            store,
            length: 0,
            damaged: 0,
            options: run.rows.iter().map(options_of).collect(),
            rows: run.rows.iter().map(key_of).collect(),
            rules,
            is_from_arena: (run.suite.tasks.iter()).all(|it| it.attempts == UNLIMITED_ATTEMPTS),
            words: StringPool::default(),
            entries: Vec::new(),
        };
        archive.catch_up()?;
        Ok(archive)
    }

    /// Makes entries for the lines that were added since the last call.
    pub fn catch_up(&mut self) -> io::Result<()> {
        self.store.seek(SeekFrom::Start(self.length))?;
        let mut reader = BufReader::with_capacity(1 << 16, &mut self.store);
        let rows: HashMap<_, u32> = (self.rows.iter())
            .map(|row| (&*row.task, &*row.player, row.prompt.as_deref()))
            .zip(0..)
            .collect();
        let mut line = Vec::new();
        while reader.read_until(b'\n', &mut line)? > 0 {
            let mut summary = |it: &EpisodeHead<'_>, own_line: &[u8], is_mirrored| {
                let mistake = it.mistake(own_line, &self.rules);
                Some(EpisodeSummary {
                    row: *rows.get(&(&*it.task, &*it.player, it.prompt.as_deref()))?,
                    case: self.words.place(&it.case),
                    case_index: it.case_index,
                    round: it.round,
                    score: it.score,
                    outcome: it.outcome,
                    ending: self.words.place(&it.ending),
                    rejections: it.rejections(),
                    is_solved: (self.rules.get(&*it.task))
                        .filter(|rules| rules.is_puzzle(&it.details))
                        .map(|_| it.score > 0.0),
                    mistake: mistake.map(|kind| self.words.place(&kind)),
                    is_mirrored,
                    offset: self.length,
                    bytes: line.len(),
                })
            };
            match serde_json::from_slice::<EpisodeHead<'_>>(&line) {
                Ok(head) => {
                    // A report on one game leaves the other games' rows out.
                    self.entries.extend(summary(&head, &line, false));
                    let other_side = head.opponent_result.and_then(|_| mirrored_line(&line));
                    if let Some(line) = &other_side
                        && let Ok(head) = serde_json::from_slice::<EpisodeHead<'_>>(line)
                    {
                        self.entries.extend(summary(&head, line, true));
                    }
                }
                // It is still being written, or a crash cut it short.
                Err(_) if !line.ends_with(b"\n") => break,
                Err(_) => self.damaged += u64::from(!line.trim_ascii().is_empty()),
            }
            self.length += line.len() as u64;
            line.clear();
        }
        Ok(())
    }

    pub fn rules(&self) -> &RulesByTask {
        &self.rules
    }

    pub(super) fn rules_of_row(&self, row: usize) -> Option<&Arc<dyn Rules>> {
        self.rules.get(&self.rows.get(row)?.task)
    }

    /// The place of an episode among the entries.
    pub fn find(&self, row: usize, case: &str, round: u32) -> Option<usize> {
        let wanted = (row, self.words.find(case)?, round);
        (self.entries.iter())
            .position(|entry| (entry.row as usize, entry.case, entry.round) == wanted)
    }

    /// The row, the case's place and the round of every finished episode.
    pub fn finished(&self) -> impl Iterator<Item = (usize, u32, u32)> {
        (self.entries.iter()).map(|entry| (entry.row as usize, entry.case_index, entry.round))
    }

    /// The places of a row's episodes in the order of their rounds, by the case's place in `words`.
    pub(super) fn episodes_by_case(&self, row: usize) -> BTreeMap<u32, Vec<usize>> {
        let is_own = |&place: &usize| self.entries[place].row as usize == row;
        let mut places: Vec<usize> = (0..self.entries.len()).filter(is_own).collect();
        places.sort_by_key(|&place| self.entries[place].round);
        by_key(places, |&place| self.entries[place].case)
    }

    /// An episode's `score`, or another metric.
    pub(super) fn value(&mut self, place: usize, metric: &str) -> Option<f64> {
        #[derive(Deserialize)]
        struct Measured {
            metrics: Metrics,
        }
        match metric {
            SCORE => Some(self.entries[place].score),
            _ if self.entries[place].is_mirrored => self.episode(place).ok()?.metrics.get(metric),
            _ => self.read::<Measured>(place).ok()?.metrics.get(metric),
        }
    }

    pub fn episode(&mut self, place: usize) -> io::Result<Episode> {
        let episode: Episode = self.read(place)?;
        let mirrored = self.entries[place].is_mirrored.then(|| episode.mirrored());
        Ok(mirrored.flatten().unwrap_or(episode))
    }

    fn read<T: DeserializeOwned>(&mut self, place: usize) -> io::Result<T> {
        let entry = self.entries[place];
        let mut line = vec![0; entry.bytes];
        self.store.seek(SeekFrom::Start(entry.offset))?;
        self.store.read_exact(&mut line)?;
        Ok(serde_json::from_slice(&line)?)
    }

    pub(super) fn notice(&self) -> Option<String> {
        let lines = counted(self.damaged, "damaged line");
        (self.damaged > 0).then(|| format!("Left out: {lines} of {EPISODES_FILE}."))
    }
}

fn mirrored_line(line: &[u8]) -> Option<Vec<u8>> {
    let episode: Episode = serde_json::from_slice(line).ok()?;
    serde_json::to_vec(&episode.mirrored()?).ok()
}

impl EpisodeHead<'_> {
    /// The kind of its feedback. That of an earlier judge is worked out from the whole `line`.
    fn mistake(&self, line: &[u8], rules: &RulesByTask) -> Option<String> {
        if self.judge_version >= JUDGE_VERSION {
            return Some(self.feedback.as_ref()?.kind.clone());
        }
        let episode: Episode = serde_json::from_slice(line).ok()?;
        let feedback = play::feedback_of(rules.get(&*self.task)?.as_ref(), &episode)?;
        Some(feedback.into_owned().kind)
    }

    fn rejections(&self) -> u8 {
        let own = self.turns.iter().filter(|turn| turn.by == By::Player);
        own.flat_map(|turn| &turn.attempts)
            .filter_map(|attempt| attempt.rejection.as_ref())
            .fold(0, |bits, rejection| {
                bits | match rejection.kind {
                    RejectionKind::Empty => 1,
                    RejectionKind::Truncated => 2,
                    RejectionKind::Unreadable => 4,
                    RejectionKind::Illegal => 8,
                }
            })
    }
}

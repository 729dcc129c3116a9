//! `search.json`: the result of `evalrun optimize`, and the state from which it is resumed.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::folder::write_json;
use super::{FORMAT, FaultRecord, ModelRecord, PromptRecord, Status, SuiteRecord, Usage, Verdict};
use crate::base::{InputError, files};

pub const SEARCH_FILE: &str = "search.json";

/// One search for a better prompt.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Search {
    /// The version of this format.
    pub format: u32,
    /// How far the search got.
    pub status: Status,
    /// The version of evalrun that began it.
    pub version: String,
    /// When it began, in RFC 3339 form and UTC.
    pub started: String,
    /// The task's id.
    pub task: String,
    /// The model whose prompt is searched for.
    pub player: String,
    /// The winner against the task's first prompt, on `test`. It is `same` if the first prompt is
    /// itself the winner, and null until the search is complete.
    pub verdict: Option<Verdict>,
    /// What `difference` is measured in: `score`, or a ladder's `rating`.
    pub metric: String,
    /// The winner's gain on `test`.
    pub difference: Option<f64>,
    /// The gain's 95% interval.
    pub interval: Option<[f64; 2]>,
    /// The `id` of the last winner on `dev`.
    pub winner: Option<usize>,
    /// How the winner's first request differs from the first prompt's, as a unified diff.
    pub diff: Option<String>,
    /// The line that gives the winner to the task in its suite.
    pub suite_line: Option<String>,
    /// The final test.
    pub test: FinalTest,
    /// What everything took: `dev`, the writer and the final test.
    pub usage: Usage,
    /// The part of `usage` that the episodes on `dev` took.
    pub dev_usage: Usage,
    /// The part of `usage` that the writer took.
    pub writer_usage: Usage,
    /// Why no further generation was begun.
    pub ending: Option<Ending>,
    /// Why the search is incomplete.
    pub faults: Vec<FaultRecord>,
    /// What a reader of the result should know.
    pub warnings: Vec<String>,
    /// The task's own prompts, and then one for each reply of the writer.
    pub candidates: Vec<Candidate>,
    /// The play on `dev`. Its scores chose the winner, so they flatter it, and are no measure of its gain.
    pub generations: Vec<Generation>,
    /// Null if the search only chose among the task's own prompts.
    pub writer: Option<WriterRecord>,
    /// The suite, resolved for the task's `dev` half.
    pub suite: SuiteRecord,
}

/// The one comparison on `test`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FinalTest {
    /// The cases that it was given before the writer was first asked.
    pub planned_cases: usize,
    /// The cases that were drawn for it, of which it plays the first.
    pub drawn_cases: usize,
    /// The cases that it plays, once it has begun. They are fewer if replies cost more than expected.
    pub cases: Option<usize>,
    /// The gain that it shows four times in five, in percent of the score's range or, for an
    /// unbounded score, of its mean.
    pub detectable: f64,
    /// The task's first prompt.
    pub base: Option<TestedPrompt>,
    /// The winner.
    pub new: Option<TestedPrompt>,
    /// What it took.
    pub usage: Usage,
}

/// One side of the final test.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TestedPrompt {
    /// Its name in the run `test/`.
    pub prompt: String,
    /// Its value of the search's `metric`.
    pub value: Option<f64>,
    /// Its finished episodes.
    pub episodes: u64,
    /// What the player's replies took.
    pub usage: Usage,
}

/// Why a search began no further generation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The rest of the budget is kept for the final test.
    Budget,
    /// It has had as many generations as a search may have.
    Generations,
    /// There is no writer, and one of the task's prompts has won.
    NoWriter,
    /// The winner lost no points, so there was nothing to show the writer.
    NoMistakes,
    /// The writer's replies kept being refused.
    Refusals,
}

/// A prompt in a search.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Candidate {
    /// Its place in `candidates`, from 0.
    pub id: usize,
    /// What episodes call it.
    pub name: String,
    /// The `id` of the candidate that it was written from; null for one of the task's own prompts.
    pub parent: Option<usize>,
    /// Its place in `generations`, from 0.
    pub generation: usize,
    /// The text of its block. For a refused reply, the start of what the writer gave.
    pub text: Option<String>,
    /// Why it never played.
    pub refused: Option<String>,
    /// Where it last played, unless it is still ahead.
    pub dropped: Option<Dropped>,
}

/// The stage after which a candidate was dropped.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dropped {
    /// The place in `generations`, from 0.
    pub generation: usize,
    /// The stages that it played there. With 0, the budget ended before it could play.
    pub stages: usize,
    /// The cases that it played there.
    pub cases: usize,
    /// Its mean score on those cases; null if it has none.
    pub score: Option<f64>,
}

/// Some candidates, halved until one is left.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Generation {
    /// The replies that the writer is asked for.
    pub replies: usize,
    /// The candidates that play, with the parent first. It is empty until the writer has answered.
    pub entrants: Vec<usize>,
    /// The cases that the last two are to have played.
    pub cases: usize,
    /// After each stage, the worse half is dropped.
    pub stages: Vec<Stage>,
    /// The one that is left.
    pub winner: Option<usize>,
}

/// Some candidates on the same cases.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stage {
    /// Who plays.
    pub candidates: Vec<usize>,
    /// How many cases earlier stages have used. Past the end of the `dev` half, it begins again.
    pub first_case: usize,
    /// The number of its cases.
    pub cases: usize,
    /// On a ladder, the place of the rung that they all meet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rung: Option<usize>,
    /// Each candidate's mean score, or null if all its episodes met a fault. It is empty until the
    /// stage is finished.
    pub scores: Vec<Option<f64>>,
}

/// The model that writes candidates, with its settings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WriterRecord {
    /// The model.
    pub model: ModelRecord,
    /// Its own prompt.
    pub prompt: PromptRecord,
    /// The block that it writes.
    pub block: String,
    /// The longest text that it may write.
    pub max_words: usize,
}

impl Search {
    /// The search in `folder`, if there is one.
    pub fn read(folder: &Path) -> Result<Option<Self>, InputError> {
        let path = folder.join(SEARCH_FILE);
        if !path.exists() {
            return Ok(None);
        }
        let text = files::read_text(&path, u64::from(u32::MAX))?;
        let search = Self::parse(&text).map_err(|error| error.in_file(path.display()))?;
        Ok(Some(search))
    }

    fn parse(text: &str) -> Result<Self, InputError> {
        let damaged = |cause: String| {
            InputError::new(format!(
                "is not a search of evalrun, or is damaged: {cause}"
            ))
            .help("start a new search in another folder")
        };
        let search: Self = serde_json::from_str(text).map_err(|it| damaged(it.to_string()))?;
        if search.format > FORMAT {
            let message = format!("has format {}, which is too new", search.format);
            return Err(InputError::new(message).help("use a newer evalrun"));
        }
        if !search.is_consistent() {
            return Err(damaged(
                "its candidates and generations disagree".to_owned(),
            ));
        }
        Ok(search)
    }

    /// Whether every number that names a candidate names one that could play.
    fn is_consistent(&self) -> bool {
        let is_playable = |it: &Candidate| it.refused.is_none();
        let can_play = |id: &usize| self.candidates.get(*id).is_some_and(is_playable);
        let is_placed = |(place, candidate): (usize, &Candidate)| {
            candidate.id == place && candidate.parent.is_none_or(|parent| parent < place)
        };
        let is_sound_stage = |stage: &Stage| {
            stage.candidates.iter().all(can_play)
                && [0, stage.candidates.len()].contains(&stage.scores.len())
        };
        let is_sound = |generation: &Generation| {
            let mut named = generation.entrants.iter().chain(&generation.winner);
            named.all(can_play) && generation.stages.iter().all(is_sound_stage)
        };
        can_play(&0)
            && self.suite.tasks.len() == 1
            && self.winner.iter().all(can_play)
            && self.candidates.iter().enumerate().all(is_placed)
            && self.generations.iter().all(is_sound)
    }

    /// Replaces the `search.json` in `folder` in one step.
    pub fn write(&self, folder: &Path) -> Result<(), InputError> {
        let path = folder.join(SEARCH_FILE);
        files::write_whole(&path, |file| write_json(self, file))
            .map_err(|error| files::cannot_write(&path, &error))
    }

    /// The task's own prompt that a candidate descends from, by its `id`.
    pub fn origin_of(&self, mut id: usize) -> usize {
        while let Some(parent) = self.candidates[id].parent {
            id = parent;
        }
        id
    }
}

impl Generation {
    /// The finished stages that a candidate has played here.
    pub fn stages_of(&self, id: usize) -> impl Iterator<Item = &Stage> {
        let stages = self.stages.iter();
        stages.filter(move |stage| !stage.scores.is_empty() && stage.candidates.contains(&id))
    }

    pub fn cases_of(&self, id: usize) -> usize {
        self.stages_of(id).map(|stage| stage.cases).sum()
    }

    /// A candidate's mean over the stages that it has played here.
    pub fn score_of(&self, id: usize) -> Option<f64> {
        let points = |stage: &Stage| {
            let place = stage.candidates.iter().position(|other| *other == id)?;
            Some(stage.scores[place]? * stage.cases as f64)
        };
        let total: f64 = self.stages_of(id).map(points).sum::<Option<f64>>()?;
        let cases = self.cases_of(id);
        (cases > 0).then(|| total / cases as f64)
    }
}

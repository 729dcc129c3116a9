//! The traits that make a game a plugin.
//!
//! A [`Plugin`] checks a task's settings and gives a [`Game`], which has the cases and may own
//! engines. A game's [`Rules`] need nothing but the recorded settings, so a saved run can be
//! played and scored again with no file and no engine.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value};

use super::picture::Picture;
use super::{
    Case, Cases, Drawing, Forfeit, MistakeKind, OpponentKind, Replay, Split, State, Tally,
};
use crate::base::{Digest, Fault, InputError, Seed, Workspace};
use crate::results::{Episode, Feedback, Metric, Metrics, Turn, Variation};

/// The control that looks one move ahead. A game that has it lists it in [`Plugin::controls`].
pub const GREEDY: &str = "greedy";
/// The control that is the game's best play.
pub const ENGINE: &str = "engine";

/// What a task gets from outside its own settings.
#[derive(Debug, Clone, Copy)]
pub struct Context<'a> {
    /// The suite's seed, already narrowed to the game.
    pub seed: Seed,
    pub workspace: &'a Workspace,
    /// `--rounds`, which replaces `rounds` where the task has rounds.
    pub rounds: Option<u32>,
    /// `--limit`: no case past this many is asked for, so costly ones need not be made.
    pub limit: Option<usize>,
    /// `--split`, which replaces the task's own.
    pub split: Option<Split>,
}

impl Context<'_> {
    /// With the task's own `split`, unless the flag gave one.
    pub fn or_split(self, written: Option<Split>) -> Self {
        let split = self.split.or(written);
        Self { split, ..self }
    }

    /// How many of a task's `count` cases will be asked for.
    pub fn wanted(&self, count: usize) -> usize {
        self.limit.map_or(count, |limit| limit.clamp(1, count))
    }
}

/// One line of the registry. It lives as long as one loaded suite, so it can hold what the
/// suite's tasks share, such as engines.
#[async_trait]
pub trait Plugin: Send + Sync {
    fn name(&self) -> &str;

    /// Raise it whenever a change to rules, opponents, judge or sets could move a score.
    /// Reply reading has a version of its own.
    fn revision(&self) -> u32;

    /// Every name that may stand in `controls` for this game.
    fn controls(&self) -> Vec<&str> {
        vec!["random", "engine"]
    }

    /// The schema of the game's own keys in a task: an object schema with `properties`.
    fn schema(&self, generator: &mut SchemaGenerator) -> Schema;

    /// Checks the game's own keys of a task, with their files and engines.
    /// An error names its key with [`InputError::under`].
    async fn open(
        &self,
        settings: &Value,
        context: Context<'_>,
    ) -> Result<Arc<dyn Game>, InputError>;

    /// The rules for settings that [`Rules::settings`] recorded.
    fn rules(&self, recorded: &Map<String, Value>) -> Result<Arc<dyn Rules>, InputError>;

    /// The viewer's code for the frames of [`Rules::replay`].
    fn drawing(&self) -> Drawing;
}

/// Playing and scoring. All but [`Self::open`] is pure.
#[async_trait]
pub trait Rules: Send + Sync {
    /// Every setting that could move a case's score, with defaults filled in and an engine by its
    /// name. Rows are comparable only when these are equal, so it holds no path, and nothing that
    /// only chooses cases.
    fn settings(&self) -> Map<String, Value>;

    /// Whether episodes are won, drawn and lost.
    fn is_match(&self) -> bool;

    /// Whether the case with these `details` is a puzzle, which scores 0 unless it is solved.
    fn is_puzzle(&self, _details: &Map<String, Value>) -> bool {
        false
    }

    /// Whether [`Self::judge`] takes less time than handing it to another thread would.
    fn is_quick_to_judge(&self) -> bool {
        false
    }

    /// The moves, of both sides and after the opening, at which a game is a draw.
    fn max_moves(&self) -> Option<u32> {
        None
    }

    /// The time that a model has for one move.
    fn move_seconds(&self) -> Option<f64> {
        None
    }

    /// The state before the case's opening. A case from an edited record may be nonsense.
    fn start(&self, case: &Case) -> Result<Box<dyn State>, Fault>;

    /// Like [`Self::start`], for a game that may have to ask another process.
    async fn open(&self, case: &Case) -> Result<Box<dyn State>, Fault> {
        self.start(case)
    }

    /// Sets the episode's `score`, its game's `metrics` and each turn's `judgement`, from its moves
    /// and from what [`Game::analyze`] recorded. Judging a judged episode changes nothing, and
    /// puts right whatever can be worked out again.
    fn judge(&self, episode: &mut Episode) -> Result<(), Fault>;

    /// Whether the move that the player has just made is proved to solve the puzzle, or to keep
    /// its win in time. `None` where only [`Self::judge`] can tell, which every puzzle of several
    /// moves must avoid.
    fn keeps_win(&self, _case: &Case, _state: &dyn State) -> Result<Option<bool>, Fault> {
        Ok(None)
    }

    /// The feedback on a move that does not keep the win, where the game can give it more quickly
    /// than by playing the puzzle to its end.
    fn explain_lost_win(&self, _state: &dyn State) -> Option<Feedback> {
        None
    }

    /// What a judged episode earns in training, from 0 to 1.
    fn reward(&self, episode: &Episode) -> Result<f64, Fault> {
        Ok(episode.score / 100.0)
    }

    /// The game's own kinds of mistake.
    fn mistakes(&self) -> &'static [MistakeKind] {
        &[]
    }

    /// The move that cost a judged episode its points, as far as the record proves it. It runs for
    /// most episodes, so it must be quick. The record may be an earlier judge's, or nonsense.
    fn mistake(&self, _episode: &Episode) -> Option<Feedback> {
        None
    }

    /// Adds what the game knows of a forfeited move, beyond the words of its last rejection.
    fn explain_forfeit(&self, _episode: &Episode, _forfeit: &mut Forfeit) {}

    /// `score`, then the game's own metrics. Those of all games and all matches are added to them.
    fn metrics(&self) -> Vec<Metric>;

    /// The metrics that a run's summary leaves out, since its mistakes tell more.
    fn minor_metrics(&self) -> &[&str] {
        &[]
    }

    /// The values that an episode's `metrics` hold only for [`Self::summarize`].
    fn private_metrics(&self) -> &[&str] {
        &[]
    }

    /// The game's metrics that only a row has, from the row's episodes in case and round order.
    fn summarize(&self, _episodes: &[Tally]) -> Metrics {
        Metrics::default()
    }

    /// The turns of a round for the viewer. They are not judged yet while the round goes on, and
    /// may be nonsense in an edited record. Its size is bounded, however long the game runs.
    fn replay(&self, case: &Case, turns: &[Turn]) -> Result<Replay, Fault>;

    /// What the drawings of all the task's rounds share, such as the board's size.
    fn backdrop(&self) -> Value {
        Value::Null
    }

    /// What a prompt's `image()` shows of a [`State::position`], with coordinates and no judgement.
    /// The text may be nonsense in an edited record.
    fn picture(&self, _position: &str) -> Option<Picture> {
        None
    }

    /// Equal for episodes that were played alike. `None` means: by their start and moves.
    fn play_hash(&self, _episode: &Episode) -> Option<Digest> {
        None
    }
}

/// Who is asked for a built-in move.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Seat<'a> {
    /// A control other than `random`, which [`State::random_move`] plays.
    Control(&'a str),
    Opponent,
    /// The level of a ladder's rung, other than `random`.
    Rung(&'a str),
}

/// How many moves the player makes in one episode, for `evalrun check`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MoveEstimate {
    pub likely: u32,
    pub most: u32,
}

impl MoveEstimate {
    /// For a game of at most `max_moves` of both sides, in which a player usually makes `likely`.
    pub fn of_match(likely: u32, max_moves: u32) -> Self {
        let most = max_moves.div_ceil(2);
        let likely = likely.min(most);
        Self { likely, most }
    }
}

/// A task's checked settings.
#[async_trait]
pub trait Game: Send + Sync {
    fn rules(&self) -> Arc<dyn Rules>;

    fn cases(&self) -> &Cases;

    /// Whether the task's positions are read from a file, so that another seed gives no new ones.
    fn has_listed_positions(&self) -> bool {
        false
    }

    /// The commands of the task's engines, by key. They are recorded apart from its settings.
    fn commands(&self) -> Vec<(&str, &str)> {
        Vec::new()
    }

    /// Whether one of the plugin's controls can play this task.
    fn admits(&self, _control: &str) -> bool {
        true
    }

    /// What the user should know before a run. It goes on from the words "the task ID".
    fn warning(&self) -> Option<&str> {
        None
    }

    /// False for a saved task whose program is not here, so that its episodes can only be kept.
    fn is_playable(&self) -> bool {
        true
    }

    /// Who plays the other side. Any opponent but a model moves through [`Self::choose`].
    fn opponent(&self) -> OpponentKind<'_> {
        OpponentKind::BuiltIn
    }

    /// What in the task's engines keeps the seed alone from repeating a result.
    fn variations(&self) -> Vec<Variation> {
        Vec::new()
    }

    fn move_estimate(&self, _case: &Case) -> MoveEstimate {
        MoveEstimate { likely: 1, most: 1 }
    }

    /// Variables without which a case cannot be answered. A prompt must use at least one.
    fn essential_variables(&self) -> &[&str] {
        &[]
    }

    /// The JSON schema that a request binds its reply to.
    fn reply_schema(&self) -> Option<Value> {
        None
    }

    /// A built-in player's move. It depends on the arguments alone, never on earlier calls, so
    /// that a resumed game goes on as an unbroken one would. Search goes through `base::compute`.
    async fn choose(
        &self,
        seat: Seat<'_>,
        case: &Case,
        state: &dyn State,
        seed: Seed,
    ) -> Result<String, Fault>;

    /// The move to learn from, in a task that [`Self::admits`] the control `engine`.
    async fn right_move(
        &self,
        case: &Case,
        state: &dyn State,
        seed: Seed,
    ) -> Result<String, Fault> {
        self.choose(Seat::Control(ENGINE), case, state, seed).await
    }

    /// Records in the turns' `judgement` what [`Rules::judge`] needs from an engine or an answer key.
    async fn analyze(&self, _episode: &mut Episode) -> Result<(), Fault> {
        Ok(())
    }
}

/// A game's page in the viewer, on which a person tries answers of their own.
pub trait Lab: Send + Sync {
    /// The same lab with some of its settings changed.
    fn with(&self, changes: &Map<String, Value>) -> Result<Box<dyn Lab>, InputError>;

    /// The task, as a suite writes it, in which a model gives one such answer.
    fn task(&self) -> Value;

    /// What the page needs before the first answer.
    fn describe(&self) -> Value;

    /// The replay of an episode with this answer.
    fn score(&self, answer: &str) -> Result<Replay, InputError>;
}
